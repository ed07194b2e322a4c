package jvmframes.maven;

import static java.util.Collections.emptyList;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import jvmframes.plugin.ExcludeAdvice;
import jvmframes.plugin.ExcludeAdvice.Spelling;
import jvmframes.plugin.Failure;
import jvmframes.plugin.Tool;
import org.codehaus.plexus.util.xml.Xpp3Dom;

/** Reads from the POM which tools will work on the module's classes. */
final class ToolFinder {
  static final String[] JACOCO_AGENTS = {"prepare-agent", "prepare-agent-integration"};

  private final Pom pom;
  private final boolean cures;

  ToolFinder(Pom pom, boolean cures) {
    this.pom = pom;
    this.cures = cures;
  }

  List<Tool> compilers() {
    List<Tool> tools = new ArrayList<>();
    for (Compile compile : Compile.all(pom)) {
      Tool tool = new Tool(compile.tool, compile.version);
      tool.cured = cures && compile.missing == null;
      tools.add(tool);
    }
    return tools;
  }

  List<String> scalacOptions() {
    Execution scala = pom.executionsOrDefault(Pom.SCALA, "compile").get(0);
    List<String> options = scala.list("args", null);
    String added = scala.value("addScalacArgs", "addScalacArgs");
    if (added != null) {
      options.addAll(Arrays.asList(added.split("\\|")));
    }
    return options;
  }

  /** Those that run after the compilers. */
  List<Tool> laterTools() {
    List<Tool> tools = new ArrayList<>(Arrays.asList(jacoco(), kover(), pit(), shade()));
    tools.removeIf(Objects::isNull);
    return tools;
  }

  private Tool jacoco() {
    Tool tool = null;
    for (Execution run : unskipped(pom.executionsOrDefault(Pom.JACOCO, JACOCO_AGENTS), "jacoco.skip")) {
      tool = tool != null ? tool : tool("jacoco", run, "excludes", "exclude", Spelling.NAME);
      tool.addRun(run.list("includes", null), run.list("excludes", null)).cured = cures;
    }
    for (Execution run : unskipped(pom.executions(Pom.JACOCO, "instrument"), "jacoco.skip")) {
      if ((run.phase() == null || run.phase().equals("process-classes")) && pom.isBefore(Pom.JACOCO, Pom.JVMFRAMES)) {
        throw new Failure("JaCoCo's goal instrument changes the classes first. Move jvmframes-maven-plugin above jacoco-maven-plugin");
      }
      tool = tool != null ? tool : tool("jacoco", run, "excludes", "exclude", Spelling.FILE);
      tool.addRun(asAgentPatterns(run.list("includes", null)), asAgentPatterns(run.list("excludes", null))).cured = cures;
    }
    return tool;
  }

  /** The goal {@code instrument} matches files as Ant does, and the binary takes the agent's patterns for classes. */
  private static List<String> asAgentPatterns(List<String> filePatterns) {
    List<String> patterns = new ArrayList<>();
    for (String file : filePatterns) {
      String name = file.replaceFirst("\\.(class|\\*)$", "").replaceFirst("/$", "/*");
      patterns.add(name);
      // In Ant's patterns this also stands for no folder at all.
      patterns.add(name.replace("**/", ""));
    }
    return patterns;
  }

  private Tool kover() {
    Tool tool = null;
    for (Execution run : unskipped(pom.executionsOrDefault(Pom.KOVER, "instrumentation"), "kover.skip")) {
      tool = tool != null ? tool : tool("kover", run, "uninstrumentedClasses", "uninstrumentedClass", Spelling.NAME);
      tool.addRun(emptyList(), run.list("uninstrumentedClasses", null)).cured = cures;
    }
    return tool;
  }

  private Tool pit() {
    Tool tool = null;
    for (Execution run : unskipped(pom.executionsOrDefault(Pom.PIT, "mutationCoverage", "scmMutationCoverage"), "skipPitest")) {
      tool = tool != null ? tool : tool("pit", run, "excludedClasses", "param", Spelling.NAME);
      tool.addRun(run.list("targetClasses", "targetClasses"), run.list("excludedClasses", "excludedClasses"));
    }
    return tool;
  }

  /** Without a relocation, shading copies classes as they are. */
  private Tool shade() {
    Tool tool = null;
    for (Execution run : unskipped(pom.executionsOrDefault(Pom.SHADE, "shade"), null)) {
      if (run.element("relocations") == null || run.element("relocations").getChildCount() == 0) {
        continue;
      }
      List<String> includes = new ArrayList<>();
      List<String> excludes = new ArrayList<>();
      for (Xpp3Dom filter : run.element("filters") == null ? new Xpp3Dom[0] : run.element("filters").getChildren()) {
        if (filter.getChild("artifact") != null && isThisModule(filter.getChild("artifact").getValue())) {
          includes.addAll(run.values(filter.getChild("includes")));
          excludes.addAll(run.values(filter.getChild("excludes")));
        }
      }
      tool = (tool != null ? tool : new Tool("shade", run.version())).addRun(includes, excludes);
    }
    return tool;
  }

  /** The pattern is GROUP:ARTIFACT with wildcards, or only its start. */
  private boolean isThisModule(String pattern) {
    String regex = ("\\Q" + pattern + "\\E").replace("*", "\\E[^:]*\\Q").replace("?", "\\E[^:]\\Q");
    return (pom.project.getGroupId() + ":" + pom.project.getArtifactId() + ":jar:").matches(regex + "(:.*)?");
  }

  private static List<Execution> unskipped(List<Execution> runs, String property) {
    runs.removeIf(run -> run.isSet("skip", property));
    return runs;
  }

  /** {@code list} is the parameter that has the tool's excludes, and {@code item} the usual name of its elements. */
  private static Tool tool(String name, Execution run, String list, String item, Spelling spelling) {
    Tool tool = new Tool(name, run.version());
    String line = "<" + item + ">CLASS</" + item + ">";
    tool.excludeAdvice =
        run.element(list) != null
            ? new ExcludeAdvice("the <" + list + "> of " + run.owner(list), spelling, line)
            : new ExcludeAdvice("the <configuration> of " + run.owner(list), spelling, "<" + list + ">", "  " + line, "</" + list + ">");
    return tool;
  }
}
