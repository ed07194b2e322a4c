//! The console sends Ctrl-C to the command too, so `watch` only has to outlive it.

use std::io;
use std::process::Child;
use std::sync::Arc;
use std::time::Duration;

pub struct Signals;

impl Signals {
    pub fn catch() -> io::Result<Self> {
        signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default()).map(|_| Self)
    }

    pub fn wait(&mut self, _: &Child, time: Duration) {
        std::thread::sleep(time);
    }
}
