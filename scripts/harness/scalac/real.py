"""Compiles sources with real scalac under the stopwatch, and keeps the classes and the times in the cache."""
import hashlib
import json
import os
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ..fetch import fetch
from ..jvm import classpath, jars
from ..paths import CACHE, SOURCES, STOPWATCH
from ..process import run

RUNS = CACHE / "scalac-runs"
# A compile is stopped after this many CPU seconds. What ASM had used by then is a lower bound.
OPTIMIZED_LIMIT = 25
# The classes of a plain compile are needed, so this only ends a hang.
PLAIN_LIMIT = 900


@dataclass(frozen=True)
class Job:
    name: str
    text: str
    release: str
    optimize: bool
    inline: bool = False
    libraries: tuple[str, ...] = ()

    def tool(self) -> str:
        return f"scalac{'-inline' if self.inline else '-opt' * self.optimize}@{self.release}"

    def plain(self) -> "Job":
        return replace(self, optimize=False, inline=False)

    def inlined(self) -> "Job":
        return replace(self, optimize=True, inline=True)

    def class_path(self) -> str:
        standard = fetch(f"scala-{self.release}").glob("scala*-library*.jar")
        return classpath([*standard, *(jar for name in self.libraries for jar in jars(name))])

    def flags(self) -> list[str]:
        if not self.optimize:
            return []
        if self.release.startswith("2.12"):
            return ["-opt:l:inline", "-opt-inline-from:**"] if self.inline else ["-opt:l:method"]
        if self.release.startswith("2.13"):
            return ["-opt:inline:**"] if self.inline else ["-opt:local"]
        return ["-opt", "-opt-inline:**"] if self.inline else ["-opt"]

    def folder(self) -> Path:
        digest = hashlib.sha256(repr((self.text, self.flags())).encode()).hexdigest()[:10]
        return RUNS / self.release / f"{self.name}-{'opt' if self.optimize else 'plain'}-{digest}"

    def arguments(self) -> list[str]:
        source = self.folder() / f"{self.name}.scala"
        return ["-nowarn", "-classpath", self.class_path(), "-d", str(self.folder() / "classes"), *self.flags(), str(source)]


@dataclass(frozen=True)
class Measured:
    # "compiled", "failed" or "stopped".
    outcome: str
    # ASM's CPU seconds in all engines, by "class.method".
    seconds: dict[str, float]
    classes: Path

    def worst(self) -> float:
        return max(self.seconds.values(), default=0)


def case(name: str, optimize: bool, release: str = "2.13.18") -> Job:
    """One of the Scala sources of classfiles/sources/make-cases."""
    cases = runpy.run_path(str(SOURCES / "make-cases"))["CASES"]
    libraries = ("maven-com.lihaoyi:fastparse_2.13:3.1.1",) if name.endswith("Keywords") else ()
    return Job(name, cases[f"{name}.scala"], release, optimize, libraries=libraries)


def router() -> Job:
    """The method of scala/bug#11667, under the release that had the bug."""
    _, text = runpy.run_path(str(SOURCES / "make-shapes"))["router"](200)
    return Job("Router", text, "2.12.9", optimize=False)


def case_jobs() -> list[Job]:
    """Every case, plain and optimized. ManyKeywords is slow without the optimizer already."""
    names = ("Route", "Lookups", "Counters", "FewKeywords", "ManyKeywords", "NullThenSet")
    return [case(name, mode) for name in names for mode in (False, True) if not (mode and name == "ManyKeywords")]


def shape(function: Callable[[int], str], size: int, release: str, optimize: bool) -> Job:
    """One of shapes.py or inliner_shapes.py."""
    name = f"{function.__name__.title().replace('_', '')}{size}"
    return Job(name, f"object {name} {{\n{function(size)}}}\n", release, optimize)


def measured(job: Job) -> Measured:
    result = json.loads((job.folder() / "result.json").read_text())
    seconds: dict[str, float] = {}
    for milliseconds, _runs, _merges, _engine, method in result["rows"]:
        seconds[method] = seconds.get(method, 0) + int(milliseconds) / 1000
    return Measured(result["outcome"], seconds, job.folder() / "classes")


def compile_until_stopped(jobs: list[Job], driver: str) -> None:
    """Runs the jobs, which are of one release, in one JVM. A job that is stopped ends the JVM and the rest are left."""
    class_path = f"{driver}:{fetch(f'scala-{jobs[0].release}')}/*"
    # That release crashes on newer JDKs.
    launcher = str(fetch("jdk-11") / "bin" / "java") if jobs[0].release == "2.12.9" else "java"
    java = [launcher, "-XX:+UseSerialGC", "-Xms1g", "-Xmx4g", "-Dstopwatch.rows=40", "-cp", class_path]
    command = [str(STOPWATCH), *java, "CompileEach"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as jvm:
        assert jvm.stdin and jvm.stderr
        for job in jobs:
            (job.folder() / "classes").mkdir(parents=True, exist_ok=True)
            (job.folder() / f"{job.name}.scala").write_text(job.text)
            print(OPTIMIZED_LIMIT if job.optimize else PLAIN_LIMIT, *job.arguments(), sep="\t", file=jvm.stdin, flush=True)
            lines: list[str] = []
            while not (line := jvm.stderr.readline()).startswith("outcome\t"):
                if not line:
                    sys.exit(f"scalac {job.release} died on {job.name}:\n{''.join(lines)}")
                lines.append(line)
            outcome = line.split()[1]
            cells = [line.rstrip("\n").split("\t") for line in lines]
            rows = [row for row in cells if len(row) == 5 and row[0].isdigit() and row[3] != "all"]
            messages = [row[0][:300] for row in cells if len(row) != 5][:20]
            (job.folder() / "result.json").write_text(json.dumps({"outcome": outcome, "rows": rows, "messages": messages}))
            print(f"{job.release} {job.folder().name}: {outcome}, {measured(job).worst():.2f} s", file=sys.stderr)
            if outcome == "stopped":
                return


def measure(jobs: Iterable[Job]) -> dict[Job, Measured]:
    jobs = list(dict.fromkeys(jobs))
    with tempfile.TemporaryDirectory() as driver:
        while pending := [job for job in jobs if not (job.folder() / "result.json").exists()]:
            if not os.listdir(driver):
                run("javac", "--release", "11", "-d", driver, Path(__file__).with_name("CompileEach.java"))
            compile_until_stopped([job for job in pending if job.release == pending[0].release], driver)
    return {job: measured(job) for job in jobs}
