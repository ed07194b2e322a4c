//! A whole report, as `--format json` writes it and `diff` reads it back.

use serde::{Deserialize, Serialize};

use super::{Batch, Record, SortKey, Summary};
use crate::console::Console;
use crate::policy::Pattern;
use crate::text::file::format_version;
use crate::text::serde_text;
use jvmframes::AsmVersion;

/// Rises when a field goes or changes its meaning. New fields may come at any time.
pub const FORMAT_VERSION: u32 = 1;

/// The result of a batch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Document {
    /// [`FORMAT_VERSION`].
    pub format_version: u32,
    /// The release replayed.
    #[serde(with = "serde_text")]
    pub asm: AsmVersion,
    /// The tools that were named, for which the findings are.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    /// Whether `methods` has every method that was read: none was filtered out or cut off.
    pub complete: bool,
    /// How `methods` was chosen.
    pub selection: Selection,
    /// Totals over the methods analyzed, listed or not.
    pub summary: Summary,
    /// In the order of [`Selection::sort`].
    pub methods: Vec<Record>,
}

/// The flags that chose a report's methods.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    /// `--sort`.
    pub sort: SortKey,
    /// `--top`, or `None` for `--all`.
    pub top: Option<usize>,
    /// `--include`.
    pub include: Vec<String>,
    /// `--exclude`.
    pub exclude: Vec<String>,
}

/// Why a text is not a usable report.
#[derive(Debug, thiserror::Error)]
pub enum DocumentError {
    /// It is damaged, or something else.
    #[error("not a report from `jvmframes analyze --all --format json`: {0}")]
    Malformed(#[from] serde_json::Error),
    /// It comes from another release of jvmframes.
    #[error("the report has format version {0}, and this jvmframes reads version {FORMAT_VERSION}")]
    Version(u32),
}

impl Document {
    /// Reads a saved report.
    pub fn parse(json: &str) -> Result<Self, DocumentError> {
        let parsed = serde_json::from_str::<Self>(json);
        let version = match &parsed {
            Ok(document) => document.format_version,
            Err(_) => format_version(json)?,
        };
        if version == FORMAT_VERSION { Ok(parsed?) } else { Err(DocumentError::Version(version)) }
    }
}

impl Batch {
    /// A report of the first `top` methods in the order of `sort`, or of all.
    pub fn document(&self, sort: SortKey, top: Option<usize>, console: &mut Console) -> Document {
        let (methods, summary) = self.rank(sort, top, console);
        let texts = |patterns: &[Pattern]| patterns.iter().map(Pattern::to_string).collect();
        let (include, exclude) =
            (texts(&self.policy.filter.include), texts(&self.policy.filter.exclude));
        Document {
            format_version: FORMAT_VERSION,
            asm: self.policy.settings.options.asm,
            tools: self.policy.tool_names(),
            complete: self.policy.filter.takes_all() && methods.len() as u64 == summary.methods,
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
        assert!(matches!(parse(2), Err(DocumentError::Version(2))));
        assert!(matches!(parse(1), Err(DocumentError::Malformed(_))));
    }
}
