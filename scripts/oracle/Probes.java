import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.Map;
import java.util.PriorityQueue;
import org.objectweb.asm.Label;

/**
 * What {@link PatchedAsm} makes both engines call. A node is an index in the analyzer's list, or the
 * offset of a writer's block.
 */
public final class Probes {
  private static final Field NEXT_PENDING = field(Label.class, "nextListElement");

  static long merges;
  static long slots;
  /** The edges that a run in ASM's own order takes. */
  static final Edges edges = new Edges();
  /** Whether two nodes were ever pending at once. If not, every order is the same. */
  static boolean hadChoice;
  /** The nodes taken off ASM's worklist, to be given back by rank. Null leaves ASM its own order. */
  private static PriorityQueue<Integer> pending;
  private static final Map<Integer, Label> blocks = new HashMap<>();

  private Probes() {}

  static void startInOwnOrder() {
    merges = slots = 0;
    hadChoice = false;
    pending = null;
    edges.clear();
  }

  /** The next run takes its nodes in reverse postorder of the last run's edges. */
  static void startInReversePostorder() {
    merges = slots = 0;
    pending = new PriorityQueue<>(edges.reversePostorder());
    blocks.clear();
  }

  static void edge(int target) {
    if (pending == null) edges.add(target);
  }

  public static void writerMerged(Label target, int locals, int stack) {
    merges++;
    slots += locals + stack;
    edge(target.getOffset());
  }

  /** Gets the analyzer's worklist before each step, and returns its new length. */
  public static int nextNodes(int length, int[] nodes) {
    if (pending == null) {
      hadChoice |= length > 1;
      if (length > 0) edges.visit(nodes[length - 1]);
      return length;
    }
    for (int i = 0; i < length; i++) pending.add(nodes[i]);
    if (pending.isEmpty()) return 0;
    nodes[0] = pending.remove();
    return 1;
  }

  /** Gets the writer's worklist, a chain of labels that ends in `end`, and returns the new one. */
  public static Label nextBlocks(Label first, Label end) throws IllegalAccessException {
    if (pending == null) {
      if (first == end) return end;
      hadChoice |= NEXT_PENDING.get(first) != end;
      edges.visit(first.getOffset());
      return first;
    }
    while (first != end) {
      Label block = first;
      first = (Label) NEXT_PENDING.get(block);
      // Any link but null tells ASM that the block is pending.
      NEXT_PENDING.set(block, end);
      blocks.put(block.getOffset(), block);
      pending.add(block.getOffset());
    }
    return pending.isEmpty() ? end : blocks.get(pending.remove());
  }

  static Field field(Class<?> owner, String name) {
    try {
      Field field = owner.getDeclaredField(name);
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException e) {
      throw new LinkageError(name, e);
    }
  }
}
