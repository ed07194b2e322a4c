//! JSON that is safe to print: what could act on a terminal is written as an escape.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, PrettyFormatter, Serializer};

use crate::text::escape::is_unsafe;
use jvmframes::AsmVersion;

/// Writes a value on one line.
pub fn write_line(out: &mut (impl Write + ?Sized), value: &impl Serialize) -> io::Result<()> {
    write_with(out, value, serde_json::ser::CompactFormatter)
}

/// Writes a value as an indented document.
pub fn write_document(out: &mut (impl Write + ?Sized), value: &impl Serialize) -> io::Result<()> {
    write_with(out, value, PrettyFormatter::new())
}

/// Writes a document that starts with its format's version and the release of ASM, and goes on with
/// the fields of `rest`. The version rises when a field goes or changes its meaning, but new fields
/// may come at any time.
pub fn write_versioned(
    out: &mut dyn Write,
    format_version: u32,
    asm: AsmVersion,
    rest: impl Serialize,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Document<T> {
        format_version: u32,
        asm: String,
        #[serde(flatten)]
        rest: T,
    }
    write_document(out, &Document { format_version, asm: asm.to_string(), rest })
}

fn write_with(
    out: &mut (impl Write + ?Sized),
    value: &impl Serialize,
    layout: impl Formatter,
) -> io::Result<()> {
    // The buffer gathers the serializer's many small writes, and splits none of them.
    let mut buffer = BufWriter::with_capacity(1 << 10, Escaping(out));
    value.serialize(&mut Serializer::with_formatter(&mut buffer, layout))?;
    buffer.write_all(b"\n")?;
    buffer.into_inner().map(drop).map_err(io::IntoInnerError::into_error)
}

/// JSON's own escaping stops at U+001F. Anything above `~` can only be inside a string, which the
/// serializer writes in whole characters.
struct Escaping<W>(W);

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if bytes.iter().fold(0, |highest, &byte| byte.max(highest)) <= b'~' {
            return self.0.write_all(bytes);
        }
        String::from_utf8_lossy(bytes).chars().try_for_each(|character| {
            if character > '~' && is_unsafe(character) {
                write!(self.0, "\\u{:04x}", u32::from(character))
            } else {
                write!(self.0, "{character}")
            }
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_read_back_as_the_same_text() {
        let name = "é\u{7f}\u{9b}\u{202e}\n\"😀";
        let mut line = Vec::new();
        write_line(&mut line, &name).unwrap();
        assert_eq!(str::from_utf8(&line).unwrap(), "\"é\\u007f\\u009b\\u202e\\n\\\"😀\"\n");
        assert_eq!(serde_json::from_slice::<String>(&line).unwrap(), name);

        let (names, mut document) = (vec![name; 500], Vec::new());
        write_document(&mut document, &names).unwrap();
        assert_eq!(serde_json::from_slice::<Vec<String>>(&document).unwrap(), names);
    }
}
