"""Makes the seeded random programs, splits them, and runs them on each JDK."""
import re
import shutil
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random

from ..fetch import fetch
from ..jvm import JAVAC, JDK, classpath
from ..process import expect, output
from .splitter import HERE, NOTHING, Outcome, Splitter
from .traps import Traps

# The version of the classes, and whether they have a stack map.
FORMATS = [(52, True), (61, True), (49, False), (53, True), (51, True), (50, False), (50, True)]
# These read their caller, or are interfaces too old to have private methods.
UNSPLITTABLE = {"Callers", "OldInterface"}
# HotSpot gives up on many of these even before they are split. They take no locks.
UNSTRUCTURED = r"\.(Tangle|Coroutine|Prologue)::"
COMPILED = ["-Xcomp", "-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,seed*::*", "-XX:+PrintCompilation"]


@dataclass(frozen=True)
class Program:
    seed: int

    @property
    def package(self) -> str:
        return f"seed{self.seed}"

    @property
    def version(self) -> int:
        return FORMATS[self.seed % len(FORMATS)][0]

    @property
    def has_stack_maps(self) -> bool:
        return FORMATS[self.seed % len(FORMATS)][1]

    @property
    def has_variables(self) -> bool:
        return self.seed % 3 != 2

    def limit(self, size: int) -> int:
        """From 150 bytes to about the length of a typical method, and more often small."""
        return int(150 * (size / 10) ** Random(-self.seed - 1).random())


class Programs:
    def __init__(self, splitter: Splitter, seeds: range, size: int) -> None:
        self.splitter, self.size, self.programs = splitter, size, [Program(seed) for seed in seeds]
        self.runtime, self.old, self.new, sources = map(splitter.folder, ("runtime-", "old-", "new-", "sources-"))
        output(*JAVAC, "--release", "8", "-Xlint:all,-auxiliaryclass", "-Werror", "-d", self.runtime, *(HERE / "runtime").glob("*.java"))
        files: dict[str, list[Path]] = {}
        for program in self.programs:
            file = sources / f"{program.package}.java"
            file.write_text(Traps(Random(program.seed), program.version, size).source(program.package))
            files.setdefault("17" if program.version == 61 else "8", []).append(file)
        for release, group in files.items():
            output(*JAVAC, "-J-Xss64m", "--release", release, "-g", "-nowarn", "-cp", self.runtime, "-d", self.old, *group)
        splitter.judge("Unstructured", self.old, str(2 * size), *map(str, seeds))
        formats = [(self.old / it.package, it.version, it.has_stack_maps, it.has_variables) for it in self.programs]
        splitter.judge("Reversion", *(str(word) for words in formats for word in words))
        (self.runtime / "runtime/Trace$Absent.class").unlink()
        self.outcome: Outcome = sum((splitter.split(self.old / it.package, self.new / it.package, it.limit(size)) for it in self.programs), NOTHING)

    def command(self, classes: Path, printed: Path) -> list[str | Path]:
        return ["-XX:-OmitStackTraceInFastThrow", "-cp", classpath([self.runtime, classes]), "runtime.RunPrograms", classes, printed]

    def run(self, home: Path, classes: Path, *options: str) -> tuple[list[str], str]:
        """What the programs print, and what the JVM does."""
        printed = self.splitter.folder() / "printed"
        log = output(home / "bin/java", "-XX:+UseSerialGC", "-Xmx256m", *options, *self.command(classes, printed), cwd=printed.parent)
        return printed.read_text().splitlines(), log

    def only(self, programs: list[Program], classes: Path) -> Path:
        folder = self.splitter.folder()
        for program in programs:
            shutil.copytree(classes / program.package, folder / program.package)
        return folder

    @cached_property
    def splittable(self) -> Counter[str]:
        return Counter(kind for method in self.outcome.longer if (kind := method.owner.split("/")[1]) not in UNSPLITTABLE)

    def expect_split(self) -> None:
        """Programs that were left alone would prove nothing."""
        self.outcome.show(f"{len(self.programs)} programs")
        cut = Counter(method.owner.split("/")[1] for method in self.outcome.cut)
        print("  split: " + ", ".join(f"{kind} {cut[kind]}/{count}" for kind, count in sorted(self.splittable.items())))
        few = [kind for kind, count in self.splittable.items() if 2 * cut[kind] < count]
        expect(not few, f"fewer than half of the long methods were split in {few}")
        expect(cut.total() >= 0.9 * self.splittable.total(), "fewer than 90% of the long methods were split")

    def expect_same_output(self, jdk: int) -> set[str]:
        """Gives the methods that HotSpot compiled before they were split, and now does not."""
        home = JDK if jdk == 17 else fetch(f"jdk-{jdk}")
        old, new = (self.only([it for it in self.programs if it.version <= jdk + 44], classes) for classes in (self.old, self.new))
        # Compiled code forgets a dead slot by itself, so reachability is checked in the interpreter.
        interpreted = ["-Xint", "-Dcollect=true"]
        expected, _ = self.run(home, old, *interpreted)
        faults = [line for line in expected if "FAULT" in line]
        expect(expected and not faults, f"the unsplit programs are wrong on JDK {jdk}: {faults[:3]}")
        compiled = [*COMPILED, *["-Xlog:monitormismatch=info"] * (jdk > 8), *["-XX:TieredStopAtLevel=1"] * self.splitter.is_quick]
        for options in (interpreted, compiled):
            actual, log = self.run(home, new, *options)
            differing = sorted(set(actual) - set(expected), key=lambda line: "FAULT" not in line)
            firsts = {line.split()[0]: line for line in reversed(differing)}
            expect(actual == expected, f"on JDK {jdk} under {options[0]} the output changed:\n" + "\n".join(sorted(firsts.values())[:30]))
        parts = set(re.findall(r"seed\S+::\S+\$part\d+", log))
        expect(any(".Monitors::" in part for part in parts), "HotSpot compiled no part of a method with locks")
        print(f"  JDK {jdk}: the same {len(expected):,} lines under -Xint and -Xcomp, which compiled {len(parts):,} parts")
        refused = not_compiled(log)
        before = not_compiled(self.run(home, old, *compiled, "-XX:-DontCompileHugeMethods")[1]) if refused else {}
        return {f"{name} on JDK {jdk}: {why}" for name, why in refused.items() if name not in before}


def not_compiled(log: str) -> dict[str, str]:
    """The methods whose locks HotSpot cannot pair, or that it gives up on, with the reason. A part counts as its method."""
    skipped = [it for it in re.findall(r"(seed[\w.$]+::\S+) .*COMPILE SKIPPED: (.*)", log) if not re.search(UNSTRUCTURED, it[0])]
    unpaired = re.findall(r"Monitor mismatch in method\s+(seed[\w.$]+::\S+): (.*)", log)
    return {re.sub(r"\$part\d+|[<>]", "", name): why for name, why in skipped + unpaired}
