"""The coordinates of this release, and its places in a Maven repository."""

import tomllib
from pathlib import Path
from xml.sax.saxutils import escape

from .paths import ROOT

PACKAGE = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]
VERSION: str = PACKAGE["version"]
GROUP = "jvmframes"


def place(repository: Path, artifact: str, ending: str) -> Path:
    """The path of one of an artifact's files, in a folder that then exists."""
    folder = repository / GROUP / artifact / VERSION
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{artifact}-{VERSION}{ending}"


def coordinates(artifact: str) -> str:
    return f"<groupId>{GROUP}</groupId><artifactId>{artifact}</artifactId><version>{VERSION}</version>"


def write_pom(repository: Path, artifact: str, packaging: str, dependency: str | None = None) -> None:
    dependencies = f"\n  <dependencies><dependency>{coordinates(dependency)}</dependency></dependencies>" if dependency else ""
    place(repository, artifact, ".pom").write_text(f"""<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  {coordinates(artifact)}
  <packaging>{packaging}</packaging>
  <name>jvmframes</name>
  <description>{escape(PACKAGE["description"])}</description>{dependencies}
</project>
""")
