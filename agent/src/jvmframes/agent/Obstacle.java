package jvmframes.agent;

/** Why a class cannot be patched or a method cannot be cured, in words for the user. */
final class Obstacle extends Exception {
  private static final long serialVersionUID = 1;

  Obstacle(String reason) {
    super(reason);
  }
}
