package jvmframes.gradle;

import jvmframes.plugin.Commands;
import jvmframes.plugin.Runner;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.Optional;
import org.gradle.api.tasks.options.Option;
import org.gradle.work.DisableCachingByDefault;

/** Says why a method is costly or too large, and what to do about it. */
@DisableCachingByDefault(because = "It only prints")
public abstract class ExplainTask extends JvmframesTask {
  @Input
  @Optional
  @Option(option = "method", description = "The method, such as Router.route. By default, the worst.")
  public abstract Property<String> getMethod();

  @Override
  void run(Runner runner, Commands commands) {
    commands.explain(getMethod().getOrNull());
  }
}
