package jvmframes.agent;

/** One run of one of ASM's engines over one method. */
abstract class Run {
  private static final int STEPS_BETWEEN_CLOCK_READINGS = 64;
  private static final long NANOS_BETWEEN_ACCOUNTS = 20_000_000;

  final MethodId method;

  /** Whether the run began before the agent attached. */
  final boolean adopted;

  /** What the hooks know the run by: the analyzer, or the writer's symbol table. */
  Object subject;

  Run parent;
  int depth;

  private long merges;
  private int steps;
  private boolean passedThreshold;
  private boolean begun;
  private boolean paused;
  private long accountedMerges;
  private long wallMark;
  private long cpuMark;

  Run(MethodId method, Object subject, boolean adopted) {
    this.method = method;
    this.subject = subject;
    this.adopted = adopted;
  }

  /** Either analyzer or writer. */
  abstract String engine();

  /** The class of the analyzer's interpreter; null for the writer. */
  abstract String interpreter();

  abstract Place place();

  /** A class that holds the method alone, or null if the method cannot be put in one. */
  abstract byte[] copy();

  /** Lets go of ASM's objects, which can hold a whole compiler in memory. */
  void release() {
    subject = null;
  }

  final void start() {
    Failures.keepReserve();
    cpuMark = Clock.cpuNanos();
    wallMark = System.nanoTime();
  }

  /** Counts a step along an edge, which is a merge unless it is the first to reach its target. */
  final void step(boolean isMerge) {
    if (isMerge) {
      merges++;
    }
    if (++steps % STEPS_BETWEEN_CLOCK_READINGS == 0 && System.nanoTime() - wallMark > NANOS_BETWEEN_ACCOUNTS) {
      account(false);
    }
  }

  /** True once, when it is time for the cure. */
  final boolean passesThreshold() {
    if (passedThreshold || merges < Sessions.cureAfter()) {
      return false;
    }
    passedThreshold = true;
    return true;
  }

  /** Announces the cure, or the obstacle to it. */
  final void reportCure(Obstacle obstacle) {
    account(false);
    for (Session session : Sessions.ALL) {
      if (obstacle == null) {
        session.cured(this);
      } else {
        session.notCured(this, obstacle.getMessage());
      }
    }
  }

  /** Tells the sessions of the work since the last account. Only the run's own thread calls it. */
  final synchronized void account(boolean ends) {
    Work work = new Work();
    long cpu = Clock.cpuNanos();
    work.to = System.nanoTime();
    work.from = paused ? work.to : wallMark;
    work.cpuNanos = paused || cpu < 0 || cpuMark < 0 ? work.to - work.from : cpu - cpuMark;
    wallMark = work.to;
    cpuMark = cpu;
    paused = false;
    report(work, ends);
  }

  /** An adopted run has ended at some time since its last account, or waits for a nested one. */
  final synchronized void pause() {
    if (!paused && subject != null) {
      paused = true;
      Work work = new Work();
      work.from = wallMark;
      work.to = wallMark;
      report(work, true);
    }
  }

  private void report(Work work, boolean ends) {
    work.begins = !begun;
    work.ends = ends;
    work.merges = merges - accountedMerges;
    begun = true;
    accountedMerges = merges;
    for (Session session : Sessions.ALL) {
      session.worked(this, work);
    }
  }
}
