//! Which tools a build's compilers count as. Build plugins pass on what the build says, and this decides.

use jvmframes::tools::Tool;

use super::tool_choice::ToolChoice;

const SCALAC: &str = "scalac";

/// The choices of scalac's `-opt` that run a dataflow analysis, and the groups that hold one.
#[rustfmt::skip]
const ANALYZING: &[&str] = &[
    "copy-propagation", "redundant-casts", "box-unbox", "nullness-tracking", "closure-invocations",
    "_", "local", "inline", "method", "project", "classpath",
];

/// The tool that a compiler counts as: `scalac` is `scalac-opt` if its options turn the optimizer on.
pub fn resolve(compiler: &ToolChoice, scalac_options: &[String]) -> Tool {
    let tool = compiler.tool;
    // `2.13` stands for the newest release of its series, and no version for either language.
    let full = compiler.version().filter(|version| version.split('.').count() >= 3);
    let versions = full.or(tool.version()).map_or(["2.13.9", "3.8.3"], |version| [version; 2]);
    let is_optimizer =
        tool.name() == SCALAC && versions.iter().any(|it| optimizes(it, scalac_options));
    let optimizer = Tool::all().find(|it| is_optimizer && it.name() == "scalac-opt");
    optimizer.map_or(tool, |optimizer| optimizer.in_version_of(tool))
}

/// Whether two tools are one program, with the same options or others.
pub fn is_same_program(one: Tool, other: Tool) -> bool {
    one.name() == other.name() || one.includes(other) || other.includes(one)
}

/// Whether scalac runs with its optimizer in this build.
pub fn has_optimizer(compilers: &[Tool]) -> bool {
    compilers.iter().any(|tool| tool.name() != SCALAC && tool.name().starts_with(SCALAC))
}

/// The tools for a class that one of `compilers` made, if the user has also `named` some.
pub fn merge(compilers: &[Tool], named: &[Tool]) -> Vec<Tool> {
    // A version that the user gives wins. A scalac without one is the build's, or else the other
    // scalac that the user has named.
    let with_version = |&tool: &Tool| {
        let is_scalac =
            |other: &&Tool| other.name().starts_with(SCALAC) && other.version().is_some();
        let mut others = compilers.iter().chain(named.iter().filter(|it| it.name() != tool.name()));
        match others.find(is_scalac) {
            Some(&scalac) if tool.version().is_none() && is_same_program(tool, scalac) => {
                tool.in_version_of(scalac)
            }
            _ => tool,
        }
    };
    let unnamed = compilers.iter().filter(|it| named.iter().all(|tool| tool.name() != it.name()));
    let all: Vec<Tool> = unnamed.copied().chain(named.iter().map(with_version)).collect();
    // A tool beside one that includes it would report each stall twice.
    let is_repeated = |index: usize, tool: &Tool| {
        let includes = |other: &Tool| other.version() == tool.version() && other.includes(*tool);
        all[..index].contains(tool) || all.iter().any(includes)
    };
    all.iter().enumerate().filter(|(index, it)| !is_repeated(*index, it)).map(|it| *it.1).collect()
}

fn optimizes(version: &str, options: &[String]) -> bool {
    // A suffix is left out, so that a release candidate counts as the release.
    let numbers: Vec<u32> = version.split(['.', '-']).map_while(|it| it.parse().ok()).collect();
    // Scala 3 takes each option with two dashes too.
    let one_dash = |it: &'_ String| it.strip_prefix("--").map_or(it.clone(), |it| format!("-{it}"));
    let options = &Vec::from_iter(options.iter().map(one_dash));
    let has = |wanted: [&str; 2]| options.iter().any(|option| wanted.contains(&option.as_str()));
    if numbers[..] >= [3, 8, 3][..] {
        return has(["-opt", "-opt:true"])
            || !choices("-opt-inline", options).is_empty()
            || choices("-Yopt-specific", options).iter().any(|it| ANALYZING.contains(it));
    }
    // `l:method` means `method`, and `inline:<sources>` means `inline`.
    let chosen = choices("-opt", options).into_iter().map(|it| it.trim_start_matches("l:"));
    let chosen: Vec<_> = chosen.filter_map(|it| it.split(':').next()).collect();
    // From 2.13.9 on this is another name for `-opt:inline`. Before, it does nothing by itself.
    let inlines = numbers[..] >= [2, 13, 9][..] && !choices("-opt-inline-from", options).is_empty();
    matches!(numbers[..], [2, minor, ..] if minor >= 12)
        && !chosen.contains(&"none")
        && (inlines
            || chosen.iter().any(|it| ANALYZING.contains(it))
            || has(["-optimize", "-optimise"]))
}

/// scalac takes both `-opt:a,b` and `-opt a b`.
fn choices<'a>(flag: &str, options: &'a [String]) -> Vec<&'a str> {
    let (mut choices, mut follows_flag) = (Vec::new(), false);
    for option in options {
        if let Some(list) = option.strip_prefix(flag).and_then(|rest| rest.strip_prefix(':')) {
            choices.extend(list.split(','));
        }
        if option.starts_with('-') {
            follows_flag = option == flag;
        } else if follows_flag {
            choices.push(option);
        }
    }
    choices
}
