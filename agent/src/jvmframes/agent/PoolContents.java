package jvmframes.agent;

import java.util.Collections;
import java.util.Locale;
import java.util.TreeMap;

/** Says what fills a constant pool that has overflowed. */
final class PoolContents {
  static final String FULL = "the constant pool of its class is full as well";

  private static final int KINDS_NAMED = 3;

  /** By tag (JVMS 4.4). Texts and pairs of a name and a type only serve the others, and have no name here. */
  private static final String[] KINDS = {
    null, null, null, "numbers", "numbers", "numbers", "numbers", "classes", "string literals",
    "fields that it uses", "methods that it calls", "methods that it calls", null, null, null, null, null,
    "dynamic constants", "lambdas and other dynamic calls", null, null
  };

  private PoolContents() {}

  /** Tells the sessions if the pool has overflowed, and returns whether it has. */
  static boolean report(Object classWriter) {
    Object symbols = Reflect.get(classWriter, "symbolTable");
    int count = Reflect.getInt(symbols, "constantPoolCount");
    if (count <= Overflows.LIMIT) {
      return false;
    }
    TreeMap<String, Integer> counts = new TreeMap<>();
    counts.put("fields of its own", length(classWriter, "firstField", "fv"));
    counts.put("methods of its own", length(classWriter, "firstMethod", "mv"));
    byte[] pool = ConstantPool.bytesOf(Reflect.get(symbols, "constantPool"));
    for (int offset = 0; offset < pool.length; offset += ConstantPool.length(pool, offset)) {
      String kind = KINDS[pool[offset]];
      if (kind != null) {
        counts.put(kind, counts.getOrDefault(kind, 0) + 1);
      }
    }
    String name = String.valueOf(Reflect.get(symbols, "className"));
    String text =
        String.format(
            Locale.ROOT,
            "%s needs %,d constants, and a class may have 65,534; most are for %s",
            name.replace('/', '.'),
            count - 1,
            commonest(counts));
    for (Session session : Sessions.ALL) {
      session.poolIsFull(name, count - 1, text);
    }
    return true;
  }

  private static String commonest(TreeMap<String, Integer> counts) {
    StringBuilder text = new StringBuilder();
    int highest = Collections.max(counts.values());
    for (int named = 0, most = highest; named < KINDS_NAMED && most * 10 >= highest; named++) {
      String kind = counts.firstKey();
      while (counts.get(kind) != most) {
        kind = counts.higherKey(kind);
      }
      counts.put(kind, 0);
      text.append(String.format(Locale.ROOT, "%s%,d %s", named == 0 ? "" : ", ", most, kind));
      most = Collections.max(counts.values());
    }
    return text.toString();
  }

  private static int length(Object classWriter, String first, String next) {
    int length = 0;
    for (Object member = Reflect.get(classWriter, first); member != null; member = Reflect.get(member, next)) {
      length++;
    }
    return length;
  }
}
