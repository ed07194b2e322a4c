package jvmframes.agent;

import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The jar from {@code jvmframes agent} in a build's own options. It cures, and says what it cured. */
final class StandaloneSession extends Session {
  /** A daemon compiles the same method again and again, but one message is enough. */
  private final Set<String> said = ConcurrentHashMap.newKeySet();

  private StandaloneSession(Map<String, String> settings) {
    super(settings);
  }

  static Session open() throws IOException {
    InputStream settings = ClassLoader.getSystemResourceAsStream("jvmframes/agent/settings");
    if (settings == null) {
      throw new IOException("this jar was not written by `jvmframes agent`");
    }
    return new StandaloneSession(readSettings(settings));
  }

  @Override
  void worked(Run run, Work work) {}

  @Override
  void cured(Run run) {
    say("cured " + describe(run));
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

  @Override
  void leftAlone(String className, String reason) {
    say("left " + className + " alone: " + reason);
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
      // Names from class files must not steer the terminal.
      System.err.println("jvmframes: " + message.replaceAll("\\p{Cc}", "?"));
    }
  }
}
