package jvmframes.agent;

import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Finds the source maps (JSR 45) of the named methods' classes, which tell where inlined lines belong. */
final class SourceMaps {
  private final Queue<Awaited> awaited = new ConcurrentLinkedQueue<>();
  private volatile WeakReference<Object> lastSought = new WeakReference<>(null);

  /** The writer of a class whose map is yet to come. */
  private static final class Awaited extends SoftReference<Object> {
    final String name;

    /** The map comes just after the file's name and on another thread, so it is read one look later. */
    boolean hadFileName;

    Awaited(String name, Object classWriter) {
      super(classWriter);
      this.name = name;
    }
  }

  /** kotlinc gives the writer the name of the file and the map only after the last method. */
  static boolean comesLate(Run run) {
    Object subject = run.subject;
    return subject != null && subject.getClass().getName().startsWith("org.jetbrains.");
  }

  /** The event for the map of the run's class, or nothing if that is not to be had now. */
  String seek(Run run) {
    Object symbols = run.subject;
    if (!(run instanceof WriterRun) || symbols == null) {
      return "";
    }
    Object classWriter = Reflect.get(symbols, "classWriter");
    // The methods of a class come one after another, and its map is wanted once.
    if (lastSought.get() == classWriter) {
      return "";
    }
    lastSought = new WeakReference<>(classWriter);
    if (hasFileName(classWriter)) {
      return event(run.method.owner, classWriter);
    }
    if (comesLate(run)) {
      awaited.add(new Awaited(run.method.owner, classWriter));
    }
    return "";
  }

  /** The events for the maps that have come since the last call. */
  String takeArrivals(boolean jvmEnds) {
    StringBuilder events = new StringBuilder();
    for (Awaited each : awaited) {
      Object classWriter = each.get();
      if (classWriter == null) {
        awaited.remove(each);
      } else if (hasFileName(classWriter)) {
        if ((each.hadFileName || jvmEnds) && awaited.remove(each)) {
          events.append(event(each.name, classWriter));
        }
        each.hadFileName = true;
      }
    }
    return events.toString();
  }

  private static boolean hasFileName(Object classWriter) {
    return Reflect.getInt(classWriter, "sourceFileIndex") != 0;
  }

  private static String event(String className, Object classWriter) {
    byte[] map = ConstantPool.bytesOf(Reflect.get(classWriter, "debugExtension"));
    return new Json("sourceMap").put("class", className).put("text", new String(map, StandardCharsets.UTF_8)).line();
  }
}
