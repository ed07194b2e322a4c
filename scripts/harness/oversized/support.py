"""What the checks of oversized methods share."""
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..fetch import fetch
from ..jvm import JAVAC, SHORT_RUN, classpath, jars
from ..paths import SOURCES
from ..process import Command, run
from ..watch.support import Bench, java

LIMIT = 65_535
HERE = Path(__file__).parent
SCALA = "2.13.18"
GROOVY = "maven-org.apache.groovy:groovy:4.0.32"
CLOJURE = "maven-org.clojure:clojure:1.12.3"


def splits(said: str) -> dict[str, int]:
    """The length that each method had, by the name under which its split was announced."""
    found = re.findall(r"^jvmframes: split: (\S+?)[ (].* had ([\d,]+) bytes of code", said, re.MULTILINE)
    return {name: int(length.replace(",", "")) for name, length in found}


def jvm(jdk: int | None = None) -> list[str | Path]:
    return [java(jdk), *SHORT_RUN, "-Xss256m", "-Xmx4g"]


def scalac(version: str, output: Path, *arguments: str | Path) -> list[str | Path]:
    main = "dotty.tools.dotc.Main" if version.startswith("3.") else "scala.tools.nsc.Main"
    return [*jvm(), "-cp", fetch(f"scala-{version}") / "*", main, "-usejavacp", "-nowarn", "-d", output, *arguments]


def kotlinc(output: Path, *arguments: str | Path, libraries: tuple[Path, ...] = ()) -> list[str | Path]:
    kotlin = fetch("kotlin")
    main: Command = [*jvm(), "-cp", kotlin / "*", "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", "-nowarn", "-no-stdlib", "-no-reflect"]
    return [*main, "-cp", classpath([kotlin / "kotlin-stdlib.jar", *libraries]), "-d", output, *arguments]


def groovy(*arguments: str | Path, release: str = GROOVY, jdk: int | None = None) -> list[str | Path]:
    return [*jvm(jdk), "-cp", classpath(jars(release)), "groovy.ui.GroovyMain", *arguments]


def printed(classes: Path, library: str | None, main: str, jdk: int | None = None) -> str:
    """Runs a program without any agent."""
    return run(*jvm(jdk), "-Xverify:all", "-cp", classpath([classes, *(jars(library) if library else [])]), main).stdout


@dataclass
class Cases(Bench):
    @cached_property
    def given(self) -> Path:
        """The programs of make-oversized."""
        folder = self.folder()
        run(SOURCES / "make-oversized", folder)
        return folder

    def expected(self, name: str) -> str:
        return (self.given / f"{name}.out").read_text()

    def write(self, name: str, text: str) -> Path:
        file = self.folder() / name
        file.write_text(text)
        return file

    def cured(self, command: Command, *options: str | Path, status: int = 0, cwd: Path | None = None) -> tuple[str, str]:
        """What the command prints under `watch --cure`, and what is said beside that."""
        result = run(*self.watch("--cure", *options, "--", *command), status=status, cwd=cwd)
        assert "left alone" not in result.stderr, result.stderr
        return result.stdout, result.stderr

    @cached_property
    def programs(self) -> Path:
        """This folder's Java programs, compiled."""
        folder = self.folder()
        flags: Command = [*JAVAC, "-Xlint:all", "-Werror", "-cp", fetch("asm-9.4") / "*", "-d", folder]
        run(*flags, "--release", "8", HERE / "Lengthen.java", HERE / "Retransform.java")
        run(*flags, HERE / "Steps.java")
        return folder

    @cached_property
    def agent(self) -> str:
        """The option that loads the jar of `jvmframes agent`."""
        jar = self.folder() / "jvmframes-agent.jar"
        run(self.binary, "agent", "-o", jar)
        return f"-javaagent:{jar}=binary={self.binary}"
