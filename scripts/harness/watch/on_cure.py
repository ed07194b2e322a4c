"""The checks that the cure does no harm. EachRun.java counts every run of ASM with the cure and without."""
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..fetch import fetch
from ..paths import STOPWATCH
from ..process import Command, run
from .cure_cases import CASES
from .support import Bench, Check, expect_match, java, stopwatch_totals, watched_totals

MAX_RATIO = 1.2
# The results of these kinds of run are the same in any order. A repeated kind is an optimizer's later run.
EXACT_KINDS = ["basic", "source", "source", "source", "object"]
# These may have Object for an interface, or the other way round.
TYPED_KINDS = ["verifier", "writer", "unsure"]


@dataclass(frozen=True)
class Row:
    kind: str
    method: str
    outcome: str
    result: str
    counts: tuple[int, ...]

    @staticmethod
    def of(line: str) -> "Row":
        kind, method, outcome, result, *counts = line.split("\t")
        return Row(kind, method, outcome, result, tuple(map(int, counts)))


@cache
def compiled(scratch: Path) -> Path:
    """The programs and the cases."""
    folder, here = scratch / "cure", Path(__file__).parent
    folder.mkdir()
    programs = [here / f"{name}.java" for name in ("CountedAsm", "EachRun", "RandomFlow", "Tool")]
    run("javac", "--release", "8", "-Xlint:all", "-Werror", "-cp", fetch("asm-9.4") / "*", "-d", folder, *programs)
    for name, source in CASES.items():
        (folder / name).write_text(source)
    run("javac", "--release", "8", *folder.glob("*.java"))
    return folder


@cache
def class_path(scratch: Path, asm: str) -> str:
    counted = scratch / f"counted-{asm}"
    run("java", "-cp", f"{compiled(scratch)}:{fetch('asm-9.4')}/*", "CountedAsm", counted, *fetch(f"asm-{asm}").glob("*.jar"))
    return f"{compiled(scratch)}:{counted}"


def each_run(bench: Bench, asm: str, kinds: Sequence[str], *inputs: str | Path) -> Command:
    files = [compiled(bench.scratch) / name if str(name).endswith(".class") else name for name in inputs]
    return [java(), "-XX:+UseSerialGC", "-cp", class_path(bench.scratch, asm), "EachRun", ",".join(kinds), *files]


def rows(stdout: str) -> list[Row]:
    return [Row.of(line) for line in stdout.splitlines()]


@dataclass
class Comparison:
    plain: list[Row]
    cured: list[Row]
    said: str

    def expect_no_harm(self) -> str:
        """Gives a summary."""
        assert "left alone" not in self.said, self.said
        notes: Counter[str] = Counter()
        worst = 0.0
        for plain, cured in zip(self.plain, self.cured, strict=True):
            if plain.outcome == "passes":
                assert cured.outcome == "passes", (plain, cured)
                assert plain.result == cured.result or plain.kind in ("verifier", "writer"), (plain, cured)
                assert all(after <= MAX_RATIO * before for before, after in zip(plain.counts, cured.counts)), (plain, cured)
                worst = max(worst, *(after / max(before, 1) for before, after in zip(plain.counts, cured.counts)))
                notes["with other types"] += plain.result != cured.result
            elif plain.outcome == "LimitExceededException" != cured.outcome:
                assert cured.outcome == "passes" or plain.kind in ("object", "unsure"), (plain, cured)
                notes["rescued from a limit"] += 1
            else:
                assert (plain.outcome, plain.result) == (cured.outcome, cured.result), (plain, cured)
                notes["failing alike"] += 1
        before, after = (sum(row.counts[1] for row in side) for side in (self.plain, self.cured))
        others = "".join(f", {count} {what}" for what, count in sorted(notes.items()) if count)
        return f"{len(self.plain)} runs{others}; {before} steps fell to {after}, and the worst run did {worst:.3f} times its work"


def compare(bench: Bench, command: Command, *thresholds: str | None) -> list[Comparison]:
    plain = rows(run(*command).stdout)
    results = [run(*bench.watch("--cure", *(["--cure-after", at] if at else []), "--", *command)) for at in thresholds]
    return [Comparison(plain, rows(result.stdout), result.stderr) for result in results]


def bound(bench: Bench) -> None:
    """No cured run fails where the plain one passed, or does over 1.2 times its merges, steps or operations."""
    seeds = "0..60" if bench.quick else "0..500"
    jars = [fetch("asm-9.4") / "asm.jar"] + ([] if bench.quick else [fetch("scala-2.13.16") / "jline-jdk8.jar"])
    thresholds = ["0"] if bench.quick else ["0", "300", None]
    for asm in ["7.0", "9.11.1"] if bench.quick else ["7.0", "9.4", "9.8", "9.11.1"]:
        for name, command in [
            ("random methods", each_run(bench, asm, EXACT_KINDS + TYPED_KINDS, seeds)),
            ("jars", each_run(bench, asm, EXACT_KINDS, *jars)),
        ]:
            for threshold, comparison in zip(thresholds, compare(bench, command, *thresholds), strict=True):
                print(f"  ASM {asm}, {name}, threshold {threshold or 'default'}: {comparison.expect_no_harm()}", flush=True)


def costly_cases(bench: Bench) -> None:
    """A method near ASM's limit stays within it, and a long tail after a slow loop is visited once."""
    [near_limit] = compare(bench, each_run(bench, "9.11.1", ["object"], "NearLimit.class"), None)
    near_limit.expect_no_harm()
    assert all(row.outcome == "passes" for row in near_limit.plain)
    [tail] = compare(bench, each_run(bench, "9.8", ["object"], "Tail.class"), None)
    print(f"  Tail: {tail.expect_no_harm()}")
    assert tail.cured[-1].counts[0] < 1.05 * tail.plain[-1].counts[0]


def verdicts(bench: Bench) -> None:
    """Where the order could change a verdict, the tool gets ASM's own."""
    for asm, kind, case, reason in [
        ("9.4", "verifier", "InterfaceArrays", None),
        ("9.4", "verifier", "LateInterface", "the cure met .*AnalyzerException"),
        ("9.4", "verifier", "LateClass", r"verdict on a java.util.RandomAccess\[\] can depend on the order"),
        ("9.4", "unsure", "Unsure", r"OwnWriter.getCommonSuperClass makes of .* depends on their order"),
        ("9.4", "linking", "InterfaceArrays", "may link its frames"),
    ]:
        [comparison] = compare(bench, each_run(bench, asm, [kind], f"{case}.class"), "0")
        assert [(row.outcome, row.result) for row in comparison.plain] == [(row.outcome, row.result) for row in comparison.cured], case
        assert comparison.plain[-1].outcome == ("AnalyzerException" if case == "LateClass" else "passes"), comparison.plain
        if reason:
            expect_match(rf"not cured: {case}\.run.*{reason}", comparison.said)

    command = bench.tool("9.4", "missing", "interfaces")
    cured = run(*bench.watch("--cure", "--cure-after", "0", "--", *command))
    assert cured.stdout == run(*command).stdout


def endless(bench: Bench) -> None:
    """Frames that never settle are named with their cause, and never called cured."""
    types = r"(?=.*(ArrayList|StringBuilder).* and .*(ArrayList|StringBuilder))"
    for case, kind, culprit in [
        ("Endless", "swapping", "OwnWriter.getCommonSuperClass"),
        ("Swaps", "swapping-analyzer", "SwappingVerifier.merge"),
    ]:
        for options in (["--cure"], []):
            with bench.start(bench.watch(*options, "--", *each_run(bench, "6.2", [kind], f"{case}.class"))) as watch:
                watch.wait_for(rf"never settles: {case}\.run\(int\){types}.*{culprit}")
                watch.process.terminate()
                watch.process.wait()
                assert "jvmframes: cured" not in watch.text(), watch.text()


def threshold(bench: Bench) -> None:
    """Only a method past the threshold is cured, also in parallel, and the merges of cheap runs add up."""
    command = bench.tool("9.4", "analyzer:20", "analyzer:300", "parallel:300")
    # The stopwatch is another agent, which has put calls of its own at the start and the end of `analyze`.
    cured = run(STOPWATCH, *bench.watch("--cure", "--", *command))
    assert cured.stdout == run(*command).stdout
    assert watched_totals(cured.stderr) == stopwatch_totals(cured.stderr)[1:], cured.stderr
    assert watched_totals(cured.stderr)[1] < 5 * 20_000, cured.stderr
    expect_match("5 methods were cured", cured.stderr)

    [cuts] = compare(bench, each_run(bench, "9.4", ["source"] * 20, fetch("asm-9.4") / "asm-tree.jar", "Cuts.class"), None)
    print(f"  Cuts: {cuts.expect_no_harm()}")
    before, after = ([row.counts[0] for row in side[-20:]] for side in (cuts.plain, cuts.cured))
    assert before[0] == after[0] < 10_000 and after[-1] < before[-1] / 3, (before, after)


def releases(bench: Bench) -> None:
    """With every method cured, both engines give what they give without the agent."""
    everything = ["6.1", "6.2.1", "7.0", "9.4", "9.6", "9.7", "9.9", "9.11", "9.11.1"]
    jar = fetch("asm-9.4") / "asm-analysis.jar" if bench.quick else fetch("scala-2.12.9") / "scala-reflect.jar"
    for asm in ["6.1", "9.11.1"] if bench.quick else everything:
        # Uncured, 100 steps pass the limit on operations in 9.11, and leave nothing to compare.
        writer = "writer:60" if asm == "9.11" else "writer:100"
        command = bench.tool(asm, f"jar:{jar}", "analyzer:100", writer, "missing" if asm < "9.11" else "writer:1")
        cured = run(*bench.watch("--cure", "--cure-after", "0", "--top", "100000", "--", *command))
        assert cured.stdout == run(*command).stdout, f"ASM {asm} computed something else"
        assert "left alone" not in cured.stderr, cured.stderr
        print(f"  ASM {asm}: the same, {expect_match(r'[0-9,]+ methods were cured', cured.stderr)[0]}")


CHECKS: list[Check] = [releases, bound, costly_cases, verdicts, endless, threshold]
