//! The view of a method's instructions. What is expected of the fixtures is what `javap -v` shows.

use jvmframes::bytecode::{BootstrapMethod, Code, Constant, Opcode, Operand};
use jvmframes::{Class, ControlFlowGraph, EdgeKind, Error, Transition};

use crate::assembler::{self, class};
use crate::support::{fixture, named};

#[test]
fn operands_are_resolved() {
    let bytes = fixture("java/demo/Assorted.class");
    let class = Class::parse(&bytes).unwrap();
    for (method, offset, text) in [
        ("dispatch", 0, "iload 0"),
        ("dispatch", 1, "tableswitch 1: 28, 2: 33, 3: 43, default: 43"),
        ("dispatch", 28, "fconst_1"),
        ("dispatch", 33, "ldc 1099511627776L"),
        ("dispatch", 43, "ldc -1.0f"),
        ("dispatch", 52, "invokevirtual java/lang/String.hashCode:()I"),
        ("dispatch", 55, "lookupswitch 97: 80, 115776262: 95, default: 107"),
        ("dispatch", 96, "ldc \"zebra\""),
        ("dispatch", 174, "ifgt 166"),
        ("sum", 53, "iinc 8, 1"),
        ("locked", 22, "getfield demo/Assorted.total:J"),
    ] {
        let code = Code::of(named(&class, method)).unwrap();
        assert_eq!(code.instruction_at(offset).unwrap().to_string(), text);
    }

    let code = Code::of(named(&class, "dispatch")).unwrap();
    let at = |offset| code.instruction_at(offset).unwrap();
    assert_eq!(at(48).operand(), Operand::Constant(Constant::Int(-1)));
    assert_eq!((at(36).opcode(), at(36).bytes()), (Opcode::LSTORE, &[0x42][..]));
    assert_eq!((at(36).writes(), at(36).pops(), at(37).reads()), (3..5, 2, 3..5));
    assert_eq!([0, 30, 178].map(|offset| at(offset).line()), [Some(99), Some(100), Some(114)]);
    assert!(code.instruction_at(2).is_none() && code.instruction_at(179).is_none());
    assert_eq!((code.max_stack(), code.max_locals(), code.parameter_slots()), (2, 7, 2));
}

#[test]
fn wide_and_negative_operands() {
    let mut code = assembler::Code::new(0, 0, &[0x10, 0xFF, 0x11, 0x80, 0, 0xBC, 10]);
    code.local(0x3A, 300).put(&[0xC4, 0x84, 1, 0, 0xFC, 0x18]);
    code.put(&[0xC5, 0, assembler::constant::MATRIX, 1, 0xC8, 0xFF, 0xFF, 0xFF, 0xEB]);
    code.handlers.push([0, 5, 7, assembler::constant::STRING.into()]);
    let bytes = class(&[code]);
    let class = Class::parse(&bytes).unwrap();
    let listing = Code::of(named(&class, "m")).unwrap().to_string();
    assert_eq!(
        listing.lines().map(str::trim).collect::<Vec<_>>(),
        [
            "0: bipush -1",
            "2: sipush -32768",
            "5: newarray [I, 1",
            "7: astore 300",
            "11: iinc 256, -1000",
            "17: multianewarray [[I, 1",
            "21: goto 0",
            "catch java/lang/String in 0..5 at 7",
        ]
    );
}

#[test]
fn a_call_site_leads_to_its_bootstrap_method() {
    let bytes = fixture("java/demo/Assorted.class");
    let class = Class::parse(&bytes).unwrap();
    let code = Code::of(named(&class, "locked")).unwrap();
    let Operand::CallSite(site) = code.instruction_at(14).unwrap().operand() else { panic!() };
    assert_eq!(site.descriptor, "(Ljava/lang/String;I)Ljava/lang/String;");
    let bootstrap = &BootstrapMethod::all(&class).unwrap()[site.bootstrap];
    assert_eq!(bootstrap.method().owner, "java/lang/invoke/StringConcatFactory");
    assert!(bootstrap.arguments().eq([Constant::String("\u{1}\u{1}".into())]));
}

#[test]
fn supertypes_and_access_flags() {
    let bytes = fixture("modern/demo/Modern$Circle.class");
    let class = Class::parse(&bytes).unwrap();
    assert_eq!(class.superclass().unwrap(), "java/lang/Record");
    assert!(class.interfaces().eq(["demo/Modern$Shape"]));
    assert_eq!(class.access_flags() & 0x0210, 0x0010);
    assert_eq!(named(&class, "toString").access_flags(), 0x0011);
}

#[test]
fn a_string_without_its_text_is_refused_when_the_code_is_decoded() {
    let mut class = assembler::ClassFile::new("m");
    let [_, string] = class.constant(vec![8, 0, 2]);
    let code = assembler::Code::new(1, 0, &[0, 0x12, string, 0xB1]);
    let bytes = class.with_method(9, b"m", "()V", &code).bytes();
    let error = Code::of(named(&Class::parse(&bytes).unwrap(), "m")).unwrap_err();
    assert!(matches!(error, Error::InvalidCode(reason) if reason.ends_with("at offset 1")));
}

#[test]
fn blocks_give_their_instructions_and_edges_their_transitions() {
    use Transition::{Branch, Case, Default, Exception, FallThrough, Jump};
    let bytes = fixture("java/demo/Assorted.class");
    let class = Class::parse(&bytes).unwrap();
    let method = named(&class, "dispatch");
    let (code, cfg) = (Code::of(method).unwrap(), ControlFlowGraph::of(method).unwrap());
    let graph = cfg.graph();
    let in_blocks = graph.node_weights().flat_map(|block| block.instructions(&code));
    assert!(in_blocks.map(|it| it.offset()).eq(code.instructions().map(|it| it.offset())));

    let leaving = |offset| -> Vec<_> {
        let edges = graph.edge_indices().zip(graph.raw_edges());
        let edges = edges.filter(|(_, edge)| Some(edge.source()) == cfg.block_at(offset));
        edges
            .map(|(index, edge)| {
                let transition = cfg.transition(index).unwrap();
                assert_eq!(edge.weight == EdgeKind::Normal, !matches!(transition, Exception(_)));
                (transition, graph[edge.target()].offsets.start)
            })
            .collect()
    };
    assert_eq!(leaving(1), [(Case(3), 43), (Case(2), 33), (Case(1), 28), (Default, 43)]);
    assert_eq!(leaving(30), [(Jump, 46)]);
    assert_eq!(leaving(45), [(FallThrough, 46)]);
    assert_eq!(
        leaving(55),
        [(Case(115776262), 95), (Case(97), 80), (Default, 107), (Exception(0), 157)]
    );
    assert_eq!(leaving(174), [(FallThrough, 177), (Branch, 166)]);
}
