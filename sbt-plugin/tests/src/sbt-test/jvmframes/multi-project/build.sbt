lazy val Bench = config("bench")

ThisBuild / crossPaths := false

lazy val root = project.in(file(".")).aggregate(core, twin, healthy, empty)
lazy val core = project
  .in(file("the core"))
  .configs(Bench)
  .settings(inConfig(Bench)(Defaults.configSettings), jvmframesConfigSettings(Bench))
// Shares a base directory with `core`, as some cross-builds do.
lazy val twin = project
  .in(file("the core"))
  .settings(target := baseDirectory.value / "twin target", sourceDirectory := baseDirectory.value / "twin src")
lazy val healthy = project
lazy val empty = project
