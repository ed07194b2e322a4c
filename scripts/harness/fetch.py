"""Gives the folder that holds a tool or corpus, and downloads it on first use. The names are:

    asm-VERSION      asm, asm-tree and asm-analysis
    scala-VERSION    scala-compiler and the jars it runs on
    kotlin           the Kotlin compiler and the jars it runs on
    jdk-VERSION      a JDK, as a JAVA_HOME
    projects         the sources of commons-lang3 and scala-xml, as jars
    sbt              the sbt launcher, in bin/
    cross            Rust for every platform of scripts/dist, with zig to link it
    pyspark          the jars of pyspark 4.0.1
    maven-G:A:V,...  those Maven artifacts and the jars they run on
    jar-G:A:V[:TYPE[:CLASSIFIER]]   that one file
    conda-PACKAGE    a conda-forge package, as a prefix

Needs mvn, micromamba or pip, according to the name. Downloads are kept in $JVMFRAMES_CACHE,
by default ~/.cache/jvmframes.
"""
import fcntl
import os
import shutil
import sys
import tarfile
import tempfile
from functools import cache
from pathlib import Path

from .paths import CACHE
from .process import run

KOTLIN = "2.2.21"
GRADLE = "9.3.1"
CROSS_RUST = "1.94.0"
CROSS_LINKER = ("cargo-zigbuild==0.24.0", "ziglang==0.15.2")


def maven(folder: Path, *artifacts: str) -> None:
    """Copies the artifacts and their runtime dependencies, without versions in the file names."""
    template = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
    dependencies = "".join(template.format(*artifact.split(":")) for artifact in artifacts)
    with tempfile.TemporaryDirectory() as scratch:
        pom = Path(scratch) / "pom.xml"
        pom.write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>fetch</groupId><artifactId>fetch</artifactId>"
            f"<version>1</version><dependencies>{dependencies}</dependencies></project>"
        )
        run("mvn", "-B", "-q", "-f", pom, "dependency:copy-dependencies", "-Dmdep.stripVersion", f"-DoutputDirectory={folder}")


def conda(folder: Path, *packages: str) -> None:
    run("micromamba", "create", "-q", "-y", "-p", folder, "-c", "conda-forge", *packages)


def cross(folder: Path) -> None:
    targets = ("aarch64-unknown-linux-gnu", "x86_64-apple-darwin", "aarch64-apple-darwin")
    rust = ("rust", "rust-src", *(f"rust-std-{target}" for target in targets))
    conda(folder, *(f"{package}={CROSS_RUST}" for package in rust))
    run(sys.executable, "-m", "pip", "install", "-q", "--target", folder / "python", *CROSS_LINKER)


def pyspark(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run(sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", scratch, "pyspark==4.0.1")
        folder.mkdir()
        with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
            for member in archive:
                if "/deps/jars/" in member.name and (jar := archive.extractfile(member)):
                    (folder / Path(member.name).name).write_bytes(jar.read())


def download(name: str, folder: Path) -> None:
    match name.split("-", 1):
        case ["asm", version]:
            maven(folder, f"org.ow2.asm:asm-analysis:{version}")
        case ["scala", version] if version.startswith("3."):
            maven(folder, f"org.scala-lang:scala3-compiler_3:{version}")
        case ["scala", version]:
            maven(folder, f"org.scala-lang:scala-compiler:{version}")
        case ["kotlin"]:
            maven(folder, f"org.jetbrains.kotlin:kotlin-compiler:{KOTLIN}")
        case ["jdk", version]:
            conda(folder, f"openjdk={version}")
        case ["projects"]:
            for artifact in ("org.apache.commons:commons-lang3:3.14.0", "org.scala-lang.modules:scala-xml_2.13:2.3.0"):
                run("mvn", "-B", "-q", "dependency:copy", f"-Dartifact={artifact}:jar:sources", f"-DoutputDirectory={folder}")
        case ["sbt"]:
            conda(folder, "sbt")
        case ["cross"]:
            cross(folder)
        case ["pyspark"]:
            pyspark(folder)
        case ["maven", artifacts]:
            maven(folder, *artifacts.split(","))
        case ["jar", artifact]:
            run("mvn", "-B", "-q", "dependency:copy", f"-Dartifact={artifact}", f"-DoutputDirectory={folder}")
        case ["conda", package]:
            conda(folder, package)
        case _:
            sys.exit(f"unknown name {name}\n\n{__doc__}")


@cache
def fetch(name: str) -> Path:
    CACHE.mkdir(parents=True, exist_ok=True)
    # A colon would split a class path, and an equals sign the path of an agent, such as Gradle's own.
    folder = CACHE / name.replace(":", "+").replace("=", "-")
    # The marker doubles as a lock, and stays empty if a download is interrupted.
    with open(f"{folder}.done", "a") as marker:
        fcntl.flock(marker, fcntl.LOCK_EX)
        if os.fstat(marker.fileno()).st_size == 0 or not folder.exists():
            shutil.rmtree(folder, ignore_errors=True)
            download(name, folder)
            marker.write("done\n")
    # The package of JDK 8 is a JAVA_HOME itself.
    return folder / "lib" / "jvm" if name.startswith("jdk-") and name != "jdk-8" else folder
