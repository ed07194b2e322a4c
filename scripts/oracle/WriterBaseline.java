import java.io.IOException;
import java.util.concurrent.atomic.LongAdder;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;

/** The speed baseline for reframing: unpatched ASM's writer alone computes every frame, on all cores. */
public final class WriterBaseline {
  public static void main(String[] args) throws IOException {
    LongAdder classes = new LongAdder();
    LongAdder refusals = new LongAdder();
    ClassFiles.eachInParallel(args, bytes -> {
      ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_FRAMES) {
        @Override
        protected String getCommonSuperClass(String a, String b) {
          return "java/lang/Object";
        }
      };
      try {
        new ClassReader(bytes).accept(writer, ClassReader.SKIP_FRAMES);
        writer.toByteArray();
        classes.increment();
      } catch (RuntimeException e) {
        refusals.increment();
      }
    });
    System.out.println(classes + " classes, " + refusals + " refused");
  }
}
