//! What `watch -o` measured of a method that it saved.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Selected;
use crate::policy::Policy;
use crate::text::file::read_text;
use jvmframes::check::Status;
use jvmframes::diagnose::Concern;
use jvmframes::tools::Delay;
use jvmframes::{AsmVersion, Class, Engine, Options, Replayer};

/// The figures take a few hundred bytes, so a larger file is something else.
const MAX_BYTES: u64 = 1 << 20;
/// Besides the newest, one release for each order in which ASM has visited code and handlers.
const OLDER_RELEASES: [&str; 4] = ["9.11", "9.8", "9.7", "9.4"];

/// A part of the JSON file beside the class. `docs/watch.md` describes that file.
#[derive(Debug, Deserialize, Serialize)]
pub struct Observation {
    #[serde(skip_serializing)]
    class: Option<String>,
    #[serde(skip_serializing)]
    name: Option<String>,
    pub engine: String,
    interpreter: Option<String>,
    pub runs: u64,
    pub merges: u64,
    pub cpu_nanos: u64,
    /// Whether ASM was still at work, so that the figures are lower bounds.
    #[serde(default)]
    pub running: bool,
    #[serde(default)]
    pub cured: bool,
    pub not_cured: Option<String>,
    pub unsettled: Option<String>,
    pub failure: Option<String>,
}

impl Observation {
    /// `None` unless the method is one that `watch` has saved.
    pub(super) fn of(selected: &Selected) -> Option<Self> {
        let class =
            Some(selected.origin.file()).filter(|it| it.extension() == Some("class".as_ref()));
        let path = class?.with_extension("json");
        path.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_BYTES)?;
        let found: Self = serde_json::from_str(&read_text(&path).ok()?).ok()?;
        let record = &selected.record;
        let fits = |name: &Option<String>, own: &str| name.as_deref().is_none_or(|it| it == own);
        (fits(&found.class, &record.class) && fits(&found.name, &record.method)).then_some(found)
    }

    pub fn status(&self) -> Status {
        match self.time() {
            _ if self.failure.is_some() => Status::Fails,
            time if time >= Delay::STALL || self.unsettled.is_some() => Status::Stalls,
            _ => Status::Costly,
        }
    }

    pub(super) fn concern(&self) -> Concern<'static> {
        // Types that change for ever come from the tool's merges, so no smaller method would help.
        let remedy = "tell the tool's authors that its merges of types never settle on this method";
        match self.unsettled {
            Some(_) => Concern::Other { remedy },
            None => Concern::Measured { engine: self.replayed_engine(), time: self.time() },
        }
    }

    fn time(&self) -> Duration {
        Duration::from_nanos(self.cpu_nanos)
    }

    fn replayed_engine(&self) -> Engine {
        match &self.interpreter {
            _ if self.engine == "writer" => Engine::Writer,
            Some(name) if name.contains("SourceInterpreter") => Engine::SourceAnalyzer,
            _ => Engine::Analyzer,
        }
    }

    /// An older release that merges about as often as the tool did, if the policy's does far less.
    /// The agent cannot tell which release a tool has, and a method may be slow in old ones only.
    pub(super) fn likelier_release(
        &self,
        selected: &Selected,
        policy: &Policy,
    ) -> Option<AsmVersion> {
        let (options, class) = (policy.settings.options, Class::parse(&selected.bytes).ok()?);
        let merges = |report: &jvmframes::MethodReport| match self.replayed_engine() {
            Engine::Writer => Some(report.writer.as_ref().ok()?.merges),
            Engine::Analyzer => Some(report.analyzer.as_ref().ok()?.merges),
            _ => None,
        };
        let (seen, replayed) = (self.merges / self.runs.max(1), merges(&selected.report)?);
        if self.cured || options.asm != AsmVersion::default() || replayed >= seen / 2 {
            return None;
        }
        let distances = OLDER_RELEASES.iter().filter_map(|release| {
            let mut options: Options = options;
            options.asm = release.parse().ok()?;
            let found =
                Replayer::new(options).analyze_where(&class, |it| selected.record.is_of(it));
            let merges = merges(found.methods.first()?).filter(|&merges| merges >= seen / 2)?;
            Some((merges.abs_diff(seen), options.asm))
        });
        distances.min_by_key(|&(distance, _)| distance).map(|(_, asm)| asm)
    }
}
