//! A whole report, as `--format json` writes it and `diff` reads it back.

use serde::{Deserialize, Serialize};

use super::{Batch, Record, SortKey, Summary};
use crate::console::Console;
use crate::text::file::parse_versioned;
use crate::text::serde_text;
use jvmframes::AsmVersion;

/// Rises when a field goes or changes its meaning. New fields may come at any time.
pub const FORMAT_VERSION: u32 = 1;

/// The result of a batch. `docs/analyze.md` describes the fields.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Document {
    pub format_version: u32,
    #[serde(with = "serde_text")]
    pub asm: AsmVersion,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    pub complete: bool,
    /// False in a report of a release that left out notes, and at first the general rules too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub all_findings: bool,
    pub selection: Selection,
    pub summary: Summary,
    pub methods: Vec<Record>,
}

/// The flags that chose a report's methods.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    pub sort: SortKey,
    pub top: Option<usize>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
}

impl Document {
    /// Reads a saved report.
    pub fn parse(json: &str) -> Result<Self, String> {
        let malformed = "not a report from `jvmframes analyze --all --format json`";
        // A report can be large, so only one that has a fault is parsed a second time.
        match serde_json::from_str::<Self>(json) {
            Ok(report) if report.format_version == FORMAT_VERSION => Ok(report),
            _ => parse_versioned(json, FORMAT_VERSION, ["report", malformed]),
        }
    }
}

impl Batch {
    /// A report of the first `top` methods in the order of `sort`, or of all.
    pub fn document(&self, sort: SortKey, top: Option<usize>, console: &mut Console) -> Document {
        let (methods, summary) = self.rank(sort, top, console);
        let [include, exclude] = self.policy.filter.texts();
        Document {
            format_version: FORMAT_VERSION,
            asm: self.policy.settings.options.asm,
            tools: self.policy.tool_names(),
            complete: self.policy.filter.takes_all() && methods.len() as u64 == summary.methods,
            all_findings: true,
            selection: Selection { sort, top, include, exclude },
            summary,
            methods,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_report_of_version_1_reads_back_whole() {
        let text = include_str!("../../../../tests/cli/samples/report-v1.json");
        let stored: serde_json::Value = serde_json::from_str(text).unwrap();
        assert_eq!(serde_json::to_value(Document::parse(text).unwrap()).unwrap(), stored);
    }

    #[test]
    fn other_versions_and_other_documents_are_told_apart() {
        let parse = |version| Document::parse(&format!(r#"{{"format_version": {version}}}"#));
        assert!(parse(2).unwrap_err().starts_with("the report has format version 2"));
        assert!(parse(1).unwrap_err().starts_with("not a report"));
    }
}
