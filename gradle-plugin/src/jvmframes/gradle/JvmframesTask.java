package jvmframes.gradle;

import java.util.List;
import jvmframes.plugin.Commands;
import jvmframes.plugin.Runner;
import jvmframes.plugin.Subject;
import org.gradle.api.DefaultTask;
import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.file.FileCollection;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Classpath;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputFiles;
import org.gradle.api.tasks.Internal;
import org.gradle.api.tasks.PathSensitive;
import org.gradle.api.tasks.PathSensitivity;
import org.gradle.api.tasks.TaskAction;
import org.gradle.work.DisableCachingByDefault;

/** A task that runs the binary on a project's classes. */
@DisableCachingByDefault(because = "Its results have absolute paths, and take less time to make than to fetch")
public abstract class JvmframesTask extends DefaultTask {
  Setup setup;

  @Classpath
  public abstract ConfigurableFileCollection getClasses();

  /** Empty unless a compiler's version or scalac's inliner depends on it. */
  @InputFiles
  @PathSensitive(PathSensitivity.RELATIVE)
  public abstract ConfigurableFileCollection getCompileClasspath();

  @Classpath
  public abstract ConfigurableFileCollection getCheckedDependencies();

  @Internal
  public abstract ConfigurableFileCollection getSourceRoots();

  @Internal
  public abstract RegularFileProperty getBaseline();

  /** Whether having no classes is worth a warning. */
  @Input
  public abstract Property<Boolean> getExpectsClasses();

  @InputFiles
  @PathSensitive(PathSensitivity.ABSOLUTE)
  protected FileCollection getConfigs() {
    return setup.configs;
  }

  @Input
  protected List<String> getFingerprint() {
    return setup.fingerprint();
  }

  abstract void run(Runner runner, Commands commands);

  void runWithoutClasses() {
    getLogger().lifecycle("No compiled classes.");
  }

  @TaskAction
  public void execute() {
    Subject subject = setup.subject(getClasses(), getCompileClasspath());
    if (subject.classes.isEmpty()) {
      if (getExpectsClasses().get()) {
        getLogger().warn("jvmframes finds no classes in an Android or multiplatform project. Name them: jvmframes { classes.from(...) }");
      }
      runWithoutClasses();
      return;
    }
    subject.dependencies.addAll(getCheckedDependencies().getFiles());
    subject.sourceRoots.addAll(getSourceRoots().getFiles());
    subject.baseline = getBaseline().get().getAsFile();
    Runner runner = setup.runner(subject, getTemporaryDir());
    run(runner, new Commands(runner, new Gradle(this, setup)));
  }
}
