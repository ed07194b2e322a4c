package jvmframes.sbtplugin

import sbt._
import sjsonnew.shaded.scalajson.ast.unsafe.{JArray, JField, JObject, JString}
import sjsonnew.support.scalajson.unsafe.Parser

/** Puts together the binary's command lines for a subject. */
private[sbtplugin] final class Runner(val binary: Executable, subject: Subject, scratch: File, log: Logger) {
  import Runner._

  /** Empty if there are no classes, in which case the binary is not needed. */
  lazy val parts: Seq[Part] = {
    val classes = subject.classFiles()
    if (classes.isEmpty) Nil else Part.split(subject, classes, configuredTools() ++ subject.extraTools)
  }

  /** Overrides a `baseline` in the configuration file, which is about other classes and is no input of the cache. */
  private val emptyBaseline: File = scratch / "empty-baseline.json"

  def checkArguments(part: Part, baseline: Option[File]): Seq[String] =
    Seq("check", "--format=text") ++ (sharedFlags(part.tools) ++ inlineFlag(part)).flatten ++
      subject.sourceDirectories.filter(_.isDirectory).flatMap(dir => Seq("--source-root", dir.getPath)) ++
      baseline.orElse(subject.config.map(_ => emptyBaseline)).toSeq.flatMap(file => Seq("--baseline", file.getPath))

  /** The shared flags that the user's `words` do not replace. */
  def flagsBeside(words: Seq[String], part: Part): Seq[String] =
    (sharedFlags(part.tools) ++ inlineFlag(part))
      .filterNot(flag => words.exists(_.takeWhile(_ != '=') == flag.head))
      .flatten

  /** Fails the task unless the binary did its whole job. */
  def run(arguments: Seq[String], classes: Seq[File]): Output = {
    val output = attempt(arguments, classes, Nil)
    if (!isComplete(output)) fail(arguments.head, Seq(output))
    output
  }

  def attempt(arguments: Seq[String], classes: Seq[File], trailing: Seq[String]): Output = {
    // A list in a file has no limit on its length, unlike a command line.
    val list = scratch / "classes"
    IO.writeLines(list, classes.map(_.getPath), IO.utf8)
    val command = (arguments :+ s"@$list") ++ trailing
    log.debug(s"Running ${binary.location} ${command.mkString(" ")}")
    val output = binary.run(command)
    val (substitutions, rest) = output.stderr.linesWithSeparators.toVector.partition(isAboutScalaVersion)
    substitutions.foreach(line => log.debug(line.stripLineEnd))
    output.copy(stderr = rest.mkString)
  }

  def fail(command: String, outputs: Seq[Output]): Nothing = {
    val texts = outputs.flatMap(output => Seq(output.stdout, output.stderr)).distinct
    texts.filter(_.trim.nonEmpty).foreach(text => log.error(text.stripLineEnd))
    throw new Failure(s"jvmframes $command exited with status ${outputs.head.status}")
  }

  /** The binary warns when it predicts the nearest release that it knows. The user can do nothing about that. */
  private def isAboutScalaVersion(line: String): Boolean =
    subject.compilerTools.exists(tool => line.contains(s"${tool.dropWhile(_ != '@')} is not a version that jvmframes knows"))

  /** Projects share the configuration, so its `include` need not match in each of them. */
  private def sharedFlags(tools: Seq[String]): Seq[Seq[String]] =
    Seq(Seq("--allow-empty")) ++ subject.config.map(file => Seq("--config", file.getPath)) ++ tools.map(Seq("--tool", _))

  private def inlineFlag(part: Part): Option[Seq[String]] =
    if (!part.inlines) None
    else {
      val list = scratch / "inline-from"
      IO.writeLines(list, subject.inlineFrom.map(_.getPath), IO.utf8)
      Some(Seq("--inline-from", s"@$list"))
    }

  /** `--tool` replaces the file's `tools`, so they must be passed again. The run that asks for them also writes
    * `emptyBaseline`.
    */
  private def configuredTools(): Seq[String] = subject.config.toSeq.flatMap { _ =>
    IO.delete(emptyBaseline)
    val update = Seq("--baseline", emptyBaseline.getPath, "--update-baseline")
    val report = run(Seq("check", "--format=json") ++ sharedFlags(Nil).flatten ++ update, Nil).stdout
    val fields = Parser.parseFromString(report).toOption.collect { case JObject(fields) => fields.toSeq }
    val tools = fields.flatMap(_.collectFirst { case JField("tools", JArray(tools)) => tools.toSeq })
    tools.getOrElse(throw new Failure(s"${binary.location} is older than this plugin")).collect { case JString(tool) => tool }
  }
}

private[sbtplugin] object Runner {
  val Passed: Int = 0
  val FoundSomething: Int = 1

  def isComplete(output: Output): Boolean = output.status == Passed || output.status == FoundSomething
}
