package jvmframes.plugin;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.net.URL;
import java.net.URLConnection;
import java.nio.file.Files;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The {@code jvmframes} program. Nothing is written to the cache until it is needed. */
public final class Binary {
  /** Exactly one of these two is set. */
  private final URL published;

  private final File installed;
  private final File cache;
  private final String setting;
  private String digest;

  private Binary(URL published, File installed, File cache, String setting) {
    this.published = published;
    this.installed = installed;
    this.cache = cache;
    this.setting = setting;
  }

  /**
   * One from a repository. It runs as a copy, as the original is not ours to make executable.
   *
   * @param setting how the user of this build tool names another binary
   */
  public static Binary published(URL original, File cache, String setting) {
    return new Binary(original, null, cache, setting);
  }

  /** One that the user names, by a name on the PATH or by a path from {@code root}. */
  public static Binary installed(String name, File root, File cache, String setting) {
    boolean isPath = name.contains("/") || name.contains(File.separator);
    String folders = isPath ? "" : System.getenv().getOrDefault("PATH", "");
    for (String folder : folders.split(File.pathSeparator)) {
      if (folder.isEmpty() && !isPath) {
        continue;
      }
      for (String suffix : Platform.isWindows() ? Arrays.asList(".exe", "") : Arrays.asList("")) {
        File file = root.toPath().resolve(folder).resolve(name + suffix).toFile();
        if (file.isFile() && file.canExecute()) {
          return new Binary(null, file, cache, setting);
        }
      }
    }
    String problem = isPath ? root.toPath().resolve(name) + " is not an executable file" : name + " is not on the PATH";
    throw missing(problem, setting);
  }

  /** The failure for a binary that cannot be had. */
  public static Failure missing(String problem, String setting) {
    return new Failure(
        problem + ". Install jvmframes from a release's archive or with `cargo install --locked --path .` in a clone,"
            + " and say where it is: " + setting);
  }

  public File location() {
    return installed != null ? installed : cached("jvmframes.exe");
  }

  /** Stands for the program's contents. */
  public synchronized String digest() {
    if (digest == null) {
      try (InputStream contents = open()) {
        MessageDigest sum = MessageDigest.getInstance("SHA-256");
        byte[] buffer = new byte[1 << 16];
        for (int length; (length = contents.read(buffer)) >= 0; ) {
          sum.update(buffer, 0, length);
        }
        digest = String.format("%064x", new BigInteger(1, sum.digest())).substring(0, 16);
      } catch (IOException | NoSuchAlgorithmException error) {
        throw new Failure("Could not read the jvmframes binary: " + error);
      }
    }
    return digest;
  }

  /** Fails unless the program did its whole job. */
  public Output run(File workingFolder, List<String> arguments) {
    List<String> command = new ArrayList<>(Arrays.asList(provide().getPath(), "--color=never"));
    command.addAll(arguments);
    Output output;
    try {
      output = Output.of(new ProcessBuilder(command).directory(workingFolder));
    } catch (IOException error) {
      throw missing(error.getMessage(), setting);
    }
    if (output.status != 0 && !output.foundSomething()) {
      throw new Failure("jvmframes " + arguments.get(0) + " exited with status " + output.status + ":\n" + output.stderr);
    }
    return output;
  }

  /** Gives the location, with the program in it. */
  public File provide() {
    if (published != null) {
      Cache.provide(location(), draft -> {
        try (InputStream contents = open()) {
          Files.copy(contents, draft);
        }
        draft.toFile().setExecutable(true, false);
      });
    }
    return location();
  }

  /** The place for a file that belongs to this very program, so that it never has to be replaced. */
  File cached(String name) {
    return new File(new File(cache, digest()), name).getAbsoluteFile();
  }

  private InputStream open() throws IOException {
    if (installed != null) {
      return Files.newInputStream(installed.toPath());
    }
    URLConnection connection = published.openConnection();
    // Otherwise a daemon would keep the jar open.
    connection.setUseCaches(false);
    return connection.getInputStream();
  }
}
