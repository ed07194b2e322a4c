import java.lang.reflect.Field;
import java.nio.file.Path;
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
            + "\twriter_bytes\twriter_operations\twriter_throws");
    for (String arg : args) {
      ClassFiles.each(Path.of(arg), (name, bytes) -> {
        ClassNode owner = new ClassNode();
        new ClassReader(bytes).accept(owner, 0);
        for (MethodNode method : owner.methods) {
          if (method.instructions.size() == 0) continue;
          System.out.println(String.join("\t", owner.name, method.name, method.desc,
              usage(analyzer(owner, method)), usage(writer(owner, method))));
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
      ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_FRAMES) {
        @Override
        protected String getCommonSuperClass(String a, String b) {
          return "java/lang/Object";
        }
      };
      if (maxBytes != null) writer.setComputeLimits(maxBytes, maxOperations);
      writer.visit(owner.version, owner.access, owner.name, null, owner.superName, null);
      MethodVisitor visitor = writer.visitMethod(method.access, method.name, method.desc, null, null);
      method.accept(visitor);
      return field(visitor, "limits");
    };
  }

  private static String usage(Engine engine) {
    try {
      Object left = engine.run(Integer.MAX_VALUE, Long.MAX_VALUE);
      int bytes = Integer.MAX_VALUE - (Integer) field(left, "remainingBytes");
      long operations = Long.MAX_VALUE - (Long) field(left, "remainingOperations");
      return bytes + "\t" + operations + "\t" + exceedsDefaults(engine);
    } catch (Exception | AssertionError e) {
      return "-\t-\t-";
    }
  }

  private static boolean exceedsDefaults(Engine engine) throws Exception {
    try {
      engine.run(null, null);
      return false;
    } catch (LimitExceededException e) {
      return true;
    }
  }

  private static Object field(Object owner, String name) throws ReflectiveOperationException {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field.get(owner);
  }
}
