package jvmframes.agent;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Pipes a class through {@code jvmframes agent --patch}. The answer is a byte that gives its kind,
 * a length of four bytes, and the patched class or the reason why there is none.
 */
final class Patcher {
  /** Which hooks this agent has. A program that would call others refuses to patch. */
  private static final String HOOKS_VERSION = "2";

  private static final int NOT_ASM = 'N';
  private static final int PATCHED = 'P';
  private static final int REFUSED = 'R';
  private static final int MAX_ANSWER_BYTES = 1 << 24;
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(20);
  private static final Map<Process, Long> STARTED = new ConcurrentHashMap<>();

  private Patcher() {}

  /** Null if the class is none of ASM's engines. */
  static byte[] patch(byte[] classFile) throws Obstacle {
    Process process = start();
    STARTED.put(process, System.nanoTime());
    try (DataInputStream answer = new DataInputStream(process.getInputStream())) {
      try (OutputStream request = process.getOutputStream()) {
        request.write(classFile);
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
      STARTED.remove(process);
      process.destroy();
    }
  }

  /** A patcher that hangs must not hang the build. */
  static void stopOverdue() {
    for (Map.Entry<Process, Long> started : STARTED.entrySet()) {
      if (System.nanoTime() - started.getValue() > PATIENCE_NANOS) {
        started.getKey().destroyForcibly();
      }
    }
  }

  private static Process start() throws Obstacle {
    for (Session session : Sessions.ALL) {
      // The program may have moved, or the jar may have come from another machine.
      for (String program : new String[] {session.patcher, "jvmframes"}) {
        try {
          return new ProcessBuilder(program, "agent", "--patch", HOOKS_VERSION).start();
        } catch (IOException | RuntimeException absent) {
          // The next may be there.
        }
      }
    }
    throw new Obstacle("the jvmframes program is neither where it was nor on the PATH");
  }
}
