package jvmframes.sbtplugin

import sbt.FeedbackProvidedException

/** Fails a task with this message, which sbt prints once and without a stack trace. */
private[sbtplugin] final class Failure(message: String) extends RuntimeException(message) with FeedbackProvidedException {
  override def toString: String = message
}
