package jvmframes.agent;

/** Why a class cannot be patched or a method cannot be cured, in words for the user. */
final class Obstacle extends Exception {
  private static final long serialVersionUID = 1;

  Obstacle(String reason) {
    super(reason);
  }

  /** For what was thrown in the cure, which {@link Reflect} may have wrapped. */
  static Obstacle met(Throwable thrown) {
    Throwable cause = thrown instanceof IllegalStateException && thrown.getCause() != null ? thrown.getCause() : thrown;
    Object what = cause == thrown && thrown instanceof IllegalStateException ? thrown.getMessage() : cause;
    Obstacle obstacle = new Obstacle("the cure met " + what + ", so ASM went on in its own order");
    obstacle.initCause(cause);
    return obstacle;
  }
}
