package jvmframes.agent;

import java.util.Map;
import java.util.TreeMap;

/** What one method has cost in one engine, over all its runs. */
final class Cost {
  final long id;
  final MethodId method;
  final String engine;

  /** The class of the analyzer's interpreter; null for the writer. */
  final String interpreter;

  /** The same method's cost in another engine. */
  final Cost sibling;

  final Tally tally = new Tally();
  long runs;
  long merges;
  long cpuNanos;
  boolean running;

  /** Whether a run began before the agent came, so that the figures leave some work out. */
  boolean partial;

  boolean cured;
  boolean named;
  boolean sourceMapSought;

  /** Null until the method is worth listing. */
  Place place;

  /** What went wrong, by the name of its field in the event. Null while nothing has. */
  private Map<String, String> notes;

  /** The length of its code and the number of its parts, if it is too large. Otherwise 0. */
  private int codeLength;

  private int parts;

  Cost(long id, Run run, Cost sibling) {
    this.id = id;
    this.sibling = sibling;
    method = run.method;
    engine = run.engine();
    interpreter = run.interpreter();
  }

  /** Keeps the first text for each key, and tells whether this one is it. */
  boolean note(String key, String text) {
    if (notes == null) {
      notes = new TreeMap<>();
    }
    return notes.putIfAbsent(key, text) == null;
  }

  /** Keeps what became of a method that is too large, and tells whether that is new. */
  boolean noteSize(OversizedClass oversized, LongMethod method) {
    int newParts = oversized.isSplit ? method.parts : 0;
    if (codeLength == method.length && parts == newParts) {
      return false;
    }
    codeLength = method.length;
    parts = newParts;
    note("caller", oversized.caller);
    notes.put("failure", oversized.isSplit ? null : "size");
    notes.put("notSplit", oversized.obstacle);
    return true;
  }

  Json toJson() {
    Json json =
        new Json("method")
            .put("id", id)
            .put("class", method.owner)
            .put("name", method.name)
            .put("descriptor", method.descriptor)
            .put("engine", engine)
            .put("interpreter", interpreter)
            .put("runs", runs)
            .put("merges", merges)
            .put("cpuNanos", cpuNanos)
            .put("running", running)
            .put("partial", partial)
            .put("cured", cured);
    if (tally.slots > 0) {
      json.put("slots", tally.slots).put("compared", tally.compared).put("copied", tally.copied);
    }
    if (codeLength > 0) {
      json.put("codeLength", codeLength).put("parts", parts);
    }
    if (notes != null) {
      for (Map.Entry<String, String> note : notes.entrySet()) {
        json.put(note.getKey(), note.getValue());
      }
    }
    if (place != null) {
      json.put("source", place.file);
      if (place.firstLine > 0) {
        json.put("firstLine", place.firstLine).put("lastLine", place.lastLine);
      }
    }
    return json;
  }
}
