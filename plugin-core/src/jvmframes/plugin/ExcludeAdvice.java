package jvmframes.plugin;

import java.util.Collection;

/** The lines of a build file that keep classes from a tool. */
public final class ExcludeAdvice {
  /** How the build file spells {@code demo/Big$1}. */
  public enum Spelling {
    /** {@code demo.Big$1} */
    NAME,
    /** {@code demo.Big\$1} */
    KOTLIN_STRING,
    /** {@code demo/Big$1.class} */
    FILE
  }

  private final String place;
  private final Spelling spelling;
  private final String[] lines;

  /** A line that has the word CLASS is printed once for each class. */
  public ExcludeAdvice(String place, Spelling spelling, String... lines) {
    this.place = place;
    this.spelling = spelling;
    this.lines = lines;
  }

  String text(String tool, Collection<String> classes) {
    StringBuilder text = new StringBuilder("To keep the " + (classes.size() == 1 ? "class" : "classes"));
    text.append(" from ").append(tool).append(", and so without coverage, add this to ").append(place).append(':');
    for (String line : lines) {
      if (line.contains("CLASS")) {
        classes.forEach(name -> text.append("\n  ").append(line.replace("CLASS", spell(name))));
      } else {
        text.append("\n  ").append(line);
      }
    }
    return text.toString();
  }

  private String spell(String internalName) {
    // A class may have any name, and the lines are pasted into code. Each tool takes * as a wildcard.
    String safe = internalName.replaceAll("[^\\p{L}\\p{N}_$/-]", "*");
    if (spelling == Spelling.FILE) {
      return safe + ".class";
    }
    String name = safe.replace('/', '.');
    return spelling == Spelling.KOTLIN_STRING ? name.replace("$", "\\$") : name;
  }
}
