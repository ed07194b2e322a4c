"""What a test does to a build, whichever tool runs it."""

import re
import shlex
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from ..paths import ROOT
from ..process import expect

JACOCO, SCALA, KOTLIN, GROOVY = "0.8.13", "2.13.16", "2.2.21", "4.0.32"


@dataclass(frozen=True)
class Site:
    """`repository` is what scripts/dist wrote. `environment` marks the daemons, and has no jvmframes on its PATH."""

    binary: Path
    repository: Path
    scratch: Path
    environment: Mapping[str, str]
    quick: bool


def says(log: str, *patterns: str) -> None:
    for pattern in patterns:
        expect(re.search(pattern, log, re.MULTILINE), f"no {pattern!r} in:\n{log[-12000:]}")


def lacks(log: str, *patterns: str) -> None:
    for pattern in patterns:
        expect(not re.search(pattern, log, re.MULTILINE), f"{pattern!r} is in:\n{log[-12000:]}")


def advice(log: str, start: str) -> str:
    """The indented lines that the plugin prints below a sentence."""
    says(log, start)
    lines: str = re.findall(rf"{start}.*:\n((?:  .*\n)+)", log)[0]
    return lines


class Build(ABC):
    """A new project. Each module is named by its folder, and the root by an empty name."""

    page: str
    script: str
    classes: str
    jar: str
    report: str
    # The arguments that check, and those that also test, report and package.
    check: tuple[str, ...]
    verify: tuple[str, ...]

    def __init__(self, site: Site) -> None:
        self.site = site
        self.root = Path(tempfile.mkdtemp(prefix="my app ", dir=site.scratch))

    @abstractmethod
    def create(self, modules: list[str]) -> None:
        """Writes a build with JUnit and JaCoCo, and sets the plugin up as its page says."""

    @abstractmethod
    def run(self, *arguments: str, status: int = 0) -> str: ...

    @abstractmethod
    def paste(self, module: str, lines: str) -> None:
        """Adds lines of the plugin's advice where it says."""

    @abstractmethod
    def set(self, module: str, setting: str) -> None:
        """Takes a setting of the plugin as NAME=VALUE."""

    @abstractmethod
    def expect_no_compile(self, log: str) -> None: ...

    def block(self, containing: str) -> str:
        blocks: list[str] = re.findall(r"```(?:xml|kotlin)\n(.*?)```", (ROOT / "docs" / self.page).read_text(), re.DOTALL)
        return next(it for it in blocks if containing in it).replace("REPOSITORY_URL", self.site.repository.as_uri())

    def write(self, module: str, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.root / module / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / module / name).write_text(text)

    def replace(self, file: str | Path, old: str, new: str) -> None:
        text = (self.root / file).read_text()
        expect(old in text, f"{file} has no {old}")
        (self.root / file).write_text(text.replace(old, new, 1))

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Puts the build files back afterwards."""
        # JaCoCo's Maven plugin would add to the coverage of earlier runs.
        for data in self.root.glob("**/target/jacoco.exec"):
            data.unlink()
        before = {file: file.read_text() for file in self.root.rglob(self.script)}
        yield
        for file, text in before.items():
            file.write_text(text)

    def run_suggested(self, log: str, pattern: str) -> str:
        says(log, pattern)
        return self.run(*shlex.split(re.findall(pattern, log)[0])[1:])

    def covered_lines(self, module: str) -> int:
        """Those of demo.Covered, by JaCoCo's own report."""
        counter = ElementTree.parse(self.root / module / self.report).find(".//sourcefile[@name='Covered.java']/counter[@type='LINE']")
        assert counter is not None, "the report has no lines for Covered.java"
        return int(counter.attrib["covered"])

    def kotlin_logs(self) -> str:
        """What the Kotlin daemons that worked for this build printed."""
        logs = (file.read_text(errors="replace") for file in Path(tempfile.gettempdir()).glob("kotlin-daemon.*.log"))
        return "".join(log for log in logs if str(self.root) in log)
