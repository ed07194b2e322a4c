package jvmframes.agent;

/** One of ASM's engines, waiting in a hook before the first merge of a visit. */
abstract class PausedEngine {
  /** For each node, the nodes that a visit merges into, in ASM's order. */
  abstract int[][] successors() throws Obstacle;

  /** Whether ASM's worklist is first in, first out. Otherwise it is a stack. */
  abstract boolean isQueued();

  /** The nodes that ASM has yet to visit, the next one first. That is the one that it has just taken. */
  abstract int[] worklist();

  /** About how many bytes the frames of all the nodes take. */
  abstract long frameBytes();

  /** Whether it is known that valid code passes in any order, with frames that the JVM accepts. */
  abstract boolean hasOneVerdict();

  /** {@code reordered} says that the copy is for another order than ASM's. */
  abstract Frames copyFrames(boolean reordered);

  /** The cure could catch its own {@link OutOfMemoryError}, but another thread might get one too. */
  final void needRoomForCopy() throws Obstacle {
    Runtime heap = Runtime.getRuntime();
    if (frameBytes() > heap.maxMemory() - (heap.totalMemory() - heap.freeMemory())) {
      throw new Obstacle("the heap has no room for a copy of its frames");
    }
  }

  /** A copy of the engine's frames. A frame is only copied when a merge is about to write to it. */
  abstract static class Frames {
    final ComputeLimits limits;

    Frames(ComputeLimits limits) {
      this.limits = limits;
    }

    /** Makes ASM's code work on this copy. */
    void swapIn() {
      limits.swap();
    }

    /** Gives ASM back its own frames. */
    void swapOut() {
      limits.swap();
    }

    /** Has ASM's own code merge a node into its successors, and tells the trial which have changed. */
    abstract void visit(int node, Trial trial);

    /** Throws if ASM's own order might lead to another verdict than these settled frames. */
    abstract void checkVerdict() throws Obstacle;

    /** Makes these frames ASM's, which then has no merge left to do. They must have settled. */
    abstract void commit();

    /** What ASM 9.11 has charged for the visits so far. Older releases charge nothing. */
    final long operations() {
      return limits.operationsUsed();
    }
  }
}
