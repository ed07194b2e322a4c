package jvmframes.agent;

import java.io.File;
import java.lang.instrument.Instrumentation;
import java.util.HashSet;
import java.util.Set;
import java.util.jar.JarFile;

/**
 * Where the JVM enters the agent. The argument is the folder of a running {@code jvmframes watch};
 * otherwise the settings are in the jar.
 *
 * <p>The agent has no lambdas, which would add to the start-up time of every JVM.
 */
public final class Agent {
  /** The folder of each session so far, and null for the jar's own. sbt's script repeats options. */
  private static final Set<File> STARTED = new HashSet<>();

  private static volatile Instrumentation instrumentation;
  private static Transformer transformer;

  private Agent() {}

  /** Called for {@code -javaagent}, once for each such option. */
  public static void premain(String argument, Instrumentation given) {
    start(argument, given, false);
  }

  /** Called when {@code jvmframes watch --pid} attaches. */
  public static void agentmain(String argument, Instrumentation given) {
    start(argument, given, true);
  }

  static Instrumentation instrumentation() {
    return instrumentation;
  }

  private static synchronized void start(String argument, Instrumentation given, boolean attached) {
    try {
      if (Agent.class.getClassLoader() != null) {
        restartOnBootClassPath(argument, given, attached);
        return;
      }
      File folder = SessionFolder.namedBy(argument);
      if (!STARTED.add(folder)) {
        if (attached) {
          // A new log is how watch knows that it has reached the agent.
          new SessionFolder(folder).write(new Json("ended").line());
        }
        return;
      }
      Session session = folder == null ? StandaloneSession.open(argument) : WatchSession.open(folder);
      if (session == null) {
        return;
      }
      Sessions.add(session);
      if (attached) {
        Hooks.adoptRunsInProgress();
      }
      if (instrumentation == null) {
        instrumentation = given;
        transformer = new Transformer();
        given.addTransformer(transformer, true);
      }
      if (folder != null) {
        Launches.intercept(instrumentation);
      }
      // Another agent that started first, such as JaCoCo's, may have loaded its ASM already.
      transformer.patchLoadedClasses(instrumentation);
    } catch (Throwable fault) {
      // Anything thrown from here would stop the JVM.
      System.err.println("jvmframes: the agent did not start, and ASM is left alone: " + fault);
    }
  }

  /**
   * The hooks must be on the boot class path, as build tools load compilers in loaders of their
   * own. The manifest puts them there by the jar's name, which fails once the jar is renamed.
   */
  private static void restartOnBootClassPath(String argument, Instrumentation given, boolean attached)
      throws Exception {
    File jar = new File(Agent.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    try (JarFile open = new JarFile(jar)) {
      given.appendToBootstrapClassLoaderSearch(open);
    }
    Class.forName(Agent.class.getName(), true, null)
        .getMethod(attached ? "agentmain" : "premain", String.class, Instrumentation.class)
        .invoke(null, argument, given);
  }
}
