"""The checks that need only ASM and a JDK."""
import json
import re
import zipfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from ..compare import files
from ..fetch import fetch
from ..jvm import JAVAC, JDK, SHORT_RUN, classpath, jars
from ..process import Command, run
from ..split.programs import Programs
from ..split.splitter import Splitter
from ..watch.support import expect_match, java
from . import shapes
from .support import Cases, jvm, splits

MODES = ["compressed", "expanded", "maxs", "frames"]
RELEASES = ["6.2", "7.0", "9.4", "9.10.1", "9.11", "9.11.1"]


def lengthen(cases: Cases, asm: str, mode: str, *arguments: str | Path, jdk: int | None = None) -> list[str | Path]:
    return [*jvm(jdk), "-cp", classpath([cases.programs, *jars(f"asm-{asm}")]), "Lengthen", mode, *arguments]


def any_tool(cases: Cases) -> None:
    """Random programs full of traps print the same, with the same lines in their stack traces, after a tool has made them too large."""
    seeds = range(1) if cases.quick else range(7)
    programs = Programs(Splitter(cases.binary, cases.scratch, is_quick=True), seeds, 60)
    runs = [("9.4", "expanded"), ("9.11", "frames")] if cases.quick else [(asm, mode) for asm in RELEASES for mode in MODES]
    # That release computes too low a stack for methods that fit, with or without the agent.
    for number, (asm, mode) in enumerate(it for it in runs if it != ("6.2", "maxs")):
        # Each run takes other programs. Old releases cannot read new classes, and old classes have no frames to compute.
        fitting = [it for it in programs.programs if (it.version <= 53 or asm[0] == "9") and (it.has_stack_maps or mode != "frames")]
        old, new = programs.only([fitting[number % len(fitting)]], programs.old), cases.folder()
        kept, said = cases.cured(lengthen(cases, asm, mode, old, new, programs.runtime))
        before, after = (programs.run(JDK, classes, "-Xint", "-Dcollect=true")[0] for classes in (old, new))
        assert before == after, (asm, mode, sorted(set(after) - set(before))[:5])
        reasons = Counter(re.sub(r"\d[\d,]*|\S+ cannot be split: ", "", it) for it in re.findall(r"not split: (.*)", said))
        print(f"  ASM {asm}, {mode}, {fitting[number % len(fitting)]}: {len(splits(said))} split, {kept.count('kept')} classes kept")
        for reason, count in reasons.most_common():
            print(f"    {count} {reason[:150]}")
        assert len(splits(said)) > kept.count("kept") and not re.search("invalid code|agent failed|damaged", said), said


def plain_class(cases: Cases, statements: int = 100) -> Path:
    folder = cases.folder()
    run(*JAVAC, "--release", "8", "-d", folder, cases.write("Plain.java", shapes.java_statements("Plain", statements)))
    return folder


def same_result(old: Path, new: Path, cases: Cases) -> None:
    main = cases.write("Main.java", "class Main { public static void main(String[] a) { System.out.println(Plain.run(1)); } }")
    assert len({run("java", *SHORT_RUN, "-cp", classes, main).stdout for classes in (old, new)}) == 1


def never_worse(cases: Cases) -> None:
    """A class that fits keeps its bytes, and without the cure or past the limit the tool gets ASM's own exception."""
    old, plain, cured = plain_class(cases), cases.folder(), cases.folder()
    run(*lengthen(cases, "9.8", "frames", old, plain, old, "64000"))
    assert not splits(cases.cured(lengthen(cases, "9.8", "frames", old, cured, old, "64000"))[1])
    assert files(plain) == files(cured) != files(old)

    command, saved = lengthen(cases, "9.11.1", "frames", old, cases.folder(), old, "70000"), cases.folder()
    result = run(*cases.watch("-o", saved, "--", *command))
    assert result.stdout == run(*command).stdout and "MethodTooLargeException" in result.stdout
    expect_match(r"failed: Plain.run\(int\) at Plain.java:3 has 70,\d+ bytes of code as Lengthen\S* writes it", result.stderr)
    expect_match("add --cure to have it split", result.stderr)
    assert len(json.loads(run(cases.binary, "explain", "--format", "json", saved).stdout)["lines"]) == 101

    kept, said = cases.cured(lengthen(cases, "9.8", "maxs", old, cases.folder(), old, "8400000"))
    assert "MethodTooLargeException" in kept
    expect_match("not split: it is past the 8,388,608 bytes", said)


def megabytes(cases: Cases) -> None:
    for length in [1_000_000] if cases.quick else [4_000_000, 8_000_000]:
        old, new = plain_class(cases), cases.folder()
        assert splits(cases.cured(lengthen(cases, "9.8", "frames", old, new, old, str(length)))[1])["Plain.run"] > length
        same_result(old, new, cases)


def kept_cure(cases: Cases) -> None:
    """The jar of `jvmframes agent` splits on each JDK, and says so."""
    for jdk in [None] if cases.quick else [8, None, 25]:
        old, new = plain_class(cases), cases.folder()
        java_binary, *rest = lengthen(cases, "9.8", "maxs", old, new, old, "100000", jdk=jdk)
        expect_match(r"split: Plain.run \(line 3\) had 100,\d+ bytes of code, and is now 1\d methods; keep", run(java_binary, cases.agent, *rest).stderr)
        same_result(old, new, cases)


def loaded_class(cases: Cases) -> None:
    """The JVM ignores the exception of an agent, but would refuse a loaded class that has gained parts."""
    jar = cases.folder() / "retransform.jar"
    with zipfile.ZipFile(jar, "w") as archive:
        archive.writestr("META-INF/MANIFEST.MF", "Premain-Class: Retransform\nCan-Retransform-Classes: true\n")
    path = classpath([cases.programs, plain_class(cases), *jars("asm-9.8")])
    stdout, said = cases.cured([*jvm(), f"-javaagent:{jar}", "-cp", path, "Retransform", "Plain"])
    assert stdout == "retransformed\n"
    expect_match("not split: its class is loaded already", said)


def without_asm(cases: Cases) -> None:
    """javac, ecj and Janino fail for size as they always do, and get no all-clear. A source that fits gets one."""
    large, small = (cases.write("Plain.java", shapes.java_statements("Plain", count)) for count in (9000, 10))
    compilers: dict[str, Callable[[Path], Command]] = {"javac": lambda source: [*JAVAC, "-d", cases.folder(), source]}
    if not cases.quick:
        ecj, janino = classpath(jars("jar-org.eclipse.jdt:ecj:3.40.0")), fetch("maven-org.codehaus.janino:janino:3.1.12") / "*"
        compilers |= {
            "javac 8": lambda source: [Path(java(8)).with_name("javac"), "-d", cases.folder(), source],
            "javac 25": lambda source: [Path(java(25)).with_name("javac"), "-d", cases.folder(), source],
            "ecj": lambda source: [*jvm(), "-jar", ecj, "-17", "-d", cases.folder(), source],
            "Janino": lambda source: [*jvm(), "-cp", janino, "org.codehaus.commons.compiler.samples.CompilerDemo", "-d", cases.folder(), source],
        }
    for name, command in compilers.items():
        result = run(*cases.watch("--cure", "--", *command(large)), status=None)
        expect_match(f"not watched: {name.split()[0]} has found a method or a class too large", result.stderr)
        assert result.returncode != 0 and "not the problem" not in result.stderr, result.stderr
        expect_match("ASM was not the problem", cases.cured(command(small))[1])


CHECKS: list[Callable[[Cases], None]] = [any_tool, never_worse, megabytes, kept_cure, loaded_class, without_asm]
