package jvmframes.gradle;

import java.io.File;
import java.net.URL;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import jvmframes.plugin.Binary;
import jvmframes.plugin.Platform;
import org.gradle.api.Project;
import org.gradle.api.provider.Provider;

/**
 * Finds the binary, and can be kept in the configuration cache. The published ones are in the
 * plugin's own jar, because a plugin cannot reach the repositories that it came from.
 */
final class BinarySource {
  private static final String SETTING = "jvmframes.binary=/path/to/jvmframes in gradle.properties";

  /** By the cache's folder, so that a daemon reads the jar only once. */
  private static final Map<File, Binary> PUBLISHED = new ConcurrentHashMap<>();

  private final Provider<String> name;
  private final File root;
  private final File cache;

  BinarySource(Project project, Provider<String> name) {
    this.name = name;
    root = project.getRootDir();
    cache = new File(project.getGradle().getGradleUserHomeDir(), "caches/jvmframes");
  }

  Binary get() {
    if (name.isPresent()) {
      return Binary.installed(name.get(), root, cache, SETTING);
    }
    URL published = BinarySource.class.getResource("binaries/" + Platform.classifier() + ".exe");
    if (published == null) {
      throw Binary.missing("This build of the plugin has no jvmframes binary for " + Platform.classifier(), SETTING);
    }
    return PUBLISHED.computeIfAbsent(cache, key -> Binary.published(published, cache, SETTING));
  }

  /** For up-to-date checks. Gradle already knows when the plugin's jar changes. */
  String fingerprint() {
    return name.isPresent() ? get().digest() : "published";
  }
}
