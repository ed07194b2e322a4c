//! Our side of `scripts/check-round-trip`, which takes every method to the editable form and back.
//!
//!     probe-round-trip same OUT PATH...    writes each class that changes as OUT/N.old and OUT/N.new
//!     probe-round-trip moved OUT PATH...   writes every class under OUT, with `nop`s put into its code

use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, io};

use jvmframes::Class;
use jvmframes::archive::{Inputs, Level, Observer, Problem, scan};
use jvmframes::bytecode::Opcode;
use jvmframes::edit::{AssemblyError, ClassEditor, Code, Element, Error};

/// Enough to put any jump across them out of the reach of 16 bits.
const GAP: usize = 33_000;

#[derive(Default)]
struct Problems(usize);

impl Observer for Problems {
    fn problem(&mut self, level: Level, problem: &Problem) {
        self.0 += usize::from(level == Level::Error);
        eprintln!("{problem}");
    }
}

/// Puts a `nop` before every third element that is an instruction, and `gap` more in the middle.
fn with_nops(code: &Code, gap: usize) -> Code {
    let mut moved = code.clone();
    moved.elements.clear();
    let middle = code.instructions().nth(code.instructions().count() / 2).map(|(at, _)| at);
    for (position, element) in code.elements.iter().enumerate() {
        if let Some(instruction) = element.instruction() {
            let count =
                usize::from(position % 3 == 0) + if Some(position) == middle { gap } else { 0 };
            // The label by which frames name a `new` has to stay with it.
            let at = moved.elements.len() - usize::from(instruction.opcode == Opcode::NEW);
            moved.elements.splice(at..at, vec![Element::from(Opcode::NOP); count]);
        }
        moved.push(element.clone());
    }
    moved
}

fn round_trip(class: &Class<'_>, moves: bool) -> Result<Vec<u8>, Error> {
    let mut editor = ClassEditor::new(class);
    for method in class.methods() {
        let code = editor.read(method)?;
        editor.replace_code(method, &code)?;
        if moves {
            let gap = if code.has_frames() && method.code_length() % 8 == 0 { GAP } else { 0 };
            match editor.replace_code(method, &with_nops(&code, gap)) {
                Ok(()) | Err(Error::Assembly(AssemblyError::CodeTooLong(_))) => {}
                Err(error) => return Err(error),
            }
        }
    }
    editor.finish()
}

fn main() -> io::Result<ExitCode> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    let [mode, out, paths @ ..] = &arguments[..] else { return Ok(ExitCode::from(2)) };
    let (moves, mut problems) = (mode.as_os_str() == "moved", Problems::default());
    let (mut classes, mut methods, mut changed) = (0, 0, 0);
    scan(
        &Inputs::new(paths),
        &mut problems,
        || (),
        |(), _, old| {
            let class = Class::parse(old)?;
            let new = round_trip(&class, moves)?;
            let pair = (moves || new != old).then(|| (old.to_vec(), new));
            Ok((class.name().replace('.', "_"), class.methods().len(), pair))
        },
        |(name, count, pair), _| {
            (classes, methods) = (classes + 1, methods + count);
            let Some((old, new)) = pair else { return Ok(()) };
            changed += 1;
            if moves {
                let path = out.join(format!("{}.class", name.trim_start_matches('/')));
                fs::create_dir_all(path.parent().unwrap_or(out))?;
                return fs::write(path, new);
            }
            fs::write(out.join(format!("{changed}.old")), old)?;
            fs::write(out.join(format!("{changed}.new")), new)
        },
    )?;
    println!(
        "{methods} methods in {classes} classes, of which {changed} changed and {} failed",
        problems.0
    );
    Ok(ExitCode::from(u8::from(problems.0 > 0)))
}
