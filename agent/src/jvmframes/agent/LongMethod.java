package jvmframes.agent;

import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;

/**
 * A method that ASM cannot write as it is: it is too large, or has jumps that ASM would widen in a
 * second pass over a class that cannot exist. {@code src/oversized/format.rs} reads what this writes.
 */
final class LongMethod {
  private static final String[] TABLES = {
    "lineNumberTable", "localVariableTable", "localVariableTypeTable", "stackMapTableEntries"
  };

  /** A JVM ignores annotations within code, and their offsets are lost, so they are left out. */
  private static final String[] OTHER_PARTS_OF_CODE = {
    "firstHandler", "lastCodeRuntimeVisibleTypeAnnotation", "lastCodeRuntimeInvisibleTypeAnnotation"
  };

  /** It is {@code aconst_null, athrow}, which suits any descriptor. */
  private static final byte[] STUB = {1, (byte) 191};

  private static final int COMPUTE_ALL_FRAMES = 4;
  private static final int HAS_WRAPPED_TABLES = 1;
  private static final int LACKS_FRAMES = 2;

  /** Once the agent has attached, the writers that it knows enough of, and whether it saw them from the start. */
  private static final Map<Object, Boolean> SEEN = Collections.synchronizedMap(new WeakHashMap<Object, Boolean>());

  final Object writer;
  final int length;

  /** How many parts it has after a split. */
  int parts;

  private final Object code;
  private final byte[] data;
  private final Map<String, Object> setAside = new HashMap<>();

  private LongMethod(Object writer) {
    this.writer = writer;
    code = Reflect.get(writer, "code");
    data = (byte[]) Reflect.get(code, "data");
    length = Reflect.getInt(code, "length");
  }

  static List<LongMethod> allOf(Object classWriter) {
    List<LongMethod> found = new ArrayList<>();
    for (Object writer = Reflect.get(classWriter, "firstMethod"); writer != null; writer = Reflect.get(writer, "mv")) {
      LongMethod method = new LongMethod(writer);
      if (method.isTooLarge() || (Boolean) Reflect.get(writer, "hasAsmInstructions")) {
        found.add(method);
      }
    }
    return found;
  }

  static void seenFromStart(Object writer) {
    SEEN.put(writer, true);
  }

  /** The writer was computing frames when the agent came, so it has blocks, and is yet to write its frames. */
  static void seenBeforeFrames(Object writer) {
    SEEN.putIfAbsent(writer, false);
  }

  boolean isTooLarge() {
    return length > Overflows.LIMIT;
  }

  /** From 9.11 on, ASM does not compute the frames of a method that it is going to refuse. */
  private boolean lacksFrames() {
    return Reflect.getInt(writer, "compute") == COMPUTE_ALL_FRAMES && Reflect.get(writer, "previousFrame") == null;
  }

  void completeFrames() throws Obstacle {
    try {
      if (lacksFrames()) {
        Reflect.call(writer, "computeAllFrames");
      }
    } catch (IllegalStateException failure) {
      throw new Obstacle("ASM could not compute its frames (" + failure.getCause() + ")");
    }
  }

  void write(DataOutputStream out, boolean agentCameLate) throws IOException, Obstacle {
    Boolean isWhole = agentCameLate && isTooLarge() ? SEEN.get(writer) : Boolean.TRUE;
    if (isWhole == null) {
      throw new Obstacle("it was written before watch attached; run the build again");
    } else if (Reflect.has(writer.getClass(), "firstCodeAttribute") && Reflect.get(writer, "firstCodeAttribute") != null) {
      throw new Obstacle("its code has an attribute of the tool's own, which may refer to offsets");
    } else if (!isWhole) {
      recoverJumps();
    }
    out.writeShort(Reflect.getInt(writer, "nameIndex"));
    out.writeShort(Reflect.getInt(writer, "descriptorIndex"));
    out.writeByte((isWhole ? 0 : HAS_WRAPPED_TABLES) | (lacksFrames() ? LACKS_FRAMES : 0));
    writeVector(out, code);
    for (String table : TABLES) {
      writeVector(out, Reflect.get(writer, table));
    }
    List<Object> handlers = new ArrayList<>();
    for (Object row = Reflect.get(writer, "firstHandler"); row != null; row = Reflect.get(row, "nextHandler")) {
      handlers.add(row);
    }
    out.writeInt(handlers.size());
    for (Object handler : handlers) {
      for (String label : new String[] {"startPc", "endPc", "handlerPc"}) {
        out.writeInt(Reflect.getInt(Reflect.get(handler, label), "bytecodeOffset"));
      }
      out.writeShort(Reflect.getInt(handler, "catchType"));
    }
  }

  /** The hooks missed the jumps, but the edges between the blocks lead to all their labels. */
  private void recoverJumps() {
    Map<Object, Integer> targets = new HashMap<>();
    for (Object block : PausedWriter.blocksOf(writer)) {
      for (Object edge = Reflect.get(block, "outgoingEdges"); edge != null; edge = Reflect.get(edge, "nextEdge")) {
        Object label = Reflect.get(edge, "successor");
        targets.put(label, Reflect.getInt(label, "bytecodeOffset"));
      }
    }
    for (Map.Entry<Object, Integer> target : targets.entrySet()) {
      if (target.getValue() > Overflows.LIMIT) {
        Overflows.place(target.getKey(), code, target.getValue());
      }
    }
  }

  private static void writeVector(DataOutputStream out, Object vector) throws IOException, Obstacle {
    byte[] bytes = ConstantPool.bytesOf(vector);
    out.writeInt(bytes.length);
    out.write(bytes);
    Overflows overflows = Overflows.of(vector == null ? new Object() : vector);
    overflows.requireAll();
    out.writeInt(overflows.values.size());
    for (Map.Entry<Integer, Integer> value : overflows.values.entrySet()) {
      out.writeInt(value.getKey());
      out.writeInt(value.getValue());
    }
  }

  /** Leaves the writer with a stub, so that ASM can write the rest of the class. */
  void setAside() {
    for (String[] fields : new String[][] {TABLES, OTHER_PARTS_OF_CODE}) {
      for (String field : fields) {
        replace(field, null);
      }
    }
    replace("hasAsmInstructions", false);
    Reflect.set(code, "data", STUB.clone());
    Reflect.set(code, "length", STUB.length);
  }

  private void replace(String field, Object value) {
    // A shrinker removes the fields that a tool never fills.
    if (Reflect.has(writer.getClass(), field)) {
      setAside.put(field, Reflect.get(writer, field));
      Reflect.set(writer, field, value);
    }
  }

  void restore() {
    Reflect.set(code, "data", data);
    Reflect.set(code, "length", length);
    for (Map.Entry<String, Object> field : setAside.entrySet()) {
      Reflect.set(writer, field.getKey(), field.getValue());
    }
  }
}
