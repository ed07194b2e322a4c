package jvmframes.sbtplugin

import jvmframes.plugin.Finding
import sbt._
import sbt.internal.inc.{Analysis, SourceInfos}
import sbt.internal.server.BuildServerReporter
import xsbti.compile.CompileAnalysis
import xsbti.{FileConverter, Problem, Severity, VirtualFileRef}

import scala.collection.JavaConverters._
import scala.util.Try

/** Hands findings to the reporter of the compile that gave `analysis`, and so to the console and to BSP clients.
  * `ledger` lists the sources that had findings the last time.
  */
private[sbtplugin] final class Diagnostics(
    reporter: BuildServerReporter,
    analysis: CompileAnalysis,
    converter: FileConverter,
    ledger: File,
) {
  private lazy val compiled: Map[VirtualFileRef, Seq[Problem]] =
    analysis.readSourceInfos.getAllSourceInfos.asScala.toMap.mapValues(_.getReportedProblems.toSeq)

  private lazy val sources: Map[File, VirtualFileRef] = compiled.keys.map(ref => converter.toPath(ref).toFile -> ref).toMap

  /** Only a source gets a position: sbt never clears the diagnostics of any other file. */
  def problems(findings: Seq[Finding], errorsAsWarnings: Boolean): Seq[Problem] = {
    val files = findings.map(finding => file(finding.path)).distinct.filter(sources.contains)
    val lines = files.map(source => source -> Try(IO.readLines(source).toVector).getOrElse(Vector.empty)).toMap
    findings.map { finding =>
      val source = Some(file(finding.path)).filter(lines.contains)
      val line = source.map(_ => finding.line).filter(_ > 0)
      val content = source.flatMap(found => line.flatMap(number => lines(found).lift(number - 1)))
      val severity = finding.level match {
        case "error" if !errorsAsWarnings => Severity.Error
        case "error" | "warning"          => Severity.Warn
        case _                            => Severity.Info
      }
      new FindingProblem(finding, severity, new WholeLine(source, line, content.getOrElse("")))
    }
  }

  def log(problems: Seq[Problem]): Unit = problems.foreach(reporter.log)

  /** Replaces the diagnostics of each source that has or had findings, keeping the compiler's. sbt remembers the
    * sources of such a report, unlike those of `log`, and clears them at the next compile if they still exist.
    */
  def publish(problems: Seq[Problem]): Unit = {
    val found = problems.filter(_.position.sourceFile.isPresent).groupBy(problem => sources(problem.position.sourceFile.get))
    val earlier = if (ledger.isFile) IO.readLines(ledger).map(VirtualFileRef.of) else Nil
    val infos = (found.keys ++ earlier).foldLeft(SourceInfos.empty) { (infos, source) =>
      val all = compiled.getOrElse(source, Nil) ++ found.getOrElse(source, Nil)
      infos.add(source, SourceInfos.makeInfo(all, Nil, Nil))
    }
    if (found.nonEmpty || earlier.nonEmpty) {
      reporter.sendSuccessReport(Analysis.empty.copy(infos = infos))
      IO.writeLines(ledger, found.keys.map(_.id).toSeq)
    }
  }
}
