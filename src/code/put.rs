//! Writes the numbers and tables of a class file.

/// Appends big-endian values.
pub(crate) trait Put {
    fn u16(&mut self, value: u16);
    fn u32(&mut self, value: u32);

    /// A 16-bit count, then that many rows of 16-bit fields.
    fn table<const N: usize>(&mut self, rows: &[[u16; N]]) {
        self.u16(rows.len() as u16);
        rows.iter().flatten().for_each(|&field| self.u16(field));
    }

    /// A 32-bit length, then the bytes.
    fn sized(&mut self, contents: &[u8]);
}

impl Put for Vec<u8> {
    fn u16(&mut self, value: u16) {
        self.extend_from_slice(&value.to_be_bytes());
    }

    fn u32(&mut self, value: u32) {
        self.extend_from_slice(&value.to_be_bytes());
    }

    fn sized(&mut self, contents: &[u8]) {
        self.u32(contents.len() as u32);
        self.extend_from_slice(contents);
    }
}
