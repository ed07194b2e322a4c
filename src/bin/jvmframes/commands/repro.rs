//! `jvmframes repro`

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::batch::Oversized;
use crate::report;
use crate::report::repro::FILES;
use jvmframes::archive::{Level, write_atomically};
use jvmframes::diagnose::Repro;

use super::args::MethodArgs;
use crate::console::{Console, Outcome, Verdict};

const RUNNER: &str = include_str!("RunAsm.java");

/// Write an anonymous class with one method's shape, to attach to a bug report
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    /// The folder for Repro.class and RunAsm.java
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    /// Replace those files if they are already there
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    method: MethodArgs,
}

const EXAMPLE: &str = "\
Example:
  jvmframes repro app.jar Router.route -o report";

pub fn run(args: &Args, console: &mut Console) -> Outcome {
    if let Some(saved) = Oversized::select(&args.method.path, args.method.method.as_ref())? {
        return super::oversized::repro(&saved, &args.output, args.force, console);
    }
    let (selected, batch) = args.method.select(console)?;
    let options = batch.policy.settings.options;
    let repro = selected
        .with_method(|method| Repro::of(method, selected.report.clone(), options))
        .ok_or("the method was not found again")??;
    save(&[(FILES[0], &repro.bytes), (FILES[1], RUNNER.as_bytes())], &args.output, args.force)?;
    if !repro.is_faithful() {
        console.message(Level::Warning, "the counts of the copy differ from those of the original");
    }
    console.print(|out| report::repro::write(out, &args.output, options.asm, &repro))?;
    Ok(Verdict::Pass)
}

/// Writes files into `folder`. Other content under their names is only replaced with `force`.
pub(super) fn save(files: &[(&str, &[u8])], folder: &Path, force: bool) -> io::Result<()> {
    let at = |path: &Path, error: io::Error| {
        io::Error::new(error.kind(), format!("{}: {error}", path.display()))
    };
    if folder.exists() && !folder.is_dir() {
        return Err(at(folder, io::Error::other("not a folder")));
    }
    let files = files.iter().map(|&(name, content)| (folder.join(name), content));
    for (path, content) in files.clone() {
        if !force
            && path.symlink_metadata().is_ok()
            && !fs::read(&path).is_ok_and(|old| old == content)
        {
            return Err(at(
                &path,
                io::Error::other("exists with other content; --force replaces it"),
            ));
        }
    }
    fs::create_dir_all(folder).map_err(|error| at(folder, error))?;
    files.into_iter().try_for_each(|(path, content)| {
        write_atomically(&path, content).map_err(|error| at(&path, error))
    })
}
