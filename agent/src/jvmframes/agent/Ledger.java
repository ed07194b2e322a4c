package jvmframes.agent;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** The costs of the methods, and their totals. The session that owns it does the locking. */
final class Ledger {
  /** A method that costs less is left out of the list at the end. */
  private static final long LISTED_NANOS = 10_000_000;

  /** After this many new methods the unlisted ones are forgotten, so that a daemon does not grow. */
  private static final int REMEMBERED = 20_000;

  /** No merge, and no slot or element of a set, adds more than this to the cost that {@code watch} computes. */
  private static final int COST_OF_MERGE = 100;

  private static final int COST_OF_ITEM = 10;

  private final long nameAfterNanos;

  /** A method that may have reached this cost is listed, however quick it was. */
  private final long tallyFrom;

  private final Map<MethodId, Cost> costs = new HashMap<>();
  private final Set<Cost> changed = new LinkedHashSet<>();

  /** The classes of all the methods, if there is a tally. */
  private final Set<String> classes = new HashSet<>();

  private long nextId;
  private boolean totalsChanged;
  private long runs;
  private long merges;
  private long cpuNanos;

  /** The time in which any thread was in ASM, and when the last such stretch ended. */
  private long busyNanos;

  private long busyUntil = System.nanoTime();

  Ledger(long nameAfterNanos, long tallyFrom) {
    this.nameAfterNanos = nameAfterNanos;
    this.tallyFrom = tallyFrom;
  }

  boolean tallies() {
    return tallyFrom != Session.NEVER;
  }

  Cost add(Run run, Work work) {
    Cost cost = costOf(run);
    // A session that came in the middle of a run has missed its beginning.
    if (work.begins || cost.runs == 0) {
      cost.runs++;
      cost.partial |= run.adopted || !work.begins;
      runs++;
    }
    cost.merges += work.merges;
    cost.cpuNanos += work.cpuNanos;
    cost.running = !work.ends;
    if (work.tally != null) {
      cost.tally.add(work.tally);
    }
    if (isListed(cost)) {
      for (Cost each = costs.get(cost.method); each != null; each = each.sibling) {
        changed.add(each);
      }
    }
    merges += work.merges;
    cpuNanos += work.cpuNanos;
    if (work.to - busyUntil > 0) {
      busyNanos += Math.min(work.to - work.from, work.to - busyUntil);
      busyUntil = work.to;
    }
    totalsChanged = true;
    return cost;
  }

  Cost costOf(Run run) {
    Cost first = costs.get(run.method);
    for (Cost cost = first; cost != null; cost = cost.sibling) {
      if (Objects.equals(cost.interpreter, run.interpreter())) {
        return cost;
      }
    }
    // What is forgotten depends on the clock, which a tally must not.
    if (++nextId % REMEMBERED == 0 && !tallies()) {
      forgetUnlisted();
    }
    Cost cost = new Cost(nextId, run, first);
    costs.put(run.method, cost);
    if (tallies()) {
      classes.add(run.method.owner);
      totalsChanged = true;
    }
    return cost;
  }

  /** Goes by the method's cost in all engines together. */
  boolean isListed(Cost cost) {
    return isNamed(cost.method)
        || cpuNanos(cost.method) >= Math.min(LISTED_NANOS, nameAfterNanos)
        || tallies() && highestCost(cost.method) >= tallyFrom;
  }

  private long highestCost(MethodId method) {
    long total = 0;
    for (Cost each = costs.get(method); each != null; each = each.sibling) {
      total += COST_OF_MERGE * each.merges + COST_OF_ITEM * (each.tally.slots + each.tally.compared + each.tally.copied);
    }
    return total;
  }

  boolean isNamed(MethodId method) {
    Cost cost = costs.get(method);
    while (cost != null && !cost.named) {
      cost = cost.sibling;
    }
    return cost != null;
  }

  /** A method is named when all engines together pass the limit, and again for each that does alone. */
  boolean turnsSlow(Cost cost) {
    return !cost.named && (isNamed(cost.method) ? cost.cpuNanos : cpuNanos(cost.method)) >= nameAfterNanos;
  }

  private long cpuNanos(MethodId method) {
    long total = 0;
    for (Cost each = costs.get(method); each != null; each = each.sibling) {
      total += each.cpuNanos;
    }
    return total;
  }

  /** The events for everything that has changed since the last call. */
  String takeChanges() {
    StringBuilder lines = new StringBuilder();
    for (Cost cost : changed) {
      lines.append(cost.toJson().line());
    }
    if (totalsChanged) {
      Json totals = new Json("totals").put("runs", runs).put("merges", merges);
      if (tallies()) {
        totals.put("methods", costs.size()).put("classes", classes.size());
      }
      lines.append(totals.put("cpuNanos", cpuNanos).put("busyNanos", busyNanos).line());
    }
    changed.clear();
    totalsChanged = false;
    return lines.toString();
  }

  private void forgetUnlisted() {
    for (Iterator<Cost> methods = costs.values().iterator(); methods.hasNext(); ) {
      Cost cost = methods.next();
      while (cost != null && !cost.running && !isListed(cost)) {
        cost = cost.sibling;
      }
      if (cost == null) {
        methods.remove();
      }
    }
  }
}
