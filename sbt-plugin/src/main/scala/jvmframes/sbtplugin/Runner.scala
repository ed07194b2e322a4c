package jvmframes.sbtplugin

import sbt._

/** Puts together the binary's command lines for a subject. */
private[sbtplugin] final class Runner(val binary: Executable, subject: Subject, scratch: File, log: Logger) {

  /** If there are none, the binary is not needed. */
  lazy val classes: Seq[File] = subject.classFiles()

  def checkFlags: Seq[String] =
    Seq("--format=json", s"--baseline=${subject.baseline}", "--optional-baseline", s"--merge-baseline=${subject.formerBaseline}") ++
      subject.sourceDirectories.filter(_.isDirectory).map(folder => s"--source-root=$folder")

  /** Projects share the configuration, so its `include` need not match in each of them. */
  def sharedFlags: Seq[String] =
    Seq("--allow-empty", s"--inline-from=@${scratch / "inline-from"}") ++ subject.config.map(file => s"--config=$file") ++
      subject.compilerFlags ++ subject.extraTools.map(tool => s"--add-tool=$tool")

  /** Runs a command on the classes, and fails the task unless it did its whole job. A flag among `flags` or `trailing`
    * replaces the shared flag of that name.
    */
  def run(command: String, flags: Seq[String], trailing: Seq[String] = Nil): Output = {
    // A list in a file has no limit on its length, unlike a command line.
    IO.writeLines(scratch / "classes", classes.map(_.getPath), IO.utf8)
    IO.writeLines(scratch / "inline-from", subject.inlineFrom.map(_.getPath), IO.utf8)
    val replaced = (flags ++ trailing).map(_.takeWhile(_ != '=')).toSet
    val shared = sharedFlags.filterNot(flag => replaced(flag.takeWhile(_ != '=')))
    binary.run(command +: shared ++: flags ++: s"@${scratch / "classes"}" +: trailing, log)
  }
}
