package jvmframes.agent;

import java.util.Arrays;
import java.util.BitSet;
import java.util.PriorityQueue;

/**
 * The order of the cure (Bourdoncle, 1993). Every node comes after the nodes that lead to it, apart
 * from the jumps back to the head of a loop, and the nodes of a loop stand together. A join then
 * waits for all its forward paths, and a loop settles before the code after it is visited.
 *
 * <p>Where that leaves a choice, nodes come in the order in which ASM first visits them, so that
 * types tend to meet in the order that they would without the cure.
 */
final class WeakTopologicalOrder {
  /** Each level of nesting costs a pass over its nodes, so deeper loops go round together. */
  private static final int MAX_DEPTH = 32;

  private static final int NONE = -1;

  private final int[][] successors;

  private final int[] nodeAt;
  private final int[] positionOf;

  /** For each position, the position of the head of the innermost loop that holds it. */
  private final int[] loopAt;

  /** For the position of a loop's head: where the loop ends, and the head of the loop around it. */
  private final int[] loopEnd;

  private final int[] outerLoop;

  /** The state of Tarjan's search for strongly connected components, by node. */
  private final int[] number;

  private final int[] lowLink;
  private final int[] component;
  private final int[] nextEdge;

  /**
   * Node 0 is the entry, and a node's successors are in the order in which ASM merges into them.
   * {@code queued} says that ASM's worklist is first in, first out.
   */
  WeakTopologicalOrder(int[][] successors, boolean queued) {
    this.successors = successors;
    int count = successors.length;
    positionOf = new int[count];
    nodeAt = firstVisits(queued);
    loopAt = new int[nodeAt.length];
    loopEnd = new int[nodeAt.length];
    outerLoop = new int[nodeAt.length];
    number = new int[count];
    lowLink = new int[count];
    component = new int[count];
    nextEdge = new int[count];
    Arrays.fill(loopAt, NONE);
    arrange(0, nodeAt.length, NONE, 0);
  }

  /** How many nodes a path from the entry reaches. Only these have a position. */
  int size() {
    return nodeAt.length;
  }

  int nodeAt(int position) {
    return nodeAt[position];
  }

  int positionOf(int node) {
    return positionOf[node];
  }

  boolean isInLoop(int position) {
    return loopAt[position] != NONE;
  }

  /** The pending position whose turn comes after {@code last}, or -1. Start with a {@code last} of -1. */
  int next(BitSet pending, int last) {
    int ahead = pending.nextSetBit(last + 1);
    int loop = last < 0 ? NONE : loopAt[last];
    for (; loop != NONE && (ahead < 0 || ahead >= loopEnd[loop]); loop = outerLoop[loop]) {
      int again = pending.nextSetBit(loop);
      if (again >= 0 && again < loopEnd[loop]) {
        return again;
      }
    }
    return ahead;
  }

  /**
   * A repeated visit never finds a new node, and moves none that is waiting. So the order of ASM's
   * first visits follows from the graph alone, whatever the frames hold.
   */
  private int[] firstVisits(boolean queued) {
    int[] visited = new int[successors.length];
    int[] waiting = new int[successors.length];
    boolean[] found = new boolean[successors.length];
    Arrays.fill(positionOf, NONE);
    int count = 0;
    found[0] = true;
    for (int first = 0, end = 1; first < end; count++) {
      int node = queued ? waiting[first++] : waiting[--end];
      positionOf[node] = count;
      visited[count] = node;
      for (int successor : successors[node]) {
        if (!found[successor]) {
          found[successor] = true;
          waiting[end++] = successor;
        }
      }
    }
    return Arrays.copyOf(visited, count);
  }

  /** Sorts the nodes at these positions, which are the body of {@code loop} and in ASM's order. */
  private void arrange(int start, int end, int loop, int depth) {
    findComponents(start, end);
    int[] sizes = sortComponents(start, end);
    int head = start;
    for (int size : sizes) {
      if (size > 1 || jumpsToItself(nodeAt[head])) {
        Arrays.fill(loopAt, head, head + size, head);
        loopEnd[head] = head + size;
        outerLoop[head] = loop;
        if (depth < MAX_DEPTH) {
          arrange(head + 1, head + size, head, depth + 1);
        }
      }
      head += size;
    }
  }

  /** Sets each node's component to the index, among these positions, of one node in it. */
  private void findComponents(int start, int end) {
    for (int position = start; position < end; position++) {
      int node = nodeAt[position];
      number[node] = nextEdge[node] = 0;
      component[node] = NONE;
    }
    int[] path = new int[end - start];
    int[] open = new int[end - start];
    int numbered = 0;
    int opened = 0;
    for (int root = start; root < end; root++) {
      path[0] = nodeAt[root];
      for (int depth = number[path[0]] == 0 ? 1 : 0; depth > 0; ) {
        int node = path[depth - 1];
        if (number[node] == 0) {
          number[node] = lowLink[node] = ++numbered;
          open[opened++] = node;
        }
        if (nextEdge[node] < successors[node].length) {
          int successor = successors[node][nextEdge[node]];
          if (isWithin(successor, start, end) && number[successor] == 0) {
            // The edge is looked at again when the search returns along it.
            path[depth++] = successor;
            continue;
          } else if (isWithin(successor, start, end) && component[successor] == NONE) {
            lowLink[node] = Math.min(lowLink[node], lowLink[successor]);
          }
          nextEdge[node]++;
        } else {
          depth--;
          while (lowLink[node] == number[node] && component[node] == NONE) {
            component[open[--opened]] = positionOf[node] - start;
          }
        }
      }
    }
  }

  /** Puts the components in topological order (Kahn's algorithm), and gives their sizes. */
  private int[] sortComponents(int start, int end) {
    int[] nodes = Arrays.copyOfRange(nodeAt, start, end);
    int[] firstMember = new int[nodes.length];
    int[] nextMember = new int[nodes.length];
    int[] edgesIn = new int[nodes.length];
    Arrays.fill(firstMember, NONE);
    for (int i = nodes.length - 1; i >= 0; i--) {
      int own = component[nodes[i]];
      nextMember[i] = firstMember[own];
      firstMember[own] = i;
      for (int successor : successors[nodes[i]]) {
        if (isWithin(successor, start, end) && component[successor] != own) {
          edgesIn[component[successor]]++;
        }
      }
    }
    PriorityQueue<Integer> ready = new PriorityQueue<>();
    for (int each = 0; each < nodes.length; each++) {
      if (firstMember[each] != NONE && edgesIn[each] == 0) {
        ready.add(firstMember[each]);
      }
    }
    int[] sizes = new int[nodes.length];
    int sorted = 0;
    for (int position = start; !ready.isEmpty(); sorted++) {
      for (int i = ready.poll(); i != NONE; i = nextMember[i], sizes[sorted]++) {
        int node = nodes[i];
        nodeAt[position] = node;
        positionOf[node] = position++;
        for (int successor : successors[node]) {
          int other = component[successor];
          if (isWithin(successor, start, end) && other != component[node] && --edgesIn[other] == 0) {
            ready.add(firstMember[other]);
          }
        }
      }
    }
    return Arrays.copyOf(sizes, sorted);
  }

  private boolean isWithin(int node, int start, int end) {
    return positionOf[node] >= start && positionOf[node] < end;
  }

  private boolean jumpsToItself(int node) {
    for (int successor : successors[node]) {
      if (successor == node) {
        return true;
      }
    }
    return false;
  }
}
