package jvmframes.agent;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/** One reason for the agent to be in this JVM: its settings, and where its news goes. */
abstract class Session {
  static final long NEVER = Long.MAX_VALUE;

  /** The {@code jvmframes} program, which patches ASM's classes. */
  final String patcher;

  /** How many merges a run may make in ASM's own order. */
  final long cureAfter;

  Session(Map<String, String> settings) {
    patcher = settings.get("patcher");
    cureAfter = settings.containsKey("cureAfter") ? Long.parseLong(settings.get("cureAfter")) : NEVER;
  }

  /** Reads lines of {@code key=value}, and closes the stream. */
  static Map<String, String> readSettings(InputStream stream) throws IOException {
    Map<String, String> settings = new HashMap<>();
    try (BufferedReader in = new BufferedReader(new InputStreamReader(stream, StandardCharsets.UTF_8))) {
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        int equals = line.indexOf('=');
        if (equals > 0) {
          settings.put(line.substring(0, equals), line.substring(equals + 1));
        }
      }
    }
    return settings;
  }

  /** A run has done more work, or has finished. */
  abstract void worked(Run run, Work work);

  /** A run has ended well in the better order. */
  abstract void cured(Run run);

  /** A run has passed the threshold, but must keep ASM's order. */
  abstract void notCured(Run run, String reason);

  /** The frames of a run would change for ever, in any order. {@code reason} says what goes round. */
  abstract void unsettled(Run run, String reason);

  /** ASM gave up on the method: {@code failure} is limit, size or memory. */
  abstract void failed(Run run, String failure);

  /** A class of ASM is not watched. */
  abstract void leftAlone(String className, String reason);

  /** Passes on what is new since the last call. False if nobody listens any more. */
  abstract boolean flush(boolean jvmEnds);
}
