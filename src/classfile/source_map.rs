//! Kotlin's `SourceDebugExtension` (JSR 45): where the line numbers of inlined code come from.

use super::class::Class;
use super::pool;

/// A line of a source file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The package's folder joined with the file's name, as in [`Class::source`].
    pub file: Option<String>,
    /// From 1.
    pub line: u32,
}

/// Maps a class's line numbers back to its sources.
///
/// The Kotlin compiler numbers inlined code past the end of the file. For classes from other
/// compilers every line maps to itself.
#[derive(Debug, Clone)]
pub struct SourceMap {
    own_file: Option<String>,
    /// The `KotlinDebug` stratum: the call at which code was inlined.
    call_sites: Stratum,
    /// The `Kotlin` stratum: where inlined code was written.
    definitions: Stratum,
}

#[derive(Debug, Clone, Default)]
struct Stratum {
    /// Sorted by id.
    files: Vec<(u32, String)>,
    /// Sorted by output line.
    ranges: Vec<LineRange>,
}

/// `input#file,repeat:output,step`: each of `repeat` input lines has `step` output lines.
#[derive(Debug, Clone, Copy)]
struct LineRange {
    input: u32,
    file: u32,
    repeat: u32,
    output: u32,
    step: u32,
}

impl SourceMap {
    /// Reads the class's map. Parts that are malformed map nothing.
    pub fn of(class: &Class<'_>) -> Self {
        let text = pool::text(class.source_debug_extension.unwrap_or_default());
        Self { own_file: class.source(), ..Self::parse(&text) }
    }

    /// Reads the text of a map. A line that it does not cover maps to itself, in no known file.
    pub fn parse(text: &str) -> Self {
        Self {
            own_file: None,
            call_sites: Stratum::parse(text, "*S KotlinDebug"),
            definitions: Stratum::parse(text, "*S Kotlin"),
        }
    }

    /// The place that a line number stands for: for inlined code the call, if that is recorded,
    /// or else the inline function's own line.
    pub fn locate(&self, line: u32) -> Location {
        (self.call_sites.locate(line))
            .or_else(|| self.definitions.locate(line))
            .unwrap_or_else(|| Location { file: self.own_file.clone(), line })
    }
}

impl Stratum {
    fn parse(text: &str, header: &str) -> Self {
        let mut stratum = Self::default();
        let after_header = text.lines().skip_while(|line| *line != header).skip(1);
        let mut lines = after_header.take_while(|line| !line.starts_with("*S") && *line != "*E");
        let (mut section, mut file) = ("", 0);
        while let Some(line) = lines.next() {
            match section {
                _ if line.starts_with('*') => section = line,
                "*F" => stratum.files.extend(parse_file(line, &mut lines)),
                "*L" => stratum.ranges.extend(LineRange::parse(line, &mut file)),
                _ => {}
            }
        }
        stratum.files.sort();
        stratum.ranges.sort_by_key(|range| range.output);
        stratum
    }

    fn locate(&self, line: u32) -> Option<Location> {
        let range =
            self.ranges[..self.ranges.partition_point(|range| range.output <= line)].last()?;
        let index =
            (line - range.output).checked_div(range.step).filter(|&index| index < range.repeat)?;
        let file = self.files.binary_search_by_key(&range.file, |&(id, _)| id).ok()?;
        Some(Location {
            file: Some(self.files[file].1.clone()),
            line: range.input.checked_add(index)?,
        })
    }
}

/// `id name`, or `+ id name` with a path on the next line. Kotlin's path is a class in the file.
fn parse_file<'a>(line: &str, lines: &mut impl Iterator<Item = &'a str>) -> Option<(u32, String)> {
    let (entry, package) = match line.strip_prefix("+ ") {
        Some(entry) => (entry, lines.next()?.rsplit_once('/')),
        None => (line, None),
    };
    let (id, name) = entry.split_once(' ')?;
    Some((
        id.parse().ok()?,
        package.map_or(name.to_owned(), |(package, _)| format!("{package}/{name}")),
    ))
}

impl LineRange {
    /// A range without a file has that of the range before it.
    fn parse(line: &str, file: &mut u32) -> Option<Self> {
        fn optional(text: &str, separator: char, default: u32) -> Option<(&str, u32)> {
            text.split_once(separator)
                .map_or(Some((text, default)), |(head, tail)| Some((head, tail.parse().ok()?)))
        }
        let (input, output) = line.split_once(':')?;
        let (input, repeat) = optional(input, ',', 1)?;
        let (input, id) = optional(input, '#', *file)?;
        let (output, step) = optional(output, ',', 1)?;
        *file = id;
        Some(Self {
            input: input.parse().ok()?,
            file: id,
            repeat,
            output: output.parse().ok()?,
            step,
        })
    }
}
