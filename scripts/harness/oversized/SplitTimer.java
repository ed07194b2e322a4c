import java.util.Arrays;

/** An agent that looks at the main thread every few milliseconds, and tells at the end for how long that was splitting. */
public final class SplitTimer {
  private static final long MILLIS_BETWEEN_LOOKS = 5;
  private static volatile long nanos;

  private SplitTimer() {}

  public static void premain(String argument) {
    Thread main = Thread.currentThread();
    Thread timer = new Thread(() -> sample(main));
    timer.setDaemon(true);
    timer.start();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> System.err.println("splitting took " + nanos / 1_000_000 + " ms")));
  }

  private static void sample(Thread main) {
    try {
      for (long last = System.nanoTime(); ; Thread.sleep(MILLIS_BETWEEN_LOOKS)) {
        boolean isSplitting =
            Arrays.stream(main.getStackTrace())
                .anyMatch(call -> call.getClassName().matches("jvmframes\\.agent\\.(OversizedClass|Overflows)"));
        long now = System.nanoTime();
        nanos += isSplitting ? now - last : 0;
        last = now;
      }
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    }
  }
}
