jvmframesBinary := "./counting-jvmframes"
