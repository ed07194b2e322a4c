package jvmframes.agent;

/**
 * The calls that the patcher puts into ASM. None of them ever throws. Changing one needs the same
 * change in {@code src/agent}, and a new version in {@link Patcher}.
 */
public final class Hooks extends ThreadLocal<RunStack> {
  private static final Hooks STACKS = new Hooks();

  /** Until the agent attaches, every run is seen from its beginning. */
  private static volatile boolean adopts;

  private Hooks() {}

  @Override
  protected RunStack initialValue() {
    return new RunStack();
  }

  static void adoptRunsInProgress() {
    adopts = true;
  }

  /** At the start of {@code Analyzer.analyze}. */
  public static void analyzerBegins(Object analyzer, String owner, Object method) {
    try {
      RunStack stack = STACKS.get();
      stack.enter();
      if (method != null) {
        stack.push(new AnalyzerRun(analyzer, owner, method, false));
      }
    } catch (Throwable fault) {
      Sessions.fault(analyzer, fault);
    }
  }

  /** At the start of {@code Analyzer.merge}. {@code leaksOrder} marks the analyzer of ASM 9.7. */
  public static void analyzerMerges(Object analyzer, Object[] frames, int index, boolean leaksOrder) {
    try {
      RunStack stack = STACKS.get();
      Run run = stack.current(analyzer);
      if (run == null && adopts && stack.mayAdopt(analyzer)) {
        run = stack.adopt(LiveFrames.adopt(analyzer));
      }
      stack.beginMerge(run);
      if (run != null) {
        ((AnalyzerRun) run).merges(index < frames.length && frames[index] != null, leaksOrder);
      }
    } catch (Throwable fault) {
      Sessions.fault(analyzer, fault);
    }
  }

  /** At the end of {@code Analyzer.merge}, which may have added to the worklist. */
  public static void analyzerMerged() {
    Run run = null;
    try {
      run = STACKS.get().endMerge();
      if (run instanceof AnalyzerRun) {
        ((AnalyzerRun) run).merged();
      }
    } catch (Throwable fault) {
      Sessions.fault(run, fault);
    }
  }

  /** At the start of {@code MethodWriter.computeAllFrames}. */
  public static void writerBegins(Object writer) {
    try {
      RunStack stack = STACKS.get();
      stack.enter();
      stack.push(new WriterRun(writer, false));
    } catch (Throwable fault) {
      Sessions.fault(writer, fault);
    }
  }

  /** At the start of the writer's {@code Frame.merge}. */
  public static void writerMerges(Object frame, Object symbols, Object target) {
    try {
      RunStack stack = STACKS.get();
      // A subclass merges too, outside any fixpoint, when long jumps are widened.
      boolean inFixpoint = frame.getClass() == target.getClass();
      Run run = inFixpoint ? stack.current(symbols) : null;
      if (run == null && inFixpoint && adopts && stack.mayAdopt(symbols)) {
        run = stack.adopt(WriterRun.adopt(symbols, frame));
      }
      stack.beginMerge(run);
      if (run != null) {
        ((WriterRun) run).merges(frame, target);
      }
    } catch (Throwable fault) {
      Sessions.fault(frame, fault);
    }
  }

  /** At the end of the writer's {@code Frame.merge}, which returns what this returns. */
  public static boolean writerMerged(boolean changed) {
    Run run = null;
    try {
      run = STACKS.get().endMerge();
      return run instanceof WriterRun ? ((WriterRun) run).merged(changed) : changed;
    } catch (Throwable fault) {
      Sessions.fault(run, fault);
      return changed;
    }
  }

  /** When {@code analyze} or {@code computeAllFrames} returns. */
  public static void ends() {
    endsWith(null);
  }

  /** When {@code analyze} or {@code computeAllFrames} throws. */
  public static void endsWith(Throwable thrown) {
    Run run = null;
    try {
      Failures.makeRoom(thrown);
      run = STACKS.get().leave();
      if (run != null) {
        run.account(true);
        Failures.report(run, thrown);
      }
    } catch (Throwable fault) {
      Sessions.fault(run, fault);
    }
  }

  /** When another method of a {@code MethodWriter} throws. */
  public static void writerThrows(Throwable thrown, Object writer) {
    try {
      Failures.makeRoom(thrown);
      // The agent's own copy of a method goes through a writer too.
      if (Failures.kind(thrown) != null && !ClassCopy.isUnderWay()) {
        Failures.report(new WriterRun(writer, false), thrown);
      }
    } catch (Throwable fault) {
      Sessions.fault(writer, fault);
    }
  }
}
