package jvmframes.agent;

/** What a run has done since it was last counted. */
final class Work {
  boolean begins;
  boolean ends;
  long merges;
  long cpuNanos;

  /** When it was done, by {@link System#nanoTime}. */
  long from;

  long to;
}
