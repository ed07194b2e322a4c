import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Visits the name and bytes of each class in a file, jar, jmod or folder, in a fixed order. */
public final class ClassFiles {
  public static void each(Path root, BiConsumer<String, byte[]> visit) throws IOException {
    try (Stream<Path> walk = Files.walk(root)) {
      for (Path file : walk.filter(Files::isRegularFile).sorted().toList()) {
        String name = file.toString();
        if (name.endsWith(".class")) visit.accept(name, Files.readAllBytes(file));
        if (!name.endsWith(".jar") && !name.endsWith(".jmod")) continue;
        try (ZipFile zip = new ZipFile(file.toFile())) {
          for (ZipEntry entry : Collections.list(zip.entries())) {
            if (!entry.getName().endsWith(".class")) continue;
            visit.accept(name + "!" + entry, zip.getInputStream(entry).readAllBytes());
          }
        }
      }
    }
  }
}
