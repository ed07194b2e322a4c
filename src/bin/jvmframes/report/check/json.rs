//! Findings as one JSON document. `docs/check.md` describes the fields.

use std::io::{self, Write};

use serde::Serialize;

use super::wording::{self, Note};
use crate::batch::{CheckTotals, Checked};
use crate::policy::{BaselineState, Entry, Identity, LocatedFinding, Policy};
use crate::report::json::write_versioned;
use jvmframes::archive::path_text;
use jvmframes::check::{Level, Rule};
use jvmframes::diagnose::Shape;
use jvmframes::tools::Tool;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    tools: Vec<String>,
    summary: CheckTotals,
    findings: Vec<Record<'a>>,
    stale: Vec<&'a Entry>,
    unused_ignores: Vec<String>,
    notes: Vec<NoteRecord>,
    summary_line: String,
    inlines: bool,
}

#[derive(Serialize)]
struct NoteRecord {
    kind: &'static str,
    file: String,
    line: Option<u32>,
    message: String,
}

#[derive(Serialize)]
struct Record<'a> {
    rule: Rule,
    level: Level,
    tool: Option<&'static str>,
    tool_version: Option<&'static str>,
    named_version: Option<String>,
    #[serde(flatten)]
    identity: &'a Identity,
    origin: String,
    source: Option<&'a str>,
    file: Option<String>,
    line: Option<u32>,
    value: u64,
    limit: Option<u64>,
    exact: bool,
    shape: Option<Shape>,
    baseline: Option<BaselineState>,
    baseline_value: Option<u64>,
    message: String,
    help: String,
    brief_message: String,
    brief_help: String,
    explain: Option<String>,
}

/// Writes every finding, the known ones too.
pub fn write(out: &mut dyn Write, checked: &Checked<'_>) -> io::Result<()> {
    let policy = checked.policy;
    let note = |Note { kind, file, line, message }| NoteRecord {
        kind,
        file: path_text(file).into_owned(),
        line,
        message,
    };
    let document = Document {
        tools: policy.tool_names(),
        summary: checked.totals,
        findings: checked.findings.iter().map(|finding| record(finding, policy)).collect(),
        stale: wording::stale_entries(checked).map(|(_, entry)| entry).collect(),
        unused_ignores: checked.unused_ignores.iter().map(|it| it.methods.to_string()).collect(),
        notes: wording::notes(checked).map(note).collect(),
        summary_line: wording::summary(checked),
        inlines: policy.callees.is_some(),
    };
    write_versioned(out, FORMAT_VERSION, policy.settings.options.asm, document)
}

fn record<'a>(finding: &'a LocatedFinding, policy: &Policy) -> Record<'a> {
    let tool = finding.verdict.as_ref().map(|verdict| verdict.tool);
    Record {
        rule: finding.rule,
        level: finding.level,
        tool: tool.map(Tool::name),
        tool_version: tool.and_then(Tool::version),
        named_version: tool.and_then(Tool::stands_in_for),
        identity: &finding.identity,
        origin: finding.origin.to_string(),
        source: finding.source.as_deref(),
        file: finding.file.as_deref().map(|file| path_text(file).into_owned()),
        line: finding.line,
        value: finding.value,
        limit: finding.limit,
        exact: finding.exact,
        shape: finding.shape,
        baseline: finding.state,
        baseline_value: finding.baseline_value,
        message: wording::message(finding),
        help: wording::help(finding, policy),
        brief_message: wording::brief_message(finding),
        brief_help: wording::brief_help(finding, policy),
        explain: (wording::is_explained(finding.rule) && !finding.is_observed())
            .then(|| wording::method(&finding.identity)),
    }
}
