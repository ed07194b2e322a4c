package jvmframes.agent;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** The answers of {@code getCommonSuperClass} that a writer remembers for the class that it writes. */
final class MergedTypes {
  /** The bits of one of the writer's types that hold its index in the table of types. */
  private static final int INDEX_MASK = 0xFFFFF;

  /**
   * The entries for types have tags from this one up, and only those for merged types have no name.
   * Their own tag differs between releases, and a shrinker removes the constant that would tell it.
   */
  private static final int FIRST_TYPE_TAG = 128;

  private final Object symbols;
  private final Object classWriter;
  private final Method getCommonSuperClass;
  private final List<Object> entries = new ArrayList<>();
  private final Set<Object> known = Collections.newSetFromMap(new IdentityHashMap<Object, Boolean>());
  private int knownCount;

  MergedTypes(Object symbols) {
    this.symbols = symbols;
    classWriter = Reflect.get(symbols, "classWriter");
    getCommonSuperClass = Reflect.method(classWriter.getClass(), "getCommonSuperClass", 2);
  }

  /** The class whose {@code getCommonSuperClass} answers. */
  Class<?> author() {
    return getCommonSuperClass.getDeclaringClass();
  }

  /** Asks the tool afresh, so that the writer does not remember the question. */
  String ask(String one, String other) {
    return one.equals(other) ? one : (String) Reflect.invoke(getCommonSuperClass, classWriter, one, other);
  }

  /** Each is two types and their common superclass. */
  List<String[]> answers() {
    List<String[]> answers = new ArrayList<>();
    for (Object entry : entries) {
      long pair = (Long) Reflect.get(entry, "data");
      answers.add(new String[] {nameOf((int) pair), nameOf((int) (pair >>> 32)), nameOf(Reflect.getInt(entry, "info"))});
    }
    return answers;
  }

  /** The class of a reference, or of the elements of an array. */
  String nameOf(int type) {
    return (String) Reflect.get(((Object[]) Reflect.get(symbols, "typeTable"))[type & INDEX_MASK], "value");
  }

  /** Notes the answers given since the last call. {@code hides} makes the writer forget them. */
  void takeNew(boolean hides) {
    int count = Reflect.getInt(symbols, "entryCount");
    if (count == knownCount) {
      return;
    }
    knownCount = count;
    for (Object bucket : (Object[]) Reflect.get(symbols, "entries")) {
      for (Object entry = bucket; entry != null; entry = Reflect.get(entry, "next")) {
        int tag = Reflect.getInt(entry, "tag");
        if (tag >= FIRST_TYPE_TAG && Reflect.get(entry, "value") == null && known.add(entry)) {
          entries.add(entry);
          // An entry with no tag is never found.
          Reflect.set(entry, "tag", hides ? 0 : tag);
        }
      }
    }
  }
}
