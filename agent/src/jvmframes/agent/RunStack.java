package jvmframes.agent;

import java.lang.ref.WeakReference;

/** The runs of one thread. They nest when {@code getCommonSuperClass} makes a tool write another class. */
final class RunStack {
  /** Counted apart from the runs, so that one that could not be set up does not end its parent. */
  private int depth;

  private Run top;
  private boolean inStrayMerge;
  private WeakReference<Object> lastAdopted = new WeakReference<>(null);

  void enter() {
    depth++;
    if (top != null && top.adopted) {
      top.pause();
    }
  }

  void push(Run run) {
    run.depth = depth;
    run.parent = top;
    top = run;
    run.start();
  }

  /** The run that has ended, if it was set up. */
  Run leave() {
    Run ended = null;
    for (; top != null && top.depth >= depth; top = top.parent) {
      ended = top;
    }
    depth--;
    return ended;
  }

  /** The run of this analyzer or symbol table, if it is the innermost. */
  Run current(Object subject) {
    Run run = innermost();
    return run != null && run.subject == subject ? run : null;
  }

  /** The run of the innermost call of an engine, if it was set up. */
  Run innermost() {
    return top != null && top.depth == depth ? top : null;
  }

  /** A merge begins, which belongs to the innermost run or, given null, to none. */
  void beginMerge(Run run) {
    inStrayMerge = run == null;
  }

  /** The run to which the merge that ends belongs, or null. */
  Run endMerge() {
    boolean stray = inStrayMerge;
    inStrayMerge = false;
    return stray ? null : innermost();
  }

  /** True once for each subject, so that one that cannot be read is not tried at every merge. */
  boolean mayAdopt(Object subject) {
    if (lastAdopted.get() == subject) {
      return false;
    }
    lastAdopted = new WeakReference<>(subject);
    return true;
  }

  Run adopt(Run run) {
    push(run);
    AdoptedRuns.add(run);
    return run;
  }
}
