package jvmframes.sbtplugin

import sbt.Keys._
import sbt._
import sbt.complete.DefaultParsers.spaceDelimited
import sbt.plugins.JvmPlugin
import xsbti.compile.CompileAnalysis

/** Runs the `jvmframes` binary on the classes of every JVM project. */
object JvmframesPlugin extends AutoPlugin {
  override def requires: Plugins = JvmPlugin
  override def trigger: PluginTrigger = allRequirements

  object autoImport {
    val jvmframesCheck = taskKey[Unit]("Compiles, then reports the methods that break a jvmframes rule.")
    val jvmframesAnalyze =
      inputKey[Unit]("Compiles, then lists the methods that cost ASM the most. Takes the flags of `jvmframes analyze`.")
    val jvmframesExplain: InputKey[Unit] =
      inputKey[Unit]("Compiles, then says why a method is costly and what to do about it. Takes a method; default: the worst.")
    val jvmframesUpdateBaseline = taskKey[Unit]("Compiles, then accepts today's findings until they get worse.")

    val jvmframesOnCompile = settingKey[Boolean]("Whether `compile` also checks the classes. Default: false.")
    val jvmframesFailOnFindings =
      settingKey[Boolean]("Whether findings at a failing level fail the build. Default: true.")
    val jvmframesExtraTools: SettingKey[Seq[String]] =
      settingKey[Seq[String]]("The tools that run on the classes besides scalac, such as jacoco. Default: none.")
    val jvmframesCompilerTools: TaskKey[Seq[String]] =
      taskKey[Seq[String]]("The tools that scalac counts as. Default: from scalaVersion and scalacOptions.")
    val jvmframesInlineFrom: TaskKey[Seq[File]] =
      taskKey[Seq[File]]("The jars and folders that the tool scalac-inline copies from. Default: all dependencies.")
    val jvmframesBinary = settingKey[String](
      "The jvmframes binary: a name on the PATH, a path from the build's root, or group:name:version. " +
        "Default: the one that was published with the plugin, or else jvmframes."
    )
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

  /** Marks the default of `jvmframesCompilerTools`, which a check need not run. */
  private val AsksTheBinary: Tags.Tag = Tags.Tag("jvmframes-compiler-tools")

  override def globalSettings: Seq[Setting[_]] = Seq(
    jvmframesOnCompile := false,
    jvmframesFailOnFindings := true,
    jvmframesExtraTools := Nil,
    jvmframesBinary := BinaryResolver.publishedModule.getOrElse("jvmframes"),
    jvmframesConfig := None,
    jvmframesBaselineDirectory := file("jvmframes-baselines"),
    // It would fail in every project but the one that has the method.
    jvmframesExplain / aggregate := false,
  )

  override def projectSettings: Seq[Setting[_]] = Seq(Compile, Test).flatMap(jvmframesConfigSettings)

  private def tasks: Seq[Setting[_]] = Seq(
    compile := CheckFailed.unwrap(compileAndCheck.result.value),
    jvmframesCheck := Def.taskDyn(compile.map(_ => jvmframesGate).value).value,
    jvmframesGate := {
      val isUnasked = checksOnCompile.value && !executionRoots.value.exists(_.key == jvmframesCheck.key)
      newCommands.value.check(diagnostics.value, jvmframesFailOnFindings.value, onlyNews = isUnasked)
    },
    jvmframesAnalyze := commandsAfterCompile.value.analyze(spaceDelimited("<flag of jvmframes analyze>").parsed),
    jvmframesExplain := commandsAfterCompile.value.explain(spaceDelimited("<method>").parsed),
    jvmframesUpdateBaseline := commandsAfterCompile.value.updateBaseline(),
    jvmframesCompilerTools.set(askForCompilerTools.tag(AsksTheBinary), NoPosition),
    jvmframesInlineFrom := dependencyClasspath.value.files,
  )

  private def compileAndCheck: Def.Initialize[Task[CompileAnalysis]] = Def.taskDyn {
    val analysis = compile.value
    if (checksOnCompile.value) jvmframesGate.map(_ => analysis) else Def.task(analysis)
  }

  /** A finding must not block the tasks that look into it or accept it, in this project or in one that uses it. */
  private def checksOnCompile: Def.Initialize[Task[Boolean]] = Def.task {
    val exempt = Set[AttributeKey[_]](jvmframesAnalyze.key, jvmframesExplain.key, jvmframesUpdateBaseline.key)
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
      compilerFlags = compilerFlags.value,
      extraTools = jvmframesExtraTools.value,
      inlineFrom = jvmframesInlineFrom.value.map(IO.resolve(root, _)).filter(_.exists),
      config = jvmframesConfig.value.map(IO.resolve(root, _)).orElse(Some(root / "jvmframes.toml").filter(_.exists)),
      baseline = IO.resolve(root, baseline.value),
    )
    val log = streams.value.log
    new Commands(new Runner(executable.value, subject, scratch.value, log), subject, scratch.value, log)
  }

  private def executable: Def.Initialize[Task[Executable]] = Def.task {
    val root = (ThisBuild / baseDirectory).value
    // This one has the resolvers of project/plugins.sbt, where the plugin itself came from.
    val resolution = (updateSbtClassifiers / dependencyResolution).value
    val resolver = new BinaryResolver(resolution, updateConfiguration.value, root / "project/target/jvmframes", streams.value.log)
    new Executable(jvmframesBinary.value, resolver, root, scratch.value)
  }

  private def scalacFlags: Def.Initialize[Task[Seq[String]]] = Def.task {
    s"--compiler=scalac@${scalaVersion.value}" +: (compile / scalacOptions).value.map(option => s"--scalac-option=$option")
  }

  private def askForCompilerTools: Def.Initialize[Task[Seq[String]]] = Def.task {
    executable.value.run("tools" +: scalacFlags.value, streams.value.log).stdout.split('\n').toList
  }

  /** The binary works the tools out during the check itself, unless the build has set them. */
  private def compilerFlags: Def.Initialize[Task[Seq[String]]] = Def.settingDyn {
    if (jvmframesCompilerTools.taskValue.tags.contains(AsksTheBinary)) scalacFlags
    else Def.task(jvmframesCompilerTools.value.map(tool => s"--compiler=$tool"))
  }

  /** `streams` alone is shared by all Scala versions of a cross-build. */
  private def scratch: Def.Initialize[Task[File]] = Def.task(streams.value.cacheDirectory / scalaVersion.value)

  // This takes the analysis from the step before `compile`, as the gate cannot depend on that.
  private def diagnostics: Def.Initialize[Task[Diagnostics]] = Def.task {
    val analysis = manipulateBytecode.value.analysis
    new Diagnostics((compile / bspReporter).value, analysis, fileConverter.value, scratch.value / "published")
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
