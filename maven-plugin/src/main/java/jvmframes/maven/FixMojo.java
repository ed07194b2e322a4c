package jvmframes.maven;

import jvmframes.plugin.BuildTool;
import jvmframes.plugin.Fix;
import jvmframes.plugin.Runner;
import org.apache.maven.plugins.annotations.LifecyclePhase;
import org.apache.maven.plugins.annotations.Mojo;
import org.apache.maven.plugins.annotations.Parameter;

/** Rewrites or splits the compiled methods that a later tool would stall or fail on. */
@Mojo(name = "fix", defaultPhase = LifecyclePhase.PROCESS_CLASSES, threadSafe = true)
public final class FixMojo extends ClassesMojo {
  /** Also split each method that has more bytes than this. HotSpot compiles none over 8000. */
  @Parameter(property = "jvmframes.splitAbove", defaultValue = "0")
  private int splitAbove;

  @Override
  void run(Runner runner, BuildTool maven) {
    boolean hasZinc = runner.subject.tools.stream().anyMatch(tool -> tool.name.equals("scalac"));
    if (!fix().run(runner, maven, splitAbove).isEmpty() && hasZinc && !isBound("restore")) {
      getLog().warn("scala-maven-plugin will compile the changed classes again in each build, unless you add <goal>restore</goal>.");
    }
  }
}
