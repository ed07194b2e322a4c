package jvmframes.agent;

/**
 * A class that ASM writes a second time to widen the jumps past 32 KB. That pass computes a frame at
 * each instruction, so from ASM 9.11 on a long method can pass the limit on operations, as under JaCoCo.
 * The class is then finished by {@code jvmframes}, from a copy of the first pass.
 */
final class SecondPass {
  private static final ThreadLocal<SecondPass> UNDER_WAY = new ThreadLocal<>();

  private final Object classWriter;
  private final OversizedClass firstPass;

  /** The method that has passed the limit, if any. */
  private Run culprit;

  private SecondPass(Object classWriter, OversizedClass firstPass) {
    this.classWriter = classWriter;
    this.firstPass = firstPass;
  }

  static void begin(Object classWriter, byte[] classFile) {
    UNDER_WAY.remove();
    if (Sessions.cureAfter() != Session.NEVER && !ClassCopy.isUnderWay()) {
      OversizedClass firstPass = OversizedClass.ofFirstPass(classWriter, classFile);
      UNDER_WAY.set(firstPass == null ? null : new SecondPass(classWriter, firstPass));
    }
  }

  static void end() {
    UNDER_WAY.remove();
  }

  /** Whether the failure of this run is only to be reported once the cure has failed too. */
  static boolean defers(Run run, Throwable thrown) {
    SecondPass pass = UNDER_WAY.get();
    if (pass == null || pass.classWriter != Reflect.get(run.subject, "classWriter") || !"limit".equals(Failures.kind(thrown))) {
      return false;
    }
    pass.culprit = run;
    return true;
  }

  /** When {@code toByteArray} throws. The finished class, or null if there is none. */
  static byte[] rescue(Object classWriter, Throwable thrown) {
    SecondPass pass = UNDER_WAY.get();
    if (pass == null || pass.classWriter != classWriter) {
      return null;
    }
    UNDER_WAY.remove();
    if (pass.culprit == null) {
      return null;
    }
    byte[] classFile = null;
    try {
      classFile = pass.firstPass.split();
    } catch (Obstacle obstacle) {
      for (Session session : Sessions.ALL) {
        session.notCured(pass.culprit, obstacle.getMessage());
      }
    } finally {
      if (classFile == null) {
        Failures.report(pass.culprit, thrown);
      }
    }
    if (classFile != null) {
      for (Session session : Sessions.ALL) {
        session.widened(pass.culprit);
      }
    }
    return classFile;
  }
}
