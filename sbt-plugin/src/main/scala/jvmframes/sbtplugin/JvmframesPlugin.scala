package jvmframes.sbtplugin

import jvmframes.plugin.{Agent, Subject, Tool}
import sbt.Keys._
import sbt._
import sbt.complete.DefaultParsers.spaceDelimited
import sbt.internal.inc.{Analysis, Stamps}
import sbt.plugins.JvmPlugin
import xsbti.compile.{CompileAnalysis, CompileResult}

import scala.collection.JavaConverters._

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
      settingKey[Seq[String]]("The tools that run on the classes besides those that are found. Default: none.")
    val jvmframesCheckDependencies: SettingKey[Boolean] =
      settingKey[Boolean]("Whether to check the tests' libraries too, for the coverage agents that instrument them. Default: false.")
    val jvmframesCure: SettingKey[Boolean] =
      settingKey[Boolean]("Whether to load the cure into sbt's own JVM and those that it forks. Default: false.")
    val jvmframesFix: SettingKey[Boolean] = settingKey[Boolean]("Whether `compile` ends with `jvmframes fix --split`. Default: false.")
    val jvmframesSplitAbove: SettingKey[Int] =
      settingKey[Int]("With jvmframesFix, also split each method that has more bytes than this. Default: 0, for none.")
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
    jvmframesCheckDependencies := false,
    jvmframesCure := false,
    jvmframesFix := false,
    jvmframesSplitAbove := 0,
    jvmframesBinary := BinarySource.publishedModule.getOrElse("jvmframes"),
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
    // This default would otherwise hide a value for the whole project or build.
    jvmframesInlineFrom := (ThisScope.copy(config = Zero) / jvmframesInlineFrom).?.value.getOrElse(dependencyClasspath.value.files),
    manipulateBytecode := fixAfterCompile.value,
    // scalac runs in sbt's own JVM, and so does sbt-jacoco.
    compile / compileInputs := {
      val log = streams.value.log
      agent.value.foreach(it => Failure.reporting(it.attach(".jvmopts", log.warn(_))))
      (compile / compileInputs).value
    },
    forkOptions := forkOptions.value.withRunJVMOptions(forkOptions.value.runJVMOptions ++ agent.value.map(_.option)),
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

  private def commandsAfterCompile: Def.Initialize[Task[Commands]] = Def.taskDyn {
    val _ = compile.value
    newCommands
  }

  private def newCommands: Def.Initialize[Task[Commands]] = Def.task {
    val scope = s"${thisProject.value.id} / ${configuration.value.id}"
    val build = new Sbt(scope, jvmframesFix.value, jvmframesCure.value, streams.value.log)
    new Commands(subject.value, sources.value, binary.value, build, scratch.value)
  }

  /** This looks at the classes, so it must run after the compiler. */
  private def subject: Def.Initialize[Task[Subject]] = Def.task {
    val root = (ThisBuild / baseDirectory).value
    val subject = new Subject
    subject.addClasses(classDirectory.value, resourceDirectories.value.asJava)
    subject.sourceRoots.addAll(sourceDirectories.value.asJava)
    subject.tools.addAll((compilerTools.value ++ OtherPlugins.tools.value).asJava)
    val cures = jvmframesCure.value
    subject.tools.forEach(_.cured = cures)
    val options = (compile / scalacOptions).value
    if (asksTheBinary.value) subject.addScalacOptions(options.asJava)
    subject.extraTools.addAll(jvmframesExtraTools.value.asJava)
    subject.inlineFrom.addAll(jvmframesInlineFrom.value.map(IO.resolve(root, _)).asJava)
    subject.dependencies.addAll(checkedDependencies.value.asJava)
    subject.config = jvmframesConfig.value.map(IO.resolve(root, _)).orElse(Some(root / Subject.CONFIG).filter(_.exists)).orNull
    subject.baseline = IO.resolve(root, baseline.value)
    subject
  }

  /** They go with the main classes, so that each is reported once. Other projects have their own check. */
  private def checkedDependencies: Def.Initialize[Task[Seq[File]]] = Def.settingDyn {
    if (jvmframesCheckDependencies.value && configuration.value == Compile) Def.task((Test / externalDependencyClasspath).value.files)
    else Def.task(Seq.empty[File])
  }

  private def binary: Def.Initialize[Task[BinarySource]] = Def.task {
    // This one has the resolvers of project/plugins.sbt, where the plugin itself came from.
    val resolution = (updateSbtClassifiers / dependencyResolution).value
    new BinarySource(jvmframesBinary.value, (ThisBuild / baseDirectory).value, resolution, updateConfiguration.value, streams.value.log)
  }

  private def askForCompilerTools: Def.Initialize[Task[Seq[String]]] = Def.task {
    val options = (compile / scalacOptions).value.map(option => s"--scalac-option=$option")
    val source = binary.value
    val arguments = Seq("tools", s"--compiler=scalac@${scalaVersion.value}") ++ options
    Failure.reporting(source.get().run(source.root, arguments.asJava)).stdout.split('\n').toList
  }

  private def asksTheBinary: Def.Initialize[Boolean] = Def.setting(jvmframesCompilerTools.taskValue.tags.contains(AsksTheBinary))

  /** The binary works out during the check itself what scalac counts as, unless the build has said so. */
  private def compilerTools: Def.Initialize[Task[Seq[Tool]]] = Def.settingDyn {
    if (asksTheBinary.value) Def.task(Seq(new Tool("scalac", scalaVersion.value)))
    else Def.task(jvmframesCompilerTools.value.map(_.split("@", 2)).map(parts => new Tool(parts.head, parts.lift(1).orNull)))
  }

  /** With the new stamps, Zinc takes the fixed classes for its own and does not compile their sources again. */
  private def fixAfterCompile: Def.Initialize[Task[CompileResult]] = Def.taskDyn {
    val result = manipulateBytecode.value
    if (!jvmframesFix.value) Def.task(result)
    else
      Def.task {
        val converter = fileConverter.value
        val changed = newCommands.value.fix(classDirectory.value, jvmframesSplitAbove.value)
        val analysis = result.analysis.asInstanceOf[Analysis]
        val products = changed.map(it => converter.toVirtualFile(it.toPath))
        val stamps = products.foldLeft(analysis.stamps)((all, it) => all.markProduct(it, Stamps.uncachedStamps(converter).product(it)))
        if (changed.isEmpty) result else result.withAnalysis(analysis.copy(stamps = stamps)).withHasModified(true)
      }
  }

  /** None unless the cure is on, so that no other build needs the binary in order to compile. */
  private def agent: Def.Initialize[Task[Option[Agent]]] = Def.settingDyn {
    if (!jvmframesCure.value) Def.task(Option.empty[Agent])
    else
      Def.task {
        val source = binary.value
        Failure.reporting(Option(new Agent(source.get()).provide()))
      }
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
