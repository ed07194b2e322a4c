"""Runs `fix --split`, and measures from the class files what it did."""
import json
import re
import tempfile
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..compare import rows
from ..jvm import JAVA, JAVAC, classpath, jars
from ..paths import ORACLE, SCRIPTS
from ..process import expect, output

HERE = Path(__file__).parent


class Method(NamedTuple):
    owner: str
    name: str
    descriptor: str

    @property
    def family(self) -> tuple[str, str]:
        """What a method has in common with its parts."""
        return self.owner, re.sub(r"\$part\d+|[<>]", "", self.name)


@dataclass(frozen=True)
class Outcome:
    """`longer` are the methods that were over the limit, `cut` those that got parts, and `left` those still over it, with the reason.

    `unsettled` are the methods that a second run would change again.
    """

    longer: list[Method]
    cut: list[Method]
    left: dict[Method, str]
    parts: int
    unsettled: list[str]

    def __add__(self, other: "Outcome") -> "Outcome":
        parts, unsettled = self.parts + other.parts, self.unsettled + other.unsettled
        return Outcome(self.longer + other.longer, self.cut + other.cut, self.left | other.left, parts, unsettled)

    @property
    def share(self) -> float:
        return sum(method not in self.left for method in self.longer) / len(self.longer)

    def expect_share(self, least: float) -> None:
        """That share must be within the limit, and the rest must have a reason and stay as it is in a second run."""
        expect(not self.unsettled, f"a second run changes {len(self.unsettled)} methods: {self.unsettled[:10]}")
        expect(NO_REASON not in self.left.values(), "a method stays too long without a reason")
        expect(self.share >= least, f"fewer than {least:.0%} of the longer methods are within the limit")

    def show(self, title: str) -> None:
        print(f"  {title}: of {len(self.longer):,} longer methods {self.share:.2%} are now within the limit; {self.parts:,} parts")
        reasons = {method: re.sub(r"\b\d+(,\d+)*", "N", reason.partition(": instruction")[0]) for method, reason in self.left.items()}
        for reason, count in Counter(reasons.values()).most_common():
            examples = [f"{method.owner}.{method.name}" for method in reasons if reasons[method] == reason]
            print(f"    {count:5} {reason}: {', '.join(examples[:5])}{', ...' * (count > 5)}")


NOTHING = Outcome([], [], {}, 0, [])
NO_REASON = "no reason given"


@dataclass
class Splitter:
    binary: Path
    scratch: Path
    is_quick: bool = False

    @cached_property
    def judges(self) -> str:
        """The class path of the compiled judges."""
        libraries, folder = jars("maven-org.jacoco:org.jacoco.core:0.8.16"), self.folder()
        sources = [*(HERE / "judges").glob("*.java"), ORACLE.with_name("ClassFiles.java"), SCRIPTS / "fix-checks/Verify.java"]
        output(*JAVAC, "-Xlint:all", "-Werror", "-cp", classpath(libraries), "-d", folder, *sources)
        return classpath([folder, *libraries])

    def folder(self, prefix: str = "") -> Path:
        self.scratch.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=prefix, dir=self.scratch))

    def judge(self, *command: str | Path) -> str:
        return output(*JAVA, "-Dfile.encoding=UTF-8", "-cp", self.judges, *command)

    def fix(self, *arguments: str | Path) -> dict[Method, str]:
        """Gives the reasons in the report."""
        report = json.loads(output(self.binary, "fix", "--format", "json", "--top", "100000000", *arguments))
        reasons = ((entry["before"], entry["reason"]) for entry in report["methods"])
        return {Method(it["class"], it["method"], it["descriptor"]): reason for it, reason in reasons if reason}

    def lengths(self, path: Path, limit: int, *copies: Path) -> list[tuple[Method, int]]:
        """The methods over the limit, and all parts. Their classes are copied to `copies`, in a folder for each jar."""
        return [(Method(*row[1:4]), int(row[4])) for row in rows(self.judge("Lengths", str(limit), path, *copies))]

    def split(self, old: Path, new: Path, limit: int) -> Outcome:
        """A method is within the limit only if no part of that name is over it."""
        reasons = self.fix("--split-above", str(limit), old, "-o", new)
        before, after = self.lengths(old, limit), self.lengths(new, limit)
        known = {method for method, _ in before}
        longer = [method for method, length in before if length > limit]
        parts = Counter(method.family for method, _ in after if method not in known)
        too_long = {method if method in known else method.family for method, length in after if length > limit}
        left = {method: reasons.get(method, NO_REASON) for method in longer if method in too_long or method.family in too_long}
        again = json.loads(output(self.binary, "fix", "--format", "json", "--split-above", str(limit), "--dry-run", new))
        unsettled = [f"{it['before']['class']}.{it['before']['method']}" for it in again["methods"] if it["outcome"] != "left-alone"]
        return Outcome(longer, [method for method in longer if parts[method.family]], left, parts.total(), unsettled)
