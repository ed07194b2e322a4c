//! Findings as one JSON document. `docs/check.md` describes the fields.

use std::io::{self, Write};

use serde::Serialize;

use super::wording;
use crate::batch::{Checked, Tally};
use crate::policy::{Entry, Finding, Identity, Level, Rule, Standing};
use crate::report::json::write_document;
use jvmframes::archive::path_text;
use jvmframes::tools::Tool;

/// Rises when a field goes or changes its meaning. New fields may come at any time.
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    format_version: u32,
    asm: String,
    tools: &'a [String],
    summary: Tally,
    findings: Vec<Record<'a>>,
    stale: Vec<&'a Entry>,
    unused_ignores: Vec<String>,
}

#[derive(Serialize)]
struct Record<'a> {
    rule: Rule,
    level: Level,
    tool: Option<&'static str>,
    tool_version: Option<&'static str>,
    #[serde(flatten)]
    identity: &'a Identity,
    origin: String,
    source: Option<&'a str>,
    file: Option<String>,
    line: Option<u32>,
    value: u64,
    limit: Option<u64>,
    exact: bool,
    shape: Option<&'a str>,
    baseline: Option<Standing>,
    baseline_value: Option<u64>,
    message: String,
    help: String,
}

/// Writes every finding, the known ones too.
pub fn write(out: &mut dyn Write, checked: &Checked) -> io::Result<()> {
    let document = Document {
        format_version: FORMAT_VERSION,
        asm: checked.asm.to_string(),
        tools: &checked.tools,
        summary: checked.tally,
        findings: checked.findings.iter().map(record).collect(),
        stale: wording::stale_entries(checked).map(|(_, entry)| entry).collect(),
        unused_ignores: checked.unused_ignores.iter().map(|it| it.methods.to_string()).collect(),
    };
    write_document(out, &document)
}

fn record(finding: &Finding) -> Record<'_> {
    let tool = finding.verdict.as_ref().map(|verdict| verdict.tool);
    Record {
        rule: finding.rule,
        level: finding.level,
        tool: tool.map(Tool::name),
        tool_version: tool.and_then(Tool::version),
        identity: &finding.identity,
        origin: finding.origin.to_string(),
        source: finding.source.as_deref(),
        file: finding.file.as_deref().map(|file| path_text(file).into_owned()),
        line: finding.line,
        value: finding.value,
        limit: finding.limit,
        exact: finding.exact,
        shape: finding.shape.as_deref(),
        baseline: finding.standing,
        baseline_value: finding.baseline_value,
        message: wording::message(finding),
        help: finding.help.clone(),
    }
}
