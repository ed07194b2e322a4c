package jvmframes.agent;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/** The folder of a running {@code jvmframes watch}, in which this JVM has a log of JSON lines. */
final class SessionFolder {
  private static final String SETTINGS = "settings";

  /** Deleted when a report is lost, as that takes no room on a full disk. */
  private static final String NOTHING_LOST = "nothing-lost";

  private final File folder;
  private final File log;

  /** Begins a log, whose name tells {@code watch} which process has the agent. */
  SessionFolder(File folder) {
    this.folder = folder;
    log = new File(folder, processId() + "-" + System.nanoTime() + ".log");
    append(log, new byte[0]);
  }

  /** Null if the agent's argument is not one that {@code watch} gives. */
  static File namedBy(String argument) {
    File folder = new File(argument == null ? "" : argument);
    return folder.isAbsolute() && folder.getName().startsWith("watch-") ? folder : null;
  }

  /** Reads lines of {@code key=value}. */
  static Map<String, String> readSettings(File folder) throws IOException {
    Map<String, String> settings = new HashMap<>();
    try (InputStream file = new FileInputStream(new File(folder, SETTINGS))) {
      BufferedReader in = new BufferedReader(new InputStreamReader(file, StandardCharsets.UTF_8));
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        int equals = line.indexOf('=');
        if (equals > 0) {
          settings.put(line.substring(0, equals), line.substring(equals + 1));
        }
      }
    }
    return settings;
  }

  boolean exists() {
    return new File(folder, SETTINGS).exists();
  }

  synchronized void write(String lines) {
    if (!lines.isEmpty()) {
      append(log, lines.getBytes(StandardCharsets.UTF_8));
    }
  }

  /** The name of the new file, or null if it could not be written. */
  String writeCopy(String suffix, byte[] contents) {
    String name = log.getName() + "." + suffix;
    return append(new File(folder, name), contents) ? name : null;
  }

  /** Keeps no file open, which on Windows would stop {@code watch} from removing the folder. */
  private boolean append(File file, byte[] bytes) {
    try (FileOutputStream out = new FileOutputStream(file, true)) {
      out.write(bytes);
      return true;
    } catch (IOException lost) {
      new File(folder, NOTHING_LOST).delete();
      return false;
    }
  }

  /** It is 0 on Java 8 outside Linux. {@code ProcessHandle} comes second, as it is slow to start. */
  private static String processId() {
    try {
      File self = new File("/proc/self");
      if (self.exists()) {
        return self.getCanonicalFile().getName();
      }
      Class<?> handle = Class.forName("java.lang.ProcessHandle");
      return handle.getMethod("pid").invoke(handle.getMethod("current").invoke(null)).toString();
    } catch (IOException | ReflectiveOperationException unknown) {
      return "0";
    }
  }
}
