use super::{ClassBudget, DecodedMethod, SourceCounts, ceiling, count, profile};
use crate::asm::MethodMetrics;
use crate::asm::ceiling::Heights;
use crate::asm::nodes::Nodes;
use crate::classfile::{Body, Class};
use crate::dataflow::Budget;
use crate::{assembler, random_methods};

const GENERATED: &[u8] = include_bytes!("../../../classfiles/generated/Runnable0.class");
const ASSORTED: &[u8] = include_bytes!("../../../classfiles/java/demo/Assorted.class");
const TABLES: [(&str, &str); 4] = [
    ("9.4", include_str!("../../../classfiles/source-counts/asm-9.4.tsv")),
    ("9.6", include_str!("../../../classfiles/source-counts/asm-9.6.tsv")),
    ("9.7", include_str!("../../../classfiles/source-counts/asm-9.7.tsv")),
    ("9.9", include_str!("../../../classfiles/source-counts/asm-9.9.tsv")),
];

fn each_method(bytes: &[u8], asm: &str, mut visit: impl FnMut(DecodedMethod<'_, '_>)) {
    let (class, asm) = (Class::parse(bytes).unwrap(), asm.parse().unwrap());
    let (mut body, mut nodes) = (Body::default(), Nodes::default());
    for method in class.methods() {
        let code = method.code_attribute();
        visit(DecodedMethod::decode(method, code, asm, &mut body, &mut nodes).unwrap());
    }
}

fn random_class(verifiable: bool) -> Vec<u8> {
    let methods: Vec<_> = (0..200).map(|seed| random_methods::method(seed, verifiable)).collect();
    assembler::class(&methods)
}

fn whole_budget() -> ClassBudget {
    ClassBudget::new(Budget::default())
}

fn figures(counts: SourceCounts) -> [u64; 4] {
    [counts.merges, counts.slots, counts.compared, counts.copied]
}

fn is_within(low: SourceCounts, high: SourceCounts) -> bool {
    figures(low).into_iter().zip(figures(high)).all(|(low, high)| low <= high)
}

#[test]
fn counts_match_real_asm() {
    for (asm, table) in TABLES {
        let mut rows = table.lines().skip(1).map(|row| row.split('\t').collect::<Vec<_>>());
        for bytes in [GENERATED, ASSORTED] {
            each_method(bytes, asm, |decoded| {
                let (row, name) = (rows.next().unwrap(), decoded.method.name());
                let counts = count(decoded, &mut whole_budget()).unwrap();
                assert!(counts.exact && row[1] == name);
                // 9.6 sends a handler a frame from outside its range, in which a long is not set.
                if (asm, row[1]) != ("9.6", "m9") {
                    assert_eq!(figures(counts).map(|it| it.to_string()), row[3..], "{asm} {name}");
                }
            });
        }
        assert_eq!(rows.next(), None);
    }
}

#[test]
fn no_count_passes_its_ceiling() {
    let mut with_large_sets = 0;
    for bytes in [GENERATED, ASSORTED, &random_class(true), &random_class(false)] {
        for (asm, _) in TABLES {
            each_method(bytes, asm, |decoded| {
                if let Ok(counts) = count(decoded, &mut whole_budget()) {
                    assert!(is_within(counts, ceiling(decoded)), "{}", decoded.method.name());
                    let metrics = MethodMetrics::of(decoded, Heights { lattice: 1, stack: 0 });
                    assert!(
                        is_within(counts, metrics.source_ceiling()),
                        "{}",
                        decoded.method.name()
                    );
                    with_large_sets += u32::from(counts.copied > 0);
                }
            });
        }
    }
    assert!(with_large_sets > 200);
}

#[test]
fn a_profile_accounts_for_every_slot() {
    each_method(GENERATED, "9.9", |decoded| {
        let profile = profile(decoded, &mut whole_budget()).unwrap();
        let slots: u64 = profile.nodes.iter().map(|node| node.own_slots).sum();
        assert_eq!(slots, count(decoded, &mut whole_budget()).unwrap().slots);
        assert_eq!(profile.visits.len(), decoded.body.instructions.len());
    });
}

#[test]
fn a_spent_budget_leaves_lower_bounds() {
    let mut cut_short = 0;
    each_method(GENERATED, "9.9", |decoded| {
        let small = Budget { method_work: 5000, ..Budget::default() };
        let partial = count(decoded, &mut ClassBudget::new(small)).unwrap();
        let whole = count(decoded, &mut whole_budget()).unwrap();
        assert!(if partial.exact { partial == whole } else { is_within(partial, whole) });
        cut_short += u32::from(!partial.exact && partial.merges > 0);
    });
    assert!(cut_short > 10);
}
