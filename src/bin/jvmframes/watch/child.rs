//! Runs the user's command with the agent, and otherwise as if `watch` were not there.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::process::{Command, ExitStatus};
use std::thread::sleep;
use std::time::Instant;

use super::Watcher;
use super::daemons::Daemons;
use super::signals::Signals;
use super::watcher::POLL;

/// Runs `command` to its end: watched, or plainly if the agent could not be set up.
pub fn run(command: &[OsString], mut watcher: Option<Watcher<'_>>) -> io::Result<ExitStatus> {
    let (program, arguments) = command.split_first().ok_or(ErrorKind::InvalidInput)?;
    // Windows by itself finds no `sbt.bat` or `mvn.cmd`.
    #[cfg(windows)]
    let program = which::which(program).map_or(program.clone(), OsString::from);
    let mut command = Command::new(program);
    command.args(arguments);
    if let Some(watcher) = &watcher {
        command.envs([watcher.session.variable()]);
    }

    let mut daemons = Daemons::find();
    let started = Instant::now();
    let mut child = command.spawn()?;
    // Only now, so that the command inherits the signals that were being ignored.
    let mut signals = Signals::catch()?;
    let status = loop {
        signals.pass_to(&child);
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if let Some(watcher) = &mut watcher {
            watcher.poll();
            daemons.newly_busy(false).iter().for_each(|message| watcher.say(message));
        }
        sleep(POLL);
    };

    let elapsed = started.elapsed();
    if let Some(watcher) = &mut watcher {
        watcher.poll_last_reports();
        daemons.newly_busy(true).iter().for_each(|message| watcher.say(message));
        if watcher.session.jvms() == 0 {
            watcher.say(
                "the command started no JVM, or none that reads JAVA_TOOL_OPTIONS. If it handed \
                 its work to a daemon, run `jvmframes watch --pid` with the daemon's process id",
            );
        } else {
            watcher.sum_up(elapsed, !daemons.any_was_busy);
        }
    }
    Ok(status)
}

/// The status with which a shell reports a command that could not be started.
pub fn status_for(error: &io::Error) -> i32 {
    if error.kind() == ErrorKind::NotFound { 127 } else { 126 }
}

/// Ends this process as the command ended: with its status, or by its signal.
pub fn exit_like(status: ExitStatus) -> ! {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        super::signals::die_by(signal);
    }
    std::process::exit(status.code().unwrap_or(1))
}
