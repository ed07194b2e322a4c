"""The checks that `watch` harms no JVM, finds those that work for a build, and owns up to what it missed."""
import os
import shlex
import shutil
import signal
from pathlib import Path

from ..fetch import fetch
from ..jvm import SHORT_RUN
from ..process import Command, run
from .support import Bench, Check, expect_match, java

ALL_CLEAR = "ASM was not the problem"
# It would keep the writer busy for about half a minute.
STUCK = "writer:1500"
CURED = "cured: demo.Steps.written"


def shell(command: Command) -> str:
    return shlex.join(map(str, command))


def refusals(bench: Bench) -> None:
    """A JVM that cannot be attached to is left running, and says nothing."""
    folder = bench.folder()

    def refuses(options: Command, message: str, jdk: int | None = None) -> None:
        with bench.start(bench.tool("9.4", "await:never", options=options, jdk=jdk), cwd=folder) as jvm:
            jvm.wait_for("waiting")
            Path(f"/tmp/.java_pid{jvm.process.pid}").unlink(missing_ok=True)
            (folder / "gone").unlink(missing_ok=True)
            expect_match(message, run(*bench.watch("--pid", str(jvm.process.pid)), status=2).stderr)
            assert jvm.process.poll() is None and jvm.text() == "waiting\n"

    (folder / "options").write_text("-XX:+DisableAttachMechanism\n")
    refuses(["@options"], "attaching is disabled")
    (folder / "gone").write_text("-Xrs\n")
    refuses(["@gone"], "could end it")
    for jdk in [] if bench.quick else [8, None, 25]:
        refuses(["-Xrs"], "could end it", jdk)
        refuses(["-XX:+DisableAttachMechanism"], "attaching is disabled", jdk)

    # With -Xrs the socket is there from the start, so no signal is needed.
    with bench.start(bench.tool("9.4", "await:never", options=["-Xrs"])) as jvm:
        jvm.wait_for("waiting")
        with bench.start(bench.watch("--pid", str(jvm.process.pid))) as watch:
            watch.wait_for("watching process")
            watch.process.send_signal(signal.SIGINT)
            expect_match("the JVM was idle", watch.finish())
        assert jvm.process.poll() is None


def archives(bench: Bench) -> None:
    """A JVM writes its class archive whoever starts it, and the archive is of use afterwards."""
    folder = bench.folder()
    run("jar", "cf", folder / "tool.jar", "-C", bench.tool_classes, ".")
    archive = folder / "classes.jsa"
    program = ["-cp", "tool.jar", "Build", "spin", "0"]
    for jdk in [None] if bench.quick else [None, 25]:
        dump: Command = [java(jdk), *SHORT_RUN, "-XX:ArchiveClassesAtExit=classes.jsa", *program]
        (folder / "options").write_text(shell(dump[1:]))
        (folder / "train").write_text(f"#!/bin/sh\n{shell(dump)}\n")
        (folder / "train").chmod(0o755)
        # The parent's own command line does not tell what its child will do.
        parent = bench.build("run", ".", "sh", "train", jdk=jdk)
        commands: list[Command] = [["./train"], parent, dump, [java(jdk), "@options"]]
        for command in commands[:2] if bench.quick else commands:
            archive.unlink(missing_ok=True)
            run(*bench.watch("--", *command), cwd=folder)
            use: Command = [java(jdk), *SHORT_RUN, "-Xshare:on", "-XX:SharedArchiveFile=classes.jsa", *program]
            run(*use, cwd=folder)
        assert not run(*bench.watch("--", *use), cwd=folder).stdout

    script = f"{shell(dump)} && {shell(bench.tool('9.4', STUCK))}"
    said = run(*bench.watch("--cure", "--", "sh", "-c", script), cwd=folder).stderr
    expect_match("cannot start with an agent, so the command starts without it", said)
    expect_match(CURED, said)
    if not bench.quick:
        run(*bench.watch("--", java(25), "-XX:AOTCacheOutput=cache.aot", *program), cwd=folder)
        assert (folder / "cache.aot").exists()
        cached: Command = [java(25), "-XX:AOTCache=cache.aot", "-XX:AOTMode=on", "-cp", f"tool.jar:{fetch('asm-9.4')}/*"]
        result = run(*bench.watch("--cure", "--", *cached, "Tool", STUCK), cwd=folder)
        assert CURED in result.stderr and result.stdout.startswith(STUCK), result
        jlink = Path(shutil.which("jlink") or "")
        run(*bench.watch("--", jlink, "--add-modules", "java.base", "--output", "image"), cwd=folder)
        run(*bench.watch("--", "image/bin/java", "-version"), cwd=folder)
        run(*bench.watch("--", *bench.build("run", ".", "image/bin/java", "-version")), cwd=folder)


def strangers(bench: Bench) -> None:
    """A JVM starts as another user or without the agent's folder, and what is not watched gets no all-clear."""
    folder = bench.folder()
    shutil.copytree(bench.tool_classes, folder, dirs_exist_ok=True)
    folder.chmod(0o755)
    healthy = shell(bench.tool("9.4", "writer:10"))
    root = [] if os.geteuid() == 0 else ["sudo", "-nE"]
    nobody = [*root, "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    spin = ["java", *SHORT_RUN, "-cp", ".", "Build", "spin", "1700"]
    bench.scratch.chmod(0o711)
    for command, reason in [(nobody, "belongs to another user"), (["env", "-u", "JAVA_TOOL_OPTIONS"], "watch --cure .*--pid")]:
        said = run(*bench.watch("--cure", "--", "sh", "-c", f"{healthy} && {shell(command + spin)}"), cwd=folder).stderr
        expect_match(f"not watched: a JVM .*{reason}", said)
        assert ALL_CLEAR not in said, said

    home = bench.folder()
    said = run(bench.binary, "watch", "--agent-dir", home, "--", "sh", "-c", f"{healthy} && rm -r '{home}' && {healthy}").stderr
    assert "reports were lost" in said and ALL_CLEAR not in said, said


def hard_places(bench: Bench) -> None:
    """With no room for its reports the agent still cures, and `watch` knows. No locale hides a folder from it."""
    no_room = ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh"]
    command = bench.tool("9.4", STUCK, options=["-XX:-UsePerfData"])
    said = run(*bench.watch("--cure", "--", *no_room, *command)).stderr
    assert "reports were lost" in said and ALL_CLEAR not in said, said

    folder = bench.folder() / "é=ü"
    folder.mkdir()
    binary = shutil.copy(bench.binary, folder)
    for jdk in [None] if bench.quick else [8, None, 25]:
        command = [binary, "watch", "--cure", "--agent-dir", folder, "--", *bench.tool("9.4", "writer:300", jdk=jdk)]
        expect_match(CURED, run(*command, env={"LC_ALL": "C"}).stderr)


def outliving(bench: Bench) -> None:
    """A JVM that outlives `watch` goes on without a word, and keeps the agent from those that it starts later."""
    folder = bench.folder()
    jobs = ["writer:100", "await:go", "analyzer:100", "spawn:writer:100"]
    script = '{ "$@" && echo done; } > out 2>&1 & until grep -qs waiting out; do sleep 0.1; done'
    expect_match("ASM was at work", run(*bench.watch("--cure", "--", "sh", "-c", script, "sh", *bench.tool("9.4", *jobs)), cwd=folder).stderr)
    (folder / "go").touch()
    run("timeout", "300", "sh", "-c", "until grep -q done out; do sleep 0.1; done", cwd=folder)
    picked_up, *lines = (folder / "out").read_text().splitlines()
    assert picked_up.startswith("Picked up")
    assert lines == [*run(*bench.tool("9.4", *jobs), cwd=folder).stdout.splitlines(), "done"], lines


def daemons(bench: Bench) -> None:
    """A warm daemon is cured if the command is its client, and is neither touched nor named if it is not."""
    ours, theirs = bench.folder() / "port", bench.folder() / "port"
    role = ["-Drole=KotlinCompileDaemon"]
    with bench.start(bench.build("serve", ours, options=role)) as daemon, bench.start(bench.build("serve", theirs, options=role)) as other:
        daemon.wait_for("waiting")
        other.wait_for("waiting")
        with bench.start(bench.build("ask", theirs, "writer:3000")):
            said = run(*bench.watch("--cure", "--", *bench.build("ask", ours, STUCK))).stderr
        expect_match(rf"watching a Kotlin daemon \(process {daemon.process.pid}\)", said)
        expect_match(CURED, said)
        assert f"process {other.process.pid}" not in said and other.text() == "waiting\n", said


def workers(bench: Bench) -> None:
    """`--pid` takes in the JVM that a daemon starts."""
    gate = bench.folder() / "go"
    with bench.start(bench.build("run", gate, *bench.tool("9.4", STUCK))) as daemon:
        daemon.wait_for("waiting")
        with bench.start(bench.watch("--cure", "--pid", str(daemon.process.pid))) as watch:
            watch.wait_for("watching process")
            gate.touch()
            expect_match(CURED, watch.finish())


CHECKS: list[Check] = [refusals, archives, strangers, hard_places, outliving, daemons, workers]
