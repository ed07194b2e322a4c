//! The check, as an embedder uses it.

use jvmframes::Class;
use jvmframes::check::{Checker, Finding, Level, Limit, Rule, Screening, Settings};
use jvmframes::diagnose::{Shape, explain};

const STEPS: &[u8] = include_bytes!("../../classfiles/java/demo/OptionalSteps.class");

fn rules(settings: Settings) -> Vec<(Level, Rule)> {
    let findings = Checker::new(settings).check(&Class::parse(STEPS).unwrap());
    findings.iter().map(|finding| (finding.level, finding.rule)).collect()
}

#[test]
fn tools_levels_and_limits_decide_the_findings() {
    let mut settings = Settings::default();
    assert_eq!(rules(settings.clone())[0], (Level::Error, Rule::MERGE_COST));
    settings.tools.push("kotlinc".parse().unwrap());
    assert_eq!(rules(settings.clone()), [(Level::Note, Rule::JIT_SIZE)]);
    settings.set_level(Rule::JIT_SIZE, Level::Error);
    assert_eq!(rules(settings.clone()), [(Level::Error, Rule::JIT_SIZE)]);
    settings.set_limit(Limit::JIT_SIZE, 20_000);
    assert_eq!(rules(settings), []);
}

#[test]
fn a_finding_has_its_place_and_leads_to_its_cause() {
    let (class, settings) = (Class::parse(STEPS).unwrap(), Settings::default());
    let mut checker = Checker::new(settings.clone());
    let run = checker.check_methods(&class, Screening::SkipCleared, |_| true, |_| false).remove(0);
    let Finding { method, source, line, .. } = &run.findings[0];
    assert_eq!(method.as_ref().unwrap().name, "run");
    assert_eq!((source.as_deref(), *line), (Some("demo/OptionalSteps.java"), Some(5)));
    let cause = explain(run.method, &run.report, settings.options, run.findings[0].concern());
    assert_eq!(cause.unwrap().diagnosis.shape(), Shape::LateArrivals);
}
