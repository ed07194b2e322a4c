//! Stack maps and maximums. The bytes expected follow JVMS §4.7.4; `scripts/check-frames` asks a JVM.

use jvmframes::bytecode;
use jvmframes::frames::{FrameError, FrameErrorKind, Hierarchy, HierarchyError, Reframer, reframe};
use jvmframes::{Budget, Class, Error, FrameType};

use crate::assembler::{ClassFile, Code, constant, late_arrivals, table};
use crate::costly::costly_classes;
use crate::support::{either_class, fixture, flat, modern, named};
use crate::{assembler, random_methods};

fn reframed(code: Code) -> Result<Vec<u8>, FrameError> {
    reframe(&modern(assembler::class(&[code])), &flat)
}

fn maximums(bytes: &[u8]) -> Vec<(usize, usize)> {
    let class = Class::parse(bytes).unwrap();
    let code = class.methods().map(|method| bytecode::Code::of(method).unwrap());
    code.map(|code| (code.max_stack(), code.max_locals())).collect()
}

/// The stack map is the last attribute of the last method, and the class has none of its own.
#[track_caller]
fn assert_table(bytes: &[u8], frames: &[&[u8]]) {
    let contents = [&[0, frames.len() as u8], &frames.concat()[..]].concat();
    let end = [&(contents.len() as u32).to_be_bytes()[..], &contents, &[0, 0]].concat();
    assert_eq!(bytes[bytes.len() - end.len()..], end);
}

#[test]
fn each_frame_takes_its_shortest_form() {
    let mut code = Code::default();
    let mut frame_after = |bytes: &[u8]| _ = code.put(bytes).jump(0xA7, 3);
    frame_after(&[]);
    frame_after(&[0x03]);
    frame_after(&[0; 70]);
    frame_after(&[0x3C, 0x09, 0x41]);
    frame_after(&[0; 70]);
    // An int in the long's second half on one path leaves both of its slots unusable.
    frame_after(&[0x1A, 0x99, 0, 8, 0x03, 0x3E]);
    frame_after(&[0x12, constant::TEXT, 0x4B, 0x01]);
    code.put(&[0xB1]);
    let bytes = reframed(code).unwrap();
    assert_eq!(maximums(&bytes), [(2, 4)]);
    assert_table(
        &bytes,
        &[
            &[3],
            &[64 + 3, 1],
            &[247, 0, 72, 1],
            &[253, 0, 5, 1, 4],
            &[251, 0, 72],
            &[250, 0, 8],
            &[255, 0, 6, 0, 2, 7, 0, constant::STRING, 1, 0, 1, 5],
        ],
    );
}

#[test]
fn maximums_are_those_that_the_compilers_found() {
    for name in [
        "java/demo/Assorted",
        "java/demo/NestedTry",
        "modern/demo/Modern",
        "router-2.12.9/demo/Router$",
    ] {
        let bytes = fixture(&format!("{name}.class"));
        assert_eq!(maximums(&reframe(&bytes, &flat).unwrap()), maximums(&bytes), "{name}");
    }
}

#[test]
fn a_variable_that_only_the_debug_table_names_gets_its_slot() {
    let mut code = Code::new(0, 0, &[0xB1]);
    code.attributes.push(("LocalVariableTable", table(&[[0, 1, 1, 1, 7]])));
    assert_eq!(maximums(&reframed(code).unwrap()), [(0, 8)]);
}

#[test]
fn dead_code_throws_and_leaves_the_handlers() {
    // 0: goto 6   3: iadd, iadd, iadd (dead)   6: return   7: athrow   8: athrow (dead)
    let mut code = Code::new(0, 0, &[0xA7, 0, 6, 0x60, 0x60, 0x60, 0xB1, 0xBF, 0xBF]);
    code.handlers = vec![[3, 5, 8, 0], [0, 7, 7, 0]];
    let on_handler = |row| [0x42, 0, row, 0, 0, 1, 0, 0];
    let annotations = [&[0, 2][..], &on_handler(0), &on_handler(1)].concat();
    code.attributes.push(("RuntimeVisibleTypeAnnotations", annotations));
    let bytes = reframed(code).unwrap();
    let class = Class::parse(&bytes).unwrap();
    let code = bytecode::Code::of(named(&class, "m")).unwrap();
    let names: Vec<_> = code.instructions().map(|it| it.opcode().mnemonic()).collect();
    assert_eq!(names, ["goto", "nop", "nop", "athrow", "return", "athrow", "athrow"]);
    assert!(code.handlers().map(|it| (it.offsets, it.target)).eq([(0..3, 7), (6..7, 7)]));
    let renumbered = [&[0, 0, 0, 10, 0, 1][..], &on_handler(0)].concat();
    assert!(bytes.windows(renumbered.len()).any(|part| part == renumbered));
}

#[test]
fn a_frame_of_an_unknown_kind_is_refused_and_not_dropped() {
    let with_table = |table: &[u8]| {
        let mut code = Code::new(0, 0, &[0xA7, 0, 3, 0xB1]);
        code.attributes.push(("StackMapTable", table.to_vec()));
        reframed(code)
    };
    // Valhalla's `early_larval`, with no unset field, around a `same` frame.
    let error = with_table(&[0, 1, 246, 0, 0, 3]).unwrap_err();
    assert!(matches!(error.kind, FrameErrorKind::Class(Error::Unsupported(_))), "{error}");
    assert_table(&with_table(&[0, 1, 255, 0]).unwrap(), &[&[3]]);
}

#[test]
fn old_classes_only_get_maximums() {
    let subroutine = [0xA8, 0, 4, 0xB1, 0x4C, 0x09, 0x58, 0xA9, 1];
    let dead_code = [0x1A, 0x99, 0, 3, 0xB1, 0x60];
    let stripped = assembler::class(&[Code::new(0, 0, &subroutine), Code::new(0, 0, &dead_code)]);
    let whole = assembler::class(&[Code::new(2, 2, &subroutine), Code::new(1, 1, &dead_code)]);
    assert_eq!(reframe(&stripped, &flat).unwrap(), whole);
    let error = reframe(&modern(stripped), &flat).unwrap_err();
    assert_eq!(error.kind, FrameErrorKind::Class(Error::Subroutines));
}

#[test]
fn invalid_code_is_refused_with_its_offset_and_types() {
    let object = constant::OBJECT;
    #[rustfmt::skip]
    let cases: &[(&[u8], &str)] = &[
        (&[0x03, 0x0B, 0x60], "offset 2: iadd needs an int, but finds float"),
        (&[0x03, 0x60], "offset 1: iadd needs an int, but finds an empty stack"),
        (&[0x2A, 0xB1], "offset 0: aload needs a reference, but finds int"),
        (&[0x09, 0x3F, 0x03, 0x3C, 0x1E], "offset 4: lload needs a long, but finds top"),
        (&[0x09, 0x57], "offset 1: pop needs a value of one word, but finds long"),
        (&[0x03, 0xBC, 10, 0x03, 0x32], "offset 4: aaload needs an array of references, but finds [I"),
        (&[0xBB, 0, object, 0xBF], "offset 3: athrow needs an initialized reference, but finds uninitialized(0)"),
        (&[0xBB, 0, constant::STRING, 0xB7, 0, constant::OBJECT_INIT], "offset 3: invokespecial needs an object of the constructor's class, but finds java/lang/String"),
        (&[0x03, 0xAC], "offset 1: invalid code: the return does not fit the method's descriptor"),
        (&[0, 0], "offset 1: invalid code: execution can run past the end of the code"),
        (&[0x1A, 0x99, 0, 4, 0x03, 0xB1], "offset 5: paths meet with the stacks [] and [int]"),
        (&[0x03, 0x1A, 0x99, 0, 4, 0x86, 0xB1], "offset 6: paths meet with the stacks [int] and [float]"),
        (&[0xA7, 0, 1], "offset 0: invalid code: jump to no instruction"),
    ];
    for (bytes, message) in cases {
        let error = reframed(Code::new(0, 0, bytes)).unwrap_err();
        assert_eq!(error.to_string(), format!("m(I)V, {message}"));
    }
    let error = reframed(Code::new(0, 0, cases[0].0)).unwrap_err();
    assert!(matches!(error.kind, FrameErrorKind::WrongType { found: Some(FrameType::Float), .. }));

    let lazy = ClassFile::new("m").with_method(1, b"<init>", "()V", &Code::new(0, 0, &[0xB1]));
    let error = reframe(&lazy.bytes(), &flat).unwrap_err();
    assert!(error.to_string().ends_with("may return without calling another"));
}

/// `Circle` and `Square` are under `Shape`, whose own superclass is missing.
fn shapes(class: &str) -> Option<String> {
    let known = [
        ("Circle", "Round"),
        ("Round", "Shape"),
        ("Square", "Shape"),
        ("Text", "java/lang/Object"),
    ];
    known.iter().find(|(child, _)| *child == class).map(|(_, parent)| parent.to_string())
}

fn meet(a: &str, b: &str, hierarchy: &dyn Hierarchy) -> Result<String, FrameErrorKind> {
    let bytes = reframe(&either_class(a, b, None), hierarchy).map_err(|error| error.kind)?;
    // The last frame ends with its stack's one class, which an `ldc_w` in place of the code can name.
    let mut probe = bytes.clone();
    let start = bytes.windows(3).rposition(|part| part == [0x1A, 0x99, 0]).unwrap();
    probe[start..start + 4].copy_from_slice(&[
        0x13,
        bytes[bytes.len() - 4],
        bytes[bytes.len() - 3],
        0,
    ]);
    let class = Class::parse(&probe).unwrap();
    let code = bytecode::Code::of(named(&class, "m")).unwrap();
    Ok(code.instruction_at(0).unwrap().operand().to_string().replace(".class", ""))
}

#[test]
fn classes_meet_as_their_nearest_common_superclass() {
    for (a, b, common) in [
        ("Circle", "Square", "Shape"),
        ("Circle", "Round", "Round"),
        ("Unknown", "java/lang/Object", "java/lang/Object"),
        ("m", "Text", "java/lang/Object"),
        ("[[LCircle;", "[[LSquare;", "[[LShape;"),
        ("[[LCircle;", "[LSquare;", "[Ljava/lang/Object;"),
        ("[[I", "[[F", "[Ljava/lang/Object;"),
        ("[I", "[LCircle;", "java/lang/Object"),
        ("[B", "[Z", "java/lang/Object"),
        ("[LUnknown;", "Unknown", "java/lang/Object"),
    ] {
        assert_eq!(
            [meet(a, b, &shapes), meet(b, a, &shapes)],
            [Ok(common.into()), Ok(common.into())]
        );
    }
}

struct Unreadable;

impl Hierarchy for Unreadable {
    fn superclass(&self, _: &str) -> Result<Option<String>, HierarchyError> {
        Err("the disk is gone".into())
    }
}

#[test]
fn a_missing_class_is_named_unless_there_is_a_fallback() {
    assert_eq!(meet("Circle", "Text", &shapes), Err(FrameErrorKind::MissingClass("Shape".into())));
    assert_eq!(meet("Circle", "Text", &shapes.or(flat)).unwrap(), "java/lang/Object");
    let unreadable = meet("A", "B", &Unreadable.or(flat)).unwrap_err();
    assert!(unreadable.to_string().ends_with(": the disk is gone"));
    let circular = meet("A", "B", &|class: &str| Some(class.to_string())).unwrap_err();
    assert!(circular.to_string().ends_with("never lead to java/lang/Object"));
}

#[test]
fn a_result_is_kept_as_it_is_and_a_reframer_remembers_nothing() {
    let mut reframer = Reframer::default();
    for seed in 0..300 {
        let bytes = modern(assembler::class(&[random_methods::method(seed, true)]));
        let first = reframer.reframe(&Class::parse(&bytes).unwrap(), &flat).unwrap();
        assert_eq!(first, reframe(&bytes, &flat).unwrap(), "seed {seed}");
        // Jumps out of dead code are gone by now, and so are the frames for them.
        let second = reframe(&first, &flat).unwrap();
        assert_eq!(reframe(&second, &flat).unwrap(), second, "seed {seed}");
        let wild = modern(assembler::class(&[random_methods::method(seed, false)]));
        assert_eq!(reframer.reframe(&Class::parse(&wild).unwrap(), &flat), reframe(&wild, &flat));
    }
}

#[test]
fn the_budget_ends_costly_classes_but_not_those_that_explode_in_asm() {
    let mut budget = Budget::default();
    (budget.method_work, budget.class_work) = (2_000_000, 6_000_000);
    let attempt =
        |bytes| Reframer::new(budget).reframe(&Class::parse(&modern(bytes)).unwrap(), &flat);
    attempt(fixture("router-2.12.9/demo/Router$.class")).unwrap();
    attempt(assembler::class(&[late_arrivals(1_000)])).unwrap();
    for (name, _, bytes) in costly_classes(1 << 20) {
        let kind = attempt(bytes).err().map(|error| error.kind);
        match name {
            "huge-maximums" | "line-numbers" => assert_eq!(kind, None, "{name}"),
            "subroutines" => assert_eq!(kind, Some(FrameErrorKind::Class(Error::Subroutines))),
            _ => assert!(
                matches!(kind, Some(FrameErrorKind::Class(Error::OutOfBudget))),
                "{name}: {kind:?}"
            ),
        }
    }
}
