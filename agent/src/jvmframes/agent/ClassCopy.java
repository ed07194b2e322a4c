package jvmframes.agent;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** Writes a method into a class of its own, with the tool's ASM, and changes nothing that the tool holds. */
final class ClassCopy {
  /** The last version that needs no stack map, which is the very thing that is costly to compute. */
  static final int JAVA_6 = 50;

  static final int ACC_PUBLIC_SUPER = 0x21;
  private static final int COMPUTE_MAXS = 1;
  private static final ThreadLocal<Boolean> UNDER_WAY = new ThreadLocal<>();

  private ClassCopy() {}

  static boolean isUnderWay() {
    return UNDER_WAY.get() != null;
  }

  /** Null if the method does not fit in a class. */
  static byte[] ofWriter(Object methodWriter) {
    UNDER_WAY.set(true);
    try {
      // Reading the draft back drops the constants of other methods, and widens any long jumps.
      Class<?> readerType = Reflect.sibling(methodWriter.getClass(), "MethodVisitor", "ClassReader");
      Object reader = readerType.getConstructor(byte[].class).newInstance((Object) DraftClass.of(methodWriter));
      Object writer = newClassWriter(methodWriter, COMPUTE_MAXS);
      Reflect.call(reader, "accept", writer, 0);
      return (byte[]) Reflect.call(writer, "toByteArray");
    } catch (Exception | OutOfMemoryError unwritable) {
      return null;
    } finally {
      UNDER_WAY.remove();
    }
  }

  /** Null if the method does not fit in a class. */
  static byte[] ofMethodNode(MethodId id, Object method, Object[] nodes) {
    UNDER_WAY.set(true);
    try {
      int maxStack = Reflect.getInt(method, "maxStack");
      Object writer = newClassWriter(method, maxStack < 0 ? COMPUTE_MAXS : 0);
      String owner = id.owner == null ? "Unknown" : id.owner;
      Reflect.call(writer, "visit", JAVA_6, ACC_PUBLIC_SUPER, owner, null, "java/lang/Object", null);
      int access = Reflect.getInt(method, "access");
      Object visitor = Reflect.call(writer, "visitMethod", access, id.name, id.descriptor, null, null);
      writeCode(method, nodes, visitor);
      Reflect.call(visitor, "visitMaxs", maxStack, Reflect.getInt(method, "maxLocals"));
      return (byte[]) Reflect.call(writer, "toByteArray");
    } catch (Exception | OutOfMemoryError unwritable) {
      return null;
    } finally {
      UNDER_WAY.remove();
    }
  }

  /** Writing a node would bind its labels to our writer, so clones with new labels are written. */
  private static void writeCode(Object method, Object[] nodes, Object visitor) throws ReflectiveOperationException {
    Class<?> list = Reflect.get(method, "instructions").getClass();
    Class<?> labelType = Reflect.sibling(list, "InsnList", "LabelNode");
    Class<?> frameType = Reflect.sibling(list, "InsnList", "FrameNode");
    Map<Object, Object> clones = new IdentityHashMap<>();
    Map<Object, Object> labels = new IdentityHashMap<>();
    Method getLabel = Reflect.method(labelType, "getLabel", 0);
    for (Object node : nodes) {
      if (labelType.isInstance(node)) {
        clones.put(node, labelType.getConstructor().newInstance());
        labels.put(node, Reflect.invoke(getLabel, clones.get(node)));
      }
    }
    Method visitHandler = Reflect.method(visitor.getClass(), "visitTryCatchBlock", 4);
    for (Object block : listOf(method, "tryCatchBlocks")) {
      Object start = labels.get(Reflect.get(block, "start"));
      Object end = labels.get(Reflect.get(block, "end"));
      Object handler = labels.get(Reflect.get(block, "handler"));
      Reflect.invoke(visitHandler, visitor, start, end, handler, Reflect.get(block, "type"));
    }
    Method clone = Reflect.method(labelType.getSuperclass(), "clone", 1);
    Method accept = Reflect.method(labelType.getSuperclass(), "accept", 1);
    for (Object node : nodes) {
      if (!frameType.isInstance(node)) {
        Reflect.invoke(accept, Reflect.invoke(clone, node, clones), visitor);
      }
    }
    Method visitVariable = Reflect.method(visitor.getClass(), "visitLocalVariable", 6);
    for (Object variable : listOf(method, "localVariables")) {
      Object start = labels.get(Reflect.get(variable, "start"));
      Object end = labels.get(Reflect.get(variable, "end"));
      // An optimizer may have removed a variable's labels, and not yet the variable.
      if (start != null && end != null) {
        Object name = Reflect.get(variable, "name");
        Object type = Reflect.get(variable, "desc");
        Reflect.invoke(visitVariable, visitor, name, type, null, start, end, Reflect.get(variable, "index"));
      }
    }
  }

  private static List<?> listOf(Object method, String field) {
    List<?> list = (List<?>) Reflect.get(method, field);
    return list == null ? new ArrayList<>() : list;
  }

  private static Object newClassWriter(Object methodVisitor, int flags) throws ReflectiveOperationException {
    Class<?> type = Reflect.sibling(methodVisitor.getClass(), "MethodVisitor", "ClassWriter");
    return type.getConstructor(int.class).newInstance(flags);
  }
}
