package jvmframes.agent;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Keeps the option that loads the agent from the processes that this JVM starts, where it could do
 * harm. A JVM does not start with it if it is to write a class archive, or if the jar is gone.
 */
public final class Launches {
  /** One for each session. They outlive it, as its option stays in the environment. */
  private static final List<Launches> GUARDS = new CopyOnWriteArrayList<>();

  private static boolean intercepts;

  private final SessionFolder folder;
  private final String program;
  private final String variable;
  private final String option;

  private Launches(SessionFolder folder, Map<String, String> settings) {
    this.folder = folder;
    program = settings.get("patcher");
    variable = settings.get("variable");
    option = settings.get("option");
  }

  static void guard(SessionFolder folder, Map<String, String> settings) {
    GUARDS.add(new Launches(folder, settings));
  }

  /** Has {@link ProcessBuilder} call {@link #starts}. Only {@link Agent} calls it, under its lock. */
  static void intercept(Instrumentation instrumentation) throws UnmodifiableClassException {
    if (!intercepts) {
      intercepts = true;
      ProcessBuilderPatch patch = new ProcessBuilderPatch();
      instrumentation.addTransformer(patch, true);
      // The class is loaded now, since the JVM shows an agent no class that its own transformer loads.
      Class<?> builder = ProcessBuilder.class;
      if (!patch.hasSeenClass) {
        instrumentation.retransformClasses(builder);
      }
    }
  }

  /** At the start of {@code ProcessBuilder.start}. The environment is null if it is the JVM's own. */
  public static void starts(ProcessBuilder builder, Map<String, String> environment) {
    try {
      for (Launches guard : GUARDS) {
        if (builder.command().get(0).equals(guard.program)) {
          return;
        }
      }
      for (Launches guard : GUARDS) {
        guard.vet(builder, environment);
      }
    } catch (Throwable fault) {
      // The process starts as it would have, and any fault of its own is the builder's to report.
    }
  }

  private void vet(ProcessBuilder builder, Map<String, String> environment) throws IOException {
    String options = environment == null ? System.getenv(variable) : environment.get(variable);
    if (options != null
        && options.contains(option)
        && (!folder.exists() || Patcher.rulesOutAgent(program, builder, environment))) {
      String others = builder.environment().remove(variable).replace(option, "").trim();
      if (!others.isEmpty()) {
        builder.environment().put(variable, others);
      }
    }
  }
}
