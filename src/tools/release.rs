//! One release of a tool.

use crate::asm::AsmVersion;

#[derive(Debug)]
pub(super) struct Release {
    /// Numbers with dots.
    pub version: &'static str,
    /// The release of ASM that it carries, or one that behaves the same.
    pub asm: AsmVersion,
    numbers: [u32; 3],
    /// The newest Java that it reads, where it hides a newer class's version from its ASM.
    newest_java: Option<u16>,
}

impl Release {
    pub const fn new(version: &'static str, asm: (u8, u8, u8)) -> Self {
        let (mut numbers, mut part, mut rest) = ([0; 3], 0, version.as_bytes());
        while let [letter, more @ ..] = rest {
            match letter {
                b'.' => part += 1,
                digit => numbers[part] = 10 * numbers[part] + (*digit - b'0') as u32,
            }
            rest = more;
        }
        Self { version, asm: AsmVersion::new(asm), numbers, newest_java: None }
    }

    pub const fn reading_up_to(self, java: u16) -> Self {
        Self { newest_java: Some(java), ..self }
    }

    /// The newest Java whose classes it reads.
    pub fn newest_java(&self) -> u16 {
        self.newest_java.unwrap_or(self.asm.newest_java())
    }

    pub fn numbers(&self) -> [u32; 3] {
        self.numbers
    }
}
