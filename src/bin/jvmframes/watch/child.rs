//! Runs the user's command with the agent, and otherwise as if `watch` were not there.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::process::{Command, ExitStatus};
use std::time::Instant;

use super::family::{Family, Origin};
use super::signals::Signals;
use super::watcher::POLL;
use super::{Watcher, launch};
use crate::batch::Observed;

/// Runs `command` to its end: watched, or plainly if the agent could not be set up.
pub fn run(
    command: &[OsString],
    mut watcher: Option<Watcher<'_>>,
) -> io::Result<(ExitStatus, Option<Observed>)> {
    let (program, arguments) = command.split_first().ok_or(ErrorKind::InvalidInput)?;
    let obstacle = watcher.as_ref().and_then(|_| launch::obstacle(command));
    // Windows by itself finds no `sbt.bat` or `mvn.cmd`.
    #[cfg(windows)]
    let program = which::which(program).map_or(program.clone(), OsString::from);
    let mut command = Command::new(program);
    command.args(arguments);
    let mut origin = Origin::StartedWithAgent;
    if let Some(watcher) = &mut watcher {
        if let Some(obstacle) = obstacle {
            origin = Origin::StartedWithoutAgent;
            watcher.say(format_args!(
                "{obstacle}, so the command starts without it; watch attaches to its JVMs where it \
                 can"
            ));
        } else {
            command.envs([watcher.session.variable()]);
        }
    }

    let started = Instant::now();
    let mut child = command.spawn()?;
    // Only now, so that the command inherits the signals that were being ignored, and the limit on
    // open files, which the look at other processes raises.
    let mut signals = Signals::catch()?;
    let mut watching = watcher.map(|watcher| (watcher, Family::of(child.id(), origin)));
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if let Some((watcher, family)) = &mut watching {
            watcher.poll();
            family.follow(watcher);
        }
        signals.wait(&child, POLL);
    };

    let elapsed = started.elapsed();
    let observed = watching.map(|(mut watcher, family)| {
        let coverage = family.finish(&mut watcher);
        watcher.sum_up(elapsed, coverage);
        watcher.observed(coverage)
    });
    Ok((status, observed))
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
