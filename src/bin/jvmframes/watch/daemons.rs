//! The JVMs that build tools keep running from one build to the next.

use sysinfo::Process;

#[derive(Debug, Clone, Copy)]
pub struct Daemon {
    /// With its article.
    pub name: &'static str,
    /// Whether it compiles for several builds at once, so that its other clients are no part of ours.
    pub is_shared: bool,
}

/// What a daemon has on its command line, what it is called, and whether it is shared.
const DAEMONS: [(&str, &str, bool); 11] = [
    ("sbt-launch", "an sbt server", false),
    ("xsbt.boot.Boot", "an sbt server", false),
    ("GradleDaemon", "a Gradle daemon", false),
    ("GradleWorkerMain", "a Gradle worker", false),
    ("org.mvndaemon", "a Maven daemon", false),
    ("MillDaemonMain", "a Mill daemon", false),
    ("MillServerMain", "a Mill daemon", false),
    ("KotlinCompileDaemon", "a Kotlin daemon", true),
    ("bloop.Bloop", "a Bloop server", true),
    ("bloop.Server", "a Bloop server", true),
    ("nailgun.NGServer", "a Nailgun server", true),
];

/// The process must have been refreshed with its command line.
pub fn recognize(process: &Process) -> Option<Daemon> {
    let mentions = |marker: &str| {
        process.cmd().iter().any(|argument| argument.to_string_lossy().contains(marker))
    };
    let is_java = process.name().to_string_lossy().starts_with("java");
    let found = DAEMONS.iter().find(|(marker, ..)| is_java && mentions(marker));
    found.map(|&(_, name, is_shared)| Daemon { name, is_shared })
}
