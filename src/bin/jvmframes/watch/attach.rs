//! Loads the agent into a JVM that is already running.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::jvm::Jvm;
use super::options;
use super::session::{Address, writer_of};

/// The status of `jvmframes.agent.Attach` when the JVM would not have the agent.
const REFUSED: i32 = 3;

/// The JVM's own `java` comes first, as JDKs of different releases misread each other's replies.
pub fn load_agent(jvm: &mut Jvm, address: &Address) -> Result<(), String> {
    let pid = jvm.pid.as_u32();
    let own = jvm.program.as_ref().map(|program| program.with_file_name("java"));
    let home = env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin").join("java"));
    let earlier_logs = address.logs();
    for java in own.into_iter().chain(home).chain([PathBuf::from("java")]) {
        jvm.await_safe_attaching()?;
        let Ok(output) = attach_command(&java, pid, address).output() else { continue };
        // A JVM in a container knows itself by another id.
        let is_its_own = |log: &PathBuf| output.status.success() || writer_of(log) == pid;
        if address.logs().difference(&earlier_logs).any(is_its_own) {
            return Ok(());
        }
        let reply = String::from_utf8_lossy(&output.stdout);
        match output.status.code() {
            Some(0) => return Err(format!("the agent did not start in process {pid}")),
            Some(REFUSED) if reply.contains("does not support the attach mechanism") => {
                return Err(format!("attaching is disabled in process {pid}"));
            }
            Some(REFUSED) => {
                return Err(format!("cannot attach to process {pid}: {}", reply.trim()));
            }
            _ => {}
        }
    }
    Err("attaching needs a JDK, and none was found; set JAVA_HOME to one".to_owned())
}

fn attach_command(java: &Path, pid: u32, address: &Address) -> Command {
    // JDK 8 keeps the classes for attaching in `lib/tools.jar`, and a `java` in `jre/bin`.
    let mut class_path = OsString::from(&address.jar);
    for home in java.ancestors().skip(2).take(2) {
        class_path.push(if cfg!(windows) { ";" } else { ":" });
        class_path.push(home.join("lib").join("tools.jar"));
    }
    let mut command = Command::new(java);
    command.args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp"]).arg(class_path);
    command.args(["jvmframes.agent.Attach", &pid.to_string()]);
    command.arg(&address.jar).arg(&address.folder);
    for variable in options::VARIABLES {
        command.env_remove(variable);
    }
    command
}
