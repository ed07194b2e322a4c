//! Turns the files of a [`Tree`] into a flat series of steps, opening archives on the way.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::{fs, mem, vec};

use super::arguments::Expansion;
use super::kind::{JMOD_MAGIC, Kind};
use super::origin::{Location, path_text};
use super::reader::{self, Reader};
use super::source::Source;
use super::tree::{Node, Tree};
use super::zip::{Archive, Entry};
use super::{Cause, Origin, Problem, limits};
use crate::classfile::MAGIC;

/// One thing that happens on a walk. `C` is a class still to be read, and later its result.
pub(crate) enum Step<C> {
    Class(C),
    /// Comes after all that the archive holds.
    ArchiveEnd(Arc<Archive>),
    /// Comes after all that a file holds, and before all that a folder holds.
    Node(Node),
    Problem(Problem),
}

/// A class that has been found but not read.
pub(crate) struct Found {
    pub origin: Origin,
    pub bytes: u64,
    pub inside: Option<(Arc<Archive>, Entry)>,
}

impl Found {
    pub fn read<'r>(&self, reader: &'r mut Reader) -> Result<&'r [u8], Cause> {
        match &self.inside {
            Some((archive, entry)) => reader.class_entry(archive, entry),
            None => reader.class_file(&self.origin.file()),
        }
    }
}

pub(crate) struct Walk {
    tree: Tree,
    ready: VecDeque<Step<Found>>,
    /// The archives being read, outermost first: a list, so that depth needs no recursion.
    open: Vec<OpenArchive>,
    /// The file that they are in, to be announced once they are done.
    file: Option<Node>,
    inflation: InflationBudget,
    root: Option<Contents>,
    buffer: Vec<u8>,
}

struct OpenArchive {
    archive: Arc<Archive>,
    entries: vec::IntoIter<(Kind, Entry)>,
    /// Memory held by this archive and those around it.
    unpacked_bytes: u64,
}

/// How much more the current file may inflate to.
#[derive(Default)]
struct InflationBudget {
    limit: u64,
    used: u64,
}

/// What has been seen below one of the user's paths, to say why it gave no class.
struct Contents {
    root: Location,
    is_folder: bool,
    classes: bool,
    sources: bool,
    dex: bool,
}

impl Walk {
    pub fn new(expansion: Expansion) -> Self {
        Self {
            tree: Tree::new(expansion.paths),
            ready: expansion.problems.into_iter().map(Step::Problem).collect(),
            open: Vec::new(),
            file: None,
            inflation: InflationBudget::default(),
            root: None,
            buffer: vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE],
        }
    }

    fn node(&mut self, node: Node) {
        if let Node::Folder { at, .. } | Node::File { at, .. } | Node::Alias { at, .. } = &node
            && at.is_root()
        {
            self.leave_root();
            let (root, is_folder) = (at.clone(), matches!(node, Node::Folder { .. }));
            self.root =
                Some(Contents { root, is_folder, classes: false, sources: false, dex: false });
        }
        match node {
            Node::Problem(problem) => self.ready.push_back(Step::Problem(problem)),
            Node::File { ref at, kind, .. } => {
                if let Err(cause) = self.open_file(at, kind) {
                    self.ready.push_back(Step::Problem(Problem::at(&at.path(), cause)));
                }
                self.file = Some(node);
            }
            Node::Alias { ref at, ref of } => {
                if at.root != of.root {
                    self.saw(Kind::Class);
                }
                self.ready.push_back(Step::Node(node));
            }
            Node::Folder { .. } | Node::Cycle { .. } => self.ready.push_back(Step::Node(node)),
        }
    }

    fn open_file(&mut self, at: &Location, kind: Kind) -> Result<(), Cause> {
        // A file that the user named is read whatever it is called, except for macOS's twins.
        let is_twin =
            || at.root.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
        if !kind.is_read() && (!at.is_root() || is_twin()) {
            self.saw(kind);
            return Ok(());
        }
        let (path, origin) = (at.path(), Origin::of_file(Arc::new(at.clone())));
        if kind != Kind::Class {
            let source = Source::open(&path)?;
            if kind == Kind::Source {
                return Err(Cause::OtherFormat("a source file; compile first"));
            }
            if kind == Kind::Archive || !source.has(&MAGIC, 0) {
                self.inflation =
                    InflationBudget { limit: limits::inflated_bytes(source.len()), used: 0 };
                return self.open_archive(origin, &source, None, 0);
            }
        }
        self.saw(Kind::Class);
        let bytes = fs::metadata(&path)?.len();
        self.ready.push_back(Step::Class(Found { origin, bytes, inside: None }));
        Ok(())
    }

    fn open_inner(&mut self, outer: &Archive, entry: Entry, held: u64) -> Result<(), Cause> {
        if self.open.len() >= limits::NESTING {
            return Err(Cause::NestedTooDeep);
        }
        let unpacked = if entry.is_stored() { 0 } else { entry.bytes.max(entry.packed_bytes) };
        if held.saturating_add(unpacked) > limits::UNPACKED_ARCHIVE_BYTES {
            return Err(Cause::InnerArchiveTooLarge);
        }
        let source = reader::inner_archive(outer, &entry)?;
        self.open_archive(outer.origin.entry(&entry.name), &source, Some(entry), held + unpacked)
    }

    fn open_archive(
        &mut self,
        origin: Origin,
        source: &Source,
        entry: Option<Entry>,
        unpacked_bytes: u64,
    ) -> Result<(), Cause> {
        let archive = Arc::new(Archive::open(origin, source, entry, &mut self.buffer)?);
        let entries = self.list(&archive, source.has(JMOD_MAGIC, 0))?.into_iter();
        self.open.push(OpenArchive { archive, entries, unpacked_bytes });
        Ok(())
    }

    /// The classes and archives in an archive, in the order of their data.
    fn list(&mut self, archive: &Archive, is_jmod: bool) -> Result<Vec<(Kind, Entry)>, Cause> {
        let mut entries: Vec<(Kind, Entry)> = Vec::new();
        let mut index_by_name = HashMap::new();
        let mut repeated = Vec::new();
        let outer_names: usize = archive.origin.entries.iter().map(|name| name.len()).sum();
        archive.for_each_record(&mut self.buffer, |record| {
            let entry = Entry::new(record);
            let kind = Kind::of_name(&entry.name);
            if let Some(root) = &mut self.root {
                root.saw(kind);
            }
            // A jmod's other sections hold tools' files, such as a second build of the jrt classes.
            let is_in_module = !is_jmod || entry.name.starts_with("classes/");
            if !kind.is_read() || !is_in_module || record.mode().is_symlink() {
                return Ok(());
            }
            self.inflation.spend(kind, &entry, outer_names)?;
            let index = *index_by_name.entry(entry.name.clone()).or_insert(entries.len());
            if let Some(earlier) = entries.get_mut(index) {
                repeated.push(mem::replace(&mut earlier.1, entry).name);
            } else if index < limits::ENTRIES {
                entries.push((kind, entry));
            } else {
                return Err(Cause::TooManyEntries);
            }
            Ok(())
        })?;
        repeated.sort_unstable();
        repeated.dedup();
        for name in &repeated {
            let remark = "duplicate entry; the last one is read, as the JVM does";
            let problem = Problem::new(archive.origin.entry(name), Cause::Remark(remark.into()));
            self.ready.push_back(Step::Problem(problem));
        }
        entries.sort_by_key(|(_, entry)| entry.header_offset);
        Ok(entries)
    }

    fn advance_in(&mut self, mut open: OpenArchive) {
        let Some((kind, entry)) = open.entries.next() else {
            return self.ready.push_back(Step::ArchiveEnd(open.archive));
        };
        let (archive, held) = (open.archive.clone(), open.unpacked_bytes);
        let origin = archive.origin.entry(&entry.name);
        self.open.push(open);
        if kind == Kind::Class {
            let found = Found { origin, bytes: entry.bytes, inside: Some((archive, entry)) };
            return self.ready.push_back(Step::Class(found));
        }
        let problem = match self.open_inner(&archive, entry, held) {
            Ok(()) => return,
            Err(cause @ Cause::InflatesTooFar(_)) => {
                for open in &mut self.open {
                    open.entries = Vec::new().into_iter();
                }
                Problem::new(path_text(&origin.file()), cause)
            }
            Err(cause) => Problem::new(origin, cause),
        };
        self.ready.push_back(Step::Problem(problem));
    }

    fn saw(&mut self, kind: Kind) {
        if let Some(root) = &mut self.root {
            root.saw(kind);
        }
    }

    fn leave_root(&mut self) {
        self.ready.extend(self.root.take().and_then(Contents::problem).map(Step::Problem));
    }
}

impl Iterator for Walk {
    type Item = Step<Found>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            if let Some(open) = self.open.pop() {
                self.advance_in(open);
            } else if let Some(file) = self.file.take() {
                return Some(Step::Node(file));
            } else if let Some(node) = self.tree.next() {
                self.node(node);
            } else {
                self.leave_root();
                break;
            }
        }
        self.ready.pop_front()
    }
}

impl InflationBudget {
    /// Sizes are taken on trust here, since no entry is inflated past the size that it states.
    fn spend(&mut self, kind: Kind, entry: &Entry, outer_names: usize) -> Result<(), Cause> {
        let bytes = entry.bytes.max(entry.packed_bytes);
        // A class that is too large is refused on its own, unread.
        let is_read = kind != Kind::Class || bytes <= limits::CLASS_BYTES;
        // Every record and message repeats the names that lead to its entry.
        let least = limits::LEAST_ENTRY_BYTES.max((outer_names + entry.name.len()) as u64);
        let cost = if is_read { bytes.max(least) } else { least };
        self.used = self.used.saturating_add(cost);
        if self.used > self.limit { Err(Cause::InflatesTooFar(self.limit)) } else { Ok(()) }
    }
}

impl Contents {
    fn saw(&mut self, kind: Kind) {
        self.classes |= kind == Kind::Class;
        self.sources |= kind == Kind::Source;
        self.dex |= kind == Kind::Dex;
    }

    fn problem(self) -> Option<Problem> {
        let cause = match self {
            Self { classes: true, .. } => return None,
            Self { dex: true, .. } => Cause::DexOnly,
            Self { sources: true, is_folder: true, .. } => Cause::SourcesOnly,
            // `target/*.jar` takes in the sources jar, which is no reason to fail.
            Self { sources: true, .. } => Cause::Remark(Cause::SourcesOnly.to_string()),
            _ => return None,
        };
        Some(Problem::at(&self.root.root, cause))
    }
}
