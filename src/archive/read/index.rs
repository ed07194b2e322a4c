//! Finds a class by its name, reading no other.

use std::borrow::Cow;
use std::env;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use rustc_hash::FxBuildHasher;

use super::arguments::Expansion;
use super::origin::path_text;
use super::reader::Reader;
use super::walk::{Found, Step, Walk};
use super::{Cause, Problem, ProblemKind};
use crate::classfile::Class;

/// Goes by the end of a file's path, so that it does not matter what lies before the root package:
/// `classes/` in a jmod, `BOOT-INF/classes/`, or the folders of a build.
pub(crate) struct ClassIndex {
    classes: Vec<Found>,
    /// The hash of each class's name without its package, and its place in `classes`. Sorted.
    by_name: Vec<(u64, usize)>,
}

impl ClassIndex {
    pub fn of(arguments: &[PathBuf]) -> Result<Self, Problem> {
        arguments.iter().flat_map(env::split_paths).try_for_each(|it| refuse_jdk_image(&it))?;
        let mut classes = Vec::new();
        for step in Walk::new(Expansion::of(arguments)) {
            match step {
                Step::Class(found) => classes.push(found),
                Step::Problem(problem)
                    if !matches!(problem.kind(), ProblemKind::NoClasses | ProblemKind::Remark) =>
                {
                    return Err(problem);
                }
                _ => {}
            }
        }
        let mut by_name: Vec<_> =
            classes.iter().map(|found| hash(stem(&path(found)))).zip(0..).collect();
        by_name.sort_unstable();
        Ok(Self { classes, by_name })
    }

    /// What `read` makes of the class with this internal name.
    pub fn find<T>(
        &self,
        name: &str,
        read: impl FnOnce(&Class<'_>) -> T,
    ) -> Result<Option<T>, Problem> {
        let key = hash(name);
        let same_key = self.by_name[self.by_name.partition_point(|found| found.0 < key)..].iter();
        let candidates =
            same_key.take_while(|found| found.0 == key).map(|found| &self.classes[found.1]);
        // A file that was named on its own need not lie in its package's folder.
        let is_alone = |found: &Found| found.inside.is_none() && found.origin.file.is_root();
        let mut candidates: Vec<_> = candidates
            .filter(|found| stem(&path(found)).ends_with(name) || is_alone(found))
            .collect();
        // A JVM would see neither an archive in an archive nor, as a rule, another release's class.
        candidates.sort_by_key(|found| {
            (found.origin.entries.len() > 1, path(found).contains("META-INF/versions/"))
        });
        let mut reader = Reader::default();
        for found in candidates {
            let problem = |cause| Problem::new(&found.origin, cause);
            let bytes = found.read(&mut reader).map_err(problem)?;
            let class = Class::parse(bytes).map_err(|error| problem(Cause::Class(error.into())))?;
            if class.name() == name {
                return Ok(Some(read(&class)));
            }
        }
        Ok(None)
    }
}

/// A JRE, and some JDKs from 24 on, keep their classes only in `lib/modules`, whose format is private.
/// `entry` may be such a JDK's home, that file, or the `jmods` folder that it lacks.
fn refuse_jdk_image(entry: &Path) -> Result<(), Problem> {
    let tail = ["jmods", "lib/modules"].into_iter().find(|tail| entry.ends_with(tail));
    let home = entry.ancestors().nth(tail.map_or(0, |tail| tail.split('/').count()));
    match home
        .filter(|home| !home.join("jmods").exists())
        .map(|home| home.join("lib").join("modules"))
    {
        Some(image) if image.is_file() => {
            Err(Problem::at(entry, Cause::JdkWithoutJmods(path_text(&image).into_owned())))
        }
        _ => Ok(()),
    }
}

/// With forward slashes.
fn path(found: &Found) -> Cow<'_, str> {
    match &found.inside {
        Some((_, entry)) => Cow::Borrowed(&entry.name),
        None => path_text(&found.origin.file()).into_owned().into(),
    }
}

fn stem(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(stem, _)| stem)
}

fn hash(name: &str) -> u64 {
    FxBuildHasher.hash_one(name.rsplit('/').next())
}
