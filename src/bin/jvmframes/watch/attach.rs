//! Loads the agent into a JVM that is already running, and follows it.

use std::env;
use std::error::Error;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant, UNIX_EPOCH};

use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
};

use super::Watcher;
use super::watcher::POLL;

/// The variables from which a JVM takes options.
const OPTION_VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];
/// Options that rule attaching out.
const OBSTACLES: [&str; 2] = ["-XX:+DisableAttachMechanism", "-XX:-EnableDynamicAgentLoading"];
/// Attaching sends a signal, which would kill a JVM that has not yet set up its handler.
const STARTING_SECONDS: u64 = 3;
/// The status of `jvmframes.agent.Attach` when the JVM would not have the agent.
const REFUSED: i32 = 3;

/// A process that is known to be a JVM of this user.
pub struct Jvm {
    system: System,
    pid: Pid,
    start_time: u64,
    age_seconds: u64,
    program: Option<PathBuf>,
}

impl Jvm {
    pub fn find(pid: u32) -> Result<Self, String> {
        let (pid, own) = (Pid::from_u32(pid), Pid::from_u32(std::process::id()));
        let mut system = System::new();
        let always = UpdateKind::Always;
        let details = ProcessRefreshKind::nothing().without_tasks().with_user(always);
        let details = details.with_exe(always).with_cmd(always).with_environ(always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid, own]), true, details);
        let process = system.process(pid).filter(|process| is_alive(process));
        let process = process.ok_or_else(|| format!("there is no process {pid}"))?;
        if process.user_id() != system.process(own).and_then(Process::user_id) {
            return Err(format!("process {pid} belongs to another user; run watch as that user"));
        }
        if !is_jvm(process) {
            return Err(format!("process {pid} ({}) is not a JVM", process.name().display()));
        }
        if let Some(option) = OBSTACLES.iter().find(|option| has_option(process, option)) {
            return Err(format!(
                "attaching is disabled in process {pid} by {option}; start it again under \
                 `jvmframes watch --`"
            ));
        }
        let (start_time, age_seconds) = (process.start_time(), process.run_time());
        let program = process.exe().map(Path::to_owned);
        Ok(Self { system, pid, start_time, age_seconds, program })
    }

    /// Watches until the JVM ends or the user interrupts.
    pub fn watch(mut self, mut watcher: Watcher<'_>) -> Result<(), Box<dyn Error>> {
        let interrupted = Arc::new(AtomicBool::new(false));
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGHUP, Arc::clone(&interrupted))?;
        for &signal in signal_hook::consts::TERM_SIGNALS {
            signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
        }
        sleep(Duration::from_secs(STARTING_SECONDS.saturating_sub(self.age_seconds)));
        let started = Instant::now();
        self.load_agent(&mut watcher)?;
        watcher.say(format_args!("watching process {}; Ctrl-C leaves it running", self.pid));
        while self.is_running() && !interrupted.load(Ordering::Relaxed) {
            watcher.poll();
            sleep(POLL);
        }
        let elapsed = started.elapsed();
        watcher.poll_last_reports();
        watcher.sum_up(elapsed, true);
        Ok(())
    }

    fn is_running(&mut self) -> bool {
        let details = ProcessRefreshKind::nothing().without_tasks();
        self.system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&[self.pid]),
            true,
            details,
        );
        let process = self.system.process(self.pid);
        process.is_some_and(|process| is_alive(process) && process.start_time() == self.start_time)
    }

    /// The JVM's own `java` comes first, as JDKs of different releases misread each other's replies.
    fn load_agent(&mut self, watcher: &mut Watcher<'_>) -> Result<(), String> {
        let pid = self.pid;
        let own = self.program.as_ref().map(|program| program.with_file_name("java"));
        let home = env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin").join("java"));
        for java in own.into_iter().chain(home).chain([PathBuf::from("java")]) {
            if !self.is_running() {
                return Err(format!("process {pid} ended before watch could attach"));
            }
            let Ok(output) = self.attach_command(&java, watcher).output() else { continue };
            if watcher.session.jvms() > 0 {
                return Ok(());
            }
            let reply = String::from_utf8_lossy(&output.stdout);
            match output.status.code() {
                Some(0) => return Err(format!("the agent did not start in process {pid}")),
                Some(REFUSED) if reply.contains("does not support the attach mechanism") => {
                    return Err(format!("attaching is disabled in process {pid}"));
                }
                Some(REFUSED) => {
                    return Err(format!("cannot attach to process {pid}: {}", reply.trim()));
                }
                _ => {}
            }
        }
        Err("attaching needs a JDK, and none was found; set JAVA_HOME to one".to_owned())
    }

    fn attach_command(&self, java: &Path, watcher: &Watcher<'_>) -> Command {
        let session = &watcher.session;
        // JDK 8 keeps the classes for attaching in `lib/tools.jar`, and a `java` in `jre/bin`.
        let mut class_path = OsString::from(&session.jar);
        for home in java.ancestors().skip(2).take(2) {
            class_path.push(if cfg!(windows) { ";" } else { ":" });
            class_path.push(home.join("lib").join("tools.jar"));
        }
        let mut command = Command::new(java);
        command.args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp"]).arg(class_path);
        command.args(["jvmframes.agent.Attach", &self.pid.to_string()]);
        command.arg(&session.jar).arg(session.folder());
        for variable in OPTION_VARIABLES {
            command.env_remove(variable);
        }
        command
    }
}

fn is_alive(process: &Process) -> bool {
    !matches!(process.status(), ProcessStatus::Zombie | ProcessStatus::Dead)
}

/// It must be certain, as the signal for attaching ends most other programs. A launcher with
/// another name is known by the file of counters that each JVM keeps under its process id.
fn is_jvm(process: &Process) -> bool {
    let name = process.exe().and_then(Path::file_stem).unwrap_or(process.name());
    let temporary = if cfg!(target_os = "linux") { "/tmp".into() } else { env::temp_dir() };
    let has_counters = |folder: fs::DirEntry| {
        let file = folder.path().join(process.pid().to_string());
        let written = || fs::metadata(file).ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok();
        folder.file_name().to_string_lossy().starts_with("hsperfdata_")
            && written().is_some_and(|time| time.as_secs() >= process.start_time())
    };
    name == "java"
        || name == "javaw"
        || fs::read_dir(temporary).into_iter().flatten().flatten().any(has_counters)
}

fn has_option(process: &Process, option: &str) -> bool {
    let is_in_variable = |entry: &OsString| {
        entry.to_string_lossy().split_once('=').is_some_and(|(name, options)| {
            OPTION_VARIABLES.contains(&name)
                && options.split_whitespace().any(|word| word == option)
        })
    };
    process.cmd().iter().any(|argument| argument == option)
        || process.environ().iter().any(is_in_variable)
}
