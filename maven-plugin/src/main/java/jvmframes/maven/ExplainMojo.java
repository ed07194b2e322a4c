package jvmframes.maven;

import jvmframes.plugin.BuildTool;
import jvmframes.plugin.Commands;
import jvmframes.plugin.Runner;
import org.apache.maven.plugins.annotations.Mojo;
import org.apache.maven.plugins.annotations.Parameter;

/** Says why a compiled method is costly or too large, and what to do about it. */
@Mojo(name = "explain", threadSafe = true)
public final class ExplainMojo extends ClassesMojo {
  /** The method, such as Router.route. By default, the worst. */
  @Parameter(property = "jvmframes.method")
  private String method;

  @Override
  void run(Runner runner, BuildTool maven) {
    new Commands(runner, maven).explain(method);
  }
}
