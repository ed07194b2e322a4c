package jvmframes.agent;

import java.util.Arrays;

/** A call of {@code Analyzer.analyze}. */
final class AnalyzerRun extends Run {
  private final String interpreter;

  /** Null if the run was adopted and the JVM does not show it. */
  private Object methodNode;

  private Object instructions;
  private int handlerMerges;
  private int nodeCount;

  /** Null without the cure, and if the method's earlier runs were cheap. */
  private final History history;

  /** Once the cure is due, the length of the worklist after the last merge. */
  private int listed;

  private PausedAnalyzer paused;
  private Cure cure;
  private long borrowed;

  AnalyzerRun(Object analyzer, String owner, Object methodNode, boolean adopted) {
    super(identify(owner, methodNode), analyzer, adopted);
    this.methodNode = methodNode;
    instructions = adopted ? Reflect.get(analyzer, "insnList") : Reflect.get(methodNode, "instructions");
    interpreter = Reflect.get(analyzer, "interpreter").getClass().getName();
    history = Sessions.cureAfter() == Session.NEVER ? null : History.of(method);
  }

  private static MethodId identify(String owner, Object node) {
    return node == null
        ? new MethodId(owner, null, null)
        : new MethodId(owner, (String) Reflect.get(node, "name"), (String) Reflect.get(node, "desc"));
  }

  /** Whether this call of {@code analyze} is the cure's, which goes straight to ASM's loop. */
  boolean isResumed() {
    return phase() == Phase.CURING && paused.enters();
  }

  Object spareFrame(int number) {
    return paused.spareFrame(number);
  }

  /** Whether ASM is to leave this merge out. */
  boolean merges(Object[] frames, int index, Object arriving, int handlerMerges) throws ReflectiveOperationException {
    this.handlerMerges = handlerMerges;
    nodeCount = frames.length;
    if (phase() == Phase.DUE && worklistLength() < listed) {
      cure();
      paused = null;
    }
    if (phase() == Phase.SETTLED) {
      return true;
    } else if (phase() == Phase.CURING) {
      paused.merges(index);
    }
    Object target = index < frames.length ? frames[index] : null;
    if (tally != null && target != null) {
      tally.addAnalyzerMerge(arriving, target);
    }
    step(target);
    return false;
  }

  void merged() {
    if (phase() == Phase.CURING) {
      paused.merged();
    } else if (phase() == Phase.DUE || phase() == Phase.PLAIN && isCureDue()) {
      cureAtNextVisit();
      listed = worklistLength();
    }
  }

  /** Even in a costly method, a run is left alone until it shows that it repeats itself. */
  private boolean isCureDue() {
    long threshold = Sessions.cureAfter();
    return merges() >= threshold
        || history != null
            && history.merges() + merges() >= threshold
            && (merges() >= nodeCount || history.isCostly(interpreter));
  }

  private int worklistLength() {
    return Reflect.getInt(subject, "numInstructionsToProcess");
  }

  @Override
  PausedEngine pauseEngine() throws Obstacle, ReflectiveOperationException {
    paused = new PausedAnalyzer(subject, nodes(), handlerMerges);
    return paused;
  }

  @Override
  long advance(Cure begun) {
    cure = begun;
    borrowed = history == null ? 0 : history.borrow(interpreter, cure.onePass());
    return borrowed;
  }

  @Override
  void end() {
    super.end();
    if (Sessions.cureAfter() != Session.NEVER) {
      History.record(this, cure, borrowed);
    }
  }

  @Override
  Object[] valuesOf(Object frame) {
    int used = (Integer) Reflect.call(frame, "getLocals") + (Integer) Reflect.call(frame, "getStackSize");
    return Arrays.copyOf((Object[]) Reflect.get(frame, "values"), used);
  }

  @Override
  String blame(Object one, Object other) {
    return "a value keeps changing between " + one + " and " + other + ", as " + interpreter + ".merge swaps them";
  }

  @Override
  String engine() {
    return "analyzer";
  }

  @Override
  String interpreter() {
    return interpreter;
  }

  @Override
  Place place() {
    Place place = new Place();
    for (Object node : nodes()) {
      if (Reflect.has(node.getClass(), "line")) {
        place.include(Reflect.getInt(node, "line"));
      }
    }
    return place;
  }

  @Override
  byte[] copy() {
    return methodNode == null ? null : ClassCopy.ofMethodNode(method, methodNode, nodes());
  }

  @Override
  void release() {
    super.release();
    methodNode = null;
    instructions = null;
    paused = null;
    cure = null;
  }

  private Object[] nodes() {
    return (Object[]) Reflect.call(instructions, "toArray");
  }
}
