//! Finds the files below some paths: links are followed, and every file is met once.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, FileType};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::vec;

use super::arguments::sorted_children;
use super::kind::Kind;
use super::origin::{Location, path_text};
use super::{Cause, Problem};

pub(crate) enum Node {
    /// Comes before what it holds. `real` is the path with every link resolved.
    Folder {
        at: Location,
        real: PathBuf,
    },
    File {
        at: Location,
        real: PathBuf,
        kind: Kind,
    },
    /// A second name for what is, or will be, met at `of`.
    Alias {
        at: Location,
        of: Location,
    },
    /// A link to a folder that holds the link, from above the paths given.
    Cycle {
        at: Location,
    },
    Problem(Problem),
}

pub(crate) struct Tree {
    roots: vec::IntoIter<Arc<Path>>,
    open: Vec<OpenFolder>,
    /// The real paths of the roots and of the links followed. Whatever lies below one of them is
    /// met from there, so nothing needs to be remembered about ordinary files.
    claims: HashMap<PathBuf, Location>,
}

struct OpenFolder {
    at: Location,
    real: PathBuf,
    children: vec::IntoIter<(OsString, FileType)>,
}

impl Tree {
    pub fn new(paths: Vec<PathBuf>) -> Self {
        let mut distinct = HashSet::new();
        let mut roots: Vec<Arc<Path>> = paths.into_iter().map(Arc::from).collect();
        roots.retain(|root| distinct.insert(root.clone()));

        // A file's own name comes before that of a link to it.
        let (links, plain): (Vec<_>, Vec<_>) = roots.iter().partition(|root| root.is_symlink());
        let mut claims = HashMap::new();
        for root in plain.into_iter().chain(links) {
            if let Ok(real) = root.canonicalize() {
                let at = Location { root: root.clone(), relative: PathBuf::new() };
                claims.entry(real).or_insert(at);
            }
        }
        Self { roots: roots.into_iter(), open: Vec::new(), claims }
    }

    fn root(&mut self, root: Arc<Path>) -> Node {
        let at = Location { root, relative: PathBuf::new() };
        match resolve(&at.root) {
            Ok((real, file_type)) => self.visit(at, real, file_type),
            Err(cause) => Node::Problem(Problem::at(&at.root, cause)),
        }
    }

    /// `slot` is the real path of the link itself.
    fn link(&mut self, at: Location, slot: &Path) -> Node {
        let (path, kind) = (at.path(), kind_of(&at));
        let (real, file_type) = match resolve(&path) {
            Ok(target) => target,
            Err(cause) if kind.is_read() => return Node::Problem(Problem::at(&path, cause)),
            // It may have led to a folder of classes, or to nothing that matters.
            Err(cause) => {
                return Node::Problem(Problem::at(&path, Cause::Remark(cause.to_string())));
            }
        };
        if !file_type.is_dir() && !kind.is_read() {
            return self.meet(at, real, file_type);
        }
        // A target with a name of another kind, such as a cache's hash, is read through the link.
        let owner = self.owner(&real).filter(|of| file_type.is_dir() || kind_of(of) == kind);
        if let Some(of) = owner {
            return Node::Alias { at, of };
        }
        if slot.starts_with(&real) {
            return Node::Cycle { at };
        }
        self.claims.entry(real.clone()).or_insert_with(|| at.clone());
        self.visit(at, real, file_type)
    }

    fn owner(&self, real: &Path) -> Option<Location> {
        real.ancestors().find_map(|ancestor| {
            Some(self.claims.get(ancestor)?.join(real.strip_prefix(ancestor).ok()?))
        })
    }

    fn visit(&mut self, at: Location, real: PathBuf, file_type: FileType) -> Node {
        match self.claims.get(&real) {
            Some(of)
                if *of != at && (file_type.is_dir() || at.is_root() || kind_of(&at).is_read()) =>
            {
                Node::Alias { at, of: of.clone() }
            }
            _ => self.meet(at, real, file_type),
        }
    }

    fn meet(&mut self, at: Location, real: PathBuf, file_type: FileType) -> Node {
        if file_type.is_dir() {
            return match sorted_children(&real) {
                Ok(children) => {
                    let children = children.into_iter();
                    self.open.push(OpenFolder { at: at.clone(), real: real.clone(), children });
                    Node::Folder { at, real }
                }
                Err(error) => Node::Problem(Problem::at(&at.path(), error)),
            };
        }
        let kind = kind_of(&at);
        // Opening a pipe would wait for a writer, perhaps for ever.
        if !file_type.is_file() && (kind.is_read() || at.is_root()) {
            return Node::Problem(Problem::at(&at.path(), Cause::SpecialFile));
        }
        Node::File { at, real, kind }
    }
}

impl Iterator for Tree {
    type Item = Node;

    fn next(&mut self) -> Option<Node> {
        while let Some(folder) = self.open.last_mut() {
            let Some((name, file_type)) = folder.children.next() else {
                self.open.pop();
                continue;
            };
            let (at, real) = (folder.at.join(&name), folder.real.join(&name));
            return Some(if file_type.is_symlink() {
                self.link(at, &real)
            } else {
                self.visit(at, real, file_type)
            });
        }
        let root = self.roots.next()?;
        Some(self.root(root))
    }
}

fn kind_of(at: &Location) -> Kind {
    Kind::of_name(&path_text(if at.is_root() { &at.root } else { &at.relative }))
}

fn resolve(path: &Path) -> Result<(PathBuf, FileType), Cause> {
    let file_type = match fs::metadata(path).map_err(Cause::from) {
        Ok(metadata) => metadata.file_type(),
        Err(Cause::NoPermission) => return Err(Cause::NoPermission),
        Err(cause) => {
            let dangling = |target: PathBuf| Cause::DanglingLink(path_text(&target).into_owned());
            return Err(fs::read_link(path).map_or(cause, dangling));
        }
    };
    match path.canonicalize() {
        Ok(real) => Ok((real, file_type)),
        // A shell's `<(command)` is a pipe with no path of its own.
        Err(_) if !file_type.is_file() && !file_type.is_dir() => Ok((path.to_owned(), file_type)),
        Err(error) => Err(error.into()),
    }
}
