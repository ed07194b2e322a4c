package jvmframes.gradle;

import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Property;

/** The {@code jvmframes} block of a build script. docs/gradle.md has the defaults. */
public interface JvmframesExtension {
  /** The folders or jars of the classes to check. */
  ConfigurableFileCollection getClasses();

  /** Tools to check for besides those found in the build, as NAME or NAME@VERSION. */
  ListProperty<String> getExtraTools();

  /** Whether to check the tests' dependencies too, for the coverage agents that instrument them. */
  Property<Boolean> getCheckDependencies();

  /** With false, errors become warnings. A check that could not be done still fails. */
  Property<Boolean> getFailOnFindings();

  /** Whether to load the cure into the JVMs of the tests and the compilers. */
  Property<Boolean> getCure();

  /** Whether every compile ends with {@code fix --split}. */
  Property<Boolean> getFix();

  /** {@code fix} also splits each method that has more bytes than this. */
  Property<Integer> getSplitAbove();

  RegularFileProperty getConfig();

  RegularFileProperty getBaseline();

  /** A name on the PATH, or a path from the build's root. */
  Property<String> getBinary();
}
