package jvmframes.plugin;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One set of classes, and what the build says about it. All paths are absolute. */
public final class Subject {
  /** The name of the configuration file, and that of a module's baseline in Maven and Gradle. */
  public static final String CONFIG = "jvmframes.toml", BASELINE = "jvmframes-baseline.json";

  public final List<File> classes = new ArrayList<>();
  public final List<File> sourceRoots = new ArrayList<>();
  public final List<Tool> tools = new ArrayList<>();

  /** Those that the user names, as NAME or NAME@VERSION. */
  public final List<String> extraTools = new ArrayList<>();

  /** Flags that describe the compiler further. */
  public final List<String> compilerFlags = new ArrayList<>();

  public final List<File> inlineFrom = new ArrayList<>();

  /** Empty unless the user wants them checked. */
  public final List<File> dependencies = new ArrayList<>();

  /** Null if there is none. */
  public File config;

  /** It need not exist. */
  public File baseline;

  public void addScalacOptions(Collection<String> options) {
    options.forEach(option -> compilerFlags.add("--scalac-option=" + option));
  }

  /** Adds the class files below a folder, but not the resources that the build has copied there. */
  public void addClasses(File folder, Collection<File> resourceFolders) {
    Path root = folder.toPath();
    for (Path file : classFiles(root)) {
      if (resourceFolders.stream().noneMatch(it -> Files.exists(it.toPath().resolve(root.relativize(file))))) {
        classes.add(file.toFile());
      }
    }
  }

  /** The line that says what was found. */
  public String describeTools() {
    List<String> names = new ArrayList<>();
    tools.forEach(tool -> names.add(tool + (tool.cured ? " (with the cure)" : "")));
    String found = names.isEmpty() ? "Found no tool in the build" : "Found " + String.join(", ", names);
    return found + (extraTools.isEmpty() ? "." : "; also checking for " + String.join(", ", extraTools) + ".");
  }

  static List<Path> classFiles(Path folder) {
    try (Stream<Path> files = Files.isDirectory(folder) ? Files.walk(folder, FileVisitOption.FOLLOW_LINKS) : Stream.empty()) {
      return files.filter(it -> it.toString().endsWith(".class") && Files.isRegularFile(it)).sorted().collect(Collectors.toList());
    } catch (IOException | UncheckedIOException error) {
      throw new Failure("Could not list " + folder + ": " + error);
    }
  }
}
