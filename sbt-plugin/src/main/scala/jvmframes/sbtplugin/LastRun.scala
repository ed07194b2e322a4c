package jvmframes.sbtplugin

import jvmframes.plugin.Output
import sbt._
import sbt.util.CacheImplicits._
import sbt.util.CacheStore

import scala.util.Try

/** Keeps what the binary last said, failing findings included, for as long as its inputs stay the same. */
private[sbtplugin] final class LastRun(file: File) {
  private val store = CacheStore(file)

  /** A missing or damaged store is only a reason to run again. */
  def recall(fingerprint: Boolean => String): Option[Output] =
    Try(store.read[(String, Boolean, Int, String, String)]()).toOption.collect {
      case (stored, inlines, status, stdout, stderr) if stored == fingerprint(inlines) => new Output(status, stdout, stderr)
    }

  def remember(fingerprint: Boolean => String, inlines: Boolean, output: Output): Unit =
    store.write((fingerprint(inlines), inlines, output.status, output.stdout, output.stderr))
}

private[sbtplugin] object LastRun {

  /** Inputs count by content: a build cache restores classes with a fixed time, and a method that starts to explode
    * may keep its size. The binary and libraries are too `large` to read on every compile.
    */
  def fingerprint(large: Seq[File], words: Seq[String], inputs: Seq[File]): String = {
    val stamps = large.map(file => s"${file.getCanonicalPath} ${file.length} ${IO.getModifiedTimeOrZero(file)}")
    val contents = inputs.map(input => s"$input ${if (input.isFile) Hash.toHex(Hash(input)) else "absent"}")
    Hash.toHex(Hash((stamps ++ words ++ contents).mkString("\u0000")))
  }
}
