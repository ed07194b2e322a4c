//! Keeps `watch` alive until its command ends, and gives the command the signals meant for it.

use std::io;
use std::process::Child;

use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::emulate_default_handler;
use signal_hook::low_level::siginfo::Cause;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, Signal, System};

const PASSED_ON: [(i32, Signal); 6] = [
    (SIGHUP, Signal::Hangup),
    (SIGINT, Signal::Interrupt),
    (SIGQUIT, Signal::Quit),
    (SIGTERM, Signal::Term),
    (SIGUSR1, Signal::User1),
    (SIGUSR2, Signal::User2),
];

pub struct Signals(SignalsInfo<WithOrigin>);

impl Signals {
    pub fn catch() -> io::Result<Self> {
        SignalsInfo::new(PASSED_ON.map(|(number, _)| number)).map(Self)
    }

    pub fn pass_to(&mut self, child: &Child) {
        for origin in self.0.pending() {
            // The terminal sends Ctrl-C and Ctrl-\ to the command too, and twice would mean more.
            let is_key = [SIGINT, SIGQUIT].contains(&origin.signal)
                && !matches!(origin.cause, Cause::Sent(_));
            let signal = PASSED_ON.iter().find(|(number, _)| *number == origin.signal);
            if let Some(&(_, signal)) = signal.filter(|_| !is_key) {
                let (pid, mut system) = (Pid::from_u32(child.id()), System::new());
                let details = ProcessRefreshKind::nothing().without_tasks();
                system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, details);
                system.process(pid).and_then(|process| process.kill_with(signal));
            }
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
