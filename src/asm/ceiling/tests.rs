//! A ceiling clears a method without a replay, so it must never be too low.

use super::MethodMetrics;
use crate::asm::class_replay::ClassReplay;
use crate::asm::version::recorded_releases;
use crate::asm::{ClassState, EngineRun, Options, Replayer, Thresholds, WriterInput};
use crate::classfile::Class;
use crate::random_methods::Flow;
use crate::{assembler, random_methods};

fn classes() -> Vec<Vec<u8>> {
    let random = |verifiable| {
        let flows = [Flow::Forward, Flow::Any, Flow::Loops, Flow::Any, Flow::Any];
        let methods = (0..500)
            .zip(flows.into_iter().cycle())
            .map(|(seed, flow)| random_methods::generate(seed, verifiable, flow));
        assembler::class(
            &methods.chain([1, 9, 60].map(assembler::late_arrivals)).collect::<Vec<_>>(),
        )
    };
    let compiled = [
        &include_bytes!("../../../classfiles/java/demo/Assorted.class")[..],
        include_bytes!("../../../classfiles/java/demo/NestedTry.class"),
        include_bytes!("../../../classfiles/java/demo/CopyChain.class"),
        include_bytes!("../../../classfiles/modern/demo/Modern.class"),
    ];
    [random(true), random(false)].into_iter().chain(compiled.map(<[u8]>::to_vec)).collect()
}

/// Every other method gets the metrics that follow from its counts.
fn find_all_metrics(replay: &mut ClassReplay<'_, '_>) {
    for (index, method) in replay.class.methods().enumerate() {
        if index % 2 == 1 || !replay.clears(method, &Thresholds::default()) {
            replay.measure(method, &Thresholds::default(), |_| false);
        }
    }
}

#[test]
fn no_release_passes_a_ceiling_on_work_or_on_its_limits() {
    let ceiling = |metrics: &MethodMetrics| [metrics.analyzer, metrics.writer];
    let mut tight = 0;
    for bytes in classes() {
        let class = Class::parse(&bytes).unwrap();
        // Tools with any release go by the metrics that the default one gives.
        let mut replayer = Replayer::new(Options::default());
        let mut replay = ClassReplay::new(&mut replayer, &class);
        find_all_metrics(&mut replay);
        assert_eq!(replay.metrics.len(), class.methods().len());
        let is_tight = |it: &MethodMetrics| {
            it.jumps > 0 && it.sorted.visits_factor == 1 && it.sorted.added > 1
        };
        tight += replay.metrics.iter().filter(|(_, metrics)| is_tight(metrics)).count();
        for (asm, streaming) in
            recorded_releases().into_iter().flat_map(|it| [(it, false), (it, true)])
        {
            let options = Options { asm, streaming, predict_limits: true, ..Options::default() };
            let reports = Replayer::new(options).analyze(&class).methods;
            for (index, (report, (_, metrics))) in reports.iter().zip(&replay.metrics).enumerate() {
                let context = format!("method {index} of {}, ASM {asm}", class.name());
                for (counts, most) in
                    [&report.analyzer, &report.writer].into_iter().zip(ceiling(metrics))
                {
                    let Ok(counts) = counts else { continue };
                    assert!(
                        counts.merges <= most.merges && counts.slots <= most.slots,
                        "{context}"
                    );
                }
                let Some(limits) = report.limits.as_deref().filter(|_| asm.has_limits()) else {
                    continue;
                };
                let work = |counts: &Result<crate::asm::Counts, _>| {
                    let counts = counts.as_ref().copied().unwrap_or_default();
                    crate::asm::Work { merges: counts.merges, slots: counts.slots }
                };
                let most = [
                    metrics.analyzer_usage(work(&report.analyzer)),
                    metrics.writer_usage(work(&report.writer)),
                ];
                for (used, most) in [limits.analyzer, limits.writer].into_iter().zip(most) {
                    let is_within = |used: crate::asm::Usage| {
                        used.bytes <= most.bytes && used.operations <= most.operations
                    };
                    assert!(used.is_none_or(is_within), "{context}: {used:?} is over {most:?}");
                }
            }
        }
    }
    assert!(tight > 300, "{tight}");
}

#[test]
fn a_method_that_is_cleared_has_nothing_to_report() {
    let (mut random, mut cleared) = (fastrand::Rng::with_seed(7), 0);
    for bytes in classes() {
        let class = Class::parse(&bytes).unwrap();
        // The later copies have a few bytes damaged, for code that is invalid in every way.
        for damage in [0, 30, 30, 300, 300] {
            let mut bytes = bytes.clone();
            for _ in 0..damage {
                let method = class.methods().nth(random.usize(..class.methods().len())).unwrap();
                bytes[random.usize(method.entry.code.clone())] = random.u8(..202);
            }
            let class = Class::parse(&bytes).unwrap();
            let thresholds =
                Thresholds { cost: 1 << 20, limits_percent: 80, ..Thresholds::default() };
            let [mut quick, mut full] = [(); 2].map(|()| Replayer::new(Options::default()));
            let (mut quick, mut full) =
                (ClassReplay::new(&mut quick, &class), ClassReplay::new(&mut full, &class));
            for method in class.methods() {
                if quick.clears(method, &thresholds) {
                    assert_eq!(full.measure(method, &thresholds, |_| false), None);
                    cleared += 1;
                }
            }
        }
    }
    assert!(cleared > 1000, "{cleared}");
}

/// Heights in words fit far more of these methods than the analyzer takes.
#[test]
fn no_method_is_cleared_that_mixes_up_values_of_one_and_two_words() {
    // Constants, loads and stores of each size in two slots, `iadd`, `l2i`, `i2l`, and the shuffles.
    let opcodes = [3, 9, 9, 0x1B, 0x1D, 0x1F, 0x20, 0x3C, 0x3E, 0x40, 0x41, 0x60, 0x88, 0x85];
    let opcodes: Vec<u8> = opcodes.into_iter().chain(0x57..=0x5F).collect();
    let mut random = fastrand::Rng::with_seed(5);
    let assemble = |[before, skipped, after]: [&[u8]; 3]| {
        let mut code = assembler::Code::new(8, 4, before);
        code.put(&[3]).jump(0x99, 3 + skipped.len() as i16).put(skipped).put(after).put(&[0xB1]);
        code
    };
    // Two ints meet a long, which chance hardly brings about.
    let unequal_join = assemble([&[3, 3], &[0x58, 9], &[0x88]]);
    let mut method = || {
        let mut run = |most| -> Vec<u8> {
            (0..random.usize(..=most)).map(|_| opcodes[random.usize(..opcodes.len())]).collect()
        };
        assemble([&run(3), &run(3), &run(3)])
    };
    let (mut cleared, mut refused) = (0, 0);
    let [mut quick, mut full] = [(); 2].map(|()| Replayer::new(Options::default()));
    for _ in 0..20 {
        let methods = (0..20_000).map(|_| method()).chain([unequal_join.clone()]);
        let bytes = assembler::class(&Vec::from_iter(methods));
        let class = Class::parse(&bytes).unwrap();
        let (mut replay, reports) =
            (ClassReplay::new(&mut quick, &class), full.analyze(&class).methods);
        for (method, report) in class.methods().zip(reports) {
            let is_clear = replay.clears(method, &Thresholds::default());
            assert!(report.analyzer.is_ok() || !is_clear, "{:x?}", method.header().code);
            cleared += u32::from(is_clear);
            refused += u32::from(report.analyzer.is_err() && report.writer.is_ok());
        }
    }
    assert!(cleared > 1000 && refused > 1000, "{cleared}, {refused}");
}

#[test]
fn sorted_locals_pass_no_ceiling() {
    let input = WriterInput { sorts_locals: true, ..WriterInput::default() };
    let (mut narrow, mut tight_and_wide) = (0, 0);
    for bytes in classes() {
        let class = Class::parse(&bytes).unwrap();
        let [mut screening, mut replayer] = [(); 2].map(|()| Replayer::new(Options::default()));
        let mut replay = ClassReplay::new(&mut screening, &class);
        find_all_metrics(&mut replay);
        for &(method, metrics) in &replay.metrics {
            let mut state = ClassState::new(&class, Options::default());
            let run = replayer.run_writer_with(
                method,
                method.code_attribute(),
                (input, Default::default()),
                &mut state,
            );
            let Ok(EngineRun { work, usage: Some(used), .. }) = run else { continue };
            let sorted = metrics.with_sorted_locals();
            let most = sorted.writer_usage(sorted.writer);
            assert!(work.merges <= sorted.writer.merges && work.slots <= sorted.writer.slots);
            assert!(used.bytes <= most.bytes && used.operations <= most.operations);
            narrow += u32::from(metrics.jumps > 0 && metrics.sorted.added == 1);
            tight_and_wide += u32::from(
                metrics.sorted.added > 1 && metrics.jumps > 0 && metrics.sorted.visits_factor == 1,
            );
        }
    }
    assert!(narrow > 10, "{narrow}");
    assert!(tight_and_wide > 10, "{tight_and_wide}");
}

/// Its count comes near the ceiling, so that a ceiling which is too low shows.
#[test]
fn the_tight_ceiling_of_late_arrivals_is_under_three_times_the_count() {
    let bytes = assembler::class(&[assembler::late_arrivals(60)]);
    let class = Class::parse(&bytes).unwrap();
    let mut replayer = Replayer::new(Options { asm: "9.4".parse().unwrap(), ..Options::default() });
    let (mut replay, method) =
        (ClassReplay::new(&mut replayer, &class), class.methods().next().unwrap());
    let report = replay.measure(method, &Thresholds::default(), |_| true).unwrap();
    let (merges, most) = (report.writer.unwrap().merges, replay.metrics[0].1.writer.merges);
    assert!((merges..3 * merges).contains(&most), "{merges} and {most}");
}
