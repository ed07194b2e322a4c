//! Keeps each named method in the user's folder: its figures as JSON, and its code.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::event::{Cost, Engine};
use super::findings::CostId;
use super::folders;
use crate::batch::OVERSIZED_EXTENSION;

/// Well inside any file system's limit.
const MAX_NAME: usize = 100;

pub struct Saver {
    folder: PathBuf,
    json_files: BTreeMap<CostId, PathBuf>,
    code_files: BTreeSet<PathBuf>,
}

impl Saver {
    pub fn new(folder: &Path) -> Result<Self, String> {
        folders::create_private(folder)
            .and_then(|()| NamedTempFile::new_in(folder))
            .map_err(|error| format!("cannot write to {}: {}", folder.display(), error.kind()))?;
        Ok(Self {
            folder: folder.to_owned(),
            json_files: BTreeMap::new(),
            code_files: BTreeSet::new(),
        })
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn has(&self, id: CostId) -> bool {
        self.json_files.contains_key(&id)
    }

    pub(super) fn count(&self) -> u64 {
        self.json_files.len() as u64
    }

    /// Writes the method's figures, over its earlier ones but over no other file.
    pub(super) fn save_figures(&mut self, id: CostId, cost: &Cost) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all((serde_json::to_string_pretty(cost)? + "\n").as_bytes())?;
        if let Some(path) = self.json_files.get(&id) {
            file.persist(path)?;
            return Ok(());
        }
        let stem = stem(cost);
        for number in 1.. {
            let suffix = if number == 1 { String::new() } else { format!("-{number}") };
            let path = self.folder.join(format!("{stem}{suffix}.json"));
            if ["class", OVERSIZED_EXTENSION].iter().any(|it| path.with_extension(it).exists()) {
                continue;
            }
            match file.persist_noclobber(&path) {
                Ok(_) => {
                    self.json_files.insert(id, path);
                    break;
                }
                Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => file = taken.file,
                Err(other) => return Err(other.error),
            }
        }
        Ok(())
    }

    /// Puts the agent's copy of the method beside its figures. A method that is too large for a second time
    /// has changed in between, so its new copy takes the place of our own earlier one.
    pub(super) fn save_code(
        &mut self,
        id: CostId,
        extension: &str,
        copy: &[u8],
    ) -> io::Result<PathBuf> {
        let path = self.json_files.get(&id).ok_or(ErrorKind::NotFound)?.with_extension(extension);
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(copy)?;
        match self.code_files.contains(&path) {
            true => file.persist(&path)?,
            false => file.persist_noclobber(&path)?,
        };
        self.code_files.insert(path.clone());
        Ok(path)
    }
}

/// Such as `Router-route-analyzer`: a name that needs no quotes, and cannot lead out of the folder.
fn stem(cost: &Cost) -> String {
    let class = cost.class.as_deref().and_then(|class| class.rsplit('/').next());
    let name = format!("{} {}", class.unwrap_or("unknown"), cost.name.as_deref().unwrap_or(""));
    let name: String = name.chars().take(MAX_NAME).collect();
    let engine = match cost.engine {
        Engine::Analyzer => "analyzer",
        Engine::Writer => "writer",
    };
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.filter(|word| !word.is_empty()).chain([engine]).collect::<Vec<_>>().join("-")
}
