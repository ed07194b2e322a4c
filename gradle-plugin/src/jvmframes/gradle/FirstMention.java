package jvmframes.gradle;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.gradle.api.services.BuildService;
import org.gradle.api.services.BuildServiceParameters;

/** Tells whether a line is new in this build, so that a hundred healthy projects with the same tools print one. */
public abstract class FirstMention implements BuildService<BuildServiceParameters.None>, Predicate<String> {
  private final Set<String> seen = ConcurrentHashMap.newKeySet();

  @Override
  public boolean test(String line) {
    return seen.add(line);
  }
}
