package jvmframes.sbtplugin

import java.io.File.{pathSeparator, separatorChar}
import java.io.IOException

import sbt._

import scala.util.Properties.isWin

private[sbtplugin] final case class Output(status: Int, stdout: String, stderr: String)

/** Finds and runs the binary that `jvmframesBinary` names, in the build's `root`. */
private[sbtplugin] final class Executable(name: String, val root: File, scratch: File) {
  private val isPath = name.contains('/') || name.contains(separatorChar)

  lazy val location: File = {
    val searchPath = Option(System.getenv("PATH")).toSeq.flatMap(_.split(pathSeparator)).filter(_.nonEmpty)
    val places = if (isPath) Seq(file(name)) else searchPath.map(file(_) / name)
    val candidates = places.map(IO.resolve(root, _)).flatMap(place => if (isWin) Seq(file(s"$place.exe"), place) else Seq(place))
    candidates.find(candidate => candidate.isFile && candidate.canExecute).getOrElse(throw notFound)
  }

  def run(arguments: Seq[String]): Output = {
    // Files need no threads to drain them, unlike pipes.
    val (stdout, stderr) = (scratch / "stdout", scratch / "stderr")
    IO.createDirectory(scratch)
    val builder = new java.lang.ProcessBuilder(Seq(location.getPath, "--color=never") ++ arguments: _*)
    val process =
      try builder.directory(root).redirectOutput(stdout).redirectError(stderr).start()
      catch { case error: IOException => throw new Failure(error.getMessage) }
    try {
      process.getOutputStream.close()
      Output(process.waitFor(), IO.read(stdout, IO.utf8), IO.read(stderr, IO.utf8))
    } finally process.destroy() // sbt cancels a task by interrupting its thread.
  }

  private def notFound: Failure = {
    val problem = if (isPath) s"${IO.resolve(root, file(name))} is not an executable file" else s"$name is not on the PATH"
    new Failure(
      s"$problem. Install jvmframes by running `cargo install --locked --path .` in a clone of its repository, " +
        """or say where it is: ThisBuild / jvmframesBinary := "/path/to/jvmframes""""
    )
  }
}
