"""The checks that run real build tools. Each builds a module with a method that is too large, changes another file, and builds again."""
import shutil
from collections.abc import Callable
from pathlib import Path

from ..fetch import fetch
from ..jvm import JDK, SHORT_RUN
from ..process import Command, log
from ..watch.on_builds import SBT_OPTIONS, own_daemons, write
from ..watch.on_tools import scala_pom
from .support import SCALA, Cases, printed, splits

JDKS = [8, 17, 25]
SHORT = " ".join([*SHORT_RUN, "-Xss64m"])
USER = "object User {{ def main(args: Array[String]): Unit = println(new Api().large.size + {}) }}\n"


def home(jdk: int) -> Path:
    return JDK if jdk == 17 else fetch(f"jdk-{jdk}")


def builds_twice(cases: Cases, jdk: int, project: Path, command: Command, classes: str, env: dict[str, str]) -> None:
    """The second build compiles only the changed file, so it needs no cure, and must keep the split class."""
    write(project, {"src/main/scala/User.scala": USER.format(0)})
    shutil.copy(cases.given / "Derived.scala", project / "src/main/scala")
    assert "Api.<init>" in splits(said := log(*cases.watch("--cure", "--", *command), cwd=project, env=env)), said
    for added in (0, 1):
        assert printed(project / classes, f"scala-{SCALA}", "User", None if jdk == 17 else jdk) == f"{int(cases.expected('Derived')) + added}\n"
        if added == 0:
            write(project, {"src/main/scala/User.scala": USER.format(1)})
            assert not splits(said := log(*cases.watch("--cure", "--", *command), cwd=project, env=env)), said
    print(f"  JDK {jdk}", flush=True)


def sbt(cases: Cases) -> None:
    for jdk in JDKS:
        project = write(cases.folder(), {
            "project/build.properties": "sbt.version=1.12.7\n",
            # zinc compiles everything once more than half of the sources have changed.
            "build.sbt": f'scalaVersion := "{SCALA}"\nincOptions ~= (_.withRecompileAllFraction(1))\n',
            "repositories": "[repositories]\nlocal\nmaven-central\n",
            ".jvmopts": "\n".join([*SHORT.split(), *SBT_OPTIONS, ""]),
        })
        command: Command = [fetch("sbt") / "share/sbt/bin/sbt", "-java-home", home(jdk), "-Dsbt.color=false", "-Dsbt.server.autostart=false"]
        builds_twice(cases, jdk, project, [*command, "compile"], "target/scala-2.13/classes", {})


def maven(cases: Cases) -> None:
    for jdk in JDKS:
        project = write(cases.folder(), {"pom.xml": scala_pom(SCALA)})
        # Even in batch mode Maven writes a colour reset with no line end, which would stand before the first line of `watch`.
        env = {"JAVA_HOME": str(home(jdk)), "MAVEN_OPTS": f"{SHORT} -Djansi.noreset=true"}
        builds_twice(cases, jdk, project, ["mvn", "-B", "-q", "scala:compile"], "target/classes", env)


def gradle(cases: Cases) -> None:
    """Gradle itself needs Java 17, so the other JDKs are its toolchain."""
    for jdk in JDKS:
        project, installed = cases.folder(), fetch("conda-gradle=9.3.1")
        write(project, {
            "settings.gradle": "",
            "gradle.properties": f"org.gradle.jvmargs={SHORT}\norg.gradle.java.installations.paths={home(jdk)}\n",
            "build.gradle": f"plugins {{ id 'scala' }}\nrepositories {{ mavenCentral() }}\n"
            f"dependencies {{ implementation 'org.scala-lang:scala-library:{SCALA}' }}\n"
            f"java.toolchain.languageVersion = JavaLanguageVersion.of({jdk})\n"
            f"compileScala.scalaCompileOptions.forkOptions.jvmArgs = {SHORT.split()}\n",
        })
        command: Command = [installed / "bin/gradle", "--gradle-user-home", installed.with_name("gradle-home"), "--no-daemon", "classes"]
        with own_daemons(cases) as env:
            builds_twice(cases, jdk, project, command, "build/classes/scala/main", env)


CHECKS: list[Callable[[Cases], None]] = [sbt, maven, gradle]
