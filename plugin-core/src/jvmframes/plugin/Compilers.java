package jvmframes.plugin;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Maven and Gradle take the versions of scalac and groovyc from the libraries that a module uses. */
public final class Compilers {
  private Compilers() {}

  /** Gives those two their version, if they have none. One without its library has nothing to compile, and is left out. */
  public static List<Tool> withVersions(List<Tool> tools, Iterable<File> classPath) {
    List<Tool> result = new ArrayList<>();
    for (Tool tool : tools) {
      boolean isScala = tool.name.equals("scalac");
      if (tool.version != null || !isScala && !tool.name.equals("groovyc")) {
        result.add(tool);
        continue;
      }
      // Scala 3 has the library of Scala 2 as well.
      String version = isScala ? version(classPath, "scala3-library_3", "scala-library") : version(classPath, "groovy(?:-all)?");
      if (version != null) {
        Tool compiler = new Tool(tool.name, version);
        compiler.cured = tool.cured;
        result.add(compiler);
      }
    }
    return result;
  }

  /** The version in the name of the first of these libraries' jars that is there, or null. */
  public static String version(Iterable<File> jars, String... libraries) {
    for (String library : libraries) {
      Pattern name = Pattern.compile(library + "-(\\d.*?)(?:-indy)?\\.jar");
      for (File jar : jars) {
        Matcher match = name.matcher(jar.getName());
        if (match.matches()) {
          return match.group(1);
        }
      }
    }
    return null;
  }
}
