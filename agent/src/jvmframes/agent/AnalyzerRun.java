package jvmframes.agent;

/** A call of {@code Analyzer.analyze}. */
final class AnalyzerRun extends Run {
  private final String interpreter;

  /** Null if the run was adopted and the JVM does not show it. */
  private Object methodNode;

  private Object instructions;
  private AnalyzerCure cure;
  private boolean leaksOrder;

  AnalyzerRun(Object analyzer, String owner, Object methodNode, boolean adopted) {
    super(identify(owner, methodNode), analyzer, adopted);
    this.methodNode = methodNode;
    instructions = adopted ? Reflect.get(analyzer, "insnList") : Reflect.get(methodNode, "instructions");
    interpreter = Reflect.get(analyzer, "interpreter").getClass().getName();
  }

  private static MethodId identify(String owner, Object node) {
    return node == null
        ? new MethodId(owner, null, null)
        : new MethodId(owner, (String) Reflect.get(node, "name"), (String) Reflect.get(node, "desc"));
  }

  void merges(boolean targetHasFrame, boolean leaksOrder) {
    this.leaksOrder = leaksOrder;
    step(targetHasFrame);
  }

  void merged() {
    if (cure != null) {
      cure.reorder();
    } else if (passesThreshold()) {
      try {
        cure = new AnalyzerCure(subject, nodes(), leaksOrder);
        reportCure(null);
      } catch (Obstacle obstacle) {
        reportCure(obstacle);
      }
    }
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
    cure = null;
  }

  private Object[] nodes() {
    return (Object[]) Reflect.call(instructions, "toArray");
  }
}
