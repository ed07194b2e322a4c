package jvmframes.gradle;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import jvmframes.plugin.Tool;
import org.gradle.api.Plugin;
import org.gradle.api.Project;
import org.gradle.api.Task;
import org.gradle.api.tasks.testing.Test;
import org.gradle.testing.jacoco.plugins.JacocoPluginExtension;
import org.gradle.testing.jacoco.plugins.JacocoTaskExtension;

/** Reads from a configured project which tools will work on its classes. */
final class ToolFinder {
  private final Project project;
  private final Script script;
  private final boolean cures;

  ToolFinder(Project project, boolean cures) {
    this.project = project;
    this.script = new Script(project);
    this.cures = cures;
  }

  List<Tool> all() {
    List<Tool> tools = new ArrayList<>(Arrays.asList(compiler("scala", "scalac"), compiler("groovy", "groovyc"), kotlinc()));
    Tool jacoco = jacoco();
    Tool kover = kover(jacoco);
    tools.addAll(Arrays.asList(jacoco, kover == jacoco ? null : kover));
    tools.removeIf(Objects::isNull);
    tools.forEach(tool -> tool.cured = cures);
    tools.addAll(Arrays.asList(pit(), shadow()));
    tools.removeIf(Objects::isNull);
    return tools;
  }

  List<String> scalacOptions() {
    Object options = Foreign.get(project.getTasks().findByName("compileScala"), "scalaCompileOptions");
    List<String> flags = Foreign.list(options, "additionalParameters");
    if (Foreign.isTrue(options, "optimize")) {
      flags.add("-optimise");
    }
    return flags;
  }

  /** Its version comes from the class path, which may not be resolved yet. */
  private Tool compiler(String pluginId, String name) {
    return plugin(pluginId) == null ? null : new Tool(name, null);
  }

  private Tool kotlinc() {
    Plugin<?> kotlin = plugin("org.jetbrains.kotlin.jvm", "org.jetbrains.kotlin.multiplatform", "org.jetbrains.kotlin.android");
    if (kotlin == null) {
      return null;
    }
    String chosen = Foreign.text(project.getExtensions().findByName("kotlin"), "compilerVersion");
    return new Tool("kotlinc", chosen != null ? chosen : Foreign.text(kotlin, "pluginVersion"));
  }

  private Tool jacoco() {
    JacocoPluginExtension jacoco = project.getExtensions().findByType(JacocoPluginExtension.class);
    Tool tool = null;
    for (Test test : jacoco == null ? new ArrayList<Test>() : tests()) {
      JacocoTaskExtension agent = test.getExtensions().findByType(JacocoTaskExtension.class);
      if (agent != null && agent.isEnabled()) {
        tool = tool != null ? tool : new Tool("jacoco", jacoco.getToolVersion());
        tool.addRun(Foreign.list(agent, "includes"), Foreign.list(agent, "excludes")).excludeAdvice = script.jacoco();
      }
    }
    return tool;
  }

  /** Kover can run JaCoCo's agent in place of its own, which is then one more run of {@code jacoco}. */
  private Tool kover(Tool jacoco) {
    Plugin<?> plugin = plugin("org.jetbrains.kotlinx.kover");
    Object kover = plugin == null ? null : project.getExtensions().findByName("kover");
    Object settings = Foreign.get(kover, "currentProject", "instrumentation");
    List<String> skipped = Foreign.list(settings, "disabledForTestTasks");
    // Only an internal property tells whether disable() was called.
    boolean isOff = Foreign.isTrue(kover, "koverDisabled$kover_gradle_plugin") || Foreign.isTrue(settings, "disabledForAll");
    if (kover == null || isOff || tests().stream().allMatch(test -> skipped.contains(test.getName()))) {
      return null;
    }
    Tool tool =
        !Foreign.isTrue(kover, "useJacoco")
            ? new Tool("kover", Foreign.version(plugin))
            : jacoco != null ? jacoco : new Tool("jacoco", Foreign.text(kover, "jacocoVersion"));
    tool.addRun(Foreign.list(settings, "includedClasses"), Foreign.list(settings, "excludedClasses")).excludeAdvice = script.kover();
    return tool;
  }

  private Tool pit() {
    Task task = plugin("info.solidsoft.pitest") == null ? null : project.getTasks().findByName("pitest");
    if (task == null || !task.getEnabled()) {
      return null;
    }
    Tool tool = new Tool("pit", Foreign.text(project.getExtensions().findByName("pitest"), "pitestVersion"));
    tool.addRun(Foreign.list(task, "targetClasses"), Foreign.list(task, "excludedClasses")).excludeAdvice = script.pit();
    return tool;
  }

  /** Without a relocation, Shadow has no name to change. */
  private Tool shadow() {
    Plugin<?> plugin = plugin("com.gradleup.shadow", "com.github.johnrengelman.shadow", "io.github.goooler.shadow");
    Task jar = plugin == null ? null : project.getTasks().findByName("shadowJar");
    boolean relocates =
        !Foreign.list(jar, "relocators").isEmpty() || Foreign.isTrue(jar, "enableAutoRelocation") || Foreign.isTrue(jar, "enableRelocation");
    if (!relocates || !jar.getEnabled()) {
      return null;
    }
    return new Tool("shadow", Foreign.version(plugin)).addRun(Foreign.list(jar, "includes"), Foreign.list(jar, "excludes"));
  }

  private List<Test> tests() {
    return new ArrayList<>(project.getTasks().withType(Test.class)).stream().filter(Test::getEnabled).collect(Collectors.toList());
  }

  private Plugin<?> plugin(String... ids) {
    for (String id : ids) {
      if (project.getPluginManager().hasPlugin(id)) {
        return project.getPlugins().findPlugin(id);
      }
    }
    return null;
  }
}
