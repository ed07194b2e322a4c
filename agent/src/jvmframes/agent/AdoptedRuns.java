package jvmframes.agent;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The runs that began before the agent attached. A method that is running keeps its old code, so no
 * hook tells when they end; the stack of their thread does.
 */
final class AdoptedRuns {
  private static final Map<Run, Thread> THREADS = new ConcurrentHashMap<>();

  private AdoptedRuns() {}

  static void add(Run run) {
    THREADS.put(run, Thread.currentThread());
  }

  static boolean isEmpty() {
    return THREADS.isEmpty();
  }

  static void closeFinished() {
    for (Map.Entry<Run, Thread> adopted : THREADS.entrySet()) {
      if (!isInAsm(adopted.getValue()) && THREADS.remove(adopted.getKey()) != null) {
        adopted.getKey().pause();
        adopted.getKey().release();
      }
    }
  }

  private static boolean isInAsm(Thread thread) {
    for (StackTraceElement call : thread.getStackTrace()) {
      if (call.getMethodName().equals("computeAllFrames")
          || call.getMethodName().equals("analyze") && call.getClassName().endsWith("Analyzer")) {
        return true;
      }
    }
    return false;
  }
}
