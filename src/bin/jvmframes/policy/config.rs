//! Reads `jvmframes.toml`. Its format is promised: keys may be added, but never changed.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use jvmframes::AsmVersion;
use jvmframes::archive::path_text;
use jvmframes::check::{Level, Limit, Rule};
use serde::Deserialize;
use toml::de::{DeTable, DeValue};

use super::keyword::{Keyword, unknown};
use super::{FailOn, Filter, Ignore, Pattern, Percent, Policy, Quantity, ToolChoice, Word};
use crate::text::file::{at, read_text};
use crate::text::serde_text;

const DEFAULT_FILE: &str = "jvmframes.toml";
const FORMAT_VERSION: &str = "1";

#[rustfmt::skip]
const TOP_KEYS: &[&str] = &[
    "format-version", "tools", "inline-from", "asm", "fail-on", "baseline", "tolerance", "source-roots",
    "include", "exclude", "method-work", "method-memory", "class-work", "rules", "limits", "ignore",
];
const IGNORE_KEYS: &[&str] = &["methods", "rules", "reason"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct File {
    tools: Vec<Parsed<ToolChoice>>,
    inline_from: Vec<Parsed<PortablePath>>,
    asm: Option<Parsed<AsmVersion>>,
    fail_on: Option<Word<FailOn>>,
    baseline: Option<Parsed<PortablePath>>,
    tolerance: Option<Percent>,
    source_roots: Vec<Parsed<PortablePath>>,
    include: Vec<Parsed<Pattern>>,
    exclude: Vec<Parsed<Pattern>>,
    method_work: Option<Quantity>,
    method_memory: Option<Quantity>,
    class_work: Option<Quantity>,
    rules: BTreeMap<Word<Rule>, Word<Level>>,
    limits: BTreeMap<Word<Limit>, Quantity>,
    ignore: Vec<IgnoreTable>,
}

#[derive(Deserialize)]
#[serde(expecting = "a table under [[ignore]], with a list of `methods`")]
struct IgnoreTable {
    methods: Vec<toml::Spanned<Parsed<Pattern>>>,
    rules: Option<Vec<Word<Rule>>>,
}

/// What is wrong, and with which bytes of the text.
struct Fault(Option<Range<usize>>, String);

impl From<toml::de::Error> for Fault {
    fn from(error: toml::de::Error) -> Self {
        Self(error.span(), error.message().to_owned())
    }
}

/// What a configuration file says.
#[derive(Default)]
pub struct Config {
    /// It has no tools yet, as flags may replace them.
    pub policy: Policy,
    /// The tools, as they were written.
    pub tools: Vec<ToolChoice>,
    /// The release of ASM, if the file names one.
    pub asm: Option<AsmVersion>,
}

impl Config {
    /// Reads the file given, or else `jvmframes.toml` in the working directory if there is one.
    pub fn load(named: Option<&Path>) -> Result<Self, String> {
        let default = Some(Path::new(DEFAULT_FILE)).filter(|path| path.symlink_metadata().is_ok());
        let Some(path) = named.or(default) else {
            return Ok(Self::default());
        };
        let text = read_text(path).map_err(|reason| at(path, reason))?;
        let file = parse(&text).map_err(|Fault(span, mut reason)| {
            let Some(before) = span.and_then(|span| text.get(..span.start)) else {
                return at(path, reason);
            };
            let line = before.matches('\n').count();
            if text.lines().nth(line).is_some_and(|line| line.contains('\\')) {
                reason.push_str(
                    " (in double quotes a backslash starts an escape: write paths with /)",
                );
            }
            format!("{}:{}: {reason}", path_text(path), line + 1)
        })?;
        let tools = file.tools.iter().map(|choice| choice.0.clone()).collect();
        let asm = file.asm.as_ref().map(|asm| asm.0);
        let mut policy = file.policy(path, &text);
        policy.config = named.map(Path::to_owned);
        Ok(Self { policy, tools, asm })
    }
}

fn parse(text: &str) -> Result<File, Fault> {
    let root = DeTable::parse(text)?;
    // A newer file has keys that this release does not know, so its version is checked first.
    if let Some(version) = root.get_ref().get("format-version")
        && text.get(version.span()) != Some(FORMAT_VERSION)
    {
        let reason = format!("this jvmframes reads only `format-version = {FORMAT_VERSION}`");
        return Err(Fault(Some(version.span()), reason));
    }
    check_keys(root.get_ref())?;
    Ok(File::deserialize(toml::Deserializer::from(root))?)
}

fn check_keys(root: &DeTable<'_>) -> Result<(), Fault> {
    let (rules, limits) = (Rule::words(), Limit::words());
    let [top_keys, ignore_keys] =
        [TOP_KEYS, IGNORE_KEYS].map(|keys| Vec::from_iter(keys.iter().map(|&key| key.to_owned())));
    let homes = [
        (&top_keys, "above the first [table]"),
        (&rules, "under [rules]"),
        (&limits, "under [limits]"),
        (&ignore_keys, "under [[ignore]]"),
    ];
    let check = |table: &DeTable<'_>, kind: &str, known: &[String]| {
        let unknown_keys = table.keys().filter(|key| !known.contains(&key.get_ref().to_string()));
        let Some(key) = unknown_keys.min_by_key(|key| key.span().start) else {
            return Ok(());
        };
        let name = &key.get_ref().to_string();
        let reason = match homes.iter().find(|(keys, _)| keys.contains(name)) {
            Some(_) if kind == Limit::KIND && name == Rule::MERGE_COST.name() => {
                format!(
                    "the limits of `{name}` are `{}` and `{}`",
                    Limit::COST_WARNING,
                    Limit::COST_ERROR
                )
            }
            Some((_, home)) => format!("`{name}` belongs {home}"),
            None => unknown(kind, name, known),
        };
        Err(Fault(Some(key.span()), reason))
    };
    check(root, "key", &top_keys)?;
    for (key, value) in root {
        match (key.get_ref().as_ref(), value.get_ref()) {
            ("rules", DeValue::Table(table)) => check(table, Rule::KIND, &rules)?,
            ("limits", DeValue::Table(table)) => check(table, Limit::KIND, &limits)?,
            // As a number, 9.10 would be 9.1.
            ("asm", DeValue::Float(_) | DeValue::Integer(_)) => {
                return Err(Fault(Some(key.span()), "write the release in quotes".into()));
            }
            ("ignore", DeValue::Table(_)) => {
                return Err(Fault(
                    Some(key.span()),
                    "write [[ignore]], with double brackets".into(),
                ));
            }
            ("ignore", DeValue::Array(tables)) => {
                let mut tables = tables.iter().filter_map(|table| table.get_ref().as_table());
                tables.try_for_each(|table| check(table, "key", &ignore_keys))?;
            }
            _ => {}
        }
    }
    Ok(())
}

impl File {
    /// Paths in the `file` are relative to its folder.
    fn policy(self, file: &Path, text: &str) -> Policy {
        let folder = file.parent().unwrap_or(Path::new(""));
        let patterns = |list: Vec<Parsed<Pattern>>| list.into_iter().map(|it| it.0).collect();
        let path = |Parsed(PortablePath(path))| folder.join(path);
        let line_ends = &Vec::from_iter(text.match_indices('\n').map(|(end, _)| end));
        let ignores = |IgnoreTable { methods, rules }| {
            methods.into_iter().map(move |glob| Ignore {
                file: file.to_owned(),
                line: line_ends.partition_point(|&end| end < glob.span().start) as u32 + 1,
                methods: glob.into_inner().0,
                rules: rules.as_ref().map(|rules| rules.iter().map(|rule| rule.0).collect()),
                used: Default::default(),
            })
        };
        let mut policy = Policy {
            inline_from: self.inline_from.into_iter().map(path).collect(),
            filter: Filter { include: patterns(self.include), exclude: patterns(self.exclude) },
            fail_on: self.fail_on.map(|word| word.0).unwrap_or_default(),
            baseline: self.baseline.map(path),
            tolerance: self.tolerance.map(|percent| percent.0),
            source_roots: self.source_roots.into_iter().map(path).collect(),
            ignores: self.ignore.into_iter().flat_map(ignores).collect(),
            ..Policy::default()
        };
        policy.set_budgets([self.method_work, self.method_memory, self.class_work]);
        self.rules.iter().for_each(|(rule, level)| policy.settings.set_level(rule.0, level.0));
        self.limits.iter().for_each(|(limit, value)| policy.settings.set_limit(limit.0, value.0));
        policy
    }
}

/// A value that is written as text.
#[derive(Deserialize)]
#[serde(transparent, bound = "")]
struct Parsed<T: FromStr<Err: Display>>(#[serde(with = "serde_text")] T);

/// One file serves every machine of a team, so either separator works everywhere.
struct PortablePath(PathBuf);

impl FromStr for PortablePath {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // "src\test" is valid TOML, with a tab in it.
        if text.contains(char::is_control) {
            return Err("the path has a control character");
        }
        Ok(Self(text.replace('\\', "/").into()))
    }
}
