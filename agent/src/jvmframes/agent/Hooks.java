package jvmframes.agent;

/**
 * The calls that the patcher puts into ASM. None of them throws anything into a tool but ASM's own
 * exceptions. Changing one needs the same change in {@code src/agent}, and a new version in {@link Patcher}.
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

  /** At the start of {@code Analyzer.analyze}. True sends the call straight to ASM's loop. */
  public static boolean analyzerBegins(Object analyzer, String owner, Object method) {
    try {
      RunStack stack = STACKS.get();
      Run run = stack.current(analyzer);
      if (run != null && ((AnalyzerRun) run).isResumed()) {
        return true;
      }
      stack.enter();
      if (method != null) {
        stack.push(new AnalyzerRun(analyzer, owner, method, false));
      }
    } catch (Throwable fault) {
      Sessions.fault(analyzer, fault);
    }
    return false;
  }

  /** A frame for a local variable of ASM's loop, when {@link #analyzerBegins} has returned true. */
  public static Object spareFrame(Object analyzer, int number) {
    return ((AnalyzerRun) STACKS.get().current(analyzer)).spareFrame(number);
  }

  /** Just after the loop of {@code Analyzer.analyze}, which returns at once if this returns true. */
  public static boolean visitEnds() {
    try {
      Run run = STACKS.get().innermost();
      return run != null && run.phase() == Run.Phase.CURING;
    } catch (Throwable fault) {
      return false;
    }
  }

  /**
   * At the start of {@code Analyzer.merge}, which returns at once if this returns true. {@code
   * handlerMerges} is one of the constants of {@link PausedAnalyzer}.
   */
  public static boolean analyzerMerges(Object analyzer, Object[] frames, int index, Object frame, int handlerMerges) {
    Run run = null;
    try {
      RunStack stack = STACKS.get();
      run = stack.current(analyzer);
      if (run == null && adopts && stack.mayAdopt(analyzer)) {
        run = stack.adopt(LiveFrames.adopt(analyzer));
      }
      stack.beginMerge(run);
      return run != null && ((AnalyzerRun) run).merges(frames, index, frame, handlerMerges);
    } catch (Throwable fault) {
      if (run != null && run.phase() == Run.Phase.CURING) {
        // The merge might write to one of ASM's own frames, so the trial must end here.
        throw new IllegalStateException(fault);
      }
      Sessions.fault(analyzer, fault);
      return false;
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

  /**
   * In {@code MethodWriter.hasFrames}, if the writer's worklist is first in, first out, as from ASM
   * 9.11.1 on. The cure calls that getter to find out, since an adopted run has missed every other hook.
   */
  public static void writerQueues() {
    Run run = null;
    try {
      run = STACKS.get().innermost();
      if (run instanceof WriterRun) {
        ((WriterRun) run).queued = true;
      }
    } catch (Throwable fault) {
      Sessions.fault(run, fault);
    }
  }

  /** At the start of the writer's {@code Frame.merge}, which goes straight to its end if this returns true. */
  public static boolean writerMerges(Object frame, Object symbols, Object target) {
    try {
      RunStack stack = STACKS.get();
      // A subclass merges too, outside any fixpoint, when long jumps are widened.
      boolean inFixpoint = frame.getClass() == target.getClass();
      Run run = inFixpoint ? stack.current(symbols) : null;
      if (run == null && inFixpoint && adopts && stack.mayAdopt(symbols)) {
        run = stack.adopt(WriterRun.adopt(symbols, frame));
      }
      stack.beginMerge(run);
      return run != null && ((WriterRun) run).merges(frame, target);
    } catch (Throwable fault) {
      Sessions.fault(frame, fault);
      return false;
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
      RunStack stack = STACKS.get();
      run = stack.innermost();
      if (run != null && run.phase() == Run.Phase.CURING) {
        // This was a visit of the cure, which deals with the exception itself.
        return;
      }
      Failures.makeRoom(thrown);
      run = stack.leave();
      if (run != null) {
        run.end();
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
        Run run = new WriterRun(writer, false);
        if (!SecondPass.defers(run, thrown)) {
          Failures.report(run, thrown);
        }
      }
    } catch (Throwable fault) {
      Sessions.fault(writer, fault);
    }
  }

  /** At the start of {@code ByteVector.putShort}. */
  public static void putsShort(Object vector, int value) {
    if (value > Overflows.LIMIT) {
      try {
        Overflows.putShort(vector, value);
      } catch (Throwable fault) {
        lose(vector, fault);
      }
    }
  }

  /** Before the writer puts the operand of a jump or a switch at {@code position}. */
  public static void refers(Object label, Object code, int source, int position) {
    if (position > Overflows.LIMIT) {
      try {
        Overflows.refer(label, code, source, position);
      } catch (Throwable fault) {
        lose(label, fault);
      }
    }
  }

  /** At the start of {@code MethodWriter.visitLabel}. */
  public static void places(Object label, Object code, int offset) {
    if (offset > Overflows.LIMIT) {
      try {
        Overflows.place(label, code, offset);
      } catch (Throwable fault) {
        lose(label, fault);
      }
    }
  }

  private static void lose(Object subject, Throwable fault) {
    Overflows.lose();
    Sessions.fault(subject, fault);
  }

  /** When {@code ClassWriter.visitMethod} returns. */
  public static void methodBegins(Object writer) {
    try {
      if (adopts) {
        LongMethod.seenFromStart(writer);
      }
    } catch (Throwable fault) {
      Sessions.fault(writer, fault);
    }
  }

  /** At the start of {@code ClassWriter.replaceAsmInstructions}. */
  public static void secondPassBegins(Object classWriter, byte[] classFile) {
    try {
      SecondPass.begin(classWriter, classFile);
    } catch (Throwable fault) {
      Sessions.fault(classWriter, fault);
    }
  }

  /** When that method returns. */
  public static void secondPassEnds() {
    try {
      SecondPass.end();
    } catch (Throwable fault) {
      Sessions.fault(SecondPass.class, fault);
    }
  }

  /** When {@code ClassWriter.toByteArray} throws. It returns what this returns, or for null runs once more. */
  public static byte[] classFails(Throwable thrown, Object classWriter) throws Throwable {
    Throwable passed = thrown;
    try {
      byte[] rescued = SecondPass.rescue(classWriter, thrown);
      if (rescued != null) {
        return rescued;
      }
      passed = OversizedClass.begin(thrown, classWriter, adopts);
    } catch (Throwable fault) {
      Sessions.fault(classWriter, fault);
    }
    if (passed != null) {
      throw passed;
    }
    return null;
  }

  /** With the result of that second run. {@code toByteArray} returns what this returns. */
  public static byte[] classWritten(byte[] withStubs) throws Throwable {
    return OversizedClass.end(withStubs);
  }

  /** Where a compiler that does not use ASM reports that a method or a constant pool is too large. */
  public static void compilerRefuses(String compiler) {
    try {
      for (Session session : Sessions.ALL) {
        session.refusedWithoutAsm(compiler);
      }
    } catch (Throwable fault) {
      Sessions.fault(compiler, fault);
    }
  }
}
