"""The checks of the Maven plugin."""

import re
import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path

from ..fetch import fetch
from ..process import expect
from ..sbt.launcher import trust_store
from . import sources, stories
from .build import GROOVY, KOTLIN, SCALA, Site, advice, lacks, says
from .maven import LOCAL_REPOSITORY, Maven, dependency, plugin

SCALA_PLUGIN, SCALA_LIBRARY = "net.alchim31.maven:scala-maven-plugin:4.9.2", dependency(f"org.scala-lang:scala-library:{SCALA}")


def new_project(site: Site) -> None:
    stories.new_project(Maven(site))


def multi_module(site: Site) -> None:
    stories.multi_module(Maven(site))


def oldest(site: Site) -> None:
    """Maven 3.6.3 on Java 8."""
    build = Maven(site, fetch("conda-maven=3.6.3") / "bin/mvn")
    build.environment["JAVA_HOME"] = str(fetch("jdk-8"))
    build.environment["MAVEN_OPTS"] += f" -Djavax.net.ssl.trustStore={trust_store()}"
    stories.new_project(build)


def real_project(site: Site) -> None:
    """Apache Commons CLI as it was released, whose parent POM runs JaCoCo."""
    build, release = Maven(site, fetch("conda-maven=3.9.16") / "bin/mvn"), "commons-cli:commons-cli:1.9.0"
    for classifier, folder in [("sources", "src/main/java"), ("test-sources", "src/test/java")]:
        with zipfile.ZipFile(next(fetch(f"jar-{release}:jar:{classifier}").iterdir())) as jar:
            jar.extractall(build.root / folder, [name for name in jar.namelist() if name.endswith(".java")])
            jar.extractall(build.root / folder.replace("java", "resources"), [it for it in jar.namelist() if it.endswith(".file")])
    shutil.copy(next(fetch(f"jar-{release}:pom").iterdir()), build.root / "pom.xml")
    repositories, entry = re.findall(r"(?s)(.*)<build>\s*<plugins>(.*)</plugins>", build.block("pluginRepositories"))[0]
    build.replace("pom.xml", "<build>", repositories + "<build>")
    jacoco = "<plugin><groupId>org.jacoco</groupId><artifactId>jacoco-maven-plugin</artifactId>"
    # The first list of plugins that is not one of defaults.
    text = (build.root / "pom.xml").read_text()
    start = text.index("<plugins>", max(text.find("</pluginManagement>"), text.index("<build>"))) + len("<plugins>")
    entry += f"{jacoco}<configuration><!--jacoco-maven-plugin--></configuration></plugin>"
    build.write("", {"pom.xml": text[:start] + entry + text[start:]})
    # The added sources have no licence header, and would lower the coverage that `verify` demands.
    build.verify = ("package", "jacoco:report", "-Drat.skip")
    says(build.run(*build.verify), r"Found jacoco@[\d.]+ Passed: 0 errors, 0 warnings and 0 notes", r"Tests run: \d{3}")
    failure = stories.fails_on_the_method(build, "")
    build.replace("src/test/java/demo/CoveredTest.java", "org.junit.Test", "org.junit.jupiter.api.Test")
    build.replace("src/test/java/demo/CoveredTest.java", "org.junit.Assert", "org.junit.jupiter.api.Assertions")
    stories.follows_the_exclude(build, "", failure)
    stories.follows_the_cure(build, "", failure)


def dependencies(site: Site) -> None:
    build = Maven(site)
    build.create(["library", "app"])
    stories.dependencies(build, dependency("demo:library:1") + "</dependencies>", "</dependencies>", Path("app/pom.xml"))


def no_tool(site: Site) -> None:
    build = Maven(site)
    build.create(["healthy", "app"])
    build.write("healthy", sources.healthy())
    build.replace("pom.xml", "<goal>prepare-agent</goal>", "")
    stories.explains_a_costly_method(build, "app")


def without_the_binary(site: Site) -> None:
    build = Maven(site)
    build.create([])
    build.write("", sources.healthy())
    build.run(*build.check)
    shutil.rmtree(LOCAL_REPOSITORY / "jvmframes/jvmframes")
    says(build.run("--offline", *build.check, status=1), "Maven is offline, and has not yet downloaded the binary .* Build once online")
    says(build.run("-Dos.arch=riscv64", *build.check, status=1), "no jvmframes binary for linux-riscv64.*-Djvmframes.binary=")
    says(build.run("-Djvmframes.binary=jvmframes", *build.check, status=1), "jvmframes is not on the PATH")
    says(build.run("--offline", f"-Djvmframes.binary={site.binary}", *build.check), "Passed")
    build.run(*build.check)
    says(build.run("--offline", *build.check), "Passed")


def other_tools(site: Site) -> None:
    build = Maven(site)
    build.create(["app"])
    build.write("app", sources.covered() | sources.covered_test())
    kover = plugin("org.jetbrains.kotlinx:kover-maven-plugin:0.9.1", "instrumentation")
    relocation = "<relocations><relocation><pattern>demo</pattern></relocation></relocations>"
    others = plugin("org.pitest:pitest-maven:1.20.7") + plugin("org.apache.maven.plugins:maven-shade-plugin:3.6.2", "shade", relocation)
    build.module("app", kover + others)
    failure = build.run("-Djacoco.skip", *build.check, status=1)
    says(failure, "Found kover@0.9.1, pit@1.20.7, shade@3.6.2")
    lacks(failure, "JaCoCo will", "WARNING")
    says(build.run("jvmframes:explain", "-pl", ":app", "-Djvmframes.method=Covered.pick"), r"demo.Covered.pick\(int\)", "JaCoCo")
    errors = build.root / "app/target/kover/coverage-error.log"
    build.run("-Djacoco.skip", "-Djvmframes.skip", "test")
    says(errors.read_text(), "MethodTooLargeException")
    errors.unlink()
    with build.trial():
        build.paste("", build.block("<goal>prepare-agent"))
        says(build.run("-Djacoco.skip", "-DskipPitest", "test"), r"kover@0.9.1 \(with the cure\)")
        expect(not errors.exists(), "with the cure, Kover takes the class")
    for tool, artifact in [("kover", "kover-maven-plugin"), ("pit", "pitest-maven")]:
        build.replace("app/pom.xml", f"<!--{artifact}-->", advice(failure, f"To keep the class from {tool}, .* of {artifact}"))
    build.run("-Djacoco.skip", "test")
    expect(not errors.exists(), "Kover skips the class")


def own_argument_line(site: Site) -> None:
    """JaCoCo's option reaches Surefire by a property of the user's choice, and its execution has excludes already."""
    build = Maven(site)
    build.create([])
    own = "<configuration><propertyName>coverage</propertyName><excludes><exclude>other.*</exclude></excludes></configuration>"
    build.replace("pom.xml", "<goal>report</goal></goals>", f"<goal>report</goal></goals>{own}")
    surefire = plugin("org.apache.maven.plugins:maven-surefire-plugin:3.2.5", configuration="<argLine>@{coverage} -Xmx200m</argLine>")
    build.replace("pom.xml", "</plugins>", surefire + "</plugins>")
    failure = stories.fails_on_the_method(build, "")
    stories.follows_the_cure(build, "", failure)
    lines = advice(failure, 'add this to the <excludes> of the execution "default" of jacoco-maven-plugin')
    build.replace("pom.xml", "</excludes>", lines + "</excludes>")
    lacks(build.run(*build.verify), stories.FINDING, stories.REFUSAL)


def offline_instrumenting(site: Site) -> None:
    build = Maven(site)
    build.create([])
    build.write("", sources.covered())
    build.replace("pom.xml", "<goal>prepare-agent</goal>", "<goal>instrument</goal>")
    failure = build.run(*build.check, status=1)
    says(build.run("-Djvmframes.skip", *build.check, status=1), "Unable to instrument")
    build.paste("", advice(failure, stories.EXCLUDE))
    build.run("clean", *build.check)


def compilers(site: Site) -> None:
    """Each is found and cured: Groovy and one Scala in Maven's JVM, Kotlin and the other Scala in their own."""
    build = Maven(site)
    build.create(["scala", "forked", "kotlin", "groovy"])
    build.paste("", build.block("<goal>prepare-agent"))
    build.environment["MAVEN_OPTS"] += f" -Dkotlin.daemon.options=runFilesPath={site.scratch / 'kotlin-of-maven'}"
    build.module("scala", plugin(SCALA_PLUGIN, "compile"), SCALA_LIBRARY)
    build.module("forked", plugin(SCALA_PLUGIN, "compile", "<jvmArgs><jvmArg>-XX:TieredStopAtLevel=1</jvmArg></jvmArgs>"), SCALA_LIBRARY)
    kotlin = plugin(f"org.jetbrains.kotlin:kotlin-maven-plugin:{KOTLIN}", "compile", "<sourceDirs>src/main/kotlin</sourceDirs>")
    build.module("kotlin", kotlin, dependency(f"org.jetbrains.kotlin:kotlin-stdlib:{KOTLIN}"))
    groovy = plugin("org.codehaus.gmavenplus:gmavenplus-plugin:4.2.1", "compile")
    build.module("groovy", groovy, dependency(f"org.apache.groovy:groovy:{GROOVY}"))
    [line] = re.findall(r"The cure does not reach scalac.*(<jvmArg>.*)", build.run("initialize"))
    build.replace("forked/pom.xml", "</jvmArgs>", line + "</jvmArgs>")
    for module, language, tool in [
        ("scala", "scala", f"scalac@{SCALA}"),
        ("forked", "scala", f"scalac@{SCALA}"),
        ("kotlin", "kotlin", f"kotlinc@{KOTLIN}"),
        ("groovy", "groovy", f"groovyc@{GROOVY}"),
    ]:
        build.write(module, sources.slow(language))
        says(build.run("-pl", module, *build.check) + build.kotlin_logs(), rf"{tool} \(with the cure\)", f"cured Slow{language.title()}")


def scala_stays_incremental(site: Site) -> None:
    build = Maven(site)
    build.create(["app"])
    build.module("app", plugin(SCALA_PLUGIN, "compile"), SCALA_LIBRARY)
    build.write("app", sources.covered_scala())
    build.paste("", build.block("<goal>fix"))
    build.paste("", re.findall("unless you add (<goal>.*</goal>)", build.run(*build.check))[0])
    fixed = build.root / "app" / build.classes / "Wide$.class"
    time = fixed.stat().st_mtime_ns // 10**6
    lacks(build.run(*build.check), "compiling 1 Scala source")
    expect(b"sum$part" in fixed.read_bytes() and fixed.stat().st_mtime_ns // 10**6 == time, "the class is fixed, and no newer")


QUICK = [multi_module]
CHECKS: list[Callable[[Site], None]] = [
    new_project, multi_module, real_project, dependencies, no_tool, without_the_binary, other_tools, own_argument_line,
    offline_instrumenting, compilers, scala_stays_incremental, oldest,
]
