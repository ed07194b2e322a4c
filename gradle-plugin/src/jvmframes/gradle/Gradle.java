package jvmframes.gradle;

import groovy.json.JsonSlurper;
import java.util.Map;
import jvmframes.plugin.BuildTool;
import jvmframes.plugin.Platform;
import org.gradle.api.Task;
import org.gradle.api.logging.LogLevel;

/** A task's log, and Gradle's words for what a user can do about a finding. */
final class Gradle implements BuildTool {
  private final Task task;
  private final Setup setup;

  Gradle(Task task, Setup setup) {
    this.task = task;
    this.setup = setup;
  }

  @Override
  public Map<?, ?> parseJson(String json) {
    return (Map<?, ?>) new JsonSlurper().parseText(json);
  }

  @Override
  public void log(String level, String message) {
    task.getLogger().log(level.equals("error") ? LogLevel.ERROR : level.equals("warning") ? LogLevel.WARN : LogLevel.LIFECYCLE, message);
  }

  @Override
  public String explainCommand(String method) {
    return command(JvmframesPlugin.EXPLAIN) + " --method " + Platform.quoted(method);
  }

  @Override
  public String baselineCommand() {
    return command(JvmframesPlugin.UPDATE_BASELINE);
  }

  @Override
  public String howToFix() {
    return setup.fixes.get() ? null : turnOn("fix");
  }

  @Override
  public String howToCure() {
    return setup.cures.get() ? null : turnOn("cure");
  }

  private String command(String name) {
    return setup.launcher + " " + task.getPath().substring(0, task.getPath().lastIndexOf(':') + 1) + name;
  }

  private String turnOn(String setting) {
    return "to " + setup.script.name + ":\n  " + setup.script.turnOn(setting);
  }
}
