package jvmframes.agent;

/** A call of {@code MethodWriter.computeAllFrames}. */
final class WriterRun extends Run {
  private Object writer;
  private WriterCure cure;

  /** The frames of the merge that is under way. */
  private Object source;

  private Object target;

  WriterRun(Object writer, boolean adopted) {
    super(identify(writer), Reflect.get(writer, "symbolTable"), adopted);
    this.writer = writer;
  }

  private static MethodId identify(Object writer) {
    Object symbols = Reflect.get(writer, "symbolTable");
    // The writer keeps its method's name only from ASM 6.2.1 on.
    String name =
        Reflect.has(writer.getClass(), "name")
            ? (String) Reflect.get(writer, "name")
            : new ConstantPool(symbols).text(Reflect.getInt(writer, "nameIndex"));
    return new MethodId(
        (String) Reflect.get(symbols, "className"), name, (String) Reflect.get(writer, "descriptor"));
  }

  /** The run that merges a frame, found among the methods of the class that is being written. */
  static WriterRun adopt(Object symbols, Object frame) {
    Object writer = Reflect.get(Reflect.get(symbols, "classWriter"), "firstMethod");
    for (; writer != null; writer = Reflect.get(writer, "mv")) {
      for (Object block : WriterCure.blocksOf(writer)) {
        if (Reflect.get(block, "frame") == frame) {
          return new WriterRun(writer, true);
        }
      }
    }
    throw new IllegalStateException("no method has the frame");
  }

  void merges(Object source, Object target) {
    this.source = source;
    this.target = target;
    step(true);
  }

  /** Whether ASM is to put the target in its worklist. */
  boolean merged(boolean changed) {
    // The cure's own merges come through here too.
    Object into = target;
    if (passesThreshold()) {
      cure = new WriterCure(writer);
      reportCure(null);
      Obstacle obstacle = cure.solve(source, into);
      if (obstacle != null) {
        reportCure(obstacle);
      }
    }
    return cure != null && cure.isOwedVisit(into) || changed;
  }

  @Override
  String engine() {
    return "writer";
  }

  @Override
  String interpreter() {
    return null;
  }

  @Override
  Place place() {
    Place place = new Place();
    int fileIndex = Reflect.getInt(Reflect.get(subject, "classWriter"), "sourceFileIndex");
    place.file = fileIndex == 0 ? null : new ConstantPool(subject).text(fileIndex);
    byte[] table = ConstantPool.bytesOf(Reflect.get(writer, "lineNumberTable"));
    for (int row = 0; row < table.length; row += 4) {
      place.include(ConstantPool.u2(table, row + 2));
    }
    return place;
  }

  @Override
  byte[] copy() {
    return ClassCopy.ofWriter(writer);
  }

  @Override
  void release() {
    super.release();
    writer = null;
    cure = null;
    source = null;
    target = null;
  }
}
