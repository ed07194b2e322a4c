package jvmframes.sbtplugin

import sbt._

/** What the tasks do, apart from sbt's keys. */
private[sbtplugin] final class Commands(runner: Runner, subject: Subject, scratch: File, log: Logger) {
  import Commands._
  import runner.parts

  /** With `onlyNews`, a check that passes prints nothing but its findings, and those once, as a compiler does. */
  def check(diagnostics: Diagnostics, failOnFindings: Boolean, onlyNews: Boolean): Unit = {
    val results = parts.map(cachedCheck)
    // An `[[ignore]]` is unused only if no part uses it.
    val findings = results.flatMap(_.findings.all).distinct.filter { finding =>
      finding.rule != Findings.UnusedIgnore || results.forall(_.findings.all.contains(finding))
    }
    val problems = diagnostics.problems(findings, errorsAsWarnings = !failOnFindings)
    val fails = failOnFindings && results.exists(_.output.status == Runner.FoundSomething)
    if (fails || !onlyNews || results.exists(_.isNew)) {
      results.foreach(result => warn(result.output))
      diagnostics.log(problems)
      if (!onlyNews || findings.nonEmpty)
        for (result <- results; line <- result.findings.summary) log.info(s"${prefix(result.part.name)} $line")
    }
    diagnostics.publish(problems)
    if (fails)
      throw new CheckFailed(
        s"Correct the findings above, or accept them with `${subject.name} / jvmframesUpdateBaseline`",
        problems,
      )
  }

  def analyze(words: Seq[String]): Unit =
    for (part <- parts) show(part, runner.run("analyze" +: runner.flagsBeside(words, part) ++: words, part.classes))

  def explain(words: Seq[String]): Unit = {
    if (parts.isEmpty)
      throw new Failure(s"${subject.name} has no classes. Name the project that has the method, as in `core / jvmframesExplain`")
    val outputs = parts.map(part => part -> runner.attempt("explain" +: runner.flagsBeside(words, part), part.classes, words))
    // A method is in one part only.
    val explained = outputs.filter { case (_, output) => Runner.isComplete(output) }
    if (explained.isEmpty) runner.fail("explain", outputs.map(_._2))
    for ((part, output) <- explained) show(part, output)
  }

  /** Projects with nothing to accept get no file. */
  def updateBaseline(): Unit = {
    // The binary would keep the entries, as it cannot know that the compile has run.
    for (unused <- Seq(subject.baseline, subject.javaBaseline).diff(parts.map(_.baseline)) if unused.delete())
      log.info(s"${prefix(subject.name)} no classes for $unused, so removed it")
    for (part <- parts)
      if (baselineToRead(part).nonEmpty || cachedCheck(part).findings.all.exists(_.rule != Findings.UnusedIgnore)) {
        warn(runner.run(runner.checkArguments(part, Some(part.baseline)) :+ "--update-baseline", part.classes))
        log.info(s"${prefix(part.name)} updated ${part.baseline}")
      } else log.info(s"${prefix(part.name)} no findings, so no baseline is needed")
  }

  /** Until a Java part has a baseline of its own, the project's may be from a time when it had all the classes. */
  private def baselineToRead(part: Part): Option[File] = Seq(part.baseline, subject.baseline).find(_.exists)

  private def cachedCheck(part: Part): Checked = {
    val baseline = baselineToRead(part)
    val arguments = runner.checkArguments(part, baseline)
    // The paths in the findings depend on which sources exist.
    val words = arguments ++ subject.sources.map(_.getPath).sorted
    val (folders, jars) = subject.inlineFrom.filter(_ => part.inlines).partition(_.isDirectory)
    val inputs = part.classes ++ subject.config ++ baseline ++ (PathFinder(folders) ** "*.class").get.sorted
    val fingerprint = LastRun.fingerprint(runner.binary.location +: jars, words, inputs)
    val lastRun = new LastRun(scratch / s"last-run-${part.baseline.getName}")
    val recalled = lastRun.recall(fingerprint)
    val output = recalled.getOrElse(runner.run(arguments, part.classes))
    if (recalled.isEmpty) lastRun.remember(fingerprint, output)

    val findings = Findings.parse(output.stdout, runner.binary.root, subject)
    // In a borrowed baseline, the other part's entries look stale.
    val own = findings.all.filter(_.rule != Findings.StaleBaseline || baseline.contains(part.baseline))
    Checked(part, output, findings.copy(all = own), isNew = recalled.isEmpty)
  }

  private def show(part: Part, output: Output): Unit = {
    warn(output)
    // One message, so that the tables of projects that run in parallel do not mix.
    log.info(s"${prefix(part.name)}\n${output.stdout.stripLineEnd}")
  }

  private def warn(output: Output): Unit = if (output.stderr.trim.nonEmpty) log.warn(output.stderr.stripLineEnd)
}

private object Commands {
  final case class Checked(part: Part, output: Output, findings: Findings, isNew: Boolean)

  def prefix(name: String): String = s"jvmframes ($name):"
}
