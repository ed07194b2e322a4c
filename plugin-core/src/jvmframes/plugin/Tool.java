package jvmframes.plugin;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** A compiler or another tool that a plugin found in the build. */
public final class Tool {
  /** As {@code jvmframes tools} lists it. */
  public final String name;

  /** Null if the build does not tell. */
  public final String version;

  /** Null for a tool that has no excludes. */
  public ExcludeAdvice excludeAdvice;

  /** Whether the build loads the agent into the JVM in which this tool runs. */
  public boolean cured;

  private final List<String> includes = new ArrayList<>();
  private final List<String> excludes = new ArrayList<>();
  private boolean hasRun;

  public Tool(String name, String version) {
    this.name = name;
    this.version = version;
  }

  /**
   * Adds one run of the tool, with its patterns in the tool's own syntax. No includes stand for all
   * classes. Only a class that every run skips is safe from the tool.
   */
  public Tool addRun(Collection<String> runIncludes, Collection<String> runExcludes) {
    if (hasRun && (includes.isEmpty() || runIncludes.isEmpty())) {
      includes.clear();
    } else {
      includes.addAll(runIncludes);
    }
    if (hasRun) {
      excludes.retainAll(runExcludes);
    } else {
      excludes.addAll(runExcludes);
    }
    hasRun = true;
    return this;
  }

  public boolean isCompiler() {
    return name.matches("scalac.*|kotlinc|groovyc");
  }

  /** All that the binary is told about the tool. */
  public List<String> flags() {
    List<String> flags = new ArrayList<>();
    flags.add((isCompiler() ? "--compiler=" : "--add-tool=") + this);
    includes.forEach(pattern -> flags.add("--tool-include=" + name + "=" + pattern));
    excludes.forEach(pattern -> flags.add("--tool-exclude=" + name + "=" + pattern));
    if (cured) {
      flags.add("--cured=" + name);
    }
    return flags;
  }

  @Override
  public String toString() {
    return version == null ? name : name + "@" + version;
  }
}
