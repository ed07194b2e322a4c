package jvmframes.agent;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Picks out the classes that may be ASM's engines, and has them patched as they load. */
final class Transformer implements ClassFileTransformer {
  /**
   * How the names of the three classes end, and a member that each has. Shading changes the package
   * and may put a prefix before the name. This only saves time: the patcher decides.
   */
  private static final String[][] CANDIDATES = {
    {"Analyzer", "newControlFlowExceptionEdge"}, {"MethodWriter", "visitMaxs"}, {"Frame", "inputLocals"}
  };

  /** The names of the writers' frame classes that have been loaded. */
  private final Set<String> frameClasses = new HashSet<>();

  /** Why a writer is left alone, by the name of its frame class, while that has not been loaded. */
  private final Map<String, String> unsaid = new HashMap<>();

  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> loaded, ProtectionDomain domain, byte[] bytes) {
    String member = name == null ? null : expectedMember(name);
    // Old releases have obfuscated members, so the name must do.
    if (member != null && name.endsWith("Frame")) {
      frameClassLoads(name);
    }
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
      leaveAlone(name, obstacle.getMessage());
      return null;
    }
  }

  /** A writer that never loads its frame class, such as Maven's own, is not worth a word. */
  private void leaveAlone(String name, String reason) {
    if (name.endsWith("MethodWriter")) {
      String frameClass = replaceEnd(name, "MethodWriter", "Frame");
      synchronized (this) {
        if (!frameClasses.contains(frameClass)) {
          unsaid.put(frameClass, reason);
          return;
        }
      }
    }
    Sessions.leftAlone(name.replace('/', '.'), reason);
  }

  private void frameClassLoads(String name) {
    String reason;
    synchronized (this) {
      frameClasses.add(name);
      reason = unsaid.remove(name);
    }
    if (reason != null) {
      leaveAlone(replaceEnd(name, "Frame", "MethodWriter"), reason);
    }
  }

  private static String replaceEnd(String name, String end, String replacement) {
    return name.substring(0, name.length() - end.length()).concat(replacement);
  }

  void patchLoadedClasses(Instrumentation instrumentation) {
    for (Class<?> loaded : instrumentation.getAllLoadedClasses()) {
      String name = loaded.getName();
      if (expectedMember(name) == null || name.startsWith("java.") || name.startsWith("jdk.")) {
        continue;
      }
      if (name.endsWith("Frame")) {
        frameClassLoads(name.replace('.', '/'));
      }
      if (hasAsmField(loaded)) {
        try {
          instrumentation.retransformClasses(loaded);
        } catch (UnmodifiableClassException | LinkageError | RuntimeException refusal) {
          Sessions.leftAlone(name, "the JVM refused the patch (" + refusal + ")");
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
