package jvmframes.gradle;

import groovy.lang.MissingPropertyException;
import java.io.File;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import jvmframes.plugin.Compilers;
import org.codehaus.groovy.runtime.InvokerHelper;
import org.gradle.api.provider.Provider;

/** Reads the objects of other plugins by name, as their classes may be in another loader and of any release. */
final class Foreign {
  private Foreign() {}

  /** The value at the end of a chain of properties, or null if there is none. */
  static Object get(Object owner, String... properties) {
    Object value = owner;
    for (String property : properties) {
      try {
        value = value == null ? null : InvokerHelper.getProperty(value, property);
      } catch (MissingPropertyException otherRelease) {
        return null;
      }
      value = value instanceof Provider ? ((Provider<?>) value).getOrNull() : value;
    }
    return value;
  }

  static String text(Object owner, String... properties) {
    Object value = get(owner, properties);
    return value == null ? null : value.toString();
  }

  static boolean isTrue(Object owner, String... properties) {
    return Boolean.TRUE.equals(get(owner, properties));
  }

  /** Groovy scripts put other things than strings into lists of strings. */
  static List<String> list(Object owner, String... properties) {
    List<String> items = new ArrayList<>();
    Object value = get(owner, properties);
    if (value instanceof Iterable) {
      ((Iterable<?>) value).forEach(item -> items.add(String.valueOf(item)));
    }
    return items;
  }

  /** Gradle does not tell a plugin's version, but the name of its jar does. */
  static String version(Object plugin) {
    CodeSource source = plugin.getClass().getProtectionDomain().getCodeSource();
    return source == null ? null : Compilers.version(Collections.singleton(new File(source.getLocation().getPath())), "\\D+");
  }
}
