"""Compares what jvmframes predicts for whole classes with what WrittenClasses.java finds."""
import argparse
import hashlib
from collections import Counter
from pathlib import Path

from .compare import Row, count_differences, rows
from .fetch import fetch
from .jvm import JDK
from .paths import CACHE, FIXTURES, ORACLE
from .process import output
from .product import errors, example


def arguments(description: str | None, *, needs_binary: bool = True) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="check a sample only")
    if needs_binary:
        parser.add_argument("binary", type=Path, help="jvmframes, built from this checkout")
    return parser.parse_args()


def jacoco(version: str) -> Path:
    return fetch(f"maven-org.jacoco:org.jacoco.core:{version}")


def compilers() -> list[Path]:
    """The JDK's modules, and the compilers of Scala and Kotlin."""
    return [JDK / "jmods", *map(fetch, ("scala-2.13.18", "scala-3.9.0", "kotlin"))]


def folder() -> Path:
    """Holds the compiled oracle and all that it has made, for as long as its sources stay the same."""
    sources = [ORACLE.with_name(f"{name}.java") for name in ("WrittenClasses", "RealJacoco", "LongMethods", "ClassFiles")]
    path = CACHE / f"written-{hashlib.sha256(b''.join(map(Path.read_bytes, sources))).hexdigest()[:12]}"
    if not (path / "WrittenClasses.class").exists():
        output("javac", "-Xlint:all", "-Werror", "-cp", f"{jacoco('0.8.16')}/*", "-d", path, *sources)
    return path


def java(jars: Path, *command: str | Path) -> str:
    return output("java", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8", "-cp", f"{jars}/*:{folder()}", *command)


def long_methods(count: int) -> Path:
    """Generated classes near the limits. Newer releases of ASM would refuse to write some."""
    path = folder() / f"generated-{count}"
    if not (path / f"Long{count - 1}.class").exists():
        java(fetch("asm-9.9"), "LongMethods", str(count), path)
    return path


def with_versions() -> Path:
    """One small class in every version from Java 11 to one past the newest that ASM reads."""
    path = folder() / "versions"
    path.mkdir(exist_ok=True)
    sample = (FIXTURES / "java/demo/Assorted.class").read_bytes()
    for major in range(55, 74):
        renamed = sample.replace(b"Assorted", f"Format{major}".encode())
        (path / f"{major}.class").write_bytes(renamed[:7] + bytes([major]) + renamed[8:])
    return path


def real_rows(jars: Path, writer: str, path: Path) -> list[Row]:
    """The table is kept, so the classes under `path` must not change."""
    table = folder() / f"{writer}-{hashlib.sha256(f'{jars} {path}'.encode()).hexdigest()[:12]}.tsv"
    if not table.exists():
        table.write_text(java(jars, "WrittenClasses", writer, path), encoding="utf-8")
    return rows(table.read_text(encoding="utf-8"))


def same_figures(writer: str, path: Path, real: list[Row]) -> bool:
    """Whether the outcome, the sizes, the merges and the use of the limits agree for every class."""
    ours = rows(output(example("probe-written"), writer, path))
    # These are refused before anything is written, so there are no figures.
    unread = {row[0] for row in real if row[1] in ("version", "instrumented")}
    real, ours = ([row for row in table if row[0] not in unread] for table in (real, ours))
    differing = count_differences(real, ours)
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in Counter(row[1] for row in real).most_common())
    print(f"{writer}, {path.name}: {outcomes}; figures differ for {differing}")
    return bool(real) and not differing


def same_verdicts(binary: Path, tool: str, path: Path, real: list[Row]) -> bool:
    """Whether `check --tool` fails exactly the classes that the real tool refuses."""
    failed = {finding["class"] for finding in errors(binary, "--tool", tool, path)}
    refused = {row[0] for row in real if row[1] != "ok"}
    print(f"check --tool {tool}, {path.name}: {len(refused)} refused; missed {sorted(refused - failed)}, wrongly failed {sorted(failed - refused)}")
    return failed == refused
