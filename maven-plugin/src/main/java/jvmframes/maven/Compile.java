package jvmframes.maven;

import java.util.ArrayList;
import java.util.List;
import org.apache.maven.artifact.versioning.ComparableVersion;

/** A compiler that the POM runs on the main sources, and the JVM that it runs in. */
final class Compile {
  private static final ComparableVersion FIRST_KOTLIN_DAEMON = new ComparableVersion("2.2.20");

  final String tool;

  /** Null if the module's libraries decide. */
  final String version;

  final boolean isForked;

  /** What the user must add for the cure to reach that JVM, or null. */
  final String missing;

  private Compile(String tool, String version, boolean isForked, String missing) {
    this.tool = tool;
    this.version = version;
    this.isForked = isForked;
    this.missing = missing;
  }

  static List<Compile> all(Pom pom) {
    List<Compile> all = new ArrayList<>();
    pom.executionsOrDefault(Pom.SCALA, "compile").stream().findFirst().ifPresent(it -> all.add(scala(it)));
    pom.executionsOrDefault(Pom.KOTLIN, "compile").stream().findFirst().ifPresent(it -> all.add(kotlin(it)));
    if (!pom.executionsOrDefault(Pom.GROOVY, "compile").isEmpty()) {
      all.add(new Compile("groovyc", null, false, null));
    }
    return all;
  }

  private static Compile scala(Execution scala) {
    String mode = scala.value("recompileMode", "recompileMode");
    boolean usesZinc = mode == null || mode.equals("incremental");
    boolean isForked = usesZinc ? !scala.list("jvmArgs", null).isEmpty() : !"false".equals(scala.value("fork", null));
    String missing = "Add this to the <jvmArgs> of scala-maven-plugin: <jvmArg>${" + PrepareAgentMojo.OPTION + "}</jvmArg>";
    boolean isReached = !isForked || scala.mentions("jvmArgs", "jvmframes");
    return new Compile("scalac", scala.value("scalaVersion", "scala.version"), isForked, isReached ? null : missing);
  }

  private static Compile kotlin(Execution kotlin) {
    boolean isForked =
        new ComparableVersion(kotlin.version()).compareTo(FIRST_KOTLIN_DAEMON) >= 0
            && !"false".equals(kotlin.value("useDaemon", "kotlin.compiler.daemon"));
    String missing = "Move the <kotlinDaemonJvmArgs> of kotlin-maven-plugin to the property kotlin.compiler.daemon.jvmArgs.";
    boolean isReached = !isForked || kotlin.list("kotlinDaemonJvmArgs", null).isEmpty();
    return new Compile("kotlinc", kotlin.version(), isForked, isReached ? null : missing);
  }
}
