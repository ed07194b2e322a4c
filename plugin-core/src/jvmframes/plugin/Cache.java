package jvmframes.plugin;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** Files that builds share. They outlast {@code clean}, as a daemon may still need them. */
final class Cache {
  interface Writer {
    void write(Path draft) throws IOException;
  }

  private Cache() {}

  /** Makes the file if it is missing. Another build sees either none or all of it. */
  static synchronized void provide(File file, Writer writer) {
    if (file.isFile()) {
      return;
    }
    try {
      Path drafts = Files.createTempDirectory(Files.createDirectories(file.toPath().getParent()), "draft");
      // The draft has the final name, since the agent's jar holds its own name.
      Path draft = drafts.resolve(file.getName());
      try {
        writer.write(draft);
        Files.move(draft, file.toPath(), StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(draft);
        Files.delete(drafts);
      }
    } catch (IOException error) {
      // Windows refuses to replace a file that another build has just made and is using.
      if (!file.isFile()) {
        throw new Failure("Could not write " + file + ": " + error);
      }
    }
  }
}
