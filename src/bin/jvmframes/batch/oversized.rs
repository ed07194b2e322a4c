//! Finds the method that `explain` or `repro` means among those that `watch` saved as too large.

use std::fs;
use std::path::{Path, PathBuf};

use jvmframes::oversized::{OversizedClass, OversizedMethod};

use super::selector::{Names, Selector};
use crate::text::file::at;
use crate::text::names;

/// How the name of such a file ends.
pub const OVERSIZED_EXTENSION: &str = "oversized";

/// A saved class, and one of its methods.
pub struct Oversized {
    pub path: PathBuf,
    bytes: Vec<u8>,
    position: usize,
    /// The names of the other methods that are too large.
    pub others: Vec<String>,
}

impl Oversized {
    /// The longest method that fits `selector` best, in the file or directly in the folder. A method that is
    /// too large ends a build, so it goes before any class in the folder.
    pub fn select(path: &Path, selector: Option<&Selector>) -> Result<Option<Self>, String> {
        let is_saved =
            |it: &Path| it.extension() == Some(OVERSIZED_EXTENSION.as_ref()) && !it.is_dir();
        let entries = fs::read_dir(path).into_iter().flatten().flatten().map(|it| it.path());
        let mut files = Vec::from_iter(entries.chain([path.to_owned()]).filter(|it| is_saved(it)));
        files.sort();
        let (mut best, mut all) = (None::<(_, String, Self)>, Vec::new());
        for file in files {
            let bytes = fs::read(&file).map_err(|error| at(&file, error))?;
            let class = OversizedClass::parse(&bytes).map_err(|error| at(&file, error))?;
            for (position, method) in class.methods().enumerate() {
                let stub = method.stub();
                let (class, name, descriptor) =
                    (stub.class().name(), stub.name(), stub.descriptor());
                let fit = selector.map(|it| it.fit(&Names::new(&class, &name, &descriptor)));
                let (rank, name) =
                    ((fit, method.code_length()), names::method(&class, &name, &descriptor));
                if fit != Some(None) && best.as_ref().is_none_or(|(highest, ..)| rank > *highest) {
                    let (path, bytes) = (file.clone(), bytes.clone());
                    best = Some((
                        rank,
                        name.clone(),
                        Self { path, bytes, position, others: Vec::new() },
                    ));
                }
                all.push(name);
            }
        }
        all.sort();
        all.dedup();
        let has_classes = || {
            let mut entries = fs::read_dir(path).into_iter().flatten().flatten();
            entries.any(|it| it.path().extension() == Some("class".as_ref()))
        };
        match (best, selector) {
            (Some((_, name, found)), _) => {
                all.retain(|other| *other != name);
                Ok(Some(Self { others: all, ..found }))
            }
            (None, Some(selector)) if !all.is_empty() && !has_classes() => Err(format!(
                "no method fits '{}'; those saved are {}",
                selector.text,
                all.join(", ")
            )),
            (None, _) => Ok(None),
        }
    }

    /// Runs `work` on the method. Its errors get the name of the file.
    pub fn with_method<T>(
        &self,
        work: impl FnOnce(
            &OversizedClass<'_>,
            OversizedMethod<'_>,
        ) -> Result<T, jvmframes::oversized::Error>,
    ) -> Result<T, String> {
        let done = OversizedClass::parse(&self.bytes).and_then(|class| {
            let method = class.methods().nth(self.position);
            work(&class, method.ok_or(jvmframes::oversized::Error::Damaged)?)
        });
        done.map_err(|error| at(&self.path, error))
    }
}
