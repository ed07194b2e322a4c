//! Findings as a SARIF 2.1.0 log. Section numbers refer to that standard.

use std::collections::HashMap;
use std::hash::Hasher;
use std::io::{self, Write};
use std::path::Path;

use fnv::FnvHasher;
use jvmframes::check::Rule;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::wording::{self, Note};
use crate::batch::Checked;
use crate::policy::{BaselineState, LocatedFinding, Policy};
use crate::report::json::write_document;
use crate::text::figures::{counted, grouped};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// GitHub keeps this many results of a run, and refuses a log with five times as many.
const MAX_RESULTS: usize = 5000;
/// It refuses a log of over 10 MB compressed. This leaves room for all that surrounds the results.
const MAX_RESULT_BYTES: usize = 8_000_000;
const MAX_NOTES: usize = 100;

/// The worst of the findings that the baseline does not let pass. Notes are notifications.
pub struct Log {
    document: Value,
    /// What did not fit, as a sentence.
    pub omission: Option<String>,
}

impl Log {
    pub fn new(checked: &Checked<'_>) -> Self {
        let (mut bytes, mut namesakes) = (0, HashMap::new());
        let results = checked
            .reported()
            .take(MAX_RESULTS)
            .map(|it| result(it, checked.policy, &mut namesakes));
        let results: Vec<_> = results
            .take_while(|result| {
                bytes += format!("{result:#}").len();
                bytes <= MAX_RESULT_BYTES
            })
            .collect();
        let notes: Vec<_> = wording::notes(checked).take(MAX_NOTES).map(notification).collect();
        let omitted = checked.reported().count() - results.len()
            + wording::notes(checked).skip(MAX_NOTES).count();
        let omission = (omitted > 0).then(|| format!(
            "to keep within GitHub's limits, the SARIF log has the worst {} and leaves out {}; --format json has all",
            counted(results.len() as u64, "finding", "findings"), grouped(omitted as u64)
        ));
        let warnings =
            omission.iter().map(|text| json!({ "level": "warning", "message": message(text) }));
        let run = json!({
            "tool": { "driver": {
                "name": "jvmframes",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": Rule::all().map(descriptor).collect::<Value>(),
            }},
            "invocations": [{
                "executionSuccessful": checked.totals.complete,
                "toolExecutionNotifications": warnings.collect::<Value>(),
                "toolConfigurationNotifications": notes,
            }],
            "results": results,
            "properties": { "asm": checked.policy.settings.options.asm.to_string(), "summary": checked.totals, "omitted": omitted },
        });
        Self { document: json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }), omission }
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        write_document(out, &self.document)
    }
}

fn notification(note: Note<'_>) -> Value {
    json!({
        "level": "note",
        "descriptor": { "id": note.kind },
        "message": message(&note.message),
        "locations": [{ "physicalLocation": physical_location(note.file, note.line) }],
    })
}

fn descriptor(rule: Rule) -> Value {
    json!({
        "id": rule,
        "shortDescription": { "text": rule.description() },
        "fullDescription": { "text": format!("{}.", rule.description()) },
        "help": { "text": wording::rule_help(rule) },
        "defaultConfiguration": { "level": rule.default_level() },
    })
}

/// `namesakes` counts the results so far with each rule and hash, as lambdas share one.
fn result(
    finding: &LocatedFinding,
    policy: &Policy,
    namesakes: &mut HashMap<(&str, u64), u32>,
) -> Value {
    let identity = &finding.identity;
    let tool = finding.baseline_tool();
    let fingerprint =
        identity.stable_name() + &tool.map_or(String::new(), |tool| format!(" {tool}"));
    // GitHub matches alerts by this alone. The method's name outlasts edits better than its line.
    let mut hasher = FnvHasher::default();
    hasher.write(fingerprint.as_bytes());
    let hash = hasher.finish();
    let copy = namesakes.entry((finding.rule.name(), hash)).and_modify(|it| *it += 1).or_insert(1);
    let mut result = json!({
        "ruleId": finding.rule,
        "ruleIndex": Rule::all().position(|rule| rule == finding.rule),
        "level": finding.level,
        "message": message(&format!("{}. Help: {}", wording::message(finding), wording::help(finding, policy))),
        "locations": [{
            "physicalLocation": physical_location(&wording::file(finding), wording::line(finding)),
            "logicalLocations": [{ "kind": "function", "fullyQualifiedName": wording::method(identity) }],
        }],
        "partialFingerprints": {
            "method/v1": fingerprint,
            "primaryLocationLineHash": format!("{hash:016x}:{copy}"),
        },
        "properties": {
            "origin": finding.origin.to_string(),
            "tool": finding.verdict.as_ref().map(|verdict| verdict.tool),
            "value": finding.value,
            "limit": finding.limit,
            "exact": finding.exact,
            "shape": finding.shape,
        },
    });
    if let Some(state) = finding.state {
        result["baselineState"] =
            if state == BaselineState::New { "new" } else { "updated" }.into();
    }
    result
}

/// Braces would be placeholders (§3.11.5), and `[text](target)` a link (§3.11.6).
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}

fn physical_location(path: &Path, line: Option<u32>) -> Value {
    let path = wording::repository_path(path);
    let encoded = utf8_percent_encode(path.trim_start_matches('/'), ESCAPED_IN_PATHS).to_string();
    let artifact = if Path::new(&path).has_root() {
        // A drive letter keeps its colon.
        json!({ "uri": format!("file:///{}", encoded.replacen("%3A", ":", 1)) })
    } else {
        json!({ "uri": encoded, "uriBaseId": "%SRCROOT%" })
    };
    match line {
        Some(line) => json!({ "artifactLocation": artifact, "region": { "startLine": line } }),
        None => json!({ "artifactLocation": artifact }),
    }
}
