//! Makes sure that a process is a JVM, and that attaching to it can do no harm.
//!
//! To attach, the JDK connects to the JVM's socket. If there is none it first sends SIGQUIT, which
//! ends any process that does not catch it.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant, UNIX_EPOCH};

use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
};

use super::options::Words;

/// Options that rule attaching out.
const DISABLING: [&str; 2] = ["-XX:+DisableAttachMechanism", "-XX:-EnableDynamicAgentLoading"];
/// Options with which a JVM leaves SIGQUIT alone.
const FEWER_SIGNALS: [&str; 2] = ["-Xrs", "-XX:+ReduceSignalUsage"];
/// A JVM sets up its signals within this time.
const STARTING: Duration = Duration::from_secs(3);
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);
/// SIGQUIT in the masks of `/proc/PID/status`.
const SIGQUIT_BIT: u64 = 1 << 2;
const HAS_PROC: bool = cfg!(target_os = "linux");

/// A process that is known to be a JVM of this user.
pub struct Jvm {
    pub(super) pid: Pid,
    pub(super) program: Option<PathBuf>,
    pub(super) options: Words,
    system: System,
    start_time: u64,
    /// When it can no longer be starting.
    started_by: Instant,
}

impl Jvm {
    pub fn find(pid: u32) -> Result<Self, String> {
        let (pid, own) = (Pid::from_u32(pid), Pid::from_u32(std::process::id()));
        if let Some(group) = status(pid, "Tgid").filter(|group| *group != pid.to_string()) {
            return Err(format!("{pid} is a thread of process {group}; use --pid {group}"));
        }
        let mut system = System::new();
        let always = UpdateKind::Always;
        let details = ProcessRefreshKind::nothing().without_tasks().with_user(always);
        let details = details.with_exe(always).with_cmd(always).with_environ(always);
        let details = details.with_cwd(always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid, own]), true, details);
        let process = system.process(pid).filter(|process| is_alive(process));
        let process = process.ok_or_else(|| format!("there is no process {pid}"))?;
        if process.user_id() != system.process(own).and_then(Process::user_id) {
            return Err(format!("process {pid} belongs to another user; run watch as that user"));
        }
        let started_by =
            Instant::now() + STARTING.saturating_sub(Duration::from_secs(process.run_time()));
        // The launcher is called `java` a moment before it is a JVM.
        while !is_jvm(process) && is_called_java(process) && Instant::now() < started_by {
            sleep(BETWEEN_LOOKS);
        }
        if !is_jvm(process) {
            let name = process.name().display();
            let unless = if HAS_PROC { "" } else { ", or hides that with -XX:-UsePerfData" };
            return Err(format!("process {pid} ({name}) is not a JVM{unless}"));
        }
        let folder = process.cwd().unwrap_or(Path::new(""));
        let options = Words::of_jvm(process.cmd(), process.environ(), folder);
        if let Some(option) = options.first_of(&DISABLING) {
            return Err(format!(
                "attaching is disabled in process {pid} by {option}; start it again under \
                 `jvmframes watch --`"
            ));
        }
        let (start_time, program) = (process.start_time(), process.exe().map(Path::to_owned));
        Ok(Self { pid, program, options, system, start_time, started_by })
    }

    pub(super) fn is_running(&mut self) -> bool {
        let details = ProcessRefreshKind::nothing().without_tasks();
        self.system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&[self.pid]),
            true,
            details,
        );
        let process = self.system.process(self.pid);
        process.is_some_and(|process| is_alive(process) && process.start_time() == self.start_time)
    }

    /// Succeeds once the JDK would send no signal, or one that the JVM catches.
    pub(super) fn await_safe_attaching(&mut self) -> Result<(), String> {
        let pid = self.pid;
        while self.is_running() {
            if cfg!(windows) || self.has_socket() || self.catches_sigquit() {
                return Ok(());
            }
            if Instant::now() >= self.started_by {
                return Err(format!(
                    "process {pid} has no socket for attaching, and the signal that asks for one \
                     could end it, as it does a JVM with -Xrs; start it again under \
                     `jvmframes watch --`"
                ));
            }
            sleep(BETWEEN_LOOKS);
        }
        Err(format!("process {pid} ended before watch could attach"))
    }

    /// JDKs differ in where they look for the socket of a JVM in a container, so it must be in each
    /// of those places.
    fn has_socket(&self) -> bool {
        let pid = self.pid;
        let mut places = vec![temporary_folder().join(format!(".java_pid{pid}"))];
        if let Some(ids) = status(pid, "NSpid") {
            let place = |id| PathBuf::from(format!("/proc/{pid}/root/tmp/.java_pid{id}"));
            places.extend(ids.split_whitespace().last().map(place));
        }
        places.iter().all(|place| place.exists())
    }

    fn catches_sigquit(&self) -> bool {
        if !HAS_PROC {
            // A JVM lists its options among its counters, also those from a file that is gone.
            let lists = |bytes: &[u8], option: &str| {
                let flag = option.trim_start_matches("-XX:");
                memchr::memmem::find(bytes, flag.as_bytes()).is_some()
            };
            let counters = counters(self.pid, self.start_time).and_then(|it| fs::read(it).ok());
            return Instant::now() >= self.started_by
                && self.options.first_of(&FEWER_SIGNALS).is_none()
                && counters.is_some_and(|bytes| !FEWER_SIGNALS.iter().any(|it| lists(&bytes, it)));
        }
        let mask = status(self.pid, "SigCgt").and_then(|mask| u64::from_str_radix(&mask, 16).ok());
        let tasks = fs::read_dir(format!("/proc/{}/task", self.pid)).into_iter().flatten();
        let names: Vec<_> =
            tasks.flatten().flat_map(|task| fs::read_to_string(task.path().join("comm"))).collect();
        // The handler may be that of a program which embeds the JVM. The JVM's own comes with a
        // thread, but some JVMs give their threads no names.
        let is_own = names.iter().any(|name| name.starts_with("Signal Dispatch"))
            || (Instant::now() >= self.started_by
                && self.options.first_of(&FEWER_SIGNALS).is_none()
                && !names.iter().any(|name| name.starts_with("VM Thread")));
        mask.is_some_and(|mask| mask & SIGQUIT_BIT != 0) && is_own
    }
}

fn is_alive(process: &Process) -> bool {
    !matches!(process.status(), ProcessStatus::Zombie | ProcessStatus::Dead)
}

pub(super) fn is_called_java(process: &Process) -> bool {
    let name = process.exe().and_then(Path::file_stem).unwrap_or(process.name());
    name == "java" || name == "javaw"
}

/// A name proves nothing, and will do only on Windows, where attaching sends no signal.
pub(super) fn is_jvm(process: &Process) -> bool {
    match fs::read(format!("/proc/{}/maps", process.pid())) {
        Ok(maps) => memchr::memmem::find(&maps, b"/libjvm.so").is_some(),
        Err(_) => {
            counters(process.pid(), process.start_time()).is_some()
                || (cfg!(windows) && is_called_java(process))
        }
    }
}

/// The file of counters that a JVM keeps under its process id, unless an earlier process left it.
fn counters(pid: Pid, start_time: u64) -> Option<PathBuf> {
    let is_fresh = |file: &PathBuf| {
        let written = || fs::metadata(file).ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok();
        written().is_some_and(|time| time.as_secs() >= start_time)
    };
    let folders = fs::read_dir(temporary_folder()).ok()?.flatten();
    folders
        .filter(|folder| folder.file_name().to_string_lossy().starts_with("hsperfdata_"))
        .map(|folder| folder.path().join(pid.to_string()))
        .find(is_fresh)
}

fn temporary_folder() -> PathBuf {
    if HAS_PROC { "/tmp".into() } else { env::temp_dir() }
}

/// A field of `/proc/PID/status`, where there is such a file.
fn status(pid: Pid, field: &str) -> Option<String> {
    let bytes = fs::read(format!("/proc/{pid}/status")).ok()?;
    let value = |line: &str| Some(line.strip_prefix(field)?.strip_prefix(':')?.trim().to_owned());
    String::from_utf8_lossy(&bytes).lines().find_map(value)
}
