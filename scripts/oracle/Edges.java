import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;

/** Each node's successors, in the order in which its first visit merged into them. */
final class Edges {
  private final List<List<Integer>> successors = new ArrayList<>();
  /** Null during a repeated visit. */
  private List<Integer> current;

  void clear() {
    successors.clear();
    current = null;
  }

  void visit(int node) {
    while (successors.size() <= node) successors.add(null);
    current = successors.get(node) == null ? new ArrayList<>(2) : null;
    if (current != null) successors.set(node, current);
  }

  void add(int target) {
    if (current != null) current.add(target);
  }

  /** Compares nodes by when a depth-first search from node 0 finishes them, the last first. */
  Comparator<Integer> reversePostorder() {
    int[] finished = new int[successors.size()];
    Arrays.fill(finished, -1);
    record Step(int node, Iterator<Integer> rest) {}
    Deque<Step> path = new ArrayDeque<>(List.of(new Step(0, successors.get(0).iterator())));
    finished[0] = 0;
    for (int clock = 0; !path.isEmpty(); ) {
      if (!path.peek().rest.hasNext()) {
        finished[path.pop().node] = ++clock;
        continue;
      }
      int next = path.peek().rest.next();
      if (finished[next] < 0) {
        finished[next] = 0;
        path.push(new Step(next, successors.get(next).iterator()));
      }
    }
    return (a, b) -> finished[b] - finished[a];
  }
}
