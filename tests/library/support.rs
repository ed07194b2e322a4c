use std::path::{Path, PathBuf};

use jvmframes::{Class, ClassReport, Method, Options, Replayer};

use crate::assembler::{ClassFile, Code};

pub fn fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("classfiles").join(name)
}

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(fixture_path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

pub fn options(asm: &str) -> Options {
    let mut options = Options::default();
    options.asm = asm.parse().unwrap();
    options
}

pub fn report(bytes: &[u8], options: Options) -> ClassReport {
    Replayer::new(options).analyze(&Class::parse(bytes).unwrap())
}

/// The first method whose name and descriptor start so.
pub fn named<'a>(class: &'a Class<'a>, start: &str) -> Method<'a> {
    class
        .methods()
        .find(|method| format!("{}{}", method.name(), method.descriptor()).starts_with(start))
        .unwrap()
}

/// Marks a class as of Java 8, which needs stack maps.
pub fn modern(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes[7] = 52;
    bytes
}

/// A hierarchy in which every class is a child of `Object`.
pub fn flat(_: &str) -> Option<String> {
    Some("java/lang/Object".into())
}

/// `x == 0 ? (B) null : (A) null`, which is on the stack at offset 15 and in slot 0 at offset 16.
/// With `declared`, a stack map gives it that class.
pub fn either_class(a: &str, b: &str, declared: Option<&str>) -> Vec<u8> {
    let mut class = ClassFile::new("m");
    let mut code = Code::new(1, 1, &[0x1A]);
    code.jump(0x99, 10).put(&[0x01, 0xC0]).put(&class.class(a.as_bytes())).jump(0xA7, 7);
    code.put(&[0x01, 0xC0]).put(&class.class(b.as_bytes())).put(&[0x4B, 0xB1]);
    if let Some(name) = declared {
        let [high, low] = class.class(name.as_bytes());
        code.attributes.push(("StackMapTable", vec![0, 2, 11, 64 + 3, 7, high, low]));
    }
    modern(class.with_method(9, b"m", "(I)V", &code).bytes())
}
