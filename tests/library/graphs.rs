//! The control-flow graph and the typed frames.

use std::collections::HashSet;

use jvmframes::FrameType::{Int, Null, Reference, Top, Uninitialized, UninitializedThis};
use jvmframes::petgraph::Direction::Incoming;
use jvmframes::petgraph::graph::NodeIndex;
use jvmframes::{Class, ControlFlowGraph, EdgeKind, Error, TypedFrames};

use crate::assembler::{Code, class};
use crate::random_methods;
use crate::support::{fixture, named};

#[test]
fn blocks_edges_and_dominators_of_a_small_method() {
    // 0: iload_0, ifeq 5   4: nop (covered)   5: return   6: athrow (the handler)
    let mut code = Code::new(1, 1, &[0x1A, 0x99, 0, 4, 0, 0xB1, 0xBF]);
    code.handlers.push([4, 5, 6, 0]);
    let bytes = class(&[code]);
    let class = Class::parse(&bytes).unwrap();
    let cfg = ControlFlowGraph::of(named(&class, "m")).unwrap();

    let blocks: Vec<_> = cfg.graph().node_weights().map(|block| block.offsets.clone()).collect();
    assert_eq!(blocks, [0..4, 4..5, 5..6, 6..7]);
    let edges: Vec<_> = cfg
        .graph()
        .raw_edges()
        .iter()
        .map(|edge| (edge.source().index(), edge.target().index(), edge.weight))
        .collect();
    assert_eq!(
        edges,
        [
            (0, 1, EdgeKind::Normal),
            (0, 2, EdgeKind::Normal),
            (1, 2, EdgeKind::Normal),
            (1, 3, EdgeKind::Exception(0))
        ]
    );
    assert_eq!(cfg.reverse_postorder(), [0, 1, 3, 2].map(NodeIndex::new));
    assert_eq!(cfg.dominators().immediate_dominator(NodeIndex::new(2)), Some(NodeIndex::new(0)));
    assert_eq!(
        [2, 6, 7].map(|offset| cfg.block_at(offset).map(NodeIndex::index)),
        [Some(0), Some(3), None]
    );
    assert!(cfg.loops().is_empty() && cfg.is_reducible());
}

/// The textbook definition: what reaches a back edge's source without passing its header.
fn natural_loop(cfg: &ControlFlowGraph, header: NodeIndex) -> HashSet<NodeIndex> {
    let dominated = |block| {
        cfg.dominators().dominators(block).is_some_and(|mut all| all.any(|found| found == header))
    };
    let predecessors =
        |block| cfg.graph().neighbors_directed(block, Incoming).filter(|&from| dominated(from));
    let mut pending: Vec<_> = predecessors(header).collect();
    let mut members: HashSet<_> = pending.first().map(|_| header).into_iter().collect();
    while let Some(block) = pending.pop() {
        if members.insert(block) {
            pending.extend(predecessors(block));
        }
    }
    members
}

#[test]
fn loops_and_their_depths_follow_the_definition() {
    let bytes = class(&(0..300).map(|seed| random_methods::method(seed, true)).collect::<Vec<_>>());
    let mut deepest = 0;
    for (seed, method) in Class::parse(&bytes).unwrap().methods().enumerate() {
        let cfg = ControlFlowGraph::of(method).unwrap();
        let loops: Vec<_> =
            cfg.graph().node_indices().map(|header| (header, natural_loop(&cfg, header))).collect();
        for block in cfg.graph().node_indices() {
            let around = loops.iter().filter(|(_, members)| members.contains(&block));
            let expected = around
                .clone()
                .min_by_key(|(_, members)| members.len())
                .map(|(header, _)| (*header, around.count() as u32));
            assert_eq!(
                cfg.loop_of(block).map(|found| (found.header, found.depth)),
                expected,
                "seed {seed}"
            );
            deepest = deepest.max(expected.map_or(0, |(_, depth)| depth));
        }
    }
    assert!(deepest >= 3);
}

/// The offsets are those that `javap -c` shows.
#[test]
fn typed_frames_at_any_offset() {
    let bytes = fixture("java/demo/Assorted.class");
    let class = Class::parse(&bytes).unwrap();
    let reference = |name: &str| Reference(name.into());

    let mut constructor = TypedFrames::of(named(&class, "<init>(ZI)")).unwrap();
    let before_the_inner_choice = constructor.at(9).unwrap();
    assert_eq!(
        before_the_inner_choice.stack,
        [UninitializedThis, Uninitialized(5), Uninitialized(5)]
    );
    assert_eq!(before_the_inner_choice.locals, [UninitializedThis, Int, Int, Top, Top, Top]);
    assert_eq!(
        constructor.at(28).unwrap().stack,
        [UninitializedThis, reference("java/lang/String")]
    );
    assert_eq!(constructor.at(31).unwrap().locals[0], reference("demo/Assorted"));
    assert_eq!(constructor.at(6), None);

    // String[][] and int[][] meet as Object[].
    let mut widen = TypedFrames::of(named(&class, "widen")).unwrap();
    assert_eq!(widen.at(2).unwrap().locals, [Int, Null]);
    assert_eq!(widen.at(11).unwrap().stack, [reference("[[Ljava/lang/String;")]);
    assert_eq!(widen.at(27).unwrap().locals, [Int, reference("[Ljava/lang/Object;")]);
}

#[test]
fn typed_frames_are_refused_for_subroutines() {
    let bytes = class(&[Code::new(1, 2, &[0xA8, 0, 4, 0xB1, 0x4C, 0xA9, 1])]);
    let class = Class::parse(&bytes).unwrap();
    assert_eq!(TypedFrames::of(named(&class, "m")).unwrap_err(), Error::Subroutines);
}
