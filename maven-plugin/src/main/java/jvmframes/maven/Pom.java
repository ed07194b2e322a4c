package jvmframes.maven;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.maven.model.Plugin;
import org.apache.maven.model.PluginExecution;
import org.apache.maven.project.MavenProject;
import org.codehaus.plexus.component.configurator.expression.ExpressionEvaluator;

/** The plugins of a module's effective POM, which has those of its parents and active profiles. */
final class Pom {
  static final String JVMFRAMES = "jvmframes:jvmframes-maven-plugin";
  static final String JACOCO = "org.jacoco:jacoco-maven-plugin";
  static final String KOVER = "org.jetbrains.kotlinx:kover-maven-plugin";
  static final String PIT = "org.pitest:pitest-maven";
  static final String SHADE = "org.apache.maven.plugins:maven-shade-plugin";
  static final String SCALA = "net.alchim31.maven:scala-maven-plugin";
  static final String KOTLIN = "org.jetbrains.kotlin:kotlin-maven-plugin";
  static final String GROOVY = "org.codehaus.gmavenplus:gmavenplus-plugin";

  final MavenProject project;
  private final ExpressionEvaluator evaluator;

  Pom(MavenProject project, ExpressionEvaluator evaluator) {
    this.project = project;
    this.evaluator = evaluator;
  }

  /** The executions of a plugin that have one of the goals. */
  List<Execution> executions(String key, String... goals) {
    Plugin plugin = project.getPlugin(key);
    List<Execution> executions = new ArrayList<>();
    for (PluginExecution each : plugin == null ? Collections.<PluginExecution>emptyList() : plugin.getExecutions()) {
      // That phase is how a module turns off an execution of its parent.
      if (!"none".equals(each.getPhase()) && !Collections.disjoint(each.getGoals(), Arrays.asList(goals))) {
        executions.add(new Execution(plugin, each, evaluator));
      }
    }
    return executions;
  }

  /** A plugin without any execution is run from the command line, or binds its goals itself as an extension. */
  List<Execution> executionsOrDefault(String key, String... goals) {
    Plugin plugin = project.getPlugin(key);
    List<Execution> executions = executions(key, goals);
    if (executions.isEmpty() && plugin != null && (plugin.getExecutions().isEmpty() || plugin.isExtensions())) {
      executions.add(new Execution(plugin, null, evaluator));
    }
    return executions;
  }

  /** Within one phase, Maven runs the plugins in the order of the POM. */
  boolean isBefore(String key, String other) {
    List<Plugin> plugins = project.getBuildPlugins();
    return plugins.indexOf(project.getPlugin(key)) < plugins.indexOf(project.getPlugin(other));
  }
}
