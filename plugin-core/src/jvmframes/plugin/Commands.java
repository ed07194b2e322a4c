package jvmframes.plugin;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;

import java.io.File;
import java.util.Arrays;

/** The goals and tasks whose results go to the build's log. */
public final class Commands {
  private final Runner runner;
  private final BuildTool build;

  public Commands(Runner runner, BuildTool build) {
    this.runner = runner;
    this.build = build;
  }

  /** Shows the findings of a check, but not its summary. Without {@code failOnFindings}, errors become warnings. */
  public Report show(Output check, boolean failOnFindings) {
    Report report = new Report(check, runner, build);
    warn(check);
    for (Finding finding : report.findings()) {
      build.log(finding.level.equals("error") && !failOnFindings ? "warning" : finding.level, finding.toString());
    }
    report.advice().forEach(lines -> build.log(check.foundSomething() && failOnFindings ? "error" : "warning", lines));
    return report;
  }

  /** A null method stands for the worst. */
  public void explain(String method) {
    print(runner.explain(method == null ? emptyList() : singletonList(method)));
  }

  public void updateBaseline(String... extraFlags) {
    String[] flags = Arrays.copyOf(extraFlags, extraFlags.length + 1);
    flags[extraFlags.length] = "--update-baseline";
    warn(runner.check(flags));
    File baseline = runner.subject.baseline;
    build.log("note", baseline.exists() ? "updated " + baseline : "no findings, so no baseline is needed");
  }

  /** This is one message, so that the tables of modules that run in parallel do not mix. */
  public void print(Output output) {
    warn(output);
    build.log("note", output.stdout);
  }

  public void warn(Output output) {
    if (!output.stderr.trim().isEmpty()) {
      build.log("warning", output.stderr);
    }
  }
}
