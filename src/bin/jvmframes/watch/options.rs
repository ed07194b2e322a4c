//! Finds the options that a JVM is given, which may be in its environment or in other files.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The variables from which a JVM takes options.
pub const VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];
/// What stands before the name of a file of options.
const FILE_OPTIONS: [&str; 3] = ["@", "-XX:VMOptionsFile=", "-XX:Flags="];
/// Where the scripts of build tools look for options.
const BUILD_FILES: [&str; 4] = [".jvmopts", ".sbtopts", ".mvn/jvm.config", ".mill-jvm-opts"];
const MAX_FILES: usize = 32;
const MAX_FILE_BYTES: u64 = 1 << 20;

/// The words of a command and of the files that it names. It is no exact parse: a program's own
/// arguments are among them, and quotes only part them.
pub struct Words {
    /// The folder from which relative paths start.
    folder: PathBuf,
    follows_scripts: bool,
    files_read: BTreeSet<PathBuf>,
    words: Vec<String>,
}

impl Words {
    /// Of a JVM that is running, given the entries of its environment as `NAME=VALUE`.
    pub fn of_jvm(command: &[OsString], environment: &[OsString], folder: &Path) -> Self {
        let mut words = Self::new(folder, false);
        command.iter().for_each(|argument| words.add_argument(argument));
        for entry in environment.iter().map(|entry| entry.to_string_lossy()) {
            if let Some((_, text)) = entry.split_once('=').filter(|it| VARIABLES.contains(&it.0)) {
                words.add_text(text);
            }
        }
        words
    }

    /// Of a command that is about to run here, and may be a script that starts JVMs.
    pub fn of_command(program: &Path, arguments: &[OsString]) -> Self {
        let mut words = Self::new(Path::new(""), true);
        let name = program.file_stem().unwrap_or_default().to_string_lossy();
        if ["sh", "bash", "dash", "zsh", "ksh"].contains(&&*name) {
            let script = arguments.iter().find(|it| !it.to_string_lossy().starts_with('-'));
            script.into_iter().for_each(|script| words.add_file(Path::new(script), b""));
        } else if name == "make" {
            words.add_file(Path::new("Makefile"), b"");
        }
        words.add_file(program, b"#!");
        let is_script = !words.files_read.is_empty();
        if is_script {
            BUILD_FILES.iter().for_each(|file| words.add_file(Path::new(file), b""));
        }
        for (name, text) in std::env::vars_os() {
            let name = name.to_string_lossy();
            if VARIABLES.contains(&&*name) || (is_script && name.ends_with("_OPTS")) {
                words.add_text(&text.to_string_lossy());
            }
        }
        arguments.iter().for_each(|argument| words.add_argument(argument));
        words
    }

    /// The first of these options that is given. A file of flags leaves out their `-XX:`.
    pub fn first_of(&self, options: &[&'static str]) -> Option<&'static str> {
        let is_given = |option: &&str| {
            let flag = option.trim_start_matches("-XX:");
            self.words.iter().any(|word| word.contains(option) || word.starts_with(flag))
        };
        options.iter().copied().find(is_given)
    }

    fn new(folder: &Path, follows_scripts: bool) -> Self {
        let folder = folder.to_owned();
        Self { folder, follows_scripts, files_read: BTreeSet::new(), words: Vec::new() }
    }

    /// An argument can be a path with spaces, or a whole script.
    fn add_argument(&mut self, argument: &OsStr) {
        let argument = argument.to_string_lossy();
        self.follow(&argument);
        self.add_text(&argument);
    }

    fn add_text(&mut self, text: &str) {
        let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        let parts = |letter: char| letter.is_whitespace() || "\"';()".contains(letter);
        for word in lines.flat_map(|line| line.split(parts)).filter(|word| !word.is_empty()) {
            self.words.push(word.to_owned());
            self.follow(word);
        }
    }

    fn follow(&mut self, word: &str) {
        if let Some(path) = FILE_OPTIONS.iter().find_map(|option| word.strip_prefix(option)) {
            self.add_file(Path::new(path), b"");
        } else if self.follows_scripts && word.ends_with(".sh") {
            self.add_file(Path::new(word), b"");
        } else if self.follows_scripts && word.starts_with("./") {
            self.add_file(Path::new(word), b"#!");
        }
    }

    /// Reads a file if it begins with `magic`. A pipe is left for the reader that it is meant for.
    fn add_file(&mut self, path: &Path, magic: &[u8]) {
        let path = self.folder.join(path);
        if self.files_read.len() == MAX_FILES
            || self.files_read.contains(&path)
            || path.starts_with("/dev")
            || !path.is_file()
        {
            return;
        }
        let Ok(mut file) = File::open(&path) else { return };
        let mut bytes = vec![0; magic.len()];
        if file.read_exact(&mut bytes).is_ok()
            && bytes == magic
            && file.take(MAX_FILE_BYTES).read_to_end(&mut bytes).is_ok()
        {
            self.files_read.insert(path);
            self.add_text(&String::from_utf8_lossy(&bytes));
        }
    }
}
