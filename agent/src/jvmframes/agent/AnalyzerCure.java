package jvmframes.agent;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Keeps the analyzer's worklist sorted. ASM takes the last entry of an array, so the node whose turn
 * is next is put there. Entries are only ever moved: ASM still does all the work, and decides when
 * it is done.
 */
final class AnalyzerCure {
  private static final int IFEQ = 153;
  private static final int GOTO = 167;
  private static final int JSR = 168;
  private static final int TABLESWITCH = 170;
  private static final int LOOKUPSWITCH = 171;
  private static final int RETURN = 177;
  private static final int ATHROW = 191;
  private static final int IFNULL = 198;
  private static final int IFNONNULL = 199;

  private final Object analyzer;
  private final Field sizeField;
  private final int[] worklist;
  private final Sweeps sweeps;

  /** The turns of the worklist's entries as they were last seen, from the highest down. */
  private final long[] turns;

  private int known;

  AnalyzerCure(Object analyzer, Object[] nodes, boolean leaksOrder) throws Obstacle {
    this.analyzer = analyzer;
    sizeField = Reflect.field(analyzer.getClass(), "numInstructionsToProcess");
    worklist = (int[]) Reflect.get(analyzer, "instructionsToProcess");
    List<?>[] handlers = (List<?>[]) Reflect.get(analyzer, "handlers");
    int[][] successors = new int[nodes.length][];
    for (int i = 0; i < nodes.length; i++) {
      if (handlers[i] != null && leaksOrder) {
        throw new Obstacle("it has a handler, and in ASM 9.7 a handler's frame depends on the order");
      }
      successors[i] = successors(nodes, i, handlers[i]);
    }
    sweeps = new Sweeps(successors);
    turns = new long[worklist.length];
    known = size();
    long[] ascending = new long[known];
    for (int i = 0; i < known; i++) {
      ascending[i] = sweeps.nextTurn(worklist[i]);
    }
    Arrays.sort(ascending);
    for (int i = 0; i < known; i++) {
      turns[i] = ascending[known - 1 - i];
      worklist[i] = sweeps.node(turns[i]);
    }
  }

  /** Since the last call ASM has taken any number of entries, and then added at most one. */
  void reorder() {
    int size = size();
    boolean added = size > known || size > 0 && worklist[size - 1] != sweeps.node(turns[size - 1]);
    int kept = added ? size - 1 : size;
    if (kept < known) {
      sweeps.take(turns[kept]);
    }
    known = size;
    if (added) {
      int node = worklist[kept];
      long turn = sweeps.nextTurn(node);
      int place = placeOf(turn, kept);
      System.arraycopy(turns, place, turns, place + 1, kept - place);
      System.arraycopy(worklist, place, worklist, place + 1, kept - place);
      turns[place] = turn;
      worklist[place] = node;
    }
  }

  private int placeOf(long turn, int size) {
    int low = 0;
    int high = size;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (turns[middle] > turn) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  private int size() {
    try {
      return sizeField.getInt(analyzer);
    } catch (IllegalAccessException refused) {
      throw new IllegalStateException(refused);
    }
  }

  private static int[] successors(Object[] nodes, int index, List<?> handlers) throws Obstacle {
    Object node = nodes[index];
    int opcode = Reflect.getInt(node, "opcode");
    List<Object> targets = new ArrayList<>();
    if (opcode == JSR) {
      throw new Obstacle("it has a jsr, and the frame after a subroutine depends on the order");
    } else if (opcode >= IFEQ && opcode <= GOTO || opcode == IFNULL || opcode == IFNONNULL) {
      targets.add(Reflect.get(node, "label"));
    } else if (opcode == TABLESWITCH || opcode == LOOKUPSWITCH) {
      targets.add(Reflect.get(node, "dflt"));
      targets.addAll((List<?>) Reflect.get(node, "labels"));
    }
    boolean fallsThrough = (opcode < GOTO || opcode > RETURN) && opcode != ATHROW;
    if (fallsThrough && index + 1 < nodes.length) {
      targets.add(nodes[index + 1]);
    }
    if (handlers != null) {
      for (Object handler : handlers) {
        targets.add(Reflect.get(handler, "handler"));
      }
    }
    int[] successors = new int[targets.size()];
    for (int i = 0; i < successors.length; i++) {
      successors[i] = Reflect.getInt(targets.get(i), "index");
    }
    return successors;
  }
}
