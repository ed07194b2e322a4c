package jvmframes.maven;

import com.google.gson.Gson;
import java.util.Map;
import jvmframes.plugin.BuildTool;
import jvmframes.plugin.Platform;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.plugin.logging.Log;
import org.apache.maven.project.MavenProject;

/** Maven's log, and its words for what a user can do about a finding. */
final class Maven implements BuildTool {
  private final Log log;
  private final String selection;
  private final boolean fixes;
  private final boolean cures;

  Maven(Log log, MavenSession session, MavenProject project, boolean fixes, boolean cures) {
    this.log = log;
    this.selection = session.getAllProjects().size() > 1 ? " -pl :" + project.getArtifactId() : "";
    this.fixes = fixes;
    this.cures = cures;
  }

  @Override
  public Map<?, ?> parseJson(String json) {
    return new Gson().fromJson(json, Map.class);
  }

  @Override
  public void log(String level, String message) {
    if (level.equals("error")) {
      log.error(message);
    } else if (level.equals("warning")) {
      log.warn(message);
    } else {
      log.info(message);
    }
  }

  @Override
  public String explainCommand(String method) {
    return "mvn jvmframes:explain" + selection + " " + Platform.quoted("-Djvmframes.method=" + method);
  }

  @Override
  public String baselineCommand() {
    return "mvn process-classes jvmframes:baseline";
  }

  @Override
  public String howToFix() {
    return fixes ? null : "to jvmframes-maven-plugin, above <goal>check</goal>:\n  <goal>fix</goal>";
  }

  @Override
  public String howToCure() {
    return cures ? null : "to jvmframes-maven-plugin, above <goal>check</goal>:\n  <goal>prepare-agent</goal>";
  }
}
