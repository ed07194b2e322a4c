package jvmframes.agent;

import java.util.BitSet;

/** Where a method is in its source. The lines are 0 if it has none. */
final class Place {
  /** Only the writer knows it. */
  String file;

  int firstLine;
  int lastLine;
  final BitSet lines = new BitSet();

  void include(int line) {
    // A tool's tree can hold any number, but a class file only 16 bits.
    if (line > 0 && line <= 0xFFFF) {
      lines.set(line);
      firstLine = firstLine == 0 ? line : Math.min(firstLine, line);
      lastLine = Math.max(lastLine, line);
    }
  }
}
