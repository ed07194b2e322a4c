//! Follows the processes that work for a build, and gets the agent into the JVMs that lack it.
//!
//! The family is the command, its descendants, the daemons to which any of them is connected, and so
//! on from those.

use std::collections::{BTreeMap, BTreeSet};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::daemons::{self, Daemon};
use super::findings::{COSTLY, Coverage};
use super::jvm::{self, Jvm};
use super::{Watcher, attach, connections, launch};

/// A look reads every process on the machine, so the looks grow further apart.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// A process is at work between two looks if it has a core for this part of the time.
const WORKING_SHARE: u32 = 20;
/// A JVM that has worked this long needs the agent. One that got it as an option has it by then.
const BUSY: Duration = Duration::from_millis(500);

/// How the first process came to be watched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// A command with the agent in its environment. A descendant without it is left alone, as it may
    /// have been kept from it on purpose.
    StartedWithAgent,
    StartedWithoutAgent,
    Attached,
}

enum State {
    Unwatched,
    Attaching(JoinHandle<Result<(), String>>),
    /// It has the agent, it is no JVM, or the user has been told that it is not watched.
    Settled,
}

/// Any process on the machine.
struct Tracked {
    start_time: u64,
    cpu_time: Duration,
    /// The CPU time that it has used at work since the watching began.
    work: Duration,
    daemon: Option<Daemon>,
    is_member: bool,
    /// Whether the agent is put into it, and into its descendants, if it is missing.
    takes_agent: bool,
    state: State,
}

impl Tracked {
    fn new(start_time: u64, cpu_time: Duration) -> Self {
        let (work, state) = (Duration::ZERO, State::Unwatched);
        let (is_member, takes_agent) = (false, false);
        Self { start_time, cpu_time, work, daemon: None, is_member, takes_agent, state }
    }

    fn name(&self, pid: Pid) -> String {
        format!("{} (process {pid})", self.daemon.map_or("a JVM", |daemon| daemon.name))
    }
}

pub struct Family {
    origin: Origin,
    system: System,
    processes: BTreeMap<Pid, Tracked>,
    last_look: Instant,
    pause: Duration,
    /// The work of all members, those that have ended too.
    work: Duration,
    has_missed_work: bool,
}

impl Family {
    pub fn of(first: u32, origin: Origin) -> Self {
        let mut system = System::new();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, cpu());
        let mut processes = BTreeMap::new();
        for (&pid, process) in system.processes() {
            let mut tracked = Tracked::new(process.start_time(), cpu_time(process));
            if pid.as_u32() == first {
                tracked.is_member = true;
                tracked.takes_agent = origin != Origin::StartedWithAgent;
                if origin == Origin::Attached {
                    tracked.state = State::Settled;
                }
            }
            processes.insert(pid, tracked);
        }
        let (last_look, pause, work) = (Instant::now(), FIRST_PAUSE, Duration::ZERO);
        let has_missed_work = origin == Origin::StartedWithoutAgent;
        Self { origin, system, processes, last_look, pause, work, has_missed_work }
    }

    /// Takes a look if it is time for one.
    pub fn follow(&mut self, watcher: &mut Watcher<'_>) {
        self.collect_attached(watcher, false);
        if self.last_look.elapsed() >= self.pause {
            self.pause = (self.pause * 5 / 4).min(LONGEST_PAUSE);
            self.look(watcher, false);
        }
    }

    /// Takes a last look, and tells how much of the family's work was watched.
    pub fn finish(mut self, watcher: &mut Watcher<'_>) -> Coverage {
        self.collect_attached(watcher, true);
        watcher.poll_last_reports();
        self.look(watcher, true);
        if self.has_missed_work {
            Coverage::Part
        } else if self.origin == Origin::Attached && self.work < BUSY {
            Coverage::Idle
        } else {
            Coverage::Whole
        }
    }

    fn look(&mut self, watcher: &mut Watcher<'_>, is_last: bool) {
        let working = self.measure();
        for pid in watcher.session.pids().map(Pid::from_u32) {
            // A JVM in a container knows itself by an id that is another process's here.
            if let Some(tracked) = self.processes.get_mut(&pid)
                && matches!(tracked.state, State::Unwatched)
                && self.system.process(pid).is_some_and(may_be_jvm)
            {
                (tracked.is_member, tracked.state) = (true, State::Settled);
            }
        }
        self.identify(&working.keys().copied().collect::<Vec<_>>());
        while self.add_descendants() | self.add_daemons(&working, watcher) {}

        let mut in_need = Vec::new();
        for (&pid, tracked) in self.processes.iter().filter(|(_, tracked)| tracked.is_member) {
            self.work += working.get(&pid).copied().unwrap_or_default();
            // The user may attach first, and start the build afterwards.
            let is_worker = self.origin == Origin::Attached && tracked.daemon.is_some() && !is_last;
            if matches!(tracked.state, State::Unwatched) && (tracked.work >= BUSY || is_worker) {
                in_need.push(pid);
            }
        }
        in_need.into_iter().for_each(|pid| self.take_in(pid, watcher, is_last));
    }

    /// The processes that have been at work since the last look, with the CPU time of each.
    fn measure(&mut self) -> BTreeMap<Pid, Duration> {
        self.system.refresh_processes_specifics(ProcessesToUpdate::All, true, cpu());
        let enough = self.last_look.elapsed() / WORKING_SHARE;
        self.last_look = Instant::now();
        let mut working = BTreeMap::new();
        self.processes.retain(|&pid, tracked| {
            let start_time = self.system.process(pid).map(Process::start_time);
            start_time == Some(tracked.start_time) || matches!(tracked.state, State::Attaching(_))
        });
        for (&pid, process) in self.system.processes() {
            let new = || Tracked::new(process.start_time(), Duration::ZERO);
            let tracked = self.processes.entry(pid).or_insert_with(new);
            let used = cpu_time(process).saturating_sub(tracked.cpu_time);
            tracked.cpu_time = cpu_time(process);
            if used > enough {
                tracked.work += used;
                working.insert(pid, used);
            }
        }
        working
    }

    /// Reads the command lines, which change when a script makes way for its JVM.
    fn identify(&mut self, pids: &[Pid]) {
        let details = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
        let details = details.with_exe(UpdateKind::Always);
        self.system.refresh_processes_specifics(ProcessesToUpdate::Some(pids), false, details);
        for pid in pids {
            if let Some(tracked) = self.processes.get_mut(pid) {
                tracked.daemon = self.system.process(*pid).and_then(daemons::recognize);
                tracked.takes_agent |= tracked.is_member && tracked.daemon.is_some();
            }
        }
    }

    /// Adds one generation, and tells whether there was one.
    fn add_descendants(&mut self) -> bool {
        let mut children = Vec::new();
        for (&pid, process) in self.system.processes() {
            let parent = process.parent().and_then(|parent| self.processes.get(&parent));
            // `watch` may have been started by the daemon that it watches.
            if let Some(parent) = parent.filter(|parent| parent.is_member)
                && pid.as_u32() != std::process::id()
                && let takes_agent = parent.takes_agent
                && let Some(child) = self.processes.get_mut(&pid).filter(|it| !it.is_member)
            {
                (child.is_member, child.takes_agent) = (true, takes_agent);
                children.push(pid);
            }
        }
        self.identify(&children);
        !children.is_empty()
    }

    /// Adds the daemons at work to which a member is connected, and tells whether there was one.
    fn add_daemons(
        &mut self,
        working: &BTreeMap<Pid, Duration>,
        watcher: &mut Watcher<'_>,
    ) -> bool {
        let is_client = |it: &Tracked| it.is_member && !it.daemon.is_some_and(|it| it.is_shared);
        let clients: BTreeSet<Pid> =
            self.processes.iter().filter(|(_, it)| is_client(it)).map(|(&pid, _)| pid).collect();
        let mut has_added = false;
        for (&pid, tracked) in &mut self.processes {
            if tracked.is_member || tracked.daemon.is_none() || !working.contains_key(&pid) {
                continue;
            }
            match connections::is_connected(pid, clients.iter().copied()) {
                Ok(true) => {
                    (tracked.is_member, tracked.takes_agent, has_added) = (true, true, true);
                }
                Err(_) if tracked.work >= BUSY && matches!(tracked.state, State::Unwatched) => {
                    (tracked.state, self.has_missed_work) = (State::Settled, true);
                    let (name, command) = (tracked.name(pid), watcher.attach_command(pid));
                    watcher.say(format_args!(
                        "{name} is at work, and is not watched. If it works for this build, run \
                         `{command}`"
                    ));
                }
                _ => {}
            }
        }
        has_added
    }

    fn take_in(&mut self, pid: Pid, watcher: &mut Watcher<'_>, is_last: bool) {
        let (Some(tracked), Some(process)) =
            (self.processes.get_mut(&pid), self.system.process(pid))
        else {
            return;
        };
        tracked.state = State::Settled;
        if !may_be_jvm(process) {
            return;
        }
        let command = watcher.attach_command(pid);
        if is_last {
            self.has_missed_work = true;
            let name = tracked.name(pid);
            return watcher.say(format_args!(
                "not watched: {name}: it was done too soon; run `{command}` before the build"
            ));
        }
        let reason = match Jvm::find(pid.as_u32()) {
            Err(reason) => reason,
            Ok(mut jvm) => match jvm.options.first_of(&launch::WRITES_ARCHIVE) {
                Some(option) => format!("an agent would spoil what it does for {option}"),
                None if !tracked.takes_agent
                    && jvm.options.first_of(&launch::READS_ARCHIVE).is_none() =>
                {
                    format!("it did not get the agent; to attach, run `{command}`")
                }
                None => {
                    let address = watcher.session.address.clone();
                    let attaching = thread::spawn(move || attach::load_agent(&mut jvm, &address));
                    tracked.state = State::Attaching(attaching);
                    return;
                }
            },
        };
        self.has_missed_work = true;
        watcher.say(format_args!("not watched: {}: {reason}", tracked.name(pid)));
    }

    fn collect_attached(&mut self, watcher: &mut Watcher<'_>, waits: bool) {
        for (&pid, tracked) in &mut self.processes {
            if !matches!(&tracked.state, State::Attaching(it) if waits || it.is_finished()) {
                continue;
            }
            let State::Attaching(attaching) = std::mem::replace(&mut tracked.state, State::Settled)
            else {
                continue;
            };
            let name = tracked.name(pid);
            match attaching.join().unwrap_or_else(|_| Err("attaching failed".to_owned())) {
                Ok(()) => {
                    let pids = ProcessesToUpdate::Some(&[pid]);
                    self.system.refresh_processes_specifics(pids, false, cpu());
                    let now = self.system.process(pid).map_or(tracked.cpu_time, cpu_time);
                    let unseen = tracked.work + now.saturating_sub(tracked.cpu_time);
                    self.has_missed_work |= unseen >= COSTLY;
                    watcher.say(format_args!("watching {name} from now on"));
                }
                Err(reason) => {
                    self.has_missed_work = true;
                    watcher.say(format_args!("not watched: {name}: {reason}"));
                }
            }
        }
    }
}

/// Only the name can be seen of another user's process.
fn may_be_jvm(process: &Process) -> bool {
    jvm::is_called_java(process) || jvm::is_jvm(process)
}

fn cpu() -> ProcessRefreshKind {
    ProcessRefreshKind::nothing().without_tasks().with_cpu()
}

fn cpu_time(process: &Process) -> Duration {
    Duration::from_millis(process.accumulated_cpu_time())
}
