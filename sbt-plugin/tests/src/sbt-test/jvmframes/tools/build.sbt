scalaVersion := "2.12.21"
jvmframesBinary := "./recording-jvmframes"
