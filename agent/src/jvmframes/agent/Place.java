package jvmframes.agent;

/** Where a method is in its source. The lines are 0 if it has none. */
final class Place {
  /** Only the writer knows it. */
  String file;

  int firstLine;
  int lastLine;

  void include(int line) {
    if (line > 0) {
      firstLine = firstLine == 0 ? line : Math.min(firstLine, line);
      lastLine = Math.max(lastLine, line);
    }
  }
}
