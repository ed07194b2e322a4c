//! Keeps `watch` alive until its command ends, and gives the command the signals meant for it.

use std::io;
use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::emulate_default_handler;
use signal_hook::low_level::siginfo::{Cause, Origin};

const PASSED_ON: [i32; 6] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];

pub struct Signals(Receiver<Origin>);

impl Signals {
    pub fn catch() -> io::Result<Self> {
        let mut caught = SignalsInfo::<WithOrigin>::new(PASSED_ON.iter().chain(&[SIGCHLD]))?;
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new()
            .spawn(move || caught.forever().try_for_each(|it| sender.send(it)))?;
        Ok(Self(receiver))
    }

    /// Waits until the time is up or the child may have ended, and passes a signal on to it.
    pub fn wait(&mut self, child: &Child, time: Duration) {
        let Ok(origin) = self.0.recv_timeout(time) else { return };
        // The terminal sends Ctrl-C and Ctrl-\ to the command too, and twice would mean more.
        let is_key =
            [SIGINT, SIGQUIT].contains(&origin.signal) && !matches!(origin.cause, Cause::Sent(_));
        if let Some(signal) = Signal::from_named_raw(origin.signal)
            && PASSED_ON.contains(&origin.signal)
            && !is_key
        {
            let _ = kill_process(Pid::from_child(child), signal);
        }
    }
}

/// A signal that leaves a core file only sets the status, so as not to replace the command's.
pub fn die_by(signal: i32) -> ! {
    if [SIGHUP, SIGINT, SIGKILL, SIGTERM].contains(&signal) {
        let _ = emulate_default_handler(signal);
    }
    std::process::exit(128 + signal)
}
