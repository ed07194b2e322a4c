//! Runs everything that the library can do on arbitrary bytes. It must never panic.

use std::time::Duration;

use jvmframes::check::{Checker, Limit, Settings};
use jvmframes::tools::{Predictor, Tool};
use jvmframes::{
    AsmVersion, Class, ControlFlowGraph, FixOptions, Fixer, Outcome, Replayer, SourceMap,
    TypedFrames, WriterFlag, predict_sizes,
};

/// Returns whether the bytes were a class.
pub fn exercise(bytes: &[u8]) -> bool {
    let Ok(class) = Class::parse(bytes) else {
        return false;
    };
    let mut options = FixOptions::default();
    options.min_cost = 0;
    let releases = ["7.0", "9.4", "9.6", "9.7", "9.10.1", "9.11"];
    options.replay.asm = releases
        .get(bytes.len() % 8)
        .map_or(AsmVersion::NEWEST, |release| release.parse().unwrap());
    options.replay.predict_limits = true;
    (options.replay.budget.method_work, options.replay.budget.class_work) = (300_000, 3_000_000);

    let mut replayer = Replayer::new(options.replay);
    let reports = replayer.analyze(&class).methods;
    for method in &reports {
        for counts in method.analyzer.iter().chain(&method.writer) {
            assert!(counts.merges.max(counts.ordered_merges) <= counts.bound, "{method:?}");
        }
        SourceMap::of(&class).locate(method.line.unwrap_or(0));
    }
    for (method, report) in class.methods().zip(reports).take(12) {
        if let (Ok(cfg), Ok(mut frames)) = (ControlFlowGraph::of(method), TypedFrames::of(method)) {
            cfg.graph()
                .node_weights()
                .take(8)
                .for_each(|block| _ = frames.at(block.offsets.end - 1));
        }
        jvmframes::diagnose::explain(
            method,
            &report,
            options.replay,
            jvmframes::diagnose::Concern::Cost,
        );
        let _ = jvmframes::diagnose::Repro::of(method, report, options.replay);
    }

    // Every callee's class is this one again, and no delay is too short to be replayed.
    let own = bytes.to_vec();
    let tools = ["scalac-inline@2.12", "scalac-inline@2.13"].map(|name| name.parse().unwrap());
    let predictor = Predictor::new(&tools, Duration::ZERO).with_budget(options.replay.budget);
    predictor.inlining_from(move |_| Some(own.clone())).predict(&class);

    let mut settings = Settings::default();
    settings.options = options.replay;
    Limit::all().for_each(|limit| settings.set_limit(limit, bytes.len() as u64 % 50));
    Checker::new(settings).check(&class).iter().for_each(|finding| _ = finding.concern());

    for tool in Tool::all() {
        let _ = tool.predict_sizes(&class, options.replay.budget);
    }
    let flag = [WriterFlag::Nothing, WriterFlag::Maximums, WriterFlag::Frames]
        [bytes[bytes.len() / 2] as usize % 3];
    let _ = predict_sizes(&class, flag, options.replay);

    let fixed = Fixer::new(options).fix(&class);
    if let Some(bytes) = fixed.bytes {
        assert_eq!(Class::parse(&bytes).unwrap().methods().len(), class.methods().len());
        for method in fixed.methods {
            assert!(
                !matches!(method.outcome, Outcome::Rewritten(after) if after.cost() >= method.before.cost())
            );
        }
    }
    true
}
