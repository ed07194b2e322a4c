import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import org.objectweb.asm.*;
import org.objectweb.asm.tree.*;

/** Loads ASM and the oracle anew, with calls to {@link Probes} where ASM has no hook of its own. */
final class PatchedAsm extends ClassLoader implements Opcodes {
  private static final String LABEL = "Lorg/objectweb/asm/Label;";

  private PatchedAsm() {
    super(getPlatformClassLoader());
  }

  /** Calls the main method of the patched copy of a class. */
  static void run(String mainClass, String[] args) throws Throwable {
    try {
      new PatchedAsm().loadClass(mainClass).getMethod("main", String[].class).invoke(null, (Object) args);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    try (InputStream in = getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
      if (in == null) throw new ClassNotFoundException(name);
      byte[] bytes = in.readAllBytes();
      bytes = switch (name) {
        case "org.objectweb.asm.Frame" -> patch(bytes, "merge", PatchedAsm::afterWriterMerge);
        case "org.objectweb.asm.MethodWriter" -> patch(bytes, "computeAllFrames", PatchedAsm::beforeBlock);
        case "org.objectweb.asm.tree.analysis.Analyzer" -> patch(bytes, "analyze", PatchedAsm::beforeNode);
        default -> bytes;
      };
      return defineClass(name, bytes, 0, bytes.length);
    } catch (IOException e) {
      throw new ClassNotFoundException(name, e);
    }
  }

  /** The code to put after an instruction, or null if this is not the place. */
  private interface Patch {
    InsnList after(AbstractInsnNode instruction);
  }

  /** Patches the instance methods of that name, and fails if they have no place for it. */
  private static byte[] patch(byte[] bytes, String name, Patch patch) {
    ClassNode owner = new ClassNode();
    new ClassReader(bytes).accept(owner, 0);
    int places = 0;
    for (MethodNode method : owner.methods) {
      if (!method.name.equals(name) || (method.access & ACC_STATIC) != 0) continue;
      for (AbstractInsnNode instruction : method.instructions.toArray()) {
        InsnList code = patch.after(instruction);
        if (code == null) continue;
        method.instructions.insert(instruction, code);
        places++;
      }
    }
    if (places == 0) throw new LinkageError("this release has no place to patch in " + name);
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    owner.accept(writer);
    return writer.toByteArray();
  }

  /** At each return of Frame.merge(symbols, target, catchType). */
  private static InsnList afterWriterMerge(AbstractInsnNode instruction) {
    if (!isBefore(instruction, IRETURN)) return null;
    InsnList code = list(new VarInsnNode(ALOAD, 2), frameField("owner", LABEL));
    for (String part : new String[] {"inputLocals", "inputStack"}) {
      code.add(list(new VarInsnNode(ALOAD, 2), frameField(part, "[I"), new InsnNode(ARRAYLENGTH)));
    }
    code.add(probe("writerMerged", "(" + LABEL + "II)V"));
    return code;
  }

  /** In the loop's test, `list != Label.EMPTY_LIST`. */
  private static InsnList beforeBlock(AbstractInsnNode instruction) {
    boolean isTest = instruction instanceof VarInsnNode
        && instruction.getNext() instanceof FieldInsnNode field && field.name.equals("EMPTY_LIST")
        && instruction.getPrevious().getOpcode() < 0 && isBefore(field, IF_ACMPEQ);
    if (!isTest) return null;
    return list(
        instruction.getNext().clone(null), probe("nextBlocks", "(" + LABEL + LABEL + ")" + LABEL),
        new InsnNode(DUP), new VarInsnNode(ASTORE, ((VarInsnNode) instruction).var));
  }

  /** In the loop's test, `numInstructionsToProcess > 0`. */
  private static InsnList beforeNode(AbstractInsnNode instruction) {
    if (!(instruction instanceof FieldInsnNode count)) return null;
    if (!count.name.equals("numInstructionsToProcess") || !isBefore(count, IFLE)) return null;
    return list(
        new VarInsnNode(ALOAD, 0), new FieldInsnNode(GETFIELD, count.owner, "instructionsToProcess", "[I"),
        probe("nextNodes", "(I[I)I"), new InsnNode(DUP), new VarInsnNode(ALOAD, 0), new InsnNode(SWAP),
        new FieldInsnNode(PUTFIELD, count.owner, count.name, count.desc));
  }

  private static boolean isBefore(AbstractInsnNode instruction, int opcode) {
    return instruction.getNext() != null && instruction.getNext().getOpcode() == opcode;
  }

  private static AbstractInsnNode frameField(String name, String descriptor) {
    return new FieldInsnNode(GETFIELD, "org/objectweb/asm/Frame", name, descriptor);
  }

  private static AbstractInsnNode probe(String name, String descriptor) {
    return new MethodInsnNode(INVOKESTATIC, "Probes", name, descriptor, false);
  }

  private static InsnList list(AbstractInsnNode... instructions) {
    InsnList code = new InsnList();
    for (AbstractInsnNode instruction : instructions) code.add(instruction);
    return code;
  }
}
