package jvmframes.plugin;

/** Stops the build with a message that tells the user all there is to know. */
public final class Failure extends RuntimeException {
  private static final long serialVersionUID = 1;

  public Failure(String message) {
    super(message);
  }
}
