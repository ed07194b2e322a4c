"""The checks that run real build tools: the recipe of docs/watch.md, and daemons that are warm."""
import json
import os
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..fetch import fetch
from ..jvm import SHORT_RUN
from ..paths import ROOT
from ..process import Command, run
from .on_tools import SCALA, jars, scalac
from .support import Bench, Check, expect_match, java, watched_totals

KOTLIN = "2.2.21"
GROOVY = "4.0.32"
BLOOP = "2.0.10"
LANGUAGES = {"scala": "scala", "kotlin": "kt", "groovy": "groovy"}
SBT_OPTIONS = ["-Dsbt.override.build.repos=true", "-Dsbt.repository.config=repositories"]
SHORT = " ".join(SHORT_RUN)
# With so many variables a warm compiler is at it for long enough to be attached to.
SLOW = 450
CURED = r"cured:? \S*Slow{}\S*\.run"


def source(language: str, variables: int = 150) -> str:
    """A method that sets each of its variables on one path, which costs the writer about their number cubed."""
    head, declaration, tail = {
        "scala": ("object SlowScala { def run(x: Int): Unit = {", "var v{}: String = null", "} }"),
        "kotlin": ("object SlowKotlin { fun run(x: Int) {", "var v{}: String? = null", "} }"),
        "groovy": ("@groovy.transform.CompileStatic class SlowGroovy { static void run(int x) {", "String v{} = null", "} }"),
    }[language]
    lines = [declaration.format(i) for i in range(variables)]
    lines += [f'if (x == {i}) {{ println("") }} else {{ v{i} = "set" }}' for i in range(variables)]
    lines += [f'if (x == {i}) {{ w{i} = "set" }} else {{ println("") }}' for i in range(variables)]
    declarations = [line.replace(" v", " w") for line in lines[:variables]]
    uses = [f"println({name}{i})" for i in range(variables) for name in "vw"]
    return "\n".join([head, *declarations, *lines, *uses, tail])


def write(folder: Path, texts: dict[str, str]) -> Path:
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def recipe(heading: str, language: str) -> str:
    section = (ROOT / "docs/watch.md").read_text().split(f"\n### {heading}\n")[1].split("\n##")[0]
    return expect_match(rf"(?s)```{language}\n(.*?)```", section)[1]


def said(command: Command, cwd: Path, env: dict[str, str]) -> str:
    result = run(*command, cwd=cwd, env=env)
    return result.stdout + result.stderr


def marked(env: dict[str, str]) -> list[int]:
    """The processes that were started in an environment from `own_daemons`."""
    pids = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if f"CHECK_WATCH={env['CHECK_WATCH']}".encode() in environment.read_bytes():
                pids.append(int(environment.parent.name))
    return pids


@contextmanager
def own_daemons(bench: Bench) -> Iterator[dict[str, str]]:
    """An environment that marks every process started in it, so that the daemons can be stopped."""
    env = bench.on_path | {"CHECK_WATCH": bench.folder().name}
    try:
        yield env
    finally:
        while pids := marked(env):
            for pid in pids:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.1)


def sbt_project(bench: Bench) -> tuple[Path, Command]:
    project = write(bench.folder(), {
        "project/build.properties": "sbt.version=1.12.7\n",
        "build.sbt": f'ThisBuild / scalaVersion := "{SCALA}"\nlazy val core = project\n',
        "repositories": "[repositories]\nlocal\nmaven-central\n",
        ".jvmopts": "\n".join([*SHORT_RUN, "-Xss16m", *SBT_OPTIONS, ""]),
        "core/src/main/scala/Slow.scala": source("scala"),
    })
    return project, [fetch("sbt") / "share/sbt/bin/sbt", "-Dsbt.color=false", "-Dsbt.server.autostart=false"]


def sbt_recipe(bench: Bench) -> None:
    """The counts through sbt's script are those of the bare compiler, and the recipe cures a subproject."""
    project, sbt = sbt_project(bench)
    # The first start compiles the build's own definition.
    run(*sbt, "core/compile", cwd=project)
    through_sbt = watched_totals(run(*bench.watch("--", *sbt, "core/clean", "core/compile"), cwd=project).stderr)
    bare = watched_totals(run(*bench.watch("--", *scalac(SCALA, bench.folder(), project / "core/src/main/scala/Slow.scala"))).stderr)
    assert through_sbt == bare, (through_sbt, bare)
    print(f"  {bare[0]} runs and {bare[1]} merges, through sbt and without it")
    run("sh", "-ec", recipe("Without a plugin", "sh"), cwd=project, env=bench.on_path)
    expect_match(CURED.format("Scala"), said([*sbt, "core/clean", "core/compile"], project, bench.on_path))


def gradle_project(bench: Bench) -> tuple[Path, Command]:
    """It has a module for each language."""
    project = bench.folder()
    write(project, {f"{name}/src/main/{name}/Slow.{suffix}": source(name) for name, suffix in LANGUAGES.items()})
    write(project, {
        "settings.gradle": "pluginManagement { repositories { mavenCentral() } }\n"
        "dependencyResolutionManagement { repositories { mavenCentral() } }\ninclude 'scala', 'kotlin', 'groovy'\n",
        "build.gradle.kts": "",
        "gradle.properties": f"org.gradle.jvmargs={SHORT} -Xmx1g\nkotlin.daemon.jvmargs={SHORT} -Xmx777m\n",
        "scala/build.gradle": f"plugins {{ id 'scala' }}\ndependencies {{ implementation 'org.scala-lang:scala-library:{SCALA}' }}\n",
        "groovy/build.gradle": f"plugins {{ id 'groovy' }}\ndependencies {{ implementation 'org.apache.groovy:groovy:{GROOVY}' }}\n",
        "kotlin/build.gradle": f"plugins {{ id 'org.jetbrains.kotlin.jvm' version '{KOTLIN}' }}\n",
    })
    gradle = fetch("conda-gradle=9.3.1")
    return project, [gradle / "bin/gradle", "--gradle-user-home", gradle.with_name("gradle-home"), "--console=plain"]


def cures_warm(bench: Bench, daemon: str, build: Command, file: Path, cwd: Path, env: dict[str, str]) -> None:
    """The first build starts the daemon, which therefore has no agent."""
    language = file.parent.name if file.parent.name in LANGUAGES else "scala"
    run(*build, cwd=cwd, env=env)
    file.write_text(source(language, SLOW))
    text = said(bench.watch("--cure", "--", *build), cwd, env)
    expect_match(f"watching {daemon}", text)
    expect_match(CURED.format(language.title()), text)


def warm_gradle(bench: Bench) -> None:
    """The Kotlin daemon is cured through Gradle's client, and the Scala worker through --pid on Gradle's daemon."""
    project, gradle = gradle_project(bench)
    with own_daemons(bench) as env:
        cures_warm(bench, "a Kotlin daemon", [*gradle, ":kotlin:classes"], project / "kotlin/src/main/kotlin/Slow.kt", project, env)
    with own_daemons(bench) as env:
        run(*gradle, ":scala:classes", cwd=project, env=env)
        [daemon] = [pid for pid in marked(env) if b"GradleDaemon" in Path(f"/proc/{pid}/cmdline").read_bytes()]
        write(project, {"scala/src/main/scala/Slow.scala": source("scala", SLOW)})
        with bench.start(bench.watch("--cure", "--pid", str(daemon))) as watch:
            watch.wait_for("watching process")
            run(*gradle, ":scala:classes", cwd=project, env=env)
            watch.process.send_signal(signal.SIGINT)
            expect_match("watching a Gradle worker", watch.finish())
            expect_match(CURED.format("Scala"), watch.text())


def warm_sbt(bench: Bench) -> None:
    """sbt's thin client reaches the server through a Unix socket."""
    project, _ = sbt_project(bench)
    launcher = fetch("sbt") / "share/sbt/bin"
    with own_daemons(bench) as env, tempfile.TemporaryDirectory() as sockets:
        env |= {"SBT_GLOBAL_SERVER_DIR": sockets}
        client: Command = [java(), *SHORT_RUN, *SBT_OPTIONS, "-jar", launcher / "sbt-launch.jar", "--client", f"--sbt-script={launcher}/sbt"]
        cures_warm(bench, "an sbt server", [*client, "core/compile"], project / "core/src/main/scala/Slow.scala", project, env)


def warm_bloop(bench: Bench) -> None:
    project, compiler = bench.folder(), jars(f"scala-{SCALA}").split(":")
    scala = {"organization": "org.scala-lang", "name": "scala-compiler", "version": SCALA, "options": [], "jars": compiler}
    paths = {"directory": str(project), "sources": [f"{project}/src"], "out": f"{project}/out", "classesDir": f"{project}/out/classes"}
    core = {"name": "core", "dependencies": [], "classpath": compiler, "scala": scala, **paths}
    write(project, {".bloop/core.json": json.dumps({"version": "1.4.0", "project": core}), "src/Slow.scala": source("scala")})
    # Two of Bloop's jars are called io, and only one of them is kept under that name.
    class_path = jars(f"maven-ch.epfl.scala:bloop-frontend_2.12:{BLOOP}") + ":" + jars("jar-org.scala-sbt:io_2.12:1.10.4")
    # A Unix socket's path must be short.
    with tempfile.TemporaryDirectory() as sockets:
        server: Command = [java(), *SHORT_RUN, "-Xss16m", "-cp", class_path, "bloop.BloopServer", f"daemon:{sockets}"]
        with bench.start(server) as bloop:
            bloop.wait_for("started on")
            client: Command = [sys.executable, Path(__file__).with_name("nailgun.py"), f"{sockets}/socket", "compile", "core"]
            cures_warm(bench, "a Bloop server", client, project / "src/Slow.scala", project, {})


CHECKS: list[Check] = [sbt_recipe, warm_gradle, warm_sbt, warm_bloop]
