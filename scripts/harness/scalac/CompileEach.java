import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.FutureTask;

/**
 * Runs scalac once for each line of its input, which holds a limit in CPU seconds and the arguments, with tabs between
 * them. Prints the stopwatch's table after each. One JVM serves all, as in a build server.
 */
public final class CompileEach {
  private CompileEach() {}

  public static void main(String[] arguments) throws Exception {
    System.setOut(System.err);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      String[] fields = line.split("\t", 2);
      long limitNanos = Long.parseLong(fields[0]) * 1_000_000_000L;
      String[] job = fields[1].split("\t");
      FutureTask<Boolean> task = new FutureTask<>(() -> compile(job));
      Thread thread = new Thread(null, task, "scalac", 512L << 20);
      thread.start();
      for (; thread.isAlive(); thread.join(100)) {
        if (ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getId()) > limitNanos) {
          Class.forName("stopwatch.Stopwatch").getMethod("abandon", Thread.class).invoke(null, thread);
          finish("stopped");
          Runtime.getRuntime().halt(0);
        }
      }
      finish(task.get() ? "compiled" : "failed");
    }
  }

  private static void finish(String outcome) throws ReflectiveOperationException {
    Class.forName("stopwatch.Stopwatch").getMethod("print").invoke(null);
    System.err.println("outcome\t" + outcome);
  }

  private static boolean compile(String[] job) throws ReflectiveOperationException {
    if (CompileEach.class.getResource("/dotty/tools/dotc/Main.class") == null) {
      return (Boolean) process("scala.tools.nsc.MainClass", job);
    }
    Object reporter = process("dotty.tools.dotc.Driver", job);
    return !(Boolean) reporter.getClass().getMethod("hasErrors").invoke(reporter);
  }

  private static Object process(String driver, String[] job) throws ReflectiveOperationException {
    Class<?> type = Class.forName(driver);
    return type.getMethod("process", String[].class).invoke(type.getConstructor().newInstance(), (Object) job);
  }
}
