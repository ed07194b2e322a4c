package jvmframes.sbtplugin

import sbt._

/** Tells from scalac's version and options which of jvmframes' tools it is. */
private[sbtplugin] object CompilerTools {
  val Scalac: String = "scalac"
  val Optimizer: String = "scalac-opt"
  val Inliner: String = "scalac-inline"

  /** Each includes those before it. */
  val All: Seq[String] = Seq(Scalac, Optimizer, Inliner)

  /** The choices that run a data-flow analysis, and the groups that hold one. */
  private val analyzing: Set[String] =
    Set("copy-propagation", "redundant-casts", "box-unbox", "nullness-tracking", "closure-invocations") ++
      Set("_", "local", "inline", "method", "project", "classpath")

  def apply(scalaVersion: String, scalacOptions: Seq[String]): Seq[String] =
    Seq(s"${if (optimizes(scalaVersion, scalacOptions)) Optimizer else Scalac}@$scalaVersion")

  private def optimizes(scalaVersion: String, options: Seq[String]): Boolean = {
    // Without its suffix, a release candidate counts as the release.
    val version = VersionNumber(scalaVersion.takeWhile(_ != '-'))
    if (SemanticSelector(">=3.8.3").matches(version))
      options.exists(Set("-opt", "-opt:true")) || choices("-opt-inline", options).nonEmpty ||
        choices("-Yopt-specific", options).exists(analyzing)
    else if (SemanticSelector(">=2.12.0 <3.0.0").matches(version)) {
      // `l:method` is `method`, and `inline:<sources>` is `inline`.
      val chosen = choices("-opt", options).map(_.stripPrefix("l:").takeWhile(_ != ':'))
      !chosen.contains("none") && (chosen.exists(analyzing) || options.exists(Set("-optimize", "-optimise")))
    } else false
  }

  /** scalac takes both `-opt:a,b` and `-opt a b`. */
  private def choices(flag: String, options: Seq[String]): Seq[String] =
    options.toList.tails.toList.flatMap {
      case `flag` :: rest                             => rest.takeWhile(!_.startsWith("-"))
      case option :: _ if option.startsWith(s"$flag:") => option.stripPrefix(s"$flag:").split(',').toList
      case _                                          => Nil
    }
}
