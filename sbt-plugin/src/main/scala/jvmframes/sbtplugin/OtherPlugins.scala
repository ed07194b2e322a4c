package jvmframes.sbtplugin

import jvmframes.plugin.ExcludeAdvice.Spelling
import jvmframes.plugin.{ExcludeAdvice, Tool}
import sbt.Keys._
import sbt._

import scala.collection.JavaConverters._
import scala.util.Try

/** Finds the tools that other sbt plugins run. Their keys go by name, as those plugins need not be there. */
private[sbtplugin] object OtherPlugins {
  private val jacocoIncludes = SettingKey[Seq[String]]("jacocoInstrumentationIncludes")
  private val jacocoExcludes = SettingKey[Seq[String]]("jacocoInstrumentationExcludes")
  private val kotlinVersion = SettingKey[String]("kotlinVersion")

  def tools: Def.Initialize[Task[Seq[Tool]]] = Def.task {
    val includes = (Test / jacocoIncludes).?.value.getOrElse(Nil)
    val excludes = (Test / jacocoExcludes).?.value.getOrElse(Nil)
    // sbt-jacoco instruments only the main classes, and none if it has no includes.
    val isCovered = configuration.value == Compile && includes.nonEmpty
    val project = thisProject.value.id
    kotlinVersion.?.value.map(new Tool("kotlinc", _)).toSeq ++ (if (isCovered) Seq(jacoco(project, includes, excludes)) else Nil)
  }

  private def jacoco(project: String, includes: Seq[String], excludes: Seq[String]): Tool = {
    // All plugins share one class loader. The version ends in a time stamp.
    val version = Try(Class.forName("org.jacoco.core.JaCoCo").getField("VERSION").get(null).toString.split('.').take(3).mkString("."))
    def patterns(globs: Seq[String]) = globs.flatMap(_.split('|')).asJava
    val tool = new Tool("jacoco", version.getOrElse(null)).addRun(patterns(includes), patterns(excludes))
    val line = s"""Test / ${jacocoExcludes.key.label} += "CLASS""""
    tool.excludeAdvice = new ExcludeAdvice(s"the settings of $project", Spelling.NAME, line)
    tool
  }
}
