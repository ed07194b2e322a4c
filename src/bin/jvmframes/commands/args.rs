//! The flags that several subcommands share.

use std::error::Error;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use jvmframes::archive::{Inputs, Level};
use jvmframes::tools::Tool;
use jvmframes::{AsmVersion, Budget};

use crate::batch::{Batch, Selected, Selector, outer_archive};
use crate::console::Console;
use crate::policy::{
    Config, Filter, Pattern, Policy, Quantity, ToolChoice, ToolFilter, ToolPattern, compilers, idle,
};
use crate::report::table;

/// Everything that a [`Batch`] needs except its paths.
#[derive(clap::Args)]
pub struct BatchArgs {
    /// Give the verdicts of this tool alone, such as scalac-opt or jacoco@0.8.16 (repeatable); `jvmframes tools` lists them
    #[arg(long, value_name = "NAME[@VERSION]")]
    tool: Vec<ToolChoice>,

    /// For --tool scalac-inline: a library to inline from, beside the input, such as scala-library.jar or a whole classpath (repeatable)
    #[arg(long, value_name = "PATH")]
    inline_from: Vec<PathBuf>,

    /// The configuration, which flags override [default: jvmframes.toml, if it exists]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub filter: FilterArgs,
    #[command(flatten)]
    replay: ReplayArgs,
    #[command(flatten)]
    build: BuildArgs,
}

impl BatchArgs {
    /// The configuration with the flags that were given. A list of flags replaces the file's list.
    pub fn config(&self, console: &mut Console) -> Result<Config, Box<dyn Error>> {
        let mut config = Config::load(self.config.as_deref())?;
        let Config { policy, tools, asm } = &mut config;
        replace(tools, &self.tool);
        replace(&mut policy.inline_from, &self.inline_from);
        self.filter.apply_to(&mut policy.filter);
        let replay = &self.replay;
        *asm = replay.asm.or(*asm);
        policy.settings.options.asm = asm.unwrap_or_default();
        policy.settings.options.streaming = replay.streaming;
        policy.set_budgets([replay.method_work, replay.method_memory, replay.class_work]);
        // The user can do nothing about the version that a build plugin has found.
        let substitutions = tools.iter().filter_map(ToolChoice::substitution);
        substitutions.for_each(|it| console.message(Level::Warning, it));
        // `--tool` asks for the verdicts of its tools alone, whatever a build plugin passes beside it.
        if self.tool.is_empty() {
            tools.extend_from_slice(&self.build.add_tool);
            policy.compilers = self.build.compilers.resolve();
        }
        policy.tool_filter = self.build.tool_filter(console);
        policy.cured = self.build.cured.iter().map(|choice| choice.tool).collect();
        let named = Vec::from_iter(tools.iter().map(|choice| choice.tool));
        policy.settings.tools = compilers::merge(&[], &named);
        self.warn_of(self.idle_flags(policy), console);
        Ok(config)
    }

    /// Tells of settings that have no effect. Where the input may be empty, it is one module of
    /// several that share the settings, and another may well need them.
    pub fn warn_of(&self, idle: Vec<String>, console: &mut Console) {
        let idle = idle.iter().filter(|_| !self.input.allow_empty);
        idle.for_each(|message| console.message(Level::Warning, message));
    }

    fn idle_flags(&self, policy: &Policy) -> Vec<String> {
        let (build, mut idle) = (&self.build, policy.idle_tool_flags());
        let CompilerArgs { compiler, scalac_option } = &build.compilers;
        let (has_tool, inlines) =
            (!self.tool.is_empty(), policy.tools().iter().any(|it| it.inlines()));
        let has_scalac = compiler.iter().any(|it| it.tool.name() == "scalac");
        let (is_flag, is_set) = (!self.inline_from.is_empty(), !policy.inline_from.is_empty());
        for (is_idle, setting, reason) in [
            (is_flag && !inlines, "--inline-from", "without the tool scalac-inline"),
            // The configuration's own tools may inline, though a flag has replaced them.
            (
                is_set && !is_flag && !inlines && !has_tool,
                "`inline-from`",
                "without the tool scalac-inline",
            ),
            (has_tool && !build.add_tool.is_empty(), "--add-tool", "beside --tool"),
            (has_tool && !compiler.is_empty(), "--compiler", "beside --tool"),
            (
                !scalac_option.is_empty() && !has_scalac,
                "--scalac-option",
                "without --compiler scalac",
            ),
        ] {
            idle.extend(is_idle.then(|| idle::message(setting, reason)));
        }
        idle
    }

    /// The flags of the replay that have no effect on a command which shows only verdicts.
    pub fn idle_replay_flags(&self, policy: &Policy) -> Vec<String> {
        let flags = [("--asm", self.replay.asm.is_some()), ("--streaming", self.replay.streaming)];
        let idle = flags.into_iter().filter(|&(_, is_given)| is_given && !policy.replay_decides());
        let reason =
            "here: each tool has an ASM of its own, so give a tool's version as NAME@VERSION";
        idle.map(|(flag, _)| idle::message(flag, reason)).collect()
    }

    pub fn batch(
        &self,
        paths: Vec<PathBuf>,
        console: &mut Console,
    ) -> Result<Batch, Box<dyn Error>> {
        let mut policy = self.config(console)?.policy;
        let on_disk = |path: &PathBuf| path.to_str().and_then(outer_archive).unwrap_or(path).into();
        policy.open_callees(&Vec::from_iter(paths.iter().map(on_disk)))?;
        Ok(Batch::new(self.input.inputs(paths), policy))
    }
}

pub fn replace<T: Clone>(list: &mut Vec<T>, flags: &[T]) {
    if !flags.is_empty() {
        flags.clone_into(list);
    }
}

/// The arguments that choose one method.
#[derive(clap::Args)]
// Without a method there is nothing to do, so the flag is taken but not offered.
#[command(mut_arg("allow_empty", |flag| flag.hide(true)))]
pub struct MethodArgs {
    /// A class file, a folder, an archive, a place in one such as 'app.war!WEB-INF/lib/core.jar',
    /// a classpath, or @FILE for a list of them
    pub path: PathBuf,

    /// The method, such as 'Router.route' or 'route(Object)', or a class [default: the worst]
    #[arg(allow_hyphen_values = true)]
    pub method: Option<Selector>,

    #[command(flatten)]
    batch: BatchArgs,
}

impl MethodArgs {
    /// Finds the method. If several fit, lists them and fails.
    pub fn select(&self, console: &mut Console) -> Result<(Selected, Batch), Box<dyn Error>> {
        let batch = self.batch.batch(vec![self.path.clone()], console)?;
        let selected = batch.select(self.method.as_ref(), console).map_err(|failure| {
            failure.candidates.iter().for_each(|it| console.remark(table::candidate(it)));
            failure.message
        })?;
        Ok((selected, batch))
    }
}

#[derive(clap::Args)]
pub struct PathArgs {
    /// Class files, folders, archives (jar, war, ear, aar, zip, jmod), classpaths, or @FILE for a
    /// list of them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// Warn about files that cannot be read, instead of exiting with status 2
    #[arg(long)]
    skip_unreadable: bool,

    /// Succeed when there is no class to read, or --include matches none
    #[arg(long)]
    allow_empty: bool,

    /// Threads to use [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = |text: &str| text.parse::<NonZeroUsize>().or(Err("give a whole number from 1")))]
    jobs: Option<NonZeroUsize>,
}

impl InputArgs {
    pub fn inputs(&self, arguments: Vec<PathBuf>) -> Inputs {
        let mut inputs = Inputs::new(arguments);
        inputs.jobs = self.jobs.unwrap_or(inputs.jobs);
        (inputs.skip_unreadable, inputs.allow_empty) = (self.skip_unreadable, self.allow_empty);
        inputs
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct FilterArgs {
    /// Take only classes or methods that match, such as 'demo.*' or '*.Router$.route' (repeatable)
    #[arg(long, value_name = "GLOB")]
    include: Vec<Pattern>,

    /// Leave out classes or methods that match (repeatable)
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<Pattern>,
}

impl FilterArgs {
    pub fn apply_to(&self, filter: &mut Filter) {
        replace(&mut filter.include, &self.include);
        replace(&mut filter.exclude, &self.exclude);
    }
}

/// A flag that was not given is `None`, so that a configuration file can fill it in.
#[derive(clap::Args)]
#[command(next_help_heading = "Replay")]
pub struct ReplayArgs {
    #[arg(long, value_name = "VERSION", help = with_default("The release of ASM to replay, from 6.1 on", AsmVersion::NEWEST))]
    pub asm: Option<AsmVersion>,

    /// Replay the writer as a ClassReader feeds it directly: lines and variables start no blocks
    #[arg(long)]
    pub streaming: bool,

    #[arg(long, value_name = "STEPS", help = with_default("Work for one replay of a method; past it, counts are lower bounds", Budget::default().method_work))]
    pub method_work: Option<Quantity>,

    #[arg(long, value_name = "BYTES", help = with_default("Memory for one replay of a method", Budget::default().method_memory))]
    pub method_memory: Option<Quantity>,

    #[arg(long, value_name = "STEPS", help = with_default("Work for all replays of a class", Budget::default().class_work))]
    pub class_work: Option<Quantity>,
}

/// What a build plugin has read from the build.
#[derive(clap::Args)]
#[command(next_help_heading = "For build plugins")]
struct BuildArgs {
    /// Another tool that the build runs, on top of those of the configuration (repeatable)
    #[arg(long, value_name = "NAME[@VERSION]")]
    add_tool: Vec<ToolChoice>,

    /// A tool whose JVM has the agent with its cure; what that cures is only a note (repeatable)
    #[arg(long, value_name = "NAME")]
    cured: Vec<ToolChoice>,

    /// One of a tool's own includes, in its own syntax, as in 'jacoco=com.example.*' (repeatable)
    #[arg(long, value_name = "TOOL=PATTERN")]
    tool_include: Vec<ToolPattern>,

    /// One of a tool's own excludes; a class that it skips raises no finding of it (repeatable)
    #[arg(long, value_name = "TOOL=PATTERN")]
    tool_exclude: Vec<ToolPattern>,

    #[command(flatten)]
    compilers: CompilerArgs,
}

impl BuildArgs {
    fn tool_filter(&self, console: &mut Console) -> ToolFilter {
        let patterns = self.tool_include.iter().chain(&self.tool_exclude);
        for pattern in patterns.filter(|pattern| !pattern.is_understood()) {
            let text = format!(
                "{pattern}: jvmframes cannot read this regular expression, so it may report \
                 classes that the tool skips"
            );
            console.message(Level::Warning, text);
        }
        ToolFilter { include: self.tool_include.clone(), exclude: self.tool_exclude.clone() }
    }
}

#[derive(clap::Args)]
pub struct CompilerArgs {
    /// A compiler that the build runs; it counts as a named tool only for its own classes (repeatable)
    #[arg(long, value_name = "NAME[@VERSION]", value_parser = parse_compiler)]
    compiler: Vec<ToolChoice>,

    /// One of scalac's options, which tell whether it optimizes (repeatable)
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true, requires = "compiler")]
    scalac_option: Vec<String>,
}

impl CompilerArgs {
    /// A version that is not known gets no warning, as the user can do nothing about it.
    pub fn resolve(&self) -> Vec<Tool> {
        self.compiler.iter().map(|it| compilers::resolve(it, &self.scalac_option)).collect()
    }
}

fn parse_compiler(text: &str) -> Result<ToolChoice, String> {
    let choice = Some(text.parse::<ToolChoice>()?).filter(|choice| choice.tool.is_compiler());
    choice.ok_or_else(|| "it is not a compiler; give it to --add-tool".into())
}

fn with_default(help: &str, default: impl std::fmt::Display) -> String {
    format!("{help} [default: {default}]")
}
