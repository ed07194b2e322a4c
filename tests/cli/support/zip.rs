//! Writes zip archives in the forms that real tools do, and in some that none should.

use libdeflater::{Compressor, crc32};

/// An ordinary jar.
pub fn jar(files: &[(&str, &[u8])]) -> Vec<u8> {
    Zip::default().bytes(
        &files.iter().map(|(name, content)| Entry::deflated(name, content)).collect::<Vec<_>>(),
    )
}

#[derive(Clone)]
pub struct Entry {
    pub name: Vec<u8>,
    pub method: u16,
    pub flags: u16,
    pub crc: u32,
    pub size: u64,
    pub data: Vec<u8>,
    /// Unix type and permissions.
    pub mode: u16,
}

impl Entry {
    pub fn stored(name: &str, content: &[u8]) -> Self {
        let (crc, size) = (crc32(content), content.len() as u64);
        Self {
            name: name.into(),
            method: 0,
            flags: 0,
            crc,
            size,
            data: content.into(),
            mode: 0o100_640,
        }
    }

    pub fn deflated(name: &str, content: &[u8]) -> Self {
        let mut deflater = Compressor::default();
        let mut data = vec![0; deflater.deflate_compress_bound(content.len())];
        let len = deflater.deflate_compress(content, &mut data).unwrap();
        Self { method: 8, data: data[..len].into(), ..Self::stored(name, content) }
    }

    /// With its sizes after its data, as `ZipOutputStream` writes them.
    pub fn with_descriptor(self) -> Self {
        Self { flags: self.flags | 8, ..self }
    }

    pub fn named(&self, name: impl AsRef<[u8]>) -> Self {
        Self { name: name.as_ref().into(), ..self.clone() }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Zip {
    /// What comes before the first entry.
    pub prefix: &'static [u8],
    /// Whether offsets count the prefix, as after `zip -A`.
    pub adjusted: bool,
    /// Whether every size and offset is in zip64 form, and not only what must be.
    pub zip64: bool,
    pub comment: &'static [u8],
}

pub const SCRIPT: &[u8] = b"#!/bin/sh\nexec java -jar \"$0\" \"$@\"\n";
/// An extended timestamp.
const EXTRA: &[u8] = b"UT\x05\x00\x01\x00\x00\x00\x60";

impl Zip {
    pub fn bytes(self, entries: &[Entry]) -> Vec<u8> {
        let (mut out, mut directory) = (self.prefix.to_vec(), Vec::new());
        let base = if self.adjusted { 0 } else { out.len() as u64 };
        let narrow = |value: u64| if self.zip64 { u32::MAX.into() } else { value };
        for entry in entries {
            let (offset, packed) = (out.len() as u64 - base, entry.data.len() as u64);
            let header = |[crc, packed, size]: [u64; 3], offset: Option<u64>| {
                let wide: Vec<_> =
                    [size, packed].into_iter().chain(offset).map(|value| (value, 8)).collect();
                let mut extra = EXTRA.to_vec();
                if self.zip64 {
                    extra.extend(
                        [fields(&[(1, 2), (8 * wide.len() as u64, 2)]), fields(&wide)].concat(),
                    );
                }
                #[rustfmt::skip]
                let fixed = fields(&[
                    (45, 2), (entry.flags.into(), 2), (entry.method.into(), 2), (0x5A21_6000, 4),
                    (crc, 4), (narrow(packed), 4), (narrow(size), 4),
                    (entry.name.len() as u64, 2), (extra.len() as u64, 2),
                ]);
                (fixed, [entry.name.clone(), extra].concat())
            };
            let sizes = [entry.crc.into(), packed, entry.size];
            let has_descriptor = entry.flags & 8 != 0;
            let (fixed, variable) = header(if has_descriptor { [0; 3] } else { sizes }, None);
            out.extend([b"PK\x03\x04", &fixed[..], &variable, &entry.data].concat());
            if has_descriptor {
                let len = if self.zip64 { 8 } else { 4 };
                out.extend(fields(&[
                    (0x0807_4B50, 4),
                    (sizes[0], 4),
                    (packed, len),
                    (entry.size, len),
                ]));
            }
            let (fixed, variable) = header(sizes, Some(offset));
            let rest = fields(&[(2, 2), (0, 6), (entry.mode.into(), 2), (narrow(offset), 4)]);
            directory.extend([b"PK\x01\x02\x2D\x03", &fixed[..], &rest, &variable, b"hi"].concat());
        }
        let (count, start, len) =
            (entries.len() as u64, out.len() as u64 - base, directory.len() as u64);
        out.extend(directory);
        if self.zip64 || count > 0xFFFF {
            #[rustfmt::skip]
            out.extend(fields(&[
                (0x0606_4B50, 4), (44, 8), (45, 2), (45, 2), (0, 8), (count, 8), (count, 8), (len, 8), (start, 8),
                (0x0706_4B50, 4), (0, 4), (start + len, 8), (1, 4),
            ]));
        }
        let (count, comment) = (count.min(0xFFFF), self.comment.len() as u64);
        #[rustfmt::skip]
        out.extend(fields(&[
            (0x0605_4B50, 4), (0, 4), (count, 2), (count, 2), (narrow(len), 4), (narrow(start), 4), (comment, 2),
        ]));
        out.extend(self.comment);
        out
    }

    /// Every combination of script and zip64, and a jmod.
    pub fn forms() -> Vec<Self> {
        let mut forms = Vec::new();
        for (prefix, adjusted) in
            [(&b""[..], false), (SCRIPT, false), (SCRIPT, true), (b"JM\x01\x00", false)]
        {
            forms.extend([false, true].map(|zip64| Self {
                prefix,
                adjusted,
                zip64,
                comment: b"built today",
            }));
        }
        forms
    }
}

/// Little-endian numbers of the given lengths.
pub fn fields(values: &[(u64, usize)]) -> Vec<u8> {
    values.iter().flat_map(|&(value, len)| value.to_le_bytes().into_iter().take(len)).collect()
}
