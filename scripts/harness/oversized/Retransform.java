import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;

/** An agent that makes a method too large in a class that is loaded already, as a mocking library might. */
public final class Retransform {
  private static Instrumentation instrumentation;

  private Retransform() {}

  public static void premain(String argument, Instrumentation given) {
    instrumentation = given;
  }

  public static void main(String[] args) throws Exception {
    Class<?> loaded = Class.forName(args[0]);
    instrumentation.addTransformer(
        new ClassFileTransformer() {
          @Override
          public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
            return old == loaded ? Lengthen.rewrite(bytes, "compressed", new int[] {100_000}, loader) : null;
          }
        },
        true);
    instrumentation.retransformClasses(loaded);
    System.out.println("retransformed");
  }
}
