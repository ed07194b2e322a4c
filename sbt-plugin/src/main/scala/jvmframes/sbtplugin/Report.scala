package jvmframes.sbtplugin

import sbt._
import sjsonnew.shaded.scalajson.ast.unsafe._
import sjsonnew.support.scalajson.unsafe.Parser
import xsbti.Severity

/** A finding, or a note on the configuration or the baseline. `message` includes the line of help. */
private[sbtplugin] final case class Finding(path: String, line: Option[Int], level: String, rule: String, message: String) {
  def text: String = s"$path${line.fold("")(":" + _)}: $level[$rule]: $message"

  def severity: Severity = level match {
    case "error"   => Severity.Error
    case "warning" => Severity.Warn
    case _         => Severity.Info
  }
}

/** The JSON of `jvmframes check`, which docs/plugins.md describes. */
private[sbtplugin] final class Report(json: String) {
  import Report._

  private val document: Json = new Json(Parser.parseUnsafe(json))

  def summary: String = document("summary_line").text

  /** Whether the result depends on the classes that `jvmframesInlineFrom` lists. */
  def inlines: Boolean = document("inlines").value == JTrue

  /** Those that the baseline does not accept, and then the notes. */
  def findings(root: File, subject: Subject): Seq[Finding] = {
    lazy val sourcesByName = subject.sources.groupBy(_.getName)
    // Paths become absolute, like the compiler's, so that editors can follow them. sbt also compiles sources outside
    // the source directories, such as those in a project's base directory.
    def locate(path: String): String = {
      val absolute = IO.resolve(root, file(path))
      if (absolute.isFile) absolute.getPath
      else sourcesByName.get(absolute.getName).collect { case Seq(only) => only.getPath }.getOrElse(printable(path))
    }

    val found = document("findings").items.filterNot(_("baseline").option.contains("known")).map { it =>
      val path = it("file").option.orElse(it("source").option).getOrElse(it("origin").text)
      // The binary need not be on the user's PATH, so the help names sbt's task in its place.
      val help = it("explain").option.fold(it("help").text) { method =>
        s"for the cause and a remedy, run: ${subject.name} / jvmframesExplain ${quoted(method)}"
      }
      val line = it("source").option.flatMap(_ => it("line").option).map(_.toInt)
      Finding(locate(path), line, it("level").text, it("rule").text, s"${it("message").text}\n  help: $help")
    }
    found ++ document("notes").items.map { it =>
      Finding(locate(it("file").text), it("line").option.map(_.toInt), "note", it("kind").text, it("message").text)
    }
  }
}

private[sbtplugin] object Report {

  /** One argument of an sbt task. */
  def quoted(word: String): String =
    if (!word.exists(c => c.isWhitespace || c == '"' || c == ';')) word
    else "\"" + word.replace("\\", "\\\\").replace("\"", "\\\"") + "\""

  /** Messages arrive safe for a terminal, but paths arrive as the class file spells them. */
  private def printable(path: String): String = {
    val unsafe = Set(Character.CONTROL, Character.FORMAT, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR)
    path.flatMap(c => if (unsafe(c.getType.toByte)) "\\" + s"u{${c.toInt.toHexString}}" else c.toString)
  }

  private final class Json(val value: JValue) {
    def apply(name: String): Json = new Json(value match {
      case JObject(fields) => fields.find(_.field == name).fold[JValue](JNull)(_.value)
      case _               => JNull
    })

    def items: Seq[Json] = Some(value).collect { case JArray(items) => items.toSeq.map(new Json(_)) }.getOrElse(Nil)

    def option: Option[String] = Some(value).collect {
      case JString(text)   => text
      case JNumber(digits) => digits
    }

    def text: String = option.getOrElse("")
  }
}
