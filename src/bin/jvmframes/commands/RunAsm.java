import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.Callable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.analysis.Analyzer;
import org.objectweb.asm.tree.analysis.BasicInterpreter;

/**
 * Times ASM's two dataflow engines on Repro.class. With Java 11 or later:
 *
 * <pre>java -cp asm.jar:asm-tree.jar:asm-analysis.jar RunAsm.java Repro.class</pre>
 */
public class RunAsm {
  public static void main(String[] args) throws Exception {
    ClassNode owner = new ClassNode();
    new ClassReader(Files.readAllBytes(Paths.get(args.length > 0 ? args[0] : "Repro.class"))).accept(owner, 0);

    time("Analyzer", () -> new Analyzer<>(new BasicInterpreter()).analyze(owner.name, owner.methods.get(0)));
    time("COMPUTE_FRAMES", () -> {
      ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_FRAMES) {
        @Override
        protected String getCommonSuperClass(String first, String second) {
          return "java/lang/Object";
        }
      };
      owner.accept(writer);
      return writer;
    });
  }

  private static void time(String engine, Callable<?> run) {
    long start = System.nanoTime();
    String failure = "";
    try {
      run.call();
    } catch (Exception e) {
      failure = ", then " + e;
    }
    System.out.println(engine + ": " + (System.nanoTime() - start) / 1_000_000 + " ms" + failure);
  }
}
