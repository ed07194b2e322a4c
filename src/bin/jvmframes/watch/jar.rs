//! The agent's jar, made from the classes that `agent/build` compiles.

use std::error::Error;
use std::fs::{self, DirBuilder};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rawzip::ZipArchiveWriter;
use tempfile::NamedTempFile;

macro_rules! classes {
    ($($name:ident)*) => {
        &[$((
            concat!("jvmframes/agent/", stringify!($name), ".class"),
            include_bytes!(concat!(
                "../../../../agent/classes/jvmframes/agent/", stringify!($name), ".class"
            )),
        )),*]
    };
}

const CLASSES: &[(&str, &[u8])] = classes! {
    AdoptedRuns Agent AnalyzerCure AnalyzerRun Attach ClassCopy Clock ConstantPool Cost DraftClass
    Failures Hooks Json Ledger LiveFrames MethodId Obstacle Patcher Place Reflect Run RunStack
    Session Sessions StandaloneSession Sweeps Transformer WatchSession Work WriterCure WriterRun
};

/// The longest line of a manifest, in bytes.
const MANIFEST_WIDTH: usize = 72;

/// A jar that is to be called `file_name`. With `settings` it needs no argument.
pub fn build(file_name: &str, settings: Option<&str>) -> Result<Vec<u8>, Box<dyn Error>> {
    let manifest = manifest(file_name);
    let entries = [("META-INF/MANIFEST.MF", manifest.as_bytes())]
        .into_iter()
        .chain(settings.map(|text| ("jvmframes/agent/settings", text.as_bytes())))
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
    create_private_folder(folder)?;
    let mut hasher = DefaultHasher::new();
    (CLASSES, manifest("")).hash(&mut hasher);
    let name = format!("agent-{:016x}.jar", hasher.finish());
    let (bytes, path) = (build(&name, None)?, folder.join(name));
    if !fs::read(&path).is_ok_and(|old| old == bytes) {
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(&bytes)?;
        file.persist(&path)?;
    }
    Ok(path)
}

pub(super) fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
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
        assert_eq!(compiled, CLASSES.iter().map(|(name, _)| *name).collect::<Vec<_>>());
    }
}
