package jvmframes.sbtplugin

import java.nio.file.{Files, StandardCopyOption}
import java.util.Locale

import sbt._
import sbt.librarymanagement.{DependencyResolution, UnresolvedWarningConfiguration, UpdateConfiguration}

import scala.collection.mutable
import scala.util.control.NonFatal

/** Gets this platform's binary from a Maven repository, and keeps an executable copy in `folder`. */
private[sbtplugin] final class BinaryResolver(
    resolution: DependencyResolution,
    configuration: UpdateConfiguration,
    folder: File,
    log: Logger,
) {
  import BinaryResolver._

  /** Projects are checked in parallel, and share the copy. */
  def resolve(module: ModuleID): File = installed.synchronized {
    val copy = folder / s"${module.organization}-${module.name}-${module.revision}-$classifier.exe"
    if (!installed(copy) || !copy.isFile) install(download(module), copy)
    installed += copy
    copy
  }

  private def download(module: ModuleID): File = {
    def failure(reason: String): Failure = new Failure(
      s"Could not get $module for $classifier from the resolvers of project/plugins.sbt. Add its repository there, " +
        s"""or install it and say where it is: ThisBuild / jvmframesBinary := "/path/to/jvmframes"\n$reason"""
    )
    val artifact = Artifact(module.name, "exe", "exe", classifier)
    val descriptor = resolution.wrapDependencyInModule(module.artifacts(artifact).intransitive())
    // A missing module is a `Left`, but coursier throws for a missing artifact.
    val result =
      try resolution.update(descriptor, configuration, UnresolvedWarningConfiguration(), log)
      catch { case NonFatal(error) => throw failure(error.getMessage) }
    val report = result.fold(warning => throw failure(warning.resolveException.getMessage), identity)
    report.allFiles.find(_.getName.endsWith(".exe")).getOrElse(throw failure("The module has no such artifact."))
  }

  /** The original may be in a repository on disk, which is not ours to make executable. */
  private def install(original: File, copy: File): Unit =
    if (!copy.canExecute || !java.util.Arrays.equals(Hash(original), Hash(copy))) {
      IO.createDirectory(folder)
      // Another sbt may be running the copy, so it is replaced and never written to.
      val draft = java.io.File.createTempFile("draft", ".exe", folder)
      IO.copyFile(original, draft)
      draft.setExecutable(true, false)
      Files.move(draft.toPath, copy.toPath, StandardCopyOption.ATOMIC_MOVE)
    }
}

private[sbtplugin] object BinaryResolver {
  private val installed: mutable.Set[File] = mutable.Set.empty

  /** `group:name:version` of the binary that was published with this plugin. A plugin built from source has none. */
  val publishedModule: Option[String] =
    Option(getClass.getResource("binary-module")).map(url => IO.readLinesURL(url).mkString)

  /** As protoc and os-maven-plugin name this platform. */
  private val classifier: String = {
    def property(name: String): String = sys.props(name).toLowerCase(Locale.ROOT)
    val architecture = property("os.arch") match {
      case "amd64"             => "x86_64"
      case "aarch64" | "arm64" => "aarch_64"
      case other               => other
    }
    property("os.name").takeWhile(_.isLetter) match {
      case "mac" => s"osx-$architecture"
      // Windows on ARM emulates x86-64.
      case "windows" if architecture == "aarch_64" => "windows-x86_64"
      case system                                  => s"$system-$architecture"
    }
  }
}
