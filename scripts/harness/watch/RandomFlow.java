import static org.objectweb.asm.Opcodes.*;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.tree.ClassNode;

/**
 * A seeded method of nested loops, handlers, switches and long tails, whose variables hold classes,
 * interfaces and arrays of both. Most verify; those that pass a variable to a call may not.
 */
final class RandomFlow {
  private static final String[][] FAMILIES = {
    {"java/lang/String"},
    {"java/util/ArrayList", "java/util/Vector", "java/util/Stack", "java/util/LinkedList", "java/util/AbstractList"},
    {"java/util/ArrayList", "java/util/Vector", "java/util/RandomAccess"},
    {"[Ljava/util/ArrayList;", "[Ljava/util/Vector;", "[Ljava/util/RandomAccess;"},
    {"java/lang/Integer", "java/lang/Long", "java/lang/String", "[I", "java/lang/Comparable"},
  };

  private final Random random;
  private final MethodVisitor code;
  private final String[] family;
  private final int variables;
  private final int loopPercent;

  /** The heads and the exits of the enclosing loops. */
  private final List<Label> around = new ArrayList<>();

  /** Places for a stray jump, which can make a loop with two entries. */
  private final List<Label> earlier = new ArrayList<>();

  private int fuel;

  private RandomFlow(Random random, MethodVisitor code) {
    this.random = random;
    this.code = code;
    family = FAMILIES[random.nextInt(FAMILIES.length)];
    variables = 1 + random.nextInt(random.nextInt(4) == 0 ? 120 : 12);
    loopPercent = 10 * random.nextInt(4);
  }

  static ClassNode of(int seed) {
    ClassNode owner = new ClassNode();
    owner.visit(V1_8, ACC_PUBLIC, "Random" + seed, null, "java/lang/Object", null);
    MethodVisitor code = owner.visitMethod(ACC_STATIC, "run", "(I)V", null, null);
    new RandomFlow(new Random(new SplittableRandom(seed).nextLong()), code).method();
    return owner;
  }

  private void method() {
    for (int slot = 1; slot <= variables; slot++) {
      code.visitInsn(ACONST_NULL);
      code.visitVarInsn(ASTORE, slot);
    }
    fuel = 3 + random.nextInt(random.nextInt(4) == 0 ? 250 : 40);
    while (fuel > 0) statement(0);
    if (random.nextInt(3) == 0) guarded(this::tail);
    if (random.nextInt(3) == 0) {
      String type = family[family.length - 1];
      code.visitVarInsn(ALOAD, variable());
      code.visitMethodInsn(INVOKESTATIC, "User", "use", "(" + (type.startsWith("[") ? type : "L" + type + ";") + ")V", false);
    }
    code.visitInsn(RETURN);
    code.visitMaxs(1, variables + 1);
  }

  private void tail() {
    for (int i = 1 + random.nextInt(150); i > 0; i--) either(() -> code.visitInsn(NOP), () -> {});
  }

  private void statements(int depth) {
    for (int i = 1 + random.nextInt(4); i > 0; i--) statement(depth + 1);
  }

  private void statement(int depth) {
    int roll = fuel-- <= 0 || depth > 5 ? 99 : random.nextInt(100);
    if (roll < loopPercent) {
      loop(depth);
    } else if (roll < 50) {
      either(() -> statements(depth), random.nextBoolean() ? () -> statements(depth) : () -> {});
    } else if (roll < 55) {
      cases(depth);
    } else if (roll < 61) {
      guarded(() -> statements(depth));
    } else if (roll < 68 && !around.isEmpty()) {
      branch(around.get(random.nextInt(around.size())));
    } else if (roll == 68 && loopPercent > 10 && !earlier.isEmpty()) {
      branch(earlier.get(random.nextInt(earlier.size())));
    } else if (roll < 76) {
      // A value needs a round of the loop for each link of this chain.
      for (int slot = variable(), left = random.nextInt(40); slot < variables && left > 0; slot++, left--) {
        code.visitVarInsn(ALOAD, slot + 1);
        code.visitVarInsn(ASTORE, slot);
      }
    } else {
      earlier.add(here());
      code.visitInsn(ACONST_NULL);
      code.visitTypeInsn(CHECKCAST, family[random.nextInt(family.length)]);
      code.visitVarInsn(ASTORE, variable());
    }
  }

  private void loop(int depth) {
    Label head = here(), exit = new Label();
    around.add(head);
    around.add(exit);
    boolean testsFirst = random.nextBoolean();
    if (testsFirst) branch(exit);
    statements(depth);
    if (testsFirst) code.visitJumpInsn(GOTO, head);
    else branch(head);
    around.subList(around.size() - 2, around.size()).clear();
    code.visitLabel(exit);
  }

  private void either(Runnable one, Runnable other) {
    Label second = new Label(), join = new Label();
    boolean swaps = random.nextBoolean();
    branch(second);
    (swaps ? other : one).run();
    code.visitJumpInsn(GOTO, join);
    code.visitLabel(second);
    (swaps ? one : other).run();
    code.visitLabel(join);
  }

  private void cases(int depth) {
    Label[] cases = new Label[1 + random.nextInt(8)];
    for (int i = 0; i < cases.length; i++) cases[i] = new Label();
    Label join = new Label();
    code.visitVarInsn(ILOAD, 0);
    code.visitTableSwitchInsn(1, cases.length, join, cases);
    for (Label each : cases) {
      code.visitLabel(each);
      statement(depth + 1);
      if (random.nextInt(5) > 0) code.visitJumpInsn(GOTO, join);
    }
    code.visitLabel(join);
  }

  private void guarded(Runnable body) {
    Label start = here(), join = new Label();
    code.visitInsn(NOP);
    body.run();
    Label end = here();
    for (int i = 1 + random.nextInt(3); i > 0; i--) {
      code.visitJumpInsn(GOTO, join);
      code.visitTryCatchBlock(start, end, here(), i == 1 ? null : "java/lang/Error");
      code.visitInsn(POP);
      statement(9);
    }
    code.visitLabel(join);
  }

  private void branch(Label target) {
    code.visitVarInsn(ILOAD, 0);
    code.visitJumpInsn(IFEQ, target);
  }

  private Label here() {
    Label label = new Label();
    code.visitLabel(label);
    return label;
  }

  private int variable() {
    return 1 + random.nextInt(variables);
  }
}
