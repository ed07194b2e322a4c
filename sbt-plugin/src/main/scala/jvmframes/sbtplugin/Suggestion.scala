package jvmframes.sbtplugin

import scala.util.matching.Regex

/** Turns the shell command that a finding suggests into sbt's, as the binary need not be on the user's PATH. */
private[sbtplugin] object Suggestion {
  private val Explain: Regex = """(?m)(?<=run: )jvmframes explain (.*)$""".r

  /** A word of the shell is a run of these: in single quotes, in double quotes, or bare. Or else a space. */
  private val Piece: Regex = """'([^']*)'|"((?:\\.|[^"\\])*)"|([^'" ]+)| """.r

  def inSbt(message: String, scope: String): String =
    Explain.replaceAllIn(
      message,
      command => Regex.quoteReplacement(s"$scope / jvmframesExplain ${quoted(lastWord(command.group(1)))}"),
    )

  private def lastWord(command: String): String =
    Piece.findAllMatchIn(command).foldLeft("") { (word, piece) =>
      val unescaped = Option(piece.group(2)).map(_.replaceAll("""\\(.)""", "$1"))
      Option(piece.group(1)).orElse(unescaped).orElse(Option(piece.group(3))).fold("")(word + _)
    }

  private def quoted(word: String): String =
    if (word.exists(c => c.isWhitespace || c == '"' || c == ';')) "\"" + word.replaceAll("""["\\]""", """\\$0""") + "\""
    else word
}
