addSbtPlugin("jvmframes" % "sbt-jvmframes-tests" % sys.props("plugin.version"))
