package jvmframes.agent;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;

/**
 * Reports to a running {@code jvmframes watch}, as lines of JSON in a file of this JVM's own in the
 * session's folder. The session is over when {@code watch} removes the folder.
 *
 * <p>Nothing is read from ASM's objects while the lock is held: that can load classes, and another
 * thread may be running ASM while it holds a class loader's lock.
 */
final class WatchSession extends Session {
  private final File settingsFile;
  private final File log;
  private final boolean saves;
  private final Ledger ledger;

  private WatchSession(Map<String, String> settings, File settingsFile, File log) {
    super(settings);
    this.settingsFile = settingsFile;
    this.log = log;
    saves = Boolean.parseBoolean(settings.get("save"));
    ledger = new Ledger(Long.parseLong(settings.get("nameAfter")));
  }

  /** Null if the session is over, as it is for the JVMs that a daemon starts later. */
  static Session open(File folder) {
    try {
      File settingsFile = new File(folder, "settings");
      Map<String, String> settings = readSettings(new FileInputStream(settingsFile));
      File log;
      do {
        log = new File(folder, System.nanoTime() + ".log");
      } while (!log.createNewFile());
      return new WatchSession(settings, settingsFile, log);
    } catch (IOException over) {
      return null;
    }
  }

  @Override
  void worked(Run run, Work work) {
    Cost cost;
    boolean slow;
    boolean needsPlace;
    synchronized (this) {
      cost = ledger.add(run, work);
      slow = ledger.turnsSlow(cost);
      needsPlace = cost.place == null && ledger.isListed(cost);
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
    Cost cost;
    synchronized (this) {
      cost = ledger.costOf(run);
      if (cost.notCured != null) {
        return;
      }
      cost.notCured = reason;
    }
    announce("notCured", cost, run);
  }

  @Override
  void unsettled(Run run, String reason) {
    Cost cost;
    synchronized (this) {
      cost = ledger.costOf(run);
      if (cost.unsettled != null) {
        return;
      }
      cost.unsettled = reason;
    }
    announce("unsettled", cost, run);
  }

  @Override
  void failed(Run run, String failure) {
    Cost cost;
    synchronized (this) {
      cost = ledger.costOf(run);
      // One exception passes through several of the writer's methods.
      if (cost.failure != null) {
        return;
      }
      cost.failure = failure;
    }
    announce("failed", cost, run);
  }

  @Override
  synchronized void leftAlone(String className, String reason) {
    write(new Json("leftAlone").put("class", className).put("reason", reason).line());
  }

  @Override
  synchronized boolean flush(boolean jvmEnds) {
    write(ledger.takeChanges() + (jvmEnds ? new Json("ended").line() : ""));
    return settingsFile.exists();
  }

  private void announce(String news, Cost cost, Run run) {
    Place place = run.place();
    boolean first;
    synchronized (this) {
      first = !cost.named;
      cost.named = true;
      cost.place = place;
      write(cost.toJson().put("news", news).line());
    }
    if (first && saves) {
      save(cost, run.copy());
    }
  }

  private synchronized void save(Cost cost, byte[] classFile) {
    String name = log.getName() + "." + cost.id + ".class";
    if (classFile != null && append(new File(log.getParentFile(), name), classFile)) {
      write(cost.toJson().put("copy", name).line());
    }
  }

  private void write(String lines) {
    if (!lines.isEmpty()) {
      append(log, lines.getBytes(StandardCharsets.UTF_8));
    }
  }

  /** Keeps no file open, which on Windows would stop {@code watch} from removing the folder. */
  private static boolean append(File file, byte[] bytes) {
    try (FileOutputStream out = new FileOutputStream(file, true)) {
      out.write(bytes);
      return true;
    } catch (IOException over) {
      return false;
    }
  }
}
