package jvmframes.sbtplugin

/** Lets the test scripts try many inputs on a function without loading a build for each. */
object Internals {
  def compilerTools(scalaVersion: String, options: Seq[String]): Seq[String] = CompilerTools(scalaVersion, options)

  def suggestion(message: String): String = Suggestion.inSbt(message, "app")
}
