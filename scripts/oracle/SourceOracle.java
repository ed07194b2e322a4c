import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.*;
import org.objectweb.asm.tree.analysis.*;

/**
 * Ground truth for the analyzer with a SourceInterpreter: SourceOracle PATH... prints, a method a line, the calls of
 * Frame.merge, their slots, and the elements of hash sets that they compare and copy. As in scalac's optimizer, a
 * parameter, an unassigned local and a caught exception each have a producer too.
 */
public final class SourceOracle {
  /** A set of more elements than this is a HashSet. */
  private static final int SMALL_SET = 2;

  private static long merges;
  private static long slots;
  private static long compared;
  private static long copied;

  private SourceOracle() {}

  public static void main(String[] args) throws IOException {
    PrintWriter out = new PrintWriter(System.out, false);
    out.println("class\tmethod\tdescriptor\tmerges\tslots\tcompared\tcopied");
    for (String arg : args) ClassFiles.each(Path.of(arg), (name, bytes) -> report(bytes, out));
    out.flush();
  }

  private static void report(byte[] bytes, PrintWriter out) {
    // A release refuses classes newer than itself, though their version changes no count.
    if (bytes[7] > Opcodes.V11) bytes[7] = Opcodes.V11;
    ClassNode owner = new ClassNode();
    new ClassReader(bytes).accept(owner, 0);
    for (MethodNode method : owner.methods) {
      if (method.instructions.size() == 0) continue;
      out.println(owner.name + "\t" + method.name + "\t" + method.desc + "\t" + analyze(owner, method));
    }
  }

  private static String analyze(ClassNode owner, MethodNode method) {
    merges = slots = compared = copied = 0;
    Analyzer<SourceValue> analyzer = new Analyzer<>(new CountingInterpreter()) {
      @Override
      protected Frame<SourceValue> newFrame(int locals, int stack) {
        return new CountingFrame(locals, stack);
      }

      @Override
      protected Frame<SourceValue> newFrame(Frame<? extends SourceValue> frame) {
        return new CountingFrame(frame);
      }
    };
    try {
      analyzer.analyze(owner.name, method);
      return merges + "\t" + slots + "\t" + compared + "\t" + copied;
    } catch (AnalyzerException e) {
      return "-\t-\t-\t-";
    }
  }

  private static final class CountingInterpreter extends SourceInterpreter {
    /** By local, or by the label of a handler. */
    private final Map<Object, AbstractInsnNode> producers = new HashMap<>();

    CountingInterpreter() {
      super(Opcodes.ASM7);
    }

    @Override
    public SourceValue newParameterValue(boolean isInstanceMethod, int local, Type type) {
      return new SourceValue(type.getSize(), new LabelNode());
    }

    @Override
    public SourceValue newEmptyValue(int local) {
      return new SourceValue(1, producers.computeIfAbsent(local, key -> new LabelNode()));
    }

    @Override
    public SourceValue newExceptionValue(TryCatchBlockNode block, Frame<SourceValue> frame, Type type) {
      return new SourceValue(1, producers.computeIfAbsent(block.handler, key -> new LabelNode()));
    }

    @Override
    public SourceValue merge(SourceValue old, SourceValue arriving) {
      SourceValue merged = super.merge(old, arriving);
      if (merged.insns.size() == old.insns.size()) {
        if (arriving.insns.size() > SMALL_SET) compared += arriving.insns.size();
      } else if (merged.insns.size() > SMALL_SET) {
        copied += old.insns.size() + arriving.insns.size();
      }
      return merged;
    }
  }

  private static final class CountingFrame extends Frame<SourceValue> {
    CountingFrame(int locals, int stack) {
      super(locals, stack);
    }

    CountingFrame(Frame<? extends SourceValue> frame) {
      super(frame);
    }

    @Override
    public boolean merge(Frame<? extends SourceValue> frame, Interpreter<SourceValue> interpreter)
        throws AnalyzerException {
      merges++;
      slots += getLocals() + getStackSize();
      return super.merge(frame, interpreter);
    }
  }
}
