"""Runs two jvmframes binaries on the same classes, and compares their output and their CPU time."""

import argparse
import filecmp
import hashlib
import shutil
import statistics
import tempfile
import time
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from os.path import commonprefix
from pathlib import Path

from .fetch import fetch
from .jvm import JDK
from .process import Command, expect, timed
from .product import analyze

CORPORA: dict[str, Callable[[], Path]] = {
    "jdk": lambda: JDK / "jmods",
    "scala": lambda: fetch("scala-2.13.16"),
    "kotlin": lambda: fetch("kotlin"),
    "pyspark": lambda: fetch("pyspark"),
}
# These come before the corpus.
ON_CORPUS = {
    "analyze": ["analyze"],
    "analyze-all": ["analyze", "--all", "--format", "jsonl"],
    "check": ["check"],
    "check-json": ["check", "--format", "json"],
    "fix": ["fix", "--all", "--top", "100000000", "-o", "written"],
}
# These come before each of its costliest methods.
ON_METHOD = {
    "explain": ["explain", "--min-cost", "1"],
    "explain-json": ["explain", "--min-cost", "1", "--format", "json"],
    "repro": ["repro", "-o", "written"],
}
COMMANDS = [*ON_CORPUS, *ON_METHOD]
SHOWN = 3
SHOWN_WIDTH = 160


def run_all(binary: Path, commands: list[Command], folder: Path) -> float:
    """Gives the CPU time. Each command gets a numbered folder for its status, its two streams and what it writes."""
    shutil.rmtree(folder, ignore_errors=True)
    seconds = 0.0
    for number, command in enumerate(commands):
        own = folder / str(number)
        own.mkdir(parents=True)
        with (own / "stdout").open("wb") as stdout, (own / "stderr").open("wb") as stderr:
            done = timed(binary, *command, cwd=own, stdout=stdout, stderr=stderr)
        (own / "status").write_text(f"{done.status}\n")
        seconds += done.cpu_seconds
    return seconds


def lines(file: Path) -> Iterator[str]:
    with file.open(encoding="utf-8", errors="backslashreplace", newline="\n") as text:
        yield from text


def entries(archive: Path) -> Iterator[str]:
    with zipfile.ZipFile(archive) as zipped:
        for entry in zipped.infolist():
            yield f"{entry.filename} ({entry.file_size} bytes, {hashlib.sha256(zipped.read(entry)).hexdigest()[:12]})"


def unmatched(items: Iterator[str], surplus: Counter[int]) -> list[str]:
    return [item.rstrip("\n") for item in islice((item for item in items if hash(item) in surplus), SHOWN)]


def describe(old: Path, new: Path) -> list[str]:
    """Says how two files that are not the same differ."""
    if not (old.exists() and new.exists()):
        return [f"only the {'old' if old.exists() else 'new'} binary writes it"]
    if old.suffix == ".class":
        return [f"other bytes: {old.stat().st_size:,} before, and {new.stat().st_size:,} now"]
    read, unit = (entries, "entries") if zipfile.is_zipfile(old) else (lines, "lines")
    # A listing can have gigabytes, so only hashes are kept.
    was, now = (Counter(map(hash, read(file))) for file in (old, new))
    gone, added = was - now, now - was
    if not gone and not added:
        return [f"the same {unit}, in another order or packed otherwise"]
    before, after = unmatched(read(old), gone), unmatched(read(new), added)
    said = [f"of {was.total():,} {unit}, {gone.total():,} are gone and {added.total():,} are new"]
    for at in range(max(len(before), len(after))):
        pair = {side: items[at] for side, items in (("old", before), ("new", after)) if at < len(items)}
        # A long line is shown from just before the place where the two part.
        start = max(0, len(commonprefix(list(pair.values()))) - SHOWN_WIDTH // 2) if len(pair) == 2 else 0
        said += [f"  {side}: {item[:60] + ' ... ' if start else ''}{item[start : start + SHOWN_WIDTH]}" for side, item in pair.items()]
    return said


def same_output(old: Path, new: Path) -> bool:
    """Whether two folders hold the same files. Prints the first differences."""
    names = sorted({path.relative_to(root) for root in (old, new) for path in root.rglob("*") if path.is_file()})
    _, changed, one_sided = filecmp.cmpfiles(old, new, names, shallow=False)
    differing = sorted(changed + one_sided)
    for name in differing[: 2 * SHOWN]:
        print(f"    {name}:", "\n    ".join(describe(old / name, new / name)))
    if differing:
        print(f"    {len(differing):,} of {len(names):,} files differ")
    return not differing


@dataclass(frozen=True)
class Comparison:
    old: Path
    new: Path
    seconds: float

    def row(self, commands: list[Command], folder: Path) -> tuple[bool, str]:
        """Whether the output is the same, and the cells that say so and give the times."""
        deadline = time.monotonic() + self.seconds
        pairs = [self.pair(commands, folder, 0)]
        same = same_output(folder / "old", folder / "new")
        # Two binaries that refuse a command in the same way have not been compared.
        refusals = [status for status in (folder / "old").glob("*/status") if status.read_text().strip() not in ("0", "1")]
        for status in refusals[:1]:
            print(f"    the old binary exits with {status.read_text().strip()}: {status.with_name('stderr').read_text()[:300].strip()}")
        with tempfile.TemporaryDirectory() as scratch:
            while time.monotonic() < deadline:
                pairs.append(self.pair(commands, Path(scratch), len(pairs)))
        changes = [100 * (new / old - 1) for old, new in pairs]
        error = f"{statistics.stdev(changes) / len(changes) ** 0.5:.1f}" if len(pairs) > 1 else ""
        was, now = (statistics.median(seconds) for seconds in zip(*pairs, strict=True))
        verdict = ("same" if same else "DIFFERS") + f", but {len(refusals)} of {len(commands)} exit with an error" * bool(refusals)
        return same, f"{verdict} | {was:#.3g} s | {now:#.3g} s | {statistics.mean(changes):+.1f}% | {error} | {len(pairs)}"

    def pair(self, commands: list[Command], folder: Path, number: int) -> tuple[float, float]:
        """The two take turns to go first."""
        sides = sorted({"old": self.old, "new": self.new}.items(), reverse=number % 2 == 0)
        seconds = {side: run_all(binary, commands, folder / side) for side, binary in sides}
        return seconds["old"], seconds["new"]


def costliest(binary: Path, corpus: Path, count: int) -> list[Command]:
    """The arguments that name each method."""
    methods = analyze(binary, "--top", str(count), corpus)
    expect(methods, f"there is no method in {corpus}")
    return [[it["origin"], f"{it['class']}.{it['method']}{it['descriptor']}"] for it in methods]


def rewritable(corpus: Path, scratch: Path) -> Path:
    """`fix` refuses a jmod whose hash another module records, so it gets the classes of jmods in plain jars."""
    jmods = [path for path in [corpus, *corpus.glob("*")] if path.suffix == ".jmod"]
    for jmod in jmods:
        with zipfile.ZipFile(jmod) as module, zipfile.ZipFile(scratch / f"{jmod.stem}.jar", "w") as jar:
            for entry in module.infolist():
                if entry.filename.endswith(".class") and entry.filename != "classes/module-info.class":
                    jar.writestr(entry.filename.removeprefix("classes/"), module.read(entry), zipfile.ZIP_DEFLATED, 1)
    return scratch if jmods else corpus


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="compare binaries", description=__doc__, epilog="Exits with 1 if any output differs.")
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("corpora", metavar="CORPUS", nargs="*", help=f"a path, or one of {', '.join(CORPORA)} (default: those)")
    parser.add_argument("-c", "--command", action="append", choices=COMMANDS, help="run only this one (repeatable)")
    parser.add_argument("--seconds", type=float, default=5, help="start further pairs of each command for this long (default: 5)")
    parser.add_argument("--methods", type=int, default=20, help="how many of the costliest to explain and copy (default: 20)")
    parser.add_argument("--keep", metavar="DIR", type=Path, help="keep the outputs that differ here")
    return parser.parse_intermixed_args(arguments)


def main(arguments: list[str]) -> bool:
    args = parse(arguments)
    comparison = Comparison(args.old.resolve(strict=True), args.new.resolve(strict=True), args.seconds)
    chosen = args.command or COMMANDS
    table, all_same = [], True
    for name in args.corpora or CORPORA:
        corpus = CORPORA[name]() if name in CORPORA else Path(name).resolve(strict=True)
        label = name if name in CORPORA else corpus.name
        methods = costliest(comparison.old, corpus, args.methods) if ON_METHOD.keys() & chosen else []
        for command in chosen:
            print(f"{label}, {command}", flush=True)
            with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as jars:
                targets = methods if command in ON_METHOD else [[rewritable(corpus, Path(jars)) if command == "fix" else corpus]]
                commands: list[Command] = [[*(ON_CORPUS | ON_METHOD)[command], *target] for target in targets]
                same, cells = comparison.row(commands, Path(scratch))
                if args.keep and not same:
                    shutil.copytree(scratch, args.keep / label / command, dirs_exist_ok=True)
            print(f"    {cells}", flush=True)
            table.append(f"| {label} | {command} | {cells} |")
            all_same &= same
    print("\n| corpus | command | output | old CPU time | new | change | standard error | pairs |")
    print("| --- | --- | --- | --: | --: | --: | --: | --: |", *table, sep="\n")
    return all_same
