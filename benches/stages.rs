//! Each stage on the fixtures, and growth with the size of a method: `cargo bench --bench stages`.

#[path = "../tests/common/assembler.rs"]
mod assembler;

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use jvmframes::{Class, ControlFlowGraph, Options, Replayer, stages};

const FIXTURES: [(&str, &str); 5] = [
    ("ordinary", "java/demo/Assorted"),
    ("router-2.12.8", "router-2.12.8/demo/Router$"),
    ("router-2.12.9", "router-2.12.9/demo/Router$"),
    ("nested-try", "java/demo/NestedTry"),
    ("copy-chain", "java/demo/CopyChain"),
];

fn on_fixtures(
    criterion: &mut Criterion,
    stage: &str,
    mut run: impl FnMut(&mut Replayer, &Class<'_>),
) {
    let mut group = criterion.benchmark_group(stage);
    let mut replayer = Replayer::new(Options::default());
    for (name, path) in FIXTURES {
        let bytes = std::fs::read(format!("classfiles/{path}.class")).unwrap();
        group.throughput(Throughput::Bytes(bytes.len() as u64));
        group.bench_function(name, |bencher| {
            bencher.iter(|| run(&mut replayer, &Class::parse(&bytes).unwrap()))
        });
    }
}

/// Every stage includes reading.
fn each_stage(criterion: &mut Criterion) {
    on_fixtures(criterion, "read", |replayer, class| {
        _ = black_box(stages::decode(replayer, class))
    });
    on_fixtures(criterion, "cfg", |_, class| {
        class.methods().for_each(|method| _ = black_box(ControlFlowGraph::of(method)))
    });
    on_fixtures(criterion, "analyzer", |replayer, class| {
        _ = black_box(stages::analyzer(replayer, class))
    });
    on_fixtures(criterion, "writer", |replayer, class| {
        _ = black_box(stages::writer(replayer, class))
    });
}

/// ASM's work on this shape grows with the cube of the steps.
fn growth(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("late-arrivals");
    let mut replayer = Replayer::new(Options::default());
    for steps in [125, 250, 500, 1000, 2000] {
        let bytes = assembler::class(&[assembler::late_arrivals(steps)]);
        group.bench_function(BenchmarkId::from_parameter(steps), |bencher| {
            bencher.iter(|| replayer.analyze(&Class::parse(&bytes).unwrap()));
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20);
    targets = each_stage, growth
}
criterion_main!(benches);
