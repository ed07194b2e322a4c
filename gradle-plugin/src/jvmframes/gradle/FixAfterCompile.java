package jvmframes.gradle;

import static java.util.Collections.emptyList;
import static java.util.Collections.singleton;

import java.io.File;
import jvmframes.plugin.Fix;
import jvmframes.plugin.Subject;
import org.gradle.api.Action;
import org.gradle.api.Task;
import org.gradle.api.file.Directory;
import org.gradle.api.tasks.PathSensitivity;

/**
 * Makes {@code fix} the last action of a compile task. Gradle then takes the fixed classes for that
 * task's output, whereas a task of its own that changed them would put the compile out of date.
 */
final class FixAfterCompile implements Action<Task> {
  private final Setup setup;
  private final File classes;
  private final File backup;
  private final int splitAbove;

  private FixAfterCompile(Setup setup, File classes, File backup, int splitAbove) {
    this.setup = setup;
    this.classes = classes;
    this.backup = backup;
    this.splitAbove = splitAbove;
  }

  static void addTo(Task compile, Setup setup, int splitAbove) {
    File classes = ((Directory) Foreign.get(compile, "destinationDirectory")).getAsFile();
    File backup = compile.getProject().getLayout().getBuildDirectory().dir("jvmframes/" + compile.getName()).get().getAsFile();
    compile.getInputs().property("jvmframes", compile.getProject().provider(setup::fingerprint));
    compile.getInputs().property("jvmframesSplitAbove", splitAbove);
    compile.getInputs().files(setup.configs).withPropertyName("jvmframesConfig").withPathSensitivity(PathSensitivity.RELATIVE);
    // Gradle cannot tell whether a lambda has changed, so the actions are classes.
    compile.doFirst("Restore the classes that jvmframes fixed", new Action<Task>() {
      @Override
      public void execute(Task task) {
        new Fix(classes, backup).restore();
      }
    });
    compile.doLast("Run jvmframes fix", new FixAfterCompile(setup, classes, backup, splitAbove));
  }

  @Override
  public void execute(Task compile) {
    Subject subject = setup.subject(singleton(classes), emptyList());
    if (!subject.classes.isEmpty()) {
      new Fix(classes, backup).run(setup.runner(subject, backup), new Gradle(compile, setup), splitAbove);
    }
  }
}
