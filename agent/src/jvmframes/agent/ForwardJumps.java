package jvmframes.agent;

import java.util.Map;

/** Reads the jumps that wait for a label, in either of the two ways in which ASM keeps them. */
final class ForwardJumps {
  private static final int RESOLVED = 4;
  private static final int POSITION_MASK = 0x0FFFFFFF;
  private static final int FROM_STACK_MAP = 3;
  private static final String EARLY_FRAME = "one of its frames names an object that is only made further on";

  private ForwardJumps() {}

  static boolean isPlaced(Object label) {
    return (Reflect.getInt(label, "flags") & RESOLVED) != 0;
  }

  /** Adds the offset of each jump, by the position of its operand. */
  static void collect(Object label, Object code, Map<Integer, Integer> jumps) throws Obstacle {
    if (Reflect.has(label.getClass(), "forwardReferences")) {
      collectListed((int[]) Reflect.get(label, "forwardReferences"), jumps);
    } else if (Reflect.has(label.getClass(), "lastForwardReference")) {
      collectChained(label, (byte[]) Reflect.get(code, "data"), jumps);
    } else {
      throw new Obstacle("this release of ASM keeps its jumps in a way that the agent does not know");
    }
  }

  /** The list starts with the index of its last element. Each jump has its offset, and a kind above its position. */
  private static void collectListed(int[] list, Map<Integer, Integer> jumps) throws Obstacle {
    for (int index = 1; list != null && index < list[0]; index += 2) {
      if (list[index + 1] >>> 28 == FROM_STACK_MAP) {
        throw new Obstacle(EARLY_FRAME);
      }
      jumps.put(list[index + 1] & POSITION_MASK, list[index]);
    }
  }

  /** Newer releases put the position of the jump before into each operand, which only holds up to 64 KB. */
  private static void collectChained(Object label, byte[] code, Map<Integer, Integer> jumps) throws Obstacle {
    if (last(label, "lastStackMapForwardReference") != 0) {
      throw new Obstacle(EARLY_FRAME);
    }
    for (int at = last(label, "lastForwardReference"); at != 0; at = ConstantPool.u2(code, at)) {
      jumps.put(at, at - 1);
    }
    for (int at = last(label, "lastWideForwardReference"); at != 0; at = ConstantPool.u2(code, at)) {
      jumps.put(at, ConstantPool.u2(code, at + 2));
    }
  }

  /** Past 64 KB the chains are broken, and ASM 9.11 would follow them into other code, or round and round. */
  static void forgetChains(Object label) {
    for (String field : new String[] {"lastForwardReference", "lastWideForwardReference", "lastStackMapForwardReference"}) {
      if (Reflect.has(label.getClass(), field)) {
        Reflect.set(label, field, (short) 0);
      }
    }
  }

  private static int last(Object label, String field) {
    return Reflect.getInt(label, field) & Overflows.LIMIT;
  }
}
