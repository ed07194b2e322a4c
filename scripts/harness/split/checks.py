"""One method for each check of check-split."""
import shutil
from functools import cached_property
from pathlib import Path

from .. import written
from ..compare import rows
from ..fetch import fetch
from ..jvm import JAVA, JAVAC, JDK, classpath, expect_same_build, jars, project_sources
from ..process import Command, expect, output, timed
from .programs import Programs
from .splitter import Outcome, Splitter

SMALL = 400
# HotSpot compiles no method that is longer.
HUGE = 8000
Coverage = dict[tuple[str, int], bool]


class Checks:
    def __init__(self, splitter: Splitter, seeds: range) -> None:
        self.splitter, self.seeds = splitter, seeds

    @cached_property
    def random_programs(self) -> Programs:
        return Programs(self.splitter, self.seeds, 60 if self.splitter.is_quick else 120)

    def programs(self) -> None:
        refused = sorted(line for jdk in (17, 8, 25) for line in self.random_programs.expect_same_output(jdk))
        self.random_programs.expect_split()
        expect(not refused, f"HotSpot no longer compiles {len(refused)} methods:\n" + "\n".join(refused[:40]))
        self.random_programs.outcome.expect_share(0.5)

    def tables(self) -> None:
        print("  " + self.splitter.judge("DebugTables", self.random_programs.old, self.random_programs.new).strip())

    def debugger(self) -> None:
        programs, printed = self.random_programs, self.splitter.folder() / "printed"
        chosen = [next(it for it in programs.programs if it.has_variables)]
        was, now = (
            set(self.splitter.judge("Debugger", "variables", "runtime.Trace", classpath([programs.runtime, classes]),
                                    f'runtime.RunPrograms "{classes}" "{printed}" alone').splitlines())
            for classes in (programs.only(chosen, programs.old), programs.only(chosen, programs.new))
        )
        expect(now <= was, "a debugger sees other values:\n" + "\n".join(sorted(now - was)[:20]))
        stops, values = sum("=" not in line for line in now), sum("=" in line for line in now)
        expect(values and stops == sum("=" not in line for line in was), "a debugger sees no variables, or stops elsewhere")
        print(f"  at {stops:,} stops a debugger sees {values:,} of the {len(was) - stops:,} values that it saw before, and no other")

    def split_compiler(self, old: Path, libraries: list[Path]) -> tuple[list[Path], Outcome]:
        """Gives the compiler's classes before and after."""
        new = self.splitter.folder() / old.name
        outcome = self.splitter.split(old, new, SMALL)
        outcome.show(old.name)
        # Without jdk.compiler among the JDK's own modules, its classes come from the path given.
        modules = ["--limit-modules", "java.se,jdk.zipfs,jdk.unsupported", "--add-exports", "java.base/sun.reflect.annotation=ALL-UNNAMED"]
        print("  " + self.splitter.judge(*modules, "Verify", old, new, classpath(libraries)).strip())
        return [old, new], outcome

    @cached_property
    def javacs(self) -> tuple[list[Path], Outcome]:
        folder = self.splitter.folder()
        output(JDK / "bin/jmod", "extract", "--dir", folder, JDK / "jmods/jdk.compiler.jmod")
        old = (folder / "classes").rename(folder / "jdk.compiler")
        (old / "module-info.class").unlink()
        return self.split_compiler(old, [])

    def javac(self) -> None:
        (old, new), outcome = self.javacs
        expect_same_build(javac_from(old), javac_from(new), project_sources("commons-lang3", ".java", self.splitter.scratch))
        outcome.expect_share(0.97)

    def scalac(self) -> None:
        old = fetch("scala-2.13.16") / "scala-compiler.jar"
        libraries = [jar for jar in jars("scala-2.13.16") if jar != old]
        compilers, outcome = self.split_compiler(old, libraries)
        was, now = (["-cp", classpath([jar, *libraries]), "scala.tools.nsc.Main", "-usejavacp", "-encoding", "UTF-8"] for jar in compilers)
        expect_same_build(was, now, project_sources("scala-xml", ".scala", self.splitter.scratch))
        outcome.expect_share(0.97)

    def kotlinc(self) -> None:
        old = fetch("kotlin") / "kotlin-compiler.jar"
        libraries = [jar for jar in jars("kotlin") if jar != old]
        compilers, outcome = self.split_compiler(old, libraries)
        standard = classpath(old.with_name(f"kotlin-{name}.jar") for name in ("stdlib", "reflect"))
        options = ["-no-stdlib", "-no-reflect", "-language-version", "1.9", "-cp", standard]
        was, now = (["-cp", classpath([jar, *libraries]), "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", *options] for jar in compilers)
        sources = self.splitter.folder()
        shutil.unpack_archive(jars("jar-com.squareup:kotlinpoet:1.12.0:jar:sources")[0], sources, "zip")
        # That one names an annotation that Kotlin has since removed.
        expect_same_build(was, now, sorted(it for it in sources.rglob("*.kt") if it.name != "JvmAnnotations.kt"))
        outcome.expect_share(0.97)

    def coverage(self, classes: Path, includes: str, *command: str | Path) -> Coverage:
        """Runs a program under JaCoCo's agent."""
        (agent,), recorded = jars("jar-org.jacoco:org.jacoco.agent:0.8.16:jar:runtime"), self.splitter.folder() / "jacoco.exec"
        output(*JAVA, f"-javaagent:{agent}=destfile={recorded},includes={includes}", *command)
        return {(owner, int(line)): covered == "true" for owner, line, covered in rows(self.splitter.judge("CoveredLines", recorded, classes))}

    def covered(self) -> None:
        old, new, count = self.splitter.folder(), self.splitter.folder() / "split", 2200
        source = self.splitter.folder() / "Covered.java"
        source.write_text(covered_source(count))
        output(*JAVAC, "-d", old, source)
        expect(refused_by_jacoco(old) == {"Covered": "method-too-large"}, "JaCoCo takes Covered as it is")
        self.splitter.fix("--split", "--tool", "jacoco", old, "-o", new)
        expect(output(*JAVA, "-cp", old, "Covered") == output(*JAVA, "-cp", new, "Covered"), "Covered prints something else")
        ran = {int(line) for line in self.splitter.judge("Debugger", "lines", "Covered", old, "Covered").split()}
        before, after = (self.coverage(classes, includes, "-cp", classes, "Covered") for classes, includes in ((old, "None"), (new, "Covered")))
        covered = {line for (_, line), is_covered in after.items() if is_covered}
        print(f"  a debugger sees {len(ran):,} lines run before the split; JaCoCo then covers {len(covered):,} of {len(after):,}")
        expect(before.keys() == after.keys(), "JaCoCo reports other lines")
        expect(len(ran) > count // 2 and covered == ran, f"these lines differ: {sorted(covered ^ ran)[:20]}")

    def lines(self) -> None:
        programs, printed = self.random_programs, self.splitter.folder() / "printed"
        same_lines("random programs", *(self.coverage(it, "seed*", *programs.command(it, printed)) for it in (programs.old, programs.new)))
        if not self.splitter.is_quick:
            build: Command = ["-nowarn", "-d", self.splitter.folder(), *project_sources("commons-lang3", ".java", self.splitter.scratch)]
            same_lines("javac", *(self.coverage(it, "com.sun.*", *javac_from(it), *build) for it in self.javacs[0]))

    def jacoco(self) -> None:
        for old in (fetch("jar-ca.uhn.hapi.fhir:org.hl7.fhir.r4:6.3.11"), fetch("pyspark")):
            new = self.splitter.folder() / old.name
            self.splitter.fix("--split", "--tool", "jacoco", old, "-o", new)
            refused = refused_by_jacoco(new)
            expect(set(refused.values()) <= {"class-too-large"}, f"JaCoCo still refuses {refused}")
            before = {row[0] for row in written.real_rows(written.jacoco("0.8.16"), "jacoco", old) if row[1] == "class-too-large"} if refused else set()
            expect(set(refused) <= before, f"splitting made the pool overflow in {sorted(set(refused) - before)}")

    def huge(self) -> None:
        for name, corpus in {"the JDK": JDK / "jmods", "pyspark": fetch("pyspark")}.items():
            old, new = self.splitter.folder(), self.splitter.folder() / "split"
            self.splitter.lengths(corpus, HUGE, old)
            outcome = self.splitter.split(old, new, HUGE)
            outcome.show(name)
            was, now = (self.link(folder, name == "the JDK") for folder in (old, new))
            failing = sorted(row for row in now if row[2] != "verifies")
            print(f"  {len(now) - len(failing):,} classes verify, and {len(failing)} do not link", *map(" ".join, failing[:10]), sep="\n    ")
            expect(was == now, f"these link in another way than before: {sorted(now - was)[:10]}")
            outcome.expect_share(0.9)

    def link(self, folder: Path, is_jdk: bool) -> set[tuple[str, ...]]:
        if not is_jdk:
            return set(rows(self.splitter.judge("Link", folder, classpath(jars("pyspark")))))
        patches = [f"--patch-module={module.stem}={module}" for module in folder.iterdir()]
        return set(rows(self.splitter.judge("-Xverify:all", "--add-modules=ALL-SYSTEM", *patches, "Link", folder)))

    def speed(self) -> None:
        for corpus in (JDK / "jmods", fetch("pyspark")):
            split, plain = (timed(self.splitter.binary, "fix", "--dry-run", *it, corpus) for it in (["--split-above", str(HUGE)], ["--all"]))
            print(f"  {corpus.name}: {split.cpu_seconds:.1f} s of CPU time, and {plain.cpu_seconds:.1f} s for --all")
            # Both refuse to write the one signed jar of pyspark, and say so with status 2.
            expect(split.status == plain.status and split.status in (0, 2), "fix failed")
            expect(split.cpu_seconds <= 2 * plain.cpu_seconds, "splitting takes more than twice as long")


def javac_from(classes: Path) -> list[str]:
    return ["--patch-module", f"jdk.compiler={classes}", "-m", "jdk.compiler/com.sun.tools.javac.Main", "-g", "-encoding", "UTF-8"]


def covered_source(count: int) -> str:
    """It compiles, but JaCoCo's probes take it past the limit. Every other case of the switch runs."""
    cases = "".join(f"      case {i}: if (x % 3 == 0) return f(x + {i}); return f({i});\n" for i in range(count))
    return (
        f"public class Covered {{\n  static int f(int x) {{ return x % 7; }}\n  static int pick(int x) {{\n    switch (x) {{\n{cases}"
        "      default: return 0;\n    }\n  }\n  public static void main(String[] args) {\n    int sum = 0;\n"
        f"    for (int x = 0; x < {count}; x += 2) sum += pick(x);\n    System.out.println(sum);\n  }}\n}}\n"
    )


def refused_by_jacoco(path: Path) -> dict[str, str]:
    """The classes that real JaCoCo cannot instrument, and why."""
    table = rows(written.java(written.jacoco("0.8.16"), "WrittenClasses", "jacoco", path))
    refused = {row[0]: row[1] for row in table if row[1] != "ok"}
    print(f"  JaCoCo takes {len(table) - len(refused):,} of {len(table):,} classes", *(f"{name}: {why}" for name, why in refused.items()), sep="\n    ")
    return refused


def same_lines(title: str, before: Coverage, after: Coverage) -> None:
    """More lines can be covered, as a part's probes see work that an exception would have hidden."""
    vanished = sorted(before.keys() - after.keys())
    lost = sorted(line for line, is_covered in before.items() if is_covered and not after.get(line, True))
    print(
        f"  {title}: JaCoCo covers {sum(before.values()):,} of {len(before):,} lines before, and {sum(after.values()):,} of {len(after):,} after; "
        f"{len(lost)} are no longer covered, {len(vanished)} vanish and {len(after.keys() - before.keys())} appear"
    )
    expect(any(before.values()) and not lost and not vanished, f"no longer covered: {lost[:10]}; vanished: {vanished[:10]}")
