package jvmframes.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;

/** What a program printed, and its exit status. */
public final class Output {
  public final int status;
  public final String stdout;
  public final String stderr;

  public Output(int status, String stdout, String stderr) {
    this.status = status;
    this.stdout = stdout;
    this.stderr = stderr;
  }

  /** Whether {@code check} had a finding at a failing level. */
  public boolean foundSomething() {
    return status == 1;
  }

  /** Runs the program to its end. */
  static Output of(ProcessBuilder program) throws IOException {
    // Files need no threads to drain them, unlike pipes.
    File stdout = Files.createTempFile("jvmframes", ".out").toFile();
    File stderr = Files.createTempFile("jvmframes", ".err").toFile();
    Process process = null;
    try {
      process = program.redirectOutput(stdout).redirectError(stderr).start();
      process.getOutputStream().close();
      return new Output(process.waitFor(), read(stdout), read(stderr));
    } catch (InterruptedException cancellation) {
      process.destroy();
      Thread.currentThread().interrupt();
      throw new Failure("jvmframes was cancelled");
    } finally {
      stdout.delete();
      stderr.delete();
    }
  }

  private static String read(File file) throws IOException {
    return new String(Files.readAllBytes(file.toPath()), UTF_8).replaceFirst("\\R\\z", "");
  }
}
