//! Runs a closure on every class of the input, and writes the classes that it changes.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, mem};

use libdeflater::Compressor;

use super::files::{Copy, InPlace, require_same};
use super::layout::Layout;
use super::module_hashes::ModuleHashes;
use super::signatures::SignedFolders;
use super::splice::{Edit, Splice};
use crate::archive::read::arguments::Expansion;
use crate::archive::read::origin::Location;
use crate::archive::read::scan::run_steps;
use crate::archive::read::source::Source;
use crate::archive::read::tree::Node;
use crate::archive::read::walk::{Found, Step};
use crate::archive::read::zip::Archive;
use crate::archive::read::{Cause, ClassError, Inputs, Log, Observer, Origin, Problem, limits};

/// Where the result goes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Destination {
    /// Nowhere. Archives that could not be rewritten are still refused, and so is a wrong choice of
    /// the destination that the real run would have.
    DryRun(Option<Box<Destination>>),
    /// A copy of the input: a class for a class, a jar for a jar, a folder for a folder or for
    /// several paths. Nothing that is there already is removed.
    Out {
        /// It may not hold the input, nor lie in it.
        path: PathBuf,
        /// Whether a file that exists with other content is replaced, or is an error.
        overwrite: bool,
    },
    /// Over the input, each file in one step. One that has changed since it was read is refused.
    InPlace,
}

/// What became of a class.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// The closure left it alone.
    None,
    /// Its new bytes were written, or would be but for the dry run.
    Made,
    /// Its new bytes were not written, and the observer has been told why.
    Refused,
}

/// The result for one class.
#[derive(Debug)]
#[non_exhaustive]
pub struct Rewritten<T> {
    /// Where the class was read.
    pub origin: Origin,
    /// What became of it.
    pub change: Change,
    /// What the closure returned.
    pub value: T,
}

/// Like [`scan`](crate::archive::scan), for a `work` that may return new bytes for the class. `sink`
/// gets the results of a file once that has been written. Whatever cannot be written is an error
/// for the observer, and leaves the other files to go ahead.
pub fn rewrite<S, T: Send>(
    inputs: &Inputs,
    destination: &Destination,
    observer: &mut dyn Observer,
    init: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, &Origin, &[u8]) -> Result<(Option<Vec<u8>>, T), ClassError> + Sync,
    mut sink: impl FnMut(Rewritten<T>),
) {
    let work = |(state, deflater): &mut (S, Compressor), found: &Found, old: &[u8]| {
        let (new, value) = work(state, &found.origin, old)?;
        let new = match (new.filter(|new| new != old), &found.inside) {
            (None, _) => None,
            (Some(new), None) => Some(New::File(ClassFile { old: old.to_vec(), new })),
            (Some(new), Some((_, entry))) => Some(New::Entry(Edit::new(entry, new, deflater)?)),
        };
        let change = if new.is_some() { Change::Made } else { Change::None };
        Ok((new, Rewritten { origin: found.origin.clone(), change, value }))
    };
    let mut log = Log::new(inputs, observer);
    let expansion = Expansion::of(&inputs.arguments);
    let finished = Target::new(destination, inputs, &expansion).and_then(|target| {
        let hashes = ModuleHashes::new(expansion.paths.clone());
        let (signed, file) = Default::default();
        let mut writer = Writer { target, hashes, signed, log: &mut log, file };
        let init = || (init(), Compressor::default());
        run_steps(expansion, inputs.jobs, init, work, |step| writer.step(step, &mut sink))
    });
    if let Err(problem) = finished {
        log.report(problem);
    }
    log.finish();
}

struct ClassFile {
    old: Vec<u8>,
    new: Vec<u8>,
}

enum New {
    File(ClassFile),
    Entry(Edit),
}

enum Target {
    Nowhere { as_if_in_place: bool },
    InPlace(InPlace),
    Copy(Copy),
}

impl Target {
    fn new(destination: &Destination, inputs: &Inputs, found: &Expansion) -> Result<Self, Problem> {
        Ok(match *destination {
            Destination::DryRun(ref planned) => {
                let planned =
                    planned.as_ref().map(|it| Self::new(it, inputs, found)).transpose()?;
                Self::Nowhere { as_if_in_place: matches!(planned, Some(Self::InPlace(_))) }
            }
            Destination::InPlace => Self::InPlace(InPlace::default()),
            Destination::Out { ref path, overwrite } => Self::Copy(Copy {
                layout: Layout::new(&inputs.arguments, &found.paths, path)?,
                overwrite,
            }),
        })
    }

    /// The path that is written for an input.
    fn path(&self, at: &Location) -> PathBuf {
        match self {
            Self::Copy(copy) => copy.layout.path(at),
            Self::Nowhere { .. } | Self::InPlace(_) => at.path(),
        }
    }
}

/// What is known of the file being read.
struct Pending<T> {
    results: Vec<Rewritten<T>>,
    /// For each archive still open, outermost first.
    edits: [Vec<Edit>; limits::NESTING],
    content: Content,
}

#[derive(Default)]
enum Content {
    /// It is no class or archive, or could not be read or rewritten.
    #[default]
    Unknown,
    Unchanged,
    Class(ClassFile),
    Archive(Splice),
}

impl Content {
    /// Whether `path` still holds what this was made from.
    fn is_current(&self, path: &Path) -> io::Result<bool> {
        Ok(match self {
            Self::Unknown | Self::Unchanged => true,
            Self::Class(ClassFile { old, .. }) => {
                let now = fs::metadata(path)?;
                now.is_file() && now.len() == old.len() as u64 && fs::read(path)? == *old
            }
            Self::Archive(splice) => {
                let now = fs::metadata(path)?;
                splice.stamp().is_some_and(|stamp| stamp.matches(&now))
            }
        })
    }
}

impl<T> Default for Pending<T> {
    fn default() -> Self {
        Self { results: Vec::new(), edits: Default::default(), content: Content::Unknown }
    }
}

struct Writer<'a, 'b, T> {
    target: Target,
    hashes: ModuleHashes,
    signed: SignedFolders,
    log: &'a mut Log<'b>,
    file: Pending<T>,
}

impl<T> Writer<'_, '_, T> {
    /// An error ends the run.
    fn step(
        &mut self,
        step: Step<(Option<New>, Rewritten<T>)>,
        sink: impl FnMut(Rewritten<T>),
    ) -> Result<(), Problem> {
        match step {
            Step::Class((new, result)) => {
                self.log.class_done();
                match (new, result.origin.entries.len()) {
                    (Some(New::Entry(edit)), depth) => self.file.edits[depth - 1].push(edit),
                    (Some(New::File(class)), _) => self.file.content = Content::Class(class),
                    (None, 0) => self.file.content = Content::Unchanged,
                    (None, _) => {}
                }
                self.file.results.push(result);
            }
            Step::ArchiveEnd(archive) => {
                if let Err(error) = self.end_archive(&archive) {
                    self.log.report(Problem::new(&archive.origin, Cause::NotWritten(error)));
                    self.refuse(&archive.origin.entries);
                }
            }
            Step::Node(node) => {
                self.node(node)?;
                mem::take(&mut self.file).results.into_iter().for_each(sink);
            }
            Step::Problem(problem) => self.log.report(problem),
        }
        Ok(())
    }

    fn end_archive(&mut self, archive: &Arc<Archive>) -> io::Result<()> {
        let depth = archive.origin.entries.len();
        let edits = mem::take(&mut self.file.edits[depth]);
        if !edits.is_empty() {
            // An archive that has been overwritten would otherwise be called corrupt.
            if let Some(stamp) = archive.body().stamp {
                require_same(fs::metadata(archive.origin.file()).map(|now| stamp.matches(&now)))?;
            }
            self.hashes.check(archive)?;
        }
        match (&archive.entry, edits.is_empty()) {
            (None, true) => self.file.content = Content::Unchanged,
            (None, false) => {
                self.file.content = Content::Archive(Splice::new(archive.clone(), edits)?)
            }
            (Some(_), true) => {}
            (Some(entry), false) => {
                if entry.bytes > limits::UNPACKED_ARCHIVE_BYTES {
                    return Err(io::Error::other(Cause::InnerArchiveTooLarge));
                }
                let mut bytes = Vec::new();
                Splice::new(archive.clone(), edits)?.write(&mut bytes)?;
                self.file.edits[depth - 1].push(Edit::new(
                    entry,
                    bytes,
                    &mut Compressor::default(),
                )?);
            }
        }
        Ok(())
    }

    fn node(&mut self, node: Node) -> Result<(), Problem> {
        // A link may lead to the output, which the paths alone did not show.
        if let (Target::Copy(copy), Node::Folder { at, real } | Node::File { at, real, .. }) =
            (&self.target, &node)
        {
            copy.layout.check_apart(&at.path(), real)?;
        }
        if let (Node::File { at, .. }, Content::Class(_) | Content::Archive(_)) =
            (&node, &self.file.content)
            && let Err(error) = self.signed.check(at)
        {
            self.log.report(Problem::at(&at.path(), Cause::NotWritten(error)));
            self.refuse(&[]);
            self.file.content = Content::Unknown;
        }
        let (at, written) = match (&node, &mut self.target) {
            (Node::File { at, .. }, _) => (at, self.write_file(at)),
            (Node::Folder { at, .. }, Target::Copy(copy)) => {
                let made = copy.layout.make_folders(at, true);
                return made
                    .map_err(|error| Problem::at(&copy.layout.path(at), Cause::NotWritten(error)));
            }
            (Node::Alias { at, of }, Target::Copy(copy)) => (at, copy.alias(at, of)),
            (Node::Alias { at, of }, Target::InPlace(files)) => {
                (at, files.alias(&at.path(), &of.path()))
            }
            (Node::Cycle { at }, Target::Copy(_)) => {
                self.not_copied(&at.path(), "it links to a folder that holds it");
                return Ok(());
            }
            _ => return Ok(()),
        };
        if let Err(error) = written {
            self.log.report(Problem::at(&self.target.path(at), Cause::NotWritten(error)));
            self.refuse(&[]);
        }
        Ok(())
    }

    fn write_file(&mut self, at: &Location) -> io::Result<()> {
        let (path, content) = (at.path(), &self.file.content);
        let write = |out: &mut dyn Write| match content {
            Content::Unknown | Content::Unchanged => Source::open(&path)?.copy_to(out),
            Content::Class(class) => out.write_all(&class.new),
            Content::Archive(splice) => {
                splice.write(out)?;
                // Windows does not replace an open file. Elsewhere, one keeps its inode from reuse.
                if cfg!(windows) {
                    splice.close_input();
                }
                Ok(())
            }
        };
        let unchanged = || require_same(content.is_current(&path));
        match (&mut self.target, content) {
            (
                Target::Nowhere { .. } | Target::InPlace(_),
                Content::Unknown | Content::Unchanged,
            ) => Ok(()),
            (Target::Nowhere { as_if_in_place }, _) => {
                if *as_if_in_place {
                    InPlace::check_folders(&path)?;
                }
                write(&mut io::sink())
            }
            (Target::InPlace(files), _) => files.replace(&path, &write, &unchanged),
            // A folder is copied whole, but the only file would be no result at all.
            (Target::Copy(copy), Content::Unknown) if copy.layout.relative(at) == Path::new("") => {
                Ok(())
            }
            (Target::Copy(_), Content::Unknown) if !fs::metadata(&path)?.is_file() => {
                self.not_copied(&path, "it is not a regular file");
                Ok(())
            }
            (Target::Copy(copy), _) => copy.file(at, &write, &unchanged),
        }
    }

    fn not_copied(&mut self, path: &Path, reason: &str) {
        self.log.report(Problem::at(path, Cause::Remark(format!("not copied: {reason}"))));
    }

    /// Takes back the changes inside the archive that these entries lead to.
    fn refuse(&mut self, entries: &[Arc<str>]) {
        let inside = self.file.results.iter_mut().rev();
        for result in inside.take_while(|result| result.origin.entries.starts_with(entries)) {
            if result.change == Change::Made {
                result.change = Change::Refused;
            }
        }
    }
}
