package jvmframes.maven;

import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import javax.inject.Inject;
import jvmframes.plugin.BuildTool;
import jvmframes.plugin.Compilers;
import jvmframes.plugin.Runner;
import jvmframes.plugin.Subject;
import org.apache.maven.plugins.annotations.Parameter;
import org.apache.maven.project.DefaultDependencyResolutionRequest;
import org.apache.maven.project.DependencyResolutionException;
import org.apache.maven.project.DependencyResolutionRequest;
import org.apache.maven.project.DependencyResolutionResult;
import org.apache.maven.project.MavenProject;
import org.apache.maven.project.ProjectDependenciesResolver;

/** A goal that runs the binary on the module's main classes. */
abstract class ClassesMojo extends JvmframesMojo {
  /** Tools to check for besides those found in the build, as NAME or NAME@VERSION. */
  @Parameter(property = "jvmframes.extraTools")
  private List<String> extraTools = new ArrayList<>();

  /** Whether to check the tests' dependencies too, for the coverage agents that instrument them. */
  @Parameter(property = "jvmframes.checkDependencies", defaultValue = "false")
  private boolean checkDependencies;

  /** The configuration file. By default, the jvmframes.toml of the module or of its nearest parent. */
  @Parameter(property = "jvmframes.config")
  private File config;

  /** The findings that are accepted. */
  @Parameter(property = "jvmframes.baseline", defaultValue = "${project.basedir}/" + Subject.BASELINE)
  private File baseline;

  @Inject private ProjectDependenciesResolver resolver;

  abstract void run(Runner runner, BuildTool maven);

  @Override
  void run() {
    Subject subject = new Subject();
    List<File> resources = project.getResources().stream().map(it -> file(it.getDirectory())).collect(Collectors.toList());
    subject.addClasses(new File(project.getBuild().getOutputDirectory()), resources);
    if (subject.classes.isEmpty()) {
      getLog().info("No compiled classes.");
      return;
    }
    ToolFinder finder = new ToolFinder(pom(), isBound("prepare-agent"));
    subject.tools.addAll(finder.laterTools());
    if (!finder.compilers().isEmpty()) {
      List<File> classPath = resolve("compile", "provided", "system");
      subject.tools.addAll(Compilers.withVersions(finder.compilers(), classPath));
      if (subject.tools.stream().anyMatch(tool -> tool.name.equals("scalac"))) {
        subject.addScalacOptions(finder.scalacOptions());
        subject.inlineFrom.addAll(classPath);
      }
    }
    if (checkDependencies) {
      subject.dependencies.addAll(resolve("compile", "provided", "system", "runtime", "test"));
    }
    subject.extraTools.addAll(extraTools);
    project.getCompileSourceRoots().forEach(it -> subject.sourceRoots.add(file(it)));
    // The plugins of other languages need not add their folders.
    subject.sourceRoots.add(file("src/main"));
    subject.config = config != null ? config : nearestConfig();
    subject.baseline = baseline;
    Maven maven = new Maven(getLog(), session, project, isBound("fix"), isBound("prepare-agent"));
    run(new Runner(binary(), subject, project.getBasedir(), scratch()), maven);
  }

  /** Whether the POM or the command line runs that goal of this plugin. */
  final boolean isBound(String goal) {
    return isOnCommandLine(goal) || pom().executions(Pom.JVMFRAMES, goal).stream().anyMatch(it -> !it.isSet("skip", "jvmframes.skip"));
  }

  final boolean isOnCommandLine(String goal) {
    return session.getGoals().stream().anyMatch(it -> it.matches("jvmframes:(.*:)?" + goal + "(@.*)?"));
  }

  private File file(String path) {
    return project.getBasedir().toPath().resolve(path).toFile();
  }

  private File nearestConfig() {
    List<File> folders = new ArrayList<>();
    // A parent from a repository has no folder.
    for (MavenProject each = project; each != null && each.getBasedir() != null; each = each.getParent()) {
      folders.add(each.getBasedir());
    }
    folders.add(root());
    return folders.stream().map(it -> new File(it, Subject.CONFIG)).filter(File::isFile).findFirst().orElse(null);
  }

  /** If the goal asked Maven for these, it would fail wherever another module is not built yet. */
  private List<File> resolve(String... scopes) {
    DependencyResolutionRequest request = new DefaultDependencyResolutionRequest(project, session.getRepositorySession());
    request.setResolutionFilter(
        (node, parents) -> node.getDependency() == null || Arrays.asList(scopes).contains(node.getDependency().getScope()));
    DependencyResolutionResult result;
    try {
      result = resolver.resolve(request);
    } catch (DependencyResolutionException error) {
      result = error.getResult();
      getLog().warn("Going on without the dependencies that are not available: " + result.getUnresolvedDependencies());
    }
    return result.getResolvedDependencies().stream()
        .map(it -> it.getArtifact().getFile())
        .filter(it -> it != null && (it.isDirectory() || it.getName().endsWith(".jar")))
        .collect(Collectors.toList());
  }
}
