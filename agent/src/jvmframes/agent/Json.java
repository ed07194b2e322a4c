package jvmframes.agent;

import java.util.BitSet;

/** One event for {@code jvmframes watch}, as a line of JSON. */
final class Json {
  private final StringBuilder text = new StringBuilder();

  Json(String event) {
    text.append("{\"event\":\"").append(event).append('"');
  }

  Json put(String key, long value) {
    key(key).append(value);
    return this;
  }

  Json put(String key, boolean value) {
    key(key).append(value);
    return this;
  }

  /** As ranges, each with its first number and the one after its last. */
  Json put(String key, BitSet numbers) {
    key(key).append('[');
    for (int start = numbers.nextSetBit(0), end = 0; start >= 0; start = numbers.nextSetBit(end)) {
      text.append(end == 0 ? "[" : ",[");
      end = numbers.nextClearBit(start);
      text.append(start).append(',').append(end).append(']');
    }
    text.append(']');
    return this;
  }

  /** Leaves out a value that is null. */
  Json put(String key, String value) {
    if (value != null) {
      key(key).append('"');
      for (char c : value.toCharArray()) {
        if (c < ' ' || c == '"' || c == '\\') {
          text.append("\\u00").append(Character.forDigit(c / 16, 16)).append(Character.forDigit(c % 16, 16));
        } else {
          text.append(c);
        }
      }
      text.append('"');
    }
    return this;
  }

  String line() {
    return text + "}\n";
  }

  private StringBuilder key(String key) {
    return text.append(",\"").append(key).append("\":");
  }
}
