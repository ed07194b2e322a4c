package jvmframes.agent;

import java.lang.reflect.InvocationTargetException;

/** The program that {@code watch --pid} runs to load the agent: {@code Attach PID JAR FOLDER}. */
public final class Attach {
  private static final int REFUSED = 3;
  private static final int NOT_A_JDK = 4;

  private Attach() {}

  /** Prints the reason for a failure on standard output. */
  public static void main(String[] arguments) throws ReflectiveOperationException {
    try {
      // By reflection, as the interface is no part of Java SE 8.
      Class<?> type = Class.forName("com.sun.tools.attach.VirtualMachine");
      Object jvm = type.getMethod("attach", String.class).invoke(null, arguments[0]);
      type.getMethod("loadAgent", String.class, String.class).invoke(jvm, arguments[1], arguments[2]);
      type.getMethod("detach").invoke(jvm);
    } catch (ClassNotFoundException missing) {
      System.exit(NOT_A_JDK);
    } catch (InvocationTargetException refusal) {
      System.out.println(refusal.getCause().getMessage());
      System.exit(REFUSED);
    }
  }
}
