import java.nio.file.Path;
import java.util.List;
import org.objectweb.asm.*;
import org.objectweb.asm.tree.*;
import org.objectweb.asm.tree.analysis.*;

/** How much of its compute limits ASM 9.11 or later uses on each method, and its verdict. */
public final class AsmLimits {
  /** Runs an engine under the given limits, or its own for null, and returns its ComputeLimits. */
  private interface Engine {
    Object run(Integer maxBytes, Long maxOperations) throws Exception;
  }

  public static void main(String[] args) throws Exception {
    System.out.println(
        "class\tmethod\tdescriptor\tanalyzer_bytes\tanalyzer_operations\tanalyzer_throws"
            + "\twriter_bytes\twriter_operations\twriter_throws"
            + "\tstreamed_bytes\tstreamed_operations\tstreamed_throws");
    for (String arg : args) {
      ClassFiles.each(Path.of(arg), (name, bytes) -> {
        ClassNode owner = new ClassNode();
        ClassReader reader = new ClassReader(bytes);
        reader.accept(owner, 0);
        List<String> streamed = Writers.stream(reader, owner,
            writer -> Writers.withoutLimits(ClassWriter.class, writer), writer -> used(field(writer, "limits")), e -> null);
        List<Boolean> throwsStreamed = Writers.stream(reader, owner,
            writer -> {}, writer -> false, e -> e instanceof LimitExceededException);
        for (int i = 0; i < owner.methods.size(); i++) {
          MethodNode method = owner.methods.get(i);
          if (method.instructions.size() == 0) continue;
          System.out.println(String.join("\t", owner.name, method.name, method.desc,
              usage(analyzer(owner, method)), usage(writer(owner, method)),
              streamed.get(i) == null ? "-\t-\t-" : streamed.get(i) + "\t" + throwsStreamed.get(i)));
        }
      });
    }
  }

  private static Engine analyzer(ClassNode owner, MethodNode method) {
    return (maxBytes, maxOperations) -> {
      Analyzer<BasicValue> analyzer = new Analyzer<>(new BasicInterpreter());
      if (maxBytes != null) analyzer.setComputeLimits(maxBytes, maxOperations);
      analyzer.analyze(owner.name, method);
      return field(analyzer, "limits");
    };
  }

  private static Engine writer(ClassNode owner, MethodNode method) {
    return (maxBytes, maxOperations) -> {
      ClassWriter writer = Writers.computingFrames(owner);
      if (maxBytes != null) writer.setComputeLimits(maxBytes, maxOperations);
      MethodVisitor visitor = writer.visitMethod(method.access, method.name, method.desc, null, null);
      method.accept(visitor);
      return field(visitor, "limits");
    };
  }

  private static String usage(Engine engine) {
    try {
      return used(engine.run(Integer.MAX_VALUE, Long.MAX_VALUE)) + "\t" + exceedsDefaults(engine);
    } catch (Exception | AssertionError e) {
      return "-\t-\t-";
    }
  }

  /** The bytes and operations taken from limits that started at their maximums. */
  private static String used(Object limits) {
    int bytes = Integer.MAX_VALUE - (Integer) field(limits, "remainingBytes");
    return bytes + "\t" + (Long.MAX_VALUE - (Long) field(limits, "remainingOperations"));
  }

  private static boolean exceedsDefaults(Engine engine) throws Exception {
    try {
      engine.run(null, null);
      return false;
    } catch (LimitExceededException e) {
      return true;
    }
  }

  private static Object field(Object owner, String name) {
    try {
      return Probes.field(owner.getClass(), name).get(owner);
    } catch (IllegalAccessException e) {
      throw new LinkageError(name, e);
    }
  }
}
