//! Small archives that would take all time or memory are refused.

use libdeflater::crc32;

use crate::support::class::{ClassFile, class};
use crate::support::zip::{Entry, Zip, fields, jar};
use crate::support::{Run, Sandbox};

const MIB: usize = 1 << 20;

/// Lists the classes of an archive, on Linux with at most 1 GiB of address space.
fn list(archive: &[u8]) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("a.jar", archive);
    if !cfg!(target_os = "linux") {
        return sandbox.list(&["a.jar"]);
    }
    let script = r#"ulimit -v 1048576 && exec "$0" analyze --all --format jsonl --jobs 2 a.jar"#;
    let mut shell = std::process::Command::new("sh");
    Run::of(shell.args(["-c", script, crate::support::BINARY]).current_dir(sandbox.path(".")))
}

#[test]
fn a_class_may_have_64_mib_and_no_more() {
    let padded =
        |padding| ClassFile::new("A").pick("pick").attribute("Padding", &vec![0; padding]).bytes();
    let room = 64 * MIB - padded(0).len();
    let sandbox = Sandbox::new();
    sandbox.write("Fits.class", padded(room)).write("Over.class", padded(room + 1));
    sandbox
        .write("a.jar", jar(&[("Over.class", &padded(room + 1)), ("Fits.class", &padded(room))]));
    let run = sandbox.list(&["Fits.class", "Over.class", "a.jar"]).exits(2).says(
        "error: Over.class: the class is larger than the limit of 64 MiB\n\
         error: a.jar!Over.class: the class is larger than the limit of 64 MiB",
    );
    assert_eq!(run.field("origin"), ["Fits.class", "a.jar!Fits.class"]);
}

#[test]
fn a_stated_size_is_neither_allocated_nor_exceeded() {
    let bomb = Entry::deflated("A.class", &vec![0; MIB]);
    let zip64 = Zip { zip64: true, ..Zip::default() };
    for (name, size, cause) in [
        ("A.class", u64::MAX, "a.jar!A.class: the class is larger than the limit of 64 MiB"),
        (
            "A.class",
            100,
            "a.jar!A.class: the archive is corrupt: the entry does not unpack to its stated size",
        ),
        (
            "b.jar",
            u64::MAX,
            "a.jar: the archive inflates to more than 256 MiB, the limit for a file of its size",
        ),
    ] {
        list(&zip64.bytes(&[Entry { size, ..bomb.named(name) }]))
            .exits(2)
            .says(&format!("error: {cause}"));
    }
}

#[test]
fn a_large_inner_archive_is_refused_and_the_rest_is_read() {
    let entries = [
        Entry { size: 513 << 20, ..Entry::deflated("b.jar", b"") },
        Entry::stored("video.bin", &vec![0; 3 * MIB]),
        Entry::deflated("A.class", &class("A")),
    ];
    let run = list(&Zip::default().bytes(&entries)).exits(2).says(
        "error: a.jar!b.jar: compressed inner archives are larger than the limit of 512 MiB; unpack the outer one first",
    );
    assert_eq!(run.field("class"), ["A"]);
}

/// An archive with `count` copies of an entry.
fn copies(entry: &Entry, count: usize, extension: &str) -> Vec<u8> {
    Zip::default().bytes(
        &(0..count).map(|index| entry.named(format!("{index}.{extension}"))).collect::<Vec<_>>(),
    )
}

#[test]
fn bombs_end_with_one_message() {
    let flat = copies(&Entry::deflated("", &vec![0; 16 * MIB]), 64, "class");
    // 16⁷ empty jars.
    let layered = (0..7).fold(jar(&[]), |inner, _| copies(&Entry::deflated("", &inner), 16, "jar"));
    let long_name = format!("{}.jar", "x".repeat(65_000));
    let wordy = jar(&[(&long_name, &copies(&Entry::stored("", b""), 20_000, "class"))]);
    for bomb in [flat, layered, wordy] {
        let limit = 256 + 100 * bomb.len() / MIB;
        list(&bomb).exits(2).says(&format!(
            "error: a.jar: the archive inflates to more than {limit} MiB, the limit for a file of its size"
        ));
    }
}

#[test]
fn an_archive_may_not_list_more_than_a_million_classes() {
    let mut archive = Vec::new();
    for index in 0..=1_000_000 {
        archive.extend(b"PK\x01\x02");
        archive.extend([0; 24]);
        archive.extend(fields(&[(13, 2), (0, 8), (0, 8)]));
        archive.extend(format!("{index:07}.class").bytes());
    }
    let end = [(0x0605_4B50, 4), (0, 8), (archive.len() as u64, 4), (0, 6)];
    archive.extend(fields(&end));
    list(&archive)
        .exits(2)
        .says("error: a.jar: the archive has more classes than the limit of 1000000");
}

fn too_deep() -> String {
    format!("error: a.jar{}: archives are nested deeper than the limit of 8", "!a.jar".repeat(8))
}

#[test]
fn archives_nest_eight_deep_and_no_more() {
    let nest = |depth| {
        let wrap = |inner: Vec<u8>, _| Zip::default().bytes(&[Entry::stored("a.jar", &inner)]);
        (1..depth).fold(jar(&[("A.class", &class("A"))]), wrap)
    };
    assert_eq!(list(&nest(8)).clean().field("class"), ["A"]);
    for depth in [9, 2000] {
        list(&nest(depth)).exits(2).says(&too_deep());
    }
}

#[test]
fn a_jar_that_holds_itself() {
    // A checksum is linear in the bits of its input, so the one that equals itself can be solved for.
    let error = |crc: u32| crc32(&quine(crc)) ^ crc;
    let mut basis: Vec<(u32, u32)> = Vec::new();
    let reduce = |basis: &[(u32, u32)], row: (u32, u32)| {
        basis.iter().fold(row, |row, pivot| row.min((row.0 ^ pivot.0, row.1 ^ pivot.1)))
    };
    for bit in (0..32).map(|index| 1 << index) {
        basis.push(reduce(&basis, (error(bit) ^ error(0), bit)));
    }
    let (_, crc) = reduce(&basis, (error(0), 0));
    assert_eq!(error(crc), 0);
    list(&quine(crc)).exits(2).says(&too_deep());
}

/// A jar whose one entry inflates to the jar, by Russ Cox's construction in "Zip Files All The Way
/// Down": a program of two instructions that prints itself between a prefix and a suffix.
fn quine(crc: u32) -> Vec<u8> {
    let wrap = |data: Vec<u8>, size: usize| {
        Zip::default().bytes(&[Entry {
            method: 8,
            crc,
            size: size as u64,
            data,
            ..Entry::stored("a.jar", b"")
        }])
    };
    let program = |prefix: &[u8], suffix: &[u8]| {
        let (p, s) = (prefix.len() + UNIT, suffix.len() + UNIT);
        let (l0, l1, l4, r4) =
            (literal(0), literal(UNIT), literal(4 * UNIT), repeat(4 * UNIT, false));
        let (lp, rp, ls, rs) = (literal(p), repeat(p, false), literal(s), repeat(s, true));
        #[rustfmt::skip]
        let lines: [&[&[u8]]; 9] = [
            &[&lp, prefix, &lp], &[&rp],
            &[&l1, &rp, &l1, &l1],
            &[&l4, &rp, &l1, &l1, &l4], &[&r4],
            &[&l4, &r4, &l4, &r4, &l4], &[&r4],
            &[&l4, &r4, &l0, &l0, &ls, &r4, &l0, &l0],
            &[&ls, &rs, suffix, &rs],
        ];
        lines.concat().concat()
    };
    let empty = wrap(Vec::new(), 0);
    let header = empty.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    let len = program(&empty[..header], &empty[header..]).len();
    let shell = wrap(vec![0; len], empty.len() + len);
    wrap(program(&shell[..header], &shell[header + len..]), shell.len())
}

/// The length to which empty blocks pad each instruction.
const UNIT: usize = 20;

/// Deflate for "print the next `len` bytes".
fn literal(len: usize) -> Vec<u8> {
    [0, 0, 0, len as u64].iter().flat_map(|&len| fields(&[(0, 1), (len, 2), (!len, 2)])).collect()
}

/// Deflate for "print the last `len` bytes again", in the fixed codes of RFC 1951, 3.2.6.
fn repeat(len: usize, is_last: bool) -> Vec<u8> {
    let number =
        |value: usize, bits: u32| (0..bits).map(|bit| value >> bit & 1 == 1).collect::<Vec<_>>();
    let code = |value: usize, bits: u32| number(value, bits).into_iter().rev().collect::<Vec<_>>();
    let (length, distance) = (len - 3, len - 1);
    let (length_bits, distance_bits) = (length.ilog2() - 2, distance.ilog2() - 1);
    let symbol = 257 + 4 * length_bits as usize + (length >> length_bits);
    let mut bits = [
        number(0b010, 3),
        if symbol < 280 { code(symbol - 256, 7) } else { code(symbol - 88, 8) },
        number(length, length_bits),
        code(2 * distance_bits as usize + (distance >> distance_bits), 5),
        number(distance, distance_bits),
        code(0, 7),
    ]
    .concat();
    while (bits.len() + 3).div_ceil(8) < UNIT - 4 {
        bits.extend(number(0b010, 10));
    }
    bits.extend(number(is_last.into(), 3));
    let bytes = bits
        .chunks(8)
        .map(|bits| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit)));
    bytes.chain([0, 0, 0xFF, 0xFF]).collect()
}
