package jvmframes.plugin;

import java.util.Locale;

/** The system that the build runs on. */
public final class Platform {
  private Platform() {}

  /** The name that protoc and os-maven-plugin give this platform. */
  public static String classifier() {
    String system = system();
    String processor = System.getProperty("os.arch").toLowerCase(Locale.ROOT);
    boolean isArm = processor.equals("aarch64") || processor.equals("arm64");
    // Windows on ARM emulates x86-64.
    if (processor.equals("amd64") || isArm && isWindows()) {
      return system + "-x86_64";
    }
    return system + "-" + (isArm ? "aarch_64" : processor);
  }

  /** One argument of a command that the user is to paste into a shell. */
  public static String quoted(String word) {
    return isWindows() ? '"' + word.replace("\"", "\\\"") + '"' : "'" + word.replace("'", "'\\''") + "'";
  }

  static boolean isWindows() {
    return system().equals("windows");
  }

  private static String system() {
    String name = System.getProperty("os.name").toLowerCase(Locale.ROOT).split("[^a-z]")[0];
    return name.equals("mac") ? "osx" : name;
  }
}
