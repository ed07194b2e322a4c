package jvmframes.agent;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * What the analyzer's earlier runs over a method have shown. An optimizer analyzes a method again after
 * each change, so a method can cost a great deal in runs that are each cheap.
 *
 * <p>Where ASM's order has just cost at least two passes, the next run with the same interpreter starts
 * in the better order, with as many steps as ASM's order would need at that rate. They are lent from a
 * fund that holds a fifth of the work that ASM would have done in this JVM, less what the cure has
 * wasted. So the JVM as a whole keeps to the same share as a method's first run.
 */
final class History {
  /** A run with fewer merges is not worth remembering. */
  private static final int MIN_MERGES = 100;

  /** Past this many methods all are forgotten, so that a daemon does not grow. */
  private static final int MAX_METHODS = 20_000;

  private static final int MIN_PASSES = 2;
  private static final Map<MethodId, History> METHODS = new ConcurrentHashMap<>();

  /** In steps of ASM's order, of which each step that is lent takes {@link Cure#SHARE}. */
  private static final AtomicLong FUND = new AtomicLong();

  private final AtomicLong merges = new AtomicLong();

  /** By the class of the interpreter: how many passes' worth of steps ASM's order last took. */
  private final Map<String, Double> passes = new ConcurrentHashMap<>();

  private History() {}

  /** Null if no run over the method was worth remembering. */
  static History of(MethodId method) {
    return METHODS.get(method);
  }

  long merges() {
    return merges.get();
  }

  /** Whether the interpreter's last run did enough that the next need not be waited for. */
  boolean isCostly(String interpreter) {
    return passes.containsKey(interpreter);
  }

  /** Takes from the fund the steps that the better order may make beyond its share. */
  long borrow(String interpreter, long onePass) {
    Double last = passes.get(interpreter);
    long wanted = last == null || last < MIN_PASSES ? 0 : (long) (Math.min(last, Cure.QUICK_PASSES) * onePass);
    // A part of the loan would likely be wasted.
    for (long fund = FUND.get(); wanted > 0 && fund >= wanted * Cure.SHARE; fund = FUND.get()) {
      if (FUND.compareAndSet(fund, fund - wanted * Cure.SHARE)) {
        return wanted;
      }
    }
    return 0;
  }

  /** Notes a run that has ended. {@code cure} is null if it kept ASM's order throughout. */
  static void record(Run run, Cure cure, long borrowed) {
    long needed = cure == null ? run.steps() : Math.min(cure.stepsOfAsm(), run.steps());
    FUND.addAndGet(needed + (borrowed - (run.steps() - needed)) * Cure.SHARE);
    if (run.merges() < MIN_MERGES) {
      return;
    }
    if (METHODS.size() >= MAX_METHODS) {
      METHODS.clear();
    }
    History added = new History();
    History known = METHODS.putIfAbsent(run.method, added);
    History history = known == null ? added : known;
    history.merges.addAndGet(run.merges());
    // A run that settled on borrowed steps says nothing new about ASM's order.
    if (cure != null && cure.isRepeatable() && !(cure.reorderedLoops() && cure.loopSteps() == 0 && borrowed > 0)) {
      history.passes.put(run.interpreter(), (double) cure.stepsOfAsm() / Math.max(1, cure.onePass()));
    }
  }
}
