package jvmframes.sbtplugin

/** Lets the test scripts try many inputs on a function without loading a build for each. */
object Internals {
  def quoted(method: String): String = Sbt.quoted(method)
}
