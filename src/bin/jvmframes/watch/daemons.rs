//! Notices a build daemon that was running before the command, and so has no agent, at work.

use std::time::{Duration, Instant};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

/// What a daemon has on its command line, and what it is called.
const DAEMONS: [(&str, &str); 9] = [
    ("sbt-launch", "an sbt server"),
    ("xsbt.boot.Boot", "an sbt server"),
    ("GradleDaemon", "a Gradle daemon"),
    ("KotlinCompileDaemon", "a Kotlin daemon"),
    ("org.mvndaemon", "a Maven daemon"),
    ("bloop.BloopServer", "a Bloop server"),
    ("bloop.Server", "a Bloop server"),
    ("MillDaemonMain", "a Mill daemon"),
    ("MillServerMain", "a Mill daemon"),
];
const BETWEEN_LOOKS: Duration = Duration::from_secs(1);
/// A daemon is at work if it uses this much CPU time, and more than an idle one would meanwhile.
const BUSY: Duration = Duration::from_millis(500);
const IDLE_SHARE: u32 = 50;

struct Daemon {
    pid: Pid,
    kind: &'static str,
    cpu_millis_at_start: u64,
}

pub struct Daemons {
    system: System,
    idle: Vec<Daemon>,
    started: Instant,
    last_look: Instant,
    pub any_was_busy: bool,
}

impl Daemons {
    /// Those of this user that are running now.
    pub fn find() -> Self {
        let mut system = System::new();
        let details = cpu().with_cmd(UpdateKind::Always).with_user(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        let user = system.process(Pid::from_u32(std::process::id())).and_then(Process::user_id);
        let daemon = |(&pid, process): (&Pid, &Process)| {
            let kind = kind(process).filter(|_| process.user_id() == user)?;
            Some(Daemon { pid, kind, cpu_millis_at_start: process.accumulated_cpu_time() })
        };
        let idle = system.processes().iter().filter_map(daemon).collect();
        let now = Instant::now();
        Self { system, idle, started: now, last_look: now, any_was_busy: false }
    }

    /// A message for each daemon that has set to work since the last look.
    pub fn newly_busy(&mut self, is_last_look: bool) -> Vec<String> {
        if self.idle.is_empty() || (!is_last_look && self.last_look.elapsed() < BETWEEN_LOOKS) {
            return Vec::new();
        }
        self.last_look = Instant::now();
        let pids: Vec<_> = self.idle.iter().map(|daemon| daemon.pid).collect();
        self.system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, cpu());
        let enough = BUSY.max(self.started.elapsed() / IDLE_SHARE);
        let is_busy = |daemon: &mut Daemon| {
            let millis = self.system.process(daemon.pid).map_or(0, Process::accumulated_cpu_time);
            Duration::from_millis(millis.saturating_sub(daemon.cpu_millis_at_start)) >= enough
        };
        let message = |Daemon { pid, kind, .. }| {
            format!(
                "{kind} that was already running is at work, and is not watched. If the command \
                 handed its work to it, run `jvmframes watch --pid {pid}`"
            )
        };
        let messages: Vec<_> = self.idle.extract_if(.., is_busy).map(message).collect();
        self.any_was_busy |= !messages.is_empty();
        messages
    }
}

fn cpu() -> ProcessRefreshKind {
    ProcessRefreshKind::nothing().without_tasks().with_cpu()
}

fn kind(process: &Process) -> Option<&'static str> {
    let mentions = |marker: &str| {
        process.cmd().iter().any(|argument| argument.to_string_lossy().contains(marker))
    };
    let is_java = process.name().to_string_lossy().starts_with("java");
    DAEMONS.iter().find(|(marker, _)| is_java && mentions(marker)).map(|(_, kind)| *kind)
}
