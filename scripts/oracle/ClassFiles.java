import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Visits each class in a file, jar, jmod or folder. */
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

  public static void eachInParallel(String[] args, Consumer<byte[]> visit) throws IOException {
    for (String arg : args) {
      try (Stream<Path> walk = Files.walk(Path.of(arg))) {
        walk.filter(Files::isRegularFile).toList().parallelStream().forEach(file -> inParallel(file, visit));
      }
    }
  }

  private static void inParallel(Path file, Consumer<byte[]> visit) {
    String name = file.toString();
    try {
      if (name.endsWith(".class")) visit.accept(Files.readAllBytes(file));
      if (!name.endsWith(".jar") && !name.endsWith(".jmod")) return;
      try (ZipFile zip = new ZipFile(file.toFile())) {
        zip.stream().filter(e -> e.getName().endsWith(".class")).toList().parallelStream()
            .forEach(entry -> visit.accept(read(zip, entry)));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static byte[] read(ZipFile zip, ZipEntry entry) {
    try (var in = zip.getInputStream(entry)) {
      return in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
