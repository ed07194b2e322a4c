//! Broken classes and broken methods.

use jvmframes::{Class, Error, Refusal, Warning, analyze};

use crate::assembler::{Code, class, late_arrivals};
use crate::support::fixture;

#[test]
fn every_prefix_of_a_class_is_cut_off() {
    let bytes = fixture("modern/demo/Modern.class");
    assert_eq!(analyze(&[]), Err(Error::Empty));
    for length in 1..bytes.len() {
        assert!(matches!(analyze(&bytes[..length]), Err(Error::CutOff(_))), "{length}");
    }
}

#[test]
fn a_corrupt_outline_names_the_cause() {
    let corrupt = |place: usize, byte| {
        let mut bytes = class(&[late_arrivals(1)]);
        bytes[place] = byte;
        analyze(&bytes).unwrap_err().to_string()
    };
    assert_eq!(corrupt(0, b'P'), "not a class file: it does not start with 0xCAFEBABE");
    assert_eq!(corrupt(10, 2), "corrupt class file: constant 1 has unknown tag 2");
    assert_eq!(corrupt(16, 99), "corrupt class file: the class's name is not in the constant pool");
}

#[test]
fn every_version_is_read_and_newer_ones_get_a_warning() {
    let mut bytes = class(&[late_arrivals(3)]);
    let expected = analyze(&bytes);
    for major in 45..=80 {
        bytes[7] = major;
        let warnings = if major > 72 { vec![Warning::NewerVersion(major.into())] } else { vec![] };
        assert_eq!(Class::parse(&bytes).unwrap().warnings(), warnings);
        assert_eq!(analyze(&bytes), expected);
    }
}

#[test]
fn invalid_code_is_named_and_hides_no_other_method() {
    let table_switch = |low: i32, high: i32| {
        [&[0x1A, 0xAA, 0, 0, 0, 0, 0, 0][..], &low.to_be_bytes(), &high.to_be_bytes()].concat()
    };
    let cases: [(&[u8], &str); 12] = [
        (&[], "code is empty or longer than 65,535 bytes"),
        (&[0, 0xFE, 0xB1], "unknown or cut-off instruction at offset 1"),
        (&[0x11, 0], "unknown or cut-off instruction at offset 0"),
        (&[0xC4, 0x60, 0, 0], "unknown or cut-off instruction at offset 0"),
        (&table_switch(i32::MIN, i32::MAX), "unknown or cut-off instruction at offset 1"),
        (&[0xA7, 0, 1, 0xB1], "jump to no instruction at offset 0"),
        (&[0xA7, 0xFF, 0xFF], "jump to no instruction at offset 0"),
        (&[0xB8, 0, 1, 0xB1], "reference to a missing or unsuitable constant at offset 0"),
        (&[0x57, 0xB1], "pop from an empty stack at offset 0"),
        (&[0x03, 0x03, 0x03, 0xB1], "stack beyond max_stack at offset 2"),
        (&[0x00], "execution can run off the end of the code"),
        (&[0x1A, 0x99, 0, 4, 0x03, 0xB1], "paths join with stacks of different heights"),
    ];
    let healthy = analyze(&class(&[late_arrivals(3)])).unwrap().methods.remove(0);
    for (code, reason) in cases {
        let methods = analyze(&class(&[late_arrivals(3), Code::new(2, 1, code), late_arrivals(3)]))
            .unwrap()
            .methods;
        assert_eq!(methods[1].analyzer, Err(Refusal::InvalidCode(reason.into())));
        assert_eq!([&methods[0], &methods[2]], [&healthy; 2]);
    }
}

#[test]
fn only_the_writer_refuses_subroutines_in_any_form() {
    let short = [0xA8, 0, 4, 0xB1, 0x4C, 0xA9, 1];
    let wide = [0xC9, 0, 0, 0, 6, 0xB1, 0xC4, 0x3A, 1, 0, 0xC4, 0xA9, 1, 0];
    for method in
        analyze(&class(&[Code::new(1, 2, &short), Code::new(1, 257, &wide)])).unwrap().methods
    {
        assert_eq!(
            (method.size.instructions, method.analyzer.is_ok(), method.writer),
            (4, true, Err(Refusal::Subroutines))
        );
    }
}
