//! The types before each instruction, with and without a hierarchy.

use jvmframes::FrameType::{Int, Reference, UninitializedThis};
use jvmframes::frames::FrameErrorKind;
use jvmframes::{Budget, Class, Error, TypedFrames};

use crate::assembler::{ClassFile, Code, class, late_arrivals};
use crate::support::{either_class, named};

#[test]
fn without_a_hierarchy_the_declared_class_holds_where_classes_meet() {
    for (a, b, declared, expected) in [
        ("Circle", "Square", Some("Shape"), "Shape"),
        ("Circle", "Square", None, "java/lang/Object"),
        ("Circle", "Circle", Some("Shape"), "Circle"),
        ("[LCircle;", "[LSquare;", Some("[LShape;"), "[LShape;"),
        ("[LCircle;", "[LSquare;", Some("java/lang/Object"), "[Ljava/lang/Object;"),
    ] {
        let bytes = either_class(a, b, declared);
        let class = Class::parse(&bytes).unwrap();
        let mut frames = TypedFrames::of(named(&class, "m")).unwrap();
        assert_eq!(frames.at(15).unwrap().stack, [Reference(expected.into())]);
        assert_eq!(frames.at(16).unwrap().locals[0], Reference(expected.into()));
    }
}

#[test]
fn a_hierarchy_is_asked_in_place_of_the_stack_map() {
    let bytes = either_class("Circle", "Ellipse", Some("Shape"));
    let class = Class::parse(&bytes).unwrap();
    let round = |class: &str| (class != "Round").then(|| "Round".to_string());
    let mut frames =
        TypedFrames::with(named(&class, "m"), Some(&round), Budget::default()).unwrap();
    assert_eq!(frames.at(15).unwrap().to_string(), "[int] [Round]");
}

#[test]
fn only_in_the_constructor_of_object_is_this_initialized_from_the_start() {
    for (name, this) in
        [("java/lang/Object", Reference("java/lang/Object".into())), ("m", UninitializedThis)]
    {
        let code = Code::new(1, 1, &[0x01, 0xBF]);
        let bytes = ClassFile::new(name).with_method(1, b"<init>", "()V", &code).bytes();
        let class = Class::parse(&bytes).unwrap();
        assert_eq!(TypedFrames::of(named(&class, "<init>")).unwrap().at(0).unwrap().locals, [this]);
    }
}

#[test]
fn a_value_of_the_wrong_kind_is_refused() {
    let bytes = class(&[Code::new(2, 1, &[0x03, 0x0B, 0x60, 0xB1])]);
    assert_eq!(
        TypedFrames::of(named(&Class::parse(&bytes).unwrap(), "m")).unwrap_err(),
        Error::InvalidCode("iadd needs an int, but finds float at offset 2".into())
    );
}

#[test]
fn every_instruction_of_a_long_block_can_be_asked_about_in_any_order() {
    let bytes = class(&[Code::new(1, 1, &[[0x1A, 0x3B].repeat(32_000), vec![0xB1]].concat())]);
    let class = Class::parse(&bytes).unwrap();
    let mut frames = TypedFrames::of(named(&class, "m")).unwrap();
    for offset in (0..64_000).chain((0..64_000).rev()) {
        assert_eq!(frames.at(offset).unwrap().stack, [Int][..offset as usize % 2]);
    }
}

#[test]
fn the_budget_limits_the_work_and_the_size_of_an_answer() {
    let is_too_large = |bytes: &[u8], budget| {
        let class = Class::parse(bytes).unwrap();
        let error = TypedFrames::with(named(&class, "m"), None, budget).err();
        matches!(error.map(|error| error.kind), Some(FrameErrorKind::Class(Error::OutOfBudget)))
    };
    let (branchy, mut small) = (class(&[late_arrivals(200)]), Budget::default());
    small.method_work = 1_000;
    assert!(is_too_large(&branchy, small) && !is_too_large(&branchy, Budget::default()));

    // Its last frame would spell out a name of 60,000 letters 60,000 times.
    let copies = Code::new(0, 0, &[&[0x2A; 60_000][..], &[0xB1]].concat());
    let long_name = ClassFile::new("n".repeat(60_000)).with_method(1, b"m", "()V", &copies);
    assert!(is_too_large(&long_name.bytes(), Budget::default()));
}
