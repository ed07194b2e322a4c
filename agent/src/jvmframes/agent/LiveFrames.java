package jvmframes.agent;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/**
 * Finds the method that an analyzer was given before the agent came. The analyzer has no field for
 * it, so it is sought among the local variables on the thread's stack, which Java 8 does not show.
 */
final class LiveFrames implements Consumer<Object> {
  private final Method getLocals;
  private final List<Object> locals = new ArrayList<>();

  private LiveFrames(Method getLocals) {
    this.getLocals = getLocals;
  }

  static AnalyzerRun adopt(Object analyzer) {
    Object instructions = Reflect.get(analyzer, "insnList");
    List<Object> locals = localsOfThread();
    for (int i = 0; i < locals.size(); i++) {
      Object local = locals.get(i);
      if (fieldOrNull(local, "MethodNode", "instructions") == instructions) {
        // These are the parameters of analyze, but the JVM drops the owner once it is of no more use.
        boolean hasOwner = i >= 2 && locals.get(i - 2) == analyzer && locals.get(i - 1) instanceof String;
        String owner = hasOwner ? (String) locals.get(i - 1) : ownerOf(local, locals);
        return new AnalyzerRun(analyzer, owner, local, true);
      }
    }
    return new AnalyzerRun(analyzer, null, null, true);
  }

  @Override
  public void accept(Object frame) {
    locals.addAll(Arrays.asList((Object[]) Reflect.invoke(getLocals, frame)));
  }

  private static List<Object> localsOfThread() {
    try {
      Class<?> live = Class.forName("java.lang.LiveStackFrame");
      LiveFrames frames = new LiveFrames(Reflect.method(live, "getLocals", 0));
      Object walker = Reflect.invoke(Reflect.method(live, "getStackWalker", 0), null);
      walker.getClass().getMethod("forEach", Consumer.class).invoke(walker, frames);
      return frames.locals;
    } catch (ReflectiveOperationException | RuntimeException notShown) {
      return new ArrayList<>();
    }
  }

  /** The class node that a caller holds, or else the type of the variable {@code this}. */
  private static String ownerOf(Object methodNode, List<Object> locals) {
    for (Object local : locals) {
      Object methods = fieldOrNull(local, "ClassNode", "methods");
      if (methods != null && ((List<?>) methods).contains(methodNode)) {
        return (String) Reflect.get(local, "name");
      }
    }
    List<?> variables = (List<?>) Reflect.get(methodNode, "localVariables");
    for (Object variable : variables == null ? new ArrayList<>() : variables) {
      String type = (String) Reflect.get(variable, "desc");
      if ("this".equals(Reflect.get(variable, "name")) && type.startsWith("L")) {
        return type.substring(1, type.length() - 1);
      }
    }
    return null;
  }

  private static Object fieldOrNull(Object object, String className, String field) {
    for (Class<?> type = object == null ? null : object.getClass(); type != null; type = type.getSuperclass()) {
      if (type.getName().endsWith(className) && Reflect.has(type, field)) {
        return Reflect.get(object, field);
      }
    }
    return null;
  }
}
