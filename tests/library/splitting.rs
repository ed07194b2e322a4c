//! The splitter. Its checker proves each split here, and `scripts/check-split` puts them to real JVMs.

use std::collections::BTreeMap;

use jvmframes::bytecode::{self, Opcode};
use jvmframes::edit::{ClassEditor, Code, Instruction, Operand, empty_class};
use jvmframes::split::{Error, Remainder, Split, Splitter, split_class};
use jvmframes::{Budget, Class};

use crate::support::fixture;

const STATIC: u16 = 0x0008;
const PRIVATE: u16 = 0x0002;
const FINAL: u16 = 0x0010;
const INTERFACE: u16 = 0x0600;

/// Splits a static method of a new class, and gives the class too.
fn split_new(
    (version, access): (u16, u16),
    (name, descriptor): (&str, &str),
    limit: u32,
    emit: impl FnOnce(&mut ClassEditor<'_>, &mut Code),
) -> Result<(Split, Vec<u8>), Error> {
    let empty = empty_class(version, access, "demo/Long", "java/lang/Object", &[]).unwrap();
    let class = Class::parse(&empty).unwrap();
    let mut editor = ClassEditor::new(&class);
    let mut code = editor.new_code(STATIC, name, descriptor).unwrap();
    emit(&mut editor, &mut code);
    editor.compute_frames(&mut code, None).unwrap();
    let split = Splitter::new(&mut editor).split(&mut editor, &code, limit)?;
    for method in [&split.code].into_iter().chain(&split.parts) {
        editor.add_method(method).unwrap();
    }
    Ok((split, editor.finish().unwrap()))
}

fn longest(bytes: &[u8]) -> u32 {
    Class::parse(bytes).unwrap().methods().map(|method| method.code_length()).max().unwrap()
}

/// The methods that have such an instruction.
fn users(bytes: &[u8], opcode: Opcode) -> Vec<String> {
    let class = Class::parse(bytes).unwrap();
    let has = |method: &jvmframes::Method<'_>| {
        bytecode::Code::of(*method).unwrap().instructions().any(|it| it.opcode() == opcode)
    };
    class.methods().filter(has).map(|method| method.name().into_owned()).collect()
}

fn count_up(code: &mut Code, times: usize) {
    (0..times).for_each(|_| code.emit(Opcode::IINC, Operand::Increment(0, 1)));
}

#[test]
fn compiled_methods_reach_their_limits_and_a_second_run_changes_nothing() {
    let names = [
        "java/demo/GuardChain",
        "java/demo/OptionalSteps",
        "java/demo/NestedTry",
        "sizes/LongJump",
    ];
    for name in names.into_iter().chain(["router-2.12.9/demo/Router$"]) {
        // Each line of LongJump reads some of 120 variables, and passing those leaves no room in 400 bytes.
        for limit in [400, 1500].into_iter().skip((name == "sizes/LongJump").into()) {
            let split = |bytes: &[u8]| {
                let class = Class::parse(bytes).unwrap();
                let limits: BTreeMap<_, _> =
                    (0..class.methods().len()).map(|it| (it, limit)).collect();
                split_class(&class, &limits, Budget::default())
            };
            let original = fixture(&format!("{name}.class"));
            let first = split(&original);
            let reasons: Vec<_> =
                first.methods.values().map(|it| it.clone().map(|it| it.remainder)).collect();
            assert!(reasons.iter().all(|it| *it == Ok(None)), "{name} at {limit}: {reasons:?}");
            assert_eq!(first, split(&original));

            let bytes = first.bytes.unwrap();
            assert!(longest(&bytes) <= limit, "{name}");
            let (before, after) = (Class::parse(&original).unwrap(), Class::parse(&bytes).unwrap());
            for part in after.methods().skip(before.methods().len()) {
                assert_eq!(part.access_flags() & !STATIC, PRIVATE, "{part}");
                assert!(
                    before
                        .methods()
                        .any(|it| part.name().starts_with(&format!("{}$part", it.name())))
                );
            }
            assert_eq!(split(&bytes).bytes, None);
        }
    }
}

#[test]
fn a_method_past_64_kb_becomes_plain_calls_that_allocate_nothing() {
    let (split, bytes) = split_new((52, 0), ("run", "(I)I"), 8000, |_, code| {
        count_up(code, 70_000);
        code.emit(Opcode::ILOAD, Operand::Local(0));
        code.push(Opcode::IRETURN);
    })
    .unwrap();
    assert_eq!(split.remainder, None);
    assert!(longest(&bytes) <= 8000 && split.parts.len() < 40, "{}", split.parts.len());
    assert_eq!(users(&bytes, Opcode::NEWARRAY), [""; 0]);
}

#[test]
fn a_switch_is_divided_whatever_the_order_of_its_keys() {
    let orders: [fn(i32) -> i32; 4] =
        [|it| it, |it| -7 * it, |it| it * 1117 % 3000, |it| it.wrapping_mul(0x61C8_8647)];
    for (order, key) in orders.into_iter().enumerate() {
        let (split, bytes) = split_new((52, 0), ("pick", "(I)I"), 8000, |editor, code| {
            let (cases, default) =
                (Vec::from_iter((0..3000).map(|it| (key(it), code.new_label()))), code.new_label());
            code.emit(Opcode::ILOAD, Operand::Local(0));
            code.push(Instruction::switch(cases.clone(), default));
            for (number, label) in (0..).zip(cases.iter().map(|case| case.1).chain([default])) {
                code.place(label);
                code.push(Instruction::int(number, editor.constants()));
                code.emit(Opcode::ILOAD, Operand::Local(0));
                code.push(Opcode::IDIV);
                code.push(Opcode::IRETURN);
            }
        })
        .unwrap();
        assert_eq!(split.remainder, None, "order {order}");
        assert!(
            longest(&bytes) <= 8000 && split.parts.len() < 40,
            "order {order}: {}",
            split.parts.len()
        );
    }
}

#[test]
fn a_table_that_is_mostly_gaps_is_split_too() {
    let (split, bytes) = split_new((52, 0), ("pick", "(I)I"), 400, |editor, code| {
        let labels = [(); 6].map(|()| code.new_label());
        let cases =
            (0..200).map(|key| (key, labels[if key % 40 == 7 { key as usize / 40 } else { 5 }]));
        code.emit(Opcode::ILOAD, Operand::Local(0));
        code.push(Instruction::switch(cases.collect(), labels[5]));
        for (number, label) in (1000..).zip(labels) {
            code.place(label);
            code.push(Instruction::int(number, editor.constants()));
            code.push(Opcode::IRETURN);
        }
    })
    .unwrap();
    assert_eq!(split.remainder, None);
    assert!(longest(&bytes) <= 400);
}

#[test]
fn stores_to_static_final_fields_stay_from_java_9_on() {
    let split = |version| {
        split_new((version, 0), ("<clinit>", "()V"), 1000, |editor, code| {
            for number in 0..300 {
                let name = format!("c{number}");
                editor.add_field(STATIC | FINAL, &name, "I").unwrap();
                for value in [number, 1000, 2000, 3000] {
                    code.push(Instruction::int(value, editor.constants()));
                }
                [Opcode::IDIV, Opcode::IADD, Opcode::IADD].into_iter().for_each(|it| code.push(it));
                code.emit(Opcode::PUTSTATIC, editor.constants().field("demo/Long", &name, "I"));
            }
            code.push(Opcode::RETURN);
        })
    };
    assert_eq!(split(52).unwrap().0.remainder, None);
    let (strict, bytes) = split(53).unwrap();
    assert_eq!((strict.remainder, strict.length), (Some(Remainder::FinalStores(300)), 300 * 6 + 1));
    assert_eq!(users(&bytes, Opcode::PUTSTATIC), ["<clinit>"]);
}

#[test]
fn a_class_that_may_be_missing_or_inaccessible_is_named_by_no_descriptor_and_no_cast() {
    let (split, bytes) = split_new((52, 0), ("run", "(I)V"), 400, |editor, code| {
        let make = editor.constants().method("other/Maker", "make", "()Lother/Hidden;");
        let take = editor.constants().method("other/Maker", "take", "(Lother/Hidden;)V");
        code.emit(Opcode::INVOKESTATIC, make);
        code.emit(Opcode::ASTORE, Operand::Local(1));
        for _ in 0..400 {
            code.emit(Opcode::ALOAD, Operand::Local(1));
            code.emit(Opcode::INVOKESTATIC, take);
        }
        code.push(Opcode::RETURN);
    })
    .unwrap();
    assert_eq!(split.remainder, Some(Remainder::UnnameableClass("other.Hidden".into())));
    assert_eq!(users(&bytes, Opcode::CHECKCAST), [""; 0]);
    assert!(Class::parse(&bytes).unwrap().methods().all(|it| !it.descriptor().contains("Hidden")));
}

#[test]
fn what_must_stay_whole_is_refused() {
    let long = |call: Option<(&'static str, &'static str)>| {
        move |editor: &mut ClassEditor<'_>, code: &mut Code| {
            count_up(code, 500);
            if let Some((owner, name)) = call {
                code.emit(
                    Opcode::INVOKESTATIC,
                    editor.constants().method(owner, name, "()Ljava/lang/Class;"),
                );
            }
            code.push(Opcode::RETURN);
        }
    };
    let refusal = |class, call| split_new(class, ("run", "(I)V"), 400, long(call)).err();
    assert_eq!(refusal((51, INTERFACE), None), Some(Error::OldInterface));
    assert_eq!(refusal((52, INTERFACE), None), None);
    assert_eq!(
        refusal((52, 0), Some(("sun/reflect/Reflection", "getCallerClass"))),
        Some(Error::ReadsCaller("sun.reflect.Reflection.getCallerClass".into()))
    );
}

#[test]
fn a_damaged_class_gives_a_reason_or_a_class() {
    let (whole, mut random) = (fixture("java/demo/Assorted.class"), fastrand::Rng::with_seed(22));
    let mut split = 0;
    for _ in 0..1500 {
        let mut bytes = whole.clone();
        for _ in 0..random.usize(1..4) {
            bytes[random.usize(whole.len() / 2..whole.len())] = random.u8(..);
        }
        let Ok(class) = Class::parse(&bytes) else { continue };
        let limits = (0..class.methods().len()).map(|it| (it, random.u32(32..80))).collect();
        if let Some(written) = split_class(&class, &limits, Budget::default()).bytes {
            Class::parse(&written).unwrap();
            split += 1;
        }
    }
    assert!(split > 100, "{split}");
}
