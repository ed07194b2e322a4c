package jvmframes.gradle;

import jvmframes.plugin.ExcludeAdvice;
import jvmframes.plugin.ExcludeAdvice.Spelling;
import org.gradle.api.Project;
import org.gradle.util.GradleVersion;

/** A project's build script, and the lines to paste into it. */
final class Script {
  /** Its path from the build's root. */
  final String name;

  private final boolean isKotlin;

  Script(Project project) {
    name = project.getRootDir().toPath().relativize(project.getBuildFile().toPath()).toString();
    isKotlin = name.endsWith(".kts");
  }

  String turnOn(String setting) {
    boolean assigns = !isKotlin || GradleVersion.current().compareTo(GradleVersion.version("8.2")) >= 0;
    return "jvmframes { " + setting + (assigns ? " = true" : ".set(true)") + " }";
  }

  ExcludeAdvice jacoco() {
    String line = isKotlin ? "configure<JacocoTaskExtension> { excludes = excludes.orEmpty() + \"CLASS\" }" : "jacoco.excludes += 'CLASS'";
    return advice(isKotlin ? "tasks.withType<Test>().configureEach {" : "tasks.withType(Test).configureEach {", line);
  }

  ExcludeAdvice kover() {
    return advice("kover {", "currentProject.instrumentation.excludedClasses.add(" + string() + ")");
  }

  /** Adding to a property that has no value would leave it without one. */
  ExcludeAdvice pit() {
    String old = isKotlin ? "excludedClasses.orNull.orEmpty()" : "(excludedClasses.orNull ?: [])";
    return advice("pitest {", "excludedClasses.set(" + old + " + " + string() + ")");
  }

  private String string() {
    return isKotlin ? "\"CLASS\"" : "'CLASS'";
  }

  private ExcludeAdvice advice(String block, String line) {
    return new ExcludeAdvice(name, isKotlin ? Spelling.KOTLIN_STRING : Spelling.NAME, block, "    " + line, "}");
  }
}
