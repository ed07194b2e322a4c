package runtime;

import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs the random programs of a folder on the class path: RunPrograms FOLDER OUTPUT [alone]. For each class it writes what others
 * see of it, and the trace of its `run(int)` for many arguments, in one thread and then, unless alone, in several.
 * With -Dcollect it also checks that dropped objects are gone.
 */
public final class RunPrograms {
  private static final int ARGUMENTS = 16;

  public static void main(String[] args) throws Exception {
    Path folder = Paths.get(args[0]);
    List<String> names, lines = new ArrayList<>();
    try (Stream<Path> files = Files.walk(folder)) {
      names = files.map(file -> folder.relativize(file).toString()).filter(name -> name.endsWith(".class")).sorted()
          .map(name -> name.replace(".class", "").replaceAll("[/\\\\]", ".")).collect(Collectors.toList());
    }
    for (String name : names) {
      Trace trace = new Trace(() -> {
        try {
          show(Class.forName(name, false, RunPrograms.class.getClassLoader()), args.length > 2 ? 0 : 3, lines);
        } catch (ReflectiveOperationException | InterruptedException | LinkageError error) {
          lines.add(name + " FAULT " + error);
        }
      });
      trace.start();
      trace.join();
    }
    Files.write(Paths.get(args[1]), lines);
  }

  private static void show(Class<?> type, int threadCount, List<String> lines) throws InterruptedException {
    Method run = null;
    List<String> members = new ArrayList<>();
    for (Member field : type.getDeclaredFields()) members.add(field.toString());
    for (Member constructor : type.getDeclaredConstructors()) members.add(constructor.toString());
    for (Method method : type.getDeclaredMethods()) {
      if (!Modifier.isPrivate(method.getModifiers()) || !method.getName().contains("$part")) members.add(method.toString());
      if (method.getName().equals("run")) run = method;
    }
    Collections.sort(members);
    lines.add(type.getName() + " members " + members.hashCode());
    if (run == null) return;
    run.setAccessible(true);
    Method entry = run;
    lines.addAll(calls(entry, Boolean.getBoolean("collect")));
    if (Serializable.class.isAssignableFrom(type)) lines.add(type.getName() + " serial " + ObjectStreamClass.lookup(type).getSerialVersionUID());

    List<Trace> threads = new ArrayList<>();
    List<String> together = Collections.synchronizedList(new ArrayList<>());
    for (int i = 0; i < threadCount; i++) {
      Trace thread = new Trace(() -> together.add(type.getName() + " threads " + calls(entry, false).hashCode()));
      thread.isYielding = true;
      threads.add(thread);
      thread.start();
    }
    for (Trace thread : threads) thread.join();
    lines.addAll(together);
  }

  private static List<String> calls(Method run, boolean isCollecting) {
    Trace trace = Trace.current();
    List<String> lines = new ArrayList<>();
    for (int x = 0; x < ARGUMENTS; x++) {
      trace.hash = x;
      trace.notes = 0;
      trace.leak = null;
      trace.isCollecting = isCollecting && x < 2;
      String result;
      try {
        result = "gives " + run.invoke(null, x);
      } catch (InvocationTargetException thrown) {
        Trace.note(thrown.getCause());
        result = thrown.getCause() instanceof Error ? "FAULT " + thrown.getCause() : "throws " + thrown.getCause().getClass();
      } catch (IllegalAccessException error) {
        result = "FAULT " + error;
      }
      if (trace.leak != null) result = "FAULT an object is still reachable at " + trace.leak;
      lines.add(run.getDeclaringClass().getName() + " run(" + x + ") " + result + ", " + trace.notes + " notes, hash " + trace.hash);
    }
    return lines;
  }
}
