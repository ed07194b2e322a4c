jvmframesBinary := "no-such-jvmframes"
