package jvmframes.agent;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** A thread's CPU time, so that a pause or a busy machine does not make a method look slow. */
final class Clock {
  private static final ThreadMXBean THREADS = threads();

  private Clock() {}

  /** Negative if the JVM does not tell, as for a virtual thread. */
  static long cpuNanos() {
    return THREADS == null ? -1 : THREADS.getCurrentThreadCpuTime();
  }

  private static ThreadMXBean threads() {
    try {
      ThreadMXBean threads = ManagementFactory.getThreadMXBean();
      return threads.isCurrentThreadCpuTimeSupported() ? threads : null;
    } catch (LinkageError withoutTheModule) {
      return null;
    }
  }
}
