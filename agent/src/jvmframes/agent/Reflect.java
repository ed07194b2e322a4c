package jvmframes.agent;

import java.lang.instrument.Instrumentation;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Reaches the members of ASM's classes by name, as each copy of ASM has types of its own. */
final class Reflect extends ClassValue<Map<String, Field>> {
  private static final Reflect FIELDS = new Reflect();

  private Reflect() {}

  /** The fields of a class and its superclasses. ASM's own win over those of a tool's subclass. */
  @Override
  protected Map<String, Field> computeValue(Class<?> type) {
    Map<String, Field> fields = new HashMap<>();
    for (Field field : type.getDeclaredFields()) {
      fields.put(field.getName(), field);
    }
    if (type.getSuperclass() != null) {
      fields.putAll(get(type.getSuperclass()));
    }
    return fields;
  }

  static boolean has(Class<?> type, String name) {
    return FIELDS.get(type).containsKey(name);
  }

  static Field field(Class<?> type, String name) {
    Field field = FIELDS.get(type).get(name);
    if (field == null) {
      throw new IllegalStateException(type.getName() + " has no field " + name);
    }
    return accessible(field, field.getDeclaringClass());
  }

  static Object get(Object object, String name) {
    return read(field(object.getClass(), name), object);
  }

  static int getInt(Object object, String name) {
    return readInt(field(object.getClass(), name), object);
  }

  static void set(Object object, String name, Object value) {
    write(field(object.getClass(), name), object, value);
  }

  static Object read(Field field, Object object) {
    try {
      return field.get(object);
    } catch (IllegalAccessException refused) {
      throw new IllegalStateException(refused);
    }
  }

  static int readInt(Field field, Object object) {
    return (int) readLong(field, object);
  }

  static long readLong(Field field, Object object) {
    try {
      return field.getLong(object);
    } catch (IllegalAccessException refused) {
      throw new IllegalStateException(refused);
    }
  }

  static void write(Field field, Object object, Object value) {
    try {
      field.set(object, value);
    } catch (IllegalAccessException refused) {
      throw new IllegalStateException(refused);
    }
  }

  static void writeInt(Field field, Object object, int value) {
    try {
      field.setInt(object, value);
    } catch (IllegalAccessException refused) {
      throw new IllegalStateException(refused);
    }
  }

  /** The method of that name with so many parameters, in the class or the nearest superclass. */
  static Method method(Class<?> type, String name, int parameters) {
    for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
      for (Method method : owner.getDeclaredMethods()) {
        if (method.getName().equals(name) && method.getParameterCount() == parameters) {
          return accessible(method, owner);
        }
      }
    }
    throw new IllegalStateException(type.getName() + " has no method " + name);
  }

  static Object call(Object object, String name, Object... arguments) {
    return invoke(method(object.getClass(), name, arguments.length), object, arguments);
  }

  /** Whatever the method throws comes out as the cause of an {@link IllegalStateException}. */
  static Object invoke(Method method, Object object, Object... arguments) {
    try {
      return method.invoke(object, arguments);
    } catch (InvocationTargetException thrown) {
      throw new IllegalStateException(thrown.getCause());
    } catch (IllegalAccessException refused) {
      throw new IllegalStateException(refused);
    }
  }

  /** The class called {@code name} in the same copy of ASM as {@code known}, which is {@code knownName}. */
  static Class<?> sibling(Class<?> known, String knownName, String name) throws ClassNotFoundException {
    Class<?> type = known;
    while (type.getSuperclass() != null && type.getSuperclass().getName().endsWith(knownName)
        || !type.getName().endsWith(knownName)) {
      type = type.getSuperclass();
    }
    String prefix = type.getName().substring(0, type.getName().length() - knownName.length());
    return Class.forName(prefix + name, true, type.getClassLoader());
  }

  private static <T extends AccessibleObject> T accessible(T member, Class<?> owner) {
    if (!member.isAccessible()) {
      try {
        member.setAccessible(true);
      } catch (RuntimeException inClosedModule) {
        open(owner);
        member.setAccessible(true);
      }
    }
    return member;
  }

  /** Opens the package of a class to the agent alone. By reflection, as Java 8 has no modules. */
  private static void open(Class<?> type) {
    try {
      Method getModule = Class.class.getMethod("getModule");
      Set<Object> agent = Collections.singleton(getModule.invoke(Reflect.class));
      Object opens = Collections.singletonMap(type.getPackage().getName(), agent);
      Set<?> noSet = Collections.emptySet();
      Map<?, ?> noMap = Collections.emptyMap();
      Instrumentation.class
          .getMethod(
              "redefineModule", getModule.getReturnType(), Set.class, Map.class, Map.class, Set.class, Map.class)
          .invoke(Agent.instrumentation(), getModule.invoke(type), noSet, noMap, opens, noSet, noMap);
    } catch (ReflectiveOperationException refused) {
      throw new IllegalStateException(refused);
    }
  }
}
