"""The checks that need only a JVM and ASM. Tool.java stands in for a compiler."""
import json
import re
import shutil
import signal
from pathlib import Path

from ..compare import files
from ..fetch import fetch
from ..paths import ROOT, STOPWATCH
from ..process import Command, run
from .support import Bench, Check, expect_match, saved, stopwatch_totals, watched_totals

# So many steps keep an engine busy for about half a minute.
STUCK = {"analyzer": 1000, "writer": 1500}


def committed_classes(bench: Bench) -> None:
    """Patch releases of javac may order the constant pool differently, so the code is compared as text."""

    def listing(folder: Path) -> str:
        text = run("javap", "-c", "-p", "-constants", *sorted(folder.rglob("*.class"))).stdout
        return re.sub(r"#\d+| +", " ", text)

    committed, compiled = ROOT / "agent/classes", bench.folder()
    run(ROOT / "agent/build", compiled)
    assert files(committed) == files(compiled) or listing(committed) == listing(compiled), "run agent/build"
    assert all(code[6:8] == bytes([0, 52]) for code in files(committed).values()), "they must be for Java 8"


def counts(bench: Bench) -> None:
    """Without the cure, the stopwatch counts the same runs and merges."""
    jobs = [f"jar:{fetch('asm-9.4') / 'asm.jar'}", "analyzer:200", "writer:200", "parallel:100"]
    for asm in ["9.4"] if bench.quick else ["7.0", "9.4", "9.7", "9.11.1"]:
        command = bench.tool(asm, *jobs)
        watched = watched_totals(run(*bench.watch("--", *command)).stderr)
        assert watched == stopwatch_totals(run(STOPWATCH, *command).stderr)[1:], asm
        print(f"  ASM {asm}: {watched[0]} runs, {watched[1]} merges")
    # sbt's script repeats the variable on the command line.
    twice = ["sh", "-c", 'java=$1; shift; exec "$java" $JAVA_TOOL_OPTIONS "$@"', "sh"]
    assert watched_totals(run(*bench.watch("--", *twice, *command)).stderr) == watched


def naming_and_saving(bench: Bench) -> None:
    """A method is named and saved while it runs, and the saved class costs what the tool's method did."""
    for jdk in [None] if bench.quick else [8, None, 25]:
        for engine, name, place in [("analyzer", "analyzed", "line 11"), ("writer", "written", "Steps.java:11")]:
            folder = bench.folder()
            with bench.start(bench.watch("-o", folder, "--", *bench.tool("9.4", f"{engine}:{STUCK[engine]}", jdk=jdk))) as watch:
                watch.wait_for("saved: ")
                expect_match(rf"slow: demo.Steps.{name}\(int\) at {place} has taken ASM's {engine} .* merges so far", watch.text())
                watch.process.terminate()
                expect_match("unfinished", watch.finish(128 + signal.SIGTERM))
            [figures] = saved(folder)
            assert (figures["first_line"], figures["last_line"], figures["running"]) == (11, 10 + STUCK[engine], True), figures

    folder = bench.folder()
    run(*bench.watch("-o", folder, "--name-after", "0", "--", *bench.tool("9.4", "analyzer:300", "writer:300")))
    for figures, copy in zip(saved(folder), sorted(folder.glob("*.class")), strict=True):
        explanation = run(bench.binary, "explain", "--format", "json", "--asm", "9.4", copy, figures["name"]).stdout
        merges = json.loads(explanation)["method"][copy.stem.rsplit("-", 1)[1]]["merges"]
        # Labels that follow each other in memory are one in a class file.
        assert 0.75 * figures["merges"] <= merges <= figures["merges"], (merges, figures)
        run(bench.binary, "repro", "--asm", "9.4", copy, figures["name"], "-o", bench.folder())


def failures(bench: Bench) -> None:
    """The method is named when ASM gives up, and the tool gets the same exception."""
    classes = bench.folder()
    run("javac", "-d", classes, bench.sources / "LongJump.java")
    jobs = ["limit", "too-large", f"copy:{classes / 'LongJump.class'}"]
    result = run(*bench.watch("--", *bench.tool("9.11.1", *jobs)))
    thrown = [line.split()[-1] for line in result.stdout.splitlines()]
    assert thrown == ["LimitExceededException", "MethodTooLargeException", "LimitExceededException"], thrown
    expect_match(r"failed: demo.Steps.limited\(int\) at line 11 is past the compute limits of ASM's analyzer", result.stderr)
    expect_match(r"failed: demo.Steps.huge\(int\) at Steps.java:11 has [\d,]+ bytes of code as Tool writes it", result.stderr)
    expect_match(r"failed: LongJump.run\(int\) at LongJump.java:4 is past the compute limits of ASM's writer", result.stderr)

    jobs = ["too-large", "analyzer:4000", "writer:4000"]
    result = run(*bench.watch("--", *bench.tool("6.1", *jobs, options=["-Xmx48m"])))
    assert result.stdout.count("OutOfMemoryError") == 2, result.stdout
    expect_match(r"failed: demo.Steps.huge\(int\)", result.stderr)
    expect_match(r"failed: ASM's analyzer .* ran out of memory on demo.Steps.analyzed", result.stderr)
    expect_match(r"failed: ASM's writer ran out of memory on demo.Steps.written", result.stderr)


def stuck(bench: Bench) -> None:
    """A JVM that is stuck in either engine is named, keeps running after Ctrl-C, and is freed by the cure."""
    cases = [("analyzer", "analyzed"), ("writer", "written")]
    for engine, name in cases:
        job = f"{engine}:{STUCK[engine]}"
        # The quick check has no time for the job without the cure.
        cure = bench.watch("--cure", "--") if bench.quick else []
        expected = run(*(cure + bench.tool("9.4", job, options=["-XX:TieredStopAtLevel=4"]))).stdout
        for jdk in [None] if bench.quick else [8, None, 25]:
            with bench.start(bench.tool("9.4", "writer:1", job, jdk=jdk)) as jvm:
                jvm.wait_for("^writer:1 ")
                pid = str(jvm.process.pid)
                method = rf"demo.Steps.{name}\(int\)|\?.{name}\(int\)"
                if (jdk, engine) == (8, "analyzer"):
                    method = f"the method on lines 11 to {10 + STUCK[engine]}"
                with bench.start(bench.watch("--pid", pid)) as watch:
                    watch.wait_for(f"slow: ({method}).* since watch attached")
                    watch.process.send_signal(signal.SIGINT)
                    watch.finish()
                assert jvm.process.poll() is None
                with bench.start(bench.watch("--cure", "--pid", pid)) as watch:
                    watch.wait_for(f"cured: ({method})")
                    assert expected in jvm.finish()
                    watch.finish()


def own_options(bench: Bench) -> None:
    """The jar from `agent` cures by itself, whatever its name and argument, and does no harm without jvmframes."""
    folder = bench.folder() / "é"
    folder.mkdir()
    jar, renamed = folder / "agent.jar", bench.folder() / "other name.jar"
    option = run(bench.binary, "agent", "-o", jar).stdout.strip()
    expected = run(*bench.tool("9.4", "writer:300")).stdout

    def check(options: Command, message: str, env: dict[str, str], prefix: Command = ()) -> str:
        result = run(*prefix, *bench.tool("9.4", "writer:300", options=options), env=env)
        assert result.stdout == expected
        expect_match(message, result.stderr)
        return result.stderr

    cured = r"^jvmframes: cured demo.Steps.written \(line 11\) in the writer$"
    assert check([option, option], cured, bench.on_path | {"LC_ALL": "C"}).count("jvmframes: ") == 1
    expect_match("ignores `=verbose`", check([f"{option}=verbose"], cured, bench.on_path))
    check([option], "^jvmframes: cured: demo.Steps.written", bench.on_path, bench.watch("--"))
    jar.rename(renamed)
    check([f"-javaagent:{renamed}"], cured, bench.on_path)

    programs = bench.folder()
    (programs / "java").symlink_to(shutil.which("java") or "")
    said = check([f"-javaagent:{renamed}"], "alone: .* must be on the PATH", {"PATH": str(programs)})
    assert said.count("jvmframes: ") == 1, said
    (programs / "jvmframes").write_text("#!/bin/sh\necho nonsense\n")
    (programs / "jvmframes").chmod(0o755)
    check([f"-javaagent:{renamed}"], "alone: the jvmframes program did not answer", {"PATH": str(programs)})


def other_copies(bench: Bench) -> None:
    """ASM in a named module is watched, and a release before 6.1 is left alone."""
    modules = ["--module-path", str(fetch("asm-9.11.1")), "--add-modules", "ALL-MODULE-PATH"]
    result = run(*bench.watch("--cure", "--", *bench.tool("9.11.1", "analyzer:200", options=modules)))
    expect_match("cured: demo.Steps.analyzed", result.stderr)
    command = bench.tool("5.2", "analyzer:20", "writer:20")
    result = run(*bench.watch("--cure", "--", *command))
    assert result.stdout == run(*command).stdout
    for name in ("tree.analysis.Analyzer", "MethodWriter"):
        expect_match(f"left alone: org.objectweb.asm.{name}: .* older than ASM 6.1", result.stderr)
    assert "ASM was not the problem" not in result.stderr
    # Maven has a copy of this age, and only writes a class with it.
    said = run(*bench.watch("--", *bench.tool("5.0.4", f"copy:{bench.tool_classes / 'Build.class'}"))).stderr
    assert "left alone" not in said and "ASM was not the problem" in said, said


CHECKS: list[Check] = [
    committed_classes, counts, naming_and_saving, failures, stuck, own_options, other_copies,
]
