package jvmframes.agent;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A class that {@code toByteArray} has refused for the size of a method. The patched method then runs
 * once more, with stubs for the long methods, and the result goes to the splitter together with their code.
 */
final class OversizedClass {
  private static final int MAGIC = 0x4A464F56;
  private static final int FORMAT_VERSION = 1;

  /** The class whose stubs this thread is writing. */
  private static final ThreadLocal<OversizedClass> UNDER_WAY = new ThreadLocal<>();

  /** The last exception that was let through. It passes a second call of {@code toByteArray} if jumps were widened. */
  private static final ThreadLocal<WeakReference<Throwable>> LET_THROUGH = new ThreadLocal<>();

  private static final Set<String> SPLIT_ON_LOADING = ConcurrentHashMap.newKeySet();

  final List<LongMethod> methods;

  /** The class that gave ASM the code, or null. */
  final String caller = Failures.caller();

  /** The class and its long methods as {@code jvmframes} reads them, or null if they could not be had. */
  byte[] copy;

  /** Why it was not split. Null if it was, or if nobody asked for that. */
  String obstacle;

  boolean isSplit;

  private final Object classWriter;
  private final String name;
  private final Throwable refusal;
  private final boolean splits = Sessions.cureAfter() != Session.NEVER;
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private final DataOutputStream out = new DataOutputStream(bytes);

  private OversizedClass(Object classWriter, Throwable refusal) {
    this.classWriter = classWriter;
    this.refusal = refusal;
    name = (String) Reflect.get(Reflect.get(classWriter, "symbolTable"), "className");
    methods = LongMethod.allOf(classWriter);
  }

  /** Null if {@code toByteArray} is to run again, and otherwise what it is to throw. */
  static Throwable begin(Throwable thrown, Object classWriter, boolean agentCameLate) {
    OversizedClass outer = UNDER_WAY.get();
    boolean isRepeated = outer != null && outer.classWriter == classWriter;
    if (isRepeated) {
      outer.restore();
    }
    WeakReference<Throwable> known = LET_THROUGH.get();
    if (Sessions.ALL.isEmpty() || ClassCopy.isUnderWay() || known != null && known.get() == thrown) {
      return isRepeated ? outer.refusal : thrown;
    }
    boolean isPoolFull = PoolContents.report(classWriter);
    if (isRepeated) {
      return outer.giveUp(isPoolFull ? PoolContents.FULL : "ASM cannot write the rest of its class (" + thrown + ")");
    } else if (!Failures.isForSize(thrown)) {
      LET_THROUGH.set(new WeakReference<>(thrown));
      return thrown;
    }
    OversizedClass oversized = new OversizedClass(classWriter, thrown);
    if (isPoolFull) {
      return oversized.giveUp(PoolContents.FULL);
    }
    try {
      oversized.setAside(agentCameLate);
      return null;
    } catch (Obstacle obstacle) {
      return oversized.giveUp(obstacle.getMessage());
    } catch (IOException | RuntimeException | VirtualMachineError fault) {
      oversized.restore();
      return oversized.giveUp("the agent failed on it (" + fault + ")");
    }
  }

  /** A copy of a class whose methods all fit, though some have jumps to widen. Null if it cannot be had. */
  static OversizedClass ofFirstPass(Object classWriter, byte[] classFile) {
    try {
      OversizedClass firstPass = new OversizedClass(classWriter, null);
      firstPass.writeMethods(false);
      firstPass.finishCopy(classFile);
      return firstPass;
    } catch (IOException | Obstacle unavailable) {
      return null;
    }
  }

  private void finishCopy(byte[] classFile) throws IOException {
    out.write(classFile);
    copy = bytes.toByteArray();
  }

  private void writeMethods(boolean agentCameLate) throws IOException, Obstacle {
    Transformer.requireHooksForSplitting(classWriter);
    out.writeInt(MAGIC);
    out.writeShort(FORMAT_VERSION);
    out.writeShort(methods.size());
    for (LongMethod method : methods) {
      if (splits) {
        method.completeFrames();
      }
      method.write(out, agentCameLate);
    }
  }

  private void setAside(boolean agentCameLate) throws IOException, Obstacle {
    writeMethods(agentCameLate);
    for (LongMethod method : methods) {
      method.setAside();
    }
    UNDER_WAY.set(this);
  }

  private void restore() {
    UNDER_WAY.remove();
    for (LongMethod method : methods) {
      method.restore();
    }
  }

  /** The class with its methods split, or else ASM's own exception. */
  static byte[] end(byte[] withStubs) throws Throwable {
    OversizedClass oversized = UNDER_WAY.get();
    oversized.restore();
    String reason = null;
    try {
      oversized.finishCopy(withStubs);
      if (oversized.splits) {
        return oversized.split();
      }
    } catch (Obstacle obstacle) {
      reason = obstacle.getMessage();
    } catch (IOException | RuntimeException | VirtualMachineError fault) {
      reason = "the agent failed on it (" + fault + ")";
    }
    throw oversized.giveUp(reason);
  }

  byte[] split() throws Obstacle {
    String transformed = transformation();
    boolean isRedefined = transformed != null && transformed.startsWith("re");
    // The JVM would refuse the whole request, where the tool's exception only leaves this class as it is.
    if (isRedefined && !SPLIT_ON_LOADING.contains(name)) {
      throw new Obstacle("its class is loaded already, and a JVM lets no loaded class gain a method");
    }
    ByteBuffer answer = ByteBuffer.wrap(Patcher.split(copy));
    for (LongMethod method : methods) {
      method.parts = answer.getInt();
    }
    byte[] classFile = Arrays.copyOfRange(answer.array(), answer.position(), answer.limit());
    if (transformed != null) {
      SPLIT_ON_LOADING.add(name);
    }
    isSplit = true;
    report();
    return classFile;
  }

  /** If the tool is an agent, the method for which the JVM has called it, such as {@code retransformClasses0}. */
  private static String transformation() {
    StackTraceElement[] calls = new Throwable().getStackTrace();
    for (int index = 0; index + 1 < calls.length; index++) {
      if (isInstrumentation(calls[index]) && calls[index].getMethodName().equals("transform")) {
        return isInstrumentation(calls[index + 1]) ? calls[index + 1].getMethodName() : "defineClass";
      }
    }
    return null;
  }

  private static boolean isInstrumentation(StackTraceElement call) {
    return call.getClassName().equals("sun.instrument.InstrumentationImpl");
  }

  private Throwable giveUp(String reason) {
    obstacle = splits ? reason : null;
    isSplit = false;
    try {
      LET_THROUGH.set(new WeakReference<>(refusal));
      report();
    } catch (RuntimeException | VirtualMachineError fault) {
      Sessions.fault(classWriter, fault);
    }
    return refusal;
  }

  private void report() {
    for (Session session : Sessions.ALL) {
      session.oversized(this);
    }
  }

  /** Whether the method is worth a line: one with long jumps only is not, unless it had to be split too. */
  boolean concerns(LongMethod method) {
    return method.isTooLarge() || isSplit && method.parts > 0;
  }
}
