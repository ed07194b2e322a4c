import java.io.{PrintWriter, StringWriter}

import jvmframes.sbtplugin.Internals
import jvmframes.sbtplugin.JvmframesPlugin.autoImport.jvmframesCompilerTools
import sbt.Keys._
import sbt._
import sbt.complete.DefaultParsers.spaceDelimited
import sbt.complete.Parser
import sbt.internal.AppenderSupplier
import sbt.internal.util.{Appender, ConsoleAppender}

/** Commands for the `test` scripts, where an argument with spaces takes double quotes. */
object TestSupport extends AutoPlugin {
  override def trigger: PluginTrigger = allRequirements

  private val log = new StringWriter
  private val recorder = new AppenderSupplier {
    def apply(key: ScopedKey[_]): Seq[Appender] = Seq(ConsoleAppender(new PrintWriter(log, true)))
  }

  override def globalSettings: Seq[Setting[_]] = Seq(
    extraAppenders := recorder,
    commands ++= Seq(
      command("writeRouter") { case (root, Seq(path, cases)) => IO.write(root / path, Shapes.router(cases.toInt)) },
      command("writeCovered") { case (root, Seq(path)) => IO.write(root / path, Shapes.covered) },
      command("writeHuge") { case (root, Seq(path)) => IO.write(root / path, Shapes.huge) },
      command("writeSteps") { case (root, Seq(path, steps)) =>
        IO.write(root / path, Shapes.optionalSteps(file(path).base, steps.toInt))
      },
      // Each line of the file is a method, which sbt must read back from the command that a finding suggests.
      command("suggests") { case (root, Seq(path)) =>
        for (method <- IO.readLines(root / path))
          assert(Parser.parse(s" ${Internals.quoted(method)}", spaceDelimited("<method>")) == Right(Seq(method)), method)
      },
      // compilerTools TOOL...: the value of jvmframesCompilerTools.
      Command("compilerTools")(_ => spaceDelimited("<tool>")) { (state, expected) =>
        val (next, tools) = Project.extract(state).runTask(Compile / jvmframesCompilerTools, state)
        assert(tools == expected, tools)
        next
      },
      command("forgetLog") { case (_, Seq()) => log.getBuffer.setLength(0) },
      // logged TIMES PART...: so many lines have all the parts, in which ROOT stands for the build's folder.
      command("logged") { case (root, times +: parts) =>
        val lines = log.toString.split("\n").filterNot(_.startsWith("[debug]"))
        val found = lines.count(line => parts.forall(part => line.contains(part.replace("ROOT", root.getPath))))
        assert(found == times.toInt, s"$found lines have $parts in:\n${lines.mkString("\n")}")
      },
      command("lastLine") { case (root, Seq(path, expected)) =>
        val lines = IO.readLines(root / path)
        assert(lines.last == expected, s"$path holds $lines")
      },
      command("lineCount") { case (root, Seq(path, expected)) =>
        val lines = IO.readLines(root / path)
        assert(lines.size == expected.toInt, s"$path holds $lines")
      },
    ),
  )

  private def command(name: String)(action: PartialFunction[(File, Seq[String]), Unit]): Command =
    Command(name)(_ => spaceDelimited("<argument>")) { (state, arguments) =>
      action((Project.extract(state).get(ThisBuild / baseDirectory), arguments))
      state
    }
}
