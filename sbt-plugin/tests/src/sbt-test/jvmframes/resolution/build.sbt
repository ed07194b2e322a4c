jvmframesBinary := s"jvmframes:jvmframes:${sys.props("plugin.version")}"
