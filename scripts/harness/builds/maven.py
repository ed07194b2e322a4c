"""A Maven build."""

from pathlib import Path

from ..jvm import SHORT_RUN
from ..paths import CACHE
from ..process import log
from .build import JACOCO, Build, Site, lacks, says

# The user's own local repository would keep this build of the release for good. The space tests the agent's quoting.
LOCAL_REPOSITORY = CACHE / "maven repository"
PARENT = "<groupId>demo</groupId><artifactId>parent</artifactId><version>1</version>"


def plugin(coordinates: str, goals: str = "", configuration: str = "") -> str:
    group, artifact, version = coordinates.split(":")
    listed = "".join(f"<goal>{goal}</goal>" for goal in goals.split())
    executions = f"<executions><execution><goals>{listed}</goals></execution></executions>" if goals else ""
    return (
        f"<plugin><groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"
        f"<configuration>{configuration}<!--{artifact}--></configuration>{executions}</plugin>"
    )


def dependency(coordinates: str, scope: str = "compile") -> str:
    template = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version><scope>{}</scope></dependency>"
    return template.format(*coordinates.split(":"), scope)


def pom(contents: str) -> dict[str, str]:
    return {"pom.xml": f"<project><modelVersion>4.0.0</modelVersion>{contents}</project>\n"}


class Maven(Build):
    page, script = "maven.md", "pom.xml"
    classes, jar, report = "target/classes", "target/*.jar", "target/site/jacoco/jacoco.xml"
    check = ("process-classes",)
    verify: tuple[str, ...] = ("verify",)

    def __init__(self, site: Site, program: str | Path = "mvn") -> None:
        super().__init__(site)
        self.program, self.local_repository = program, LOCAL_REPOSITORY
        self.environment = {**site.environment, "MAVEN_OPTS": " ".join(SHORT_RUN)}

    def create(self, modules: list[str]) -> None:
        listed = "".join(f"<module>{module}</module>" for module in modules)
        properties = {"maven.compiler.source": "8", "maven.compiler.target": "8", "project.build.sourceEncoding": "UTF-8"}
        compiler = plugin("org.apache.maven.plugins:maven-compiler-plugin:3.13.0", configuration="<showWarnings>false</showWarnings>")
        jacoco = plugin(f"org.jacoco:jacoco-maven-plugin:{JACOCO}", "prepare-agent report")
        self.write("", pom(
            PARENT
            + (f"<packaging>pom</packaging><modules>{listed}</modules>" if modules else "")
            + f"<properties>{''.join(f'<{name}>{value}</{name}>' for name, value in properties.items())}</properties>"
            + f"<dependencies>{dependency('junit:junit:4.13.2', 'test')}</dependencies>"
            + self.block("pluginRepositories").replace("</plugins>", f"{compiler}{jacoco}</plugins>")
        ))
        for module in modules:
            self.module(module)

    def module(self, name: str, plugins: str = "", dependencies: str = "") -> None:
        contents = f"<dependencies>{dependencies}</dependencies><build><plugins>{plugins}</plugins></build>"
        self.write(name, pom(f"<parent>{PARENT}</parent><artifactId>{name}</artifactId>{contents}"))

    def run(self, *arguments: str, status: int = 0) -> str:
        options = ["-B", "-ntp", "--strict-checksums", f"-Dmaven.repo.local={self.local_repository}"]
        return log(self.program, *options, *arguments, cwd=self.root, env=self.environment, status=status)

    def paste(self, module: str, lines: str) -> None:
        """The parent has the plugins, so the lines go there."""
        before = "<goal>check</goal>" if "<goal>" in lines else "<!--jacoco-maven-plugin-->"
        self.replace("pom.xml", before, lines + before)

    def set(self, module: str, setting: str) -> None:
        name, value = setting.split("=")
        self.replace("pom.xml", "<executions>", f"<configuration><{name}>{value}</{name}></configuration><executions>")

    def expect_no_compile(self, log: str) -> None:
        says(log, "Nothing to compile")
        lacks(log, r"[Cc]ompiling \d+")
