package jvmframes.sbtplugin

import sbt._

/** What the tasks do, apart from sbt's keys. */
private[sbtplugin] final class Commands(runner: Runner, subject: Subject, scratch: File, log: Logger) {
  private val prefix: String = s"jvmframes (${subject.name}):"

  /** With `onlyNews`, a check that passes prints nothing but its findings, and those once, as a compiler does. */
  def check(diagnostics: Diagnostics, failOnFindings: Boolean, onlyNews: Boolean): Unit =
    if (runner.classes.isEmpty) diagnostics.publish(Nil)
    else {
      val lastRun = new LastRun(scratch / "last-check")
      val recalled = lastRun.recall(fingerprint)
      val output = recalled.getOrElse(runner.run("check", runner.checkFlags))
      val report = new Report(output.stdout)
      if (recalled.isEmpty) lastRun.remember(fingerprint, report.inlines, output)

      val problems = diagnostics.problems(report.findings(runner.binary.root, subject), errorsAsWarnings = !failOnFindings)
      val fails = failOnFindings && output.foundSomething
      if (fails || !onlyNews || recalled.isEmpty) {
        warn(output)
        diagnostics.log(problems)
        if (!onlyNews || problems.nonEmpty) log.info(s"$prefix ${report.summary}")
      }
      diagnostics.publish(problems)
      if (fails)
        throw new CheckFailed(
          s"Correct the findings above, or accept them with `${subject.name} / jvmframesUpdateBaseline`",
          problems,
        )
    }

  def analyze(words: Seq[String]): Unit = if (runner.classes.nonEmpty) show(runner.run("analyze", words))

  def explain(words: Seq[String]): Unit =
    if (runner.classes.nonEmpty) show(runner.run("explain", Nil, words))
    else throw new Failure(s"${subject.name} has no classes. Name the project that has the method, as in `core / jvmframesExplain`")

  def updateBaseline(): Unit =
    if (runner.classes.isEmpty) {
      // The binary would keep the entries, as it cannot know that the compile has run.
      for (unused <- Seq(subject.baseline, subject.formerBaseline) if unused.delete())
        log.info(s"$prefix no classes for $unused, so removed it")
    } else {
      warn(runner.run("check", runner.checkFlags :+ "--update-baseline"))
      log.info(s"$prefix ${if (subject.baseline.exists) s"updated ${subject.baseline}" else "no findings, so no baseline is needed"}")
      if (subject.formerBaseline.delete()) log.info(s"$prefix it now covers Java too, so removed ${subject.formerBaseline}")
    }

  /** Stands for all that a check depends on. The dependencies count only if a tool `inlines` from them. */
  private def fingerprint(inlines: Boolean): String = {
    // The paths in the findings depend on which sources exist.
    val words = runner.sharedFlags ++ runner.checkFlags ++ subject.sources.map(_.getPath).sorted
    val (folders, jars) = subject.inlineFrom.filter(_ => inlines).partition(_.isDirectory)
    val settings = Seq(subject.baseline, subject.formerBaseline) ++ subject.config
    val inputs = runner.classes ++ settings ++ (PathFinder(folders) ** "*.class").get.sorted
    LastRun.fingerprint(runner.binary.location +: jars, words, inputs)
  }

  private def show(output: Output): Unit = {
    warn(output)
    // This is one message, so that the tables of projects that run in parallel do not mix.
    log.info(s"$prefix\n${output.stdout.stripLineEnd}")
  }

  private def warn(output: Output): Unit = if (output.stderr.trim.nonEmpty) log.warn(output.stderr.stripLineEnd)
}
