package jvmframes.sbtplugin

import sbt.Keys._
import sbt._
import sbt.complete.DefaultParsers.spaceDelimited
import sbt.plugins.JvmPlugin

/** Runs the `jvmframes` binary on the classes of every JVM project. */
object JvmframesPlugin extends AutoPlugin {
  override def requires: Plugins = JvmPlugin
  override def trigger: PluginTrigger = allRequirements

  object autoImport {
    val jvmframesCheck = taskKey[Unit]("Compiles, then reports the methods that break a jvmframes rule.")
    val jvmframesAnalyze =
      inputKey[Unit]("Compiles, then lists the methods that cost ASM the most. Takes the flags of `jvmframes analyze`.")
    val jvmframesUpdateBaseline = taskKey[Unit]("Compiles, then accepts today's findings until they get worse.")

    val jvmframesOnCompile = settingKey[Boolean]("Whether `compile` also checks the classes. Default: false.")
    val jvmframesFailOnFindings =
      settingKey[Boolean]("Whether findings at a failing level fail the build. Default: true.")
    val jvmframesBinary =
      settingKey[String]("The jvmframes binary: a name on the PATH, or a path from the build's root. Default: jvmframes.")
    val jvmframesConfig =
      settingKey[Option[File]]("The configuration file. Default: None, for jvmframes.toml in the build's root if it exists.")
    val jvmframesBaselineDirectory =
      settingKey[File]("The folder of the baselines of all projects. Default: jvmframes-baselines in the build's root.")

    /** Adds the tasks to a configuration other than `Compile` and `Test`, after its `Defaults.configSettings`. */
    def jvmframesConfigSettings(config: Configuration): Seq[Setting[_]] = inConfig(config)(tasks)
  }
  import autoImport._

  // `compile` and `jvmframesCheck` both end in this key, which sbt runs once however many tasks ask for it.
  // It cannot depend on `compile`, which would be a cycle, so both ask for it only after compiling.
  private val jvmframesGate = taskKey[Unit]("Checks the classes as they are.").withRank(KeyRanks.Invisible)

  override def globalSettings: Seq[Setting[_]] = Seq(
    jvmframesOnCompile := false,
    jvmframesFailOnFindings := true,
    jvmframesBinary := "jvmframes",
    jvmframesConfig := None,
    jvmframesBaselineDirectory := file("jvmframes-baselines"),
  )

  override def projectSettings: Seq[Setting[_]] = Seq(Compile, Test).flatMap(jvmframesConfigSettings)

  private def tasks: Seq[Setting[_]] = Seq(
    compile := Def.taskDyn {
      val analysis = compile.value
      if (checksOnCompile.value) jvmframesGate.map(_ => analysis) else Def.task(analysis)
    }.value,
    jvmframesCheck := Def.taskDyn(compile.map(_ => jvmframesGate).value).value,
    jvmframesGate := {
      val isUnasked = checksOnCompile.value && !executionRoots.value.exists(_.key == jvmframesCheck.key)
      newCommands.value.check(jvmframesFailOnFindings.value, onlyNews = isUnasked)
    },
    jvmframesAnalyze := commandsAfterCompile.value.analyze(spaceDelimited("<flag of jvmframes analyze>").parsed),
    jvmframesUpdateBaseline := commandsAfterCompile.value.updateBaseline(),
  )

  /** A finding must not block the tasks that look into it or accept it, in this project or in one that uses it. */
  private def checksOnCompile: Def.Initialize[Task[Boolean]] = Def.task {
    val exempt = Set[AttributeKey[_]](jvmframesAnalyze.key, jvmframesUpdateBaseline.key)
    val roots = executionRoots.value
    jvmframesOnCompile.value && !roots.exists(root => exempt(root.key))
  }

  private def commandsAfterCompile: Def.Initialize[Task[Commands]] = Def.task {
    val _ = compile.value
    newCommands.value
  }

  private def newCommands: Def.Initialize[Task[Commands]] = Def.task {
    val root = (ThisBuild / baseDirectory).value
    val subject = Subject(
      name = s"${thisProject.value.id} / ${configuration.value.id}",
      classDirectory = classDirectory.value,
      resourceDirectories = resourceDirectories.value,
      sourceDirectories = sourceDirectories.value,
      sources = sources.value,
      config = jvmframesConfig.value.map(IO.resolve(root, _)).orElse(Some(root / "jvmframes.toml").filter(_.exists)),
      baseline = IO.resolve(root, baseline.value),
    )
    // `streams` alone is shared by all Scala versions of a cross-build.
    val scratch = streams.value.cacheDirectory / scalaVersion.value
    new Commands(new Executable(jvmframesBinary.value, root, scratch), subject, scratch, streams.value.log)
  }

  /** A file of its own for each project, configuration and binary version of Scala. Projects can share a base
    * directory, so the id tells them apart; but the root's id may come from the name of the clone's folder.
    */
  private def baseline: Def.Initialize[File] = Def.setting {
    val project = thisProjectRef.value
    val isRoot = loadedBuild.value.units(project.build).root == project.project
    val folder = if (isRoot) jvmframesBaselineDirectory.value else jvmframesBaselineDirectory.value / project.project
    val suffix = if (crossPaths.value) s"_${scalaBinaryVersion.value}" else ""
    folder / s"${configuration.value.name}$suffix.json"
  }
}
