"""Runs programs, and ends the script with a message when one fails."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Command = Sequence[str | Path]
Result = subprocess.CompletedProcess[str]


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {otherwise}")


def run(
    *command: str | Path, status: int | None = 0, cwd: Path | None = None, env: Mapping[str, str] | None = None, capture: bool = True
) -> Result:
    """Runs a command that must exit with `status`, or with any if that is None.

    `env` is added to the script's own environment. Without `capture`, the command prints where the script does.
    """
    environment = {**os.environ, **(env or {})}
    sys.stdout.flush()
    result = subprocess.run(
        command, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, capture_output=capture, encoding="utf-8", check=False
    )
    if status not in (None, result.returncode):
        printed = f"\n{result.stdout[-8000:]}{result.stderr[-8000:]}" if capture else ""
        sys.exit(f"FAILED: {shlex.join(map(str, command[:12]))} exited with {result.returncode}{printed}")
    return result


def output(*command: str | Path, status: int | None = 0, cwd: Path | None = None) -> str:
    """The standard output of a command."""
    return run(*command, status=status, cwd=cwd).stdout


def log(*command: str | Path, status: int | None = 0, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """The standard output of a command, and then its standard error."""
    result = run(*command, status=status, cwd=cwd, env=env)
    return result.stdout + result.stderr


@dataclass(frozen=True)
class Timed:
    status: int
    cpu_seconds: float
    wall_seconds: float


def timed(*command: str | Path, cwd: Path | None = None, stdout: IO[bytes] | None = None, stderr: IO[bytes] | None = None) -> Timed:
    """Times a command and the children that it waits for. What it prints is dropped, unless files are given for it."""
    nowhere, start = subprocess.DEVNULL, time.monotonic()
    with subprocess.Popen(command, cwd=cwd, stdin=nowhere, stdout=stdout or nowhere, stderr=stderr or nowhere) as process:
        _, status, usage = os.wait4(process.pid, 0)
    return Timed(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, time.monotonic() - start)
