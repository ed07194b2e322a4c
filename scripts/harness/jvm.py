"""Starts JVMs, and compares what two compilers write."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

from .compare import class_files
from .fetch import fetch
from .process import Command, expect, run

JDK = Path(shutil.which("javac") or "javac").resolve().parent.parent
# In a short run, the optimizing compiler would cost more than it gains.
SHORT_RUN = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
JAVA = ["java", *SHORT_RUN, "-Xss64m"]
JAVAC = ["javac", *(f"-J{option}" for option in SHORT_RUN)]


def classpath(paths: Iterable[Path]) -> str:
    return os.pathsep.join(map(str, paths))


def jars(name: str) -> list[Path]:
    """The jars that `fetch` gives for a name."""
    return sorted(fetch(name).glob("*.jar"))


def project_sources(name: str, suffix: str, scratch: Path) -> list[Path]:
    """Unpacks one of the projects of `fetch projects`."""
    with zipfile.ZipFile(next(fetch("projects").glob(f"{name}*.jar"))) as sources:
        sources.extractall(scratch / name)
    return sorted((scratch / name).rglob(f"*{suffix}"))


def expect_same_build(old: Command, new: Command, sources: list[Path]) -> None:
    """Two compilers, each given as the arguments of `java`, must write the same classes."""
    built = []
    for compiler in (old, new):
        with tempfile.TemporaryDirectory() as out:
            run(*JAVA, *compiler, "-nowarn", "-d", out, *sources)
            built.append(class_files(Path(out)))
    expect(built[0] and built[0] == built[1], "the changed compiler writes other bytes")
    print(f"  {len(sources)} sources compile to the same {len(built[0])} classes")
