package jvmframes.agent;

/**
 * Only in the jar from {@code jvmframes agent}, which fills in the digits. It is a class because Java
 * code cannot open a jar whose path has a letter that the locale lacks, while the JVM can.
 */
final class JarSettings {
  private JarSettings() {}

  static long cureAfter() {
    return Long.parseLong("0000000000000000000");
  }
}
