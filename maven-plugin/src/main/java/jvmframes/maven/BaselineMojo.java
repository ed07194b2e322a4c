package jvmframes.maven;

import jvmframes.plugin.BuildTool;
import jvmframes.plugin.Commands;
import jvmframes.plugin.Runner;
import org.apache.maven.plugins.annotations.Mojo;

/** Accepts the findings in the compiled classes until they get worse. */
@Mojo(name = "baseline", threadSafe = true)
public final class BaselineMojo extends ClassesMojo {
  @Override
  void run(Runner runner, BuildTool maven) {
    new Commands(runner, maven).updateBaseline();
  }
}
