"""A client of the Build Server Protocol that keeps diagnostics as an editor does."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ..product import Json
from .launcher import Sbt

# Statuses of a compile, and severities of a diagnostic.
OK, FAILED = 1, 2
ERROR, WARNING = 1, 2
# In seconds. It only ends a hang.
PATIENCE = 900


class Client:
    def __init__(self, to_server: IO[bytes], from_server: IO[bytes], project: Path) -> None:
        self.to_server, self.from_server = to_server, from_server
        self.last_id = 0
        self.shown: dict[str, list[Json]] = {}
        self.request(
            "build/initialize",
            {
                "displayName": "test",
                "version": "1",
                "bspVersion": "2.1.0",
                "rootUri": project.as_uri(),
                "capabilities": {"languageIds": ["scala", "java"]},
            },
        )
        self.send({"method": "build/initialized", "params": {}})
        targets = self.request("workspace/buildTargets", {})["targets"]
        self.target = next(target["id"] for target in targets if target["id"]["uri"].endswith("/Compile"))

    def compile(self) -> int:
        return int(self.request("buildTarget/compile", {"targets": [self.target]})["statusCode"])

    def diagnostics(self, source: Path, severity: int) -> list[Json]:
        return [each for each in self.shown.get(source.as_uri(), []) if each["severity"] == severity]

    def request(self, method: str, parameters: Json) -> Json:
        self.last_id += 1
        self.send({"id": str(self.last_id), "method": method, "params": parameters})
        while (message := self.receive()).get("id") != str(self.last_id):
            if message.get("method") == "build/publishDiagnostics":
                self.show(message["params"])
        if "error" in message:
            sys.exit(f"{method} was answered with {message['error']}")
        return dict(message["result"])

    def show(self, published: Json) -> None:
        uri = published["textDocument"]["uri"]
        self.shown[uri] = ([] if published["reset"] else self.shown.get(uri, [])) + published["diagnostics"]

    def send(self, message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.to_server.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.to_server.flush()

    def receive(self) -> Json:
        headers = dict(line.split(b":", 1) for line in iter(lambda: self.from_server.readline().strip(), b""))
        if not headers:
            sys.exit("the build server has hung up")
        return dict(json.loads(self.from_server.read(int(headers[b"Content-Length"]))))


@contextmanager
def started(sbt: Sbt, project: Path, *arguments: str, stdout: int | None = None) -> Iterator[subprocess.Popen[bytes]]:
    process = subprocess.Popen(
        sbt.command(*arguments), cwd=project, env=sbt.environment, stdin=subprocess.PIPE, stdout=stdout
    )
    watchdog = threading.Timer(PATIENCE, process.kill)
    watchdog.start()
    try:
        yield process
    finally:
        process.terminate()
        process.wait()
        watchdog.cancel()


@contextmanager
def connect(sbt: Sbt, project: Path) -> Iterator[Client]:
    """Talks to `sbt -bsp`. The server is started first, as one that `sbt -bsp` starts would outlive the test."""
    with started(sbt, project, "-Dsbt.server.autostart=true", "-Dsbt.server.forcestart=true", "shell") as server:
        while not (project / "project/target/active.json").exists():
            if server.poll() is not None:
                sys.exit("the build server did not start")
            time.sleep(0.2)
        with started(sbt, project, "-bsp", stdout=subprocess.PIPE) as bridge:
            assert bridge.stdin and bridge.stdout
            yield Client(bridge.stdin, bridge.stdout, project)
