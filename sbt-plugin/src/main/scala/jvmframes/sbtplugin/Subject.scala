package jvmframes.sbtplugin

import sbt._

/** One configuration of one project. All paths are absolute, and only `config` has to exist. */
private[sbtplugin] final case class Subject(
    name: String,
    classDirectory: File,
    resourceDirectories: Seq[File],
    sourceDirectories: Seq[File],
    sources: Seq[File],
    compilerFlags: Seq[String],
    extraTools: Seq[String],
    inlineFrom: Seq[File],
    config: Option[File],
    baseline: File,
) {

  /** Where an earlier release kept the Java findings of a mixed project. An update moves them to `baseline`. */
  def formerBaseline: File = file(baseline.getPath.stripSuffix(".json") + "-java.json")

  /** Leaves out resources, which sbt copies beside the compiler's output once something runs or packages it. */
  def classFiles(): Seq[File] =
    Path
      .selectSubpaths(classDirectory, "*.class")
      .collect { case (file, path) if file.isFile && !resourceDirectories.exists(dir => (dir / path).exists) => file }
      .toVector
      .sorted
}
