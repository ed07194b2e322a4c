package jvmframes.sbtplugin

import sbt.{FeedbackProvidedException, Inc, Incomplete, Result, Value}
import xsbti.{CompileFailed, Problem}

/** Fails a task with this message, which sbt prints once and without a stack trace. */
private[sbtplugin] final class Failure(message: String) extends RuntimeException(message) with FeedbackProvidedException {
  override def toString: String = message
}

private[sbtplugin] object Failure {

  /** The code that the plugins share knows nothing of sbt. */
  def reporting[A](action: => A): A =
    try action
    catch { case failure: jvmframes.plugin.Failure => throw new Failure(failure.getMessage) }
}

/** The same for findings, which tools are to take as errors in the code and not as a fault of the build. */
private[sbtplugin] final class CheckFailed(message: String, found: Seq[Problem])
    extends CompileFailed
    with FeedbackProvidedException {
  override def arguments: Array[String] = Array.empty
  override def problems: Array[Problem] = found.toArray
  override def getMessage: String = message
  override def toString: String = message
}

private[sbtplugin] object CheckFailed {

  /** sbt's build server looks for a `CompileFailed` only in the direct cause, and a dynamic task nests its failure. */
  def unwrap[A](result: Result[A]): A = result match {
    case Value(value) => value
    case Inc(failure) =>
      Incomplete.linearize(failure).filter(_.directCause.nonEmpty) match {
        case Seq(only) if only.getCause.isInstanceOf[CheckFailed] => throw only
        case _                                                    => throw failure
      }
  }
}
