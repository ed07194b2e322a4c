import static org.objectweb.asm.Opcodes.*;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Writes seeded random classes that javac never would: Unstructured FOLDER SIZE SEED... They jump into loops and try blocks, have
 * handlers that overlap without nesting, and run statements above values on the stack. Their frames hold null, uninitialized objects,
 * classes that they may not name, and objects that pass for an interface which they do not implement.
 */
public final class Unstructured {
  private static final String TRACE = "runtime/Trace", BOX = "runtime/Trace$Box";
  private static final String[] CAUGHT = {
    "runtime/Trace$Boom", "java/lang/IllegalStateException", "java/lang/IllegalArgumentException", "java/lang/RuntimeException", null
  };

  private enum Kind {
    INT("I", null), LONG("J", null), FLOAT("F", null), DOUBLE("D", null), NULL("Ljava/lang/String;", "takeString"),
    BUILDER("Ljava/lang/Object;", "take"), HIDDEN("Lruntime/Trace$Hidden;", "takeHidden"), PRETENDER("Ljava/lang/Runnable;", "takeRunnable");

    final Type type;
    final String taker;

    Kind(String descriptor, String taker) {
      this.type = Type.getType(descriptor);
      this.taker = taker;
    }
  }

  private record Local(Kind kind, int slot) {}

  /** `free` is the first unused slot. The verifier allows no jump backwards while an object is uninitialized. */
  private record Place(List<Local> locals, int free, boolean isStackEmpty, boolean mayLoop, boolean mayThrow) {
    Place with(Kind kind) {
      List<Local> more = new ArrayList<>(locals);
      more.add(new Local(kind, free));
      return new Place(more, free + kind.type.getSize(), isStackEmpty, mayLoop, mayThrow);
    }
  }

  private final Random random;
  private final ClassNode owner = new ClassNode();
  private MethodNode code;
  /** The slot that counts down the jumps backwards. */
  private int fuel;
  private int line;

  private Unstructured(long seed, String name, String parent) {
    random = new Random(seed * 1000 + name.hashCode());
    owner.visit(V1_8, ACC_SUPER, "seed" + seed + "/" + name, null, parent, null);
    owner.visitSource(name + ".j", null);
    code = (MethodNode) owner.visitMethod(ACC_STATIC, "pretend", "(Ljava/lang/Object;)Ljava/lang/Runnable;", null, null);
    code.visitVarInsn(ALOAD, 0);
    code.visitInsn(ARETURN);
  }

  public static void main(String[] args) throws Exception {
    int size = Integer.parseInt(args[1]);
    for (String seed : List.of(args).subList(2, args.length)) {
      new Unstructured(Long.parseLong(seed), "Tangle", "java/lang/Object").tangle(size, false).write(Path.of(args[0]));
      new Unstructured(Long.parseLong(seed), "Coroutine", "java/lang/Object").tangle(size, true).write(Path.of(args[0]));
      new Unstructured(Long.parseLong(seed), "Prologue", BOX).prologue(size).write(Path.of(args[0]));
    }
  }

  private void write(Path folder) throws Exception {
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_FRAMES) {
      @Override
      protected String getCommonSuperClass(String a, String b) {
        // The runtime is not on the class path, so its classes stand for their parents.
        return super.getCommonSuperClass(known(a), known(b));
      }

      private String known(String name) {
        return name.endsWith("Boom") ? "java/lang/RuntimeException" : name.startsWith("java/") ? name : "java/lang/Object";
      }
    };
    owner.accept(writer);
    Path file = folder.resolve(owner.name + ".class");
    Files.createDirectories(file.getParent());
    Files.write(file, writer.toByteArray());
  }

  /** Starts a method whose last parameter is an int, with a local of each kind. */
  private Place start(int access, String name, String descriptor) {
    code = (MethodNode) owner.visitMethod(access, name, descriptor, null, null);
    nextLine();
    fuel = access == ACC_STATIC ? 1 : 2;
    code.visitIntInsn(BIPUSH, 30);
    code.visitVarInsn(ISTORE, fuel);
    Place place = new Place(List.of(new Local(Kind.INT, fuel - 1)), fuel + 1, true, true, false);
    for (Kind kind : Kind.values()) place = declare(kind, place);
    return place;
  }

  private Unstructured tangle(int size, boolean isCoroutine) {
    Place place = start(ACC_STATIC, "run", "(I)J");
    region(place, size, isCoroutine ? size / 3 : size / 10, isCoroutine);
    for (Local local : place.locals) show(local);
    push(Kind.LONG, place);
    code.visitInsn(LRETURN);
    return this;
  }

  /** A constructor that works, and stores to a final field, before it calls its parent's. It then overwrites `this`. */
  private Unstructured prologue(int size) {
    owner.visitField(ACC_FINAL, "early", "I", null, null);
    Place place = start(0, "<init>", "(I)V");
    Place before = new Place(place.locals, place.free, true, false, false);
    region(before, size / 4, 4, false);
    code.visitVarInsn(ALOAD, 0);
    push(Kind.INT, place);
    code.visitFieldInsn(PUTFIELD, owner.name, "early", "I");
    code.visitVarInsn(ALOAD, 0);
    construct(before, size / 4);
    region(place, size / 4, 4, false);
    code.visitVarInsn(ALOAD, 0);
    code.visitFieldInsn(GETFIELD, owner.name, "early", "I");
    code.visitVarInsn(ISTORE, 0);
    List<Local> locals = new ArrayList<>(place.locals);
    locals.add(new Local(Kind.INT, 0));
    region(new Place(locals, place.free, true, true, false), size / 4, 4, false);
    locals.forEach(this::show);
    code.visitInsn(RETURN);

    code = (MethodNode) owner.visitMethod(ACC_STATIC, "run", "(I)J", null, null);
    code.visitTypeInsn(NEW, owner.name);
    code.visitInsn(DUP);
    code.visitVarInsn(ILOAD, 0);
    code.visitMethodInsn(INVOKESPECIAL, owner.name, "<init>", "(I)V", false);
    code.visitFieldInsn(GETFIELD, BOX, "value", "J");
    code.visitInsn(LRETURN);
    return this;
  }

  /** Runs a region among the arguments for the uninitialized box on the stack. */
  private void construct(Place place, int size) {
    push(Kind.LONG, place);
    region(new Place(place.locals, place.free, false, false, place.mayThrow), size, 3, false);
    push(Kind.BUILDER, place);
    push(Kind.INT, place);
    code.visitMethodInsn(INVOKESPECIAL, BOX, "<init>", "(JLjava/lang/Object;I)V", false);
  }

  /** Blocks that jump to each other at random, and at last fall out at the end. A coroutine can start at any of them. */
  private void region(Place place, int size, int count, boolean isCoroutine) {
    Label[] blocks = new Label[count + 1], handlers = new Label[count];
    for (int i = 0; i <= count; i++) blocks[i] = new Label();
    boolean[] isCovered = new boolean[count];
    for (int rows = place.isStackEmpty && place.mayLoop ? random.nextInt(2 + count / 2) : 0; rows > 0; rows--) {
      int from = random.nextInt(count), to = Math.min(count, from + 1 + random.nextInt(random.nextBoolean() ? 3 : count));
      int target = random.nextInt(count);
      if (handlers[target] == null) handlers[target] = new Label();
      String caught = CAUGHT[random.nextInt(CAUGHT.length)];
      code.visitTryCatchBlock(blocks[from], blocks[to], handlers[target], caught);
      for (int i = from; i < to; i++) isCovered[i] |= caught == null || caught.endsWith("RuntimeException");
    }
    Collections.shuffle(code.tryCatchBlocks, random);
    if (isCoroutine) select(blocks, 0, 4 * count);
    for (int i = 0; i < count; i++) {
      code.visitLabel(blocks[i]);
      Place inside = new Place(place.locals, place.free, place.isStackEmpty, place.mayLoop, place.mayThrow || isCovered[i]);
      statements(inside, 1 + random.nextInt(1 + 2 * size / count));
      leave(place, blocks, i);
      if (handlers[i] == null) continue;
      code.visitJumpInsn(GOTO, blocks[i + 1]);
      code.visitLabel(handlers[i]);
      nextLine();
      trace("note", "(Ljava/lang/Object;)V");
      for (int reads = 0; reads < 3; reads++) show(any(place.locals));
      spendFuel(blocks[count]);
    }
    code.visitLabel(blocks[count]);
    nextLine();
  }

  private void leave(Place place, Label[] blocks, int from) {
    int roll = random.nextInt(12), ahead = blocks.length - from - 1;
    if (roll < 5) {
      oneIn(4);
      code.visitJumpInsn(IFNE, blocks[from + 1 + random.nextInt(Math.min(ahead, 4))]);
    } else if (roll < 8 && place.mayLoop) {
      spendFuel(blocks[from + 1]);
      oneIn(2);
      code.visitJumpInsn(IFNE, blocks[random.nextInt(from + 1)]);
    } else if (roll == 8 && place.mayLoop) {
      spendFuel(blocks[from + 1]);
      select(blocks, 0, 6);
    }
  }

  private void spendFuel(Label whenEmpty) {
    code.visitIincInsn(fuel, -1);
    code.visitVarInsn(ILOAD, fuel);
    code.visitJumpInsn(IFLE, whenEmpty);
  }

  /** A dense or sparse switch whose keys lead to blocks at random. */
  private void select(Label[] blocks, int otherwise, int count) {
    int step = random.nextBoolean() ? 1 : 37;
    TreeSet<Integer> keys = new TreeSet<>();
    while (keys.size() < count) keys.add(step * random.nextInt(step == 1 ? count : count + count / 4));
    Label[] targets = keys.stream().map(key -> blocks[random.nextInt(blocks.length - 1)]).toArray(Label[]::new);
    code.visitInsn(ICONST_0);
    trace("next", "(I)I");
    code.visitLdcInsn(count + count / 4);
    code.visitInsn(IREM);
    code.visitLdcInsn(step);
    code.visitInsn(IMUL);
    if (step == 1) code.visitTableSwitchInsn(0, count - 1, blocks[otherwise], targets);
    else code.visitLookupSwitchInsn(blocks[otherwise], keys.stream().mapToInt(key -> key).toArray(), targets);
  }

  private void statements(Place place, int size) {
    while (size > 0) {
      nextLine();
      int used = size > 4 && random.nextInt(3) == 0 ? 3 + random.nextInt(size - 2) : 1;
      if (used > 1) nested(place, used - 1);
      else simple(place);
      size -= used;
    }
  }

  private void simple(Place place) {
    Local local = any(place.locals);
    int roll = random.nextInt(8);
    if (roll < 3) {
      push(local.kind, place);
      code.visitVarInsn(local.kind.type.getOpcode(ISTORE), local.slot);
    } else if (roll < 5 && place.mayThrow) {
      push(Kind.INT, place);
      trace("maybeThrow", "(I)I");
      code.visitInsn(POP);
    } else {
      show(local);
    }
  }

  private void nested(Place place, int size) {
    Kind kind = any(List.of(Kind.values()));
    int roll = random.nextInt(8);
    if (roll < 3) {
      Place inner = declare(kind, place);
      region(inner, size, 3, false);
      show(inner.locals.get(inner.locals.size() - 1));
    } else if (roll < 6) {
      push(kind, place);
      region(new Place(place.locals, place.free, false, place.mayLoop, place.mayThrow), size, 3, false);
      consume(kind);
    } else if (roll == 6) {
      code.visitTypeInsn(NEW, BOX);
      construct(place, size);
    } else {
      code.visitTypeInsn(NEW, BOX);
      code.visitVarInsn(ASTORE, place.free);
      Place inner = new Place(place.locals, place.free + 1, place.isStackEmpty, false, place.mayThrow);
      region(inner, size / 2, 2, false);
      code.visitVarInsn(ALOAD, place.free);
      construct(inner, size / 2);
      code.visitVarInsn(ALOAD, place.free);
      trace("note", "(Ljava/lang/Object;)V");
    }
  }

  private Place declare(Kind kind, Place place) {
    push(kind, place);
    code.visitVarInsn(kind.type.getOpcode(ISTORE), place.free);
    return place.with(kind);
  }

  private void push(Kind kind, Place place) {
    List<Local> same = place.locals.stream().filter(local -> local.kind == kind).toList();
    if (!same.isEmpty() && (kind == Kind.INT || random.nextBoolean())) {
      code.visitVarInsn(kind.type.getOpcode(ILOAD), any(same).slot);
      if (kind == Kind.INT) trace("next", "(I)I");
      return;
    }
    switch (kind) {
      case NULL -> code.visitInsn(ACONST_NULL);
      case HIDDEN -> trace("hidden", "()Lruntime/Trace$Hidden;");
      case PRETENDER -> {
        code.visitLdcInsn("not runnable " + random.nextInt(9));
        code.visitMethodInsn(INVOKESTATIC, owner.name, "pretend", "(Ljava/lang/Object;)Ljava/lang/Runnable;", false);
      }
      case BUILDER -> {
        // The two meet as an AbstractStringBuilder, which only java.lang may name.
        Label buffer = new Label(), end = new Label();
        oneIn(2);
        code.visitJumpInsn(IFEQ, buffer);
        create("java/lang/StringBuilder");
        code.visitJumpInsn(GOTO, end);
        code.visitLabel(buffer);
        create("java/lang/StringBuffer");
        code.visitLabel(end);
      }
      default -> {
        push(Kind.INT, place);
        code.visitInsn(kind == Kind.LONG ? I2L : kind == Kind.FLOAT ? I2F : I2D);
      }
    }
  }

  private void create(String builder) {
    code.visitTypeInsn(NEW, builder);
    code.visitInsn(DUP);
    code.visitLdcInsn(builder);
    code.visitMethodInsn(INVOKESPECIAL, builder, "<init>", "(Ljava/lang/String;)V", false);
  }

  private void show(Local local) {
    code.visitVarInsn(local.kind.type.getOpcode(ILOAD), local.slot);
    consume(local.kind);
  }

  private void consume(Kind kind) {
    if (kind.taker == null) {
      if (kind == Kind.INT || kind == Kind.FLOAT) code.visitInsn(kind == Kind.INT ? I2L : F2D);
      trace("note", kind == Kind.INT || kind == Kind.LONG ? "(J)V" : "(D)V");
      return;
    }
    code.visitInsn(ICONST_1);
    // Only a value that the verifier knows to be null can serve as both a String and an int[].
    if (kind == Kind.NULL && random.nextBoolean()) trace("takeInts", "([II)I");
    else trace(kind.taker, "(" + kind.type + "I)I");
    code.visitInsn(POP);
  }

  private void oneIn(int count) {
    code.visitInsn(ICONST_0 + count);
    trace("oneIn", "(I)Z");
  }

  private void trace(String name, String descriptor) {
    code.visitMethodInsn(INVOKESTATIC, TRACE, name, descriptor, false);
  }

  private void nextLine() {
    Label label = new Label();
    code.visitLabel(label);
    code.visitLineNumber(++line, label);
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
