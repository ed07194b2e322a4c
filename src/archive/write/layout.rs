//! Where in the output each input goes.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::archive::read::arguments::folder_of;
use crate::archive::read::kind::Kind;
use crate::archive::read::origin::{Location, path_text};
use crate::archive::read::{Cause, Problem, WriteRefusal};

/// One path becomes the output itself, or goes into it if it is a file and the output a folder.
/// Several keep their places below the deepest folder that holds them all, so no two collide.
pub(super) struct Layout {
    out: PathBuf,
    real_out: PathBuf,
    /// The place of each path below `out`.
    roots: HashMap<PathBuf, PathBuf>,
}

impl Layout {
    pub fn new(arguments: &[PathBuf], paths: &[PathBuf], out: &Path) -> Result<Self, Problem> {
        let fail = |error: io::Error| Problem::at(out, Cause::NotWritten(error));
        let mut out = out.to_owned();
        let roots = match paths {
            [only] if arguments == paths => {
                let is_folder = out.is_dir() || path_text(&out).ends_with(std::path::is_separator);
                if is_folder && only.is_file() {
                    out.extend(only.file_name());
                }
                HashMap::from([(only.clone(), PathBuf::new())])
            }
            several => below_common_folder(several).map_err(fail)?,
        };
        let whole = roots.iter().find(|(_, place)| place.as_os_str().is_empty());
        check_name(&out, whole.map(|(path, _)| path.as_path()))?;
        let layout = Self { real_out: resolve(&out).map_err(fail)?, out, roots };
        for path in paths {
            if let Ok(real) = path.canonicalize() {
                layout.check_apart(path, &real)?;
            }
        }
        Ok(layout)
    }

    /// Refuses an input that holds the output or lies in it. `real` has no links.
    pub fn check_apart(&self, input: &Path, real: &Path) -> Result<(), Problem> {
        if real.starts_with(&self.real_out) || self.real_out.starts_with(real) {
            let refusal = WriteRefusal::Overlaps { input: input.to_owned() };
            return Err(Problem::at(&self.out, Cause::NotWritten(io::Error::other(refusal))));
        }
        Ok(())
    }

    /// The place of an input below the output: empty if it is the output.
    pub fn relative(&self, at: &Location) -> PathBuf {
        at.below(self.roots.get(&*at.root).map_or(Path::new(""), PathBuf::as_path))
    }

    pub fn path(&self, at: &Location) -> PathBuf {
        self.out.iter().chain(&self.relative(at)).collect()
    }

    /// Makes the folders that lead to the copy of `at`, and that too if it is a folder. A link
    /// among them could lead out of the output, and is refused.
    pub fn make_folders(&self, at: &Location, is_folder: bool) -> io::Result<()> {
        let mut relative = self.relative(at);
        if !is_folder && !relative.pop() {
            return fs::create_dir_all(folder_of(&self.out));
        }
        fs::create_dir_all(&self.out)?;
        let mut folder = self.out.clone();
        for name in &relative {
            folder.push(name);
            match folder.symlink_metadata() {
                Ok(found) if found.is_dir() => {}
                Ok(_) => {
                    let reason =
                        format!("{} is a file or a link, not a folder", path_text(&folder));
                    return Err(io::Error::other(reason));
                }
                Err(_) => fs::create_dir(&folder)?,
            }
        }
        Ok(())
    }
}

/// Refuses a new name that promises another kind of thing than is written. `whole` is the input
/// that becomes the output itself, if one does.
fn check_name(out: &Path, whole: Option<&Path>) -> Result<(), Problem> {
    let kind = |path: &Path| Kind::of_name(&path_text(path));
    let is_as_named = !kind(out).is_read()
        || out.is_dir()
        || whole.is_some_and(|input| {
            let name = Path::new(input.file_name().unwrap_or_default());
            kind(name) == kind(out) || !input.is_dir() && !kind(name).is_read()
        });
    let reason = match whole {
        _ if is_as_named => return Ok(()),
        Some(input) if !input.is_dir() => "a class stays a class, and an archive an archive",
        _ => "the copy of a folder or of several paths is a folder; give it a folder's name",
    };
    Err(Problem::at(out, Cause::NotWritten(io::Error::other(reason))))
}

fn below_common_folder(paths: &[PathBuf]) -> io::Result<HashMap<PathBuf, PathBuf>> {
    // A link keeps its own name. The walk reports the paths that are missing.
    let place = |path: &PathBuf| match path.file_name() {
        Some(name) => Some(folder_of(path).canonicalize().ok()?.join(name)),
        None => path.canonicalize().ok(),
    };
    let places: Vec<_> = paths
        .iter()
        .filter(|path| path.exists())
        .filter_map(|path| Some((path, place(path)?)))
        .collect();
    let Some((_, first)) = places.first() else {
        return Ok(HashMap::new());
    };
    let common = first
        .ancestors()
        .find(|folder| places.iter().all(|(_, place)| folder_of(place).starts_with(folder)))
        .ok_or_else(|| {
            io::Error::other("the paths are on different drives; give them one at a time")
        })?;
    let depth = common.iter().count();
    Ok(places
        .iter()
        .map(|&(path, ref place)| (path.clone(), place.iter().skip(depth).collect()))
        .collect())
}

/// Like `canonicalize`, for a path whose end may not exist yet.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut real = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        if component == Component::ParentDir {
            real.pop();
        } else {
            real.push(component);
            real = real.canonicalize().unwrap_or(real);
        }
    }
    Ok(real)
}
