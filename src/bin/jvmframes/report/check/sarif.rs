//! Findings as a SARIF 2.1.0 log. Section numbers refer to that standard.

use std::io::{self, Write};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::wording;
use crate::batch::Checked;
use crate::policy::{Finding, Keyword, Rule, Standing};
use crate::report::json::write_document;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// Writes the findings that the baseline does not let pass. Stale entries are notifications.
pub fn write(out: &mut dyn Write, checked: &Checked) -> io::Result<()> {
    let stale = wording::stale_entries(checked).map(|(path, entry)| {
        json!({
            "level": "note",
            "descriptor": { "id": wording::STALE },
            "message": message(&wording::stale(entry)),
            "locations": [{ "physicalLocation": physical_location(path, None) }],
        })
    });
    let run = json!({
        "tool": { "driver": {
            "name": "jvmframes",
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": Rule::all().map(descriptor).collect::<Value>(),
        }},
        "invocations": [{
            "executionSuccessful": checked.tally.complete,
            "toolConfigurationNotifications": stale.collect::<Value>(),
        }],
        "results": checked.reported().map(result).collect::<Value>(),
        "properties": { "asm": checked.asm.to_string(), "summary": checked.tally },
    });
    write_document(out, &json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }))
}

fn descriptor(rule: Rule) -> Value {
    json!({
        "id": rule,
        "shortDescription": { "text": rule.description },
        "fullDescription": { "text": format!("{}.", rule.description) },
        "help": { "text": rule.advice },
        "defaultConfiguration": { "level": rule.default_level },
    })
}

fn result(finding: &Finding) -> Value {
    let identity = &finding.identity;
    let tool = finding.baseline_tool();
    let fingerprint =
        identity.stable_name() + &tool.map_or(String::new(), |tool| format!(" {tool}"));
    let mut result = json!({
        "ruleId": finding.rule,
        "ruleIndex": finding.rule.position(),
        "level": finding.level,
        "message": message(&format!("{}. Help: {}", wording::message(finding), finding.help)),
        "locations": [{
            "physicalLocation": physical_location(&wording::file(finding), wording::line(finding)),
            "logicalLocations": [{ "kind": "function", "fullyQualifiedName": wording::method(identity) }],
        }],
        "partialFingerprints": { "method/v1": fingerprint },
        "properties": {
            "origin": finding.origin.to_string(),
            "tool": finding.verdict.as_ref().map(|verdict| verdict.tool),
            "value": finding.value,
            "limit": finding.limit,
            "exact": finding.exact,
            "shape": finding.shape,
        },
    });
    if let Some(standing) = finding.standing {
        result["baselineState"] = if standing == Standing::New { "new" } else { "updated" }.into();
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
