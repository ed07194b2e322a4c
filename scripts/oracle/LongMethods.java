import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import org.objectweb.asm.*;

/**
 * Writes seeded random classes near the limits of a class file: LongMethods CLASSES DIR.
 *
 * <p>Each has a long method, whose outermost jumps span about 32 KB as they are or once a tool has
 * added to the code. Versions, numbers of locals and the fill of the constant pool vary.
 */
public final class LongMethods implements Opcodes {
  private static final int[] VERSIONS = {V1_4, V1_5, V1_6, V1_8, V1_8, V11, V17};
  private static final int[] CONDITIONS = {IFEQ, IFNE, IFLT, IFGE, IFGT, IFLE};
  private static final int[] EXTRA_LOCALS = {0, 0, 0, 10, 45, 70, 110, 250, 400};
  private static final String DESCRIPTOR = "(ILjava/util/Map;[[Ljava/lang/Number;)V";

  private final Random random;
  private final MethodVisitor code;
  private final int extraLocals;
  /** Out of 100 statements, how many are plain arithmetic, which gets no probes. */
  private final int plain;

  private int line;

  private LongMethods(Random random, MethodVisitor method) {
    this.random = random;
    code = method;
    extraLocals = EXTRA_LOCALS[random.nextInt(EXTRA_LOCALS.length)];
    plain = new int[] {0, 60, 95, 100}[random.nextInt(4)];
  }

  public static void main(String[] args) throws IOException {
    Path folder = Files.createDirectories(Path.of(args[1]));
    for (int seed = 0; seed < Integer.parseInt(args[0]); seed++) {
      Random random = new Random(new Random(seed).nextLong());
      byte[] bytes = null;
      while (bytes == null) {
        try {
          bytes = generate("Long" + seed, random);
        } catch (MethodTooLargeException | ClassTooLargeException tooLarge) {
          // The next draw may fit.
        }
      }
      Files.write(folder.resolve("Long" + seed + ".class"), bytes);
    }
  }

  private static byte[] generate(String name, Random random) {
    int version = VERSIONS[random.nextInt(VERSIONS.length)];
    boolean isInterface = random.nextInt(5) == 0;
    ClassWriter writer = new ClassWriter(version >= V1_6 ? ClassWriter.COMPUTE_FRAMES : ClassWriter.COMPUTE_MAXS) {
      @Override
      protected String getCommonSuperClass(String a, String b) {
        return "java/lang/Object";
      }
    };
    writer.visit(version, isInterface ? ACC_INTERFACE | ACC_ABSTRACT : ACC_SUPER, name, null, "java/lang/Object", null);
    // As javac does, strings get the first indices; in a pool that ASM builds, fields come first.
    for (int index = random.nextInt(3) * 60; index > 0; index--) writer.newConst("text" + index);
    for (int index = random.nextInt(3) * 130; index > 0; index--) {
      writer.visitField(ACC_PUBLIC | ACC_STATIC | ACC_FINAL, "field" + index, "I", null, null);
    }
    boolean hasMethods = !isInterface || (version >= V1_8 && random.nextBoolean());
    for (int index = hasMethods ? 1 + random.nextInt(3) : 0; index > 0; index--) {
      MethodVisitor method = writer.visitMethod(ACC_PUBLIC | ACC_STATIC, "m" + index, DESCRIPTOR, null, null);
      new LongMethods(random, method).method(index == 1 || random.nextInt(4) == 0, false);
    }
    if (!hasMethods || random.nextBoolean()) {
      new LongMethods(random, writer.visitMethod(ACC_STATIC, "<clinit>", "()V", null, null)).method(!hasMethods, true);
    }
    if (random.nextInt(10) == 0) {
      int constants = 65_480 + random.nextInt(40);
      for (int value = 1 << 20; writer.newConst(value) < constants; ) value++;
    }
    return writer.toByteArray();
  }

  private void method(boolean isLong, boolean setsParameters) {
    if (setsParameters) {
      store(ICONST_0, ISTORE, 0);
      store(ACONST_NULL, ASTORE, 1);
      store(ACONST_NULL, ASTORE, 2);
    }
    for (int slot = 6; slot < 6 + extraLocals; slot++) store(ICONST_0, ISTORE, slot);
    // Nested jumps of nearly the same span put each other out of reach as they are widened.
    Label[] jumps = new Label[isLong ? random.nextInt(6) : 0];
    boolean[] backward = new boolean[jumps.length];
    for (int index = 0; index < jumps.length; index++) {
      jumps[index] = new Label();
      backward[index] = random.nextInt(6) == 0;
      if (backward[index]) code.visitLabel(jumps[index]);
      else jump(jumps[index]);
    }
    Label far = new Label();
    boolean goesFurther = isLong && random.nextBoolean();
    if (goesFurther) jump(far);
    fill(!isLong ? random.nextInt(3000)
        : random.nextInt(3) > 0 ? 32_770 - random.nextInt(6 + 12 * jumps.length) : 12_000 + random.nextInt(52_000));
    for (int index = 0; index < jumps.length; index++) {
      int which = jumps.length % 2 == 0 ? index : jumps.length - 1 - index;
      if (backward[which]) jump(jumps[which]);
      else code.visitLabel(jumps[which]);
      code.visitInsn(NOP);
    }
    if (goesFurther) fill(100);
    code.visitLabel(far);
    code.visitInsn(RETURN);
    code.visitMaxs(0, 0);
  }

  private int offset() {
    Label here = new Label();
    code.visitLabel(here);
    return here.getOffset();
  }

  /** Statements of exactly so many bytes. */
  private void fill(int bytes) {
    int end = offset() + bytes;
    while (offset() < end - 20) statement(offset() < end - 2000 ? 3 : 0);
    while (offset() < end) code.visitInsn(NOP);
  }

  private void store(int push, int store, int slot) {
    code.visitInsn(push);
    code.visitVarInsn(store, slot);
  }

  private void branch(Label target) {
    code.visitVarInsn(ILOAD, 0);
    code.visitJumpInsn(CONDITIONS[random.nextInt(CONDITIONS.length)], target);
  }

  /** A branch, or a goto that a branch can skip. */
  private void jump(Label target) {
    if (random.nextBoolean()) {
      branch(target);
      return;
    }
    Label next = new Label();
    branch(next);
    code.visitJumpInsn(GOTO, target);
    code.visitLabel(next);
  }

  private void statement(int depth) {
    if (random.nextInt(3) > 0) {
      Label start = new Label();
      code.visitLabel(start);
      code.visitLineNumber(random.nextInt(50) == 0 ? 0 : ++line, start);
    }
    int kind = random.nextInt(100) < plain ? random.nextInt(4) : random.nextInt(depth > 0 ? 12 : 7);
    Label end = new Label();
    switch (kind) {
      case 0 -> code.visitIincInsn(extraLocals == 0 ? 0 : 6 + random.nextInt(extraLocals), random.nextInt(140));
      case 1 -> {
        code.visitLdcInsn("text" + random.nextInt(150));
        code.visitVarInsn(ASTORE, 3 + random.nextInt(3));
      }
      case 2 -> store(LCONST_1, LSTORE, 3 + random.nextInt(2));
      case 3 -> {
        code.visitVarInsn(ALOAD, 2);
        code.visitVarInsn(ILOAD, 0);
        code.visitInsn(AALOAD);
        code.visitVarInsn(ASTORE, 3);
      }
      case 4, 5 -> {
        code.visitMethodInsn(INVOKESTATIC, "Other", "make", "()LMade" + random.nextInt(20) + ";", false);
        code.visitVarInsn(ASTORE, 5);
      }
      case 6 -> {
        branch(end);
        code.visitInsn(RETURN);
      }
      case 7, 8 -> {
        branch(end);
        if (random.nextBoolean()) branch(end);
        statement(depth - 1);
      }
      case 9 -> construct();
      case 10 -> switchOver(depth, end);
      default -> tryCatch(depth, end);
    }
    code.visitLabel(end);
  }

  /** An object that is not initialized yet stays on the stack across a branch. */
  private void construct() {
    Label call = new Label();
    code.visitTypeInsn(NEW, "Other");
    code.visitInsn(DUP);
    branch(call);
    code.visitIincInsn(0, 1);
    code.visitLabel(call);
    code.visitMethodInsn(INVOKESPECIAL, "Other", "<init>", "()V", false);
    code.visitInsn(POP);
  }

  private void switchOver(int depth, Label end) {
    Label[] cases = {new Label(), new Label(), end, end};
    code.visitVarInsn(ILOAD, 0);
    if (random.nextBoolean()) code.visitTableSwitchInsn(0, 3, end, cases);
    else code.visitLookupSwitchInsn(cases[1], new int[] {1, 10, 100, 1000}, cases);
    for (int index = 0; index < 2; index++) {
      code.visitLabel(cases[index]);
      statement(depth - 1);
      if (random.nextBoolean()) code.visitJumpInsn(GOTO, end);
    }
  }

  private void tryCatch(int depth, Label end) {
    Label start = new Label();
    Label handler = new Label();
    // Many handlers would make the generator slow.
    if (random.nextInt(10) > 0) return;
    code.visitTryCatchBlock(start, handler, handler, random.nextBoolean() ? null : "java/lang/Error");
    code.visitLabel(start);
    statement(depth - 1);
    code.visitJumpInsn(GOTO, end);
    code.visitLabel(handler);
    code.visitInsn(POP);
  }
}
