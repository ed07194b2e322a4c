import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.objectweb.asm.*;
import org.objectweb.asm.tree.*;

/**
 * Ground truth for whole classes: WrittenClasses WRITER PATH... takes each class through to
 * toByteArray, and prints what became of it, a class a line.
 *
 * <p>WRITER is jacoco, shade (a new constant pool), or the flag of a ClassWriter that keeps the
 * pool: none, maxs or frames. Merges are those of the passes after a long jump. Operations and bytes
 * are what the last such pass charges each method, with the limits of ASM 9.11 lifted.
 */
public final class WrittenClasses {
  /** The patched ASM sets these. */
  public static Object lastWriter;

  public static long merges;
  public static boolean liftLimits;

  /** Turns a class into the class that a tool would write. */
  public interface Rewriter {
    byte[] rewrite(byte[] original) throws IOException;
  }

  public static void main(String[] args) throws Exception {
    Class<?> run = new PatchingLoader().loadClass("WrittenClasses$Run");
    run.getMethod("main", String[].class).invoke(null, (Object) args);
  }

  public static void created(Object writer) {
    lastWriter = writer;
    if (liftLimits) setLimits(writer, Integer.MAX_VALUE, Long.MAX_VALUE);
  }

  public static void setLimits(Object writer, int bytes, long operations) {
    try {
      writer.getClass().getMethod("setComputeLimits", int.class, long.class).invoke(writer, bytes, operations);
    } catch (NoSuchMethodException e) {
      // Releases before 9.11 have no limits.
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  public static void merged() {
    merges++;
  }

  /** Loads ASM and its users anew, with calls of `created` and `merged` put into ASM. */
  private static final class PatchingLoader extends ClassLoader {
    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
      if (!name.matches("(org\\.objectweb|org\\.jacoco|WrittenClasses\\$Run|RealJacoco|ClassFiles).*")) {
        return super.loadClass(name, resolve);
      }
      Class<?> loaded = findLoadedClass(name);
      if (loaded != null) return loaded;
      try (InputStream in = getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
        if (in == null) throw new ClassNotFoundException(name);
        byte[] bytes = in.readAllBytes();
        if (name.matches("org\\.objectweb\\.asm\\.(ClassWriter|CurrentFrame)")) bytes = withHooks(bytes);
        return defineClass(name, bytes, 0, bytes.length);
      } catch (IOException e) {
        throw new ClassNotFoundException(name, e);
      }
    }

    private static byte[] withHooks(byte[] bytes) {
      ClassNode owner = new ClassNode();
      new ClassReader(bytes).accept(owner, 0);
      for (MethodNode method : owner.methods) {
        if (method.name.equals("execute")) method.instructions.insert(hook("merged", "()V"));
        if (!method.name.equals("<init>") || !method.desc.contains("ClassReader")) continue;
        for (AbstractInsnNode instruction : method.instructions.toArray()) {
          if (instruction.getOpcode() != Opcodes.RETURN) continue;
          method.instructions.insertBefore(instruction, new VarInsnNode(Opcodes.ALOAD, 0));
          method.instructions.insertBefore(instruction, hook("created", "(Ljava/lang/Object;)V"));
        }
      }
      ClassWriter writer = new ClassWriter(0);
      owner.accept(writer);
      return writer.toByteArray();
    }

    private static MethodInsnNode hook(String name, String descriptor) {
      return new MethodInsnNode(Opcodes.INVOKESTATIC, "WrittenClasses", name, descriptor, false);
    }
  }

  /** Runs against the patched ASM. */
  public static final class Run {
    public static void main(String[] args) throws Exception {
      Rewriter rewriter = switch (args[0]) {
        case "jacoco" -> (Rewriter) Class.forName("RealJacoco").getConstructor().newInstance();
        case "shade" -> bytes -> write(bytes, false, 0);
        default -> bytes -> write(bytes, true, List.of("none", "maxs", "frames").indexOf(args[0]));
      };
      // For a new pool, jvmframes only claims a lower bound.
      boolean comparesPool = !args[0].equals("shade");
      PrintWriter out = new PrintWriter(System.out);
      out.println("class\toutcome\tconstants\tmerges\tlengths\toperations\tbytes");
      for (String path : List.of(args).subList(1, args.length)) {
        ClassFiles.each(Path.of(path), (file, bytes) -> out.println(name(bytes) + "\t" + row(rewriter, bytes, comparesPool)));
      }
      out.flush();
    }

    private static String name(byte[] bytes) {
      byte[] old = bytes.clone();
      old[7] = Opcodes.V1_8;
      return new ClassReader(old).getClassName();
    }

    private static byte[] write(byte[] bytes, boolean keepPool, int flags) {
      ClassReader reader = new ClassReader(bytes);
      ClassWriter writer = new ClassWriter(keepPool ? reader : null, flags) {
        @Override
        protected String getCommonSuperClass(String a, String b) {
          return "java/lang/Object";
        }
      };
      if (!keepPool) {
        reader.accept(writer, ClassReader.EXPAND_FRAMES);
        return writer.toByteArray();
      }
      ClassNode node = new ClassNode();
      reader.accept(node, 0);
      // The limits of the writer's own fixpoint are AsmLimits's business.
      setLimits(writer, Integer.MAX_VALUE, Long.MAX_VALUE);
      node.accept(writer);
      if (!liftLimits) setLimits(writer, 10 << 20, 100_000_000);
      return writer.toByteArray();
    }

    private static String outcome(Rewriter rewriter, byte[] bytes, boolean lift) {
      merges = 0;
      liftLimits = lift;
      try {
        rewriter.rewrite(bytes);
        return "ok";
      } catch (IOException | RuntimeException | AssertionError thrown) {
        String cause = String.valueOf(thrown instanceof IOException ? thrown.getCause() : thrown);
        if (cause.contains("MethodTooLarge")) return "method-too-large";
        if (cause.contains("ClassTooLarge")) return "class-too-large";
        if (cause.contains("LimitExceeded")) return "limit";
        if (cause.contains("Unsupported class file")) return "version";
        return cause.contains("instrumented") ? "instrumented" : "crash";
      }
    }

    private static String row(Rewriter rewriter, byte[] bytes, boolean comparesPool) {
      String outcome = outcome(rewriter, bytes, false);
      String last = outcome.equals("limit") ? outcome(rewriter, bytes, true) : outcome;
      if (!last.equals("ok") && !last.endsWith("too-large")) return outcome;
      List<Object> methods = new ArrayList<>();
      for (Object method = get(lastWriter, "firstMethod"); method != null; method = get(method, "mv")) {
        if (!get(get(method, "code"), "length").equals(0)) methods.add(method);
      }
      StringJoiner lengths = new StringJoiner(",");
      StringJoiner operations = new StringJoiner(",");
      StringJoiner allocated = new StringJoiner(",");
      Object limits = get(lastWriter, "limits");
      for (Object method : methods) {
        lengths.add(get(get(method, "code"), "length").toString());
        if (merges == 0 || limits == null) continue;
        operations.add(used(limits, method, "remainingOperations"));
        allocated.add(used(limits, method, "remainingBytes"));
      }
      // ASM gives up on a long method before it has added the names of the attributes.
      boolean isCounted = comparesPool && !last.equals("method-too-large");
      Object constants = !isCounted ? "" : get(get(lastWriter, "symbolTable"), "constantPoolCount");
      return outcome + "\t" + constants + "\t" + merges + "\t" + lengths + "\t" + operations + "\t" + allocated;
    }

    private static String used(Object limits, Object method, String field) {
      Number left = (Number) get(get(method, "limits"), field);
      return Long.toString(((Number) get(limits, field)).longValue() - left.longValue());
    }

    /** A field of any access, or null if this release has none of that name. */
    private static Object get(Object owner, String name) {
      for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
        for (Field field : type.getDeclaredFields()) {
          if (!field.getName().equals(name)) continue;
          field.setAccessible(true);
          try {
            return field.get(owner);
          } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
          }
        }
      }
      return null;
    }
  }
}
