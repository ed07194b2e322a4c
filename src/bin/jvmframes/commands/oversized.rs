//! `jvmframes explain` and `jvmframes repro`, for a method that `watch` saved as too large.

use std::path::Path;

use jvmframes::archive::path_text;

use super::explain::{self, Format};
use super::repro;
use crate::batch::{OVERSIZED_EXTENSION, Oversized, SourceText};
use crate::console::{Console, Outcome, Verdict};
use crate::report::oversized::{self, Explained};
use crate::text::escape::terminal;
use crate::text::figures::{counted, grouped};

pub fn explain(saved: &Oversized, args: &explain::Args, console: &mut Console) -> Outcome {
    if !matches!(args.format, Format::Text | Format::Json) {
        return Err(
            "a method that is too large for its class is explained as text or json only".into()
        );
    }
    let method = saved.with_method(|class, method| {
        let (stub, code_length) = (method.stub(), method.code_length());
        let fitted = class.split().map_err(|failure| failure.obstacle);
        Ok(Explained {
            class: stub.class().name().into(),
            name: stub.name().into(),
            descriptor: stub.descriptor().into(),
            source: stub.class().source(),
            code_length,
            profile: method.profile()?,
            parts: fitted.map(|it| it.parts_of(method)),
        })
    })?;
    let source = method.source.as_ref().and_then(|it| SourceText::find(&args.source_root, it));
    console.print(|out| match args.format {
        Format::Json => oversized::write_json(out, &method),
        _ => oversized::write(out, &method, source.as_ref(), &saved.others),
    })?;
    Ok(Verdict::Pass)
}

pub fn repro(saved: &Oversized, folder: &Path, force: bool, console: &mut Console) -> Outcome {
    let (copy, length, instructions) = saved.with_method(|_, method| {
        Ok((method.anonymous_copy()?, method.code_length(), method.profile()?.instructions))
    })?;
    let name = format!("Repro.{OVERSIZED_EXTENSION}");
    repro::save(&[(&name, &copy)], folder, force)?;
    let path = terminal(&path_text(&folder.join(name))).into_owned();
    console.print(|out| {
        let instructions = counted(instructions as u64, "instruction", "instructions");
        writeln!(
            out,
            "Wrote {path}: the same {instructions} in {} bytes, without your",
            grouped(length.into())
        )?;
        writeln!(out, "names, constants and lines. No class file can hold it, so read it with:")?;
        // Quoting fails only on a NUL, which has been spelled out.
        writeln!(out, "  jvmframes explain {}", shlex::try_quote(&path).unwrap_or_default())
    })?;
    Ok(Verdict::Pass)
}
