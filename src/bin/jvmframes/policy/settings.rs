//! The settings of the library's check, and those that only the command line has.

use std::path::PathBuf;
use std::sync::Arc;

use jvmframes::archive::{Problem, path_text};
use jvmframes::check::{Finding, Level, Rule, Settings};
use jvmframes::frames::ClassPath;
use jvmframes::tools::Tool;
use jvmframes::{AsmVersion, Budget, Class};

use super::{FailOn, Filter, Ignore, Quantity, ToolFilter, compilers};

/// The defaults, overlaid first by the configuration file and then by flags.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    /// Its tools are those that the user has named.
    pub settings: Settings,
    /// The compilers that the build runs. They count only for the classes that they made.
    pub compilers: Vec<Tool>,
    /// Where a tool that inlines finds the methods to copy.
    pub inline_from: Vec<PathBuf>,
    /// The same, once it is open.
    pub callees: Option<Arc<ClassPath>>,
    /// The configuration file, if the user named it.
    pub config: Option<PathBuf>,
    pub filter: Filter,
    /// The classes that the build keeps from each tool.
    pub tool_filter: ToolFilter,
    /// The tools whose JVM has the agent with its cure.
    pub cured: Vec<Tool>,
    pub fail_on: FailOn,
    /// The file of known findings.
    pub baseline: Option<PathBuf>,
    /// By how many per cent a known finding may grow, if not by what the baseline says.
    pub tolerance: Option<u32>,
    /// Where to look for source files.
    pub source_roots: Vec<PathBuf>,
    pub ignores: Vec<Ignore>,
}

impl Policy {
    /// Whether one of the build's compilers made the class.
    pub fn is_compiled(&self, class: &Class<'_>) -> bool {
        self.compilers.iter().any(|compiler| compiler.has_compiled(class))
    }

    /// The settings for a class that one of the build's compilers made, or for any other.
    pub fn settings_for(&self, is_compiled: bool) -> Settings {
        let mut settings = self.settings.clone();
        if is_compiled {
            settings.tools = self.tools();
            settings.is_optimized = compilers::has_optimizer(&self.compilers);
        }
        settings
    }

    /// The policy for libraries, which only agents meet. `None` if no agent is named.
    pub fn for_dependencies(&self) -> Option<Self> {
        let mut policy = Self { compilers: Vec::new(), ..self.clone() };
        policy.settings.tools.retain(|tool| tool.is_agent());
        let of_tools = [Rule::TOOL_FAILURE, Rule::TOOL_STALL, Rule::OUT_OF_BUDGET];
        let others = Rule::all().filter(|rule| !of_tools.contains(rule));
        others.for_each(|rule| policy.settings.set_level(rule, Level::Off));
        (!policy.settings.tools.is_empty()).then_some(policy)
    }

    /// The compilers and the named tools together.
    pub fn tools(&self) -> Vec<Tool> {
        compilers::merge(&self.compilers, &self.settings.tools)
    }

    /// The same, as reports list them.
    pub fn tool_names(&self) -> Vec<String> {
        self.tools().iter().map(Tool::to_string).collect()
    }

    /// Sets those that are given of the work for a method, its memory, and the work for a class.
    pub fn set_budgets(&mut self, given: [Option<Quantity>; 3]) {
        let Budget { method_work, method_memory, class_work, .. } =
            &mut self.settings.options.budget;
        for (budget, given) in [method_work, method_memory, class_work].into_iter().zip(given) {
            *budget = given.map_or(*budget, u64::from);
        }
    }

    /// If a tool inlines, puts the `inputs` first among the places to copy from, and opens them all.
    pub fn open_callees(&mut self, inputs: &[PathBuf]) -> Result<(), Problem> {
        if self.tools().iter().any(|tool| tool.inlines()) {
            self.inline_from.retain(|path| !inputs.contains(path));
            self.inline_from.splice(..0, inputs.iter().cloned());
            self.callees = Some(Arc::new(ClassPath::open(&self.inline_from)?));
        }
        Ok(())
    }

    /// The flags with which another command gives the same verdict, for one tool or for all.
    pub fn flags(&self, tool: Option<Tool>) -> Vec<String> {
        let options = self.settings.options;
        let mut flags = Vec::new();
        let mut add = |flag: &str, value: String| flags.extend([flag.to_owned(), value]);
        self.config.iter().for_each(|path| add("--config", path_text(path).into()));
        if options.asm != AsmVersion::default() {
            add("--asm", options.asm.to_string());
        }
        let tools = tool.map_or_else(|| self.tools(), |tool| vec![tool]);
        let are_named = tool.is_some() || !self.settings.tools.is_empty();
        for tool in &tools {
            let asked = tool.stands_in_for().map(|version| format!("{}@{version}", tool.name()));
            add(if are_named { "--tool" } else { "--compiler" }, asked.unwrap_or(tool.to_string()));
        }
        if tools.iter().any(|tool| tool.inlines()) {
            self.inline_from.iter().for_each(|path| add("--inline-from", path_text(path).into()));
        }
        if tool.is_none() {
            let ToolFilter { include, exclude } = &self.tool_filter;
            include.iter().for_each(|it| add("--tool-include", it.to_string()));
            exclude.iter().for_each(|it| add("--tool-exclude", it.to_string()));
            self.cured.iter().for_each(|it| add("--cured", it.name().to_owned()));
        }
        let (own, usual) = (options.budget, Budget::default());
        for (flag, own, usual) in [
            ("--method-work", own.method_work, usual.method_work),
            ("--method-memory", own.method_memory, usual.method_memory),
            ("--class-work", own.class_work, usual.class_work),
        ] {
            if own != usual {
                add(flag, own.to_string());
            }
        }
        flags.extend(options.streaming.then(|| "--streaming".to_owned()));
        flags
    }

    /// Whether the finding is that of a tool which the build keeps from the class.
    pub fn is_skipped(&self, class: &str, finding: &Finding) -> bool {
        finding.verdict.as_ref().is_some_and(|it| !self.tool_filter.takes(it.tool, class))
    }

    /// Whether an `[[ignore]]` silences the finding. Each one that does is marked as used.
    pub fn ignores(&self, class: &str, finding: &Finding) -> bool {
        self.ignores.iter().filter(|ignore| ignore.silences(class, finding)).count() > 0
    }
}
