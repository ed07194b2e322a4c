package jvmframes.maven;

import jvmframes.plugin.BuildTool;
import jvmframes.plugin.Commands;
import jvmframes.plugin.Failure;
import jvmframes.plugin.Output;
import jvmframes.plugin.Report;
import jvmframes.plugin.Runner;
import org.apache.maven.plugins.annotations.LifecyclePhase;
import org.apache.maven.plugins.annotations.Mojo;
import org.apache.maven.plugins.annotations.Parameter;

/** Fails the build on a method that will stall or break one of its tools. */
@Mojo(name = "check", defaultPhase = LifecyclePhase.PROCESS_CLASSES, threadSafe = true)
public final class CheckMojo extends ClassesMojo {
  /** With false, errors become warnings. A check that could not be done still fails. */
  @Parameter(property = "jvmframes.failOnFindings", defaultValue = "true")
  private boolean failOnFindings;

  @Override
  void run() {
    // A finding must not block the goals that look into it or accept it.
    if (isOnCommandLine("check") || !isOnCommandLine("explain") && !isOnCommandLine("baseline")) {
      super.run();
    }
  }

  @Override
  void run(Runner runner, BuildTool maven) {
    Output output = runner.check();
    Report report = new Commands(runner, maven).show(output, failOnFindings);
    getLog().info(runner.subject.describeTools() + " " + report.summary());
    if (output.foundSomething() && failOnFindings) {
      throw new Failure(report.verdict());
    }
  }
}
