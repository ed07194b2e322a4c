//! `jvmframes repro`. `scripts/check-repro` has real ASM judge the copies' counts.

use crate::support::Sandbox;
use crate::support::class::{ClassFile, class};

/// Builds constants whose every name holds a marker.
struct Planter {
    class: ClassFile,
    marker: &'static str,
}

impl Planter {
    /// A text in which `#` stands for the marker.
    fn text(&mut self, pattern: &str) -> [u8; 2] {
        self.class.text(pattern.replace('#', self.marker).as_bytes())
    }

    fn entry(&mut self, tag: u8, fields: &[[u8; 2]]) -> [u8; 2] {
        self.class.constant([&[tag], fields.as_flattened()].concat())
    }

    fn named(&mut self, tag: u8, pattern: &str) -> [u8; 2] {
        let text = self.text(pattern);
        self.entry(tag, &[text])
    }

    fn member(&mut self, tag: u8, owner: [u8; 2], descriptor: &str) -> [u8; 2] {
        let texts = [self.text("member#"), self.text(descriptor)];
        let name_and_type = self.entry(12, &texts);
        self.entry(tag, &[owner, name_and_type])
    }

    /// A long or a double, and the index that it leaves empty.
    fn wide(&mut self, tag: u8, value: [u8; 2]) -> [u8; 2] {
        let index = self.entry(tag, &[value; 4]);
        self.class.constant(Vec::new());
        index
    }
}

/// A class with `marker` in every kind of text, and the byte `n` in every kind of number.
fn planted(marker: &'static str, n: u8) -> Vec<u8> {
    const POP: u8 = 0x57;
    const POP2: u8 = 0x58;
    let mut pool = Planter { class: ClassFile::new(format!("{marker}/This")), marker };
    pool.class.version = (0, 61);
    let (owner, array) = (pool.named(7, "#/Owner"), pool.named(7, "[[L#/Element;"));
    let (field, method) = (pool.member(9, owner, "L#;"), pool.member(10, owner, "()[L#;"));
    let handle = pool.class.constant([&[15, 6], &method[..]].concat());
    let string = pool.named(8, "a string with #");
    let narrow = [
        pool.entry(3, &[[n; 2]; 2]),
        pool.entry(4, &[[n; 2]; 2]),
        pool.named(16, "(L#;)V"),
        pool.member(17, [0, 0], "L#/Dynamic;"),
        string,
        array,
        handle,
    ];
    let mut code = Vec::new();
    narrow.iter().for_each(|&[high, low]| code.extend([0x13, high, low, POP]));
    for [high, low] in [pool.wide(5, [n; 2]), pool.wide(6, [n; 2])] {
        code.extend([0x14, high, low, POP2]);
    }
    let (interface, site) = (pool.member(11, owner, "()L#;"), pool.member(18, [0, 0], "()L#;"));
    code.extend([0xB2, field[0], field[1], POP, 0xB8, method[0], method[1], POP]);
    code.extend([0x2A, 0xB9, interface[0], interface[1], 1, 0, POP]);
    code.extend([0xBA, site[0], site[1], 0, 0, POP, 0xBB, owner[0], owner[1], POP]);
    // bipush, sipush, iinc, wide iinc, and the constants that are part of an opcode.
    code.extend([0x10, n, POP, 0x11, n, n, POP, 0x84, 1, n, 0xC4, 0x84, 0, 1, n, n]);
    code.extend([0x02 + n % 7, POP, 0x09 + n % 2, POP2, 0x0B + n % 3, POP, 0x0E + n % 2, POP2]);
    for (opcode, keys) in [(0xAA, [[n; 4], [n; 4]]), (0xAB, [[0, 0, 0, 1], [n; 4]])] {
        code.extend([0x1B, opcode]);
        let padding = code.len().next_multiple_of(4) - code.len();
        let next = (17 + padding as u32).to_be_bytes();
        code.extend(vec![n; padding]);
        code.extend([next, keys[0], keys[1], next].concat());
    }
    code.push(0xB1);
    let end = [0, code.len() as u8];
    code.push(0xBF);

    let (caught, framed) = (pool.named(7, "#/Caught"), pool.named(7, "#/Framed"));
    let (name, descriptor) = (pool.text("local#"), pool.text("L#/Local;"));
    let variable = [[0, 1], [0, 0], end, name, descriptor, [0, 0]].concat();
    let annotation = [&descriptor[..], &[0, 1], &name, b"s", &name].concat();
    let on_variable = [&[0, 1, 0x40, 0, 1, 0, 0][..], &end, &[0, 0, 0], &annotation].concat();
    let attributes: [(&str, &[u8]); 6] = [
        ("LineNumberTable", &[0, 1, 0, 0, n, n]),
        ("LocalVariableTable", &variable),
        ("LocalVariableTypeTable", &variable),
        ("RuntimeVisibleTypeAnnotations", &on_variable),
        ("StackMapTable", &[0, 1, 247, end[0], end[1], 7, framed[0], framed[1]]),
        (marker, marker.as_bytes()),
    ];
    let (handler, signature) =
        ([[0, 0], end, end, caught].map(u16::from_be_bytes), format!("(L{marker};I)V"));
    (pool.class.method_of(marker.as_bytes(), &signature, &code, &[handler], &attributes))
        .source(&format!("{marker}.java"))
        .attribute("SourceDebugExtension", marker.as_bytes())
        .attribute("RuntimeVisibleAnnotations", &[&[0, 1], &annotation[..]].concat())
        .attribute("BootstrapMethods", &[[0, 1], handle, [0, 1], string].concat())
        .bytes()
}

/// Everything that `repro` writes for the class's costliest method.
fn shared(class: &[u8]) -> Vec<u8> {
    let sandbox = Sandbox::new();
    let run = sandbox.write("A.class", class).run(&["repro", "A.class", "-o", "out"]).clean();
    assert!(run.stdout.contains("The counts are the same."), "{}", run.stdout);
    let files = sandbox.files("out");
    assert!(files.keys().eq(["Repro.class", "RunAsm.java"]));
    files.into_values().flatten().chain(run.stdout.into_bytes()).collect()
}

#[test]
fn no_planted_text_or_number_gets_out() {
    let class = planted("MARKER", 0xE7);
    let report = jvmframes::analyze(&class).unwrap().methods.remove(0);
    assert!(report.analyzer.is_ok() && report.writer.is_ok(), "{report:?}");
    let output = shared(&class);
    assert!(!output.windows(4).any(|bytes| bytes == b"MARK") && !output.contains(&0xE7));
    // Nor does anything derived from them, such as a length or a hash.
    assert!(output == shared(&planted("AnotherSecret", 0x2E)));
}

#[test]
fn a_copy_of_each_fixture_has_one_method_with_the_same_counts() {
    let sandbox = Sandbox::new();
    for path in [
        "router-2.12.9",
        "java/demo/CopyChain.class",
        "java/demo/NestedTry.class",
        "kotlin",
        "modern",
        "generated",
    ] {
        let path = format!("{}/classfiles/{path}", env!("CARGO_MANIFEST_DIR"));
        sandbox.run(&["repro", "--force", "-o", "out", &path]).clean();
        let original = &sandbox.run(&["explain", "--format", "json", &path]).json()["method"];
        let copy = sandbox.list(&["out"]).clean().json();
        for field in ["size", "analyzer", "writer"] {
            assert_eq!(copy[field], original[field], "{path}");
        }
    }
}

#[test]
fn another_file_is_only_replaced_with_force() {
    let sandbox = Sandbox::new();
    sandbox.write("A.class", class("../../A")).write("out/RunAsm.java", "mine");
    let before = sandbox.files("");
    let run = sandbox.run(&["repro", "A.class", "-o", "out"]).exits(2);
    assert!(run.stderr.contains("--force") && sandbox.files("") == before, "{run:?}");
    sandbox.run(&["repro", "A.class", "-o", "out", "--force"]).clean();
    sandbox.run(&["repro", "A.class", "-o", "out"]).clean();
    assert!(sandbox.files("").keys().eq(["A.class", "out/Repro.class", "out/RunAsm.java"]));
}
