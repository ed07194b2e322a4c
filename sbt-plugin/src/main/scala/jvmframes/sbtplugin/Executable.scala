package jvmframes.sbtplugin

import java.io.File.{pathSeparator, separatorChar}
import java.io.IOException

import sbt._

import scala.util.Properties.isWin
import scala.util.matching.Regex

private[sbtplugin] final case class Output(status: Int, stdout: String, stderr: String) {
  def foundSomething: Boolean = status == 1
}

/** Finds and runs the binary that `jvmframesBinary` names, in the build's `root`. */
private[sbtplugin] final class Executable(name: String, resolver: BinaryResolver, val root: File, scratch: File) {
  private val Module: Regex = """([\w.-]+):([\w.-]+):([\w.-]+)""".r
  private val isPath: Boolean = name.contains('/') || name.contains(separatorChar)
  private val advice: String = """say where it is: ThisBuild / jvmframesBinary := "/path/to/jvmframes""""

  lazy val location: File = name match {
    case Module(group, artifact, version) => resolver.resolve(group % artifact % version)
    case _                                => search()
  }

  /** Fails the task unless the binary did its whole job. */
  def run(arguments: Seq[String], log: Logger): Output = {
    log.debug(s"Running $location ${arguments.mkString(" ")}")
    val output = execute(arguments)
    if (output.status != 0 && !output.foundSomething) {
      log.error(output.stderr.stripLineEnd)
      throw new Failure(s"jvmframes ${arguments.head} exited with status ${output.status}")
    }
    output
  }

  private def execute(arguments: Seq[String]): Output = {
    // Files need no threads to drain them, unlike pipes.
    val (stdout, stderr) = (scratch / "stdout", scratch / "stderr")
    IO.createDirectory(scratch)
    val builder = new java.lang.ProcessBuilder(Seq(location.getPath, "--color=never") ++ arguments: _*)
    val process =
      try builder.directory(root).redirectOutput(stdout).redirectError(stderr).start()
      catch {
        case error: IOException =>
          throw new Failure(s"${error.getMessage}. Install a jvmframes that runs on this system, and $advice")
      }
    try {
      process.getOutputStream.close()
      Output(process.waitFor(), IO.read(stdout, IO.utf8), IO.read(stderr, IO.utf8))
    } finally process.destroy() // sbt cancels a task by interrupting its thread.
  }

  private def search(): File = {
    val searchPath = Option(System.getenv("PATH")).toSeq.flatMap(_.split(pathSeparator)).filter(_.nonEmpty)
    val places = if (isPath) Seq(file(name)) else searchPath.map(file(_) / name)
    val candidates = places.map(IO.resolve(root, _)).flatMap(place => if (isWin) Seq(file(s"$place.exe"), place) else Seq(place))
    candidates.find(candidate => candidate.isFile && candidate.canExecute).getOrElse(throw notFound)
  }

  private def notFound: Failure = {
    val problem = if (isPath) s"${IO.resolve(root, file(name))} is not an executable file" else s"$name is not on the PATH"
    new Failure(
      s"$problem. Install jvmframes from a release's archive or with `cargo install --locked --path .` in a clone, or $advice"
    )
  }
}
