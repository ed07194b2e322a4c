"""Follows docs/sbt.md in new projects, with the page's own blocks of Scala."""

import re
import shutil
import sys
from pathlib import Path

from ..paths import ROOT, SOURCES
from ..process import expect, run
from ..scalac.advice import split_match
from . import bsp_client
from .bsp_client import ERROR, FAILED, OK, WARNING
from .launcher import PLUGIN, Sbt


def block(containing: str) -> str:
    blocks: list[str] = re.findall(r"```scala\n(.*?)```", (ROOT / "docs/sbt.md").read_text(), re.DOTALL)
    return next(each for each in blocks if containing in each)


def create(project: Path, sbt_version: str, plugins: str, settings: str) -> None:
    (project / "project").mkdir(parents=True)
    (project / "project/build.properties").write_text(f"sbt.version={sbt_version}\n")
    (project / "project/plugins.sbt").write_text(plugins)
    # Otherwise sbt asks its makers' repositories too, and the test needs more than Maven Central.
    (project / "project/central.sbt").write_text("sbtResolvers := Vector.empty\n")
    (project / "build.sbt").write_text(block("jvmframesOnCompile") + settings)


def generate(script: str, name: str, source: Path, scratch: Path) -> None:
    run(sys.executable, SOURCES / script, scratch / script)
    source.parent.mkdir(parents=True)
    shutil.copy(scratch / script / name, source)


def output(sbt: Sbt, project: Path, command: str, status: int) -> str:
    result = sbt.run(project, command, status=None, capture=True)
    print(result.stdout, result.stderr, flush=True)
    expect(result.returncode == status, f"`{command}` exits with status {status}")
    expect("\tat " not in result.stdout, f"`{command}` prints no stack trace")
    return result.stdout


def with_the_release(repository: Path, sbt_version: str, scratch: Path) -> None:
    """No clone, and nothing but Java on the PATH."""
    sbt = Sbt(scratch / "home", path=[], builds_add_resolvers=True)
    project = scratch / "my app"
    plugins = block("addSbtPlugin").replace("REPOSITORY_URL", repository.as_uri())
    create(project, sbt_version, plugins, 'scalaVersion := "2.13.16"\nscalacOptions += "-opt:local"\n')
    route = project / "src/main/scala/Route.scala"
    generate("make-cases", "Route.scala", route, scratch)
    # A warning of the compiler's own, which the findings in its file must not displace.
    route.write_text(route.read_text() + "object Warns { def f(): Int = { 1; 2 } }\n")
    line = route.read_text().splitlines().index("  def route(message: Any): Int = message match {") + 1

    failure = output(sbt, project, "compile", 1)
    expect(f"[error] {route}:{line}: error[tool-stall]: scalac -opt" in failure, "the finding has its rule and line")
    expect("not a version" not in failure, "the project's version of Scala gets no warning")
    suggested = re.findall(r"run: (.* / jvmframesExplain .*)", failure)
    expect(suggested, "the finding suggests a command of sbt")
    corrected = split_match(route.read_text(), output(sbt, project, suggested[0], 0).replace("[info]", ""))

    in_an_editor(sbt, project, route, line, corrected)
    expect("jvmframes (" not in output(sbt, project, "compile", 0), "the split method has no finding")


def in_an_editor(sbt: Sbt, project: Path, route: Path, line: int, corrected: str) -> None:
    """Ends with `corrected` as the text of `route`."""
    with bsp_client.connect(sbt, project) as client:
        for attempt in ("first", "second"):
            expect(client.compile() == FAILED, f"the {attempt} compile fails")
            errors = client.diagnostics(route, ERROR)
            print(f"The BSP client shows {errors}", flush=True)
            found = [(each["range"]["start"]["line"] + 1, each["message"].split()[0]) for each in errors]
            expect(found == [(line, "[tool-stall]")], f"the {attempt} compile shows the finding once")
            expect(len(client.diagnostics(route, WARNING)) == 1, f"the {attempt} compile keeps the compiler's warning")

        route.write_text(corrected)
        expect(client.compile() == OK, "the split method compiles")
        expect(not client.diagnostics(route, ERROR), "a corrected finding is cleared")

        chain = project / "src/main/java/demo/GuardChain.java"
        generate("make-shapes", "GuardChain.java", chain, project.parent)
        expect(client.compile() == FAILED and client.diagnostics(chain, ERROR), "Java beside the Scala gets a finding")
        chain.unlink()
        expect(client.compile() == OK and not client.diagnostics(chain, ERROR), "a deleted file's finding is cleared")


def with_a_clone(binaries: Path, sbt_version: str, scratch: Path) -> None:
    """The plugin as a source dependency, which takes its binary from the PATH."""
    sbt = Sbt(scratch / "home", path=[binaries])
    shutil.copytree(PLUGIN, scratch / "my code/jvmframes/sbt-plugin", ignore=shutil.ignore_patterns("target"))
    shutil.copytree(ROOT / "plugin-core", scratch / "my code/jvmframes/plugin-core")
    project = scratch / "my code/app"
    create(project, sbt_version, block("dependsOn"), "")
    source = project / "src/main/java/demo/GuardChain.java"
    generate("make-shapes", "GuardChain.java", source, scratch)
    failure = output(sbt, project, "compile", 1)
    expect(f"[error] {source}:5: error[merge-cost]" in failure, "the finding has its rule and line")
