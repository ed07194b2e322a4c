package jvmframes.maven;

import java.util.LinkedHashSet;
import java.util.Properties;
import java.util.Set;
import jvmframes.plugin.Agent;
import org.apache.maven.plugins.annotations.LifecyclePhase;
import org.apache.maven.plugins.annotations.Mojo;

/** Loads the cure into the JVMs of the tests and the compilers. */
@Mojo(name = "prepare-agent", defaultPhase = LifecyclePhase.INITIALIZE, threadSafe = true)
public final class PrepareAgentMojo extends JvmframesMojo {
  /** The property that holds the bare option, for JVMs that only the POM can reach. */
  static final String OPTION = "jvmframes.agent";

  private static final String KOTLIN_DAEMON = "kotlin.compiler.daemon.jvmArgs";

  @Override
  void run() {
    Agent agent = new Agent(binary()).provide();
    String option = agent.option();
    Properties properties = project.getProperties();
    properties.setProperty(OPTION, option);
    for (String name : testProperties()) {
      append(name, " ", '"' + option + '"');
    }
    Pom pom = pom();
    boolean needsAttaching = !pom.executions(Pom.JACOCO, "instrument").isEmpty();
    for (Compile compile : Compile.all(pom)) {
      needsAttaching |= !compile.isForked;
      if (compile.missing != null) {
        getLog().warn("The cure does not reach " + compile.tool + ". " + compile.missing);
      } else if (compile.isForked && compile.tool.equals("kotlinc")) {
        // The daemon's arguments go without their dash.
        append(KOTLIN_DAEMON, ",", option.substring(1));
      }
    }
    // A parent's plugins have nothing to compile.
    if (needsAttaching && !project.getPackaging().equals("pom")) {
      agent.attach("MAVEN_OPTS", getLog()::warn);
    }
    getLog().info("The cure is on.");
  }

  /** Surefire would take an {@code @{argLine}} that has no value for the name of a file. */
  @Override
  void skipped() {
    project.getProperties().putIfAbsent("argLine", "");
    // An empty argument would be taken for the main class.
    project.getProperties().putIfAbsent(OPTION, "-Djvmframes.skip=true");
  }

  /** Whichever property takes a coverage agent to the tests also takes the cure there. */
  private Set<String> testProperties() {
    Set<String> names = new LinkedHashSet<>();
    String standard = project.getPackaging().equals("eclipse-test-plugin") ? "tycho.testArgLine" : "argLine";
    names.add(standard);
    pom().executions(Pom.JACOCO, ToolFinder.JACOCO_AGENTS).forEach(it -> names.add(it.value("propertyName", "jacoco.propertyName")));
    pom().executions(Pom.KOVER, "instrumentation").forEach(it -> names.add(it.value("agentPropertyName", "kover.agentPropertyName")));
    names.remove(null);
    return names;
  }

  /** A goal can run twice, as when a plugin forks the lifecycle. */
  private void append(String property, String separator, String argument) {
    String old = project.getProperties().getProperty(property, "");
    if (!old.contains(argument.replace("\"", ""))) {
      project.getProperties().setProperty(property, old.isEmpty() ? argument : old + separator + argument);
    }
  }
}
