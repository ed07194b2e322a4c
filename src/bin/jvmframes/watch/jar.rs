//! The agent's jar, made from the classes that `agent/build` compiles.

use std::error::Error;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};

use rawzip::ZipArchiveWriter;
use tempfile::NamedTempFile;

use super::folders;

macro_rules! classes {
    ($($name:ident $(. $inner:ident)?)*) => {
        &[$((
            concat!("jvmframes/agent/", stringify!($name), $("$", stringify!($inner),)? ".class"),
            include_bytes!(concat!(
                "../../../../agent/classes/jvmframes/agent/",
                stringify!($name), $("$", stringify!($inner),)? ".class"
            )),
        )),*]
    };
}

const CLASSES: &[(&str, &[u8])] = classes! {
    AdoptedRuns Agent AnalyzerRun Attach ClassCopy Clock ComputeLimits ConstantPool Cost Cure
    DraftClass Failures FlowGraph ForwardJumps History Hooks Json Launches Ledger LiveFrames
    LongMethod MergedTypes MethodId Obstacle OrderDependence Oscillation Overflows OversizedClass
    Patcher PausedAnalyzer PausedAnalyzer.Copy PausedEngine
    PausedEngine.Frames PausedWriter PausedWriter.Copy Place PoolContents
    ProcessBuilderPatch Reflect Run
    Run.Phase RunStack SecondPass Session SessionFolder Sessions SourceMaps SourceMaps.Awaited
    StandaloneSession Tally Transformer Trial WatchSession WeakTopologicalOrder Work WriterRun
};

/// Holds the threshold of a jar that cures by itself, in place of [`DIGITS`].
const SETTINGS: &[(&str, &[u8])] = classes! { JarSettings };
const DIGITS: &[u8; 19] = b"0000000000000000000";

/// The longest line of a manifest, in bytes.
const MANIFEST_WIDTH: usize = 72;

/// A jar that is to be called `file_name`. With a threshold it cures without `watch`.
pub fn build(file_name: &str, cure_after: Option<u64>) -> Result<Vec<u8>, Box<dyn Error>> {
    let (manifest, settings) = (manifest(file_name), cure_after.map(settings_class));
    let entries = [("META-INF/MANIFEST.MF", manifest.as_bytes())]
        .into_iter()
        .chain(settings.as_deref().map(|class| (SETTINGS[0].0, class)))
        .chain(CLASSES.iter().copied());
    let mut archive = ZipArchiveWriter::new(Vec::new());
    for (name, contents) in entries {
        let (mut entry, config) = archive.new_file(name).start()?;
        let mut writer = config.wrap(&mut entry);
        writer.write_all(contents)?;
        let (_, descriptor) = writer.finish()?;
        entry.finish(descriptor)?;
    }
    Ok(archive.finish()?)
}

fn settings_class(cure_after: u64) -> Vec<u8> {
    let mut class = SETTINGS[0].1.to_vec();
    let start = memchr::memmem::find(&class, DIGITS).expect("JarSettings has the digits");
    let digits = format!("{:01$}", cure_after.min(i64::MAX as u64), DIGITS.len());
    class[start..][..DIGITS.len()].copy_from_slice(digits.as_bytes());
    class
}

fn manifest(file_name: &str) -> String {
    let mut manifest = "Manifest-Version: 1.0\n\
        Premain-Class: jvmframes.agent.Agent\n\
        Agent-Class: jvmframes.agent.Agent\n\
        Can-Retransform-Classes: true\n"
        .to_owned();
    // Without this line the agent puts itself on the boot class path, and the JVM prints a warning.
    let line = format!("Boot-Class-Path: {file_name}\n");
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    if line.len() <= MANIFEST_WIDTH && file_name.bytes().all(is_plain) {
        manifest += &line;
    }
    manifest
}

/// Puts the jar in `folder`, where it stays: a daemon hands its options on to the JVMs that it
/// starts, and a JVM does not start if its agent is gone. Each build of the agent has its own name.
pub fn install(folder: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let mut hasher = DefaultHasher::new();
    (CLASSES, manifest("")).hash(&mut hasher);
    let name = format!("agent-{:016x}.jar", hasher.finish());
    let (bytes, path) = (build(&name, None)?, folder.join(name));
    if !fs::read(&path).is_ok_and(|old| old == bytes) {
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(&bytes)?;
        folders::let_all_read(file.as_file())?;
        file.persist(&path)?;
    }
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_compiled_class_is_in_the_jar() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/agent/classes/jvmframes/agent");
        let mut compiled: Vec<_> = fs::read_dir(folder)
            .unwrap()
            .map(|entry| format!("jvmframes/agent/{}", entry.unwrap().file_name().display()))
            .collect();
        compiled.sort();
        let mut listed: Vec<_> = CLASSES.iter().chain(SETTINGS).map(|(name, _)| *name).collect();
        listed.sort();
        assert_eq!(compiled, listed);
    }
}
