package jvmframes.agent;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;

/** Picks out the classes that may be ASM's engines, and has them patched as they load. */
final class Transformer implements ClassFileTransformer {
  /**
   * How the names of the three classes end, and a member that each has. Shading changes the package
   * and may put a prefix before the name. This only saves time: the patcher decides.
   */
  private static final String[][] CANDIDATES = {
    {"Analyzer", "newControlFlowExceptionEdge"}, {"MethodWriter", "visitMaxs"}, {"Frame", "inputLocals"}
  };

  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> loaded, ProtectionDomain domain, byte[] bytes) {
    String member = name == null ? null : expectedMember(name);
    if (member == null
        || Sessions.ALL.isEmpty()
        || !new String(bytes, StandardCharsets.ISO_8859_1).contains(member)) {
      return null;
    }
    try {
      byte[] patched = Patcher.patch(bytes);
      if (patched != null && !seesHooks(loader)) {
        throw new Obstacle("its class loader hides the boot class path");
      }
      return patched;
    } catch (Obstacle obstacle) {
      Sessions.leftAlone(name.replace('/', '.'), obstacle.getMessage());
      return null;
    }
  }

  static void patchLoadedClasses(Instrumentation instrumentation) {
    for (Class<?> loaded : instrumentation.getAllLoadedClasses()) {
      if (expectedMember(loaded.getName().replace('.', '/')) != null && hasAsmField(loaded)) {
        try {
          instrumentation.retransformClasses(loaded);
        } catch (UnmodifiableClassException | LinkageError | RuntimeException refusal) {
          Sessions.leftAlone(loaded.getName(), "the JVM refused the patch (" + refusal + ")");
        }
      }
    }
  }

  private static String expectedMember(String name) {
    for (String[] candidate : CANDIDATES) {
      // The JDK's private copy links lambdas, and runs neither engine on a build's methods.
      if (name.endsWith(candidate[0]) && !name.startsWith("jdk/internal/")) {
        return candidate[1];
      }
    }
    return null;
  }

  /** Retransforming throws away compiled code, so the many namesakes of ASM's classes are spared. */
  private static boolean hasAsmField(Class<?> loaded) {
    try {
      return loaded.getName().endsWith("MethodWriter")
          || Reflect.has(loaded, "inputLocals")
          || Reflect.has(loaded, "subroutines");
    } catch (LinkageError | RuntimeException unreadable) {
      return false;
    }
  }

  private static boolean seesHooks(ClassLoader loader) {
    try {
      return Class.forName(Hooks.class.getName(), false, loader) == Hooks.class;
    } catch (ClassNotFoundException hidden) {
      return false;
    }
  }
}
