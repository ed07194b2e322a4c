"""Builds jvmframes and its examples, and reads its reports."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from .paths import ROOT
from .process import expect, output, run

Json = dict[str, Any]


def executables(*command: str | Path, env: Mapping[str, str] | None = None) -> dict[str, Path]:
    """Runs a cargo command, and gives the programs that it made, by the names of their Cargo targets."""
    printed = run(*command, "--message-format=json-render-diagnostics", cwd=ROOT, env=env).stdout
    messages = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    return {each["target"]["name"]: Path(each["executable"]) for each in messages if each.get("executable")}


@cache
def example(name: str) -> Path:
    return executables("cargo", "build", "--example", name)[name]


def analyze(binary: str | Path, *arguments: str | Path) -> list[Json]:
    """The methods that `analyze` lists."""
    return [json.loads(line) for line in output(binary, "analyze", "--format", "jsonl", *arguments).split("\n") if line]


def findings(binary: str | Path, *arguments: str | Path) -> list[Json]:
    """All that `check` finds."""
    result = run(binary, "check", "--format", "json", *arguments, status=None)
    expect(result.stdout, f"check gave no report\n{result.stderr}")
    return list(json.loads(result.stdout)["findings"])


def errors(binary: str | Path, *arguments: str | Path) -> list[Json]:
    """The findings that make `check` fail."""
    return [finding for finding in findings(binary, *arguments) if finding["level"] == "error"]
