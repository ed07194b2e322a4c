package jvmframes.agent;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/**
 * A writer that waits for the cure, which calls ASM's own {@code Frame.merge} along each edge.
 *
 * <p>The writer's worklist is in local variables, out of reach. So once the frames have settled, ASM
 * works it off with merges that do nothing, and is told once that each block which it had not reached
 * has changed. That is where ASM marks the blocks as reachable and finds the deepest stack.
 */
final class PausedWriter extends PausedEngine {
  private final Object writer;
  private final Object symbols;
  private final boolean queued;
  private final List<Object> blocks;
  private final Object[] frames;
  private final Map<Object, Integer> blockOfFrame = new IdentityHashMap<>();
  private final int current;
  private final int[][] successors;

  /** For each edge, the type that its handler catches, or 0 for a jump. */
  private final int[][] catchTypes;

  private final Method merge;
  private final Field inputLocals;
  private final Field inputStack;
  private final int[][] localsOfAsm;
  private final int[][] stacksOfAsm;
  private final MergedTypes mergedTypes;
  private final boolean[] announced;

  /** {@code source} is the frame of the block that ASM has just taken. */
  PausedWriter(Object writer, Object source, boolean queued) throws ReflectiveOperationException {
    this.writer = writer;
    this.queued = queued;
    symbols = Reflect.get(writer, "symbolTable");
    blocks = blocksOf(writer);
    merge = Reflect.method(source.getClass(), "merge", 3);
    inputLocals = Reflect.field(source.getClass(), "inputLocals");
    inputStack = Reflect.field(source.getClass(), "inputStack");
    frames = new Object[blocks.size()];
    localsOfAsm = new int[frames.length][];
    stacksOfAsm = new int[frames.length][];
    for (int block = 0; block < frames.length; block++) {
      frames[block] = Reflect.get(blocks.get(block), "frame");
      blockOfFrame.put(frames[block], block);
      localsOfAsm[block] = (int[]) Reflect.read(inputLocals, frames[block]);
      stacksOfAsm[block] = (int[]) Reflect.read(inputStack, frames[block]);
    }
    current = blockOfFrame.get(source);
    successors = new int[frames.length][];
    catchTypes = new int[frames.length][];
    announced = new boolean[frames.length];
    readEdges();
    mergedTypes = new MergedTypes(symbols);
  }

  static List<Object> blocksOf(Object writer) {
    List<Object> blocks = new ArrayList<>();
    Object block = Reflect.get(writer, "firstBasicBlock");
    for (; block != null; block = Reflect.get(block, "nextBasicBlock")) {
      blocks.add(block);
    }
    return blocks;
  }

  @Override
  int[][] successors() {
    return successors;
  }

  @Override
  boolean isQueued() {
    return queued;
  }

  /** The list is linked through the blocks, and its last one points to a label that has no frame. */
  @Override
  int[] worklist() {
    int[] previous = new int[frames.length];
    int last = -1;
    int count = 0;
    for (int block = 0; block < frames.length; block++) {
      Object next = Reflect.get(blocks.get(block), "nextListElement");
      if (next != null) {
        count++;
        Integer following = blockOfFrame.get(Reflect.get(next, "frame"));
        if (following == null) {
          last = block;
        } else {
          previous[following] = block;
        }
      }
    }
    int[] nextFirst = new int[count + 1];
    nextFirst[0] = current;
    for (int i = count, block = last; i > 0; i--, block = previous[block]) {
      nextFirst[i] = block;
    }
    return nextFirst;
  }

  @Override
  long frameBytes() {
    return frames.length * (48 + 4L * localsOfAsm[0].length);
  }

  @Override
  boolean hasOneVerdict() {
    return OrderDependence.hasOneVerdict(mergedTypes.author());
  }

  @Override
  Frames copyFrames(boolean reordered) {
    return new Copy(reordered);
  }

  boolean has(Object frame) {
    return blockOfFrame.containsKey(frame);
  }

  /** True once for each frame that ASM had not reached before the cure. */
  boolean isNews(Object frame) {
    int block = blockOfFrame.get(frame);
    boolean news = localsOfAsm[block] == null && !announced[block];
    announced[block] = true;
    return news;
  }

  /** Until ASM 9.11 the edges to handlers are in each block's list, and an edge has a catch type. */
  private void readEdges() {
    boolean listsHandlers = Reflect.has(Reflect.field(blocks.get(0).getClass(), "outgoingEdges").getType(), "info");
    List<int[]> handlers = listsHandlers ? new ArrayList<int[]>() : handlers();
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
  private List<int[]> handlers() {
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

  private void setInput(int block, int[] locals, int[] stack) {
    Reflect.write(inputLocals, frames[block], locals);
    Reflect.write(inputStack, frames[block], stack);
  }

  private final class Copy extends Frames {
    private final int[][] locals = localsOfAsm.clone();
    private final int[][] stacks = stacksOfAsm.clone();

    /** Which of ASM's frames hold this copy's arrays now, as flags and as a list. */
    private final boolean[] isLent = new boolean[frames.length];

    private final int[] lent = new int[frames.length];
    private int lentCount;

    private final boolean reordered;

    Copy(boolean reordered) {
      super(new ComputeLimits(writer, null));
      this.reordered = reordered;
    }

    @Override
    void swapIn() {
      mergedTypes.takeNew(false);
      super.swapIn();
    }

    @Override
    void swapOut() {
      while (lentCount > 0) {
        int block = lent[--lentCount];
        isLent[block] = false;
        locals[block] = (int[]) Reflect.read(inputLocals, frames[block]);
        stacks[block] = (int[]) Reflect.read(inputStack, frames[block]);
        setInput(block, localsOfAsm[block], stacksOfAsm[block]);
      }
      super.swapOut();
      // ASM's own order must ask its own questions, with the two types its own way round.
      mergedTypes.takeNew(reordered);
    }

    @Override
    void visit(int block, Trial trial) {
      lend(block);
      for (int edge = 0; edge < successors[block].length; edge++) {
        int successor = successors[block][edge];
        lend(successor);
        if ((Boolean) Reflect.invoke(merge, frames[block], symbols, frames[successor], catchTypes[block][edge])) {
          trial.changed(successor);
        }
      }
    }

    @Override
    void checkVerdict() throws Obstacle {
      OrderDependence.checkWriter(mergedTypes);
    }

    @Override
    void commit() {
      for (int block = 0; block < frames.length; block++) {
        setInput(block, locals[block], stacks[block]);
      }
      limits.chargeBytes();
    }

    private void lend(int block) {
      if (isLent[block]) {
        return;
      }
      if (locals[block] != null && locals[block] == localsOfAsm[block]) {
        stacks[block] = Arrays.copyOf(stacks[block], stacks[block].length);
        locals[block] = Arrays.copyOf(locals[block], locals[block].length);
      }
      isLent[block] = true;
      lent[lentCount++] = block;
      setInput(block, locals[block], stacks[block]);
    }
  }
}
