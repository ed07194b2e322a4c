"""Runs the real tools under scripts/stopwatch, and keeps what they print."""

import hashlib
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..fetch import fetch
from ..jvm import JAVAC, classpath, jars
from ..paths import CACHE, ORACLE, STOPWATCH
from ..process import expect, log, output, run

RUNS = CACHE / "tool-runs"
# ASM is timed, so it gets the optimizing compiler.
JAVA = ["java", "-XX:+UseSerialGC", "-Xss64m"]
JUNIT = "junit:junit:4.13.2"
THROWN = re.compile(r"\w*(LimitExceeded|TooLarge)Exception|JSR/RET are not supported|Unsupported class file major version")


@dataclass(frozen=True)
class Case:
    tool: str
    name: str
    shape: Callable[[str, int], str]
    size: int
    quick: bool = False


@dataclass(frozen=True)
class Outcome:
    # The classes as compiled, before any probes.
    classes: Path
    # The CPU time of ASM's writer on the case's method.
    seconds: float
    thrown: str | None


def own_jar(name: str, version: str) -> Path:
    """The one that holds the tool's copy of ASM."""
    artifact = {
        "kotlinc": "org.jetbrains.kotlin:kotlin-compiler",
        "groovyc": "org.codehaus.groovy:groovy" if version.startswith("3.") else "org.apache.groovy:groovy",
        "pit": "org.pitest:pitest",
        "kover": "org.jetbrains.kotlinx:kover-jvm-agent",
    }[name]
    return jars(f"jar-{artifact}:{version}")[0]


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:8]


def driver(tool: str) -> list[str]:
    """The command that runs Instrument.java with the tool's jar."""
    source = Path(__file__).with_name("Instrument.java")
    build = RUNS / f"driver-{digest(source.read_text())}"
    if not (build / "Instrument.class").exists():
        run(*JAVAC, "-Xlint:all", "-Werror", "-sourcepath", ORACLE.parent, "-d", build, source)
    return [*JAVA, "-cp", f"{own_jar(*tool.split('@'))}:{build}", "Instrument"]


def instrument(tool: str, paths: list[str]) -> str:
    """A line for each class on which the tool throws. It is kept, so the classes must not change."""
    command = [*driver(tool), tool.split("@")[0], *paths]
    kept = RUNS / f"{tool}-{digest(*command)}.log"
    if not kept.exists():
        kept.write_text(output(*command))
    return kept.read_text()


def kotlinc(case: Case, source: Path) -> str:
    library = fetch("kotlin") / "kotlin-stdlib.jar"
    command = ["-cp", classpath(jars("kotlin")), "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", "-nowarn", "-no-stdlib"]
    return log(STOPWATCH, *JAVA, *command, "-no-reflect", "-cp", library, "-d", "classes", source, cwd=source.parent, status=None)


def groovyc(case: Case, source: Path) -> str:
    jar, main = own_jar(*case.tool.split("@")), "org.codehaus.groovy.tools.FileSystemCompiler"
    return log(STOPWATCH, *JAVA, "-cp", jar, main, "-d", "classes", source, cwd=source.parent, status=None)


def compile_with_test(case: Case, source: Path, junit: str) -> None:
    """The test takes both sides of each branch."""
    (source.parent / "Runs.java").write_text(
        f"public class Runs {{ @org.junit.Test public void runs() {{ int[] x = new int[{case.size}];"
        f" {case.name}.run(x); java.util.Arrays.fill(x, {case.size}); {case.name}.run(x); }} }}"
    )
    run(*JAVAC, "-g", "-d", "classes", source, cwd=source.parent)
    run(*JAVAC, "-g", "-cp", f"classes:{junit}", "-d", "tests", "Runs.java", cwd=source.parent)


def pit(case: Case, source: Path) -> str:
    """A dry run measures the coverage, and the driver then writes the mutants."""
    libraries = classpath(jars(f"maven-org.pitest:pitest-command-line:{case.tool.split('@')[1]},{JUNIT}"))
    compile_with_test(case, source, libraries)
    command = ["-cp", f"{libraries}:classes:tests", "org.pitest.mutationtest.commandline.MutationCoverageReport"]
    command += ["--targetClasses", case.name, "--targetTests", "Runs", "--sourceDirs", ".", "--reportDir", "report"]
    command += ["--dryRun=true", "--verbose", "--outputFormats", "CSV"]
    printed = log(*JAVA, "-XX:TieredStopAtLevel=1", *command, cwd=source.parent, status=None)
    if "while transforming" in printed:
        return printed
    return printed + log(STOPWATCH, *driver(case.tool), "mutants", "classes", cwd=source.parent, status=None)


def kover(case: Case, source: Path) -> str:
    folder, junit = source.parent, classpath(jars(f"maven-{JUNIT}"))
    compile_with_test(case, source, junit)
    # Under its own name the agent puts itself on the boot class path, where the stopwatch does not look.
    shutil.copy(own_jar(*case.tool.split("@")), folder / "agent.jar")
    (folder / "kover.args").write_text(f"report.file=report.ic\ninclude={case.name}\n")
    command = ["-javaagent:agent.jar=file:kover.args", "-cp", f"{junit}:classes:tests", "org.junit.runner.JUnitCore"]
    printed = log(STOPWATCH, *JAVA, *command, "Runs", cwd=folder, status=None)
    return printed + "".join(errors.read_text() for errors in folder.glob("coverage-error.log"))


def outcome(case: Case) -> Outcome:
    """Runs the tool, unless the cache has the `log` of all that it printed."""
    text = case.shape(case.name, case.size)
    folder = RUNS / f"{case.tool}-{case.name}-{digest(text)}"
    if not (folder / "log").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        tools = {"kotlinc": (kotlinc, "kt"), "groovyc": (groovyc, "groovy"), "pit": (pit, "java"), "kover": (kover, "java")}
        tool, extension = tools[case.tool.split("@")[0]]
        source = folder / f"{case.name}.{extension}"
        source.write_text(text)
        (folder / "log").write_text(tool(case, source))
    printed = (folder / "log").read_text()
    times = re.findall(rf"^(\d+)\t\d+\t\d+\t\S+MethodWriter\t{case.name}\.run$", printed, re.MULTILINE)
    thrown = THROWN.search(printed)
    expect(thrown or times, f"{case.tool} did not write {case.name}: see {folder / 'log'}")
    return Outcome(folder / "classes", sum(map(int, times)) / 1000, thrown[0] if thrown else None)
