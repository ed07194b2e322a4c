package jvmframes.plugin;

import static java.util.Collections.emptyList;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Puts together the binary's command lines for a subject. */
public final class Runner {
  public final Subject subject;
  final File workingFolder;
  private final Binary binary;
  private final File scratch;

  /** The working folder must have no configuration file other than the subject's. */
  public Runner(Binary binary, Subject subject, File workingFolder, File scratch) {
    this.binary = binary;
    this.subject = subject;
    this.workingFolder = workingFolder;
    this.scratch = scratch;
  }

  public Output check(String... extraFlags) {
    List<String> flags = checkFlags();
    flags.addAll(Arrays.asList(extraFlags));
    list("dependencies", subject.dependencies);
    return run("check", flags, emptyList());
  }

  /** The words are a method, flags, or both. */
  public Output explain(List<String> words) {
    List<File> paths = new ArrayList<>(subject.classes);
    // A finding can be in a dependency, but the worst method is sought among the user's own.
    if (!words.isEmpty()) {
      paths.addAll(subject.dependencies);
    }
    return run("explain", emptyList(), paths, words);
  }

  /** A flag among {@code flags} or {@code trailing} replaces the shared flags of that name. */
  public Output run(String command, List<String> flags, List<String> trailing) {
    return run(command, flags, subject.classes, trailing);
  }

  /** The flags of every command. Modules share the configuration, so it need not match in each of them. */
  public List<String> sharedFlags() {
    List<String> flags = new ArrayList<>(Arrays.asList("--allow-empty"));
    if (subject.config != null) {
      flags.add("--config=" + subject.config);
    }
    subject.tools.forEach(tool -> flags.addAll(tool.flags()));
    subject.extraTools.forEach(tool -> flags.add("--add-tool=" + tool));
    flags.addAll(subject.compilerFlags);
    flags.add("--inline-from=@" + new File(scratch, "inline-from"));
    return flags;
  }

  public List<String> checkFlags() {
    List<String> flags = new ArrayList<>(Arrays.asList("--format=json", "--baseline=" + subject.baseline, "--optional-baseline"));
    subject.sourceRoots.stream().filter(File::isDirectory).forEach(folder -> flags.add("--source-root=" + folder));
    if (!subject.dependencies.isEmpty()) {
      flags.add("--dependencies=@" + new File(scratch, "dependencies"));
    }
    return flags;
  }

  private Output run(String command, List<String> flags, List<File> paths, List<String> trailing) {
    Set<String> replaced = new HashSet<>();
    Stream.concat(flags.stream(), trailing.stream()).forEach(flag -> replaced.add(name(flag)));
    // What is shipped must not depend on whether the tests have the cure.
    if (command.equals("fix")) {
      replaced.add("--cured");
    }
    List<String> arguments = new ArrayList<>(Arrays.asList(command));
    sharedFlags().stream().filter(flag -> !replaced.contains(name(flag))).forEach(arguments::add);
    arguments.addAll(flags);
    list("inline-from", subject.inlineFrom);
    arguments.add("@" + list("classes", paths));
    arguments.addAll(trailing);
    return binary.run(workingFolder, arguments);
  }

  private static String name(String flag) {
    return flag.split("=", 2)[0];
  }

  /** A list in a file has no limit on its length, unlike a command line. A class path may name what does not exist. */
  private File list(String name, List<File> paths) {
    try {
      List<String> lines = paths.stream().filter(File::exists).map(File::getPath).collect(Collectors.toList());
      return Files.write(Files.createDirectories(scratch.toPath()).resolve(name), lines).toFile();
    } catch (IOException error) {
      throw new Failure("Could not write to " + scratch + ": " + error);
    }
  }
}
