package jvmframes.agent;

import java.lang.reflect.Field;

/**
 * A trial's own account of what ASM 9.11 allows a method. It starts from what the run has left, and
 * nothing that a trial spends is charged to the run, which so meets no limit that it would not have.
 */
final class ComputeLimits {
  /** ASM's object, or null in a release that has none. */
  private final Object limits;

  /** Null for the writer. An interpreter keeps its charges until the next visit begins. */
  private final Object interpreter;

  private final Field remainingOperations;
  private final long operationsAtStart;

  /** The values that are not in ASM's fields now: the trial's or, during its turn, the run's. */
  private final Object[] held = new Object[4];

  private boolean swappedIn;

  ComputeLimits(Object engine, Object interpreter) {
    limits = Reflect.has(engine.getClass(), "limits") ? Reflect.get(engine, "limits") : null;
    this.interpreter = interpreter;
    remainingOperations = limits == null ? null : Reflect.field(limits.getClass(), "remainingOperations");
    exchange(false);
    operationsAtStart = limits == null ? 0 : (Long) held[0];
  }

  void swap() {
    exchange(true);
    swappedIn = !swappedIn;
  }

  long operationsUsed() {
    if (limits == null) {
      return 0;
    }
    return operationsAtStart - (swappedIn ? Reflect.readLong(remainingOperations, limits) : (Long) held[0]);
  }

  /** The writer allocates each frame once in any order, so the run pays for those that it gets. */
  void chargeBytes() {
    if (limits != null) {
      Reflect.set(limits, "remainingBytes", held[1]);
    }
  }

  private void exchange(boolean writes) {
    if (limits != null) {
      exchange(0, limits, "remainingOperations", writes);
      exchange(1, limits, "remainingBytes", writes);
      if (interpreter != null) {
        exchange(2, interpreter, "numOperations", writes);
        exchange(3, interpreter, "allocatedBytes", writes);
      }
    }
  }

  private void exchange(int index, Object holder, String field, boolean writes) {
    Object value = Reflect.get(holder, field);
    if (writes) {
      Reflect.set(holder, field, held[index]);
    }
    held[index] = value;
  }
}
