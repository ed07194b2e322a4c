//! The programs in `docs/library.md` of release 004abaf, word for word, and the other names that
//! the page shows. Every later release must build them, so never edit them.

type Outcome = Result<(), Box<dyn std::error::Error>>;

#[cfg(feature = "archive")]
#[expect(dead_code, unused_variables, reason = "its class path is not on every machine")]
fn computing_stack_maps(bytes: Vec<u8>) -> Outcome {
    use jvmframes::frames::{ClassPath, reframe};

    let hierarchy = ClassPath::open(["target/classes", "/usr/lib/jvm/default-java/jmods"])?;
    let verifiable = reframe(&bytes, &hierarchy)?;
    Ok(())
}

fn reading_instructions(bytes: Vec<u8>) -> Outcome {
    use jvmframes::bytecode::{Code, Operand};

    for method in jvmframes::Class::parse(&bytes)?.methods() {
        for instruction in Code::of(method)?.instructions() {
            if let Operand::Method(callee) = instruction.operand() {
                println!("{method} calls {callee} on line {:?}", instruction.line());
            }
        }
    }
    Ok(())
}

fn counting_asms_work(bytes: Vec<u8>) -> Outcome {
    for method in jvmframes::analyze(&bytes)?.methods {
        println!("{}: {}", method.name, method.cost());
    }
    Ok(())
}

#[expect(unused_imports, reason = "the names only have to exist")]
fn _other_names() {
    use jvmframes::analysis::{Analysis, DefUse, Liveness, solve};
    use jvmframes::bytecode::Opcode;
    use jvmframes::diagnose::{Repro, explain};
    use jvmframes::frames::{FrameErrorKind::MissingClass, Reframer};
    use jvmframes::tools::{Predictor, predict};
    use jvmframes::{Block, ControlFlowGraph, FixOptions, Fixer, Options, Replayer};
    use jvmframes::{SourceMap, TypedFrames, fix, petgraph};

    let _ = (ControlFlowGraph::of, ControlFlowGraph::transition, TypedFrames::of, DefUse::of);
    let _ = (Repro::of, SourceMap::of, Reframer::new, Opcode::ILOAD, Block::instructions);
    let _ = |predictor: Predictor| predictor.inlining_from(|_| None);
    #[cfg(feature = "archive")]
    let _ = jvmframes::frames::ClassPath::read;
}

#[test]
fn the_programs_that_need_only_a_class_still_run() {
    let bytes = include_bytes!("../../classfiles/java/demo/CopyChain.class");
    reading_instructions(bytes.to_vec()).unwrap();
    counting_asms_work(bytes.to_vec()).unwrap();
}
