package jvmframes.agent;

import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** The jar from {@code jvmframes agent} in a build's own options. It cures and splits, and says so. */
final class StandaloneSession extends Session {
  /** It is found on the PATH. The jar goes to other machines, where a path may lead anywhere. */
  private static final String PROGRAM = "jvmframes";

  /** The agent's argument can name the program, as a build plugin does with the one that it has downloaded. */
  private static final String PROGRAM_OPTION = "binary=";

  private static final int MAX_CURES_SAID = 10;

  /** A daemon compiles the same method again and again, but one message is enough. */
  private final Set<String> said = ConcurrentHashMap.newKeySet();

  private final AtomicInteger cures = new AtomicInteger();

  private StandaloneSession(String program) {
    super(program, JarSettings.cureAfter());
  }

  /** Null if the jar has no settings that this release of the agent can read. */
  static Session open(String argument) {
    StandaloneSession session;
    boolean namesProgram = argument != null && argument.startsWith(PROGRAM_OPTION);
    try {
      session = new StandaloneSession(namesProgram ? argument.substring(PROGRAM_OPTION.length()) : PROGRAM);
    } catch (NoClassDefFoundError missing) {
      System.err.println("jvmframes: the agent's jar does not cure; write it again with `jvmframes agent --force -o JAR`");
      return null;
    }
    if (argument != null && !argument.isEmpty() && !namesProgram) {
      session.say("the agent takes its settings from `jvmframes agent`, and ignores `=" + argument + "`");
    }
    return session;
  }

  @Override
  void worked(Run run, Work work) {}

  @Override
  void cured(Run run) {
    // Describing a method takes time, and an optimizer can have hundreds cured.
    if (cures.get() <= MAX_CURES_SAID && said.add("cured " + run.method + run.engine())) {
      say(cures.incrementAndGet() <= MAX_CURES_SAID ? "cured " + describe(run) : "further cures go unmentioned");
    }
  }

  @Override
  void notCured(Run run, String reason) {
    say("did not cure " + describe(run) + ": " + reason);
  }

  @Override
  void unsettled(Run run, String reason) {
    // The reason can name other types each time.
    if (said.add("never settles: " + describe(run))) {
      say("never settles: " + run.method + line(run) + " in ASM's " + run.engine() + ": " + reason);
    }
  }

  @Override
  void failed(Run run, String failure) {
    say("ASM gave up (" + failure + ") on " + describe(run));
  }

  /** These lines are repeated with each compile, since they tell why it passes or fails. */
  @Override
  void oversized(OversizedClass oversized) {
    for (LongMethod method : oversized.methods) {
      if (oversized.concerns(method)) {
        Run run = new WriterRun(method.writer, false);
        String form =
            oversized.isSplit
                ? "split: %s had %,d bytes of code, and is now %,d methods; keep this agent in the build, or shorten the method"
                : "not split: %s has %,d bytes of code, and a method may have 65,535: %4$s";
        print(String.format(Locale.ROOT, form, run.method + line(run), method.length, method.parts + 1, oversized.obstacle));
      }
    }
  }

  @Override
  void widened(Run run) {
    print("cured " + run.method + line(run) + ", whose long jumps are past ASM's limits; keep this agent in the build");
  }

  @Override
  void poolIsFull(String className, int constants, String description) {
    print("failed: " + description);
  }

  @Override
  void refusedWithoutAsm(String compiler) {}

  @Override
  void leftAlone(String className, String reason) {
    // What stops one of ASM's classes from being patched mostly stops the others too.
    if (said.add(reason)) {
      say("left " + className + " alone: " + reason);
    }
  }

  @Override
  boolean flush(boolean jvmEnds) {
    return true;
  }

  private static String describe(Run run) {
    return run.method + line(run) + " in the " + run.engine();
  }

  private static String line(Run run) {
    int line = run.place().firstLine;
    return line > 0 ? " (line " + line + ")" : "";
  }

  private void say(String message) {
    if (said.add(message)) {
      print(message);
    }
  }

  private static void print(String message) {
    // Names from class files must not steer the terminal.
    System.err.println("jvmframes: " + message.replaceAll("\\p{Cc}", "?"));
  }
}
