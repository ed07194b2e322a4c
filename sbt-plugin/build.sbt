// Builds that depend on this folder as a source load this file too, with their own release of sbt.
ThisBuild / organization := "jvmframes"
ThisBuild / version := crateVersion((ThisBuild / baseDirectory).value.getParentFile / "Cargo.toml")
ThisBuild / versionScheme := Some("early-semver")
ThisBuild / scalaVersion := appConfiguration.value.provider.scalaProvider.version
ThisBuild / scalacOptions ++= Seq("-deprecation", "-feature", "-Xlint:-unused,_")
// Only for this project's scripts: a warning from a user's newer sbt must not stop their build.
ThisBuild / scalacOptions ++= sys.props.get("jvmframes.strict").map(_ => "-Xfatal-warnings").toSeq
ThisBuild / packageDoc / publishArtifact := false

// A copy without the manifest has no version, and needs none to be a source dependency.
def crateVersion(manifest: File): String = {
  val lines = if (manifest.isFile) IO.readLines(manifest) else Nil
  lines.find(_.startsWith("version = \"")).fold("0.0.0-SNAPSHOT")(_.split('"')(1))
}

// Set by ./publish. Only there is the plugin sure to have binaries beside it.
lazy val repository: Option[File] = sys.props.get("jvmframes.repository").map(file)

lazy val plugin = project
  .in(file("."))
  .settings(
    name := "sbt-jvmframes",
    description := "Fails the build on JVM methods that make ASM's Frame.merge explode",
    sbtPlugin := true,
    Compile / unmanagedSourceDirectories += baseDirectory.value.getParentFile / "plugin-core/src",
    javacOptions ++= repository.toSeq.flatMap(_ => Seq("--release", "8")),
    publishTo := repository.map(folder => "release".at(folder.toURI.toString)),
    publishConfiguration ~= (_.withOverwrite(true)),
    // sbt before 1.9 knows only the legacy file names, and no such key.
    SettingKey[Boolean]("sbtPluginPublishLegacyMavenStyle") := true,
    Compile / resourceGenerators += Def.task {
      val stamp = (Compile / resourceManaged).value / "jvmframes/sbtplugin/binary-module"
      val module = s"${organization.value}:jvmframes:${version.value}"
      repository.toSeq.map { _ =>
        IO.write(stamp, module)
        stamp
      }
    }.taskValue,
  )

// The scripted tests, and a plugin that gives them commands of their own.
// It is a separate project so that users of the first do not have to download scripted.
lazy val tests = project
  .enablePlugins(SbtPlugin)
  .dependsOn(plugin)
  .settings(
    name := "sbt-jvmframes-tests",
    scriptedLaunchOpts += s"-Dplugin.version=${version.value}",
  )
