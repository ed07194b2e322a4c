package runtime;

import java.lang.ref.WeakReference;
import java.util.Arrays;

/** What the random programs call. It folds all that a thread shows it into one hash. It must run on Java 8. */
public final class Trace extends Thread {
  long hash;
  long notes;
  boolean isCollecting;
  boolean isYielding;
  /** The line at which an object was still reachable, or null. */
  String leak;

  private WeakReference<Object> watched;

  Trace(Runnable work) {
    super(null, work, "trace", 256 << 20);
  }

  public static final class Boom extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  public static class Box {
    public long value;

    public Box(long value, Object other, int more) {
      this.value = value + more;
      note(other);
      note(this.value);
    }

    protected int guarded(int x) {
      return x ^ (int) value;
    }

    public int open(int x) {
      return x + (int) value;
    }
  }

  /** Programs get hold of one, but may not name its class in a cast. */
  static final class Hidden {}

  /** Its class file is deleted before the programs run. */
  public static final class Absent {
    public static Absent make() {
      return new Absent();
    }

    public int use() {
      return 1;
    }
  }

  static Trace current() {
    return (Trace) currentThread();
  }

  public static void note(long value) {
    Trace trace = current();
    trace.hash = Long.rotateLeft((trace.hash ^ value) * 0x9E3779B97F4A7C15L, 29) + 1;
    if (++trace.notes % 128 == 0 && trace.isYielding) Thread.yield();
  }

  public static void note(double value) {
    note(Double.doubleToLongBits(value));
  }

  public static void note(boolean value) {
    note(value ? 1 : 2);
  }

  public static void note(Object value) {
    if (value == null) note(0);
    else if (value instanceof Box) note(((Box) value).value);
    else if (value instanceof int[]) note(Arrays.hashCode((int[]) value));
    else if (value instanceof byte[]) note(Arrays.hashCode((byte[]) value));
    else if (value instanceof boolean[]) note(Arrays.hashCode((boolean[]) value));
    else if (value instanceof CharSequence || value instanceof Number) note(value.toString().hashCode());
    else if (value instanceof Object[]) for (Object each : (Object[]) value) note(each);
    else if (value instanceof Throwable) noteThrown((Throwable) value);
    else note(value.getClass().getName().hashCode());
  }

  /** Notes the class and the programs' frames, where a method and its parts count as one frame at the innermost line. */
  private static void noteThrown(Throwable thrown) {
    note(thrown.getClass().getName());
    boolean isCallerOfPart = false;
    for (StackTraceElement frame : thrown.getStackTrace()) {
      if (!frame.getClassName().startsWith("seed")) continue;
      int suffix = frame.getMethodName().indexOf("$part");
      if (!isCallerOfPart) {
        note(frame.getLineNumber());
        note((suffix < 0 ? frame.getMethodName() : frame.getMethodName().substring(0, suffix)).replace("<", "").replace(">", ""));
      }
      isCallerOfPart = suffix >= 0;
    }
  }

  public static void noteLine() {
    noteThrown(new Throwable());
  }

  /** A value that depends on all that was noted so far, and so on the order of effects. */
  public static int next(int value) {
    note(value);
    return (int) (current().hash >>> 33);
  }

  public static boolean oneIn(int count) {
    return next(count) % count == 0;
  }

  public static boolean never() {
    return false;
  }

  public static int maybeThrow(int value) {
    switch (next(value) % 20) {
      case 0: throw new Boom();
      case 1: throw new IllegalStateException();
      case 2: throw new IllegalArgumentException();
      default: return value;
    }
  }

  public static String cut(String text) {
    return text.length() > 12 ? text.substring(text.length() - 6) : text;
  }

  public static Hidden hidden() {
    return new Hidden();
  }

  public static int takeHidden(Hidden hidden, int value) {
    return take(hidden, value);
  }

  public static int takeRunnable(Runnable runnable, int value) {
    return take(runnable, value);
  }

  public static int takeString(String text, int value) {
    return take(text, value);
  }

  public static int takeInts(int[] ints, int value) {
    return take(ints, value);
  }

  public static int take(Object object, int value) {
    note(object);
    return next(value);
  }

  public static <T> T watch(T object) {
    current().watched = new WeakReference<>(object);
    return object;
  }

  /** The object last given to `watch` must be unreachable. */
  public static void expectGone() {
    Trace trace = current();
    if (!trace.isCollecting) return;
    System.gc();
    if (trace.watched.get() != null) trace.leak = new Throwable().getStackTrace()[1].toString();
  }
}
