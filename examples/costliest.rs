//! Prints the costliest method of each class file named, with its loops.
//!
//!     cargo run --example costliest -- classfiles/java/demo/GuardChain.class

use jvmframes::{Class, ControlFlowGraph, Options, Replayer};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut replayer = Replayer::new(Options::default());
    for path in std::env::args_os().skip(1) {
        let bytes = std::fs::read(path)?;
        let class = Class::parse(&bytes)?;
        let report = replayer.analyze(&class);
        let Some((method, measured)) =
            class.methods().zip(&report.methods).max_by_key(|(_, measured)| measured.cost())
        else {
            continue;
        };
        let cfg = ControlFlowGraph::of(method)?;
        println!(
            "{}.{}: cost {}, {} basic blocks, {} loops",
            report.name.escape_debug(),
            measured.name.escape_debug(),
            measured.cost(),
            cfg.graph().node_count(),
            cfg.loops().len(),
        );
    }
    Ok(())
}
