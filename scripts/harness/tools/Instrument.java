import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Instrument pit|kover PATH...: gives each class to the transformer of the tool's coverage agent,
 * and prints those on which it throws, with the length of a method that is too large.
 * With -Dout=FOLDER it keeps the instrumented classes.
 * Instrument mutants PATH...: has PIT write each of its default mutants.
 */
public final class Instrument {
  private static final Pattern ENTRY = Pattern.compile("^.*!(classes/)?|\\.class$");

  private interface Tool {
    byte[] instrument(ClassLoader loader, String name, byte[] bytes) throws Exception;
  }

  private Instrument() {}

  public static void main(String[] args) throws Exception {
    Tool tool = args[0].equals("pit") ? pit() : args[0].equals("kover") ? kover() : Instrument::mutate;
    List<URL> urls = new ArrayList<>();
    for (int i = 1; i < args.length; i++) urls.add(Path.of(args[i]).toUri().toURL());
    ClassLoader loader = new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    PrintStream errors = System.err;
    System.setErr(new PrintStream(OutputStream.nullOutputStream()));
    for (int i = 1; i < args.length; i++) {
      String folder = args[i] + "/";
      ClassFiles.each(Path.of(args[i]), (entry, bytes) -> {
        String name = ENTRY.matcher(entry.replace(folder, "")).replaceAll("");
        try {
          keep(name, tool.instrument(loader, name, bytes));
        } catch (Exception e) {
          Throwable thrown = e instanceof InvocationTargetException ? e.getCause() : e;
          System.out.println(name + "\t" + thrown + "\t" + codeSize(thrown));
        }
      });
    }
    System.setErr(errors);
  }

  /** Only ASM's MethodTooLargeException has one. Each tool has that class in a package of its own. */
  private static Object codeSize(Throwable thrown) {
    try {
      return thrown.getClass().getMethod("getCodeSize").invoke(thrown);
    } catch (ReflectiveOperationException e) {
      return "-";
    }
  }

  private static void keep(String name, byte[] bytes) throws Exception {
    if (bytes == null || System.getProperty("out") == null) return;
    Path file = Path.of(System.getProperty("out"), name + ".class");
    Files.createDirectories(file.getParent());
    Files.write(file, bytes);
  }

  private static Tool pit() throws Exception {
    Class<?> receiver = Class.forName("sun.pitest.InvokeReceiver");
    Object deaf = Proxy.newProxyInstance(receiver.getClassLoader(), new Class<?>[] {receiver}, (self, method, args) -> null);
    Class.forName("sun.pitest.CodeCoverageStore").getMethod("init", receiver).invoke(null, deaf);
    Predicate<String> all = name -> true;
    ClassFileTransformer transformer = (ClassFileTransformer)
        Class.forName("org.pitest.coverage.CoverageTransformer").getConstructor(Predicate.class).newInstance(all);
    return (loader, name, bytes) -> transformer.transform(loader, name, null, null, bytes);
  }

  /** PIT does this in a JVM that it ends before the stopwatch can print. */
  private static byte[] mutate(ClassLoader loader, String name, byte[] bytes) throws Exception {
    String engine = "org.pitest.mutationtest.engine.";
    Object source = Class.forName("org.pitest.classpath.ClassloaderByteArraySource").getConstructor(ClassLoader.class).newInstance(loader);
    Object mutators = Class.forName(engine + "gregor.config.Mutator").getMethod("newDefaults").invoke(null);
    Predicate<Object> all = method -> true;
    Object mutater = Class.forName(engine + "gregor.GregorMutater").getConstructors()[0].newInstance(source, all, mutators);
    Object className = Class.forName("org.pitest.classinfo.ClassName").getMethod("fromString", String.class).invoke(null, name);
    for (Object mutation : (List<?>) mutater.getClass().getMethod("findMutations", className.getClass()).invoke(mutater, className)) {
      Object id = mutation.getClass().getMethod("getId").invoke(mutation);
      mutater.getClass().getMethod("getMutation", id.getClass()).invoke(mutater, id);
    }
    return null;
  }

  /** With the settings that Kover's agent gives to the IntelliJ instrumenter inside it. */
  private static Tool kover() throws Exception {
    String root = "com.intellij.rt.coverage.";
    System.setProperty("coverage.ignore.private.constructor.util.class", "true");
    Object builder = make(root + "instrumentation.InstrumentationOptions$Builder");
    builder.getClass().getMethod("setBranchCoverage", boolean.class).invoke(builder, true);
    builder.getClass().getMethod("setIsCalculateHits", boolean.class).invoke(builder, false);
    Object context = make(root + "instrumentation.data.ProjectContext", builder.getClass().getMethod("build").invoke(builder));
    Object transformer = make(root + "instrumentation.CoverageTransformer", make(root + "data.ProjectData"), context);
    Method transform = transformer.getClass().getMethod("transform", ClassLoader.class, String.class, byte[].class, Class.class);
    return (loader, name, bytes) -> (byte[]) transform.invoke(transformer, loader, name, bytes, null);
  }

  private static Object make(String name, Object... arguments) throws ReflectiveOperationException {
    Class<?>[] types = List.of(arguments).stream().map(Object::getClass).toArray(Class<?>[]::new);
    return Class.forName(name).getConstructor(types).newInstance(arguments);
  }
}
