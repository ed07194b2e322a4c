"""The checks that run real compilers and build tools."""
import json
import re
import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path

from ..compare import files
from ..fetch import fetch
from ..jvm import SHORT_RUN
from ..paths import STOPWATCH
from ..process import Command, run
from .cure_cases import tail_scala
from .support import Bench, Check, expect_match, java, saved, stopwatch_totals, watched_totals

SCALA = "2.13.16"
# The source, the method, scalac's version and options, and by how much the cure must cut the time in ASM.
SLOW_CASES = [
    ("Router", "route", "2.12.9", [], 20),
    ("Route", "route", SCALA, ["-opt:local"], 5),
    ("Lookups", "load", SCALA, ["-opt:local"], 5),
    ("Counters", "step", SCALA, ["-opt:local"], 5),
    ("ManyKeywords", "statement", SCALA, [], 5),
    ("NullThenSet", "run", SCALA, [], 5),
]


def scalac(version: str, output: Path, *arguments: str | Path) -> list[str | Path]:
    # 2.12.9 crashes on newer JDKs.
    jvm: Command = [java(11 if version == "2.12.9" else None), "-XX:+UseSerialGC", "-Xss64m", "-Xmx4g"]
    main: Command = ["-cp", fetch(f"scala-{version}") / "*", "scala.tools.nsc.Main"]
    return [*jvm, *main, "-usejavacp", "-nowarn", "-d", output, *arguments]


def jars(name: str, without: str = "/") -> str:
    return ":".join(str(jar) for jar in sorted(fetch(name).glob("*.jar")) if without not in jar.name)


def unpack(bench: Bench, jar: Path, suffix: str) -> list[Path]:
    folder = bench.folder()
    with zipfile.ZipFile(jar) as archive:
        archive.extractall(folder)
    return sorted(folder.rglob(f"*.{suffix}"))


def sources_of(bench: Bench, artifact: str, suffix: str) -> list[Path]:
    return unpack(bench, next(fetch(f"jar-{artifact}:jar:sources").glob("*.jar")), suffix)


def scala_xml(bench: Bench) -> list[Path]:
    return unpack(bench, next(fetch("projects").glob("scala-xml*.jar")), "scala")


def slow_cases(bench: Bench) -> None:
    """The stopwatch counts and times each compile, with the cure and without."""
    for name, method, version, options, factor in SLOW_CASES:
        if name == "ManyKeywords":
            options = ["-cp", jars("maven-com.lihaoyi:fastparse_2.13:3.1.1", without="scala-library")]
        plain, cured = bench.folder(), bench.folder()
        arguments: Command = [*options, bench.sources / f"{name}.scala"]
        said = run(STOPWATCH, *bench.watch("--", *scalac(version, plain, *arguments))).stderr
        millis, runs, merges = stopwatch_totals(said)
        expect_match(rf"slow: \S*{name}\$\.{method}\(.* at \S+.* merges so far", said)
        assert watched_totals(said) == (runs, merges), said

        said = run(STOPWATCH, *bench.watch("--cure", "--", *scalac(version, cured, *arguments))).stderr
        expect_match(rf"cured: \S*{name}\$\.{method}\(", said)
        cured_millis, _, cured_merges = stopwatch_totals(said)
        assert files(plain) and files(plain) == files(cured), name
        ratio = millis / cured_millis
        print(f"  {name}: {millis} ms and {merges} merges, cured {cured_millis} ms and {cured_merges}: {ratio:.0f}x")
        assert ratio >= factor


def many_cheap_runs(bench: Bench) -> None:
    """With the inliner, scala-reflect spends its time in ASM in runs that are each below the threshold."""
    sources = [path for kind in ("scala", "java") for path in sources_of(bench, f"org.scala-lang:scala-reflect:{SCALA}", kind)]
    plain, cured = bench.folder(), bench.folder()
    millis, _, _ = stopwatch_totals(run(STOPWATCH, *scalac(SCALA, plain, "-opt:inline:scala.**", *sources)).stderr)
    command = bench.watch("--cure", "--", *scalac(SCALA, cured, "-opt:inline:scala.**", *sources))
    cured_millis, _, _ = stopwatch_totals(run(STOPWATCH, *command).stderr)
    print(f"  scala-reflect: {millis} ms, cured {cured_millis} ms")
    assert files(plain) == files(cured) and cured_millis <= millis * 2 / 3


def tail(bench: Bench) -> None:
    """A slow loop before a long tail costs scalac no more with the cure."""
    source, plain, cured = bench.folder() / "Tail.scala", bench.folder(), bench.folder()
    source.write_text(tail_scala())
    before = stopwatch_totals(run(STOPWATCH, *scalac(SCALA, plain, source)).stderr)
    after = stopwatch_totals(run(STOPWATCH, *bench.watch("--cure", "--", *scalac(SCALA, cured, source))).stderr)
    print(f"  Tail.scala: {before[0]} ms and {before[2]} merges, cured {after[0]} ms and {after[2]}")
    assert files(plain) == files(cured) and after[2] <= 1.05 * before[2]


def same_bytes(bench: Bench, name: str, compile_into: Callable[[Path], Command]) -> None:
    plain, cured = bench.folder(), bench.folder()
    run(*compile_into(plain))
    said = run(*bench.watch("--cure", "--cure-after", "0", "--", *compile_into(cured))).stderr
    assert "left alone" not in said and "the cure met" not in said, said
    before, after = files(plain), files(cured)
    assert before == after, [str(path) for path in before | after if before.get(path) != after.get(path)]
    classes = sum(path.suffix == ".class" for path in before)
    # In a healthy method ASM's own order mostly wins the race, so there may be no cure to count.
    print(f"  {name}: {classes} classes the same after {watched_totals(said)[0]} runs; {said.splitlines()[-1]}")


def scala_project(bench: Bench) -> None:
    sources = scala_xml(bench)
    same_bytes(bench, "scala-xml", lambda output: scalac(SCALA, output, "-opt:inline:scala.**", *sources))


def kotlinc(output: Path, *sources: Path) -> Command:
    kotlin = fetch("kotlin")
    main: Command = [java(), *SHORT_RUN, "-cp", kotlin / "*", "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler"]
    libraries = f"{kotlin}/kotlin-stdlib.jar:{kotlin}/kotlin-reflect.jar"
    options = ["-nowarn", "-no-stdlib", "-no-reflect", "-language-version", "1.9", "-cp", libraries]
    return [*main, *options, "-d", output, *sources]


def kotlin_project(bench: Bench) -> None:
    sources = sources_of(bench, "com.squareup:kotlinpoet:1.12.0", "kt")
    # This one names an annotation that Kotlin has since removed.
    sources = [source for source in sources if source.name != "JvmAnnotations.kt"]
    same_bytes(bench, "KotlinPoet", lambda output: kotlinc(output, *sources))


def kotlin_lines(bench: Bench) -> None:
    """kotlinc numbers the code of `map` and `filter` past the end of the file."""
    source, folder = bench.folder() / "Lines.kt", bench.folder()
    source.write_text("// One.\nfun lengths(words: List<String>): Int {\n  val long = words.filter { it.length > 3 }\n  return long.map { it.length }.size\n}\n")
    run(*bench.watch("--name-after", "0", "-o", folder, "--", *kotlinc(bench.folder(), source)))
    lines = {(figures["first_line"], figures["last_line"]) for figures in saved(folder) if figures["name"] == "lengths"}
    assert lines == {(3, 4)}, lines


def gate(bench: Bench) -> None:
    """`--fail-on` goes by counts, so a busy machine changes no figure."""
    report, source = bench.folder() / "report.json", bench.sources / "Route.scala"

    def judged(status: int, *arguments: str | Path) -> str:
        options: Command = ["--fail-on", "error", "--format", "json", "--report", report]
        run(*bench.watch(*options, "--", *scalac(SCALA, bench.folder(), *arguments)), status=status)
        return report.read_text()

    [text] = {judged(1, "-opt:local", source) for _ in range(3)}
    [finding] = json.loads(text)["findings"]
    print(f"  {finding['message']}")
    assert (finding["rule"], finding["method"], finding["source"]) == ("tool-stall", "route", "Route.scala"), finding
    assert not json.loads(judged(0, source))["findings"]
    print(f"  scala-xml: {json.loads(judged(0, '-opt:inline:scala.**', *scala_xml(bench)))['summary_line']}")


def jacoco(bench: Bench) -> None:
    """The class fits, and JaCoCo's probes do not. Its agent has loaded ASM before ours starts."""
    folder = bench.folder()
    steps = "".join(f"if (x.length == {i}) System.gc();\n" for i in range(4500))
    (folder / "Covered.java").write_text(f"public class Covered {{ public static void main(String[] x) {{\n{steps}}} }}")
    run("javac", "Covered.java", cwd=folder)
    agent = next(fetch("jar-org.jacoco:org.jacoco.agent:0.8.13:jar:runtime").glob("*.jar"))
    said = run(*bench.watch("--", "java", *SHORT_RUN, "Covered"), cwd=folder, env={"JAVA_TOOL_OPTIONS": f"-javaagent:{agent}"}).stderr
    expect_match(r"failed: Covered.main\(String\[\]\) at Covered.java:2 has [\d,]+ bytes of code with what JaCoCo adds", said)


def groovy_project(bench: Bench) -> None:
    sources = sources_of(bench, "org.gmetrics:GMetrics:2.1.0", "groovy")
    modules = ",".join(f"org.apache.groovy:groovy{name}:4.0.32" for name in ("", "-xml", "-ant"))
    libraries = jars(f"maven-{modules},org.slf4j:slf4j-api:1.7.36")
    main: Command = [java(), *SHORT_RUN, "-cp", libraries, "org.codehaus.groovy.tools.FileSystemCompiler"]
    same_bytes(bench, "GMetrics", lambda output: [*main, "-d", output, *sources])


def clojure_project(bench: Bench) -> None:
    libraries = jars("maven-org.clojure:clojure:1.12.3,org.clojure:data.json:2.5.1")

    def command(output: Path) -> Command:
        options = [f"-Dclojure.compile.path={output}", "-cp", f"{libraries}:{output}"]
        # Clojure orders a closure's locals by identity hashes, which any agent shifts.
        options += ["-XX:+UnlockExperimentalVMOptions", "-XX:hashCode=2"]
        return [java(), *SHORT_RUN, *options, "clojure.lang.Compile", "clojure.data.json"]

    same_bytes(bench, "data.json", command)


def slow_project(bench: Bench) -> Path:
    project = bench.folder()
    (project / "src/main/scala").mkdir(parents=True)
    shutil.copy(bench.sources / "Route.scala", project / "src/main/scala")
    return project


def sbt(bench: Bench) -> None:
    """Through the launcher script, and then in a JVM that is stuck in the middle of a compile."""
    project = slow_project(bench)
    (project / "project").mkdir()
    (project / "project/build.properties").write_text("sbt.version=1.12.7\n")
    (project / "build.sbt").write_text(f'scalaVersion := "{SCALA}"\nscalacOptions += "-opt:local"\n')
    (project / "repositories").write_text("[repositories]\nlocal\nmaven-central\n")
    launcher = fetch("sbt") / "share/sbt/bin"
    options = ["-Dsbt.override.build.repos=true", "-Dsbt.repository.config=repositories", "-Dsbt.color=false"]
    options += ["-Dsbt.server.autostart=false"]
    said = run(*bench.watch("--cure", "--", launcher / "sbt", *options, "compile"), cwd=project).stderr
    expect_match(r"cured: Route\$\.route\(Object\) at line \d+", said)
    cured = files(project / "target/scala-2.13/classes")

    command: Command = [java(), "-Xss4m", *options, "-jar", launcher / "sbt-launch.jar", "clean", "compile"]
    with bench.start(command, cwd=project) as server:
        server.wait_for("compiling 1 Scala source")
        while "Analyzer.analyze" not in run("jstack", str(server.process.pid)).stdout:
            pass
        with bench.start(bench.watch("--cure", "--pid", str(server.process.pid))) as watch:
            expect_match(r"cured: Route\$\.route\(Object\) at line \d+", watch.finish())
        server.finish()
    assert cured and cured == files(project / "target/scala-2.13/classes")


def scala_pom(scala: str, configuration: str = "") -> str:
    return f"""<project>
  <modelVersion>4.0.0</modelVersion><groupId>demo</groupId><artifactId>demo</artifactId><version>1</version>
  <dependencies><dependency>
    <groupId>org.scala-lang</groupId><artifactId>scala-library</artifactId><version>{scala}</version>
  </dependency></dependencies>
  <build><plugins><plugin>
    <groupId>net.alchim31.maven</groupId><artifactId>scala-maven-plugin</artifactId><version>4.9.2</version>
    {configuration}
  </plugin></plugins></build>
</project>
"""


def maven(bench: Bench) -> None:
    """With the compiler in Maven's own JVM, and in one that Maven starts."""
    project = slow_project(bench)
    (project / "pom.xml").write_text(scala_pom(SCALA, "<configuration><args><arg>-opt:local</arg></args></configuration>"))
    for mode in ("incremental", "all"):
        shutil.rmtree(project / "target", ignore_errors=True)
        said = run(*bench.watch("--cure", "--", "mvn", "-B", "-q", f"-DrecompileMode={mode}", "scala:compile"), cwd=project)
        expect_match(r"cured: Route\$\.route\(Object\) at line \d+", said.stderr)
        assert (project / "target/classes/Route$.class").exists() and not re.search("jvmframes: ", said.stdout)


CHECKS: list[Check] = [
    slow_cases, many_cheap_runs, tail, scala_project, kotlin_project, kotlin_lines, gate, jacoco, groovy_project, clojure_project, sbt, maven,
]
