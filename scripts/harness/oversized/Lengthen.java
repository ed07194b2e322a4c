import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * A tool that makes the two longest methods of each class far longer, with calls that change nothing:
 * Lengthen compressed|expanded|maxs|frames FROM TO LIBRARY [BYTES]. The first word says how ASM gets the frames and the maximums.
 * Where ASM refuses a class, the tool keeps the original, as a careful one would.
 */
public final class Lengthen {
  private static final int PADDING_BYTES = 7;
  private static final int MIN_INSTRUCTIONS = 40;

  private Lengthen() {}

  public static void main(String[] args) throws IOException {
    Path from = Paths.get(args[1]);
    URL[] path = {from.toUri().toURL(), Paths.get(args[3]).toUri().toURL()};
    List<Path> files;
    try (Stream<Path> all = Files.walk(from)) {
      files = all.filter(Files::isRegularFile).sorted().collect(Collectors.toList());
    }
    try (URLClassLoader loader = new URLClassLoader(path)) {
      for (Path file : files) {
        byte[] bytes = Files.readAllBytes(file);
        Random random = new Random(from.relativize(file).toString().hashCode());
        // The second method mostly fits, but has jumps that ASM must widen.
        int[] lengths = {args.length > 4 ? Integer.parseInt(args[4]) : 62_000 + random.nextInt(160_000), 35_000 + random.nextInt(35_000)};
        try {
          bytes = rewrite(bytes, args[0], lengths, loader);
        } catch (IndexOutOfBoundsException | TypeNotPresentException refusal) {
          System.out.println("kept " + from.relativize(file) + ": " + refusal);
        }
        Path target = Paths.get(args[2]).resolve(from.relativize(file));
        Files.createDirectories(target.getParent());
        Files.write(target, bytes);
      }
    }
  }

  static byte[] rewrite(byte[] bytes, String mode, int[] lengths, ClassLoader loader) {
    ClassNode node = new ClassNode();
    new ClassReader(bytes).accept(node, mode.equals("expanded") ? ClassReader.EXPAND_FRAMES : 0);
    List<MethodNode> longest = new ArrayList<>(node.methods);
    longest.removeIf(method -> method.instructions.size() < MIN_INSTRUCTIONS);
    longest.sort((one, other) -> other.instructions.size() - one.instructions.size());
    for (int index = 0; index < Math.min(lengths.length, longest.size()); index++) {
      pad(longest.get(index), lengths[index] / PADDING_BYTES);
    }
    int flags = mode.equals("frames") ? ClassWriter.COMPUTE_FRAMES : mode.equals("maxs") ? ClassWriter.COMPUTE_MAXS : 0;
    List<byte[]> results = new ArrayList<>();
    ClassWriter writer =
        new ClassWriter(flags) {
          @Override
          protected ClassLoader getClassLoader() {
            return loader;
          }

          @Override
          public byte[] toByteArray() {
            results.add(super.toByteArray());
            return results.get(results.size() - 1);
          }
        };
    node.accept(writer);
    byte[] result = writer.toByteArray();
    if (!results.stream().allMatch(each -> Arrays.equals(each, result))) {
      throw new AssertionError("the tool's own toByteArray has seen an unfinished class");
    }
    return result;
  }

  private static void pad(MethodNode method, int calls) {
    List<AbstractInsnNode> places = new ArrayList<>();
    for (AbstractInsnNode instruction : method.instructions.toArray()) {
      int opcode = instruction.getOpcode();
      boolean transfers = opcode >= Opcodes.GOTO && opcode <= Opcodes.RETURN || opcode == Opcodes.ATHROW;
      // A lock's handler must begin straight after the lock is taken.
      if (opcode >= 0 && !transfers && opcode != Opcodes.MONITORENTER && opcode != Opcodes.MONITOREXIT) {
        places.add(instruction);
      }
    }
    for (int call = 0; call < calls; call++) {
      InsnList padding = new InsnList();
      padding.add(new IntInsnNode(Opcodes.SIPUSH, 1000 + call % 1000));
      padding.add(new MethodInsnNode(Opcodes.INVOKESTATIC, "java/lang/Math", "abs", "(I)I", false));
      padding.add(new InsnNode(Opcodes.POP));
      method.instructions.insert(places.get(call % places.size()), padding);
    }
    method.maxStack++;
  }
}
