//! Times the binary on classes made to be costly, each as large as a class may be, with the
//! address space capped at 2 GiB: `cargo bench --bench costly`. Needs Linux and GNU time.

#[path = "../tests/common/assembler.rs"]
mod assembler;
#[path = "../tests/common/costly.rs"]
mod costly;

use std::process::{Command, Stdio};

const COMMANDS: [&str; 5] =
    ["analyze", "check", "check --tool scalac-inline@2.12", "explain", "fix --dry-run"];

fn main() {
    let folder = tempfile::tempdir().unwrap();
    println!("| class | size | exact | {} |", COMMANDS.join(" | "));
    println!("| --- | --: | --- |{}", " --: |".repeat(COMMANDS.len()));
    for (name, is_exact, bytes) in costly::costly_classes(64 << 20) {
        let path = folder.path().join(format!("{name}.class"));
        std::fs::write(&path, &bytes).unwrap();
        let cells = COMMANDS.map(|command| {
            let script = format!(r#"ulimit -v 2097152; exec time -f '%e %M' "$0" {command} "$1""#);
            let mut shell = Command::new("sh");
            shell
                .args(["-c", &script, env!("CARGO_BIN_EXE_jvmframes")])
                .arg(&path)
                .stdout(Stdio::null());
            let messages = String::from_utf8(shell.output().unwrap().stderr).unwrap();
            assert!(
                !messages.contains("signal") && !messages.contains("panicked"),
                "{name}, {command}: {messages}"
            );
            let figures: Vec<f64> = messages
                .lines()
                .last()
                .unwrap()
                .split(' ')
                .map(|figure| figure.parse().unwrap())
                .collect();
            format!("{:.1} s, {:.0} MiB", figures[0], figures[1] / 1024.0)
        });
        let size = bytes.len() as f64 / f64::from(1 << 20);
        println!(
            "| {name} | {size:.1} MiB | {} | {} |",
            if is_exact { "yes" } else { "no" },
            cells.join(" | ")
        );
    }
}
