ThisBuild / jvmframesOnCompile := true

lazy val root = project.in(file(".")).aggregate(core, other)
lazy val core = project
lazy val other = project
