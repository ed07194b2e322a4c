package jvmframes.maven;

import org.apache.maven.plugins.annotations.LifecyclePhase;
import org.apache.maven.plugins.annotations.Mojo;

/** Undoes the last fix before compiling, so that Scala's incremental compiler finds the classes that it wrote. */
@Mojo(name = "restore", defaultPhase = LifecyclePhase.INITIALIZE, threadSafe = true)
public final class RestoreMojo extends JvmframesMojo {
  @Override
  void run() {
    fix().restore();
  }
}
