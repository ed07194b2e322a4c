import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;

/**
 * Fails unless ASM reads the same from each N.old as from its N.new: SameCode FOLDER. Both are
 * written afresh, which leaves no trace of how their constants and tables were encoded.
 */
public final class SameCode {
  public static void main(String[] args) throws IOException {
    int same = 0, different = 0;
    try (DirectoryStream<Path> files = Files.newDirectoryStream(Path.of(args[0]), "*.old")) {
      for (Path old : files) {
        ClassReader before = new ClassReader(Files.readAllBytes(old));
        Path changed = Path.of(old.toString().replaceAll("old$", "new"));
        if (Arrays.equals(afresh(before), afresh(new ClassReader(Files.readAllBytes(changed))))) {
          same++;
        } else {
          different++;
          System.err.println(before.getClassName() + " differs");
        }
      }
    }
    System.out.printf("ASM reads the same from %d of those, and not from %d%n", same, different);
    System.exit(different == 0 ? 0 : 1);
  }

  private static byte[] afresh(ClassReader reader) {
    ClassWriter writer = new ClassWriter(0);
    reader.accept(writer, ClassReader.EXPAND_FRAMES);
    return writer.toByteArray();
  }
}
