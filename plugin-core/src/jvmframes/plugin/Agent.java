package jvmframes.plugin;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.RuntimeMXBean;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** The Java agent that keeps the cure in a build. */
public final class Agent {
  private static final String JAR = "jvmframes-agent.jar";

  /** A system property outlasts the plugin's class loader, as the agent does. */
  private static final String ATTACHED = "jvmframes.agent.attached";

  private final Binary binary;

  public Agent(Binary binary) {
    this.binary = binary;
  }

  /** The option for a new JVM, which does not start unless {@link #provide} has run. */
  public String option() {
    File jar = binary.cached(JAR);
    if (jar.getPath().contains("=")) {
      throw new Failure("A JVM cannot load an agent from " + jar + ", as that path has an equals sign");
    }
    // Windows takes either slash, and build tools differ in how they unescape the other.
    return ("-javaagent:" + jar + "=" + argument()).replace(File.separatorChar, '/');
  }

  /** Writes the files that the option names, if they are missing. */
  public Agent provide() {
    binary.provide();
    Cache.provide(
        binary.cached(JAR), draft -> binary.run(draft.getParent().toFile(), Arrays.asList("agent", "--output=" + draft)));
    return this;
  }

  /**
   * Loads the agent into the build's own JVM, for a compiler that runs there.
   *
   * @param place where the user can put the option instead, if the JVM refuses
   */
  public void attach(String place, Consumer<String> warn) {
    synchronized (Agent.class) {
      RuntimeMXBean jvm = ManagementFactory.getRuntimeMXBean();
      List<String> options = jvm.getInputArguments();
      if (options.stream().anyMatch(it -> it.contains(JAR)) || System.setProperty(ATTACHED, "true") != null) {
        return;
      }
      provide();
      // Attaching can take a signal, which would end a JVM that has -Xrs.
      if (options.contains("-Xrs") || !load(jvm.getName().split("@")[0])) {
        warn.accept("The cure could not be attached to the build's own JVM. Add this to " + place + ":\n  " + option());
      }
    }
  }

  /** A JVM may not attach to itself, so a second one does it. */
  private boolean load(String pid) {
    File home = new File(System.getProperty("java.home"));
    String jar = binary.cached(JAR).getPath();
    // JDK 8 keeps the classes for attaching in tools.jar, beside its JRE.
    String classPath = jar + File.pathSeparator + new File(home.getParentFile(), "lib/tools.jar");
    ProcessBuilder attacher =
        new ProcessBuilder(new File(home, "bin/java").getPath(), "-cp", classPath, "jvmframes.agent.Attach", pid, jar, argument());
    attacher.environment().keySet().removeAll(Arrays.asList("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
    try {
      return Output.of(attacher).status == 0;
    } catch (IOException error) {
      return false;
    }
  }

  private String argument() {
    return "binary=" + binary.location().getAbsolutePath();
  }
}
