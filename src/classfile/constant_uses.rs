//! The constants that an attribute refers to, in the order of its bytes (§4.7).

use super::pool::PoolIndex;
use super::reader::Reader;

/// Gives what it found so far if the attribute is malformed, and nothing for an unknown one. An
/// index may be 0, for a constant that is left out.
pub(crate) fn constants_of(attribute: &str, contents: &[u8]) -> Vec<PoolIndex> {
    let mut walk = Walk { reader: Reader::new(contents), found: Vec::new() };
    walk.attribute(attribute);
    walk.found
}

/// Passes over one annotation (§4.7.16). `None` if it is malformed.
pub(super) fn skip_annotation(reader: &mut Reader<'_>) -> Option<()> {
    let mut walk = Walk { reader: *reader, found: Vec::new() };
    let values = walk.annotation_head()?;
    walk.values(values).map(|()| *reader = walk.reader)
}

struct Walk<'a> {
    reader: Reader<'a>,
    found: Vec<PoolIndex>,
}

/// Values that are still to be read, in an annotation (where each has a name) or an array.
struct Values {
    left: u16,
    named: bool,
}

impl Walk<'_> {
    fn attribute(&mut self, name: &str) -> Option<()> {
        match name {
            "Signature" | "SourceFile" | "ConstantValue" | "NestHost" => self.row("c"),
            "EnclosingMethod" => self.row("cc"),
            "Exceptions" | "NestMembers" | "PermittedSubclasses" => self.rows("c"),
            "InnerClasses" => self.rows("ccc-"),
            "LocalVariableTable" | "LocalVariableTypeTable" => self.rows("--cc-"),
            "MethodParameters" => (0..self.reader.u8()?).try_for_each(|_| self.row("c-")),
            "AnnotationDefault" => self.values(Values { left: 1, named: false }),
            _ if name.ends_with("ParameterAnnotations") => {
                (0..self.reader.u8()?).try_for_each(|_| self.annotations(false))
            }
            _ if name.ends_with("Annotations") => self.annotations(name.contains("Type")),
            _ => None,
        }
    }

    /// `fields` has a letter for every two bytes: `c` for a constant.
    fn row(&mut self, fields: &str) -> Option<()> {
        for field in fields.bytes() {
            let index = PoolIndex(self.reader.u16()?);
            self.found.extend((field == b'c').then_some(index));
        }
        Some(())
    }

    fn rows(&mut self, fields: &str) -> Option<()> {
        (0..self.reader.u16()?).try_for_each(|_| self.row(fields))
    }

    fn annotations(&mut self, have_targets: bool) -> Option<()> {
        for _ in 0..self.reader.u16()? {
            if have_targets {
                self.skip_target()?;
            }
            let values = self.annotation_head()?;
            self.values(values)?;
        }
        Some(())
    }

    fn skip_target(&mut self) -> Option<()> {
        let length = match self.reader.u8()? {
            0x13..=0x15 => 0,
            0x00 | 0x01 | 0x16 => 1,
            0x40 | 0x41 => 6 * usize::from(self.reader.u16()?),
            0x47..=0x4B => 3,
            _ => 2,
        };
        self.reader.take(length)?;
        let path_length = self.reader.u8()?;
        self.reader.take(2 * usize::from(path_length)).map(drop)
    }

    fn annotation_head(&mut self) -> Option<Values> {
        self.row("c")?;
        Some(Values { left: self.reader.u16()?, named: true })
    }

    /// Values nest to any depth, so the open lists are kept on the heap.
    fn values(&mut self, outermost: Values) -> Option<()> {
        let mut open = vec![outermost];
        while let Some(Values { left, named }) = open.pop() {
            let Some(left) = left.checked_sub(1) else { continue };
            open.push(Values { left, named });
            self.row(if named { "c" } else { "" })?;
            match self.reader.u8()? {
                b'@' => open.push(self.annotation_head()?),
                b'[' => open.push(Values { left: self.reader.u16()?, named: false }),
                b'e' => self.row("cc")?,
                _ => self.row("c")?,
            }
        }
        Some(())
    }
}
