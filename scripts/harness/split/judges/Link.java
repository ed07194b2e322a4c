import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Links, and so verifies, the classes in each folder of FOLDER, and prints the outcome: Link FOLDER [CLASSPATH]. Each folder
 * goes before the class path. The JDK's own classes must be patched into their modules, with -Xverify:all.
 */
public final class Link {
  /** Ignores signatures, as a copy of a class lacks that of the others in its package. */
  private static final class Unsigned extends URLClassLoader {
    Unsigned(List<URL> urls) {
      super(urls.toArray(URL[]::new), Link.class.getClassLoader());
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      URL file = findResource(name.replace('.', '/') + ".class");
      if (file == null) throw new ClassNotFoundException(name);
      try (InputStream in = file.openStream()) {
        byte[] bytes = in.readAllBytes();
        return defineClass(name, bytes, 0, bytes.length);
      } catch (IOException e) {
        throw new ClassNotFoundException(name, e);
      }
    }
  }

  public static void main(String[] args) throws Exception {
    System.out.println("archive\tclass\toutcome");
    for (File archive : new File(args[0]).listFiles()) {
      List<URL> urls = new ArrayList<>(List.of(archive.toURI().toURL()));
      if (args.length > 1) for (String path : args[1].split(File.pathSeparator)) urls.add(Path.of(path).toUri().toURL());
      try (var loader = new Unsigned(urls); var files = Files.walk(archive.toPath())) {
        for (Path file : files.filter(Files::isRegularFile).toList()) {
          String name = archive.toPath().relativize(file).toString().replaceFirst("\\.class$", "").replace(File.separatorChar, '.');
          System.out.println(archive.getName() + "\t" + name + "\t" + link(name, loader, file));
        }
      }
    }
  }

  private static String link(String name, ClassLoader loader, Path file) throws Exception {
    try {
      Class<?> type = Class.forName(name, false, loader);
      URL source = type.getResource("/" + name.replace('.', '/') + ".class");
      if (!source.equals(file.toUri().toURL())) return "came from " + source;
      // HotSpot links a class before it reflects on its members, and runs none of its code.
      type.getDeclaredMethods();
      return "verifies";
    } catch (LinkageError | ClassNotFoundException error) {
      return error.toString().lines().findFirst().orElseThrow();
    }
  }
}
