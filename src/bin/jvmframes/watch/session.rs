//! The folder that one run of `watch` shares with the agents in its JVMs.

use std::collections::BTreeMap;
use std::error::Error;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;

use super::event::Event;
use super::jar;

/// Enough that no ordinary method is touched, and few enough that a costly one loses little time.
pub const DEFAULT_CURE_AFTER: u64 = 20_000;

/// What the agent is to do.
pub struct Settings {
    /// The merges after which a run is cured.
    pub cure_after: Option<u64>,
    pub name_after: Duration,
    pub save: bool,
}

impl Settings {
    /// As the agent reads them, with the path of this program, which it runs to patch ASM.
    pub fn text(&self) -> io::Result<String> {
        let mut text = format!(
            "patcher={}\nnameAfter={}\nsave={}\n",
            std::env::current_exe()?.display(),
            self.name_after.as_nanos().min(i64::MAX as u128),
            self.save
        );
        if let Some(merges) = self.cure_after {
            text += &format!("cureAfter={}\n", merges.min(i64::MAX as u64));
        }
        Ok(text)
    }
}

/// A JVM that has reported, in the order of their first reports.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct JvmId(pub usize);

struct Log {
    jvm: JvmId,
    read_up_to: u64,
}

/// Dropping it removes the folder, which tells the agents that are still running to stop.
pub struct Session {
    pub jar: PathBuf,
    folder: TempDir,
    logs: BTreeMap<PathBuf, Log>,
}

impl Session {
    /// `home` is where the agent's files live, by default in the user's folder for program data.
    /// It is not the shared folder for temporary files, where another user could make a session of
    /// the same name for the JVMs that a daemon starts later.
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
        match home.to_str() {
            None => return Err("the path is not valid Unicode".into()),
            Some(text) if text.contains('=') => {
                return Err("the JVM takes no agent whose path has a `=`".into());
            }
            Some(_) => {}
        }
        let jar = jar::install(&home)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("watch-").tempdir_in(&home)?;
        fs::write(folder.path().join("settings"), settings.text()?)?;
        Ok(Self { jar, folder, logs: BTreeMap::new() })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The variable that loads the agent, and its value: the user's options, and then ours.
    pub fn variable(&self) -> (&'static str, OsString) {
        let option = format!("-javaagent:{}={}", self.jar.display(), self.folder().display());
        let quoted = quote(&option);
        // sbt's script copies `JAVA_TOOL_OPTIONS` to the command line, and knows no quotes.
        let name = if quoted == option { "JAVA_TOOL_OPTIONS" } else { "_JAVA_OPTIONS" };
        let mut options = std::env::var_os(name).unwrap_or_default();
        if !options.is_empty() {
            options.push(" ");
        }
        options.push(quoted);
        (name, options)
    }

    /// How many JVMs have loaded the agent. Each makes a log as it does.
    pub fn jvms(&mut self) -> usize {
        let entries = fs::read_dir(self.folder()).into_iter().flatten().flatten();
        for path in entries.map(|entry| entry.path()) {
            if path.extension().is_some_and(|extension| extension == "log") {
                let jvm = JvmId(self.logs.len());
                self.logs.entry(path).or_insert(Log { jvm, read_up_to: 0 });
            }
        }
        self.logs.len()
    }

    /// The events since the last call. What cannot be read now is tried again at the next.
    pub fn new_events(&mut self) -> Vec<(JvmId, Event)> {
        self.jvms();
        let mut events = Vec::new();
        for (path, log) in &mut self.logs {
            let bytes = read_from(path, log.read_up_to).unwrap_or_default();
            // The agent may be in the middle of the last line.
            for line in bytes.split_inclusive(|&byte| byte == b'\n') {
                if line.ends_with(b"\n") {
                    log.read_up_to += line.len() as u64;
                    events.extend(serde_json::from_slice(line).map(|event| (log.jvm, event)));
                }
            }
        }
        events
    }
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
