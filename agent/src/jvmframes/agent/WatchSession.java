package jvmframes.agent;

import java.io.File;
import java.io.IOException;
import java.util.Map;

/**
 * Reports to a running {@code jvmframes watch}. The session is over when that removes its folder.
 *
 * <p>Nothing is read from ASM's objects while the lock is held: that can load classes, and another
 * thread may be running ASM while it holds a class loader's lock.
 */
final class WatchSession extends Session {
  private final SessionFolder folder;
  private final boolean saves;
  private final Ledger ledger;
  private final SourceMaps sourceMaps = new SourceMaps();
  private int copies;

  private WatchSession(Map<String, String> settings, SessionFolder folder) {
    super(settings.get("patcher"), number(settings, "cureAfter"));
    this.folder = folder;
    saves = Boolean.parseBoolean(settings.get("save"));
    ledger = new Ledger(Long.parseLong(settings.get("nameAfter")), number(settings, "tallyFrom"));
    Launches.guard(folder, settings);
  }

  private static long number(Map<String, String> settings, String key) {
    return settings.containsKey(key) ? Long.parseLong(settings.get(key)) : NEVER;
  }

  /** Null if the session is over, or is another user's. */
  static Session open(File folder) {
    try {
      Map<String, String> settings = SessionFolder.readSettings(folder);
      return new WatchSession(settings, new SessionFolder(folder));
    } catch (IOException unreadable) {
      return null;
    }
  }

  @Override
  boolean tallies() {
    return ledger.tallies();
  }

  @Override
  void worked(Run run, Work work) {
    Cost cost;
    boolean slow;
    boolean needsPlace;
    boolean named;
    synchronized (this) {
      cost = ledger.add(run, work);
      slow = ledger.turnsSlow(cost);
      needsPlace = cost.place == null && ledger.isListed(cost);
      named = ledger.isNamed(cost.method);
    }
    if (named) {
      seekSourceMap(cost, run);
    }
    if (slow) {
      announce("slow", cost, run);
    } else if (needsPlace) {
      Place place = run.place();
      synchronized (this) {
        cost.place = place;
      }
    }
  }

  @Override
  void cured(Run run) {
    Cost cost;
    synchronized (this) {
      cost = ledger.costOf(run);
      if (cost.cured) {
        return;
      }
      cost.cured = true;
    }
    announce("cured", cost, run);
  }

  @Override
  void notCured(Run run, String reason) {
    announceOnce("notCured", run, "notCured", reason);
  }

  @Override
  void unsettled(Run run, String reason) {
    announceOnce("unsettled", run, "unsettled", reason);
  }

  @Override
  void failed(Run run, String failure) {
    // One exception passes through several of the writer's methods.
    announceOnce("failed", run, "failure", failure);
  }

  @Override
  void oversized(OversizedClass oversized) {
    String copy = null;
    for (LongMethod method : oversized.methods) {
      if (!oversized.concerns(method)) {
        continue;
      }
      Run run = new WriterRun(method.writer, false);
      Place place = run.place();
      synchronized (this) {
        Cost cost = ledger.costOf(run);
        if (cost.noteSize(oversized, method)) {
          if (copy == null && oversized.copy != null) {
            copy = folder.writeCopy(copies++ + ".oversized", oversized.copy);
          }
          cost.named = true;
          cost.place = place;
          folder.write(cost.toJson().put("news", oversized.isSplit ? "split" : "failed").put("oversized", copy).line());
        }
      }
    }
  }

  @Override
  void widened(Run run) {
    synchronized (this) {
      ledger.costOf(run).cured = true;
    }
    announceOnce("widened", run, "widened", "yes");
  }

  @Override
  void poolIsFull(String className, int constants, String description) {
    Json event = new Json("poolIsFull").put("class", className).put("constants", constants);
    folder.write(event.put("description", description).line());
  }

  @Override
  void refusedWithoutAsm(String compiler) {
    folder.write(new Json("refusedWithoutAsm").put("compiler", compiler).line());
  }

  @Override
  void leftAlone(String className, String reason) {
    folder.write(new Json("leftAlone").put("class", className).put("reason", reason).line());
  }

  @Override
  boolean flush(boolean jvmEnds) {
    String maps = sourceMaps.takeArrivals(jvmEnds);
    synchronized (this) {
      folder.write(ledger.takeChanges() + maps + (jvmEnds ? new Json("ended").line() : ""));
    }
    return folder.exists();
  }

  private void announceOnce(String news, Run run, String key, String text) {
    Cost cost = note(run, key, text);
    if (cost != null) {
      announce(news, cost, run);
    }
  }

  /** The run's cost with the new note, or null if it has such a note already. */
  private synchronized Cost note(Run run, String key, String text) {
    Cost cost = ledger.costOf(run);
    return cost.note(key, text) ? cost : null;
  }

  private void announce(String news, Cost cost, Run run) {
    Place place = run.place();
    seekSourceMap(cost, run);
    boolean first;
    synchronized (this) {
      first = !cost.named;
      cost.named = true;
      cost.place = place;
      Json event = cost.toJson().put("news", news).put("lines", place.lines);
      // The method's cost in the other engines must be known by then.
      folder.write(ledger.takeChanges() + event.put("awaitsSourceMap", SourceMaps.comesLate(run)).line());
    }
    if (first && saves) {
      save(cost, run.copy());
    }
  }

  private void seekSourceMap(Cost cost, Run run) {
    synchronized (this) {
      if (cost.sourceMapSought) {
        return;
      }
      cost.sourceMapSought = true;
    }
    folder.write(sourceMaps.seek(run));
  }

  private synchronized void save(Cost cost, byte[] classFile) {
    String name = classFile == null ? null : folder.writeCopy(copies++ + ".class", classFile);
    if (name != null) {
      folder.write(cost.toJson().put("copy", name).line());
    }
  }
}
