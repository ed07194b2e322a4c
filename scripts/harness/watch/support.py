"""What the checks of `watch` share."""
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..fetch import fetch
from ..jvm import SHORT_RUN
from ..paths import SOURCES
from ..process import Command, run

PATIENCE_SECONDS = 300


def java(version: int | None = None) -> str | Path:
    return fetch(f"jdk-{version}") / "bin/java" if version else "java"


def expect_match(pattern: str, text: str) -> re.Match[str]:
    match = re.search(pattern, text, re.MULTILINE)
    assert match, f"no {pattern!r} in:\n{text}"
    return match


def saved(folder: Path) -> list[dict[str, Any]]:
    return [json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))]


def watched_totals(stderr: str) -> tuple[int, int]:
    """The runs and merges in the summary of `watch`."""
    merges, runs = expect_match(r": ([\d,]+) merges? in ([\d,]+) runs?,", stderr).groups()
    return int(runs.replace(",", "")), int(merges.replace(",", ""))


def stopwatch_totals(stderr: str) -> tuple[int, int, int]:
    """The milliseconds, runs and merges in the last row of the stopwatch."""
    millis, runs, merges = expect_match(r"^(\d+)\t(\d+)\t(\d+)\tall\tall$", stderr).groups()
    return int(millis), int(runs), int(merges)


@dataclass
class Background:
    """A process whose output, both streams, goes to a file."""

    process: subprocess.Popen[bytes]
    log: Path

    def text(self) -> str:
        return self.log.read_text()

    def wait_for(self, pattern: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            if re.search(pattern, self.text(), re.MULTILINE):
                return
            time.sleep(0.05)
        expect_match(pattern, self.text())

    def finish(self, status: int = 0) -> str:
        assert self.process.wait(PATIENCE_SECONDS) == status, f"status {self.process.returncode}\n{self.text()}"
        return self.text()


@dataclass
class Bench:
    binary: Path
    scratch: Path
    quick: bool

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def watch(self, *options: str | Path) -> list[str | Path]:
        return [self.binary, "watch", "--agent-dir", self.scratch / "Jo's agent", *options]

    @cached_property
    def sources(self) -> Path:
        folder = self.folder()
        for generator in ("make-shapes", "make-cases"):
            run(SOURCES / generator, folder)
        return folder

    @cached_property
    def tool_classes(self) -> Path:
        folder, sources = self.folder(), [Path(__file__).with_name(name) for name in ("Tool.java", "Build.java")]
        run("javac", "--release", "8", "-Xlint:all", "-Werror", "-cp", fetch("asm-9.4") / "*", "-d", folder, *sources)
        return folder

    def tool(self, asm: str, *jobs: str, jdk: int | None = None, options: Command = ()) -> list[str | Path]:
        """The command for Tool.java on a release of ASM."""
        class_path = f"{self.tool_classes}:{fetch(f'asm-{asm}')}/*"
        return [java(jdk), *SHORT_RUN, *options, "-cp", class_path, "Tool", *jobs]

    def build(self, *arguments: str | Path, jdk: int | None = None, options: Command = ()) -> list[str | Path]:
        """The command for Build.java."""
        return [*self.tool("9.4", jdk=jdk, options=options)[:-1], "Build", *arguments]

    @cached_property
    def on_path(self) -> dict[str, str]:
        """The environment in which the binary is found as `jvmframes`."""
        folder = self.folder()
        (folder / "jvmframes").symlink_to(self.binary)
        return {"PATH": f"{folder}:{os.environ['PATH']}"}

    @contextmanager
    def start(self, command: Command, cwd: Path | None = None) -> Iterator[Background]:
        log = self.folder() / "log"
        with log.open("w") as out:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=out, cwd=cwd)
        try:
            yield Background(process, log)
        finally:
            # `watch` passes this signal on to its command.
            process.terminate()
            process.wait()


Check = Callable[[Bench], None]
