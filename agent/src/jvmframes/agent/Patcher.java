package jvmframes.agent;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Runs the {@code jvmframes} program for what the agent cannot do by itself. */
final class Patcher {
  /** Which hooks this agent has. A program that would call others refuses to patch. */
  private static final String HOOKS_VERSION = "3";

  private static final int NOT_ASM = 'N';
  private static final int PATCHED = 'P';
  private static final int REFUSED = 'R';
  private static final int MAX_ANSWER_BYTES = 1 << 28;
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(20);

  /** The splitter has a budget of its own, so this only ends a program that is broken. */
  private static final long SPLITTING_PATIENCE_NANOS = TimeUnit.MINUTES.toNanos(10);

  private static final Map<Process, Long> DEADLINES = new ConcurrentHashMap<>();

  private Patcher() {}

  /** Null if the class needs no hooks. */
  static byte[] patch(byte[] classFile) throws Obstacle {
    return ask("--patch", classFile, PATIENCE_NANOS);
  }

  /** The number of parts for each long method, in four bytes, and then the class. */
  static byte[] split(byte[] oversizedClass) throws Obstacle {
    return ask("--split", oversizedClass, SPLITTING_PATIENCE_NANOS);
  }

  /** The answer is a byte that gives its kind, a length of four bytes, and the result or the reason why there is none. */
  private static byte[] ask(String option, byte[] question, long patienceNanos) throws Obstacle {
    Process process = start(option);
    DEADLINES.put(process, System.nanoTime() + patienceNanos);
    try (DataInputStream answer = new DataInputStream(process.getInputStream())) {
      try (OutputStream request = process.getOutputStream()) {
        request.write(question);
      }
      int kind = answer.readByte();
      int length = answer.readInt();
      if (kind != NOT_ASM && kind != PATCHED && kind != REFUSED || length < 0 || length > MAX_ANSWER_BYTES) {
        throw new IOException();
      }
      byte[] contents = new byte[length];
      answer.readFully(contents);
      if (kind == REFUSED) {
        throw new Obstacle(new String(contents, StandardCharsets.UTF_8));
      }
      return kind == PATCHED ? contents : null;
    } catch (IOException broken) {
      throw new Obstacle("the jvmframes program did not answer");
    } finally {
      DEADLINES.remove(process);
      process.destroy();
    }
  }

  /** Whether the command, in that environment, is known to start a JVM that an agent would harm. */
  static boolean rulesOutAgent(String program, ProcessBuilder command, Map<String, String> environment)
      throws IOException {
    List<String> words = new ArrayList<>(Arrays.asList(program, "agent", "--vet"));
    words.addAll(command.command());
    ProcessBuilder question = new ProcessBuilder(words).directory(command.directory());
    if (environment != null) {
      question.environment().clear();
      question.environment().putAll(environment);
    }
    Process process = question.start();
    DEADLINES.put(process, System.nanoTime() + PATIENCE_NANOS);
    try {
      return process.getInputStream().read() == REFUSED;
    } finally {
      DEADLINES.remove(process);
      process.destroy();
    }
  }

  /** A patcher that hangs must not hang the build. */
  static void stopOverdue() {
    for (Map.Entry<Process, Long> deadline : DEADLINES.entrySet()) {
      if (System.nanoTime() - deadline.getValue() > 0) {
        deadline.getKey().destroyForcibly();
      }
    }
  }

  private static Process start(String option) throws Obstacle {
    for (Session session : Sessions.ALL) {
      try {
        return new ProcessBuilder(session.patcher, "agent", option, HOOKS_VERSION).start();
      } catch (IOException | RuntimeException absent) {
        // The next session's may be there.
      }
    }
    throw new Obstacle("the jvmframes program cannot be run; it must be on the PATH");
  }
}
