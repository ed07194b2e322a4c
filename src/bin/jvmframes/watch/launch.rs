//! Tells the commands that would not run with an agent in their JVMs' options.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::options::Words;

/// With an agent, a JVM refuses to write a class archive, or writes one that no other JVM can use.
pub(super) const WRITES_ARCHIVE: [&str; 8] = [
    "-Xshare:dump",
    "-XX:+DumpSharedSpaces",
    "-XX:ArchiveClassesAtExit",
    "-XX:+AutoCreateSharedArchive",
    "-XX:+RecordDynamicDumpInfo",
    "-XX:AOTCacheOutput",
    "-XX:AOTMode=record",
    "-XX:AOTMode=create",
];
/// A JVM that starts with an agent may reject its archive, with errors on standard output or by not
/// starting. Attaching to it later does no harm.
pub(super) const READS_ARCHIVE: [&str; 3] =
    ["-Xshare:on", "-XX:SharedArchiveFile=", "-XX:AOTCache="];

/// Why the command must not be given the agent, if it were run here and in this environment.
pub fn obstacle(command: &[OsString]) -> Option<String> {
    let (program, arguments) = command.split_first()?;
    let program = which::which(program).unwrap_or_else(|_| PathBuf::from(program));
    let words = Words::of_command(&program, arguments);
    if let Some(option) = words.first_of(&WRITES_ARCHIVE).or(words.first_of(&READS_ARCHIVE)) {
        return Some(format!(
            "a JVM with {} cannot start with an agent",
            option.trim_end_matches('=')
        ));
    }
    unfit_runtime(&program).map(str::to_owned)
}

/// A Java runtime describes itself in the file `release`, beside the folder of its programs.
fn unfit_runtime(program: &Path) -> Option<&'static str> {
    let program = fs::canonicalize(program).ok()?;
    let release = fs::read_to_string(program.ancestors().nth(2)?.join("release")).ok()?;
    release.lines().find_map(|line| match line.split_once("=\"")? {
        ("JAVA_VERSION", version) if version.starts_with("1.") && version < "1.8" => {
            Some("the agent needs Java 8")
        }
        ("MODULES", modules) if !modules.contains("java.instrument") => {
            Some("a runtime without the module java.instrument takes no agent")
        }
        _ => None,
    })
}
