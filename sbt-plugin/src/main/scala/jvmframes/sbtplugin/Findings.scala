package jvmframes.sbtplugin

import sbt._

/** A finding as `jvmframes check` prints it, with its continuation lines. */
private[sbtplugin] final case class Finding(level: Level.Value, text: String)

private[sbtplugin] final case class Findings(all: Seq[Finding], summary: Seq[String])

private[sbtplugin] object Findings {
  private val Shape = """(?s)(.+?)((?::\d+)?: (note|warning|error)\[[\w-]+\]: .*)""".r
  private val levels = Map("note" -> Level.Info, "warning" -> Level.Warn, "error" -> Level.Error)

  /** Reads the text format. Paths become absolute, like the compiler's, so that editors can follow them. */
  def parse(stdout: String, root: File, sources: Seq[File]): Findings = {
    lazy val sourcesByName = sources.groupBy(_.getName)
    // sbt also compiles sources outside the source directories, such as those in a project's base directory.
    def locate(path: String): String = {
      val printed = IO.resolve(root, file(path))
      if (printed.isFile) printed.getPath
      else sourcesByName.get(printed.getName).collect { case Seq(only) => only.getPath }.getOrElse(path)
    }

    val entries = stdout.split("""\n(?![ \t])""").toVector.filter(_.trim.nonEmpty)
    val findings = entries.collect { case Shape(path, rest, level) => Finding(levels(level), locate(path) + rest) }
    Findings(findings, entries.filter(Shape.unapplySeq(_).isEmpty))
  }
}
