package jvmframes.agent;

/**
 * Finishes a run in a better order, on copies of its frames, while ASM waits in a hook. If anything
 * goes wrong, the copies are dropped and ASM goes on as if nothing had happened.
 *
 * <p>No order is always the best. So one trial goes on exactly as ASM would, and another takes the weak
 * topological order with up to a fifth of the work that the first has done. Whichever settles first is
 * kept, and the two together never do over 1.2 times the work of ASM alone.
 *
 * <p>Where no order can change the verdict, the tail is left out of that race. It is the code from
 * which no loop can be reached, so it changes no frame outside itself. Afterwards it needs one visit
 * for each node that has changed, and no order can do with less.
 */
final class Cure {
  /** For each step in the better order, ASM's own order makes this many merges. */
  static final int SHARE = 5;

  /** Loops that outlast so many passes tend to be slow in any order, so the share then shrinks to this. */
  static final int QUICK_PASSES = 8;

  private static final int LATE_SHARE = 25;

  /** The trials take turns in slices of at least so many steps, as each turn swaps ASM's fields. */
  private static final int MIN_SLICE = 64;

  /** With a low threshold most runs end first in ASM's order. Below this many steps that is no news. */
  private static final long LONG_LOOPS = 20_000;

  private final Run run;
  private final PausedEngine engine;
  private final FlowGraph graph;
  private final long stepsBefore;
  private final long mergesBefore;
  private final Trial asAsm;

  /** Null until it has earned enough steps to start, and after it has failed. */
  private Trial ordered;

  private boolean orderedHasStarted;
  private Obstacle obstacleToOrdered;
  private Trial winner;

  Cure(Run run, PausedEngine engine) throws Obstacle {
    this.run = run;
    this.engine = engine;
    engine.needRoomForCopy();
    graph = new FlowGraph(engine.successors(), engine.isQueued(), engine.hasOneVerdict());
    stepsBefore = run.steps();
    mergesBefore = run.merges();
    asAsm = Trial.inOrderOfAsm(run, engine, graph);
  }

  /** Gives ASM the final frames. The better order may take {@code advance} steps beyond its share. */
  void finish(long advance) throws Obstacle {
    Trial settled = race(advance);
    settled.visitTail();
    settled.frames.commit();
    winner = settled;
  }

  private Trial race(long advance) throws Obstacle {
    while (!asAsm.hasSettledLoops()) {
      long steps = advance + share(mergesBefore + asAsm.merges);
      // ASM 9.11 weighs the steps, so the share is kept in its operations too, less one visit's worth.
      long operations = advance > 0 ? Long.MAX_VALUE : asAsm.frames.operations() / (SHARE + 1);
      if (steps >= graph.edgesBeforeTail() && settlesInOrder(steps, operations)) {
        return ordered;
      }
      try {
        asAsm.visitLoops(asAsm.steps + Math.max(MIN_SLICE, asAsm.steps / 16), Long.MAX_VALUE);
      } catch (Obstacle obstacle) {
        // ASM would meet this limit too, so there is nothing left to lose.
        if ("limit".equals(Failures.kind(obstacle)) && settlesInOrder(Long.MAX_VALUE, Long.MAX_VALUE)) {
          return ordered;
        }
        throw obstacleToOrdered == null ? obstacle : obstacleToOrdered;
      }
      if (run.neverSettles()) {
        throw new Obstacle("its frames never settle");
      }
    }
    return asAsm;
  }

  private long share(long merges) {
    return Math.max(Math.min(merges / SHARE, QUICK_PASSES * graph.edgesBeforeTail()), merges / LATE_SHARE);
  }

  private boolean settlesInOrder(long steps, long operations) {
    try {
      if (!orderedHasStarted) {
        orderedHasStarted = true;
        engine.needRoomForCopy();
        ordered = Trial.inTopologicalOrder(run, engine, graph);
      }
      if (ordered == null || !ordered.visitLoops(steps, operations)) {
        return false;
      }
      ordered.frames.checkVerdict();
      return true;
    } catch (Obstacle obstacle) {
      obstacleToOrdered = obstacle;
    } catch (RuntimeException | Error thrown) {
      obstacleToOrdered = Obstacle.met(thrown);
    }
    ordered = null;
    return false;
  }

  /** Whether most of the work since the threshold was done in the better order. */
  boolean hasHelped() {
    return reorderedLoops() || tailSteps() >= loopSteps();
  }

  /** Why a finished cure has not helped, or null if that is not worth saying. */
  Obstacle whyNot() {
    boolean wasLong = obstacleToOrdered == null && loopSteps() >= LONG_LOOPS;
    return wasLong ? new Obstacle("another order was not much quicker") : obstacleToOrdered;
  }

  /** Whether later runs may start in the better order, which is never taken back for these. */
  boolean isRepeatable() {
    return graph.defersTail();
  }

  /** The steps that one visit of every node takes. */
  long onePass() {
    return graph.edges();
  }

  /** Whether the loops settled in the better order. */
  boolean reorderedLoops() {
    return winner != null && winner != asAsm;
  }

  /** The steps in the loops, and before them, that were taken in ASM's order. */
  long loopSteps() {
    return asAsm.steps - asAsm.tailSteps;
  }

  private long tailSteps() {
    return winner == null ? 0 : winner.tailSteps;
  }

  /** The fewest steps that the run would have taken without the cure. */
  long stepsOfAsm() {
    return Math.max(stepsBefore + loopSteps() + tailSteps(), winner == null ? 0 : onePass());
  }
}
