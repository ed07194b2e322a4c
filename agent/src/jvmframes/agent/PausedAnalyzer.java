package jvmframes.agent;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * An analyzer that waits for the cure. To visit a node, the cure calls {@code analyze} again with that
 * node alone in the worklist, and the patch sends such a call straight to ASM's loop. So the cure sees
 * any exception first, even in a run that began before the agent came.
 */
final class PausedAnalyzer extends PausedEngine {
  /** How a visit merges into each handler: the frame before the node, or the one after it as well. */
  static final int BEFORE = 0;

  static final int BEFORE_AND_AFTER = 1;

  /** In ASM 9.7 the second frame is that of whichever instruction ran last. */
  static final int BEFORE_AND_LAST = 2;

  private static final int ACC_ABSTRACT = 0x400;
  private static final int IFEQ = 153;
  private static final int GOTO = 167;
  private static final int JSR = 168;
  private static final int TABLESWITCH = 170;
  private static final int LOOKUPSWITCH = 171;
  private static final int RETURN = 177;
  private static final int ATHROW = 191;
  private static final int IFNULL = 198;
  private static final int IFNONNULL = 199;

  /** ASM's loop keeps up to two frames in local variables, and fills each before it reads it. */
  private static final int SPARE_FRAMES = 2;

  private final Object analyzer;
  private final Object interpreter;
  private final Object[] nodes;
  private final int handlerMerges;
  private final Object[] framesOfAsm;
  private final int[] worklistOfAsm;
  private final Object listedOfAsm;
  private final int sizeOfAsm;

  private final Field size;
  private final Method analyze;
  private final Object[] analyzeArguments;
  private final Method newFrame;
  private final Object[] spareFrames = new Object[SPARE_FRAMES];

  /** The worklist during a visit. Each entry that a merge adds is taken out again at once. */
  private final int[] worklist = new int[1];

  private final boolean[] listed;

  /** The copy and the trial whose visit is under way, or null. */
  private Copy visiting;

  private Trial trial;
  private boolean entering;

  PausedAnalyzer(Object analyzer, Object[] nodes, int handlerMerges) throws Obstacle, ReflectiveOperationException {
    this.analyzer = analyzer;
    this.nodes = nodes;
    this.handlerMerges = handlerMerges;
    size = Reflect.field(analyzer.getClass(), "numInstructionsToProcess");
    Class<?> base = size.getDeclaringClass();
    analyze = Reflect.method(base, "analyze", 2);
    newFrame = Reflect.method(base, "newFrame", 1);
    if (overrides(base, "analyze")) {
      throw new Obstacle("the tool's analyzer has an analyze method of its own");
    } else if (overrides(base, "newFrame")
        && (overrides(base, "newControlFlowEdge") || overrides(base, "newControlFlowExceptionEdge"))) {
      throw new Obstacle("the tool's analyzer may link its frames to each other, so they cannot be copied");
    }
    interpreter = Reflect.get(analyzer, "interpreter");
    framesOfAsm = (Object[]) Reflect.get(analyzer, "frames");
    worklistOfAsm = (int[]) Reflect.get(analyzer, "instructionsToProcess");
    listedOfAsm = Reflect.get(analyzer, "inInstructionsToProcess");
    sizeOfAsm = Reflect.readInt(size, analyzer);
    listed = new boolean[nodes.length];
    // The loop needs only the method's instructions, and an adopted run may not know the method.
    Object method = analyze.getParameterTypes()[1].getConstructor().newInstance();
    Reflect.set(method, "instructions", Reflect.get(analyzer, "insnList"));
    // If the patch has no way into the loop, this makes the call return before it does any harm.
    Reflect.set(method, "access", ACC_ABSTRACT);
    analyzeArguments = new Object[] {null, method};
  }

  private boolean overrides(Class<?> base, String name) {
    for (Class<?> type = analyzer.getClass(); type != base; type = type.getSuperclass()) {
      for (Method method : type.getDeclaredMethods()) {
        if (method.getName().equals(name)) {
          return true;
        }
      }
    }
    return false;
  }

  @Override
  int[][] successors() throws Obstacle {
    List<?>[] handlers = (List<?>[]) Reflect.get(analyzer, "handlers");
    Field opcodes = Reflect.field(nodes[0].getClass(), "opcode");
    int[][] successors = new int[nodes.length][];
    int[] handlerTargets = {};
    for (int node = 0; node < nodes.length; node++) {
      if (handlers[node] == null) {
        successors[node] = jumpTargets(node, Reflect.readInt(opcodes, nodes[node]));
        continue;
      } else if (handlerMerges == BEFORE_AND_LAST) {
        throw new Obstacle("it has a handler, and in ASM 9.7 a handler's frame depends on the order");
      } else if (node == 0 || !handlers[node].equals(handlers[node - 1])) {
        int times = handlerMerges == BEFORE ? 1 : 2;
        handlerTargets = new int[handlers[node].size() * times];
        for (int i = 0; i < handlerTargets.length; i++) {
          handlerTargets[i] = indexOf(Reflect.get(handlers[node].get(i / times), "handler"));
        }
      }
      int[] targets = jumpTargets(node, Reflect.readInt(opcodes, nodes[node]));
      successors[node] = Arrays.copyOf(targets, targets.length + handlerTargets.length);
      System.arraycopy(handlerTargets, 0, successors[node], targets.length, handlerTargets.length);
    }
    return successors;
  }

  private int[] jumpTargets(int node, int opcode) throws Obstacle {
    if (opcode == JSR) {
      throw new Obstacle("it has a jsr, and the frame after a subroutine depends on the order");
    } else if (opcode == TABLESWITCH || opcode == LOOKUPSWITCH) {
      List<Object> labels = new ArrayList<>((List<?>) Reflect.get(nodes[node], "labels"));
      labels.add(0, Reflect.get(nodes[node], "dflt"));
      int[] targets = new int[labels.size()];
      for (int i = 0; i < targets.length; i++) {
        targets[i] = indexOf(labels.get(i));
      }
      return targets;
    }
    boolean fallsThrough = (opcode < GOTO || opcode > RETURN) && opcode != ATHROW && node + 1 < nodes.length;
    if (opcode >= IFEQ && opcode <= GOTO || opcode == IFNULL || opcode == IFNONNULL) {
      int target = indexOf(Reflect.get(nodes[node], "label"));
      return fallsThrough ? new int[] {node + 1, target} : new int[] {target};
    }
    return fallsThrough ? new int[] {node + 1} : new int[0];
  }

  private static int indexOf(Object label) {
    return Reflect.getInt(label, "index");
  }

  @Override
  boolean isQueued() {
    return false;
  }

  @Override
  int[] worklist() {
    // The entry that ASM has just taken is still in the array.
    int[] nextFirst = new int[sizeOfAsm + 1];
    for (int i = 0; i < nextFirst.length; i++) {
      nextFirst[i] = worklistOfAsm[sizeOfAsm - i];
    }
    return nextFirst;
  }

  @Override
  long frameBytes() {
    return nodes.length * (48 + 4L * ((Object[]) Reflect.get(framesOfAsm[0], "values")).length);
  }

  @Override
  boolean hasOneVerdict() {
    return OrderDependence.hasOneVerdict(interpreter.getClass());
  }

  @Override
  Frames copyFrames(boolean reordered) {
    return new Copy();
  }

  /** True once for each visit, for the call of {@code analyze} that makes it. */
  boolean enters() {
    boolean enters = entering;
    entering = false;
    return enters;
  }

  Object spareFrame(int number) {
    return spareFrames[number];
  }

  /** Before a merge of a visit. */
  void merges(int node) {
    Object[] frames = visiting.frames;
    if (frames[node] != null && frames[node] == framesOfAsm[node]) {
      frames[node] = copyOf(frames[node]);
    }
  }

  /** After a merge of a visit. */
  void merged() {
    if (Reflect.readInt(size, analyzer) > 0) {
      Reflect.writeInt(size, analyzer, 0);
      listed[worklist[0]] = false;
      trial.changed(worklist[0]);
    }
  }

  private Object copyOf(Object frame) {
    return Reflect.invoke(newFrame, analyzer, frame);
  }

  private final class Copy extends Frames {
    final Object[] frames = framesOfAsm.clone();

    Copy() {
      super(new ComputeLimits(analyzer, interpreter));
    }

    @Override
    void swapIn() {
      super.swapIn();
      setFields(frames, worklist, listed, 0);
    }

    @Override
    void swapOut() {
      setFields(framesOfAsm, worklistOfAsm, listedOfAsm, sizeOfAsm);
      super.swapOut();
    }

    @Override
    void visit(int node, Trial visitor) {
      for (int i = 0; i < SPARE_FRAMES; i++) {
        if (spareFrames[i] == null) {
          spareFrames[i] = copyOf(framesOfAsm[0]);
        }
      }
      visiting = this;
      trial = visitor;
      worklist[0] = node;
      Reflect.writeInt(size, analyzer, 1);
      entering = true;
      Reflect.invoke(analyze, analyzer, analyzeArguments);
      if (Reflect.readInt(size, analyzer) > 0) {
        throw new IllegalStateException("an analyzer whose loop it cannot enter");
      }
    }

    @Override
    void checkVerdict() throws Obstacle {
      OrderDependence.checkVerifier(interpreter, frames);
    }

    @Override
    void commit() {
      System.arraycopy(frames, 0, framesOfAsm, 0, frames.length);
      Reflect.writeInt(size, analyzer, 0);
    }

    private void setFields(Object[] newFrames, int[] newWorklist, Object newListed, int newSize) {
      Reflect.set(analyzer, "frames", newFrames);
      Reflect.set(analyzer, "instructionsToProcess", newWorklist);
      Reflect.set(analyzer, "inInstructionsToProcess", newListed);
      Reflect.writeInt(size, analyzer, newSize);
    }
  }
}
