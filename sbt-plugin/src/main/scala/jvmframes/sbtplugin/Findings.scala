package jvmframes.sbtplugin

import sbt._
import xsbti.Severity

import scala.util.matching.Regex

/** A finding as `jvmframes check` prints it. `message` includes the continuation lines. */
private[sbtplugin] final case class Finding(path: String, line: Option[Int], level: String, rule: String, message: String) {
  def text: String = s"$path${line.fold("")(":" + _)}: $level[$rule]: $message"

  def severity: Severity = level match {
    case "error"   => Severity.Error
    case "warning" => Severity.Warn
    case _         => Severity.Info
  }
}

private[sbtplugin] final case class Findings(all: Seq[Finding], summary: Seq[String])

private[sbtplugin] object Findings {
  val StaleBaseline: String = "stale-baseline"
  val UnusedIgnore: String = "unused-ignore"

  private val Shape: Regex = """(?s)(.+?)(?::(\d{1,9}))?: (note|warning|error)\[([\w-]+)\]: (.*)""".r

  /** Reads the text format. Paths become absolute, like the compiler's, so that editors can follow them. */
  def parse(stdout: String, root: File, subject: Subject): Findings = {
    lazy val sourcesByName = subject.sources.groupBy(_.getName)
    // sbt also compiles sources outside the source directories, such as those in a project's base directory.
    def locate(path: String): String = {
      val printed = IO.resolve(root, file(path))
      if (printed.isFile) printed.getPath
      else sourcesByName.get(printed.getName).collect { case Seq(only) => only.getPath }.getOrElse(path)
    }

    val entries = stdout.split("""\n(?![ \t])""").toVector.filter(_.trim.nonEmpty)
    val findings = entries.collect { case Shape(path, line, level, rule, message) =>
      Finding(locate(path), Option(line).map(_.toInt), level, rule, Suggestion.inSbt(message, subject.name))
    }
    Findings(findings, entries.filter(Shape.unapplySeq(_).isEmpty))
  }
}
