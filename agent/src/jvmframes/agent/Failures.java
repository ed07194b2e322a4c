package jvmframes.agent;

/** The exceptions with which ASM gives up on a method. */
final class Failures {
  private static final int MAX_CAUSES = 8;

  /** Given up when the heap is full, so that there is room to name the method. */
  private static volatile byte[] reserve;

  private Failures() {}

  static void keepReserve() {
    if (reserve == null) {
      // G1 gives memory back by the region, which is about this part of the heap.
      long region = Runtime.getRuntime().maxMemory() / 2048;
      reserve = new byte[(int) Math.max(1 << 20, Math.min(region, 1 << 25))];
    }
  }

  static void makeRoom(Throwable thrown) {
    if (thrown instanceof OutOfMemoryError) {
      reserve = null;
    }
  }

  /** Either limit or memory. Null for any other exception, such as one for invalid code, which the tool reports itself. */
  static String kind(Throwable thrown) {
    Throwable cause = thrown;
    for (int i = 0; i < MAX_CAUSES && cause != null; i++, cause = cause.getCause()) {
      String name = cause.getClass().getName();
      if (cause instanceof OutOfMemoryError) {
        return "memory";
      } else if (name.endsWith("LimitExceededException")) {
        return "limit";
      }
    }
    return null;
  }

  static boolean isForSize(Throwable thrown) {
    return thrown.getClass().getName().endsWith("MethodTooLargeException")
        // Before ASM 6.2.1 there was no class for it.
        || thrown instanceof IndexOutOfBoundsException && "Method code too large!".equals(thrown.getMessage());
  }

  /** The innermost class on this thread's stack that is neither the agent's nor ASM's, or null. */
  static String caller() {
    String asmPackage = null;
    for (StackTraceElement call : new Throwable().getStackTrace()) {
      String name = call.getClassName();
      if (asmPackage == null && !name.startsWith("jvmframes.agent.")) {
        asmPackage = name.substring(0, name.lastIndexOf('.') + 1);
      } else if (asmPackage != null && !name.startsWith(asmPackage)) {
        return name;
      }
    }
    return null;
  }

  static void report(Run run, Throwable thrown) {
    String kind = kind(thrown);
    if (kind != null) {
      for (Session session : Sessions.ALL) {
        session.failed(run, kind);
      }
    }
  }
}
