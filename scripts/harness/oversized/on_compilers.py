"""The checks that run real compilers."""
import json
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..jvm import classpath, jars
from ..process import Command, run
from ..watch.cure_cases import lines
from ..watch.support import PATIENCE_SECONDS, expect_match
from . import shapes
from .support import CLOJURE, GROOVY, LIMIT, SCALA, Cases, groovy, jvm, kotlinc, printed, scalac, splits

SCALAS = ["2.12.21", SCALA, "3.7.3"]
SIZES = {"Twice": 2, "Tenfold": 10}


def expect_sizes(title: str, said: str, times: int, count: int) -> None:
    """The shapes must be as large as they are meant to be."""
    lengths = sorted(splits(said).values())[-count:]
    print(f"  {title}: {', '.join(f'{length:,}' for length in lengths)} bytes")
    assert len(lengths) == count and lengths[0] >= times * LIMIT, said


def text(numbers: list[int]) -> str:
    return "".join(f"{number}\n" for number in numbers)


def scala(cases: Cases) -> None:
    given = ["Ledger", "Constants", "Derived"]
    for version in SCALAS:
        classes = cases.folder()
        _, said = cases.cured(scalac(version, classes, "-release", "17", *(cases.given / f"{name}.scala" for name in given)))
        print(f"  Scala {version}: {splits(said)}")
        assert len(splits(said)) == len(given) or version != SCALA, said
        for name in given:
            assert printed(classes, f"scala-{version}", name) == cases.expected(name)


def scala_shapes(cases: Cases) -> None:
    for version in SCALAS:
        for name, times in SIZES.items():
            (source, expected), classes = shapes.scala(name, times), cases.folder()
            _, said = cases.cured(scalac(version, classes, cases.write(f"{name}.scala", source)))
            expect_sizes(f"Scala {version}", said, times, 2)
            assert printed(classes, f"scala-{version}", name) == text(expected)


def scala_inliner(cases: Cases) -> None:
    """What is left of a split method is short enough to inline, but calls private parts."""
    body = lines(14000, lambda i: f"    x = x * 31 + {i % 100 + 6}")
    library = cases.write("Lib.scala", f"object Lib {{\n  @inline final def run(y: Int): Int = {{\n    var x = y\n{body}    x\n  }}\n}}\n")
    user = cases.write("User.scala", "object User { def main(args: Array[String]): Unit = println(Lib.run(1)) }\n")
    expected = 1
    for i in range(14000):
        expected = (expected * 31 + i % 100 + 6 + 2**31) % 2**32 - 2**31
    for version, options in [(SCALAS[0], ["-opt:l:inline", "-opt-inline-from:**"]), (SCALA, ["-opt:inline:**"])]:
        classes = cases.folder()
        assert "Lib$.run" in splits(cases.cured(scalac(version, classes, *options, library))[1])
        run(*scalac(version, classes, *options, "-cp", classes, user))
        assert printed(classes, f"scala-{version}", "User") == f"{expected}\n" and b"$part" not in (classes / "User$.class").read_bytes()


def kotlin(cases: Cases) -> None:
    classes = cases.folder()
    assert "StepsKt.all" in splits(cases.cured(kotlinc(classes, cases.given / "Steps.kt"))[1])
    assert printed(classes, "kotlin", "StepsKt") == cases.expected("Steps")
    for name, times in SIZES.items():
        source, expected = shapes.kotlin(name, times)
        expect_sizes("Kotlin", cases.cured(kotlinc(classes, cases.write(f"{name}.kt", source)))[1], times, 2)
        assert printed(classes, "kotlin", name) == text(expected)


def kotlin_inline_function(cases: Cases) -> None:
    """Another module would copy the calls of its private parts."""
    body = lines(14000, lambda i: f"  x = x * 31 + {i % 100 + 6}")
    source = cases.write("Lib.kt", f"inline fun run(f: () -> Int): Int {{\n  var x = f()\n{body}  return x\n}}\n")
    result = run(*cases.watch("--cure", "--", *kotlinc(cases.folder(), source)), status=None)
    assert result.returncode != 0 and "MethodTooLargeException" in result.stderr
    expect_match("not split: it is an inline function", result.stderr)


def groovy_programs(cases: Cases) -> None:
    for release in (GROOVY, "jar-org.apache.groovy:groovy:6.0.1"):
        stdout, said = cases.cured(groovy(cases.given / "Rows.groovy", release=release))
        assert stdout == cases.expected("Rows") and "Rows.run" in splits(said), said
    for name, times in SIZES.items():
        (source, expected), classes = shapes.groovy(name, times), cases.folder()
        compiler: Command = [*jvm(), "-cp", classpath(jars(GROOVY)), "org.codehaus.groovy.tools.FileSystemCompiler", "-d", classes]
        expect_sizes("Groovy", cases.cured([*compiler, cases.write(f"{name}.groovy", source)])[1], times, 2)
        assert printed(classes, GROOVY, name) == text(expected)


def attached(cases: Cases) -> None:
    """The agent comes when Groovy has given ASM all the code, and is stuck on its frames. The last statement throws."""
    source = (cases.given / "Rows.groovy").read_text()
    last = source.count("\n") + 1
    script = cases.write("Rows.groovy", source + "try { table.none.none } catch (e) { println e.stackTrace.find { it.className == 'Rows' }.lineNumber }\n")
    for jdk in (8, None, 25):
        with cases.start(groovy(script, jdk=jdk)) as stuck:
            deadline = time.monotonic() + PATIENCE_SECONDS
            time.sleep(3)
            while "computeAllFrames" not in run("jstack", str(stuck.process.pid), status=None).stdout:
                assert time.monotonic() < deadline and stuck.process.poll() is None, stuck.text()
            assert "Rows.run" in splits(run(*cases.watch("--cure", "--pid", str(stuck.process.pid))).stderr)
            assert stuck.finish().endswith(f"{cases.expected('Rows')}{last}\n"), stuck.text()[-500:]


def clojure(cases: Cases) -> None:
    main: Command = [*jvm(), "-cp", classpath(jars(CLOJURE)), "clojure.main"]
    stdout, said = cases.cured([*main, cases.given / "Table.clj"])
    assert stdout == cases.expected("Table") and splits(said)
    for name, times in SIZES.items():
        source, expected = shapes.clojure(name, times)
        stdout, said = cases.cured([*main, cases.write(f"{name}.clj", source)])
        expect_sizes("Clojure", said, times, 1)
        assert stdout == text(expected)


def full_pool(cases: Cases) -> None:
    methods = lines(70, lambda i: f"static m{i}(list) {{\n" + lines(500, lambda j: f"list.add('s{i}.{j}')") + "}")
    _, said = cases.cured(groovy(cases.write("Texts.groovy", f"class Texts {{\n{methods}}}\n")), status=1)
    expect_match(r"failed: Texts needs 70,\d+ constants, and a class may have 65,534; most are for 35,0\d+ string literals$", said)
    expect_match("too many constants", said)


def explained(cases: Cases, command: Command, source: Path) -> tuple[str, str, Any]:
    """What `watch` says without the cure, and what `explain` then says as text and as JSON."""
    saved = cases.folder()
    result = run(*cases.watch("-o", saved, "--", *command), status=None)
    assert result.returncode != 0
    explain: Command = [cases.binary, "explain", "--source-root", source.parent, saved]
    return result.stderr, run(*explain).stdout, json.loads(run(*explain, "--format", "json").stdout)


def explain_scala(cases: Cases) -> None:
    """Following the advice makes each compile without the cure."""
    source, classes = cases.given / "Derived.scala", cases.folder()
    said, explanation, _ = explained(cases, scalac(SCALA, classes, source), source)
    expect_match(r"of those bytes, line 10 has 1\d\d,\d+$", said)
    expect_match(r"^ +10 +[\d,]+ +99%  val large = ", explanation)
    expect_match("define the instances for the inner types", " ".join(explanation.split()))
    inner = "Quad[" * 4 + "Int" + "]" * 4
    named = f"object Inner {{ val codec = implicitly[Codec[{inner}]] }}\nclass Api {{\n  implicit val inner: Codec[{inner}] = Inner.codec"
    run(*scalac(SCALA, classes, cases.write("Derived.scala", source.read_text().replace("class Api {", named))))
    assert printed(classes, f"scala-{SCALA}", "Derived") == cases.expected("Derived")

    source = cases.given / "Ledger.scala"
    rows = source.read_text().splitlines()
    for number, piece in enumerate(explained(cases, scalac(SCALA, classes, source), source)[2]["cut"]["pieces"]):
        steps = [line for line in range(piece["first"] - 1, piece["last"]) if rows[line].lstrip().startswith("if")]
        rows[steps[0]], rows[steps[-1]] = f"def piece{number}(): Unit = {{ {rows[steps[0]]}", f"{rows[steps[-1]]} }}; piece{number}()"
    run(*scalac(SCALA, classes, cases.write("Ledger.scala", "\n".join(rows))))
    assert printed(classes, f"scala-{SCALA}", "Ledger") == cases.expected("Ledger")


def explain_kotlin(cases: Cases) -> None:
    source, html = cases.write("Page.kt", shapes.page(130)), tuple(jars("jar-org.jetbrains.kotlinx:kotlinx-html-jvm:0.11.0"))
    _, explanation, document = explained(cases, kotlinc(cases.folder(), source, libraries=html), source)
    print(explanation)
    direct = {it["name"]: it["copies"] for it in document["inline_functions"] if it["called_directly"]}
    assert direct == {"html": 1, "body": 1, "div": 130, "h3": 130, "p": 130, "span": 130, "ul": 130, "li": 260}, direct
    assert sum(it["bytes"] for it in document["lines"]) == document["method"]["code_length"]
    rows, functions = source.read_text().splitlines(), ""
    for number, piece in enumerate(document["cut"]["pieces"]):
        moved = range(max(piece["first"], 5) - 1, min(piece["last"], len(rows) - 2))
        assert re.match(" {4}div", rows[moved[0]]) and rows[moved[-1]] == "    }" or moved[-1] == len(rows) - 3, piece
        functions += f"\nfun BODY.piece{number}(n: Int) {{\n" + "\n".join(rows[line] for line in moved) + "\n}"
    calls = "; ".join(f"piece{number}(n)" for number in range(len(document["cut"]["pieces"])))
    run(*kotlinc(cases.folder(), cases.write("Page.kt", "\n".join([*rows[:4], calls, *rows[-2:]]) + functions), libraries=html))


CHECKS: list[Callable[[Cases], None]] = [
    scala, scala_shapes, scala_inliner, kotlin, kotlin_inline_function, groovy_programs, attached, clojure, full_pool,
    explain_scala, explain_kotlin,
]
