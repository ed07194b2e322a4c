//! Follows a session: names methods as the agents report them, and sums up at the end.

use std::fmt::Display;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::event::{Cost, Event, News};
use super::findings::{CostId, Findings};
use super::session::{JvmId, Session};
use super::{Saver, wording};
use crate::console::Console;
use crate::text::figures::counted;

/// How long to sleep between two looks at the session.
pub(super) const POLL: Duration = Duration::from_millis(20);
/// An agent reports its figures five times a second.
const LAST_REPORT: Duration = Duration::from_millis(450);
/// With a low threshold every method is named, which would bury the build's own output.
const MAX_NAMED: u64 = 100;

pub struct Watcher<'a> {
    pub(super) session: Session,
    console: &'a mut Console,
    saver: Option<Saver>,
    findings: Findings,
    cures: bool,
    top: usize,
    named: u64,
}

impl<'a> Watcher<'a> {
    pub fn new(
        session: Session,
        console: &'a mut Console,
        saver: Option<Saver>,
        cures: bool,
        top: usize,
    ) -> Self {
        Self { session, console, saver, findings: Findings::default(), cures, top, named: 0 }
    }

    /// Our lines stand among the build's own, so each says where it comes from.
    pub(super) fn say(&mut self, text: impl Display) {
        self.console.remark(format_args!("jvmframes: {text}"));
    }

    pub(super) fn poll(&mut self) {
        for (jvm, event) in self.session.new_events() {
            self.handle(jvm, event);
        }
    }

    /// Waits for the figures of the JVMs that are still running, or were killed.
    pub(super) fn poll_last_reports(&mut self) {
        let start = Instant::now();
        self.poll();
        while self.findings.ended.len() < self.session.jvms() && start.elapsed() < LAST_REPORT {
            sleep(POLL);
            self.poll();
        }
    }

    pub(super) fn saw_asm(&self) -> bool {
        !self.findings.totals.is_empty() || !self.findings.costs.is_empty()
    }

    pub(super) fn sum_up(&mut self, elapsed: Duration, saw_everything: bool) {
        if self.saw_asm() {
            self.say(wording::share(&self.findings, elapsed));
        } else {
            let jvms = counted(self.session.jvms() as u64, "JVM", "JVMs");
            self.say(format_args!("ASM computed no frames in the {jvms} watched"));
        }
        let mut costs = self.findings.ranked();
        costs.truncate(self.top);
        if !costs.is_empty() {
            wording::table(&costs).iter().for_each(|row| self.console.remark(row));
        }
        if let Some(saver) = self.saver.as_ref().filter(|saver| saver.count() > 0) {
            let methods = counted(saver.count(), "method is", "methods are");
            self.say(format!("{methods} saved in {}", saver.folder().display()));
        }
        self.say(wording::verdict(&self.findings, elapsed, self.cures, saw_everything));
    }

    fn handle(&mut self, jvm: JvmId, event: Event) {
        match event {
            Event::Method { id, news, copy, cost } => {
                if let Some(news) = news {
                    self.name(news, &cost);
                }
                if let Err(error) = self.save((jvm, id), &cost, news.is_some(), copy.as_deref()) {
                    self.say(format_args!("cannot save a method: {error}"));
                }
                self.findings.costs.insert((jvm, id), *cost);
            }
            Event::Totals(totals) => {
                self.findings.totals.insert(jvm, totals);
            }
            Event::LeftAlone { class, reason } => {
                if self.findings.left_alone.insert(class.clone()) {
                    self.say(format_args!("left alone: {class}: {reason}"));
                }
            }
            Event::Ended => {
                self.findings.ended.insert(jvm);
            }
        }
    }

    fn name(&mut self, news: News, cost: &Cost) {
        self.named += 1;
        if self.named <= MAX_NAMED || matches!(news, News::Failed | News::Unsettled) {
            self.say(wording::news(news, cost));
        } else if self.named == MAX_NAMED + 1 {
            self.say("further methods are left to the list at the end");
        }
    }

    fn save(
        &mut self,
        id: CostId,
        cost: &Cost,
        is_named: bool,
        copy: Option<&str>,
    ) -> std::io::Result<()> {
        let Some(saver) = self.saver.as_mut().filter(|saver| is_named || saver.has(id)) else {
            return Ok(());
        };
        saver.save_figures(id, cost)?;
        if let Some(copy) = copy.and_then(|name| Path::new(name).file_name()) {
            let path = saver.save_class(id, &self.session.folder().join(copy))?;
            if self.named <= MAX_NAMED {
                self.say(format_args!("saved: {}", path.display()));
            }
        }
        Ok(())
    }
}
