package jvmframes.agent;

/** What a run has done since it was last counted. */
final class Work {
  boolean begins;
  boolean ends;
  long merges;
  long cpuNanos;

  /** Null unless a session wants it. */
  Tally tally;

  /** When it was done, by {@link System#nanoTime}. */
  long from;

  long to;
}
