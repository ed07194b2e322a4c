package jvmframes.agent;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** The sessions that are listening, and the thread that keeps them up to date. */
final class Sessions extends Thread {
  /** There are two when {@code watch} runs a build that has the agent in its own options. */
  static final List<Session> ALL = new CopyOnWriteArrayList<>();

  private static final long TICK_MILLIS = 200;
  private static final Set<String> FAULTS = ConcurrentHashMap.newKeySet();
  private static volatile long cureAfter = Session.NEVER;
  private static volatile boolean isWatched;
  private static volatile boolean tallies;
  private static boolean ticking;
  private static boolean hasShutdownHook;

  private final boolean isShutdownHook;

  private Sessions(boolean isShutdownHook) {
    super(rootGroup(), "jvmframes");
    this.isShutdownHook = isShutdownHook;
    setContextClassLoader(null);
    setDaemon(true);
  }

  /** Some tools wait for every thread of their own group to end. */
  private static ThreadGroup rootGroup() {
    ThreadGroup group = currentThread().getThreadGroup();
    while (group.getParent() != null) {
      group = group.getParent();
    }
    return group;
  }

  static synchronized void add(Session session) {
    ALL.add(session);
    updateSettings();
    if (!hasShutdownHook) {
      hasShutdownHook = true;
      Runtime.getRuntime().addShutdownHook(new Sessions(true));
    }
    if (!ticking) {
      ticking = true;
      new Sessions(false).start();
    }
  }

  /** The lowest threshold of any session. */
  static long cureAfter() {
    return cureAfter;
  }

  /** Whether a running {@code jvmframes watch} is among them. */
  static boolean isWatched() {
    return isWatched;
  }

  static boolean tallies() {
    return tallies;
  }

  static void leftAlone(String className, String reason) {
    for (Session session : ALL) {
      session.leftAlone(className, reason);
    }
  }

  /** Reports that the agent's own code failed on one of ASM's objects, once for each class. */
  static void fault(Object subject, Throwable fault) {
    try {
      if (!(fault instanceof VirtualMachineError) && FAULTS.add(subject.getClass().getName())) {
        leftAlone(subject.getClass().getName(), "the agent failed on it (" + fault + ")");
      }
    } catch (Throwable unreportable) {
      // The build matters more than the report.
    }
  }

  @Override
  public void run() {
    do {
      try {
        if (!isShutdownHook) {
          sleep(TICK_MILLIS);
        }
        tick();
      } catch (Throwable passing) {
        // An interrupt that was meant for others, or a heap that is full for the moment.
      }
    } while (!isShutdownHook && keepsTicking());
  }

  private void tick() {
    Patcher.stopOverdue();
    AdoptedRuns.closeFinished();
    for (Session session : ALL) {
      if (!session.flush(isShutdownHook)) {
        ALL.remove(session);
        updateSettings();
      }
    }
  }

  private static synchronized boolean keepsTicking() {
    ticking = !ALL.isEmpty() || !AdoptedRuns.isEmpty();
    return ticking;
  }

  private static synchronized void updateSettings() {
    long lowest = Session.NEVER;
    boolean hasWatch = false;
    boolean wantsTallies = false;
    for (Session session : ALL) {
      lowest = Math.min(lowest, session.cureAfter);
      hasWatch |= session instanceof WatchSession;
      wantsTallies |= session.tallies();
    }
    cureAfter = lowest;
    isWatched = hasWatch;
    tallies = wantsTallies;
  }
}
