package jvmframes.maven;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.maven.model.Plugin;
import org.apache.maven.model.PluginExecution;
import org.codehaus.plexus.component.configurator.expression.ExpressionEvaluationException;
import org.codehaus.plexus.component.configurator.expression.ExpressionEvaluator;
import org.codehaus.plexus.util.xml.Xpp3Dom;

/** The parameters of one run of another plugin, read as Maven would give them to it. */
final class Execution {
  private final Plugin plugin;

  /** Null for a run from the command line. */
  private final PluginExecution execution;

  private final ExpressionEvaluator evaluator;

  Execution(Plugin plugin, PluginExecution execution, ExpressionEvaluator evaluator) {
    this.plugin = plugin;
    this.execution = execution;
    this.evaluator = evaluator;
  }

  String version() {
    return plugin.getVersion();
  }

  /** Null if the goal's default holds. */
  String phase() {
    return execution == null ? null : execution.getPhase();
  }

  /** The element that sets a parameter, or null. Maven has merged the plugin's configuration into each execution's. */
  Xpp3Dom element(String parameter) {
    return child(execution == null ? plugin.getConfiguration() : execution.getConfiguration(), parameter);
  }

  /** The parameter, or else the property that stands in for it, or else null. */
  String value(String parameter, String property) {
    Xpp3Dom element = element(parameter);
    return evaluate(element != null ? element.getValue() : property != null ? "${" + property + "}" : null);
  }

  boolean isSet(String parameter, String property) {
    return Boolean.parseBoolean(value(parameter, property));
  }

  /** Maven takes either elements or text with commas for a list. */
  List<String> list(String parameter, String property) {
    Xpp3Dom element = element(parameter);
    if (element != null && element.getChildCount() > 0) {
      return values(element);
    }
    String text = value(parameter, property);
    return text == null ? new ArrayList<>() : new ArrayList<>(Arrays.asList(text.split(",")));
  }

  List<String> values(Xpp3Dom list) {
    List<String> values = new ArrayList<>();
    for (Xpp3Dom item : list == null ? new Xpp3Dom[0] : list.getChildren()) {
      values.add(evaluate(item.getValue()));
    }
    values.removeIf(Objects::isNull);
    return values;
  }

  boolean mentions(String parameter, String text) {
    return String.valueOf(element(parameter)).contains(text);
  }

  /** Names the configuration that decides a parameter. An execution's own list replaces the plugin's. */
  String owner(String parameter) {
    boolean isInherited = Objects.equals(element(parameter), child(plugin.getConfiguration(), parameter));
    return isInherited ? plugin.getArtifactId() : "the execution \"" + execution.getId() + "\" of " + plugin.getArtifactId();
  }

  private static Xpp3Dom child(Object configuration, String name) {
    return configuration == null ? null : ((Xpp3Dom) configuration).getChild(name);
  }

  private String evaluate(String text) {
    try {
      Object value = evaluator.evaluate(text);
      return value == null || value.toString().isEmpty() ? null : value.toString();
    } catch (ExpressionEvaluationException error) {
      // The plugin that owns the text will report it.
      return null;
    }
  }
}
