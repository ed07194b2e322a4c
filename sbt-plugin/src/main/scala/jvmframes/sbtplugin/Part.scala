package jvmframes.sbtplugin

import jvmframes.sbtplugin.CompilerTools.{Optimizer, Scalac}
import sbt._

/** Classes that one run of the binary judges, for `tools` or, without any, by its general rules. */
private[sbtplugin] final case class Part(name: String, classes: Seq[File], tools: Seq[String], baseline: File)

private[sbtplugin] object Part {

  /** Naming a tool turns the general rules off, and scalac has no verdict on a Java class. So unless the user has
    * `named` tools, the other classes of a mixed project get a run of their own, as they would without the Scala.
    */
  def split(subject: Subject, classes: Seq[File], named: Seq[String]): Seq[Part] = {
    val (fromScala, others) = classes.partition(subject.madeByScalac)
    val compiler = if (fromScala.isEmpty) Nil else subject.compilerTools
    if (named.nonEmpty || compiler.isEmpty || others.isEmpty)
      Seq(Part(subject.name, classes, merge(compiler, named), subject.baseline))
    else
      Seq(
        Part(s"${subject.name}, Scala", fromScala, compiler, subject.baseline),
        Part(s"${subject.name}, Java", others, Nil, subject.javaBaseline),
      )
  }

  /** A version that the user gives wins, and a scalac without one is the project's. The optimizer's tool includes
    * the plain one, so naming both would report a stall twice.
    */
  private def merge(compiler: Seq[String], named: Seq[String]): Seq[String] = {
    def nameOf(tool: String): String = tool.takeWhile(_ != '@')
    val version = compiler.headOption.fold("")(_.dropWhile(_ != '@'))
    val versioned = named.map(tool => if (tool == Scalac || tool == Optimizer) tool + version else tool)
    val all = (compiler.filterNot(tool => named.map(nameOf).contains(nameOf(tool))) ++ versioned).distinct
    all.filterNot(tool => nameOf(tool) == Scalac && all.contains(Optimizer + tool.stripPrefix(Scalac)))
  }
}
