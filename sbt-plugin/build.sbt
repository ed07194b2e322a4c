// Builds that depend on this folder as a source load this file too, with their own release of sbt.
ThisBuild / organization := "jvmframes"
ThisBuild / version := "0.1.0"
ThisBuild / scalaVersion := appConfiguration.value.provider.scalaProvider.version
ThisBuild / scalacOptions ++= Seq("-deprecation", "-feature", "-Xlint:-unused,_")
ThisBuild / packageDoc / publishArtifact := false

lazy val plugin = project
  .in(file("."))
  .settings(
    name := "sbt-jvmframes",
    description := "Fails the build on JVM methods that make ASM's Frame.merge explode",
    sbtPlugin := true,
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
