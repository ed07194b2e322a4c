//! `scripts/check-watch` runs the patched classes of real ASM in a JVM.

use super::{Error, patch};
use crate::classfile::opcode::INVOKESTATIC;
use crate::classfile::stack_map::StackMap;
use crate::classfile::{Body, Class};

fn lookalike(name: &str) -> Vec<u8> {
    std::fs::read(format!("agent/classes/lookalike/{name}.class")).unwrap()
}

/// The hooks that a patched method calls, in order.
fn hooks(class: &str, method: &str) -> Vec<String> {
    let bytes = patch(&lookalike(class)).unwrap().unwrap();
    let class = Class::parse(&bytes).unwrap();
    let body = Body::of(class.methods().find(|found| found.name() == method).unwrap()).unwrap();
    let frames: Vec<_> = StackMap::of(&body).map(|frame| frame.unwrap().offset).collect();
    for handler in &body.handlers {
        assert!(frames.contains(&body.offset_of(handler.target).into()));
    }
    let calls = body.instructions.iter().filter(|found| found.opcode == INVOKESTATIC);
    let name = |member| class.pool.utf8(class.pool.name_and_type(member)?.0);
    calls.map(|call| String::from_utf8_lossy(name(call.constant()).unwrap()).into()).collect()
}

#[test]
fn each_engine_is_hooked_at_its_entry_and_at_every_way_out() {
    assert_eq!(
        hooks("Analyzer", "analyze"),
        ["analyzerBegins", "spareFrame", "visitEnds", "ends", "ends", "endsWith"]
    );
    assert_eq!(hooks("Analyzer", "merge"), ["analyzerMerges", "analyzerMerged"]);
    assert_eq!(hooks("Analyzer", "getFrames"), [""; 0]);
    assert_eq!(hooks("Writer", "computeAllFrames"), ["writerBegins", "ends", "endsWith"]);
    assert_eq!(hooks("Writer", "visitJumpInsn"), ["refers", "writerThrows"]);
    assert_eq!(hooks("Writer", "visitLabel"), ["places", "writerThrows"]);
    assert_eq!(hooks("ByteVector", "putShort"), ["putsShort"]);
    assert_eq!(hooks("ClassWriter", "visitMethod"), ["methodBegins"]);
    assert_eq!(hooks("ClassWriter", "toByteArray"), ["classFails", "classWritten"]);
    assert_eq!(
        hooks("Frame", "merge"),
        ["writerMerges", "writerMerged", "writerMerged", "writerMerged"]
    );
}

#[test]
fn other_classes_are_passed_over_and_an_old_engine_is_refused() {
    assert_eq!(patch(&lookalike("SymbolTable")), Ok(None));
    assert_eq!(
        patch(&lookalike("OldWriter")).unwrap_err().to_string(),
        "it has no method computeAllFrames, so it is older than ASM 6.1 or was changed"
    );
    assert!(matches!(patch(b"text"), Err(Error::Unreadable(_))));
}

#[test]
fn a_damaged_engine_gives_an_error_or_a_class() {
    let mut random = fastrand::Rng::with_seed(1);
    for name in ["Analyzer", "Writer", "Frame", "ClassWriter", "ByteVector"] {
        let whole = lookalike(name);
        for _ in 0..5000 {
            let mut bytes = whole.clone();
            for _ in 0..random.usize(1..4) {
                bytes[random.usize(..whole.len())] = random.u8(..);
            }
            if let Ok(Some(patched)) = patch(&bytes) {
                Class::parse(&patched).unwrap();
            }
        }
    }
}
