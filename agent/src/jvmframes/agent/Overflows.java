package jvmframes.agent;

import java.util.IdentityHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.WeakHashMap;

/**
 * The numbers that one of ASM's byte vectors cannot hold. A class file gives an offset 16 bits, so
 * past 64 KB a writer's buffers no longer say where a jump, a line or a frame belongs. The hooks call
 * this class only from there on, which leaves ordinary methods alone.
 */
final class Overflows {
  static final int LIMIT = 0xFFFF;

  private static final Map<Object, Overflows> BY_VECTOR = new WeakHashMap<>();

  /** Set if a hook has failed, so that any method may lack a number. */
  private static volatile boolean incomplete;

  /** By position in the vector, the value that belongs there. For a jump that is its distance. */
  final Map<Integer, Integer> values = new TreeMap<>();

  /** The jumps to each label that is yet to be placed: by the position of the operand, the jump's offset. */
  private final Map<Object, Map<Integer, Integer>> unresolved = new IdentityHashMap<>();

  /** Why the values are not all known, or null. */
  private String gap;

  private Overflows() {}

  static Overflows of(Object vector) {
    synchronized (BY_VECTOR) {
      Overflows overflows = BY_VECTOR.get(vector);
      if (overflows == null) {
        overflows = new Overflows();
        BY_VECTOR.put(vector, overflows);
      }
      return overflows;
    }
  }

  static void lose() {
    incomplete = true;
  }

  void requireAll() throws Obstacle {
    if (incomplete || gap != null) {
      throw new Obstacle(gap == null ? "the agent could not follow ASM past 64 KB" : gap);
    }
  }

  static void putShort(Object vector, int value) {
    of(vector).values.put(Reflect.getInt(vector, "length"), value);
  }

  /** The operand of the jump at {@code source} is about to be put at {@code position}. */
  static void refer(Object label, Object code, int source, int position) {
    if (!ForwardJumps.isPlaced(label)) {
      of(code).jumpsTo(label, code).put(position, source);
    }
  }

  static void place(Object label, Object code, int offset) {
    Overflows overflows = of(code);
    for (Map.Entry<Integer, Integer> jump : overflows.jumpsTo(label, code).entrySet()) {
      overflows.values.put(jump.getKey(), offset - jump.getValue());
    }
    overflows.unresolved.remove(label);
    ForwardJumps.forgetChains(label);
  }

  /** The label itself knows the jumps that came before it was first seen here. */
  private Map<Integer, Integer> jumpsTo(Object label, Object code) {
    Map<Integer, Integer> jumps = unresolved.get(label);
    if (jumps == null) {
      jumps = new TreeMap<>();
      unresolved.put(label, jumps);
      try {
        ForwardJumps.collect(label, code, jumps);
      } catch (Obstacle obstacle) {
        gap = obstacle.getMessage();
      }
    }
    return jumps;
  }
}
