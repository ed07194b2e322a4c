package jvmframes.sbtplugin

import jvmframes.sbtplugin.CompilerTools.{All, Inliner}
import sbt._

/** Classes that one run of the binary judges, for `tools` or, without any, by its general rules. */
private[sbtplugin] final case class Part(name: String, classes: Seq[File], tools: Seq[String], baseline: File) {
  def inlines: Boolean = tools.exists(_.startsWith(Inliner))
}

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

  /** A version that the user gives wins, and a scalac without one is the project's. Naming a tool beside one that
    * includes it would report a stall twice.
    */
  private def merge(compiler: Seq[String], named: Seq[String]): Seq[String] = {
    def nameOf(tool: String): String = tool.takeWhile(_ != '@')
    val version = compiler.headOption.fold("")(_.dropWhile(_ != '@'))
    val versioned = named.map(tool => if (All.contains(tool)) tool + version else tool)
    val all = (compiler.filterNot(tool => named.map(nameOf).contains(nameOf(tool))) ++ versioned).distinct
    def wider(tool: String): Seq[String] = All.dropWhile(_ != nameOf(tool)).drop(1).map(_ + tool.dropWhile(_ != '@'))
    all.filterNot(wider(_).exists(all.contains))
  }
}
