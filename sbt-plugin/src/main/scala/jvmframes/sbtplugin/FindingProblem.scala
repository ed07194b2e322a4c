package jvmframes.sbtplugin

import java.util.Optional

import jvmframes.plugin.Finding
import sbt._
import sbt.util.InterfaceUtil.o2jo
import xsbti.{Position, Problem, Severity}

/** A finding in the form that sbt's reporters take. The console prints `rendered`, and editors show `message`. */
private[sbtplugin] final class FindingProblem(finding: Finding, val severity: Severity, val position: Position)
    extends Problem {
  override def category: String = finding.rule
  override def message: String = s"[${finding.rule}] ${finding.message}"
  override def rendered: Optional[String] = Optional.of(finding.toString)
}

/** A line without its indentation: a class file has no columns. It has no offset either, by which sbt would take
  * two findings on one line for repeats.
  */
private[sbtplugin] final class WholeLine(source: Option[File], number: Option[Int], val lineContent: String)
    extends Position {
  private val indentation: String = lineContent.takeWhile(_.isWhitespace)

  private def onLine(value: Int): Optional[Integer] = o2jo(number.map(_ => Int.box(value)))

  override def sourceFile: Optional[File] = o2jo(source)
  override def sourcePath: Optional[String] = o2jo(source.map(_.getPath))
  override def line: Optional[Integer] = o2jo(number.map(Int.box))
  override def offset: Optional[Integer] = Optional.empty[Integer]
  override def pointer: Optional[Integer] = onLine(indentation.length)
  override def pointerSpace: Optional[String] = o2jo(number.map(_ => indentation))
  override def startLine: Optional[Integer] = line
  override def startColumn: Optional[Integer] = pointer
  override def endLine: Optional[Integer] = line
  override def endColumn: Optional[Integer] = onLine(lineContent.length)
}
