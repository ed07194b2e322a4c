package jvmframes.sbtplugin

import sbt._

/** What the tasks do, apart from sbt's keys. */
private[sbtplugin] final class Commands(binary: Executable, subject: Subject, scratch: File, log: Logger) {
  import Commands._

  private lazy val classFiles = subject.classFiles()

  /** With `onlyNews`, a check that passes says nothing but its findings, and those once, as a compiler does. */
  def check(failOnFindings: Boolean, onlyNews: Boolean): Unit = if (classFiles.nonEmpty) {
    val inputs = classFiles ++ subject.config :+ subject.baseline
    // The paths in the findings depend on which sources exist.
    val words = checkArguments ++ subject.sources.map(_.getPath).sorted
    val fingerprint = LastRun.fingerprint(binary.location, words, inputs)
    val lastRun = new LastRun(scratch / "last-run")
    val recalled = lastRun.recall(fingerprint)
    val output = recalled.getOrElse(runCheck())
    if (recalled.isEmpty) lastRun.remember(fingerprint, output)

    val fails = failOnFindings && output.status == FoundSomething
    if (fails || !onlyNews || recalled.isEmpty) {
      val findings = parse(output)
      warn(output)
      for (finding <- findings.all)
        log.log(if (finding.level == Level.Error && !failOnFindings) Level.Warn else finding.level, finding.text)
      if (!onlyNews || findings.all.nonEmpty) findings.summary.foreach(line => log.info(s"$prefix$line"))
    }
    if (fails)
      throw new Failure(s"Correct the findings above, or accept them with `${subject.name} / jvmframesUpdateBaseline`")
  }

  def analyze(flags: Seq[String]): Unit = if (classFiles.nonEmpty) {
    val output = run("analyze" +: flags, classFiles)
    warn(output)
    // One message, so that the tables of projects that run in parallel do not mix.
    log.info(s"${prefix.trim}\n${output.stdout.stripLineEnd}")
  }

  /** Projects with nothing to accept get no file. */
  def updateBaseline(): Unit =
    if (classFiles.isEmpty) {
      // The binary would keep the entries, as it cannot know that the compile has run.
      if (subject.baseline.delete()) log.info(s"${prefix}no classes, so removed ${subject.baseline}")
    } else if (subject.baseline.exists || parse(runCheck()).all.nonEmpty) {
      warn(write(subject.baseline, classFiles))
      log.info(s"${prefix}updated ${subject.baseline}")
    } else log.info(s"${prefix}no findings, so no baseline is needed")

  private def prefix: String = s"jvmframes (${subject.name}): "

  private def runCheck(): Output = {
    val baseline = Some(subject.baseline).filter(_.exists).orElse(subject.config.map(_ => emptyBaseline()))
    run(checkArguments ++ baseline.toSeq.flatMap(baselineFlag), classFiles)
  }

  /** Overrides a `baseline` in the configuration file, which is about other classes and is no input of the cache. */
  private def emptyBaseline(): File = {
    val baseline = scratch / "empty-baseline.json"
    IO.delete(baseline)
    write(baseline, Nil)
    baseline
  }

  private def write(baseline: File, classes: Seq[File]): Output =
    run(checkArguments ++ baselineFlag(baseline) :+ "--update-baseline", classes)

  private def baselineFlag(baseline: File): Seq[String] = Seq("--baseline", baseline.getPath)

  /** Projects share the configuration, so its `include` need not match in each of them. */
  private def checkArguments: Seq[String] =
    Seq("check", "--format=text", "--allow-empty") ++
      subject.config.toSeq.flatMap(config => Seq("--config", config.getPath)) ++
      subject.sourceDirectories.filter(_.isDirectory).flatMap(dir => Seq("--source-root", dir.getPath))

  private def parse(output: Output): Findings = Findings.parse(output.stdout, binary.root, subject.sources)

  private def warn(output: Output): Unit = if (output.stderr.trim.nonEmpty) log.warn(output.stderr.stripLineEnd)

  /** Fails the task unless the binary did its whole job. */
  private def run(arguments: Seq[String], classes: Seq[File]): Output = {
    // A list in a file has no limit on its length, unlike a command line.
    val list = scratch / "classes"
    IO.writeLines(list, classes.map(_.getPath), IO.utf8)
    val command = arguments :+ s"@$list"
    log.debug(s"Running ${binary.location} ${command.mkString(" ")}")
    val output = binary.run(command)
    if (output.status != Passed && output.status != FoundSomething) {
      Seq(output.stdout, output.stderr).filter(_.trim.nonEmpty).foreach(text => log.error(text.stripLineEnd))
      throw new Failure(s"jvmframes ${arguments.head} exited with status ${output.status}")
    }
    output
  }
}

private object Commands {
  val Passed = 0
  val FoundSomething = 1
}
