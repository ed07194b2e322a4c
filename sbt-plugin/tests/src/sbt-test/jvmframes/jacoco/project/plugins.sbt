addSbtPlugin("jvmframes" % "sbt-jvmframes-tests" % sys.props("plugin.version"))
addSbtPlugin("com.github.sbt" % "sbt-jacoco" % "3.4.0")
