import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.*;
import java.util.*;
import java.util.stream.Stream;

/**
 * Links, and so verifies, every class of NEW: Verify OLD NEW CLASSPATH. OLD and NEW are jars or
 * folders. Fails if a class is refused in NEW that is accepted in OLD, or is refused in another way.
 */
public final class Verify {
  public static void main(String[] args) throws Exception {
    ClassLoader before = loader(args[0], args[2]), after = loader(args[1], args[2]);
    int linked = 0, refusedBefore = 0, broken = 0;
    for (String name : classes(Path.of(args[1]))) {
      Throwable error = link(name, after);
      if (error == null) {
        linked++;
      } else if (error.getClass().isInstance(link(name, before))) {
        refusedBefore++;
      } else {
        broken++;
        System.err.println(name + ": " + error);
      }
    }
    System.out.printf("%d classes verify, %d link neither before nor after, %d broken%n", linked, refusedBefore, broken);
    System.exit(broken == 0 && linked > 0 ? 0 : 1);
  }

  private static Throwable link(String name, ClassLoader loader) throws ClassNotFoundException {
    try {
      Class<?> loaded = Class.forName(name, false, loader);
      if (loaded.getClassLoader() != loader) throw new IllegalStateException(name + " came from the JDK");
      // HotSpot links a class before it reflects on its members, and runs none of its code.
      loaded.getConstructors();
      return null;
    } catch (LinkageError error) {
      return error;
    }
  }

  private static ClassLoader loader(String first, String classpath) throws Exception {
    List<URL> urls = new ArrayList<>();
    for (String path : (first + File.pathSeparator + classpath).split(File.pathSeparator)) {
      urls.add(Path.of(path).toUri().toURL());
    }
    return new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
  }

  private static List<String> classes(Path path) throws Exception {
    Path root = Files.isDirectory(path) ? path : FileSystems.newFileSystem(path).getPath("/");
    try (Stream<Path> files = Files.walk(root)) {
      return files.map(file -> root.relativize(file).toString())
          .filter(name -> name.endsWith(".class") && !name.startsWith("META-INF") && !name.equals("module-info.class"))
          .map(name -> name.substring(0, name.length() - ".class".length()).replace('/', '.'))
          .sorted()
          .toList();
    }
  }
}
