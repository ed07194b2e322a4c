package jvmframes.gradle;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import jvmframes.plugin.Compilers;
import jvmframes.plugin.Runner;
import jvmframes.plugin.Subject;
import jvmframes.plugin.Tool;
import org.gradle.api.Project;
import org.gradle.api.file.FileCollection;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Provider;

/**
 * What a project tells the binary about any of its classes. It holds providers and no project, so
 * that it sees the whole build script and can be kept in the configuration cache.
 */
final class Setup {
  final BinarySource binary;
  final Script script;
  final String launcher;
  final Provider<Boolean> fixes;
  final Provider<Boolean> cures;

  /** The first of these that exists counts. */
  final FileCollection configs;

  private final Provider<List<Tool>> tools;
  private final Provider<List<String>> scalacOptions;
  private final Provider<List<String>> extraTools;
  private final Provider<Boolean> hasOwnConfig;
  private final File folder;

  Setup(Project project, JvmframesExtension extension) {
    binary = new BinarySource(project, extension.getBinary());
    script = new Script(project);
    launcher = new File(project.getRootDir(), "gradlew").isFile() ? "./gradlew" : "gradle";
    fixes = extension.getFix();
    cures = extension.getCure();
    extraTools = extension.getExtraTools();
    folder = project.getProjectDir();
    hasOwnConfig = project.provider(extension.getConfig()::isPresent);
    configs = project.files((Callable<Object>) () -> extension.getConfig().isPresent() ? extension.getConfig() : inherited(project));

    ListProperty<Tool> found = project.getObjects().listProperty(Tool.class);
    found.value(project.provider(() -> new ToolFinder(project, extension.getCure().get()).all())).finalizeValueOnRead();
    tools = found;
    scalacOptions = project.provider(() -> new ToolFinder(project, false).scalacOptions());
  }

  /** For up-to-date checks, together with {@link #configs}. */
  List<String> fingerprint() {
    List<String> words = new ArrayList<>(extraTools.get());
    tools.get().forEach(tool -> words.addAll(tool.flags()));
    words.addAll(scalacOptions.get());
    words.add(binary.fingerprint());
    return words;
  }

  Subject subject(Iterable<File> classes, Iterable<File> classPath) {
    Subject subject = new Subject();
    for (File each : classes) {
      if (each.isFile() && each.getName().matches(".*\\.(class|jar|aar)")) {
        subject.classes.add(each);
      }
      subject.addClasses(each, new ArrayList<>());
    }
    subject.tools.addAll(Compilers.withVersions(tools.get(), classPath));
    if (subject.tools.stream().anyMatch(tool -> tool.name.equals("scalac"))) {
      subject.addScalacOptions(scalacOptions.get());
      classPath.forEach(subject.inlineFrom::add);
    }
    subject.extraTools.addAll(extraTools.get());
    // A file that the user named must exist, which the binary will tell.
    subject.config = configs.getFiles().stream().filter(it -> it.isFile() || hasOwnConfig.get()).findFirst().orElse(null);
    return subject;
  }

  Runner runner(Subject subject, File scratch) {
    return new Runner(binary.get(), subject, folder, scratch);
  }

  private static List<File> inherited(Project project) {
    List<File> files = new ArrayList<>();
    for (Project each = project; each != null; each = each.getParent()) {
      files.add(new File(each.getProjectDir(), Subject.CONFIG));
    }
    return files;
  }
}
