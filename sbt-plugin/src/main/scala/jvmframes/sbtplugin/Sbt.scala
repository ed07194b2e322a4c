package jvmframes.sbtplugin

import jvmframes.plugin.BuildTool
import sbt._
import sjsonnew.shaded.scalajson.ast.unsafe._
import sjsonnew.support.scalajson.unsafe.Parser

import scala.collection.JavaConverters._

/** sbt's log, and its words for what a user can do about a finding in one configuration, such as `core / Compile`. */
private[sbtplugin] final class Sbt(val scope: String, fixes: Boolean, cures: Boolean, logger: Logger) extends BuildTool {
  override def parseJson(json: String): java.util.Map[_, _] =
    Sbt.plain(Parser.parseUnsafe(json)).asInstanceOf[java.util.Map[_, _]]

  override def log(level: String, message: String): Unit = level match {
    case "error"   => logger.error(message)
    case "warning" => logger.warn(message)
    case _         => logger.info(s"jvmframes ($scope):${if (message.contains('\n')) "\n" else " "}$message")
  }

  override def explainCommand(method: String): String = s"$scope / jvmframesExplain ${Sbt.quoted(method)}"
  override def baselineCommand: String = s"$scope / jvmframesUpdateBaseline"
  override def howToFix: String = if (fixes) null else "to build.sbt:\n  ThisBuild / jvmframesFix := true"
  override def howToCure: String = if (cures) null else "to build.sbt:\n  ThisBuild / jvmframesCure := true"
}

private[sbtplugin] object Sbt {

  /** One argument of an sbt task. */
  def quoted(word: String): String =
    if (!word.exists(c => c.isWhitespace || c == '"' || c == ';')) word
    else "\"" + word.replace("\\", "\\\\").replace("\"", "\\\"") + "\""

  private def plain(value: JValue): Any = value match {
    case JObject(fields) => fields.map(it => it.field -> plain(it.value)).toMap.asJava
    case JArray(items)   => items.toSeq.map(plain).asJava
    case JString(text)   => text
    case JNumber(digits) => new java.math.BigDecimal(digits)
    case truth: JBoolean => truth.get
    case JNull           => null
  }
}
