package jvmframes.gradle;

import jvmframes.plugin.Commands;
import jvmframes.plugin.Runner;
import org.gradle.work.DisableCachingByDefault;

/** Accepts today's findings until they get worse. The baseline is the user's file, so it is no output for Gradle to clean. */
@DisableCachingByDefault(because = "It changes a source file")
public abstract class UpdateBaselineTask extends JvmframesTask {
  @Override
  void run(Runner runner, Commands commands) {
    commands.updateBaseline();
  }
}
