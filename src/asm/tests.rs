//! Properties of the two engines, on seeded random methods.

use super::analyzer::Pass;
use super::nodes::DecodedMethod;
use super::replayer::Counted;
use super::version::recorded_releases;
use super::{AsmVersion, ClassState, MethodReport, Options, Replayer};
use crate::asm::recorder::CountingSolver;
use crate::cfg::{ControlFlowGraph, Graph};
use crate::classfile::{Class, opcode as op};
use crate::dataflow::Lattice;
use crate::random_methods::Flow;
use crate::{assembler, random_methods};

fn replayer(asm: AsmVersion, plain: bool) -> Replayer {
    let mut replayer = Replayer::new(Options { asm, predict_limits: true, ..Options::default() });
    (replayer.analyzer.plain, replayer.writer.plain) = (plain, plain);
    replayer
}

fn random_class(count: u64, verifiable: bool) -> Vec<u8> {
    assembler::class(
        &(0..count).map(|seed| random_methods::method(seed, verifiable)).collect::<Vec<_>>(),
    )
}

fn measure(bytes: &[u8], asm: AsmVersion, plain: bool) -> Vec<MethodReport> {
    replayer(asm, plain).analyze(&Class::parse(bytes).unwrap()).methods
}

#[test]
fn the_random_methods_have_the_shapes_that_matter() {
    let bytes = random_class(300, true);
    let class = Class::parse(&bytes).unwrap();
    let graphs: Vec<_> =
        class.methods().map(|method| ControlFlowGraph::of(method).unwrap()).collect();
    let reports = measure(&bytes, "9.4".parse().unwrap(), false);
    assert!(graphs.iter().filter(|cfg| !cfg.is_reducible()).count() > 20);
    assert!(
        graphs
            .iter()
            .filter(|cfg| cfg.reverse_postorder().len() < cfg.graph().node_count())
            .count()
            > 20
    );
    assert!(reports.iter().filter(|method| method.size.handlers > 1).count() > 20);
    let analyzers = reports.iter().map(|method| method.analyzer.as_ref().unwrap());
    assert!(analyzers.filter(|counts| counts.merges > counts.ordered_merges).count() > 20);
}

/// The plain run has no runs, no sparse changes, no short cuts for whole methods, and always solves
/// twice.
#[test]
fn the_fast_paths_give_what_the_plain_solver_gives() {
    let assorted = include_bytes!("../../classfiles/java/demo/Assorted.class").to_vec();
    for bytes in [random_class(600, true), random_class(600, false), assorted] {
        for asm in recorded_releases() {
            for (seed, (fast, plain)) in
                measure(&bytes, asm, false).into_iter().zip(measure(&bytes, asm, true)).enumerate()
            {
                assert_eq!(fast, plain, "seed {seed}, ASM {asm}");
            }
        }
    }
}

/// The jump back reaches the head first, with a local that the path from the start then unsets.
#[test]
fn a_loop_that_is_entered_in_the_middle_is_not_steady() {
    let mut code = assembler::Code::new(1, 2, &[op::ILOAD_0]);
    code.jump(op::IFEQ, 5).put(&[op::NOP, op::NOP]);
    code.put(&[op::ILOAD_0, op::ISTORE, 1, op::ILOAD_0]).jump(op::IFEQ, -5).put(&[op::RETURN]);
    let bytes = assembler::class(&[code]);
    let [fast, plain] = [false, true].map(|plain| measure(&bytes, AsmVersion::NEWEST, plain));
    assert_eq!(fast, plain);
    assert!(plain[0].analyzer.as_ref().is_ok_and(|it| it.merges > it.ordered_merges));
}

#[test]
fn the_steady_pass_gives_what_the_plain_solver_gives() {
    let (mut random, mut steady) = (fastrand::Rng::with_seed(3), [0; 2]);
    let flow = |seed| if seed % 3 == 0 { Flow::Forward } else { Flow::Loops };
    let methods = (0..9000).map(|seed| random_methods::generate(seed, seed % 4 > 0, flow(seed)));
    let original = assembler::class(&methods.collect::<Vec<_>>());
    let codes: Vec<_> =
        Class::parse(&original).unwrap().methods().map(|it| it.entry.code.clone()).collect();
    // With a byte of each method changed, they have every instruction, and are invalid in every way.
    for (asm, is_damaged) in [("9.11.1", false), ("9.4", false), ("9.11.1", true), ("6.1", true)] {
        let mut bytes = original.clone();
        for code in codes.iter().filter(|_| is_damaged) {
            bytes[random.usize(code.clone())] = random.u8(..202);
        }
        let class = Class::parse(&bytes).unwrap();
        let [mut fast, mut plain] = [false, true].map(|it| replayer(asm.parse().unwrap(), it));
        for (seed, method) in class.methods().enumerate() {
            let [found, expected] = [&mut fast, &mut plain].map(|replayer| {
                let mut state = ClassState::new(&class, replayer.options);
                replayer.measure(method, method.code_attribute(), &mut state)
            });
            assert_eq!(found, expected, "seed {seed}, ASM {asm}");
            if let Counted::ByShortCut { lacks_bound } = fast.last_count {
                steady[usize::from(lacks_bound)] +=
                    u32::from(found.analyzer.is_ok_and(|it| it.merges > 0));
            }
        }
    }
    assert!(steady.iter().all(|&methods| methods > 1000), "{steady:?}");
}

#[test]
fn no_count_passes_its_bound() {
    for verifiable in [true, false] {
        let bytes = random_class(1000, verifiable);
        for asm in recorded_releases() {
            for (seed, method) in measure(&bytes, asm, false).into_iter().enumerate() {
                assert!(
                    !verifiable || (method.analyzer.is_ok() && method.writer.is_ok()),
                    "seed {seed}: {method:?}"
                );
                for counts in method.analyzer.iter().chain(&method.writer) {
                    assert!(
                        counts.exact && counts.merges.max(counts.ordered_merges) <= counts.bound,
                        "seed {seed}, ASM {asm}"
                    );
                }
            }
        }
    }
}

fn frames<L: Lattice>(
    solver: &CountingSolver<L>,
    graph: &Graph,
) -> Vec<Option<[Vec<L::Value>; 2]>> {
    graph
        .nodes()
        .map(|node| {
            solver.reached_frame(node).map(|frame| [frame.locals.to_vec(), frame.stack.to_vec()])
        })
        .collect()
}

/// 9.7 is left out: it merges frames left over from other nodes, so its result does depend on order.
#[test]
fn every_order_reaches_the_same_frames_within_the_bound() {
    let bytes = random_class(400, true);
    let class = Class::parse(&bytes).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for asm in ["9.4", "9.6", "9.11.1"] {
        let mut replayer = replayer(asm.parse().unwrap(), false);
        let mut state = ClassState::new(&class, replayer.options);
        for (seed, method) in class.methods().enumerate() {
            let report = replayer.measure(method, method.code_attribute(), &mut state);
            let Replayer { body, nodes, analyzer, writer, options, .. } = &mut replayer;
            let decoded = DecodedMethod { method, body, nodes, behaviour: options.asm.behaviour() };
            let ClassState { budget, types } = &mut state;

            analyzer.replay(decoded, budget, Pass::Counting).unwrap();
            writer.build_graph(decoded, budget);
            writer.solve(decoded, types, budget, false).unwrap();
            let basic = frames(&analyzer.solver, &analyzer.segments.graph);
            let typed = frames(&writer.solver, &writer.blocks.graph);
            analyzer.order.compute(&analyzer.segments.graph);
            writer.order.compute(&writer.blocks.graph);

            // Reverse postorder first, then priorities at random.
            for _ in 0..4 {
                analyzer.replay(decoded, budget, Pass::Ordered).unwrap();
                writer.solve(decoded, types, budget, true).unwrap();
                assert_eq!(
                    frames(&analyzer.solver, &analyzer.segments.graph),
                    basic,
                    "seed {seed}, ASM {asm}"
                );
                assert_eq!(
                    frames(&writer.solver, &writer.blocks.graph),
                    typed,
                    "seed {seed}, ASM {asm}"
                );
                assert!(
                    analyzer.solver.monitor.tally.later_arrivals.merges
                        <= report.analyzer.as_ref().unwrap().bound
                );
                assert!(writer.work().merges <= report.writer.as_ref().unwrap().bound);
                random.shuffle(&mut analyzer.order.ranks);
                random.shuffle(&mut writer.order.ranks);
            }
        }
    }
}
