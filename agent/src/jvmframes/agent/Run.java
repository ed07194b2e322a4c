package jvmframes.agent;

/** One run of one of ASM's engines over one method. */
abstract class Run {
  private static final int STEPS_BETWEEN_CLOCK_READINGS = 64;
  private static final long NANOS_BETWEEN_ACCOUNTS = 20_000_000;

  /** How far the run is with the cure. */
  enum Phase {
    /** The threshold is not passed. */
    PLAIN,
    /** The cure begins with ASM's next visit. */
    DUE,
    /** ASM waits, and the merges are the cure's. */
    CURING,
    /** The frames are final, and ASM's remaining merges do nothing. */
    SETTLED,
    /** ASM goes on in its own order. */
    REFUSED
  }

  final MethodId method;

  /** Whether the run began before the agent attached. */
  final boolean adopted;

  /** What the hooks know the run by: the analyzer, or the writer's symbol table. */
  Object subject;

  /** What has been merged since the last account. Null unless a session wants that. */
  Tally tally = Sessions.tallies() ? new Tally() : null;

  Run parent;
  int depth;

  private long merges;
  private long steps;
  private Phase phase = Phase.PLAIN;

  /** Why the run is not cured, until the run is costly enough for that to be worth saying. */
  private Obstacle obstacle;

  /** Null until the run is long. */
  private Oscillation oscillation;

  private boolean reordered;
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

  /** ASM as it waits in a hook. */
  abstract PausedEngine pauseEngine() throws Obstacle, ReflectiveOperationException;

  /** The steps that the better order may take beyond its share. */
  long advance(Cure cure) {
    return 0;
  }

  /** The contents of a frame, as values that can be compared. */
  abstract Object[] valuesOf(Object frame);

  /** Says, for the user, why a slot keeps changing between these two values. */
  abstract String blame(Object one, Object other) throws ReflectiveOperationException;

  /** Lets go of ASM's objects, which can hold a whole compiler in memory. */
  void release() {
    subject = null;
    oscillation = null;
  }

  final void start() {
    Failures.keepReserve();
    cpuMark = Clock.cpuNanos();
    wallMark = System.nanoTime();
  }

  final long merges() {
    return merges;
  }

  final long steps() {
    return steps;
  }

  final Phase phase() {
    return phase;
  }

  /** Counts a step along an edge. It is a merge unless it is the first to reach a node, which has no frame. */
  final void step(Object targetFrame) throws ReflectiveOperationException {
    if (targetFrame != null && ++merges >= Oscillation.FIRST_SAMPLE && !reordered) {
      sample(targetFrame);
    }
    if (++steps % STEPS_BETWEEN_CLOCK_READINGS == 0 && System.nanoTime() - wallMark > NANOS_BETWEEN_ACCOUNTS) {
      account(false);
    }
    if (obstacle != null && merges >= Sessions.cureAfter()) {
      reportObstacle();
    }
  }

  /** Only ASM's own order tells whether ASM would ever end. */
  final void setReordered(boolean reordered) {
    this.reordered = reordered;
  }

  final boolean neverSettles() {
    return oscillation != null && oscillation.swapped != null;
  }

  private void sample(Object frame) throws ReflectiveOperationException {
    if (oscillation == null) {
      oscillation = new Oscillation();
    }
    if (oscillation.samples(frame, merges) && oscillation.look(valuesOf(frame))) {
      account(false);
      String reason = blame(oscillation.swapped[0], oscillation.swapped[1]);
      for (Session session : Sessions.ALL) {
        session.unsettled(this, reason);
      }
    }
  }

  final void cureAtNextVisit() {
    phase = Phase.DUE;
  }

  /** Called before the first merge of a visit. Afterwards the run is either settled or refused. */
  final void cure() {
    phase = Phase.CURING;
    Cure cure = null;
    try {
      cure = new Cure(this, pauseEngine());
      cure.finish(advance(cure));
    } catch (Obstacle met) {
      obstacle = met;
    } catch (Throwable thrown) {
      obstacle = Obstacle.met(thrown);
    }
    phase = obstacle == null ? Phase.SETTLED : Phase.REFUSED;
    if (obstacle != null) {
      return;
    }
    if (cure.hasHelped()) {
      account(false);
      for (Session session : Sessions.ALL) {
        session.cured(this);
      }
    } else if ((obstacle = cure.whyNot()) != null && merges >= Sessions.cureAfter()) {
      reportObstacle();
    }
  }

  private void reportObstacle() {
    String reason = obstacle.getMessage();
    obstacle = null;
    account(false);
    if (!neverSettles()) {
      for (Session session : Sessions.ALL) {
        session.notCured(this, reason);
      }
    }
  }

  /** The run's own thread has left ASM's engine. */
  void end() {
    account(true);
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
    work.tally = tally;
    tally = tally == null ? null : new Tally();
    begun = true;
    accountedMerges = merges;
    for (Session session : Sessions.ALL) {
      session.worked(this, work);
    }
  }
}
