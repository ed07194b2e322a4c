//! Field and method descriptors (§4.3).

use super::error::InvalidCode;

pub(crate) const MALFORMED: InvalidCode = InvalidCode::new("malformed descriptor");

/// The computational type of a value (§2.11.1).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[repr(u8)]
pub(crate) enum Kind {
    Void,
    Int,
    Float,
    Long,
    Double,
    Reference,
}

impl Kind {
    /// The kind of a field descriptor that starts with `letter`.
    pub const fn from_letter(letter: u8) -> Option<Self> {
        Some(match letter {
            b'V' => Self::Void,
            b'I' | b'Z' | b'B' | b'C' | b'S' => Self::Int,
            b'F' => Self::Float,
            b'J' => Self::Long,
            b'D' => Self::Double,
            b'L' | b'[' => Self::Reference,
            _ => return None,
        })
    }

    /// How many local slots or stack words the value takes.
    pub const fn words(self) -> u8 {
        match self {
            Self::Void => 0,
            Self::Long | Self::Double => 2,
            _ => 1,
        }
    }
}

/// One well-formed field descriptor, or `V`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct FieldType<'a> {
    pub text: &'a [u8],
    pub kind: Kind,
    pub dimensions: usize,
}

impl<'a> FieldType<'a> {
    /// Parses text that must be exactly one type.
    pub fn parse(mut text: &'a [u8]) -> Result<Self, InvalidCode> {
        Self::split_off(&mut text).filter(|_| text.is_empty()).ok_or(MALFORMED)
    }

    fn split_off(rest: &mut &'a [u8]) -> Option<Self> {
        let dimensions = rest.iter().position(|&byte| byte != b'[')?;
        let length = match rest[dimensions] {
            b'L' => memchr::memchr(b';', rest)? + 1,
            b'V' if dimensions > 0 => return None,
            letter => Kind::from_letter(letter).map(|_| dimensions + 1)?,
        };
        let text = rest.split_off(..length)?;
        Some(Self { text, kind: Kind::from_letter(text[0])?, dimensions })
    }

    /// The letter that follows any `[`.
    pub fn element_letter(&self) -> u8 {
        self.text[self.dimensions]
    }

    /// The class that this type is, or is an array of.
    pub fn element_class(&self) -> Option<&'a [u8]> {
        self.text[self.dimensions..].strip_prefix(b"L")?.strip_suffix(b";")
    }
}

/// Calls `parameter` for each parameter of a method descriptor, and returns its result type.
pub(crate) fn parse_method<'a>(
    descriptor: &'a [u8],
    mut parameter: impl FnMut(FieldType<'a>),
) -> Result<FieldType<'a>, InvalidCode> {
    let mut rest = descriptor.strip_prefix(b"(").ok_or(MALFORMED)?;
    loop {
        if let Some(result) = rest.strip_prefix(b")") {
            return FieldType::parse(result);
        }
        let next = FieldType::split_off(&mut rest).filter(|found| found.kind != Kind::Void);
        parameter(next.ok_or(MALFORMED)?);
    }
}

/// The type of a field descriptor, or the result type of a method descriptor.
pub(crate) fn result_type(descriptor: &[u8]) -> Result<FieldType<'_>, InvalidCode> {
    if descriptor.starts_with(b"(") {
        parse_method(descriptor, |_| ())
    } else {
        FieldType::parse(descriptor)
    }
}

/// The parameters of a method descriptor, as a programmer writes them but with internal class
/// names. `None` if the descriptor is malformed.
pub fn parameter_types(method_descriptor: &str) -> Option<Vec<String>> {
    let mut names = Vec::new();
    let parsed = parse_method(method_descriptor.as_bytes(), |parameter| {
        let class = super::pool::text(parameter.element_class().unwrap_or_default());
        let element = match parameter.element_letter() {
            b'B' => "byte",
            b'C' => "char",
            b'D' => "double",
            b'F' => "float",
            b'I' => "int",
            b'J' => "long",
            b'S' => "short",
            b'Z' => "boolean",
            _ => &class,
        };
        names.push(format!("{element}{}", "[]".repeat(parameter.dimensions)));
    });
    parsed.ok().map(|_| names)
}
