package jvmframes.agent;

import java.util.Arrays;

/**
 * Finds out that a long run goes round in a circle. Merges should only ever make a frame vaguer, so a
 * frame that returns to an earlier state again and again will not settle. One frame is sampled at a
 * time, at ever longer intervals, which costs a run that does settle next to nothing.
 */
final class Oscillation {
  static final long FIRST_SAMPLE = 100_000;

  private static final int LOOKS = 512;
  private static final int RETURNS = 32;

  private long nextSample = FIRST_SAMPLE;
  private Object sampled;
  private int looksLeft;
  private Object[] first;

  /** The last state that differed from the first, until the frame returns. */
  private Object[] other;

  private int returns;

  /** The two values between which one slot of the frame changes, once that is certain. */
  Object[] swapped;

  /** Whether to {@link #look} at the frame into which the run is about to merge. */
  boolean samples(Object frame, long merges) {
    if (merges >= nextSample && swapped == null) {
      nextSample = merges + merges / 4;
      sampled = frame;
      looksLeft = LOOKS;
      first = other = null;
      returns = 0;
    }
    return frame == sampled;
  }

  /** True when this look has made it certain. The values must not change afterwards. */
  boolean look(Object[] values) {
    if (--looksLeft == 0) {
      sampled = null;
    }
    if (first == null) {
      first = values;
    } else if (!Arrays.equals(first, values)) {
      other = values;
    } else if (other != null && ++returns == RETURNS) {
      int slot = 0;
      while (first[slot].equals(other[slot])) {
        slot++;
      }
      swapped = new Object[] {first[slot], other[slot]};
      sampled = null;
      return true;
    } else {
      other = null;
    }
    return false;
  }
}
