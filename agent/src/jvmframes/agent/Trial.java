package jvmframes.agent;

import java.util.ArrayDeque;
import java.util.BitSet;

/** One way to finish a run: a copy of its frames, and a worklist in which the tail waits until the end. */
final class Trial {
  final PausedEngine.Frames frames;

  long steps;
  long merges;
  long tailSteps;

  private final Run run;
  private final FlowGraph graph;

  /** The positions of the nodes that need a visit, outside the tail and in it. */
  private final BitSet pending = new BitSet();

  private final BitSet pendingTail = new BitSet();

  /** The pending positions as ASM would list them, the next one first. Null in the better order. */
  private final ArrayDeque<Integer> listOfAsm;

  private int last = -1;

  private Trial(Run run, PausedEngine engine, FlowGraph graph, ArrayDeque<Integer> listOfAsm) {
    this.run = run;
    this.graph = graph;
    this.listOfAsm = listOfAsm;
    frames = engine.copyFrames(listOfAsm == null);
    for (int node : engine.worklist()) {
      add(node, true);
    }
  }

  static Trial inOrderOfAsm(Run run, PausedEngine engine, FlowGraph graph) {
    return new Trial(run, engine, graph, new ArrayDeque<Integer>());
  }

  static Trial inTopologicalOrder(Run run, PausedEngine engine, FlowGraph graph) {
    return new Trial(run, engine, graph, null);
  }

  /** A merge has changed the frame of this node. */
  void changed(int node) {
    add(node, graph.isQueued());
  }

  boolean hasSettledLoops() {
    return pending.isEmpty();
  }

  /** Visits nodes outside the tail until they settle, or until the trial's totals would pass a bound. */
  boolean visitLoops(long maxSteps, long maxOperations) throws Obstacle {
    begin();
    try {
      while (!pending.isEmpty()) {
        int position = listOfAsm == null ? graph.order.next(pending, last) : listOfAsm.peekFirst();
        int node = graph.order.nodeAt(position);
        // ASM's own order has no share to keep, and must get past a node of any size.
        long reserved = listOfAsm == null ? graph.steps(node) : 0;
        if (steps + reserved > maxSteps || frames.operations() > maxOperations) {
          return false;
        }
        if (listOfAsm != null) {
          listOfAsm.removeFirst();
        }
        pending.clear(position);
        last = position;
        visit(node);
      }
      return true;
    } finally {
      end();
    }
  }

  void visitTail() throws Obstacle {
    long before = steps;
    begin();
    try {
      for (int position = -1; (position = pendingTail.nextSetBit(position + 1)) >= 0; ) {
        visit(graph.order.nodeAt(position));
      }
    } finally {
      end();
      tailSteps = steps - before;
    }
  }

  private void add(int node, boolean atEnd) {
    int position = graph.order.positionOf(node);
    if (graph.isInTail(position)) {
      pendingTail.set(position);
    } else if (!pending.get(position)) {
      pending.set(position);
      if (listOfAsm != null && atEnd) {
        listOfAsm.addLast(position);
      } else if (listOfAsm != null) {
        listOfAsm.addFirst(position);
      }
    }
  }

  private void visit(int node) throws Obstacle {
    steps -= run.steps();
    merges -= run.merges();
    try {
      frames.visit(node, this);
    } catch (RuntimeException | Error thrown) {
      throw Obstacle.met(thrown);
    } finally {
      steps += run.steps();
      merges += run.merges();
    }
  }

  private void begin() {
    run.setReordered(listOfAsm == null);
    frames.swapIn();
  }

  private void end() {
    frames.swapOut();
    run.setReordered(false);
  }
}
