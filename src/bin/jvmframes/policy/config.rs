//! Reads `jvmframes.toml`. Its format is promised: keys may be added, but never changed.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, de};
use toml::de::{DeTable, DeValue};

use super::keyword::unknown;
use super::rules::merge_cost;

use super::{FailOn, Keyword, Level, Limit, Percent, Quantity, Rule, Settings};
use super::{Filter, Ignore, Pattern, ToolChoice};
use crate::text::file::read_text;
use jvmframes::AsmVersion;
use jvmframes::archive::path_text;

const DEFAULT_FILE: &str = "jvmframes.toml";
const FORMAT_VERSION: &str = "1";

/// A configuration file that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {reason}")]
pub struct ConfigError {
    place: String,
    reason: String,
}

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
    fail_on: Option<FailOn>,
    baseline: Option<Parsed<PortablePath>>,
    tolerance: Option<Percent>,
    source_roots: Vec<Parsed<PortablePath>>,
    include: Vec<Parsed<Pattern>>,
    exclude: Vec<Parsed<Pattern>>,
    method_work: Option<Quantity>,
    method_memory: Option<Quantity>,
    class_work: Option<Quantity>,
    rules: BTreeMap<Rule, Level>,
    limits: BTreeMap<Limit, Quantity>,
    ignore: Vec<IgnoreTable>,
}

#[derive(Deserialize)]
#[serde(expecting = "a table under [[ignore]], with a list of `methods`")]
struct IgnoreTable {
    methods: Vec<toml::Spanned<Parsed<Pattern>>>,
    rules: Option<Vec<Rule>>,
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
    pub settings: Settings,
    /// `settings.tools`, as they were written.
    pub tools: Vec<ToolChoice>,
    /// The release of ASM, if the file names one.
    pub asm: Option<AsmVersion>,
}

impl Config {
    /// Reads the file given, or else `jvmframes.toml` in the working directory if there is one.
    pub fn load(named: Option<&Path>) -> Result<Self, ConfigError> {
        let default = Some(Path::new(DEFAULT_FILE)).filter(|path| path.symlink_metadata().is_ok());
        let Some(path) = named.or(default) else {
            return Ok(Self::default());
        };
        let name = path_text(path);
        let text = read_text(path)
            .map_err(|error| ConfigError { place: name.to_string(), reason: error.to_string() })?;
        let file = parse(&text).map_err(|Fault(span, mut reason)| {
            let Some(before) = span.and_then(|span| text.get(..span.start)) else {
                return ConfigError { place: name.to_string(), reason };
            };
            let line = before.matches('\n').count();
            if text.lines().nth(line).is_some_and(|line| line.contains('\\')) {
                reason.push_str(
                    " (in double quotes a backslash starts an escape: write paths with /)",
                );
            }
            ConfigError { place: format!("{name}:{}", line + 1), reason }
        })?;
        let tools = file.tools.iter().map(|choice| choice.0.clone()).collect();
        let asm = file.asm.as_ref().map(|asm| asm.0);
        let mut settings = file.settings(path, &text);
        settings.config = named.map(Path::to_owned);
        Ok(Self { settings, tools, asm })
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
    let homes = [
        (TOP_KEYS, "above the first [table]"),
        (&rules, "under [rules]"),
        (&limits, "under [limits]"),
        (IGNORE_KEYS, "under [[ignore]]"),
    ];
    let check = |table: &DeTable<'_>, kind: &str, known: &[&str]| {
        let strangers = table.keys().filter(|key| !known.contains(&key.get_ref().as_ref()));
        let Some(key) = strangers.min_by_key(|key| key.span().start) else {
            return Ok(());
        };
        let name = key.get_ref().as_ref();
        let reason = match homes.iter().find(|(keys, _)| keys.contains(&name)) {
            Some(_) if kind == Limit::KIND && name == merge_cost::RULE.word() => {
                format!(
                    "the limits of `{name}` are `{}` and `{}`",
                    merge_cost::WARNING,
                    merge_cost::ERROR
                )
            }
            Some((_, home)) => format!("`{name}` belongs {home}"),
            None => unknown(kind, name, known),
        };
        Err(Fault(Some(key.span()), reason))
    };
    check(root, "key", TOP_KEYS)?;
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
                tables.try_for_each(|table| check(table, "key", IGNORE_KEYS))?;
            }
            _ => {}
        }
    }
    Ok(())
}

impl File {
    /// Paths in the `file` are relative to its folder.
    fn settings(self, file: &Path, text: &str) -> Settings {
        let folder = file.parent().unwrap_or(Path::new(""));
        let defaults = Settings::default();
        let patterns =
            |list: Vec<Parsed<Pattern>>| list.into_iter().map(|pattern| pattern.0).collect();
        let path = |Parsed(PortablePath(path))| folder.join(path);
        let or =
            |quantity: Option<Quantity>, default| quantity.map_or(default, |quantity| quantity.0);
        let mut options = defaults.options;
        options.asm = self.asm.map_or(options.asm, |asm| asm.0);
        options.budget.method_work = or(self.method_work, options.budget.method_work);
        options.budget.method_memory = or(self.method_memory, options.budget.method_memory);
        options.budget.class_work = or(self.class_work, options.budget.class_work);
        let line_ends = &Vec::from_iter(text.match_indices('\n').map(|(end, _)| end));
        let ignores = |IgnoreTable { methods, rules }| {
            methods.into_iter().map(move |glob| Ignore {
                file: file.to_owned(),
                line: line_ends.partition_point(|&end| end < glob.span().start) as u32 + 1,
                methods: glob.into_inner().0,
                rules: rules.clone(),
                used: Default::default(),
            })
        };
        Settings {
            options,
            tools: self.tools.iter().map(|choice| choice.0.tool).collect(),
            inline_from: self.inline_from.into_iter().map(path).collect(),
            callees: None,
            config: None,
            filter: Filter { include: patterns(self.include), exclude: patterns(self.exclude) },
            levels: self.rules,
            limits: self.limits.into_iter().map(|(limit, value)| (limit, value.0)).collect(),
            fail_on: self.fail_on.unwrap_or(defaults.fail_on),
            baseline: self.baseline.map(path),
            tolerance: self.tolerance.map(|percent| percent.0),
            source_roots: self.source_roots.into_iter().map(path).collect(),
            ignores: self.ignore.into_iter().flat_map(ignores).collect(),
        }
    }
}

/// A value that is written as text.
struct Parsed<T>(T);

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Self).map_err(de::Error::custom)
    }
}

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
