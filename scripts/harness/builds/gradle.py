"""A Gradle build."""

from pathlib import Path

from ..fetch import GRADLE, fetch
from ..jvm import SHORT_RUN
from ..paths import CACHE
from ..process import log
from ..sbt.launcher import trust_store
from .build import JACOCO, Build, Site, lacks, says

# Both of Gradle's languages take this.
REST = f"""
dependencies {{ testImplementation("junit:junit:4.13.2") }}
jacoco {{ toolVersion = "{JACOCO}" }}
tasks.jacocoTestReport {{ reports {{ xml.required.set(true); html.required.set(false) }} }}
"""


class Gradle(Build):
    page = "gradle.md"
    classes, jar, report = "build/classes/java/main", "build/libs/*.jar", "build/reports/jacoco/test/jacocoTestReport.xml"
    check, verify = ("jvmframesCheck",), ("build", "jacocoTestReport")

    def __init__(self, site: Site, suffix: str = ".kts", version: str = GRADLE) -> None:
        super().__init__(site)
        self.script, self.settings = f"build.gradle{suffix}", f"settings.gradle{suffix}"
        self.program = fetch(f"conda-gradle={version}") / "bin/gradle"
        self.environment = {**site.environment, "GRADLE_OPTS": " ".join(SHORT_RUN)}
        # With their own folders, the daemons are shared with no other build.
        options = [*SHORT_RUN, "-Xss16m", "-Xmx1g", "-XX:MaxMetaspaceSize=1g", "-XX:ReservedCodeCacheSize=256m"]
        options += [f"-Djavax.net.ssl.trustStore={trust_store()}", f"-Dkotlin.daemon.options=runFilesPath={site.scratch / 'kotlin'}"]
        self.options = [f"-Dorg.gradle.jvmargs={' '.join(options)}", f"-Dorg.gradle.daemon.registry.base={site.scratch / 'daemons'}"]
        self.options += ["--configuration-cache", "--warning-mode=fail", f"-Pkotlin.daemon.jvmargs={' '.join(SHORT_RUN)}"]

    def create(self, modules: list[str]) -> None:
        """Our repository is only among the plugins', and a project that added one of its own would fail."""
        plugins = self.block("pluginManagement").replace("gradlePluginPortal", "mavenCentral")
        mode = "repositoriesMode.set(RepositoriesMode.FAIL_ON_PROJECT_REPOS)"
        rest = f'dependencyResolutionManagement {{\n  {mode}\n  repositories {{ mavenCentral() }}\n}}\nrootProject.name = "app"\n'
        self.write("", {self.settings: plugins + rest + "".join(f'include("{module}")\n' for module in modules)})
        for module in modules or [""]:
            self.module(module)

    def module(self, name: str, plugins: str = "", rest: str = "") -> None:
        # Ours comes first, so it must notice the plugins that are applied later.
        block = self.block('id("jvmframes")').replace("}", f'    id("java")\n    id("jacoco")\n{plugins}\n}}')
        self.write(name, {self.script: block + REST + rest + "\n"})

    def run(self, *arguments: str, status: int = 0) -> str:
        options = [*self.options, "--console=plain", "--gradle-user-home", str(CACHE / "gradle-home")]
        return log(self.program, *options, *arguments, cwd=self.root, env=self.environment, status=status)

    def paste(self, module: str, lines: str) -> None:
        script = Path(module, self.script)
        self.write("", {str(script): f"{(self.root / script).read_text()}\n{lines}\n"})

    def set(self, module: str, setting: str) -> None:
        self.paste(module, "jvmframes {{ {}.set({}) }}".format(*setting.split("=")))

    def expect_no_compile(self, log: str) -> None:
        says(log, "Reusing configuration cache", r":compile\w+ UP-TO-DATE", ":jvmframesCheck UP-TO-DATE")
        lacks(log, r":compile\w+$", ":jvmframesCheck$")
