package jvmframes.agent;

import java.util.ArrayList;
import java.util.List;

/**
 * A call of {@code MethodWriter.computeAllFrames}. Only its own merges count towards the threshold, so
 * that a daemon writes the same bytes in its first compile as in its tenth.
 */
final class WriterRun extends Run {
  private Object writer;
  private PausedWriter paused;

  /** Whether ASM's worklist is first in, first out. */
  boolean queued;

  /** The frames of the last merge that ASM began. */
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
      for (Object block : PausedWriter.blocksOf(writer)) {
        if (Reflect.get(block, "frame") == frame) {
          LongMethod.seenBeforeFrames(writer);
          return new WriterRun(writer, true);
        }
      }
    }
    throw new IllegalStateException("no method has the frame");
  }

  /** Whether ASM is to leave this merge out. */
  boolean merges(Object from, Object into) throws ReflectiveOperationException {
    if (phase() == Phase.CURING) {
      count(from, into);
      return false;
    }
    boolean beginsVisit = from != source && source != null;
    source = from;
    target = into;
    if (phase() == Phase.PLAIN && beginsVisit && merges() >= Sessions.cureAfter()) {
      cure();
    }
    if (isSettled(into)) {
      return true;
    }
    count(from, into);
    return false;
  }

  private void count(Object from, Object into) throws ReflectiveOperationException {
    if (tally != null) {
      tally.addWriterMerge(from);
    }
    step(into);
  }

  /** Whether ASM is to put the target in its worklist. */
  boolean merged(boolean changed) {
    return isSettled(target) ? paused.isNews(target) : changed;
  }

  /** No hook tells when an adopted run ends, so the frame may belong to the class's next method. */
  private boolean isSettled(Object frame) {
    return phase() == Phase.SETTLED && paused.has(frame);
  }

  @Override
  PausedEngine pauseEngine() throws ReflectiveOperationException {
    // This calls Hooks.writerQueues if the worklist is a queue.
    Reflect.call(writer, "hasFrames");
    paused = new PausedWriter(writer, source, queued);
    return paused;
  }

  @Override
  Object[] valuesOf(Object frame) {
    List<Integer> types = new ArrayList<>();
    for (String field : new String[] {"inputLocals", "inputStack"}) {
      int[] part = (int[]) Reflect.get(frame, field);
      for (int i = 0; part != null && i < part.length; i++) {
        types.add(part[i]);
      }
    }
    return types.toArray();
  }

  @Override
  String blame(Object one, Object other) throws ReflectiveOperationException {
    MergedTypes types = new MergedTypes(subject);
    String names = (types.nameOf((Integer) one) + " and " + types.nameOf((Integer) other)).replace('/', '.');
    return "a value keeps changing between " + names + ", as " + types.author().getName() + ".getCommonSuperClass swaps them";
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
    paused = null;
    source = null;
    target = null;
  }
}
