//! What the tests of every subcommand share.

pub mod class;
pub mod findings;
pub mod zip;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// Turns the `value` of a `tool-stall` finding into the time that it stands for.
pub const SECONDS_PER_COST: f64 = 1.5 / 250e6;

/// `scripts/check-platforms` names a script here that starts the binary in an emulator.
pub const BINARY: &str = match option_env!("JVMFRAMES_TEST_LAUNCHER") {
    Some(launcher) => launcher,
    None => env!("CARGO_BIN_EXE_jvmframes"),
};

/// Runs `jvmframes` in the repository's root, where `classfiles` is.
pub fn jvmframes(args: &[&str]) -> Run {
    Run::of(Command::new(BINARY).args(args).current_dir(env!("CARGO_MANIFEST_DIR")))
}

/// A finished command.
#[derive(Debug, PartialEq, Eq)]
pub struct Run {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.env_remove("CLICOLOR_FORCE").output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Asserts the exit status.
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts the whole of standard error.
    #[track_caller]
    pub fn says(self, stderr: &str) -> Self {
        assert_eq!(self.stderr.trim_end(), stderr);
        self
    }

    /// Asserts success with no message.
    #[track_caller]
    pub fn clean(self) -> Self {
        self.exits(0).says("")
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// One text field of every JSON line.
    pub fn field(&self, name: &str) -> Vec<String> {
        self.json_lines().iter().map(|line| line[name].as_str().unwrap().to_owned()).collect()
    }
}

/// A temporary folder to build inputs and run commands in.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(relative)
    }

    /// Makes the folders on the way too.
    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.place(relative), content).unwrap();
        self
    }

    #[cfg(unix)]
    pub fn link(&self, relative: &str, target: &str) -> &Self {
        std::os::unix::fs::symlink(target, self.place(relative)).unwrap();
        self
    }

    pub fn read(&self, relative: &str) -> Vec<u8> {
        fs::read(self.path(relative)).unwrap()
    }

    /// Every file below a folder with its content. A link's content is `-> TARGET`.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let (mut files, mut pending) = (BTreeMap::new(), vec![self.path(folder)]);
        while let Some(path) = pending.pop() {
            let name =
                path.strip_prefix(self.path(folder)).unwrap().to_str().unwrap().replace('\\', "/");
            if let Ok(target) = fs::read_link(&path) {
                files.insert(name, format!("-> {}", target.display()).into_bytes());
            } else if path.is_dir() {
                pending.extend(fs::read_dir(path).unwrap().map(|child| child.unwrap().path()));
            } else {
                files.insert(name, fs::read(path).unwrap());
            }
        }
        files
    }

    /// Runs `jvmframes` here.
    pub fn run(&self, args: &[impl AsRef<OsStr>]) -> Run {
        Run::of(Command::new(BINARY).args(args).current_dir(self.0.path()))
    }

    /// Lists every method of the paths, as JSON lines in input order.
    pub fn list(&self, args: &[&str]) -> Run {
        self.run(&[&["analyze", "--all", "--format", "jsonl"], args].concat())
    }

    fn place(&self, relative: impl AsRef<Path>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }
}
