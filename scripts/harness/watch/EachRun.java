import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.tree.*;
import org.objectweb.asm.tree.analysis.*;

/**
 * Runs ASM as several kinds of tool would, and prints a row for each run: the kind, the method, the
 * outcome, a digest of the result, and the counts of {@link CountedAsm}.
 *
 * <p>EachRun KIND,... INPUT..., where an input is a class, a jar, or FIRST..END for the seeds of random methods.
 */
public class EachRun {
  private final String[] kinds;
  private final StringBuilder rows = new StringBuilder();

  EachRun(String[] kinds) {
    this.kinds = kinds;
  }

  public static void main(String[] arguments) throws Exception {
    EachRun runs = new EachRun(arguments[0].split(","));
    for (String input : Arrays.copyOfRange(arguments, 1, arguments.length)) {
      if (input.endsWith(".class")) {
        runs.onClass(read(new ClassReader(Files.readAllBytes(Paths.get(input)))));
      } else if (input.endsWith(".jar")) {
        runs.onJar(input);
      } else {
        String[] seeds = input.split("\\.\\.");
        for (int seed = Integer.parseInt(seeds[0]); seed < Integer.parseInt(seeds[1]); seed++) runs.onClass(RandomFlow.of(seed));
      }
    }
    System.out.print(runs.rows);
  }

  private static ClassNode read(ClassReader reader) {
    ClassNode owner = new ClassNode();
    reader.accept(owner, ClassReader.SKIP_FRAMES);
    return owner;
  }

  private void onJar(String jar) throws Exception {
    try (ZipFile zip = new ZipFile(jar)) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        if (!entry.getName().endsWith(".class") || entry.getName().endsWith("module-info.class")) continue;
        try (InputStream in = zip.getInputStream(entry)) {
          onClass(read(new ClassReader(in)));
        }
      }
    }
  }

  private void onClass(ClassNode owner) {
    for (MethodNode method : owner.methods) {
      for (String kind : kinds) {
        CountedAsm.merges = CountedAsm.steps = CountedAsm.operations = 0;
        rows.append(kind).append('\t').append(owner.name).append('.').append(method.name).append(method.desc);
        rows.append('\t').append(outcome(() -> run(kind, owner, method)));
        rows.append('\t').append(CountedAsm.merges).append('\t').append(CountedAsm.steps);
        rows.append('\t').append(CountedAsm.operations).append('\n');
      }
    }
  }

  private static String outcome(Callable<String> run) {
    try {
      return run.call();
    } catch (Exception | LinkageError thrown) {
      return thrown.getClass().getSimpleName() + "\t" + String.valueOf(thrown.getMessage()).replaceAll("\\s", " ");
    }
  }

  private static String run(String kind, ClassNode owner, MethodNode method) throws AnalyzerException {
    switch (kind) {
      case "basic":
        return analyze(new Analyzer<>(new BasicInterpreter()), owner, method);
      case "source":
        return analyze(new Analyzer<>(new SourceInterpreter()), owner, method);
      case "verifier":
        return analyze(new Analyzer<>(new SimpleVerifier()), owner, method);
      case "swapping-analyzer":
        return analyze(new Analyzer<>(new SwappingVerifier()), owner, method);
      case "linking":
        return link(owner, method);
      case "writer":
        return write(new ClassWriter(ClassWriter.COMPUTE_FRAMES), owner, method);
      default:
        return write(new OwnWriter(kind), owner, method);
    }
  }

  private static <V extends Value> String analyze(Analyzer<V> analyzer, ClassNode owner, MethodNode method) throws AnalyzerException {
    return "passes\t" + Tool.hash(analyzer.analyze(owner.name, method), method);
  }

  /** Builds the control-flow graph in the frames themselves. */
  private static String link(ClassNode owner, MethodNode method) throws AnalyzerException {
    Analyzer<BasicValue> analyzer = new Analyzer<BasicValue>(new BasicInterpreter()) {
      @Override
      protected Frame<BasicValue> newFrame(Frame<? extends BasicValue> frame) {
        return new LinkedFrame(frame);
      }

      @Override
      protected void newControlFlowEdge(int from, int to) {
        ((LinkedFrame) getFrames()[from]).successors.add(getFrames()[to]);
      }
    };
    Set<Frame<?>> frames = new HashSet<>(Arrays.asList(analyzer.analyze(owner.name, method)));
    frames.remove(null);
    return "passes\t" + frames.stream().flatMap(frame -> ((LinkedFrame) frame).successors.stream()).filter(frames::contains).count();
  }

  /** A random method is also put to the JVM, as it needs no other class. */
  private static String write(ClassWriter writer, ClassNode owner, MethodNode method) {
    writer.visit(owner.version, owner.access, owner.name, null, owner.superName, null);
    // A write that failed has left the labels bound to its writer.
    method.instructions.resetLabels();
    method.accept(writer);
    byte[] bytes = writer.toByteArray();
    return (owner.sourceFile != null || verifies(bytes) ? "passes\t" : "unverifiable\t") + Arrays.hashCode(bytes);
  }

  private static boolean verifies(byte[] bytes) {
    try {
      new ClassLoader() {
        Class<?> define() {
          return defineClass(null, bytes, 0, bytes.length);
        }
      }.define().getDeclaredMethods();
      return true;
    } catch (VerifyError rejected) {
      return false;
    }
  }

  private static final class LinkedFrame extends Frame<BasicValue> {
    final Set<Frame<BasicValue>> successors = new HashSet<>();

    LinkedFrame(Frame<? extends BasicValue> frame) {
      super(frame);
    }
  }

  private static final class SwappingVerifier extends SimpleVerifier {
    SwappingVerifier() {
      super(ASM6, null, null, null, false);
    }

    @Override
    public BasicValue merge(BasicValue present, BasicValue arriving) {
      return present.isReference() && arriving.isReference() ? arriving : super.merge(present, arriving);
    }
  }

  private static final class OwnWriter extends ClassWriter {
    private final String kind;

    OwnWriter(String kind) {
      super(COMPUTE_FRAMES);
      this.kind = kind;
    }

    @Override
    protected String getCommonSuperClass(String arriving, String present) {
      switch (kind) {
        case "object":
          return "java/lang/Object";
        case "swapping":
          return arriving;
        case "unsure":
          // It knows when one class extends the other, and gives up on the rest.
          String common = super.getCommonSuperClass(arriving, present);
          return common.equals(arriving) || common.equals(present) ? common : "java/lang/Object";
        default:
          throw new Error("unknown kind " + kind);
      }
    }
  }
}
