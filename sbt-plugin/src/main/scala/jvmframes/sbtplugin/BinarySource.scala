package jvmframes.sbtplugin

import jvmframes.plugin.{Binary, Platform}
import sbt._
import sbt.librarymanagement.{DependencyResolution, UnresolvedWarningConfiguration, UpdateConfiguration}

import scala.collection.mutable
import scala.util.control.NonFatal
import scala.util.matching.Regex

/** Finds the binary that `jvmframesBinary` names: on the machine, or in a Maven repository. */
private[sbtplugin] final class BinarySource(
    name: String,
    val root: File,
    resolution: DependencyResolution,
    configuration: UpdateConfiguration,
    log: Logger,
) {
  import BinarySource._

  private val cache: File = root / "project/target/jvmframes"

  def get(): Binary = name match {
    case Module(group, artifact, version) => resolve(group % artifact % version)
    case _                                => Binary.installed(name, root, cache, Setting)
  }

  /** Projects are checked in parallel, and share the copy. */
  private def resolve(module: ModuleID): Binary = resolved.synchronized {
    resolved.get(cache -> name).filter(_.location.isFile).getOrElse {
      val binary = Binary.published(download(module).toURI.toURL, cache, Setting)
      binary.provide()
      resolved(cache -> name) = binary
      binary
    }
  }

  private def download(module: ModuleID): File = {
    def failure(reason: String): Failure = new Failure(
      s"Could not get $module for ${Platform.classifier} from the resolvers of project/plugins.sbt. Add its repository there, " +
        s"or install it and say where it is: $Setting\n$reason"
    )
    val artifact = Artifact(module.name, "exe", "exe", Platform.classifier)
    val descriptor = resolution.wrapDependencyInModule(module.artifacts(artifact).intransitive())
    // A missing module is a `Left`, but coursier throws for a missing artifact.
    val result =
      try resolution.update(descriptor, configuration, UnresolvedWarningConfiguration(), log)
      catch { case NonFatal(error) => throw failure(error.getMessage) }
    val report = result.fold(warning => throw failure(warning.resolveException.getMessage), identity)
    report.allFiles.find(_.getName.endsWith(".exe")).getOrElse(throw failure("The module has no such artifact."))
  }
}

private[sbtplugin] object BinarySource {
  private val Module: Regex = """([\w.-]+):([\w.-]+):([\w.-]+)""".r
  private val Setting: String = """ThisBuild / jvmframesBinary := "/path/to/jvmframes""""
  private val resolved: mutable.Map[(File, String), Binary] = mutable.Map.empty

  /** `group:name:version` of the binary that was published with this plugin. A plugin built from source has none. */
  val publishedModule: Option[String] =
    Option(getClass.getResource("binary-module")).map(url => IO.readLinesURL(url).mkString)
}
