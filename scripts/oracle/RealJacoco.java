import java.io.IOException;
import org.jacoco.core.instr.Instrumenter;
import org.jacoco.core.runtime.InjectedClassRuntime;

/** Instruments a class as JaCoCo's agent does on Java 9 and later. */
public final class RealJacoco implements WrittenClasses.Rewriter {
  private final Instrumenter instrumenter = new Instrumenter(new InjectedClassRuntime(Object.class, "$JaCoCo"));

  @Override
  public byte[] rewrite(byte[] original) throws IOException {
    return instrumenter.instrument(original, "a class");
  }
}
