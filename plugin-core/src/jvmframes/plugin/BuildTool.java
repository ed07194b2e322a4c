package jvmframes.plugin;

import java.util.Map;

/** What differs between Maven, Gradle and sbt when a result is shown. */
public interface BuildTool {
  /** Gives maps, lists, strings, numbers and booleans, by whichever library the build tool has at hand. */
  Map<?, ?> parseJson(String json);

  /** The level is that of a finding: {@code error}, {@code warning} or {@code note}. */
  void log(String level, String message);

  /** The command that explains a method. */
  String explainCommand(String method);

  /** The command that accepts the findings. */
  String baselineCommand();

  /** Where and what to add so that the build runs {@code fix}, or null if it does already. */
  String howToFix();

  /** The same for the cure. */
  String howToCure();
}
