package jvmframes.agent;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;

/**
 * Finishes the writer's fixpoint in sweeps, with ASM's own {@code Frame.merge}.
 *
 * <p>The writer's worklist is in local variables, out of reach in a JVM that is already stuck. So
 * the fixpoint is reached from inside one merge, and ASM is then told once for each block that its
 * frame has changed. That last pass is where ASM marks the blocks as reachable and finds the
 * deepest stack, and it would go on from there if anything were left to do.
 */
final class WriterCure {
  private static final int SPARE_SWEEPS = 100;

  private final Object symbols;
  private final List<Object> blocks;
  private final Object[] frames;
  private final Map<Object, Integer> blockOfFrame = new IdentityHashMap<>();
  private final int[][] successors;

  /** For each edge, the type that its handler catches, or 0 for a jump. */
  private final int[][] catchTypes;

  private final Method merge;
  private final int maxLocals;
  private final boolean[] owedVisit;

  WriterCure(Object writer) {
    symbols = Reflect.get(writer, "symbolTable");
    maxLocals = Reflect.getInt(writer, "maxLocals");
    blocks = blocksOf(writer);
    frames = new Object[blocks.size()];
    for (int block = 0; block < frames.length; block++) {
      frames[block] = Reflect.get(blocks.get(block), "frame");
      blockOfFrame.put(frames[block], block);
    }
    merge = Reflect.method(frames[0].getClass(), "merge", 3);
    successors = new int[frames.length][];
    catchTypes = new int[frames.length][];
    owedVisit = new boolean[frames.length];
    readEdges(writer);
  }

  static List<Object> blocksOf(Object writer) {
    List<Object> blocks = new ArrayList<>();
    Object block = Reflect.get(writer, "firstBasicBlock");
    for (; block != null; block = Reflect.get(block, "nextBasicBlock")) {
      blocks.add(block);
    }
    return blocks;
  }

  /**
   * Called after the merge of {@code source} into {@code target}. If it gives an obstacle, the
   * frames are as they were, and ASM goes on in its own order.
   */
  Obstacle solve(Object source, Object target) {
    Object[][] before = new Object[frames.length][];
    try {
      sweep(source, target, before);
      Arrays.fill(owedVisit, true);
      return null;
    } catch (Obstacle obstacle) {
      restore(before);
      return obstacle;
    } catch (RuntimeException | Error thrown) {
      // In ASM's order getCommonSuperClass might never be asked about the pair that it failed on.
      restore(before);
      Throwable cause = thrown instanceof IllegalStateException ? thrown.getCause() : thrown;
      return new Obstacle("the ordered worklist met " + cause);
    }
  }

  /** True once for each frame, after the fixpoint is reached. */
  boolean isOwedVisit(Object frame) {
    int block = blockOfFrame.get(frame);
    boolean owed = owedVisit[block];
    owedVisit[block] = false;
    return owed;
  }

  private void sweep(Object source, Object target, Object[][] before) throws Obstacle {
    Sweeps sweeps = new Sweeps(successors);
    PriorityQueue<Long> turns = new PriorityQueue<>();
    boolean[] pending = new boolean[frames.length];
    for (int block = 0; block < frames.length; block++) {
      boolean inWorklist = Reflect.get(blocks.get(block), "nextListElement") != null;
      if (inWorklist || frames[block] == source || frames[block] == target) {
        pending[block] = true;
        turns.add(sweeps.nextTurn(block));
      }
    }
    while (!turns.isEmpty()) {
      long turn = turns.poll();
      sweeps.take(turn);
      // Only a getCommonSuperClass whose answers go round in a circle keeps the sweeps going.
      if (sweeps.count() > (long) frames.length * (maxLocals + 1) + SPARE_SWEEPS) {
        throw new Obstacle("its frames do not settle");
      }
      int block = sweeps.node(turn);
      pending[block] = false;
      for (int edge = 0; edge < successors[block].length; edge++) {
        int successor = successors[block][edge];
        if (before[successor] == null) {
          before[successor] = new Object[] {copyOf(successor, "inputLocals"), copyOf(successor, "inputStack")};
        }
        Object changed = Reflect.invoke(merge, frames[block], symbols, frames[successor], catchTypes[block][edge]);
        if ((Boolean) changed && !pending[successor]) {
          pending[successor] = true;
          turns.add(sweeps.nextTurn(successor));
        }
      }
    }
  }

  private int[] copyOf(int block, String field) {
    int[] types = (int[]) Reflect.get(frames[block], field);
    return types == null ? null : types.clone();
  }

  private void restore(Object[][] before) {
    for (int block = 0; block < frames.length; block++) {
      if (before[block] != null) {
        Reflect.set(frames[block], "inputLocals", before[block][0]);
        Reflect.set(frames[block], "inputStack", before[block][1]);
      }
    }
  }

  /** Until ASM 9.11 the edges to handlers are in each block's list, and an edge has a catch type. */
  private void readEdges(Object writer) {
    boolean listsHandlers = Reflect.has(Reflect.field(blocks.get(0).getClass(), "outgoingEdges").getType(), "info");
    List<int[]> handlers = listsHandlers ? new ArrayList<int[]>() : handlersOf(writer);
    for (int block = 0; block < frames.length; block++) {
      List<int[]> edges = new ArrayList<>();
      Object edge = Reflect.get(blocks.get(block), "outgoingEdges");
      for (; edge != null; edge = Reflect.get(edge, "nextEdge")) {
        edges.add(new int[] {blockOf(edge, "successor"), listsHandlers ? Reflect.getInt(edge, "info") : 0});
      }
      int offset = Reflect.getInt(blocks.get(block), "bytecodeOffset");
      for (int[] handler : handlers) {
        if (offset >= handler[2] && offset < handler[3]) {
          edges.add(handler);
        }
      }
      successors[block] = new int[edges.size()];
      catchTypes[block] = new int[edges.size()];
      for (int i = 0; i < edges.size(); i++) {
        successors[block][i] = edges.get(i)[0];
        catchTypes[block][i] = edges.get(i)[1];
      }
    }
  }

  /** For each handler: its block, its catch type, and the offsets at which its range starts and ends. */
  private List<int[]> handlersOf(Object writer) {
    Method typeOfName = Reflect.method(frames[0].getClass(), "getAbstractTypeFromInternalName", 2);
    List<int[]> handlers = new ArrayList<>();
    Object handler = Reflect.get(writer, "firstHandler");
    for (; handler != null; handler = Reflect.get(handler, "nextHandler")) {
      Object name = Reflect.get(handler, "catchTypeDescriptor");
      int type = (Integer) Reflect.invoke(typeOfName, null, symbols, name == null ? "java/lang/Throwable" : name);
      int start = Reflect.getInt(Reflect.get(handler, "startPc"), "bytecodeOffset");
      int end = Reflect.getInt(Reflect.get(handler, "endPc"), "bytecodeOffset");
      handlers.add(new int[] {blockOf(handler, "handlerPc"), type, start, end});
    }
    return handlers;
  }

  /** Labels at one offset share a frame. */
  private int blockOf(Object holder, String labelField) {
    return blockOfFrame.get(Reflect.get(Reflect.get(holder, labelField), "frame"));
  }
}
