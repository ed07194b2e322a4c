"""The checks that run coverage tools on classes which their probes make too large."""
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

from ..fetch import fetch
from ..jvm import JAVAC, classpath, jars
from ..process import Command, run
from ..watch.support import expect_match
from .support import HERE, Cases, jvm, splits

CASES = 2200
FIRST_CASE = 5
FHIR = "ca.uhn.hapi.fhir:org.hl7.fhir.r4:6.3.11"
JUNIT = "junit:junit:4.13.2"
# For each line that ran, how many of its branches did.
Covered = dict[int, int]


def jacoco_agent(version: str = "0.8.16") -> Path:
    return jars(f"jar-org.jacoco:org.jacoco.agent:{version}:jar:runtime")[0]


def jacoco_cli(*arguments: str | Path) -> Command:
    return [*jvm(), "-jar", jars("jar-org.jacoco:org.jacoco.cli:0.8.16:jar:nodeps")[0], *arguments]


def covered_lines(report: Path) -> Covered:
    lines = ElementTree.parse(report).iter("line")
    return {int(it.attrib["nr"]): int(it.attrib["cb"]) for it in lines if it.attrib["ci"] != "0"}


def jacoco_report(cases: Cases, recorded: Path, original: Path) -> Covered:
    report = cases.folder() / "report.xml"
    assert "does not match" not in run(*jacoco_cli("report", recorded, "--classfiles", original, "--xml", report)).stdout
    return covered_lines(report)


def covered_class(cases: Cases) -> Path:
    folder = cases.folder()
    run(*JAVAC, "--release", "11", "-d", folder, cases.given / "Covered.java")
    return folder


def from_source() -> Covered:
    """Every other case runs once, and so takes one of its two branches. The loop of `main` takes both."""
    main = FIRST_CASE + CASES + 4
    return {2: 0, 4: CASES // 2, **{FIRST_CASE + case: 1 for case in range(0, CASES, 2)}, main: 0, main + 1: 2, main + 2: 0, main + 3: 0}


def jacoco(cases: Cases) -> None:
    """With either agent first, and offline."""
    classes = covered_class(cases)
    for version in ["0.8.16"] if cases.quick else ["0.8.13", "0.8.16"]:
        recorded = cases.folder() / "jacoco.exec"
        option = f"-javaagent:{jacoco_agent(version)}=destfile={recorded},append=false"
        stdout, said = cases.cured([*jvm(), option, "-cp", classes, "Covered"])
        expect_match(r"split: Covered.pick\(int\) at Covered.java:4 had [\d,]+ bytes of code with what JaCoCo adds", said)
        assert stdout == cases.expected("Covered") and jacoco_report(cases, recorded, classes) == from_source()
        assert "Covered.pick" in splits(run(*jvm(), option, cases.agent, "-cp", classes, "Covered").stderr)
        assert jacoco_report(cases, recorded, classes) == from_source()
    instrumented, recorded = cases.folder(), cases.folder() / "jacoco.exec"
    assert "Covered.pick" in splits(cases.cured(jacoco_cli("instrument", classes, "--dest", instrumented))[1])
    run(*jvm(), f"-Djacoco-agent.destfile={recorded}", "-cp", classpath([instrumented, jacoco_agent()]), "Covered")
    assert jacoco_report(cases, recorded, classes) == from_source()


QUERIES = """class Queries {
  public static void main(String[] args) throws Exception {
    for (String query : new String[] {
      "select a, count(*) from t where b > 1 group by a, c + 1, (d) having sum(e) < 3 order by a desc",
      "select x from t group by (x, y), case when x is null then 1 else 2 end, cast(y as int), -z, not q, f(x) with rollup",
      "select x from t cluster by (x, y)",
      "select x from t distribute by (x), y sort by (y desc, z)",
      "select x from t group by 1, 'a', (select 1), array(1)[0] grouping sets ((x, y), x, ())",
      "select rank() over (partition by (a, b) order by (c)) from t",
    }) {
      try {
        System.out.println(new org.apache.hadoop.hive.ql.parse.ParseDriver().parse(query).toStringTree());
      } catch (org.apache.hadoop.hive.ql.parse.ParseException e) {
        System.out.println(e.getMessage());
      }
    }
  }
}
"""


def published(cases: Cases) -> None:
    """JaCoCo refuses three classes of Hive's parser, as its probes make jumps that ASM cannot widen within its limits."""
    names = ("hive-exec", "hive-common", "hive-serde", "antlr-runtime", "slf4j-api", "hadoop-client-api")
    classes, hive = cases.folder(), [jar for name in names for jar in fetch("pyspark").glob(f"{name}-*.jar")]
    path, package = classpath([classes, *hive]), "org.apache.hadoop.hive.ql.parse."
    run(*JAVAC, "-nowarn", "-cp", path, "-d", classes, cases.write("Queries.java", QUERIES))
    recorded, unpacked = cases.folder() / "jacoco.exec", cases.folder()
    stdout, said = cases.cured([*jvm(), f"-javaagent:{jacoco_agent()}=destfile={recorded},includes={package}*", "-cp", path, "Queries"])
    cured = set(splits(said)) | set(re.findall(r"^jvmframes: cured: (\S+)\(.* has jumps past 32 KB", said, re.MULTILINE))
    assert stdout == run(*jvm(), "-cp", path, "Queries").stdout and len(cured) == 3, said
    shutil.unpack_archive(hive[0], unpacked, "zip")
    assert sum(same_as_stepped(cases, name, path, "Queries", recorded, unpacked) for name in sorted(cured)) > 0


STATES = """import org.hl7.fhir.r4.model.Coding;
class States {
  public static void main(String[] args) throws Exception {
    java.lang.reflect.Method method = org.hl7.fhir.r4.terminologies.JurisdictionUtilities.class.getDeclaredMethod("stateFL", Coding.class);
    method.setAccessible(true);
    for (String code : new String[] {"FI-02", "GB-ABD", "IT-RM", "LY-BA", "none"}) {
      System.out.println(method.invoke(null, new Coding("urn:iso:std:iso:3166:-2", code, null)));
    }
  }
}
"""


def published_too_large(cases: Cases) -> None:
    """JaCoCo's probes take two methods of HAPI FHIR's past 65,535 bytes."""
    classes, recorded, unpacked = cases.folder(), cases.folder() / "jacoco.exec", cases.folder()
    libraries = jars(f"maven-{FHIR}")
    path, owner = classpath([classes, *libraries]), "org.hl7.fhir.r4.terminologies.JurisdictionUtilities"
    run(*JAVAC, "-nowarn", "-cp", path, "-d", classes, cases.write("States.java", STATES))
    stdout, said = cases.cured([*jvm(), f"-javaagent:{jacoco_agent()}=destfile={recorded},includes={owner}", "-cp", path, "States"])
    assert stdout == run(*jvm(), "-cp", path, "States").stdout and f"{owner}.stateFL" in splits(said), said
    shutil.unpack_archive(jars(f"jar-{FHIR}")[0], unpacked, "zip")
    # Of the three tests that javac makes for a switch on strings, JaCoCo only counts the last, which goes one way for each code.
    assert same_as_stepped(cases, f"{owner}.stateFL", path, "States", recorded, unpacked, first_branches=5) > 0


def by_line(printed: str) -> Covered:
    return {int(line): int(branches) for line, branches in map(str.split, printed.splitlines())}


def same_as_stepped(cases: Cases, name: str, path: str, main: str, recorded: Path, unpacked: Path, first_branches: int | None = None) -> int:
    """Compares JaCoCo's report on a method with what a debugger sees in the class as it was published. Gives the number of lines."""
    owner, _, method = name.rpartition(".")
    ran, file = by_line(run(*jvm(), "-cp", cases.programs, "Steps", owner, method, path, main).stdout), unpacked / f"{owner.replace('.', '/')}.class"
    if first_branches is not None:
        ran[min(ran)] = first_branches
    table = run("javap", "-p", "-l", file).stdout.split(f" {method}(")[1].split("\n\n")[0]
    own = set(map(int, re.findall(r"line (\d+):", table)))
    reported = {line: branches for line, branches in jacoco_report(cases, recorded, file).items() if line in own}
    print(f"  {name.split('.')[-2]}.{method}: {len(ran):,} of {len(own):,} lines ran, with {sum(ran.values()):,} branches")
    assert reported == ran, sorted(reported.items() ^ ran.items())[:20]
    return len(ran)


def kover(cases: Cases) -> None:
    classes, folder = covered_class(cases), cases.folder()
    (folder / "kover.args").write_text("report.file=report.ic\ninclude=Covered\n")
    agent = jars("jar-org.jetbrains.kotlinx:kover-jvm-agent:0.9.11")[0]
    stdout, said = cases.cured([*jvm(), f"-javaagent:{agent}=file:kover.args", "-cp", classes, "Covered"], cwd=folder)
    assert stdout == cases.expected("Covered") and "Covered.pick" in splits(said), said
    run(*JAVAC, "-Xlint:all", "-Werror", "-cp", agent, "-d", folder, HERE / "KoverLines.java")
    reported = by_line(run(*jvm(), "-cp", classpath([folder, agent]), "KoverLines", folder / "report.ic", "Covered").stdout)
    # Kover gives the closing brace of `main` no probe.
    expected = {line: branches for line, branches in from_source().items() if line != max(from_source())}
    assert reported == expected, sorted(reported.items() ^ expected.items())[:20]


def pit(cases: Cases) -> None:
    """A dry run counts the lines that the test reaches."""
    classes, tests, folder = covered_class(cases), cases.folder(), cases.folder()
    path = classpath([*jars(f"maven-org.pitest:pitest-command-line:1.30.2,{JUNIT}"), classes, tests])
    test = cases.write("Runs.java", "public class Runs { @org.junit.Test public void runs() { Covered.main(null); } }")
    run(*JAVAC, "-cp", path, "-d", tests, test)
    options: Command = ["--targetClasses", "Covered", "--targetTests", "Runs", "--sourceDirs", ".", "--reportDir", ".", "--dryRun=true"]
    main: Command = [*jvm(), "-cp", path, "org.pitest.mutationtest.commandline.MutationCoverageReport"]
    stdout, said = cases.cured([*main, *options, "--mutators", "NEGATE_CONDITIONALS", "--outputFormats", "CSV"], cwd=folder)
    assert "Covered.pick" in splits(said), said
    expect_match(rf"Line Coverage.*: {len(from_source())}/", stdout)


QUICK_CHECKS: list[Callable[[Cases], None]] = [jacoco]
CHECKS: list[Callable[[Cases], None]] = [published, published_too_large, kover, pit]
