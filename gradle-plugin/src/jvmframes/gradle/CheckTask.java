package jvmframes.gradle;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.function.Predicate;
import jvmframes.plugin.Commands;
import jvmframes.plugin.Failure;
import jvmframes.plugin.Output;
import jvmframes.plugin.Report;
import jvmframes.plugin.Runner;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.logging.LogLevel;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.Internal;
import org.gradle.api.tasks.OutputFile;
import org.gradle.work.DisableCachingByDefault;

/** Fails the build on a method that will stall or break one of its tools. */
@DisableCachingByDefault(because = "Its report has absolute paths")
public abstract class CheckTask extends JvmframesTask {
  @Input
  public abstract Property<Boolean> getFailOnFindings();

  /** The JSON of {@code jvmframes check}. */
  @OutputFile
  public abstract RegularFileProperty getReport();

  /** A {@link FirstMention}, which may belong to another project's copy of the plugin. */
  @Internal
  protected abstract Property<Object> getFirstMention();

  @Override
  void run(Runner runner, Commands commands) {
    Output output = runner.check();
    try {
      Files.write(getReport().get().getAsFile().toPath(), output.stdout.getBytes(UTF_8));
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    Report report = commands.show(output, getFailOnFindings().get());
    String tools = runner.subject.describeTools();
    @SuppressWarnings("unchecked")
    boolean isNews = ((Predicate<String>) getFirstMention().get()).test(tools) || !report.findings().isEmpty();
    getLogger().log(isNews ? LogLevel.LIFECYCLE : LogLevel.INFO, "jvmframes: " + tools + " " + report.summary());
    if (output.foundSomething() && getFailOnFindings().get()) {
      throw new Failure(report.verdict());
    }
  }

  @Override
  void runWithoutClasses() {
    getReport().get().getAsFile().delete();
  }
}
