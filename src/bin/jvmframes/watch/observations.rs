//! Turns what the agents have reported into figures for the rules.

use std::collections::BTreeMap;

use jvmframes::check::Observation;

use super::event::{Cost, Engine, Failure};
use super::findings::{self, Findings};
use crate::batch::Observed;

pub fn observed(findings: &Findings, complete: bool) -> Observed {
    let mut by_method = BTreeMap::<_, Observation>::new();
    for (&(jvm, _), cost) in &findings.costs {
        add(by_method.entry((findings::key(cost), jvm)).or_default(), cost);
    }
    let pools = findings.full_pools.iter().map(|(class, &constants)| {
        let mut observation = Observation::default();
        observation.class.clone_from(class);
        observation.set_too_large(constants);
        observation
    });
    let total = findings.total();
    let observations = by_method.into_values().chain(pools).collect();
    Observed { observations, methods: total.methods, classes: total.classes, complete }
}

fn add(observation: &mut Observation, cost: &Cost) {
    let known = |name: &Option<String>| name.clone().unwrap_or_else(|| "?".into());
    observation.class = known(&cost.class);
    observation.method = Some([known(&cost.name), cost.descriptor.clone().unwrap_or_default()]);
    observation.is_partial |= cost.partial;
    // Only the writer knows the file, and it sees the method as it ends up.
    if cost.engine == Engine::Writer || observation.line.is_none() {
        let package = observation.class.rsplit_once('/').map(|(package, _)| package);
        observation.line = cost.first_line;
        observation.source = cost.source.as_ref().map(|file| match package {
            Some(package) if !file.contains('/') => format!("{package}/{file}"),
            _ => file.clone(),
        });
    }
    let &Cost { merges, slots, compared, copied, .. } = cost;
    match cost.interpreter.as_deref() {
        _ if cost.engine == Engine::Writer => observation.add_writer_work(merges, slots),
        Some(name) if name.ends_with(".BasicInterpreter") => {
            observation.add_basic_work(merges, slots)
        }
        _ => observation.add_analyzer_work(merges, slots, compared, copied),
    }
    // Running out of memory depends on the machine.
    match cost.failure {
        Some(Failure::Size) => observation.set_too_large(cost.code_length.unwrap_or_default()),
        Some(Failure::Limit) => observation.set_past_limits(),
        Some(Failure::Memory) | None => {}
    }
}
