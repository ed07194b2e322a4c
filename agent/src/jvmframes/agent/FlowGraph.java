package jvmframes.agent;

import java.util.BitSet;

/** The graph on which a run works, in the order of the cure. Node 0 is the entry. */
final class FlowGraph {
  final WeakTopologicalOrder order;
  private final int[][] successors;
  private final boolean queued;
  private final boolean defersTail;

  /** The positions of the nodes from which a loop can be reached. All the others are the tail, if it is deferred. */
  private final BitSet beforeTail = new BitSet();

  private long edges;
  private long edgesBeforeTail;

  FlowGraph(int[][] successors, boolean queued, boolean defersTail) {
    this.successors = successors;
    this.queued = queued;
    this.defersTail = defersTail;
    order = new WeakTopologicalOrder(successors, queued);
    for (int position = order.size() - 1; position >= 0; position--) {
      int[] targets = successors[order.nodeAt(position)];
      boolean reachesLoop = !defersTail || order.isInLoop(position);
      for (int target : targets) {
        reachesLoop |= beforeTail.get(order.positionOf(target));
      }
      edges += targets.length;
      if (reachesLoop) {
        beforeTail.set(position);
        edgesBeforeTail += targets.length;
      }
    }
  }

  boolean isQueued() {
    return queued;
  }

  boolean defersTail() {
    return defersTail;
  }

  boolean isInTail(int position) {
    return !beforeTail.get(position);
  }

  int steps(int node) {
    return successors[node].length;
  }

  long edges() {
    return edges;
  }

  long edgesBeforeTail() {
    return edgesBeforeTail;
  }
}
