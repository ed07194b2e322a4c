import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.objectweb.asm.ClassReader;

/**
 * Prints the length of each method that is longer than LIMIT or is a part: Lengths LIMIT PATH [COPIES]. Each class that has
 * one is copied to COPIES/ARCHIVE/, where ARCHIVE is the name of its jar or jmod.
 */
public final class Lengths {
  private static final Pattern PART = Pattern.compile("\\$part\\d+$");

  public static void main(String[] args) throws IOException {
    int limit = Integer.parseInt(args[0]);
    PrintWriter out = new PrintWriter(System.out);
    out.println("archive\tclass\tmethod\tdescriptor\tlength");
    ClassFiles.each(Path.of(args[1]), (origin, bytes) -> {
      ClassReader reader = new ClassReader(bytes);
      String archive = Path.of(origin.split("!")[0]).getFileName().toString();
      List<String> rows = rows(reader, limit);
      for (String row : rows) out.println(archive + "\t" + reader.getClassName() + "\t" + row);
      if (rows.isEmpty() || args.length < 3) return;
      try {
        String release = origin.contains("!META-INF/versions/") ? "-" + origin.split("!")[1].split("/")[2] : "";
        Path copy = Path.of(args[2], archive + release, reader.getClassName() + ".class");
        Files.createDirectories(copy.getParent());
        Files.write(copy, bytes);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    });
    out.flush();
  }

  /** ASM's visitors do not tell a method's length, so this walks the members itself. */
  private static List<String> rows(ClassReader reader, int limit) {
    List<String> rows = new ArrayList<>();
    char[] buffer = new char[reader.getMaxStringLength()];
    int at = reader.header + 8 + 2 * reader.readUnsignedShort(reader.header + 6);
    for (int table = 0; table < 2; table++) {
      int members = reader.readUnsignedShort(at);
      for (at += 2; members > 0; members--) {
        String name = reader.readUTF8(at + 2, buffer), descriptor = reader.readUTF8(at + 4, buffer);
        int attributes = reader.readUnsignedShort(at + 6);
        for (at += 8; attributes > 0; attributes--, at += 6 + reader.readInt(at + 2)) {
          if (!reader.readUTF8(at, buffer).equals("Code")) continue;
          int length = reader.readInt(at + 10);
          if (length > limit || PART.matcher(name).find()) rows.add(name + "\t" + descriptor + "\t" + length);
        }
      }
    }
    return rows;
  }
}
