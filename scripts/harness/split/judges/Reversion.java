import java.nio.file.Files;
import java.nio.file.Path;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.tree.ClassNode;

/** Gives the classes of folders another version, in place: Reversion (FOLDER VERSION HAS_STACK_MAPS HAS_VARIABLES)... */
public final class Reversion {
  public static void main(String[] args) throws Exception {
    for (int i = 0; i < args.length; i += 4) {
      try (var files = Files.list(Path.of(args[i]))) {
        for (Path file : files.toList()) {
          ClassNode node = new ClassNode();
          new ClassReader(Files.readAllBytes(file)).accept(node, Boolean.parseBoolean(args[i + 2]) ? 0 : ClassReader.SKIP_FRAMES);
          node.version = Integer.parseInt(args[i + 1]);
          if (!Boolean.parseBoolean(args[i + 3])) node.methods.forEach(method -> method.localVariables = null);
          ClassWriter writer = new ClassWriter(0);
          node.accept(writer);
          Files.write(file, writer.toByteArray());
        }
      }
    }
  }
}
