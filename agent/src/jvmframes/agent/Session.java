package jvmframes.agent;

/** One reason for the agent to be in this JVM: its settings, and where its news goes. */
abstract class Session {
  static final long NEVER = Long.MAX_VALUE;

  /** The {@code jvmframes} program, which patches ASM's classes. */
  final String patcher;

  /** How many merges a run may make in ASM's own order. */
  final long cureAfter;

  Session(String patcher, long cureAfter) {
    this.patcher = patcher;
    this.cureAfter = cureAfter;
  }

  /** Whether it wants a {@link Tally} of each run. */
  boolean tallies() {
    return false;
  }

  /** A run has done more work, or has finished. */
  abstract void worked(Run run, Work work);

  /** A run has ended well in the better order. */
  abstract void cured(Run run);

  /** A run has passed the threshold, but must keep ASM's order. */
  abstract void notCured(Run run, String reason);

  /** The frames of a run would change for ever, in any order. {@code reason} says what goes round. */
  abstract void unsettled(Run run, String reason);

  /** ASM gave up on the method: {@code failure} is limit or memory. */
  abstract void failed(Run run, String failure);

  /** A class has methods that are too large, which may have been split. */
  abstract void oversized(OversizedClass oversized);

  /** ASM has passed its limits in widening the method's jumps, and {@code jvmframes} has done that instead. */
  abstract void widened(Run run);

  /** A class has more constants than it can hold. */
  abstract void poolIsFull(String className, int constants, String description);

  /** A compiler that writes classes by itself has found one too large. */
  abstract void refusedWithoutAsm(String compiler);

  /** A class of ASM is not watched. */
  abstract void leftAlone(String className, String reason);

  /** Passes on what is new since the last call. False if nobody listens any more. */
  abstract boolean flush(boolean jvmEnds);
}
