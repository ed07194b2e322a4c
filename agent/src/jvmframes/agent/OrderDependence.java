package jvmframes.agent;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Looks, before settled frames are given to ASM, for signs that ASM's own order would have led to
 * another verdict. That needs a merge of types that is not commutative or not associative.
 */
final class OrderDependence {
  /** Each check asks the tool up to four questions. */
  private static final int MAX_CHECKS = 20_000;

  /**
   * The interpreters of these compilers reject nothing, and their writers know every superclass, so the
   * order can only choose between an interface and Object. The JVM accepts both.
   */
  private static final String[] KNOWN_COMPILERS = {"scala.tools.nsc.", "dotty.tools."};

  private static final String[] KNOWN_INTERPRETERS = {".analysis.BasicInterpreter", ".analysis.SourceInterpreter"};

  private static final int ARRAY_SORT = 9;
  private static final int OBJECT_SORT = 10;

  private OrderDependence() {}

  /** For the class of an interpreter, or the class that declares a {@code getCommonSuperClass}. */
  static boolean hasOneVerdict(Class<?> merger) {
    boolean known = false;
    for (String compiler : KNOWN_COMPILERS) {
      known |= merger.getName().startsWith(compiler);
    }
    for (String interpreter : KNOWN_INTERPRETERS) {
      known |= merger.getName().endsWith(interpreter);
    }
    return known;
  }

  /**
   * A tool that answers Object when it is unsure can find a class in one order and miss it in another,
   * and the JVM rejects a frame that has Object where the code needs that class.
   */
  static void checkWriter(MergedTypes types) throws Obstacle {
    // ASM's own method loads both classes, and throws if it is unsure.
    Class<?> author = types.author();
    if (hasOneVerdict(author) || Reflect.field(author, "symbolTable").getDeclaringClass() == author) {
      return;
    }
    List<String[]> answers = types.answers();
    Map<String, List<String[]>> answersAbout = new HashMap<>();
    for (String[] answer : answers) {
      if (!types.ask(answer[0], answer[1]).equals(types.ask(answer[1], answer[0]))) {
        throw dependsOnOrder(types, answer[0] + " and " + answer[1]);
      }
      add(answersAbout, answer[0], answer[1], answer[2]);
      add(answersAbout, answer[1], answer[0], answer[2]);
    }
    int checks = 0;
    for (String[] first : answers) {
      // Where one type is the answer, the other may as well have come last.
      boolean isNewType = !first[2].equals(first[0]) && !first[2].equals(first[1]);
      List<String[]> seconds = isNewType ? answersAbout.get(first[2]) : null;
      for (int i = 0; seconds != null && i < seconds.size() && checks++ < MAX_CHECKS; i++) {
        String third = seconds.get(i)[0];
        String result = seconds.get(i)[1];
        if (!types.ask(types.ask(first[0], third), first[1]).equals(result)
            || !types.ask(types.ask(first[1], third), first[0]).equals(result)) {
          throw dependsOnOrder(types, first[0] + ", " + first[1] + " and " + third);
        }
      }
    }
  }

  /** The JVM lets any reference pass for an interface, but this verifier may not, inside an array. */
  static void checkVerifier(Object interpreter, Object[] frames) throws Obstacle {
    if (!Reflect.has(interpreter.getClass(), "currentClassInterfaces")) {
      return;
    }
    Method isInterface = Reflect.method(interpreter.getClass(), "isInterface", 1);
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<Object, Boolean>());
    for (Object frame : frames) {
      for (Object value : frame == null ? new Object[0] : (Object[]) Reflect.get(frame, "values")) {
        Object type = value != null && seen.add(value) ? Reflect.get(value, "type") : null;
        Object element = type != null && sortOf(type) == ARRAY_SORT ? Reflect.call(type, "getElementType") : null;
        if (element != null && sortOf(element) == OBJECT_SORT && (Boolean) Reflect.invoke(isInterface, interpreter, element)) {
          String array = (String) Reflect.call(type, "getClassName");
          throw new Obstacle("the verifier's verdict on a " + array + " can depend on the order");
        }
      }
    }
  }

  private static int sortOf(Object type) {
    return (Integer) Reflect.call(type, "getSort");
  }

  private static void add(Map<String, List<String[]>> answersAbout, String type, String other, String result) {
    if (!answersAbout.containsKey(type)) {
      answersAbout.put(type, new ArrayList<String[]>());
    }
    answersAbout.get(type).add(new String[] {other, result});
  }

  private static Obstacle dependsOnOrder(MergedTypes types, String names) {
    String method = types.author().getName() + ".getCommonSuperClass";
    return new Obstacle("what " + method + " makes of " + names.replace('/', '.') + " depends on their order");
  }
}
