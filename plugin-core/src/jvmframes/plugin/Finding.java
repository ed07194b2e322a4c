package jvmframes.plugin;

/** A finding, or a note on the configuration or the baseline. */
public final class Finding {
  /** Absolute if the file exists, and safe for a terminal. */
  public final String path;

  /** Zero if it is not known. */
  public final int line;

  public final String level;
  public final String rule;

  /** This includes the line of help. */
  public final String message;

  public Finding(String path, int line, String level, String rule, String message) {
    this.path = path;
    this.line = line;
    this.level = level;
    this.rule = rule;
    this.message = message;
  }

  @Override
  public String toString() {
    return path + (line > 0 ? ":" + line : "") + ": " + level + "[" + rule + "]: " + message;
  }
}
