//! Watches a JVM that is already running, and those that work for it.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::Instant;

use super::family::{Family, Origin};
use super::jvm::Jvm;
use super::watcher::POLL;
use super::{Watcher, attach};

/// Watches until the JVM ends or the user interrupts.
pub fn watch(mut jvm: Jvm, mut watcher: Watcher<'_>) -> Result<(), Box<dyn Error>> {
    let interrupted = Arc::new(AtomicBool::new(false));
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGHUP, Arc::clone(&interrupted))?;
    for &signal in signal_hook::consts::TERM_SIGNALS {
        signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
    }
    let started = Instant::now();
    attach::load_agent(&mut jvm, &watcher.session.address)?;
    let mut family = Family::of(jvm.pid.as_u32(), Origin::Attached);
    watcher.say(format_args!("watching process {}; Ctrl-C leaves it running", jvm.pid));
    while jvm.is_running() && !interrupted.load(Ordering::Relaxed) {
        watcher.poll();
        family.follow(&mut watcher);
        sleep(POLL);
    }
    let elapsed = started.elapsed();
    let coverage = family.finish(&mut watcher);
    watcher.sum_up(elapsed, coverage);
    Ok(())
}
