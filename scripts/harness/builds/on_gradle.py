"""The checks of the Gradle plugin. Every build has the configuration cache on, and fails on a deprecation."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from ..fetch import fetch
from ..paths import CACHE, ROOT
from ..process import expect, run
from ..release import VERSION
from . import sources, stories
from .build import GROOVY, KOTLIN, SCALA, Site, advice, says
from .gradle import Gradle

SCALA_LIBRARY = f'dependencies {{ implementation("org.scala-lang:scala-library:{SCALA}") }}\n'


def new_project(site: Site) -> None:
    stories.new_project(Gradle(site))


def multi_module(site: Site) -> None:
    stories.multi_module(Gradle(site, suffix=""))


def oldest(site: Site) -> None:
    """Gradle 7.4 on Java 8."""
    build = Gradle(site, suffix="", version="7.4.2")
    build.environment["JAVA_HOME"] = str(fetch("jdk-8"))
    stories.new_project(build)


def real_project(site: Site, checkout: Path) -> None:
    """A copy of a single project that has a build.gradle for Gradle 8, with JaCoCo and JUnit 4."""
    build = Gradle(site, suffix="", version="8.11.1")
    shutil.copytree(checkout, build.root, dirs_exist_ok=True)
    build.options.remove("--warning-mode=fail")
    settings = build.root / build.settings
    settings.write_text(build.block("pluginManagement") + (settings.read_text() if settings.exists() else ""))
    script = build.root / build.script
    script.write_text(build.block('id("jvmframes")') + script.read_text() + "\njacocoTestReport.reports.xml.required = true\n")
    says(build.run(*build.verify), r"Found jacoco@[\d.]+ Passed")
    stories.all_remedies(build, "")


def dependencies(site: Site) -> None:
    build = Gradle(site, suffix="")
    build.create(["library", "app"])
    stories.dependencies(build, 'dependencies { implementation(project(":library"));', "dependencies {", Path("app", build.script))


def no_tool(site: Site) -> None:
    """The projects are isolated, which is stricter than the configuration cache."""
    build = Gradle(site, suffix="")
    build.options.append("-Dorg.gradle.unsafe.isolated-projects=true")
    build.create(["healthy", "app"])
    build.write("healthy", sources.healthy())
    build.paste("healthy", "jvmframes { cure = true; fix = true }")
    build.paste("app", "test { jacoco.enabled = false }")
    stories.explains_a_costly_method(build, "app")


def up_to_date(site: Site) -> None:
    """A check runs again when something that it reads has changed, and only then."""
    build = Gradle(site, suffix="")
    build.create([])
    build.write("", sources.covered() | {"jvmframes.toml": '[rules]\ntool-failure = "warning"\n'})
    says(build.run(*build.check), r"warning\[tool-failure\]")
    build.expect_no_compile(build.run(*build.check))
    says(build.run("--no-configuration-cache", *build.check), ":jvmframesCheck UP-TO-DATE")
    (build.root / "jvmframes.toml").unlink()
    says(build.run(*build.check, status=1), "Reusing configuration cache", stories.FINDING)
    says(build.run("jacocoTestReport", status=1), stories.FINDING)
    says(build.run("jvmframesExplain", "--method", "Covered.pick"), r"demo.Covered.pick\(int\)", "JaCoCo")
    # The task fixes the classes for one run, and the build cache keeps them apart from the others.
    says(build.run("--build-cache", "jvmframesFix", *build.check), "fix split ")
    build.expect_no_compile(build.run("--build-cache", "jvmframesFix", *build.check))
    says(build.run("--build-cache", *build.check, status=1), stories.FINDING)
    says(build.run("--build-cache", "jvmframesFix", *build.check), ":compileJava FROM-CACHE")


def convention_plugin(site: Site) -> None:
    """The plugin comes from buildSrc, and the classes from a task of the user's choice, as in an Android build."""
    build = Gradle(site, suffix="")
    logic = f"""plugins {{ id 'groovy-gradle-plugin' }}
        repositories {{ maven {{ url = uri('{site.repository.as_uri()}') }} }}
        dependencies {{ implementation 'jvmframes:jvmframes-gradle-plugin:{VERSION}' }}"""
    build.write("buildSrc", {"build.gradle": logic, "src/main/groovy/checked.gradle": "plugins { id 'jvmframes' }"})
    script = "plugins { id 'checked'; id 'java-base' }\nsourceSets { debug { java.srcDir 'src/main/java' } }\n"
    script += build.block("compileDebugKotlin").replace("Kotlin", "Java")
    build.write("", {build.settings: "rootProject.name = 'app'", build.script: script} | sources.covered())
    says(build.run("check", status=1), stories.FINDING)


def without_the_binary(site: Site) -> None:
    build = Gradle(site, suffix="")
    build.create([])
    build.write("", sources.healthy())
    build.run(*build.check)
    shutil.rmtree(CACHE / "gradle-home/caches/jvmframes")
    says(build.run("--offline", "--rerun-tasks", *build.check), "Passed")
    says(build.run("-Pjvmframes.binary=jvmframes", *build.check, status=1), "jvmframes is not on the PATH")
    says(build.run(f"-Pjvmframes.binary={site.binary}", *build.check), "Passed")
    # Gradle itself would not start on a processor that it does not know, so the plugin is published for another one.
    other = site.scratch / "other platform"
    shutil.copytree(site.repository / "jvmframes", other / "jvmframes", ignore=shutil.ignore_patterns("*.exe", "*.md5", "*.sha*"))
    run(sys.executable, ROOT / "gradle-plugin/publish", other)
    build.replace(build.settings, site.repository.as_uri(), other.as_uri())
    says(build.run(*build.check, status=1), "has no jvmframes binary for linux-.*jvmframes.binary=")
    build.run("classes")


def other_tools(site: Site) -> None:
    for suffix in (".kts", ""):
        build = Gradle(site, suffix)
        # These plugins have deprecations of their own.
        build.options.remove("--warning-mode=fail")
        build.create([])
        plugins = 'id("org.jetbrains.kotlinx.kover") version "0.9.11"\nid("com.gradleup.shadow") version "9.3.1"\n'
        plugins += f'id("org.jetbrains.kotlin.jvm") version "{KOTLIN}"'
        build.module("", plugins, 'tasks.shadowJar { relocate("demo", "moved") }')
        build.paste("", 'tasks.test { configure<JacocoTaskExtension> { isEnabled = false } }' if suffix else "test.jacoco.enabled = false")
        build.write("", sources.covered("Cov$ered"))
        failure = build.run(*build.check, status=1)
        says(failure, f"Found kotlinc@{KOTLIN}, kover@0.9.11, shadow@9.3.1")
        with build.trial():
            build.paste("", "kover { disable() }")
            says(build.run(*build.check), f"Found kotlinc@{KOTLIN}, shadow@9.3.1")
        with build.trial():
            build.paste("", 'kover { useJacoco("0.8.12") }')
            says(build.run(*build.check, status=1), "jacoco@0.8.12", "excludedClasses")
        build.paste("", advice(failure, "To keep the class from kover"))
        build.run(*build.check)


def pit(site: Site) -> None:
    """The release of PIT's plugin that Maven Central has needs a Gradle before 9."""
    build = Gradle(site, suffix="", version="7.4.2")
    build.create([])
    module = "info.solidsoft.gradle.pitest:gradle-pitest-plugin:1.15.0"
    build.replace(build.script, "plugins {", f"buildscript {{ dependencies {{ classpath '{module}' }} }}\nplugins {{")
    build.paste("", "apply plugin: 'info.solidsoft.pitest'\npitest { pitestVersion = '1.20.7' }\ntest.jacoco.enabled = false")
    build.write("", sources.covered())
    failure = build.run(*build.check, status=1)
    says(failure, "Found pit@1.20.7")
    with build.trial():
        build.paste("", "group = 'other'")
        build.run(*build.check)
    build.paste("", advice(failure, "To keep the class from pit"))
    build.run(*build.check)


def compilers(site: Site) -> None:
    """Each is found and cured in a JVM of its own, and then Groovy in Gradle's."""
    build = Gradle(site, suffix="")
    build.options.remove("--warning-mode=fail")
    build.options = [option.replace(f"{site.scratch}/kotlin", f"{site.scratch}/cured-kotlin") for option in build.options]
    build.create(["scala", "kotlin", "groovy"])
    cure = build.block("cure = true")
    build.module("scala", 'id("scala")', SCALA_LIBRARY + cure)
    build.module("kotlin", f'id("org.jetbrains.kotlin.jvm") version "{KOTLIN}"', cure)
    build.module("groovy", 'id("groovy")', f'dependencies {{ implementation("org.apache.groovy:groovy:{GROOVY}") }}\n{cure}')
    for language, tool in [("scala", f"scalac@{SCALA}"), ("kotlin", f"kotlinc@{KOTLIN}"), ("groovy", f"groovyc@{GROOVY}")]:
        build.write(language, sources.slow(language))
        says(build.run(f":{language}:jvmframesCheck") + build.kotlin_logs(), rf"{tool} \(with the cure\)", f"cured Slow{language.title()}")
    build.paste("groovy", "compileGroovy.groovyOptions.fork = false")
    says(build.run(":groovy:classes", "--rerun-tasks"), "cured SlowGroovy")


def scala_stays_incremental(site: Site) -> None:
    build = Gradle(site, suffix="")
    build.create([])
    build.module("", 'id("scala")', SCALA_LIBRARY + build.block("fix = true"))
    build.write("", sources.covered_scala() | {f"src/main/scala/{name}.scala": f"object {name}\n" for name in "ABCD"})
    says(build.run(*build.check), "fix split ")
    fixed = build.root / "build/classes/scala/main/Wide$.class"
    # Zinc would write this class too if it compiled the source again.
    time = fixed.with_name("Wide.class").stat().st_mtime_ns
    build.write("", {"src/main/scala/A.scala": "object A { def one = 1 }\n"})
    build.run(*build.check)
    expect(b"sum$part" in fixed.read_bytes() and fixed.with_name("Wide.class").stat().st_mtime_ns == time, "Wide is not compiled again")


QUICK = [multi_module]
CHECKS: list[Callable[[Site], None]] = [
    new_project, multi_module, dependencies, no_tool, up_to_date, convention_plugin, without_the_binary, other_tools, pit,
    compilers, scala_stays_incremental, oldest,
]
