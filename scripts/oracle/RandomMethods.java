import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import org.objectweb.asm.*;

/**
 * Writes classes of seeded random methods: RandomMethods FLAVOUR CLASSES METHODS DIR.
 *
 * <p>Control flow is arbitrary: irreducible loops, overlapping handlers, dead code. RUNNABLE
 * methods verify and terminate, and main prints their results. SUBROUTINES adds jsr and ret, and
 * WILD uses values as the wrong type; those two are only for ASM to analyze.
 */
public final class RandomMethods implements Opcodes {
  enum Flavour { RUNNABLE, SUBROUTINES, WILD }

  private static final Type OBJECT = Type.getObjectType("java/lang/Object");
  private static final Type[] TYPES = {
    Type.INT_TYPE, Type.LONG_TYPE, Type.FLOAT_TYPE, Type.DOUBLE_TYPE, OBJECT, OBJECT, OBJECT
  };
  private static final String[] CATCHES = {null, "java/lang/ArithmeticException", "java/lang/Error"};
  private static final int HASH = 0, FUEL = 2, FIRST_VARIABLE = 3;

  private record Variable(int slot, Type type) {
    boolean overlaps(Variable other) {
      return slot < other.slot + other.type.getSize() && other.slot < slot + type.getSize();
    }
  }

  /** Every jump to a block first assigns whichever of the variables it needs are unset. */
  private record Block(Label label, Set<Variable> needs) {}

  private final Flavour flavour;
  private final Random random;
  private final MethodVisitor code;
  private final List<Variable> variables = new ArrayList<>();
  /** Variables that share their slot with no other, so that a handler can rely on them. */
  private final List<Variable> stable = new ArrayList<>();
  private final List<Block> blocks = new ArrayList<>();
  private final List<Label> subroutines = new ArrayList<>();
  private final List<Runnable> debugEntries = new ArrayList<>();
  private final Label exit = new Label();
  private final boolean debug;
  private Set<Variable> assigned = new LinkedHashSet<>();
  private boolean mayThrow;
  private int spareSlot = FIRST_VARIABLE;

  private RandomMethods(Flavour flavour, long seed, MethodVisitor code) {
    this.flavour = flavour;
    this.random = new Random(new SplittableRandom(seed).nextLong());
    this.code = code;
    this.debug = random.nextBoolean();
  }

  public static void main(String[] args) throws Exception {
    Flavour flavour = Flavour.valueOf(args[0].toUpperCase(Locale.ROOT));
    Path folder = Files.createDirectories(Path.of(args[3]));
    for (int i = 0; i < Integer.parseInt(args[1]); i++) {
      String name = flavour.name().charAt(0) + flavour.name().substring(1).toLowerCase(Locale.ROOT) + i;
      Files.write(folder.resolve(name + ".class"), write(flavour, name, i, Integer.parseInt(args[2])));
    }
  }

  private static byte[] write(Flavour flavour, String name, long seed, int methods) {
    boolean runnable = flavour == Flavour.RUNNABLE;
    // Version 49 has no stack map, so ASM leaves its dead code alone.
    boolean frames = runnable && seed % 4 != 3;
    ClassWriter writer = new ClassWriter(frames ? ClassWriter.COMPUTE_FRAMES : 0);
    writer.visit(frames ? V1_8 : V1_5, ACC_PUBLIC, name, null, OBJECT.getInternalName(), null);
    writer.visitSource(name + ".generated", null);
    for (int i = 0; i < methods; i++) {
      MethodVisitor code = writer.visitMethod(ACC_PUBLIC | ACC_STATIC, "m" + i, "(J)J", null, null);
      new RandomMethods(flavour, (seed * 3 + flavour.ordinal()) << 16 | i, code).method();
    }
    MethodVisitor main = writer.visitMethod(ACC_PUBLIC | ACC_STATIC, "main", "([Ljava/lang/String;)V", null, null);
    for (int i = 0; i < methods * 4; i++) {
      main.visitFieldInsn(GETSTATIC, "java/lang/System", "out", "Ljava/io/PrintStream;");
      main.visitLdcInsn((long) i % 4);
      main.visitMethodInsn(INVOKESTATIC, name, "m" + i / 4, "(J)J", false);
      main.visitMethodInsn(INVOKEVIRTUAL, "java/io/PrintStream", "println", "(J)V", false);
    }
    main.visitInsn(RETURN);
    main.visitMaxs(3, 1);
    return writer.toByteArray();
  }

  private void method() {
    declareVariables();
    for (int i = 1 + random.nextInt(14); i > 0; i--) blocks.add(new Block(new Label(), some(variables)));
    if (flavour == Flavour.SUBROUTINES) {
      for (int i = 1 + random.nextInt(3); i > 0; i--) subroutines.add(new Label());
    }
    Map<Label, Block> handlers = declareHandlers();
    code.visitIntInsn(BIPUSH, 60);
    code.visitVarInsn(ISTORE, FUEL);
    prepare(blocks.get(0));
    for (int i = 0; i < blocks.size(); i++) block(i);
    code.visitLabel(exit);
    leave();
    handlers.forEach((label, entry) -> {
      code.visitLabel(label);
      assigned = new LinkedHashSet<>(entry.needs);
      code.visitInsn(POP);
      entry.needs.forEach(this::use);
      jump(pick(blocks));
    });
    for (int i = 0; i < subroutines.size(); i++) subroutine(i);
    debugEntries.forEach(Runnable::run);
    code.visitMaxs(8, spareSlot + 4);
  }

  private void declareVariables() {
    if (random.nextInt(12) == 0) spareSlot = 250;
    for (int i = random.nextInt(6); i > 0; i--) {
      stable.add(new Variable(spareSlot, pick(List.of(TYPES))));
      spareSlot += stable.get(stable.size() - 1).type.getSize();
    }
    variables.addAll(stable);
    int shared = 1 + random.nextInt(10);
    for (int i = 2 * shared; i > 0; i--) {
      variables.add(new Variable(spareSlot + random.nextInt(shared), pick(List.of(TYPES))));
    }
    spareSlot += shared + 1;
  }

  private Map<Label, Block> declareHandlers() {
    Map<Label, Block> handlers = new LinkedHashMap<>();
    for (int i = random.nextInt(7) - 2; i > 0; i--) {
      Block entry = new Block(new Label(), some(stable));
      int start = random.nextInt(blocks.size());
      int end = start + 1 + random.nextInt(blocks.size() - start);
      blocks.subList(start, end).forEach(covered -> covered.needs.addAll(entry.needs));
      Label endLabel = end < blocks.size() ? blocks.get(end).label : exit;
      code.visitTryCatchBlock(blocks.get(start).label, endLabel, entry.label, CATCHES[random.nextInt(3)]);
      handlers.put(entry.label, entry);
    }
    // What no other handler catches ends the method, so that main goes on.
    Block last = new Block(new Label(), Set.of());
    if (!handlers.isEmpty()) {
      code.visitTryCatchBlock(blocks.get(0).label, exit, last.label, null);
      handlers.put(last.label, last);
    }
    mayThrow = !handlers.isEmpty();
    return handlers;
  }

  private void block(int index) {
    Block block = blocks.get(index);
    code.visitLabel(block.label);
    assigned = new LinkedHashSet<>(block.needs);
    code.visitIincInsn(FUEL, -1);
    code.visitVarInsn(ILOAD, FUEL);
    code.visitJumpInsn(IFLT, exit);
    for (int i = random.nextInt(6); i > 0; i--) statement(0);
    if (debug) {
      Label end = new Label();
      code.visitLabel(end);
      for (Variable variable : stable) {
        if (!block.needs.contains(variable)) continue;
        debugEntries.add(() -> code.visitLocalVariable(
            "v" + variable.slot, variable.type.getDescriptor(), null, block.label, end, variable.slot));
      }
    }
    switch (random.nextInt(8)) {
      case 0 -> leave();
      case 1 -> jump(pick(blocks));
      case 2 -> switchToBlocks();
      case 3, 4 -> {
        Block target = pick(blocks);
        Label next = new Label();
        prepare(target);
        branch(next);
        code.visitJumpInsn(GOTO, target.label);
        code.visitLabel(next);
      }
      case 5, 6 -> {
        Block target = pick(blocks);
        prepare(target);
        branch(target.label);
      }
      default -> {}
    }
    if (index + 1 < blocks.size()) prepare(blocks.get(index + 1));
  }

  private void subroutine(int index) {
    code.visitLabel(subroutines.get(index));
    code.visitVarInsn(ASTORE, spareSlot + 1 + index);
    assigned = new LinkedHashSet<>();
    for (int i = random.nextInt(5); i > 0; i--) {
      Label skip = new Label();
      if (random.nextBoolean()) branch(skip);
      statement(index + 1);
      code.visitLabel(skip);
    }
    if (random.nextInt(4) == 0) branch(pick(blocks).label);
    code.visitVarInsn(RET, spareSlot + 1 + index);
  }

  private void statement(int firstCallable) {
    if (debug && random.nextBoolean()) {
      Label line = new Label();
      code.visitLabel(line);
      do code.visitLineNumber(random.nextInt(12), line); while (random.nextInt(5) == 0);
    }
    int choice = random.nextInt(10);
    if (choice < 3 && firstCallable < subroutines.size()) {
      code.visitJumpInsn(JSR, pick(subroutines.subList(firstCallable, subroutines.size())));
    } else if (choice < 3 && flavour == Flavour.WILD) {
      code.visitVarInsn(ALOAD, pick(variables).slot);
      if (random.nextInt(3) == 0) {
        code.visitInsn(ICONST_0);
        code.visitInsn(AALOAD);
      }
      code.visitVarInsn(ASTORE, pick(variables).slot);
    } else if (choice == 3 && mayThrow) {
      code.visitInsn(ICONST_1);
      hashBits(3);
      code.visitInsn(IDIV);
      code.visitInsn(POP);
    } else if (choice < 7 && !assigned.isEmpty()) {
      use(pick(List.copyOf(assigned)));
    } else {
      assign(pick(variables));
    }
  }

  private void assign(Variable variable) {
    List<Variable> sources = assigned.stream().filter(v -> v.type == variable.type).toList();
    if (!sources.isEmpty() && random.nextBoolean()) {
      code.visitVarInsn(variable.type.getOpcode(ILOAD), pick(sources).slot);
    } else if (variable.type == OBJECT) {
      pushReference();
    } else {
      hashBits(255);
      code.visitInsn(switch (variable.type.getSort()) {
        case Type.LONG -> I2L;
        case Type.FLOAT -> I2F;
        case Type.DOUBLE -> I2D;
        default -> NOP;
      });
    }
    code.visitVarInsn(variable.type.getOpcode(ISTORE), variable.slot);
    assigned.removeIf(variable::overlaps);
    assigned.add(variable);
    if (variable.type == Type.INT_TYPE && random.nextBoolean()) code.visitIincInsn(variable.slot, random.nextInt(300));
  }

  private void pushReference() {
    switch (random.nextInt(5)) {
      case 0 -> code.visitInsn(ACONST_NULL);
      case 1 -> code.visitLdcInsn("text");
      case 2, 3 -> {
        int dimensions = 1 + random.nextInt(flavour == Flavour.WILD && random.nextBoolean() ? 12 : 3);
        code.visitInsn(ICONST_1);
        String element = pick(List.of("I", "B", "Ljava/lang/String;", "Ljava/lang/Integer;"));
        code.visitMultiANewArrayInsn("[".repeat(dimensions) + element, 1);
      }
      default -> {
        // An uninitialized object stays on the stack across a join.
        Label other = new Label();
        Label join = new Label();
        code.visitTypeInsn(NEW, "java/lang/StringBuilder");
        code.visitInsn(DUP);
        branch(other);
        code.visitLdcInsn("one");
        code.visitJumpInsn(GOTO, join);
        code.visitLabel(other);
        code.visitLdcInsn("other");
        code.visitLabel(join);
        code.visitMethodInsn(INVOKESPECIAL, "java/lang/StringBuilder", "<init>", "(Ljava/lang/String;)V", false);
      }
    }
  }

  /** Folds the variable's value into the hash that the method returns. */
  private void use(Variable variable) {
    code.visitVarInsn(variable.type.getOpcode(ILOAD), variable.slot);
    if (variable.type == OBJECT) {
      code.visitTypeInsn(INSTANCEOF, pick(List.of("java/lang/CharSequence", "[Ljava/lang/Object;", "java/io/Serializable")));
    }
    switch (variable.type.getSort()) {
      case Type.LONG -> {}
      case Type.FLOAT -> code.visitInsn(F2L);
      case Type.DOUBLE -> code.visitInsn(D2L);
      default -> code.visitInsn(I2L);
    }
    code.visitVarInsn(LLOAD, HASH);
    code.visitLdcInsn(1_000_003L);
    code.visitInsn(LMUL);
    code.visitInsn(LADD);
    code.visitVarInsn(LSTORE, HASH);
  }

  private void switchToBlocks() {
    Label[] cases = new Label[2 + random.nextInt(3)];
    Arrays.setAll(cases, i -> new Label());
    Label[] keyed = {cases[1], cases[0], cases[cases.length - 1], cases[cases.length / 2]};
    hashBits(7);
    if (random.nextBoolean()) code.visitTableSwitchInsn(0, 3, cases[0], keyed);
    else code.visitLookupSwitchInsn(cases[0], new int[] {0, 2, 3, 6}, keyed);
    Set<Variable> before = assigned;
    for (Label label : cases) {
      code.visitLabel(label);
      assigned = new LinkedHashSet<>(before);
      jump(pick(blocks));
    }
  }

  private void prepare(Block target) {
    for (Variable variable : target.needs) {
      if (!assigned.contains(variable)) assign(variable);
    }
  }

  private void jump(Block target) {
    prepare(target);
    code.visitJumpInsn(GOTO, target.label);
  }

  private void branch(Label target) {
    hashBits(1 << random.nextInt(4));
    code.visitJumpInsn(random.nextBoolean() ? IFEQ : IFNE, target);
  }

  private void leave() {
    code.visitVarInsn(LLOAD, HASH);
    code.visitInsn(LRETURN);
  }

  private void hashBits(int mask) {
    code.visitVarInsn(LLOAD, HASH);
    code.visitInsn(L2I);
    code.visitVarInsn(ILOAD, FUEL);
    code.visitInsn(IADD);
    code.visitIntInsn(SIPUSH, mask);
    code.visitInsn(IAND);
  }

  /** A few variables that do not overlap. */
  private Set<Variable> some(List<Variable> from) {
    Set<Variable> chosen = new LinkedHashSet<>();
    for (Variable variable : from) {
      if (random.nextInt(4) == 0 && chosen.stream().noneMatch(variable::overlaps)) chosen.add(variable);
    }
    return chosen;
  }

  private <T> T pick(List<T> from) {
    return from.get(random.nextInt(from.size()));
  }
}
