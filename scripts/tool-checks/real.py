"""Runs the real tools under scripts/stopwatch, and keeps what they print."""

import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
RUNS = Path(os.environ.get("JVMFRAMES_CACHE", Path.home() / ".cache" / "jvmframes")) / "tool-runs"
STOPWATCH = HERE.parent / "stopwatch" / "asm-stopwatch"
JAVA = ["java", "-XX:+UseSerialGC", "-Xss64m"]
JAVAC = ["javac", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-g"]
JUNIT = "junit:junit:4.13.2"


@dataclass(frozen=True)
class Case:
    tool: str
    name: str
    shape: Callable[[str, int], str]
    size: int
    quick: bool = False


def run(*command: str | Path, folder: Path | None = None) -> str:
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", check=False)
    return done.stdout


def fetch(name: str) -> Path:
    done = subprocess.run([HERE.parent / "fetch", name], check=True, stdout=subprocess.PIPE, encoding="utf-8")
    return Path(done.stdout.strip())


def own_jar(name: str, version: str) -> Path:
    """The one that holds the tool's copy of ASM."""
    artifact = {
        "kotlinc": "org.jetbrains.kotlin:kotlin-compiler",
        "groovyc": "org.codehaus.groovy:groovy" if version.startswith("3.") else "org.apache.groovy:groovy",
        "pit": "org.pitest:pitest",
        "kover": "org.jetbrains.kotlinx:kover-jvm-agent",
    }[name]
    return next(fetch(f"jar-{artifact}:{version}").glob("*.jar"))


def class_path(name: str) -> str:
    return ":".join(sorted(map(str, fetch(name).glob("*.jar"))))


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:8]


def driver(tool: str) -> list[str]:
    """The command that runs Instrument.java with the tool's jar."""
    source = HERE / "Instrument.java"
    build = RUNS / f"driver-{digest(source.read_text())}"
    if not (build / "Instrument.class").exists():
        flags = ["-Xlint:all", "-Werror", "-sourcepath", str(HERE.parent / "oracle")]
        subprocess.run([*JAVAC, *flags, "-d", build, source], check=True)
    return [*JAVA, "-cp", f"{own_jar(*tool.split('@'))}:{build}", "Instrument"]


def instrument(tool: str, paths: list[str]) -> str:
    """A line for each class on which the tool throws. It is kept, so the classes must not change."""
    command = [*driver(tool), tool.split("@")[0], *paths]
    log = RUNS / f"{tool}-{digest(*command)}.log"
    if not log.exists():
        log.write_text(subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout)
    return log.read_text()


def kotlinc(case: Case, source: Path) -> str:
    library = fetch("kotlin") / "kotlin-stdlib.jar"
    command = ["-cp", class_path("kotlin"), "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", "-nowarn", "-no-stdlib"]
    return run(STOPWATCH, *JAVA, *command, "-no-reflect", "-cp", library, "-d", "classes", source, folder=source.parent)


def groovyc(case: Case, source: Path) -> str:
    jar, main = own_jar(*case.tool.split("@")), "org.codehaus.groovy.tools.FileSystemCompiler"
    return run(STOPWATCH, *JAVA, "-cp", jar, main, "-d", "classes", source, folder=source.parent)


def compile_with_test(case: Case, source: Path, junit: str) -> None:
    """The test takes both sides of each branch."""
    (source.parent / "Runs.java").write_text(
        f"public class Runs {{ @org.junit.Test public void runs() {{ int[] x = new int[{case.size}];"
        f" {case.name}.run(x); java.util.Arrays.fill(x, {case.size}); {case.name}.run(x); }} }}"
    )
    subprocess.run([*JAVAC, "-d", "classes", source], cwd=source.parent, check=True)
    subprocess.run([*JAVAC, "-cp", f"classes:{junit}", "-d", "tests", "Runs.java"], cwd=source.parent, check=True)


def pit(case: Case, source: Path) -> str:
    """A dry run measures the coverage, and the driver then writes the mutants."""
    jars = class_path(f"maven-org.pitest:pitest-command-line:{case.tool.split('@')[1]},{JUNIT}")
    compile_with_test(case, source, jars)
    command = ["-cp", f"{jars}:classes:tests", "org.pitest.mutationtest.commandline.MutationCoverageReport"]
    command += ["--targetClasses", case.name, "--targetTests", "Runs", "--sourceDirs", ".", "--reportDir", "report"]
    command += ["--dryRun=true", "--verbose", "--outputFormats", "CSV"]
    log = run(*JAVA, "-XX:TieredStopAtLevel=1", *command, folder=source.parent)
    if "while transforming" in log:
        return log
    return log + run(STOPWATCH, *driver(case.tool), "mutants", "classes", folder=source.parent)


def kover(case: Case, source: Path) -> str:
    folder, junit = source.parent, class_path(f"maven-{JUNIT}")
    compile_with_test(case, source, junit)
    # Under its own name the agent puts itself on the boot class path, where the stopwatch does not look.
    shutil.copy(own_jar(*case.tool.split("@")), folder / "agent.jar")
    (folder / "kover.args").write_text(f"report.file=report.ic\ninclude={case.name}\n")
    command = ["-javaagent:agent.jar=file:kover.args", "-cp", f"{junit}:classes:tests", "org.junit.runner.JUnitCore"]
    log = run(STOPWATCH, *JAVA, *command, "Runs", folder=folder)
    return log + "".join(errors.read_text() for errors in folder.glob("coverage-error.log"))


def outcome(case: Case) -> Path:
    """A folder with the `classes` as compiled, and the `log` of all that the tool printed."""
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
    return folder
