//! The folder that one run of `watch` shares with the agents in its JVMs.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::{TempDir, TempPath};

use super::event::Event;
use super::{folders, jar};

/// Enough that no ordinary method is touched, and few enough that a costly one loses little time.
pub const DEFAULT_CURE_AFTER: u64 = 10_000;

/// What the agent is to do.
pub struct Settings {
    /// The merges after which a run is cured.
    pub cure_after: Option<u64>,
    pub name_after: Duration,
    pub save: bool,
    /// If what each merge goes through is to be counted, the cost from which a method must be reported.
    pub tally_from: Option<u64>,
}

/// How a session's folder is called. The agent knows its argument by that.
const PREFIX: &str = "watch-";
const SETTINGS: &str = "settings";
/// The file that `watch` holds for as long as it lives.
const LOCK: &str = "lock";
/// An agent deletes this file if it cannot write a report, as that takes no room on a full disk.
const NOTHING_LOST: &str = "nothing-lost";

/// The paths as a JVM is given them.
#[derive(Clone)]
pub struct Address {
    pub jar: PathBuf,
    pub folder: PathBuf,
    /// This program, which the agent runs to patch ASM.
    patcher: PathBuf,
}

impl Address {
    /// The variable that loads the agent, and the option to put in it.
    fn option(&self) -> (&'static str, String) {
        let option = format!("-javaagent:{}={}", self.jar.display(), self.folder.display());
        let quoted = quote(&option);
        // sbt's script copies `JAVA_TOOL_OPTIONS` to the command line, and knows no quotes.
        (if quoted == option { "JAVA_TOOL_OPTIONS" } else { "_JAVA_OPTIONS" }, quoted)
    }

    /// Each JVM begins a log as it loads the agent, and names it `PID-NUMBER.log`.
    pub fn logs(&self) -> BTreeSet<PathBuf> {
        entries(&self.folder).filter(|path| path.extension() == Some("log".as_ref())).collect()
    }
}

/// The process that writes a log. It is 0 if the JVM could not tell.
pub fn writer_of(log: &Path) -> u32 {
    let pid = || log.file_name()?.to_str()?.split_once('-')?.0.parse().ok();
    pid().unwrap_or(0)
}

/// A JVM that has reported, in the order of their first reports.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct JvmId(pub usize);

struct Log {
    jvm: JvmId,
    read_up_to: u64,
    has_ended: bool,
}

/// Dropping it removes the folder, which tells the agents that are still running to stop.
pub struct Session {
    pub address: Address,
    logs: BTreeMap<PathBuf, Log>,
    has_misread: bool,
    _links: Vec<TempPath>,
    _lock: File,
    folder: TempDir,
}

impl Session {
    /// `home` is where the session's folder goes, by default in the user's folder for program data.
    pub fn start(home: Option<&Path>, settings: &Settings) -> Result<Self, String> {
        let home = home
            .map(Path::to_owned)
            .or_else(|| Some(dirs::data_local_dir()?.join("jvmframes")))
            .ok_or("there is no home folder for the agent's files; name one with --agent-dir")?;
        Self::start_in(&home, settings).map_err(|error| {
            format!(
                "cannot keep the agent's files in {}: {error}; name another folder with --agent-dir",
                home.display()
            )
        })
    }

    fn start_in(home: &Path, settings: &Settings) -> Result<Self, Box<dyn Error>> {
        let home = std::path::absolute(home)?;
        folders::create_private(&home)?;
        remove_abandoned(&home);
        let folder = folders::private_temporary(&home, PREFIX)?;
        File::create(folder.path().join(NOTHING_LOST))?;
        File::create(folder.path().join(LOCK))?;
        let lock = folders::hold(&folder.path().join(LOCK))?;

        let patcher = std::env::current_exe()?;
        let (address, links) = match public_address(folder.path(), &patcher) {
            Ok(linked) => linked,
            Err(_) => (private_address(&home, folder.path(), patcher)?, Vec::new()),
        };
        fs::write(folder.path().join(SETTINGS), settings_text(settings, &address))?;
        let logs = BTreeMap::new();
        Ok(Self { address, logs, has_misread: false, _links: links, _lock: lock, folder })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Reads a file that an agent has left in the folder, and removes it.
    pub fn take_file(&self, name: &str) -> io::Result<Vec<u8>> {
        let path = self.folder().join(Path::new(name).file_name().unwrap_or_default());
        let bytes = fs::read(&path)?;
        fs::remove_file(path).map(|()| bytes)
    }

    /// The variable that loads the agent, and its value: the user's options, and then ours.
    pub fn variable(&self) -> (&'static str, OsString) {
        let (name, option) = self.address.option();
        let mut options = std::env::var_os(name).unwrap_or_default();
        if !options.is_empty() {
            options.push(" ");
        }
        options.push(option);
        (name, options)
    }

    /// How many JVMs had loaded the agent at the last call of [`Self::new_events`].
    pub fn jvms(&self) -> usize {
        self.logs.len()
    }

    /// The processes among them that are still running, and know their id.
    pub fn pids(&self) -> impl Iterator<Item = u32> {
        let running = self.logs.iter().filter(|(_, log)| !log.has_ended);
        running.map(|(path, _)| writer_of(path)).filter(|&pid| pid != 0)
    }

    pub fn has_lost_reports(&self) -> bool {
        self.has_misread || !self.folder().join(NOTHING_LOST).exists()
    }

    /// The events since the last call. A build can start thousands of JVMs, so those that have ended
    /// are read only on request, for what their shutdown hooks may have added.
    pub fn new_events(&mut self, rereads_ended: bool) -> Vec<(JvmId, Event)> {
        for path in self.address.logs() {
            let jvm = JvmId(self.logs.len());
            self.logs.entry(path).or_insert(Log { jvm, read_up_to: 0, has_ended: false });
        }
        let mut events = Vec::new();
        for (path, log) in self.logs.iter_mut().filter(|(_, log)| rereads_ended || !log.has_ended) {
            let bytes = read_from(path, log.read_up_to);
            self.has_misread |= bytes.is_err();
            // The agent may be in the middle of the last line.
            let bytes = bytes.unwrap_or_default();
            let lines = bytes.split_inclusive(|&byte| byte == b'\n');
            for line in lines.filter(|line| line.ends_with(b"\n")) {
                log.read_up_to += line.len() as u64;
                match serde_json::from_slice(line) {
                    Ok(Event::Ended) => log.has_ended = true,
                    Ok(event) => events.push((log.jvm, event)),
                    Err(_) => self.has_misread = true,
                }
            }
        }
        events
    }

    /// Whether every JVM has given its last report.
    pub fn all_have_ended(&self) -> bool {
        self.logs.values().all(|log| log.has_ended)
    }
}

/// The jar is in the public folder, as a JVM that cannot read its agent does not start. Links there
/// lead to the rest, as a JVM can name no file with a letter that its locale lacks.
fn public_address(
    folder: &Path,
    patcher: &Path,
) -> Result<(Address, Vec<TempPath>), Box<dyn Error>> {
    let public = folders::public()?;
    for link in sessions_in(&public).filter(|link| !link.with_extension("").exists()) {
        let _ = fs::remove_file(link);
    }
    let link = public.join(folder.file_name().unwrap_or_default());
    let jar = jar::install(&public)?;
    let address = Address { jar, patcher: link.with_extension("patcher"), folder: link };
    let mut links = Vec::new();
    for (target, link) in [(folder, &address.folder), (patcher, &address.patcher)] {
        folders::symlink(target, link)?;
        links.push(TempPath::try_from_path(link)?);
    }
    Ok((address, links))
}

fn private_address(
    home: &Path,
    folder: &Path,
    patcher: PathBuf,
) -> Result<Address, Box<dyn Error>> {
    if home.to_str().ok_or("the path is not valid Unicode")?.contains('=') {
        return Err("the JVM takes no agent whose path has a `=`".into());
    }
    Ok(Address { jar: jar::install(home)?, folder: folder.to_owned(), patcher })
}

fn settings_text(settings: &Settings, address: &Address) -> String {
    let (variable, option) = address.option();
    let mut text = format!(
        "patcher={}\nvariable={variable}\noption={option}\nnameAfter={}\nsave={}\n",
        address.patcher.display(),
        settings.name_after.as_nanos().min(i64::MAX as u128),
        settings.save
    );
    for (key, number) in [("cureAfter", settings.cure_after), ("tallyFrom", settings.tally_from)] {
        // To the agent, the highest number stands for none.
        text.extend(number.map(|it| format!("{key}={}\n", it.min(i64::MAX as u64 - 1))));
    }
    text
}

/// Removes the folder of each `watch` that was killed. The settings are written once the lock is
/// held, and tell our folders from the user's own.
fn remove_abandoned(home: &Path) {
    for folder in sessions_in(home) {
        if fs::read(folder.join(SETTINGS)).is_ok_and(|text| text.starts_with(b"patcher="))
            && folders::hold(&folder.join(LOCK)).is_ok()
        {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

fn sessions_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_session = |name: &OsStr| name.as_encoded_bytes().starts_with(PREFIX.as_bytes());
    entries(folder).filter(move |path| path.file_name().is_some_and(is_session))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn read_from(path: &Path, start: u64) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(start))?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// One option for such a variable, where the JVM knows both kinds of quotes and no escapes.
fn quote(option: &str) -> String {
    if option.contains(|letter: char| letter.is_whitespace() || letter == '"' || letter == '\'') {
        format!("\"{}\"", option.replace('"', r#""'"'""#))
    } else {
        option.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_quoted_only_when_they_must_be() {
        assert_eq!(quote(r"C:\a\b.jar"), r"C:\a\b.jar");
        assert_eq!(quote("/Jo O'Neil/a"), r#""/Jo O'Neil/a""#);
        assert_eq!(quote(r#"a"b"#), r#""a"'"'"b""#);
    }
}
