//! What can be wrong with an input, in words that name the cause.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use super::limits;
use super::origin::path_text;

/// Why the work on a class's bytes failed, usually because they do not parse.
pub type ClassError = Box<dyn std::error::Error + Send + Sync>;

/// Something the user should hear about. The text holds names from the input, unescaped.
#[derive(Debug)]
pub struct Problem {
    pub(crate) place: String,
    pub(crate) cause: Cause,
}

/// What a [`Problem`] is about. Its text has the details.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ProblemKind {
    /// A path leads to nothing.
    Missing,
    /// A file or an entry cannot be read, is damaged, or is no class or archive.
    Unreadable,
    /// A file or an entry is past a limit on size or nesting.
    TooLarge,
    /// The input holds no class.
    NoClasses,
    /// A result was not written.
    NotWritten,
    /// Something unusual that did not stop the work.
    Remark,
}

/// Why a file was not written, where the caller can do something about it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WriteRefusal {
    /// The file is there with other content, and may not be overwritten.
    #[error("it exists with other content")]
    Exists,
    /// The output holds an input, or lies in one.
    #[error("it overlaps the input {}", path_text(.input))]
    Overlaps {
        /// That input.
        input: PathBuf,
    },
    /// A file that is to be replaced is reached through a link to a folder.
    #[error("{} is a link to a folder, perhaps a build cache", path_text(.link))]
    LinkedFolder {
        /// The link.
        link: PathBuf,
        /// The folder that it leads to.
        target: PathBuf,
    },
    /// Something else changed the input after it was read.
    #[error("the input was changed during the run, so it is left alone")]
    InputChanged,
    /// Something else removed the input after it was read.
    #[error("the input was removed during the run, so it is left alone")]
    InputRemoved,
}

impl Problem {
    pub(crate) fn new(place: impl fmt::Display, cause: impl Into<Cause>) -> Self {
        Self { place: place.to_string(), cause: cause.into() }
    }

    pub(crate) fn at(path: &Path, cause: impl Into<Cause>) -> Self {
        Self::new(path_text(path), cause)
    }

    /// A caller's own message about a place, for the same [`Observer`](super::Observer).
    pub fn remark(place: impl fmt::Display, text: impl fmt::Display) -> Self {
        Self::new(place, Cause::Remark(text.to_string()))
    }

    /// The file or entry concerned.
    pub fn place(&self) -> &str {
        &self.place
    }

    /// The reason for a problem of the kind [`ProblemKind::NotWritten`], if it is one of these.
    pub fn write_refusal(&self) -> Option<&WriteRefusal> {
        let Cause::NotWritten(error) = &self.cause else { return None };
        error.get_ref()?.downcast_ref()
    }

    /// What is wrong with it.
    pub fn kind(&self) -> ProblemKind {
        use Cause::*;
        match self.cause {
            Missing | DanglingLink(_) => ProblemKind::Missing,
            ClassTooLarge | NestedTooDeep | TooManyEntries | InnerArchiveTooLarge
            | InflatesTooFar(_) => ProblemKind::TooLarge,
            SourcesOnly | DexOnly | NoClasses => ProblemKind::NoClasses,
            NotWritten(_) => ProblemKind::NotWritten,
            Remark(_) => ProblemKind::Remark,
            _ => ProblemKind::Unreadable,
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.cause)
    }
}

impl std::error::Error for Problem {}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("no such file or folder")]
    Missing,
    #[error("permission denied")]
    NoPermission,
    #[error("{0}")]
    Io(io::Error),
    #[error("dangling link: its target {0} cannot be reached")]
    DanglingLink(String),
    #[error("not a regular file; save it to one first")]
    SpecialFile,
    #[error("the file is empty")]
    EmptyFile,
    #[error("this is {0}")]
    OtherFormat(&'static str),
    #[error("neither a class file nor a zip archive")]
    UnknownFormat,
    #[error("the archive is cut off: its central directory is missing")]
    CutOffArchive,
    #[error("the archive is corrupt: {0}")]
    CorruptArchive(&'static str),
    #[error("the entry is encrypted")]
    Encrypted,
    #[error("the entry is compressed with method {0}; jars are stored or deflated")]
    Compression(rawzip::CompressionMethod),
    #[error("the class is larger than the limit of {} MiB", limits::CLASS_BYTES >> 20)]
    ClassTooLarge,
    #[error("archives are nested deeper than the limit of {}", limits::NESTING)]
    NestedTooDeep,
    #[error("the archive has more classes than the limit of {}", limits::ENTRIES)]
    TooManyEntries,
    #[error(
        "compressed inner archives are larger than the limit of {} MiB; unpack the outer one first",
        limits::UNPACKED_ARCHIVE_BYTES >> 20
    )]
    InnerArchiveTooLarge,
    #[error("the archive inflates to more than {} MiB, the limit for a file of its size", .0 >> 20)]
    InflatesTooFar(u64),
    #[error("{0}")]
    Class(ClassError),

    #[error(
        "this JDK has no jmods folder; unpack its classes with `jimage extract --dir DIR {0}` and give DIR instead"
    )]
    JdkWithoutJmods(String),

    #[error("holds source files but no classes; compile first")]
    SourcesOnly,
    #[error("holds Android dex files but no classes; give the classes that they were made from")]
    DexOnly,
    #[error("no class files found")]
    NoClasses,

    /// This is always a warning, whatever the [`Inputs`](super::Inputs) allow.
    #[error("{0}")]
    Remark(String),
    /// This is always an error.
    #[error("not written: {0}")]
    NotWritten(io::Error),
}

/// Recognizes, from its first bytes, what is commonly found in place of a class or a jar.
pub(crate) fn other_format(start: &[u8]) -> Option<Cause> {
    #[rustfmt::skip]
    const FORMATS: &[(&[u8], &str)] = &[
        (b"version https://git-lfs.", "a Git LFS pointer; run `git lfs pull` to get the real file"),
        (b"<", "an HTML or XML page, perhaps from a failed download"),
        (b"dex\n", "an Android dex file; give the classes that it was made from"),
        (b"\x1F\x8B", "a gzip file; unpack it first"),
        (b"\xDA\xDA\xFE\xCA", "a JDK runtime image; give the JDK's jmods folder"),
    ];
    if start.is_empty() {
        return Some(Cause::EmptyFile);
    }
    let start = start.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(start).trim_ascii_start();
    let (_, format) = FORMATS.iter().find(|(magic, _)| start.starts_with(magic))?;
    Some(Cause::OtherFormat(format))
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::Missing,
            io::ErrorKind::PermissionDenied => Self::NoPermission,
            _ => Self::Io(error),
        }
    }
}
