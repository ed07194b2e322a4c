//! Follows a session: names methods as the agents report them, and sums up at the end.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::event::{Cost, Event, News};
use super::findings::{self, CostId, Coverage, Findings, MethodKey};
use super::lines::Lines;
use super::session::{JvmId, Session};
use super::sizes::Sizes;
use super::{Saver, observations, wording};
use crate::batch::{OVERSIZED_EXTENSION, Observed};
use crate::console::Console;
use crate::text::figures::counted;

/// How long to sleep between two looks at the session.
pub(super) const POLL: Duration = Duration::from_millis(100);
/// An agent reports its figures five times a second.
const LAST_REPORT: Duration = Duration::from_millis(450);
/// With a low threshold every method is named, which would bury the build's own output.
const MAX_NAMED: u64 = 100;
/// An optimizer can have hundreds of methods cured before any of them is slow.
const MAX_QUICK_CURES: u64 = 10;

/// The agent's copy of a method, with the extension under which it is saved.
type Code = (&'static str, io::Result<Vec<u8>>);

/// What the user has asked for.
pub struct Preferences {
    pub cures: bool,
    /// Whether rules give the verdict, which one that goes by the clock must not contradict.
    pub has_gate: bool,
    /// How many methods to list at the end.
    pub top: usize,
    pub saver: Option<Saver>,
    /// The options to repeat in a command that is suggested, each after a space.
    pub options: String,
}

pub struct Watcher<'a> {
    pub(super) session: Session,
    console: &'a mut Console,
    preferences: Preferences,
    findings: Findings,
    lines: Lines,
    sizes: Sizes,
    called_slow: BTreeSet<MethodKey>,
    named: u64,
    quick_cures: u64,
}

impl<'a> Watcher<'a> {
    pub fn new(session: Session, console: &'a mut Console, preferences: Preferences) -> Self {
        let (findings, lines, sizes, called_slow) = Default::default();
        Self {
            session,
            console,
            preferences,
            findings,
            lines,
            sizes,
            called_slow,
            named: 0,
            quick_cures: 0,
        }
    }

    /// The command that watches a running JVM as this one does.
    pub(super) fn attach_command(&self, pid: impl Display) -> String {
        format!("jvmframes watch{} --pid {pid}", self.preferences.options)
    }

    /// Our lines stand among the build's own, so each says where it comes from.
    pub(super) fn say(&mut self, text: impl Display) {
        self.console.remark(format_args!("jvmframes: {text}"));
    }

    pub(super) fn poll(&mut self) {
        self.read(false);
    }

    /// Waits for the figures of the JVMs that are still running, or were killed.
    pub(super) fn poll_last_reports(&mut self) {
        let start = Instant::now();
        self.read(true);
        while !self.session.all_have_ended() && start.elapsed() < LAST_REPORT {
            sleep(POLL / 2);
            self.poll();
        }
    }

    pub(super) fn sum_up(&mut self, elapsed: Duration, mut coverage: Coverage) {
        if self.session.has_lost_reports() {
            coverage = Coverage::Part;
            let home = self.session.folder().parent().unwrap_or(self.session.folder());
            self.say(format!(
                "some reports were lost; if {} is full or gone, name another folder with \
                 --agent-dir",
                home.display()
            ));
        } else if self.session.jvms() == 0 {
            if coverage == Coverage::Whole {
                self.say(format!(
                    "the command started no JVM that could be watched. If it handed its work to a \
                     daemon, run `{}`",
                    self.attach_command("PID")
                ));
            }
            return;
        } else if self.findings.is_empty() {
            let jvms = counted(self.session.jvms() as u64, "JVM", "JVMs");
            self.say(format_args!("ASM computed no frames in the {jvms} watched"));
        }
        if !self.findings.totals.is_empty() {
            self.say(wording::share(&self.findings, elapsed));
        }
        let mut methods = self.findings.ranked();
        methods.truncate(self.preferences.top);
        if !methods.is_empty() {
            wording::table(&methods).iter().for_each(|row| self.console.remark(row));
        }
        if let Some(saver) = self.preferences.saver.as_ref().filter(|saver| saver.count() > 0) {
            let methods = counted(saver.count(), "method is", "methods are");
            self.say(format!("{methods} saved in {}", saver.folder().display()));
        }
        for line in wording::verdict(&self.findings, elapsed, &self.preferences, coverage) {
            self.say(line);
        }
    }

    /// The figures for the rules.
    pub(super) fn observed(&self, coverage: Coverage) -> Observed {
        let has_missed = self.session.has_lost_reports()
            || self.session.jvms() == 0
            || self.findings.costs.values().any(|cost| cost.partial);
        observations::observed(&self.findings, coverage == Coverage::Whole && !has_missed)
    }

    fn read(&mut self, rereads_ended: bool) {
        for (jvm, event) in self.session.new_events(rereads_ended) {
            self.handle(jvm, event);
        }
    }

    fn handle(&mut self, jvm: JvmId, event: Event) {
        match event {
            Event::Method { id, news, copy, oversized, lines, awaits_source_map, cost } => {
                self.lines.add_method((jvm, id), lines, awaits_source_map);
                // All the methods of a class name the same file, which the first of them takes.
                let oversized = oversized.and_then(|name| self.session.take_file(&name).ok());
                oversized.iter().for_each(|copy| self.sizes.add(copy));
                let copy = copy.map(|name| ("class", self.session.take_file(&name)));
                let copy = copy.or(oversized.map(|bytes| (OVERSIZED_EXTENSION, Ok(bytes))));
                self.update((jvm, id), *cost, news, copy);
            }
            Event::SourceMap { class, text } => {
                let costs = self.findings.costs.iter();
                let of_class: Vec<_> = costs
                    .filter(|(id, cost)| id.0 == jvm && cost.class.as_ref() == Some(&class))
                    .map(|(&id, cost)| (id, cost.clone()))
                    .collect();
                self.lines.add_map(jvm, class, &text);
                of_class.into_iter().for_each(|(id, cost)| self.update(id, cost, None, None));
            }
            Event::Totals(totals) => {
                self.findings.totals.insert(jvm, totals);
            }
            Event::LeftAlone { class, reason } => {
                if self.findings.left_alone.insert(class.clone()) {
                    self.say(format_args!("left alone: {class}: {reason}"));
                }
            }
            Event::PoolIsFull { class, constants, description } => {
                if self.findings.full_pools.insert(class, constants).is_none() {
                    self.say(format_args!("failed: {description}"));
                }
            }
            Event::RefusedWithoutAsm { compiler } => {
                if self.findings.refusing_compilers.insert(compiler.clone()) {
                    self.say(wording::refused_without_asm(&compiler));
                }
            }
            Event::Ended => {}
        }
    }

    fn update(&mut self, id: CostId, mut cost: Cost, news: Option<News>, copy: Option<Code>) {
        self.lines.correct(id, &mut cost);
        self.sizes.correct(&mut cost);
        self.findings.costs.insert(id, cost.clone());
        if let Some(news) = news {
            self.name(news, &cost);
        }
        if let Err(error) = self.save(id, &cost, news.is_some(), copy) {
            self.say(format_args!("cannot save a method: {error}"));
        }
    }

    fn name(&mut self, news: News, cost: &Cost) {
        if news == News::Slow && !self.called_slow.insert(findings::key(cost)) {
            return;
        }
        if news == News::Cured && !self.called_slow.contains(&findings::key(cost)) {
            self.quick_cures += 1;
            if self.quick_cures == MAX_QUICK_CURES + 1 {
                self.say("further methods that are cured before they are slow are only counted");
            }
            if self.quick_cures > MAX_QUICK_CURES {
                return;
            }
        }
        self.named += 1;
        if cost.code_length.is_some() && matches!(news, News::Failed | News::Split) {
            let lines = self.sizes.largest_lines(cost);
            wording::too_large(cost, &lines).into_iter().for_each(|line| self.say(line));
        } else if self.named <= MAX_NAMED
            || matches!(news, News::Failed | News::Unsettled | News::Widened)
        {
            self.say(wording::news(news, cost, &self.findings));
        } else if self.named == MAX_NAMED + 1 {
            self.say("further methods are left to the list at the end");
        }
    }

    fn save(
        &mut self,
        id: CostId,
        cost: &Cost,
        is_named: bool,
        copy: Option<Code>,
    ) -> io::Result<()> {
        let saver = self.preferences.saver.as_mut();
        let Some(saver) = saver.filter(|saver| is_named || saver.has(id)) else {
            return Ok(());
        };
        saver.save_figures(id, cost)?;
        if let Some((extension, bytes)) = copy {
            let path = saver.save_code(id, extension, &bytes?)?;
            if saver.count() <= MAX_NAMED {
                self.say(format_args!("saved: {}", path.display()));
            }
        }
        Ok(())
    }
}
