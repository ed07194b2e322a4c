//! The editable form and its assembler. The bytes expected follow the JVMS, and
//! `scripts/check-round-trip` asks ASM and a JVM.

use jvmframes::bytecode::{self, BootstrapMethod, Opcode};
use jvmframes::edit::{AssemblyError, ClassEditor, Code, Element, Entry, Error, Frame, Handler};
use jvmframes::edit::{Instruction, Operand, Type, empty_class};
use jvmframes::{Class, FrameType, TypedFrames};

use crate::assembler::{self, ClassFile, table};
use crate::random_methods;
use crate::support::{fixture, flat, named};

const STATIC: u16 = 0x0008;

fn edited(bytes: &[u8], mut change: impl FnMut(&mut Code)) -> Result<Vec<u8>, Error> {
    let class = Class::parse(bytes).unwrap();
    let mut editor = ClassEditor::new(&class);
    for method in class.methods() {
        let mut code = editor.read(method)?;
        change(&mut code);
        editor.replace_code(method, &code)?;
    }
    editor.finish()
}

/// A class of Java 11 with the one method `static void m(int)`, and whatever else `build` adds.
fn built(build: impl FnOnce(&mut ClassEditor<'_>, &mut Code)) -> Result<Vec<u8>, Error> {
    let empty = empty_class(55, 0x21, "A", "java/lang/Object", &["java/io/Serializable"])?;
    let class = Class::parse(&empty).unwrap();
    let mut editor = ClassEditor::new(&class);
    let mut code = editor.new_code(STATIC, "m", "(I)V")?;
    build(&mut editor, &mut code);
    editor.add_method(&code)?;
    editor.finish()
}

/// The instructions of `m` other than `nop`, and its handlers.
fn listing(bytes: &[u8]) -> Vec<String> {
    let class = Class::parse(bytes).unwrap();
    let text = bytecode::Code::of(named(&class, "m")).unwrap().to_string();
    text.lines().filter(|line| !line.ends_with("nop")).map(|line| line.trim().to_owned()).collect()
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|found| found == part)
}

#[test]
fn compiled_classes_go_to_the_form_and_back_byte_for_byte() {
    for name in [
        "java/demo/Assorted.class",
        "java/demo/NestedTry.class",
        "modern/demo/Modern.class",
        "router-2.12.9/demo/Router$.class",
        "sizes/LongJump.class",
    ] {
        assert!(edited(&fixture(name), |_| ()).unwrap() == fixture(name), "{name}");
    }
}

#[test]
fn random_methods_keep_their_instructions_and_handlers() {
    for seed in 0..300 {
        let bytes = assembler::class(&[random_methods::method(seed, true)]);
        // Computing frames drops the empty handlers that some have.
        let bytes = jvmframes::frames::reframe(&bytes, &flat).unwrap();
        assert_eq!(listing(&edited(&bytes, |_| ()).unwrap()), listing(&bytes), "seed {seed}");
    }
}

#[test]
fn needlessly_long_encodings_stay_unless_their_minimum_is_lifted() {
    let wide_iload = [0xC4, 0x15, 0, 0];
    let code =
        [&wide_iload[..], &[0x36, 0, 0xC4, 0x84, 0, 0, 0, 1, 0xC8, 0, 0, 0, 5, 0xB1]].concat();
    let bytes = assembler::class(&[assembler::Code::new(1, 1, &code)]);
    assert_eq!(edited(&bytes, |_| ()).unwrap(), bytes);
    let short = edited(&bytes, |code| code.instructions_mut().for_each(|it| it.min_length = 0));
    let expected = [0x1A, 0x3B, 0x84, 0, 1, 0xA7, 0, 3, 0xB1];
    assert_eq!(short.unwrap(), assembler::class(&[assembler::Code::new(1, 1, &expected)]));
}

/// `iload_0; ifeq 4; 4: new Object; iload_0; ifeq 11; 11: athrow`, caught from its `new` on.
fn with_every_table(shift: u8) -> Vec<u8> {
    let (new, last) = (4 + shift, 11 + shift);
    let code =
        [&[0x1A, 0x99, 0, 3][..], &vec![0; shift.into()], &[0xBB, 0, 4, 0x1A, 0x99, 0, 3, 0xBF]];
    let mut code = assembler::Code::new(2, 1, &code.concat());
    code.handlers = vec![[4, last.into(), last.into(), 0]];
    code.lines = vec![vec![[0, 1], [4, 2], [last.into(), 3]]];
    code.attributes = vec![
        ("LocalVariableTable", table(&[[4, u16::from(last) - 4, 1, 1, 0]])),
        ("StackMapTable", vec![0, 2, 4, 64 + last - 5, 8, 0, new]),
        ("RuntimeVisibleTypeAnnotations", vec![0, 1, 0x44, 0, new, 0, 0, 1, 0, 0]),
    ];
    ClassFile::new("A").with_method(STATIC, b"m", "(I)V", &code).bytes()
}

#[test]
fn every_table_follows_inserted_code() {
    let moved = edited(&with_every_table(0), |code| {
        let (new, _) = code.instructions().find(|(_, it)| it.opcode == Opcode::NEW).unwrap();
        code.elements.splice(new - 1..new - 1, [Opcode::NOP.into(), Opcode::NOP.into()]);
    });
    assert_eq!(moved.unwrap(), with_every_table(2));
}

#[test]
fn jumps_past_32_kb_are_widened_and_get_their_frames() {
    let bytes = built(|editor, code| {
        let (start, end) = (code.new_label(), code.new_label());
        code.place(start);
        code.push(Opcode::LCONST_0);
        code.emit(Opcode::LSTORE, Operand::Local(1));
        code.emit(Opcode::ILOAD, Operand::Local(0));
        code.emit(Opcode::IFEQ, end);
        code.elements.extend(vec![Element::from(Opcode::NOP); 40_000]);
        code.emit(Opcode::GOTO, start);
        code.place(end);
        code.push(Opcode::RETURN);
        editor.compute_frames(code, None).unwrap();
    });
    let bytes = bytes.unwrap();
    let jumps = ["3: ifne 11", "6: goto 40016", "40011: goto 0", "40016: return"];
    assert_eq!(listing(&bytes)[3..], jumps);
    // At 0 the parameters, at 11 a long more, and the same at 40,016.
    assert!(contains(&bytes, &[0, 3, 0, 252, 0, 10, 4, 251, 0x9C, 0x44]));
}

/// 20,000 times `if (x != 0) text = "a";`, and then `new Object()` with a jump before its constructor.
fn huge(editor: &mut ClassEditor<'_>, code: &mut Code) {
    let text = editor.constants().string("a");
    let object = editor.constants().class("java/lang/Object");
    let constructor = editor.constants().method("java/lang/Object", "<init>", "()V");
    code.push(Opcode::ACONST_NULL);
    code.emit(Opcode::ASTORE, Operand::Local(4));
    for line in 1..=20_000 {
        let next = code.new_label();
        code.push(Element::Line(line));
        code.emit(Opcode::ILOAD, Operand::Local(0));
        code.emit(Opcode::IFEQ, next);
        code.emit(Opcode::LDC, text);
        code.push(Opcode::NOP);
        code.emit(Opcode::ASTORE, Operand::Local(4));
        code.place(next);
    }
    let end = code.new_label();
    code.emit(Opcode::NEW, object);
    code.emit(Opcode::GOTO, end);
    code.place(end);
    code.emit(Opcode::INVOKESPECIAL, constructor);
    code.push(Opcode::RETURN);
}

#[test]
fn a_method_of_200_kb_has_offsets_and_types_but_no_class_holds_it() {
    let refusal = built(|editor, code| {
        huge(editor, code);
        editor.compute_frames(code, None).unwrap();
        assert_eq!((code.max_stack, code.max_locals), (1, 5));
        let offsets = editor.offsets(code).unwrap();
        assert_eq!(offsets.last(), Some(&200_013));

        let (call, _) = code.instructions().nth_back(1).unwrap();
        let mut types = editor.types(code).unwrap();
        let Frame { locals, stack } = types.before(call).unwrap().unwrap();
        let [Type::Int, Type::Top, Type::Top, Type::Top, Type::Object(text)] = locals[..] else {
            panic!("{locals:?}")
        };
        assert_eq!(types.constants().class_name(text).unwrap(), "java/lang/String");
        let [Type::Uninitialized(new)] = stack[..] else { panic!("{stack:?}") };
        let new = code.elements.iter().position(|it| *it == Element::Label(new)).unwrap();
        assert_eq!(offsets[new], 200_003);
        assert_eq!(types.before(code.elements.len()), Ok(None));

        let mut wrong = code.clone();
        wrong.elements[call] = Opcode::INEG.into();
        let message = "m(I)V, offset 200009: ineg needs an int, but finds uninitialized(200003)";
        assert_eq!(editor.compute_frames(&mut wrong, None).unwrap_err().to_string(), message);
    });
    // The string has a low index by then, so each `ldc` is a byte shorter.
    assert_eq!(refusal, Err(AssemblyError::CodeTooLong(180_013).into()));
}

#[test]
fn the_verifiers_types_are_the_declared_ones_and_not_the_inferred() {
    let bytes = crate::support::either_class("A", "A", Some("B"));
    let class = Class::parse(&bytes).unwrap();
    let inferred = TypedFrames::of(named(&class, "m")).unwrap().at(16).unwrap();
    assert_eq!(inferred.locals, [FrameType::Reference("A".into())]);
    let mut editor = ClassEditor::new(&class);
    let code = editor.read(named(&class, "m")).unwrap();
    let mut types = editor.types(&code).unwrap();
    let frame = types.before(code.instructions().next_back().unwrap().0).unwrap().unwrap();
    let [Type::Object(local)] = frame.locals[..] else { panic!("{frame:?}") };
    assert_eq!(types.constants().class_name(local).unwrap(), "B");
}

#[test]
fn constants_of_every_kind_reach_the_pool() {
    let bytes = built(|editor, code| {
        let constants = editor.constants();
        let (method, descriptor) = (constants.method("B", "boot", "()V"), constants.text("()V"));
        let handle = constants.add(Entry::MethodHandle(6, method));
        let arguments =
            [Entry::Long(1 << 40), Entry::MethodType(descriptor)].map(|it| constants.add(it));
        let bootstrap = constants.add_bootstrap(handle, &arguments);
        let [value, site] = ["D", "(D)Ljava/util/List;"].map(|it| constants.name_and_type("x", it));
        code.emit(Opcode::LDC, constants.add(Entry::Dynamic(bootstrap, value)));
        code.emit(Opcode::INVOKEDYNAMIC, constants.add(Entry::CallSite(bootstrap, site)));
        code.push(Instruction::int(100_000, constants));
        code.emit(Opcode::LDC, constants.string("\0é😀"));
        let add = constants.interface_method("java/util/List", "add", "(ILjava/lang/Object;)V");
        code.emit(Opcode::INVOKEINTERFACE, add);
        code.push(Opcode::RETURN);
        constants.string("never used");
    });
    let bytes = bytes.unwrap();
    assert_eq!(
        listing(&bytes),
        [
            "0: ldc #0:x:D",
            "3: invokedynamic #0:x:(D)Ljava/util/List;",
            "8: ldc 100000",
            "10: ldc \"\\0é😀\"",
            "12: invokeinterface java/util/List.add:(ILjava/lang/Object;)V",
            "17: return"
        ]
    );
    assert!(!contains(&bytes, b"never used"));
    let class = Class::parse(&bytes).unwrap();
    let code = bytecode::Code::of(named(&class, "m")).unwrap();
    assert_eq!(code.instruction_at(12).unwrap().bytes()[3..], [3, 0]);
    assert_eq!((code.max_stack(), code.instruction_at(0).unwrap().bytes()[0]), (3, 0x14));

    // A second editor finds those constants, and extends the table of bootstrap methods.
    let mut editor = ClassEditor::new(&class);
    let method = editor.constants().method("B", "boot", "()V");
    let handle = editor.constants().add(Entry::MethodHandle(6, method));
    assert_eq!(editor.constants().add_bootstrap(handle, &[]), 1);
    let extended = editor.finish().unwrap();
    assert_eq!(extended.len(), bytes.len() + 4);
    let class = Class::parse(&extended).unwrap();
    let bootstraps = format!("{:?}", BootstrapMethod::all(&class).unwrap());
    assert_eq!(
        bootstraps,
        r#"[B.boot:()V [Long(1099511627776), MethodType("()V")], B.boot:()V []]"#
    );
}

#[test]
fn members_are_added_once_and_a_refusal_changes_nothing() {
    let plain = |editor: &mut ClassEditor<'_>, code: &mut Code| {
        editor.add_field(0x12, "size", "J").unwrap();
        code.push(Opcode::RETURN);
    };
    let bytes = built(plain).unwrap();
    let class = Class::parse(&bytes).unwrap();
    let members = class.fields().chain(class.declared_methods());
    let members: Vec<_> = members.map(|it| (it.access_flags, it.name + it.descriptor)).collect();
    assert_eq!(members, [(0x12, "sizeJ".into()), (STATIC, "m(I)V".into())]);
    assert!(class.interfaces().eq(["java/io/Serializable"]));

    let mut editor = ClassEditor::new(&class);
    let own = editor.read(named(&class, "m")).unwrap();
    assert_eq!(editor.add_method(&own), Err(AssemblyError::DuplicateMember.into()));
    assert_eq!(editor.add_field(0, "size", "J"), Err(AssemblyError::DuplicateMember.into()));
    let mut other = editor.new_code(STATIC, "m", "()V").unwrap();
    other.emit(Opcode::LDC, editor.constants().string("runs off its end"));
    assert_eq!(
        editor.replace_code(named(&class, "m"), &other),
        Err(AssemblyError::WrongMethod.into())
    );
    assert!(editor.add_method(&other).is_err());
    assert_eq!(editor.finish().unwrap(), bytes);
}

#[test]
fn abstract_methods_are_declared_but_have_no_code() {
    let mut bytes = empty_class(52, 0x0601, "I", "java/lang/Object", &[]).unwrap();
    // One abstract method, which takes the class's name for both of its texts.
    bytes.splice(bytes.len() - 4..bytes.len() - 2, [0, 1, 0x04, 0x01, 0, 1, 0, 1, 0, 0]);
    let class = Class::parse(&bytes).unwrap();
    assert!(class.declared_methods().map(|it| it.access_flags).eq([0x0401]));
    assert_eq!(class.methods().len(), 0);
}

#[test]
fn code_that_does_not_hang_together_is_refused() {
    type Mistake = fn(&mut ClassEditor<'_>, &mut Code);
    let mistakes: [(Mistake, &str); 9] = [
        (|_, code| code.push(Opcode::ILOAD), "position 0 has an unsuitable operand"),
        (|_, code| code.emit(Opcode::BIPUSH, Operand::Immediate(128)), "unsuitable operand"),
        (|it, code| code.emit(Opcode::NEW, it.constants().string("A")), "unsuitable operand"),
        (|it, code| code.emit(Opcode::LDC, it.constants().string(&"a".repeat(70_000))), "too long"),
        (|_, code| code.push(Opcode::POP), "offset 0: invalid code: too few values"),
        (
            |_, code| {
                let nowhere = code.new_label();
                code.emit(Opcode::GOTO, nowhere);
            },
            "label 0 is missing or misplaced",
        ),
        (
            |_, code| {
                let next = code.new_label();
                code.emit(Opcode::GOTO, next);
                code.place(next);
            },
            "position 2 needs a frame",
        ),
        (
            |_, code| {
                let next = code.new_label();
                code.push(Opcode::ICONST_0);
                code.push(Instruction::switch(vec![(1, next), (1, next)], next));
                code.place(next);
                code.push(Frame::default());
            },
            "position 1 has an unsuitable operand",
        ),
        (
            |_, code| {
                let here = code.new_label();
                code.place(here);
                code.handlers.push(Handler {
                    start: here,
                    end: here,
                    target: here,
                    catch_type: None,
                });
            },
            "a handler covers nothing",
        ),
    ];
    for (mistake, reason) in mistakes {
        let refusal = built(|editor, code| {
            mistake(editor, code);
            code.push(Opcode::RETURN);
        });
        let message = refusal.unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn an_unknown_attribute_has_to_be_dropped_on_purpose() {
    let mut code = assembler::Code::new(0, 1, &[0xB1]);
    code.attributes.push(("CharacterRangeTable", vec![0, 0]));
    let bytes = assembler::class(&[code]);
    let refusal = AssemblyError::UnknownAttribute("CharacterRangeTable".into());
    assert_eq!(edited(&bytes, |_| ()), Err(refusal.into()));
    assert_eq!(edited(&bytes, Code::drop_unknown_attributes).unwrap().len(), bytes.len() - 8);
}
