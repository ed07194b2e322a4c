"""Starts the sbt that scripts/fetch downloads."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..fetch import fetch
from ..paths import ROOT
from ..process import Result, log, run

PLUGIN = ROOT / "sbt-plugin"


def trust_store() -> Path:
    """That of the machine's own Java: a downloaded JDK does not know the certificates added to the machine."""
    settings = log("java", "-XshowSettings:properties", "-version")
    return Path(re.findall(r"java\.home = (.*)", settings)[0]) / "lib/security/cacerts"


class Sbt:
    """sbt on JDK 11, which Scala 2.12.8 needs, with Maven Central and `repositories`, and its own files in `home`.

    A build can add resolvers only if `builds_add_resolvers`. The PATH is the JDK's folder, and then `path`.
    """

    def __init__(
        self,
        home: Path,
        *,
        path: Sequence[str | Path],
        repositories: Sequence[Path] = (),
        builds_add_resolvers: bool = False,
    ) -> None:
        home.mkdir(parents=True)
        added = "".join(f"added-{index}: {folder.as_uri()}\n" for index, folder in enumerate(repositories))
        (home / "repositories").write_text(f"[repositories]\nlocal\n{added}maven-central\n")
        options = [
            "-Xss4m",
            "-Xms1g",
            # Short runs gain nothing from the optimizing JIT, but turning it off also shrinks the code cache.
            "-XX:TieredStopAtLevel=1",
            "-XX:ReservedCodeCacheSize=256m",
            "-XX:+UseSerialGC",
            "-Djvmframes.strict=true",
            "-Dsbt.color=false",
            "-Dsbt.server.autostart=false",
            f"-Dsbt.override.build.repos={str(not builds_add_resolvers).lower()}",
            f"-Dsbt.repository.config={home / 'repositories'}",
            # scripted publishes the plugin, which must not end up in the user's own repository.
            f"-Dsbt.ivy.home={home / 'ivy'}",
            # Otherwise scripted's sbt installs itself and compiles its compiler bridges again.
            f"-Dsbt.boot.directory={Path.home() / '.sbt/boot'}",
            f"-Dsbt.global.zinc={Path.home() / '.sbt/1.0/zinc'}",
            f"-Djavax.net.ssl.trustStore={trust_store()}",
        ]
        jdk, sbt = fetch("jdk-11"), fetch("sbt")
        self.java = jdk / "bin/java"
        self.jar = sbt / "share/sbt/bin/sbt-launch.jar"
        # Through the environment, the options also reach the sbt that scripted starts.
        self.environment = os.environ | {
            "JAVA_HOME": str(jdk),
            "JDK_JAVA_OPTIONS": " ".join(f'"{option}"' for option in options),
            "PATH": os.pathsep.join(map(str, [jdk / "bin", *path])),
        }

    def command(self, *arguments: str) -> list[str | Path]:
        """As with sbt's own script, a `-D` argument is for the JVM."""
        properties = [argument for argument in arguments if argument.startswith("-D")]
        return [self.java, *properties, "-jar", self.jar, *(each for each in arguments if each not in properties)]

    def run(self, folder: Path, *arguments: str, status: int | None = 0, capture: bool = False) -> Result:
        return run(*self.command(*arguments), cwd=folder, env=self.environment, status=status, capture=capture)
