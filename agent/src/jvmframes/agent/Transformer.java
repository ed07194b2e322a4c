package jvmframes.agent;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Picks out the classes that may need hooks, and has them patched as they load. */
final class Transformer implements ClassFileTransformer {
  /**
   * How the names of ASM's classes end, and a member that each has. Shading changes the package and
   * may put a prefix before the name. This only saves time: the patcher decides. Classes that are
   * loaded already are patched in this order, so that each hook can count on those before it.
   */
  private static final String[][] CANDIDATES = {
    {"ByteVector", "enlarge"},
    {"MethodWriter", "visitMaxs"},
    {"ClassWriter", "computeMethodInfoSize"},
    {"Frame", "inputLocals"},
    {"Analyzer", "newControlFlowExceptionEdge"}
  };

  /** The same for the classes in which javac, ecj and Janino find a method too large. Only {@code watch} patches them. */
  private static final String[][] COMPILERS = {
    {"javac/jvm/Code", "checkLimits"},
    {"javac/jvm/Gen", "genMethod"},
    {"compiler/problem/ProblemReporter", "bytecodeExceeds64KLimit"},
    {"janino/CodeContext", "grows beyond 64 KB"}
  };

  /** By name, whether each class of that name has its hooks. */
  private static final Map<String, Boolean> HOOKED = new ConcurrentHashMap<>();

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
      if (patched != null) {
        HOOKED.putIfAbsent(name.replace('/', '.'), true);
      }
      return patched;
    } catch (Obstacle obstacle) {
      HOOKED.put(name.replace('/', '.'), false);
      // The writer's line stands for its vector too.
      if (!name.endsWith("ByteVector")) {
        leaveAlone(name, obstacle.getMessage());
      }
      return null;
    }
  }

  /** Without these hooks a long method would be copied with wrong offsets. */
  static void requireHooksForSplitting(Object classWriter) throws Obstacle {
    Object writer = Reflect.get(classWriter, "firstMethod");
    for (Object part : new Object[] {writer, Reflect.get(writer, "code")}) {
      if (!HOOKED.getOrDefault(part.getClass().getName(), false)) {
        throw new Obstacle("the agent has no hooks in " + part.getClass().getName());
      }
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
    Map<String, List<Class<?>>> byMember = new HashMap<>();
    for (Class<?> loaded : instrumentation.getAllLoadedClasses()) {
      String name = loaded.getName();
      String member = name.startsWith("java.") || name.startsWith("jdk.") ? null : expectedMember(name.replace('.', '/'));
      if (member != null && name.endsWith("Frame")) {
        frameClassLoads(name.replace('.', '/'));
      }
      if (member != null && isWorthRetransforming(loaded)) {
        byMember.putIfAbsent(member, new ArrayList<Class<?>>());
        byMember.get(member).add(loaded);
      }
    }
    for (String[][] candidates : new String[][][] {CANDIDATES, COMPILERS}) {
      for (String[] candidate : candidates) {
        for (Class<?> loaded : byMember.getOrDefault(candidate[1], Collections.<Class<?>>emptyList())) {
          retransform(instrumentation, loaded);
        }
      }
    }
  }

  private static void retransform(Instrumentation instrumentation, Class<?> loaded) {
    try {
      instrumentation.retransformClasses(loaded);
    } catch (UnmodifiableClassException | LinkageError | RuntimeException refusal) {
      HOOKED.put(loaded.getName(), false);
      Sessions.leftAlone(loaded.getName(), "the JVM refused the patch (" + refusal + ")");
    }
  }

  private static String expectedMember(String name) {
    // The JDK's private copy links lambdas, and runs neither engine on a build's methods.
    String member = name.startsWith("jdk/internal/") ? null : memberAmong(CANDIDATES, name);
    return member == null && Sessions.isWatched() ? memberAmong(COMPILERS, name) : member;
  }

  private static String memberAmong(String[][] candidates, String name) {
    for (String[] candidate : candidates) {
      if (name.endsWith(candidate[0])) {
        return candidate[1];
      }
    }
    return null;
  }

  /** Retransforming throws away compiled code, so the many namesakes of ASM's frame and analyzer are spared. */
  private static boolean isWorthRetransforming(Class<?> loaded) {
    try {
      return !loaded.getName().endsWith("Frame") && !loaded.getName().endsWith("Analyzer")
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
