import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.objectweb.asm.*;
import org.objectweb.asm.tree.ClassNode;

/** Sets up ASM's writer for one method at a time. */
final class Writers {
  private static final Map<Class<?>, Optional<Method>> LIMIT_SETTERS = new HashMap<>();
  private static final int EXPERIMENTAL = 1 << 8;
  /** The newest API of the release on the class path: an older one refuses parts of a class. */
  private static final int API = Stream.of(9, 8, 7, EXPERIMENTAL | 7, 6).map(major -> major << 16).filter(api -> {
    try {
      return new ClassVisitor(api) {} != null;
    } catch (IllegalArgumentException e) {
      return false;
    }
  }).findFirst().orElseThrow();

  private Writers() {}

  static ClassWriter computingFrames(ClassNode owner) {
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_FRAMES) {
      @Override
      protected String getCommonSuperClass(String a, String b) {
        return "java/lang/Object";
      }
    };
    writer.visit(owner.version, owner.access, owner.name, null, owner.superName, null);
    return writer;
  }

  /** From 9.11 on ASM gives up on a costly method; the oracle wants the whole count. */
  static <T> T withoutLimits(Class<?> type, T engine) {
    Method setter = LIMIT_SETTERS.computeIfAbsent(type, t ->
        Stream.of(t.getMethods()).filter(m -> m.getName().equals("setComputeLimits")).findAny())
        .orElse(null);
    if (setter == null) return engine;
    try {
      setter.invoke(engine, Integer.MAX_VALUE, Long.MAX_VALUE);
      return engine;
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  /**
   * Lets the reader feed each method straight into a writer of its own, which `prepare` sees first.
   * Returns, for each of the owner's methods, what `finished` or `failed` says of it.
   */
  static <R> List<R> stream(ClassReader reader, ClassNode owner, Consumer<ClassWriter> prepare,
      Function<MethodVisitor, R> finished, Function<Throwable, R> failed) {
    List<R> results = new ArrayList<>();
    // A failure ends the reading, so it starts again after that method.
    while (results.size() < owner.methods.size()) {
      try {
        reader.accept(new ClassVisitor(API) {
          private int seen;

          @Override
          public MethodVisitor visitMethod(int access, String name, String type, String signature, String[] thrown) {
            if (seen++ < results.size()) return null;
            ClassWriter writer = computingFrames(owner);
            prepare.accept(writer);
            return new MethodVisitor(api, writer.visitMethod(access, name, type, signature, thrown)) {
              @Override
              public void visitEnd() {
                results.add(finished.apply(mv));
              }
            };
          }
        }, 0);
      } catch (RuntimeException | AssertionError e) {
        results.add(failed.apply(e));
      }
    }
    return results;
  }
}
