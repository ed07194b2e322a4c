package jvmframes.gradle;

import static java.util.Collections.singletonList;

import jvmframes.plugin.Agent;
import org.gradle.api.Action;
import org.gradle.api.Project;
import org.gradle.api.Task;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.compile.GroovyCompile;
import org.gradle.api.tasks.scala.ScalaCompile;
import org.gradle.api.tasks.testing.Test;
import org.gradle.process.CommandLineArgumentProvider;

/** Loads the agent into the JVMs of a project's tests and compilers. */
final class Cure implements CommandLineArgumentProvider {
  private static final String KOTLIN_DAEMON = "kotlinDaemonJvmArguments";

  private final BinarySource binary;

  Cure(BinarySource binary) {
    this.binary = binary;
  }

  void addTo(Project project) {
    project.getTasks().withType(Test.class).configureEach(task -> task.getJvmArgumentProviders().add(this));
    project.getTasks().withType(ScalaCompile.class)
        .configureEach(task -> task.getScalaCompileOptions().getForkOptions().getJvmArgumentProviders().add(this));
    project.getTasks().withType(GroovyCompile.class).configureEach(task -> {
      task.getGroovyOptions().getForkOptions().getJvmArgumentProviders().add(this);
      task.doFirst(new BeforeCompile(binary));
    });
    project.getTasks().configureEach(task -> {
      if (task.hasProperty(KOTLIN_DAEMON)) {
        @SuppressWarnings("unchecked")
        ListProperty<String> arguments = (ListProperty<String>) task.property(KOTLIN_DAEMON);
        // Only adding to the property would drop its default, which is kotlin.daemon.jvmargs.
        arguments.set(Foreign.list(task, KOTLIN_DAEMON));
        arguments.add(project.provider(() -> new Agent(binary.get()).option()));
        task.doFirst(new BeforeCompile(binary));
      }
    });
  }

  /** The option's paths differ between machines, so they are no input. */
  @Input
  public String getBinary() {
    return binary.fingerprint();
  }

  @Override
  public Iterable<String> asArguments() {
    return singletonList(new Agent(binary.get()).provide().option());
  }

  /** Writes the agent's jar, and attaches it if the compiler runs in Gradle's own JVM. */
  private static final class BeforeCompile implements Action<Task> {
    private final BinarySource binary;

    BeforeCompile(BinarySource binary) {
      this.binary = binary;
    }

    @Override
    public void execute(Task task) {
      Agent agent = new Agent(binary.get()).provide();
      boolean isForked =
          task instanceof GroovyCompile
              ? ((GroovyCompile) task).getGroovyOptions().isFork()
              : !"IN_PROCESS".equals(Foreign.text(task, "compilerExecutionStrategy"));
      if (!isForked) {
        agent.attach("org.gradle.jvmargs in gradle.properties", task.getLogger()::warn);
      }
    }
  }
}
