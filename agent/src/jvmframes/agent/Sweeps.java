package jvmframes.agent;

import java.util.Arrays;

/**
 * The order of the cure: sweeps over a graph in reverse postorder. A join then waits for all its
 * forward paths, and what a back edge changes waits for the next sweep.
 *
 * <p>A turn is a node's place in one of the sweeps. Turns are taken from the lowest up.
 */
final class Sweeps {
  private final int[] rankOf;
  private final int[] nodeAt;
  private long current;

  /** Node 0 is the entry. */
  Sweeps(int[][] successors) {
    int count = successors.length;
    rankOf = new int[count];
    nodeAt = new int[count];
    boolean[] seen = new boolean[count];
    int[][] targets = new int[count][];
    int[] unvisited = new int[count];
    int[] path = new int[count];
    int rank = count;
    for (int root = 0; root < count; root++) {
      int depth = 0;
      if (!seen[root]) {
        path[depth++] = root;
      }
      while (depth > 0) {
        int node = path[depth - 1];
        if (!seen[node]) {
          seen[node] = true;
          // Going to the furthest target first keeps the code's own order wherever that will do.
          targets[node] = successors[node].clone();
          Arrays.sort(targets[node]);
          unvisited[node] = targets[node].length;
        }
        if (unvisited[node] == 0) {
          depth--;
          rankOf[node] = --rank;
          nodeAt[rank] = node;
        } else if (!seen[targets[node][--unvisited[node]]]) {
          path[depth++] = targets[node][unvisited[node]];
        }
      }
    }
    current = count - 1;
  }

  /** The node's next turn: in this sweep if that has not passed it yet. */
  long nextTurn(int node) {
    long turn = current - current % rankOf.length + rankOf[node];
    return turn > current ? turn : turn + rankOf.length;
  }

  void take(long turn) {
    current = turn;
  }

  int node(long turn) {
    return nodeAt[(int) (turn % nodeAt.length)];
  }

  /** How many sweeps have begun. */
  long count() {
    return current / rankOf.length;
  }
}
