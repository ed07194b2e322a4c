//! What to do about a method, in words. Names in the results are not yet escaped.

use std::collections::HashSet;

use super::table;
use crate::batch::{Assessment, Explained, Record, RecordedFinding, Rehearsal};
use crate::text::figures::{compact, duration, grouped, ratio};
use crate::text::names;
use jvmframes::check::Rule;
use jvmframes::diagnose::{Advice, Cause, Diagnosis, Remedy, Shape};

const PARTS_SHOWN: usize = 10;

/// The main advice, and then what the other findings need beyond it: another kind of change, or
/// smaller pieces.
pub fn in_source(found: &Assessment) -> Vec<(String, &Advice)> {
    let main = &found.main;
    let mut all: Vec<_> =
        main.advice.iter().map(|it| (with_gain(it, &main.diagnosis), it)).collect();
    let is_split = |advice: &Advice| [Remedy::Split, Remedy::SplitClass].contains(&advice.remedy);
    let mut finest: Option<(&Explained, &Advice)> = None;
    for other in found.weighty() {
        for advice in other.explanation.iter().flat_map(|it| &it.advice) {
            let mut alike = all.iter().map(|it| it.1).filter(|it| it.remedy == advice.remedy);
            if is_split(advice) {
                let mut alike = alike.chain(finest.map(|it| it.1));
                if alike.all(|it| it.parts.len() < advice.parts.len()) {
                    finest = Some((other, advice));
                }
            } else if alike.all(|it| advice.remedy == Remedy::Other && it.text != advice.text) {
                all.push((for_finding(other, advice), advice));
            }
        }
    }
    all.extend(finest.map(|(other, advice)| (for_finding(other, advice), advice)));
    all
}

fn for_finding(other: &Explained, advice: &Advice) -> String {
    format!("For {}: {}", table::label(&other.finding), advice.text)
}

fn with_gain(advice: &Advice, diagnosis: &Diagnosis) -> String {
    let Some(cost) = advice.expected_cost else { return advice.text.clone() };
    let figure = |cost| match diagnosis.time_of(cost) {
        Some(time) => duration(time.as_micros() as u64),
        None => compact(cost),
    };
    let what =
        diagnosis.tool.map_or("a cost of".to_owned(), |it| format!("{} to take", it.title()));
    let mut parts: Vec<_> =
        advice.part_costs.iter().take(PARTS_SHOWN).map(|&cost| figure(cost)).collect();
    parts.extend((advice.part_costs.len() > PARTS_SHOWN).then(|| "and so on".to_owned()));
    let (parts, in_all) = match parts.is_empty() {
        true => (String::new(), ""),
        false => (format!("{} for the parts: ", parts.join(", ")), " in all"),
    };
    let factor = ratio(diagnosis.cost as f64 / cost.max(1) as f64);
    format!("{} Expect {what} about {parts}{}{in_all}, {factor} less.", advice.text, figure(cost))
}

/// What each `fix` command was seen to do, and where the agent can help.
pub fn without_source(found: &Assessment) -> Vec<String> {
    let Assessment { record, fixes, .. } = found;
    let is_uncompiled = |done: &Rehearsal| done.gone.iter().all(|it| it.rule != Rule::JIT_SIZE);
    let needs_jit = record.all_findings().any(|it| it.rule == Rule::JIT_SIZE)
        && fixes.plain.iter().chain(&fixes.split).all(is_uncompiled);
    let split_above = fixes.split_above.iter().map(|it| &it.1).filter(|_| needs_jit);
    let (mut sentences, mut reasons) = (Vec::new(), HashSet::new());
    let mut known: &[RecordedFinding] = &[];
    for done in fixes.plain.iter().chain(&fixes.split).chain(split_above) {
        let is_repeat = !reasons.insert(&done.reason) && done.cost.is_none();
        sentences.extend((!is_repeat).then(|| rehearsal(record, done, known)));
        known = if done.gone.is_empty() { known } else { &done.gone };
    }
    sentences.extend(for_the_compile(found));
    sentences.extend(splitting_agent(found));
    sentences
}

/// `known` is what the command before it removes.
fn rehearsal(record: &Record, done: &Rehearsal, known: &[RecordedFinding]) -> String {
    let command = [&["jvmframes fix".to_owned()], &done.flags[..]].concat().join(" ");
    let reason = done.reason.as_deref().map(names::brief_message);
    let (Some(cost), Some(bytes)) = (done.cost, done.bytes) else {
        let reason = reason.as_deref().unwrap_or("it gains nothing");
        return format!("`{command}` leaves it alone: {reason}.");
    };
    let gain = |was: u64, is: u64| was as f64 / is.max(1) as f64;
    let (cheaper, shorter) =
        (gain(record.cost, cost), gain(record.size.bytes.into(), bytes.into()));
    let bytes = grouped(bytes.into());
    let change = match done.parts {
        0 if shorter > cheaper => format!("shortens it to {bytes} bytes"),
        0 if cheaper > 1.0 => {
            format!("lowers ASM's cost to {}, {} less", compact(cost), ratio(cheaper))
        }
        0 => "rewrites it".to_owned(),
        parts => {
            format!("cuts it into {} methods of at most {bytes} bytes", grouped(parts as u64 + 1))
        }
    };
    let is_more = !known.is_empty() && known.iter().all(|it| done.gone.contains(it));
    let gone = done.gone.iter().filter(|it| !is_more || !known.contains(it));
    let gone = match Vec::from_iter(gone.map(table::label)).join(", ") {
        labels if labels.is_empty() => labels,
        labels => format!(" That {}removes {labels}.", if is_more { "also " } else { "" }),
    };
    let rest = reason.map(|reason| format!(" It can do no more: {reason}."));
    format!("`{command}` {change}.{gone}{}", rest.unwrap_or_default())
}

/// `fix` comes too late for a compiler. The agent does not, if the order of ASM's visits is the cause.
fn for_the_compile(found: &Assessment) -> Option<String> {
    const CURE: &str = "`jvmframes watch --cure` has ASM visit the code in a better order.";
    let is_order = |diagnosis: &Diagnosis| {
        [Shape::LateArrivals, Shape::NullThenSet].contains(&diagnosis.shape())
    };
    if let Some(seen) = &found.observation {
        return match &seen.not_cured {
            Some(why) => Some(format!("`jvmframes watch --cure` did not cure it: {why}.")),
            None => (!seen.cured && is_order(&found.main.diagnosis)).then(|| CURE.to_owned()),
        };
    }
    let stall = found
        .findings
        .iter()
        .find(|it| it.finding.is_a_compilers() && it.finding.delay.is_some())?;
    let compiler = stall.finding.verdict.as_ref()?.tool.title();
    let is_curable = stall.explanation.as_ref().is_some_and(|it| is_order(&it.diagnosis));
    let cure = if is_curable { format!(" There, {CURE}") } else { String::new() };
    Some(format!("`fix` is no help to {compiler}, which starts from the source.{cure}"))
}

/// The agent has the splitter of `fix --split`, so it is offered only where that was seen to work.
fn splitting_agent(found: &Assessment) -> Option<String> {
    let is_split = |it: &&Explained| {
        let done = found.fixes.iter().filter(|done| done.parts > 0);
        it.cause == Cause::Length
            && done.flat_map(|done| &done.gone).any(|gone| *gone == it.finding)
    };
    let mut split = found.findings.iter().filter(is_split).map(|it| &it.finding);
    let agent = split.clone().find_map(|it| it.verdict.as_ref().filter(|it| it.tool.is_agent()));
    let refuser = match agent {
        Some(verdict) => format!("where {}'s agent would refuse it", verdict.tool.title()),
        None => {
            split.find(|it| it.rule == Rule::METHOD_SIZE)?;
            // javac does not write its classes through ASM, which is where the agent steps in.
            let is_java = found.record.source.as_ref().is_none_or(|it| it.ends_with(".java"));
            let compiler = if is_java { "" } else { "its compiler or " };
            format!("should {compiler}a coverage agent ever find it too large")
        }
    };
    Some(format!("`jvmframes watch --cure` splits it in the running build, {refuser}."))
}
