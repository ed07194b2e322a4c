//! What becomes of whole classes as ASM, JaCoCo and shading write them.

use jvmframes::tools::{FailureKind, Harm, Tool, predict};
use jvmframes::{Budget, Class, Error, WriterFlag, predict_sizes};

use crate::assembler::{ClassFile, Code, class, constant};
use crate::support::{fixture, fixture_path, options};
use crate::written_row::Writer;

fn failures(bytes: &[u8], tool: &str) -> Vec<FailureKind> {
    let verdicts = predict(bytes, &[tool.parse().unwrap()]).unwrap();
    let kind = |harm| if let Harm::Failure(failure) = harm { Some(failure.kind) } else { None };
    verdicts.into_iter().filter_map(|verdict| kind(verdict.harm)).collect()
}

/// Calls `test` with the writer, the class and the row of each line that the real tools gave.
fn for_each_real_row(test: impl Fn(&str, &[u8], &str)) {
    let table = std::fs::read_to_string(fixture_path("counts/written.tsv")).unwrap();
    assert!(table.lines().count() > 50);
    for line in table.lines().skip(1) {
        let [writer, file, row] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else { panic!() };
        test(writer, &fixture(file), row);
    }
}

#[test]
fn sizes_merges_and_limits_are_those_of_the_real_tools() {
    for_each_real_row(|writer, bytes, real| {
        let ours = writer.parse::<Writer>().unwrap().row(&Class::parse(bytes).unwrap());
        assert_eq!(ours, real, "{writer}");
    });
}

#[test]
fn a_tool_fails_on_exactly_the_classes_that_the_real_one_refuses() {
    for_each_real_row(|writer, bytes, real| {
        if writer.parse::<Tool>().is_ok() {
            let survives = real.split('\t').nth(1) == Some("ok");
            assert_eq!(failures(bytes, writer).is_empty(), survives, "{writer} {real}");
        }
    });
}

#[test]
fn a_class_that_is_too_new_fails_only_a_tool_that_was_named() {
    let mut bytes = fixture("java/demo/Assorted.class");
    // Real JaCoCo reads Java 21 from 0.8.9 on, and 0.8.16 stops at Java 28.
    bytes[7] = 65;
    assert_eq!(failures(&bytes, "jacoco@0.8.8"), [FailureKind::Refused]);
    assert_eq!(failures(&bytes, "jacoco@0.8.9"), []);
    bytes[7] = 73;
    assert_eq!(failures(&bytes, "jacoco@0.8.16"), [FailureKind::Refused]);
    assert_eq!(predict(&bytes, &[]).unwrap(), []);
}

#[test]
fn jacoco_refuses_a_class_that_it_has_instrumented() {
    let code = Code::new(1, 0, &[0x01, 0xB0]);
    let bytes = ClassFile::new("A").with_method(8, b"$jacocoInit", "()[Z", &code).bytes();
    assert_eq!(failures(&bytes, "jacoco"), [FailureKind::Refused]);
}

#[test]
fn a_small_budget_gives_an_error_and_no_sizes() {
    let (bytes, mut options) = (fixture("sizes/LongJump.class"), options("9.11.1"));
    options.budget.class_work = 1000;
    let written = predict_sizes(&Class::parse(&bytes).unwrap(), WriterFlag::Nothing, options);
    assert!(matches!(written, Err(Error::OutOfBudget)), "{written:?}");
}

/// The statements that tools lengthen most. `invokespecial` makes a line need a probe.
const STATEMENTS: [&[u8]; 7] = [
    &[0x1A, 0x3C],                           // iload_0, istore_1
    &[0x84, 254, 1],                         // iinc
    &[0x1A, 0x36, 255],                      // iload_0, istore
    &[0x1A, 0x99, 0, 3],                     // iload_0, ifeq to the next
    &[0x1A, 0x99, 0, 4, 0xB1],               // the same, over a return
    &[0x12, constant::TEXT, 0x57],           // ldc, pop
    &[0x01, 0xB7, 0, constant::OBJECT_INIT], // aconst_null, invokespecial
];

/// A branch over so many statements, as far as a branch reaches, and a line for each.
fn repeated(statements: &[&[u8]], count: usize) -> Vec<u8> {
    let (mut code, mut lines) = (Code::new(1, 256, &[0x1A, 0x99, 0, 0]), Vec::new());
    for statement in statements.iter().cycle().take(count) {
        lines.push([code.here(), 1]);
        if let Ok(distance) = i16::try_from(code.here() - 1) {
            code.bytes[2..4].copy_from_slice(&distance.to_be_bytes());
        }
        code.put(statement);
    }
    code.put(&[0xB1]).lines.push(lines);
    let mut bytes = class(&[code]);
    // JaCoCo adds frames from this version on, so that a long jump leads to a limit.
    bytes[7] = 50;
    bytes
}

/// `predict` tries a ceiling first, and `predict_sizes` never does.
#[test]
fn the_ceiling_lets_through_the_shortest_method_on_which_jacoco_fails() {
    let jacoco: Tool = "jacoco".parse().unwrap();
    let mut random = fastrand::Rng::with_seed(11);
    for round in 0..20 {
        let mut statements = vec![STATEMENTS[round % STATEMENTS.len()]];
        statements.extend((0..round / 7).map(|_| STATEMENTS[random.usize(..STATEMENTS.len())]));
        let fits = |&count: &usize| {
            let bytes = repeated(&statements, count);
            let written = jacoco.predict_sizes(&Class::parse(&bytes).unwrap(), Budget::default());
            written.unwrap().unwrap().methods.iter().all(|method| method.failure.is_none())
        };
        let length: usize = statements.iter().map(|statement| statement.len()).sum();
        let counts: Vec<_> = (1..65_000 * statements.len() / length).collect();
        let first = counts[counts.partition_point(fits)];
        assert_ne!(failures(&repeated(&statements, first), "jacoco"), [], "{statements:?}");
        assert_eq!(failures(&repeated(&statements, first - 1), "jacoco"), [], "{statements:?}");
    }
}
