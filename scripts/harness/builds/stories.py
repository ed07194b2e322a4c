"""What a user of either build tool goes through. JaCoCo's own log and report are the judges."""

import zipfile
from pathlib import Path

from ..paths import SOURCES
from ..process import expect, run
from . import sources
from .build import JACOCO, Build, advice, lacks, says

FINDING = r"Covered.java:5: error\[tool-failure\]: JaCoCo will fail on demo.Covered.pick\(int\)"
REFUSAL = "Error while instrumenting demo/Covered"
# Every other case of the switch, its first line, and the line of the method that the cases call.
LINES_RUN = sources.CASES // 2 + 2
EXCLUDE, FIX, CURE = "To keep the class from jacoco", "To run `fix --split`", "turn on the cure"


def fails_on_the_method(build: Build, module: str) -> str:
    build.write(module, sources.covered() | sources.covered_test())
    log = build.run(*build.verify, status=1)
    says(log, f"{build.root / module}/src/main/java/demo/{FINDING}", r"Found jacoco@\d")
    lacks(log, r"^\s+at (jvmframes|org)\.")
    return log


def with_tests_output(build: Build, module: str, log: str) -> str:
    """Gradle keeps what the tests' JVM prints in its results."""
    return log + "".join(file.read_text() for file in (build.root / module).glob("build/test-results/test/*.xml"))


def jacoco_agrees(build: Build, module: str) -> None:
    with build.trial():
        build.set(module, "failOnFindings=false")
        says(with_tests_output(build, module, build.run(*build.verify)), FINDING, REFUSAL, "MethodTooLargeException")
        expect(build.covered_lines(module) == 0, "JaCoCo covers nothing of a class that it refuses")


def follows_the_exclude(build: Build, module: str, failure: str) -> str:
    with build.trial():
        build.paste(module, advice(failure, EXCLUDE))
        log = with_tests_output(build, module, build.run(*build.verify))
    lacks(log, FINDING, REFUSAL)
    return log


def follows_the_cure(build: Build, module: str, failure: str) -> None:
    with build.trial():
        build.paste(module, advice(failure, CURE))
        lacks(with_tests_output(build, module, build.run(*build.verify)), FINDING, REFUSAL)
        expect(build.covered_lines(module) == LINES_RUN, f"with the cure, JaCoCo covers {build.covered_lines(module)} lines")
        expect(not is_split(build, module), "the cure leaves the jar's class as it is")


def follows_the_fix(build: Build, module: str, failure: str) -> None:
    with build.trial():
        build.paste(module, advice(failure, FIX))
        lacks(with_tests_output(build, module, build.run(*build.verify)), FINDING, REFUSAL)
        expect(build.covered_lines(module) == LINES_RUN, f"after fix, JaCoCo covers {build.covered_lines(module)} lines")
        expect(is_split(build, module), "the jar has the fixed class")
        build.expect_no_compile(build.run(*build.verify))
        build.write(module, sources.healthy("Added"))
        lacks(build.run(*build.verify), FINDING)
        expect(is_split(build, module), "the class is still fixed after an incremental compile")


def is_split(build: Build, module: str) -> bool:
    with zipfile.ZipFile(min((build.root / module).glob(build.jar), key=lambda jar: len(jar.name))) as jar:
        return b"pick$part" in jar.read("demo/Covered.class")


def accepts_the_finding(build: Build, module: str, failure: str) -> None:
    build.run_suggested(failure, r"accept them with `(.*?)`")
    baselines = list(build.root.rglob("jvmframes-baseline.json"))
    expect(baselines == [build.root / module / "jvmframes-baseline.json"], f"only that module needs a baseline, not {baselines}")
    lacks(build.run(*build.check), FINDING)
    baselines[0].unlink()
    says(build.run(*build.check, status=1), FINDING)


def all_remedies(build: Build, module: str) -> None:
    failure = fails_on_the_method(build, module)
    follows_the_exclude(build, module, failure)
    says(build.run_suggested(failure, "To see where to split the source, run: (.*)"), r"demo.Covered.pick\(int\): ")
    follows_the_cure(build, module, failure)
    if not build.site.quick:
        jacoco_agrees(build, module)
        accepts_the_finding(build, module, failure)
    follows_the_fix(build, module, failure)


def new_project(build: Build) -> None:
    build.create([])
    all_remedies(build, "")


def multi_module(build: Build) -> None:
    """One module has the method, one is healthy, and one has no classes."""
    build.create(["healthy", "empty", "app"])
    build.write("healthy", sources.healthy())
    build.write("app", sources.covered())
    build.write("", {"jvmframes.toml": '[[ignore]]\nmethods = ["demo.Covered.pick"]\n'})
    quiet = build.run(*build.check)
    says(quiet, f"Found jacoco@{JACOCO}. Passed")
    lacks(quiet, r"WARNING|(note|warning|error)(:|\[)")
    (build.root / "jvmframes.toml").unlink()
    all_remedies(build, "app")


def explains_a_costly_method(build: Build, module: str) -> None:
    """The build has no tool, so the general rules apply."""
    run(SOURCES / "make-shapes", build.root / "shapes")
    build.write(module, {"src/main/java/demo/GuardChain.java": (build.root / "shapes/GuardChain.java").read_text()})
    failure = build.run(*build.check, status=1)
    says(failure, "Found no tool", r"GuardChain.java:5: error\[merge-cost\]")
    says(build.run_suggested(failure, "for the cause and a remedy, run: (.*)"), r"GuardChain.run\(String\[\]\): explodes")


def dependencies(build: Build, declare: str, old: str, file: Path) -> None:
    """`declare` replaces `old` in `file`, so that the module `app` uses the module `library`."""
    build.write("library", sources.covered() | {"jvmframes.toml": '[rules]\ntool-failure = "off"\n'})
    build.write("app", sources.healthy() | sources.covered_test())
    build.replace(file, old, declare)
    says(with_tests_output(build, "app", build.run(*build.verify)), REFUSAL)
    build.set("app", "checkDependencies=true")
    failure = build.run(*build.verify, status=1)
    says(failure, FINDING, r"in: .*library.*\.jar!demo/Covered.class")
    lacks(failure, FIX)
    follows_the_exclude(build, "app", failure)
