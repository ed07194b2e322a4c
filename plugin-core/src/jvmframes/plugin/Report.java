package jvmframes.plugin;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The JSON of {@code jvmframes check}, in the words of one build tool. */
public final class Report {
  private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

  private final Json document;
  private final Runner runner;
  private final BuildTool build;

  /** The findings that the baseline does not accept. */
  private final List<Json> open;

  public Report(Output check, Runner runner, BuildTool build) {
    this.document = new Json(build.parseJson(check.stdout));
    this.runner = runner;
    this.build = build;
    open = document.objects("findings").stream().filter(it -> !"known".equals(it.text("baseline"))).collect(Collectors.toList());
  }

  public String summary() {
    return document.text("summary_line");
  }

  /** Whether the result depends on {@link Subject#inlineFrom}. */
  public boolean inlines() {
    return Boolean.TRUE.equals(document.fields.get("inlines"));
  }

  /** The findings, and then the notes. */
  public List<Finding> findings() {
    List<Finding> findings = new ArrayList<>();
    for (Json it : open) {
      String source = it.text("source");
      String path = it.text("file") != null ? it.text("file") : source != null ? source : it.text("origin");
      // The binary need not be on the user's PATH, so the help names the build's own command in its place.
      String method = it.text("explain");
      String help = method == null ? brief(it, "help") : "for the cause and a remedy, run: " + build.explainCommand(method);
      String message = brief(it, "message") + (isInJar(it) ? "\n  in: " + printable(it.text("origin")) : "") + "\n  help: " + help;
      findings.add(new Finding(locate(path), source == null ? 0 : it.number("line"), it.text("level"), it.text("rule"), message));
    }
    for (Json it : document.objects("notes")) {
      findings.add(new Finding(locate(it.text("file")), it.number("line"), "note", it.text("kind"), it.text("message")));
    }
    return findings;
  }

  /** For each remedy that the findings' help names, what to add to the build. Those that lose the least come first. */
  public List<String> advice() {
    List<Json> grave = open.stream().filter(it -> !it.text("level").equals("note")).collect(Collectors.toList());
    List<Json> large = grave.stream().filter(it -> it.text("help").contains("fix --split")).collect(Collectors.toList());
    List<String> advice = new ArrayList<>();
    if (build.howToCure() != null && large.stream().anyMatch(Report::isTooLargeForCoverage)) {
      advice.add("To cover the method and ship your classes as they are, turn on the cure by adding this " + build.howToCure());
    }
    large.removeIf(Report::isInJar);
    if (!large.isEmpty()) {
      if (build.howToFix() != null) {
        advice.add("To run `fix --split` on the classes that you test and ship, add this " + build.howToFix());
      }
      advice.add("To see where to split the source, run: " + build.explainCommand(name(large.get(0))));
    }
    for (Tool tool : runner.subject.tools) {
      Set<String> classes = new TreeSet<>();
      for (Json it : grave) {
        if (tool.name.equals(it.text("tool")) && it.text("help").contains("exclude")) {
          classes.add(it.text("class"));
        }
      }
      if (tool.excludeAdvice != null && !classes.isEmpty()) {
        advice.add(tool.excludeAdvice.text(tool.name, classes));
      }
    }
    if (advice.size() > 1) {
      advice.add(0, "One of the following is enough for each method.");
    }
    return advice;
  }

  /** The message with which the build fails. */
  public String verdict() {
    return "Correct the findings as shown above, or for now accept them with `" + build.baselineCommand() + "`";
  }

  /** The text with long lists of parameters cut. A binary that the user installed earlier may not have it. */
  private static String brief(Json finding, String field) {
    return finding.text(finding.fields.containsKey("brief_" + field) ? "brief_" + field : field);
  }

  /** {@code demo.Router.route}, for a finding or another record of a method. */
  static String name(Json method) {
    return printable(method.text("class").replace('/', '.') + "." + method.text("method"));
  }

  private static boolean isTooLargeForCoverage(Json finding) {
    return String.valueOf(finding.text("tool")).matches("jacoco|kover") && finding.text("message").contains("past 65,535");
  }

  private static boolean isInJar(Json finding) {
    return finding.text("origin").contains(".jar!");
  }

  /** Paths become absolute, like a compiler's, so that editors can follow them. */
  private String locate(String path) {
    File file = new File(path).isAbsolute() ? new File(path) : new File(runner.workingFolder, path);
    return printable(file.isFile() ? file.getPath() : path);
  }

  /** Messages arrive safe for a terminal, but paths arrive as the class file spells them. */
  private static String printable(String path) {
    StringBuilder text = new StringBuilder();
    path.codePoints().forEach(point -> {
      String character = new String(Character.toChars(point));
      text.append(UNPRINTABLE.matcher(character).matches() ? "\\" + "u{" + Integer.toHexString(point) + "}" : character);
    });
    return text.toString();
  }
}
