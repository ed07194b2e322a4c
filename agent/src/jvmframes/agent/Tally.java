package jvmframes.agent;

import java.lang.reflect.Field;
import java.util.Set;

/**
 * What merges have had to go through. A merge of wide frames or of large sets takes far longer than
 * another, so {@code watch --fail-on} needs these to judge a method without a clock.
 */
final class Tally {
  /** ASM keeps up to so many producers of a value in fields, and more in a hash set. */
  private static final int SMALL_SET = 2;

  /** Locals and stack values. */
  long slots;

  /** Elements of sets that were looked up, and those that went into a new set. */
  long compared;

  long copied;

  /** The last class of value that was met, and its set of producers if it has one. */
  private Class<?> valueClass;

  private Field producers;

  void addWriterMerge(Object source) {
    slots += ((int[]) Reflect.get(source, "inputLocals")).length + ((int[]) Reflect.get(source, "inputStack")).length;
  }

  void addAnalyzerMerge(Object arriving, Object target) {
    Object[] values = (Object[]) Reflect.get(arriving, "values");
    Object[] known = (Object[]) Reflect.get(target, "values");
    // The fields were renamed in ASM 7.
    boolean isNew = Reflect.has(target.getClass(), "numLocals");
    int used = Reflect.getInt(target, isNew ? "numLocals" : "nLocals") + Reflect.getInt(target, isNew ? "numStack" : "nStack");
    slots += used;
    for (int slot = 0; slot < used && slot < values.length; slot++) {
      Set<?> arrivals = producersOf(values[slot]);
      Set<?> present = producersOf(known[slot]);
      if (arrivals == null || present == null || arrivals.size() <= SMALL_SET && present.size() <= SMALL_SET) {
        continue;
      }
      // Whether a large set adds anything would take as long to learn as the merge, and costs ASM about the same.
      if (arrivals.size() > present.size() || arrivals.size() <= SMALL_SET && !present.containsAll(arrivals)) {
        copied += arrivals.size() + present.size();
      } else {
        compared += arrivals.size();
      }
    }
  }

  private Set<?> producersOf(Object value) {
    if (value != null && value.getClass() != valueClass) {
      valueClass = value.getClass();
      producers = Reflect.has(valueClass, "insns") ? Reflect.field(valueClass, "insns") : null;
    }
    Object set = value == null || producers == null ? null : Reflect.read(producers, value);
    return set instanceof Set ? (Set<?>) set : null;
  }

  void add(Tally other) {
    slots += other.slots;
    compared += other.compared;
    copied += other.copied;
  }
}
