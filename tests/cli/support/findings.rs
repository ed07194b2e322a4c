//! Inputs of a chosen cost or size, and short forms of what `check` says about them.

use super::class::ClassFile;
use super::{Run, Sandbox};

/// Limits under which 20 branches are a warning and 200 an error, while 2 pass.
pub const LOW_LIMITS: &str = "[limits]\ncost-warning = 40\ncost-error = 400\n";

/// Code whose cost is in proportion to `count`: that many `if (x != 0) nop`.
pub fn branches(count: usize) -> Vec<u8> {
    [[0x1A, 0x99, 0, 4, 0].repeat(count), vec![0x1A, 0xAC]].concat()
}

/// Straight code of this many bytes, nearly all `nop`.
pub fn padded(bytes: usize) -> Vec<u8> {
    [vec![0; bytes - 2], vec![0x1A, 0xAC]].concat()
}

/// A `LineNumberTable` that puts all of a method on one line.
pub fn line_table(line: u16) -> Vec<u8> {
    [[0, 1], [0, 0], line.to_be_bytes()].concat()
}

/// A class from `A.java` whose methods have these names and numbers of branches.
pub fn branchy(name: &str, methods: &[(&str, usize)]) -> Vec<u8> {
    branchy_from(name, "A.java", 7, methods)
}

pub fn branchy_from(name: &str, source: &str, line: u16, methods: &[(&str, usize)]) -> Vec<u8> {
    let add = |class: ClassFile, &(method, count): &(&str, usize)| {
        class.method(method, &branches(count), &[("LineNumberTable", &line_table(line))])
    };
    methods.iter().fold(ClassFile::new(name), add).source(source).bytes()
}

impl Sandbox {
    /// A folder whose configuration has the [`LOW_LIMITS`].
    pub fn with_low_limits() -> Self {
        let sandbox = Self::new();
        sandbox.write("jvmframes.toml", LOW_LIMITS);
        sandbox
    }
}

impl Run {
    /// Each finding of the text format as `level[rule] Class.method`, less those about tools.
    pub fn findings(&self) -> Vec<String> {
        let short = |line: &str| {
            let (head, message) = line.split_once("]: ")?;
            Some(format!("{}] {}", head.rsplit_once(' ')?.1, message.split_once('(')?.0))
        };
        self.stdout.lines().filter(|line| !line.contains(" (tool: ")).filter_map(short).collect()
    }

    /// Each finding about a tool in the JSON format, as `level[rule] tool method`.
    pub fn tool_findings(&self) -> Vec<String> {
        let short = |it: &serde_json::Value| {
            let [level, rule, tool, method] =
                ["level", "rule", "tool", "method"].map(|key| it[key].as_str());
            Some(format!("{}[{}] {} {}", level?, rule?, tool?, method?))
        };
        self.json()["findings"].as_array().unwrap().iter().filter_map(short).collect()
    }

    #[track_caller]
    pub fn finds(self, findings: &[&str]) -> Self {
        assert_eq!(self.findings(), findings, "{}", self.stderr);
        self
    }

    /// Asserts a part of standard output.
    #[track_caller]
    pub fn shows(self, part: &str) -> Self {
        assert!(self.stdout.contains(part), "no {part:?} in:\n{}{}", self.stdout, self.stderr);
        self
    }
}
