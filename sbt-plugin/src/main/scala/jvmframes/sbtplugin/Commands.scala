package jvmframes.sbtplugin

import jvmframes.plugin.{Finding, Report, Runner, Subject}
import sbt._

import scala.collection.JavaConverters._

/** What the tasks do, apart from sbt's keys. The binary is not needed where there are no classes. */
private[sbtplugin] final class Commands(
    subject: Subject,
    sources: Seq[File],
    binary: BinarySource,
    build: Sbt,
    scratch: File,
) {
  private lazy val program = binary.get()
  private lazy val runner = new Runner(program, subject, binary.root, scratch)
  private lazy val shared = new jvmframes.plugin.Commands(runner, build)

  /** Where an earlier release kept the Java findings of a mixed project. An update moves them to the baseline. */
  private val formerBaseline: File = file(subject.baseline.getPath.stripSuffix(".json") + "-java.json")
  private val merge: String = s"--merge-baseline=$formerBaseline"

  /** With `onlyNews`, a check that passes prints nothing but its findings, and those once, as a compiler does. */
  def check(diagnostics: Diagnostics, failOnFindings: Boolean, onlyNews: Boolean): Unit = Failure.reporting {
    if (subject.classes.isEmpty) diagnostics.publish(Nil)
    else {
      val lastRun = new LastRun(scratch / "last-check")
      val recalled = lastRun.recall(fingerprint)
      val output = recalled.getOrElse(runner.check(merge))
      val report = new Report(output, runner, build)
      if (recalled.isEmpty) lastRun.remember(fingerprint, report.inlines, output)

      val problems = diagnostics.problems(report.findings.asScala.map(locate), errorsAsWarnings = !failOnFindings)
      val fails = failOnFindings && output.foundSomething
      if (fails || !onlyNews || recalled.isEmpty) {
        shared.warn(output)
        diagnostics.log(problems)
        report.advice.forEach(build.log(if (fails) "error" else "warning", _))
        if (!onlyNews || problems.nonEmpty) build.log("note", s"${subject.describeTools} ${report.summary}")
      }
      diagnostics.publish(problems)
      if (fails) throw new CheckFailed(report.verdict, problems)
    }
  }

  def analyze(words: Seq[String]): Unit = Failure.reporting {
    if (!subject.classes.isEmpty) shared.print(runner.run("analyze", words.asJava, Seq.empty[String].asJava))
  }

  def explain(words: Seq[String]): Unit = Failure.reporting {
    if (!subject.classes.isEmpty) shared.print(runner.explain(words.asJava))
    else throw new Failure(s"${build.scope} has no classes. Name the project that has the method, as in `core / jvmframesExplain`")
  }

  def updateBaseline(): Unit = Failure.reporting {
    if (subject.classes.isEmpty) {
      // The binary would keep the entries, as it cannot know that the compile has run.
      for (unused <- Seq(subject.baseline, formerBaseline) if unused.delete())
        build.log("note", s"no classes for $unused, so removed it")
    } else {
      shared.updateBaseline(merge)
      if (formerBaseline.delete()) build.log("note", s"it now covers Java too, so removed $formerBaseline")
    }
  }

  /** Gives the classes that it changed. */
  def fix(classDirectory: File, splitAbove: Int): Seq[File] = Failure.reporting {
    if (subject.classes.isEmpty) Nil
    else {
      val changed = new jvmframes.plugin.Fix(classDirectory, scratch).run(runner, build, splitAbove)
      changed.asScala.toSeq.map(classDirectory.toPath.resolve(_).toFile)
    }
  }

  /** sbt also compiles sources outside the source directories, such as those in a project's base directory. */
  private def locate(finding: Finding): Finding =
    if (file(finding.path).isAbsolute) finding
    else
      sources.filter(_.getName == file(finding.path).getName) match {
        case Seq(only) => new Finding(only.getPath, finding.line, finding.level, finding.rule, finding.message)
        case _         => finding
      }

  /** Stands for all that a check depends on. What scalac inlines from counts only if a tool `inlines`. */
  private def fingerprint(inlines: Boolean): String = {
    // The paths in the findings depend on which sources exist.
    val words = runner.sharedFlags.asScala ++ runner.checkFlags.asScala ++ sources.map(_.getPath).sorted
    val libraries = subject.inlineFrom.asScala.filter(_ => inlines) ++ subject.dependencies.asScala
    val (folders, jars) = libraries.partition(_.isDirectory)
    val settings = Seq(subject.baseline, formerBaseline) ++ Option(subject.config)
    val inputs = subject.classes.asScala ++ settings ++ (PathFinder(folders) ** "*.class").get.sorted
    LastRun.fingerprint(program.provide() +: jars, words, inputs)
  }
}
