ThisBuild / jvmframesOnCompile := true

lazy val core = project
lazy val app = project.dependsOn(core)
lazy val unchecked = project.settings(jvmframesOnCompile := false)
