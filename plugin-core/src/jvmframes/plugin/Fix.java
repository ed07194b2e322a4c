package jvmframes.plugin;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.util.Collections.emptyList;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Runs {@code fix} in a compiler's output folder, so that tests, reports and jars all read the same
 * classes. Zinc compiles a source again if its class has changed, so the originals can be put back.
 */
public final class Fix {
  private final Path given;
  private final Path classes;
  private final Path originals;
  private final Path results;

  public Fix(File classes, File backup) {
    given = classes.toPath();
    try {
      // The binary refuses to write through a link.
      this.classes = classes.exists() ? given.toRealPath() : given;
    } catch (IOException error) {
      throw new Failure("Could not find " + classes + ": " + error);
    }
    originals = backup.toPath().resolve("original");
    results = backup.toPath().resolve("fixed");
  }

  /**
   * Gives the paths below the folder that it changed. The compilers have run by now, so they are
   * taken off the subject's tools. A {@code splitAbove} of zero leaves methods without findings alone.
   */
  public Set<Path> run(Runner runner, BuildTool build, int splitAbove) {
    runner.subject.classes.replaceAll(file -> classes.resolve(given.relativize(file.toPath())).toFile());
    runner.subject.tools.removeIf(Tool::isCompiler);
    runner.subject.compilerFlags.clear();
    runner.subject.inlineFrom.clear();
    Set<Path> changed = new LinkedHashSet<>();
    List<String> lines = new ArrayList<>();
    Output plan = runner.run("fix", flags(splitAbove, "--dry-run", "--format=json", "--top=" + Integer.MAX_VALUE), emptyList());
    for (Json method : new Json(build.parseJson(plan.stdout)).objects("methods")) {
      if (method.text("outcome").equals("rewritten")) {
        Json before = new Json(method.fields.get("before"));
        changed.add(classes.relativize(runner.workingFolder.toPath().resolve(before.text("origin"))));
        lines.add((method.fields.get("parts") == null ? "fix rewrote " : "fix split ") + Report.name(before));
      }
    }
    if (!changed.isEmpty()) {
      try {
        rewrite(changed, () -> new Commands(runner, build).warn(runner.run("fix", flags(splitAbove, "--in-place"), emptyList())));
      } catch (IOException error) {
        throw new Failure("Could not keep the original classes in " + originals + ": " + error);
      }
    }
    lines.forEach(line -> build.log("note", line));
    return changed;
  }

  /** Puts back the original of each class that is still as {@link #run} left it. */
  public void restore() {
    try {
      for (Path result : Subject.classFiles(results)) {
        Path name = results.relativize(result);
        if (isSame(result, classes.resolve(name))) {
          copy(originals, classes, name);
        }
      }
    } catch (IOException error) {
      throw new Failure("Could not restore the classes in " + classes + ": " + error);
    }
  }

  private void rewrite(Set<Path> names, Runnable fix) throws IOException {
    List<Path> restored = new ArrayList<>();
    for (Path name : names) {
      if (originals.resolve(name).toFile().lastModified() == classes.resolve(name).toFile().lastModified()) {
        restored.add(name);
      } else {
        // Should this run fail, the earlier result must not pass for that of the new original.
        Files.deleteIfExists(results.resolve(name));
      }
      copy(classes, originals, name);
    }
    fix.run();
    for (Path name : names) {
      if (restored.contains(name) && isSame(results.resolve(name), classes.resolve(name))) {
        // With a new time, the class would make Maven compile the modules that use it.
        Files.setLastModifiedTime(classes.resolve(name), Files.getLastModifiedTime(results.resolve(name)));
      } else {
        copy(classes, results, name);
      }
    }
  }

  private static List<String> flags(int splitAbove, String... others) {
    List<String> flags = new ArrayList<>(Arrays.asList(others));
    flags.add("--split");
    if (splitAbove > 0) {
      flags.add("--split-above=" + splitAbove);
    }
    return flags;
  }

  private static void copy(Path from, Path to, Path name) throws IOException {
    Files.createDirectories(to.resolve(name).getParent());
    Files.copy(from.resolve(name), to.resolve(name), REPLACE_EXISTING, COPY_ATTRIBUTES);
  }

  private static boolean isSame(Path one, Path other) throws IOException {
    return Files.exists(one) && Files.exists(other) && Arrays.equals(Files.readAllBytes(one), Files.readAllBytes(other));
  }
}
