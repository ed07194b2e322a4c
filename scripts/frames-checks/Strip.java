import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Copies a jar with no stack maps and with all maximums at zero: Strip IN OUT [--java-8].
 *
 * <p>With --java-8, older classes are marked as of Java 8, so that they need a stack map too.
 */
public final class Strip {
  private Strip() {}

  public static void main(String[] args) throws IOException {
    int leastVersion = args.length > 2 ? Opcodes.V1_8 : 0;
    try (ZipFile in = new ZipFile(args[0]);
        ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(Path.of(args[1])))) {
      out.setLevel(Deflater.NO_COMPRESSION);
      for (ZipEntry entry : Collections.list(in.entries())) {
        byte[] bytes = in.getInputStream(entry).readAllBytes();
        out.putNextEntry(new ZipEntry(entry.getName()));
        out.write(entry.getName().endsWith(".class") ? strip(bytes, leastVersion) : bytes);
      }
    }
  }

  private static byte[] strip(byte[] bytes, int leastVersion) {
    ClassReader reader = new ClassReader(bytes);
    ClassNode node = new ClassNode();
    reader.accept(node, ClassReader.SKIP_FRAMES);
    if ((node.version & 0xFFFF) < leastVersion) node.version = leastVersion;
    for (MethodNode method : node.methods) {
      method.maxStack = 0;
      method.maxLocals = 0;
    }
    // A new pool lacks the constants that only the frames used. Scala's own attributes need the old one.
    ClassWriter writer = new ClassWriter(node.attrs == null ? null : reader, 0);
    node.accept(writer);
    return writer.toByteArray();
  }
}
