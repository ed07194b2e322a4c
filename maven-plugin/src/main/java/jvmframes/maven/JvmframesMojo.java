package jvmframes.maven;

import java.io.File;
import java.net.MalformedURLException;
import javax.inject.Inject;
import jvmframes.plugin.Binary;
import jvmframes.plugin.Failure;
import jvmframes.plugin.Fix;
import jvmframes.plugin.Platform;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.plugin.AbstractMojo;
import org.apache.maven.plugin.MojoExecution;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.plugin.PluginParameterExpressionEvaluator;
import org.apache.maven.plugin.descriptor.PluginDescriptor;
import org.apache.maven.plugins.annotations.Parameter;
import org.apache.maven.project.MavenProject;
import org.eclipse.aether.RepositorySystem;
import org.eclipse.aether.artifact.Artifact;
import org.eclipse.aether.artifact.DefaultArtifact;
import org.eclipse.aether.resolution.ArtifactRequest;
import org.eclipse.aether.resolution.ArtifactResolutionException;

/** What every goal has: a way to skip it, and the binary. */
abstract class JvmframesMojo extends AbstractMojo {
  private static final String SETTING = "-Djvmframes.binary=/path/to/jvmframes";

  /** Whether to do nothing. */
  @Parameter(property = "jvmframes.skip", defaultValue = "false")
  private boolean skip;

  /** A name on the PATH, or a path from the build's root. By default, the binary that was published with the plugin. */
  @Parameter(property = "jvmframes.binary")
  private String binary;

  @Parameter(defaultValue = "${project}", readonly = true, required = true)
  MavenProject project;

  @Parameter(defaultValue = "${session}", readonly = true, required = true)
  MavenSession session;

  @Parameter(defaultValue = "${mojoExecution}", readonly = true, required = true)
  private MojoExecution execution;

  @Inject private RepositorySystem repositories;

  abstract void run();

  /** Runs in place of {@link #run}. */
  void skipped() {}

  @Override
  public final void execute() throws MojoFailureException {
    try {
      if (skip) {
        getLog().info("Skipped, as jvmframes.skip is set.");
        skipped();
      } else {
        run();
      }
    } catch (Failure failure) {
      throw new MojoFailureException(failure.getMessage());
    }
  }

  final Pom pom() {
    return new Pom(project, new PluginParameterExpressionEvaluator(session, execution));
  }

  /** The folder that has .mvn, or else the one in which the build started. */
  final File root() {
    File root = session.getRequest().getMultiModuleProjectDirectory();
    return root != null ? root.getAbsoluteFile() : project.getBasedir();
  }

  final File scratch() {
    return new File(project.getBuild().getDirectory(), "jvmframes");
  }

  final Fix fix() {
    return new Fix(new File(project.getBuild().getOutputDirectory()), scratch());
  }

  final Binary binary() {
    File cache = new File(session.getRepositorySession().getLocalRepository().getBasedir(), ".cache/jvmframes");
    return binary != null ? Binary.installed(binary, root(), cache, SETTING) : download(cache);
  }

  /** The binary comes from where the plugin came from, so the project needs no repository for it. */
  private Binary download(File cache) {
    PluginDescriptor plugin = execution.getMojoDescriptor().getPluginDescriptor();
    Artifact artifact = new DefaultArtifact(plugin.getGroupId(), "jvmframes", Platform.classifier(), "exe", plugin.getVersion());
    try {
      ArtifactRequest request = new ArtifactRequest(artifact, project.getRemotePluginRepositories(), null);
      File file = repositories.resolveArtifact(session.getRepositorySession(), request).getArtifact().getFile();
      return Binary.published(file.toURI().toURL(), cache, SETTING);
    } catch (ArtifactResolutionException | MalformedURLException error) {
      if (session.isOffline()) {
        throw new Failure(
            "Maven is offline, and has not yet downloaded the binary " + artifact
                + ". Build once online, or say where an installed one is: " + SETTING);
      }
      getLog().error(error.getMessage());
      throw Binary.missing("The plugin repositories gave no jvmframes binary for " + Platform.classifier(), SETTING);
    }
  }
}
