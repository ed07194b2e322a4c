package jvmframes.gradle;

import static java.util.Collections.emptyList;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import jvmframes.plugin.Subject;
import org.gradle.api.Plugin;
import org.gradle.api.Project;
import org.gradle.api.Task;
import org.gradle.api.provider.Provider;
import org.gradle.api.tasks.PathSensitivity;
import org.gradle.api.tasks.SourceSet;
import org.gradle.api.tasks.SourceSetContainer;
import org.gradle.api.tasks.TaskContainer;
import org.gradle.api.tasks.TaskProvider;
import org.gradle.api.tasks.testing.Test;
import org.gradle.language.base.plugins.LifecycleBasePlugin;
import org.gradle.testing.jacoco.tasks.JacocoReportBase;

/** Adds the {@code jvmframes} block and the tasks to a project. */
public final class JvmframesPlugin implements Plugin<Project> {
  static final String EXPLAIN = "jvmframesExplain";
  static final String UPDATE_BASELINE = "jvmframesUpdateBaseline";
  private static final List<String> COMPILE_TASKS = Arrays.asList("compileJava", "compileKotlin", "compileScala", "compileGroovy");

  @Override
  public void apply(Project project) {
    JvmframesExtension extension = createExtension(project);
    Setup setup = new Setup(project, extension);
    project.getTasks().withType(JvmframesTask.class).configureEach(task -> configure(task, extension, setup));
    project.getTasks().register(EXPLAIN, ExplainTask.class, task -> task.setDescription("Says why a method is costly or too large."));
    project.getTasks().register(UPDATE_BASELINE, UpdateBaselineTask.class, task -> task.setDescription("Accepts today's findings."));
    addCheck(project, extension);
    addFix(project, extension, setup);
    // With the cure off, no other task is touched.
    project.afterEvaluate(evaluated -> {
      if (extension.getCure().get()) {
        new Cure(setup.binary).addTo(project);
      }
    });
  }

  private static JvmframesExtension createExtension(Project project) {
    JvmframesExtension extension = project.getExtensions().create("jvmframes", JvmframesExtension.class);
    extension.getClasses().from(ofSourceSet(project, "main", main -> main.getOutput().getClassesDirs()));
    extension.getCheckDependencies().convention(false);
    extension.getFailOnFindings().convention(true);
    extension.getCure().convention(false);
    extension.getFix().convention(false);
    extension.getSplitAbove().convention(0);
    extension.getBaseline().convention(project.getLayout().getProjectDirectory().file(Subject.BASELINE));
    extension.getBinary().convention(project.getProviders().gradleProperty("jvmframes.binary"));
    return extension;
  }

  private static void configure(JvmframesTask task, JvmframesExtension extension, Setup setup) {
    Project project = task.getProject();
    task.setGroup(LifecycleBasePlugin.VERIFICATION_GROUP);
    task.setup = setup;
    task.getClasses().from(extension.getClasses());
    task.getBaseline().convention(extension.getBaseline());
    task.getSourceRoots().from(ofSourceSet(project, "main", main -> main.getAllSource().getSrcDirs()), "src");
    task.getCompileClasspath()
        .from(ofSourceSet(project, "main", main -> hasAny(project, "scala", "groovy") ? main.getCompileClasspath() : emptyList()));
    task.getCheckedDependencies().from(ofSourceSet(project, "test", test ->
        extension.getCheckDependencies().get() ? project.getConfigurations().getByName(test.getRuntimeClasspathConfigurationName()) : emptyList()));
    task.getExpectsClasses().convention(project.provider(() -> hasAny(project, "com.android.base", "org.jetbrains.kotlin.multiplatform")));
  }

  private static void addCheck(Project project, JvmframesExtension extension) {
    TaskContainer tasks = project.getTasks();
    Provider<FirstMention> firstMention =
        project.getGradle().getSharedServices().registerIfAbsent("jvmframesFirstMention", FirstMention.class, spec -> {});
    TaskProvider<CheckTask> check = tasks.register("jvmframesCheck", CheckTask.class, task -> {
      task.setDescription("Reports the methods that will stall or break one of the build's tools.");
      task.getFailOnFindings().convention(extension.getFailOnFindings());
      task.getReport().convention(project.getLayout().getBuildDirectory().file("reports/jvmframes/check.json"));
      // As a collection of files, the baseline need not exist.
      task.getInputs().files(task.getBaseline()).withPropertyName("baseline").withPathSensitivity(PathSensitivity.NONE);
      task.getFirstMention().set(firstMention);
      task.usesService(firstMention);
      task.mustRunAfter(UPDATE_BASELINE);
    });
    project.getPlugins().withType(LifecycleBasePlugin.class, base -> tasks.named("check").configure(task -> task.dependsOn(check)));
    // The report would show a refused class as not covered, and say nothing.
    tasks.withType(JacocoReportBase.class).configureEach(report -> report.dependsOn(check));
    // A finding says more than the coverage agent's stack trace would.
    tasks.withType(Test.class).configureEach(test -> test.shouldRunAfter(check));
  }

  private static void addFix(Project project, JvmframesExtension extension, Setup setup) {
    TaskProvider<Task> fix = project.getTasks().register("jvmframesFix", task -> {
      task.setGroup(LifecycleBasePlugin.BUILD_GROUP);
      task.setDescription("Compiles, and rewrites or splits the methods that a later tool would stall or fail on.");
      task.dependsOn(extension.getClasses());
    });
    project.getGradle().getTaskGraph().whenReady(graph -> {
      String prefix = project.getParent() == null ? ":" : project.getPath() + ":";
      if (extension.getFix().get() || graph.hasTask(prefix + fix.getName())) {
        // The tasks of an included build can join the graph later than this.
        project.getTasks().configureEach(task -> {
          if (COMPILE_TASKS.contains(task.getName()) && task.hasProperty("destinationDirectory")) {
            FixAfterCompile.addTo(task, setup, extension.getSplitAbove().get());
          }
        });
      }
    });
  }

  /** The files are looked up late, as the plugin that makes the source set may be applied after this one. */
  private static Callable<Object> ofSourceSet(Project project, String name, Function<SourceSet, Object> files) {
    return () -> {
      SourceSetContainer sourceSets = project.getExtensions().findByType(SourceSetContainer.class);
      SourceSet sourceSet = sourceSets == null ? null : sourceSets.findByName(name);
      return sourceSet == null ? emptyList() : files.apply(sourceSet);
    };
  }

  private static boolean hasAny(Project project, String... pluginIds) {
    return Arrays.stream(pluginIds).anyMatch(project.getPluginManager()::hasPlugin);
  }
}
