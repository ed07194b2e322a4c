//! Code from text, for splits that are written by hand.
//!
//! Statements end with `;`. One is an instruction, `A:` for a label, `line 3`, or a row such as
//! `catch A B H E`. A method's text starts with its name and descriptor, after any of `public`,
//! `synchronized` and `instance`. `use 2` calls an outside method with two references, `useI` with an
//! int, and `get` and `getI` fetch one. `call NAME` calls a part.

use rustc_hash::FxHashMap;

use crate::bytecode::Opcode;
use crate::classfile::Class;
use crate::classfile::opcode::OPCODES;
use crate::code::{Code, Element, Handler, Instruction, Operand};
use crate::dataflow::Budget;
use crate::edit::{ClassEditor, empty_class};
use crate::split_checker::{Reason, check};

/// `texts` are the original, its replacement and the parts, in a class `T` with final fields `f` and `s`.
pub(super) fn verdict(texts: &[&str]) -> Result<(), Reason> {
    let empty = empty_class(61, 0x21, "T", "java/lang/Object", &[]).unwrap();
    let empty = Class::parse(&empty).unwrap();
    let mut editor = ClassEditor::new(&empty);
    editor.add_field(0x10, "f", "I").unwrap();
    editor.add_field(0x18, "s", "I").unwrap();
    let bytes = editor.finish().unwrap();
    let class = Class::parse(&bytes).unwrap();
    let mut editor = ClassEditor::new(&class);
    let mut codes: Vec<_> = texts.iter().map(|text| parse(text, texts, &mut editor)).collect();
    editor.compute_frames(&mut codes[0], None).unwrap();
    let verdict = check(&codes[0], &codes[1], &codes[2..], editor.constants(), Budget::default());
    verdict.map_err(|unproved| unproved.reason)
}

/// The access flags, the name and the descriptor.
fn head(text: &str) -> (u16, &str, &str) {
    let words: Vec<_> = text.split_once("; ").unwrap().0.split_whitespace().collect();
    let [modifiers @ .., name, descriptor] = &words[..] else { panic!("{text}") };
    let flip = |modifier: &&str| match *modifier {
        "public" => 0x03,
        "instance" => 0x08,
        "synchronized" => 0x20,
        other => panic!("{other}"),
    };
    (modifiers.iter().map(flip).fold(0x0A, |all, flip| all ^ flip), name, descriptor)
}

fn parse(text: &str, all: &[&str], editor: &mut ClassEditor<'_>) -> Code {
    let (access, name, descriptor) = head(text);
    let mut code = editor.new_code(access, name, descriptor).unwrap();
    let (constants, mut labels) = (editor.constants(), FxHashMap::default());
    for statement in text.split("; ").skip(1) {
        let mut label =
            |code: &mut Code, name| *labels.entry(name).or_insert_with(|| code.new_label());
        let mut words: Vec<_> = statement.split_whitespace().collect();
        while let Some(name) = words.first().and_then(|word| word.strip_suffix(':')) {
            let label = label(&mut code, name);
            code.place(label);
            words.remove(0);
        }
        let mut outside = |name, descriptor: &str| {
            Instruction::new(Opcode::INVOKESTATIC, constants.method("U", name, descriptor))
        };
        let instruction = match words[..] {
            [] => continue,
            ["line", line] => {
                code.push(Element::Line(line.parse().unwrap()));
                continue;
            }
            ["catch", start, end, target, class] => {
                let [start, end, target] = [start, end, target].map(|it| label(&mut code, it));
                let catch_type = (class != "any").then(|| constants.class(class));
                code.handlers.push(Handler { start, end, target, catch_type });
                continue;
            }
            ["get"] => outside("get", "()LS;"),
            ["getI"] => outside("get", "()I"),
            ["useI"] => outside("use", "(I)V"),
            ["use", count] => outside(
                "use",
                &format!("({})V", "Ljava/lang/Object;".repeat(count.parse().unwrap())),
            ),
            ["call", name] => {
                let (access, _, descriptor) =
                    all.iter().map(|it| head(it)).find(|it| it.1 == name).unwrap();
                let opcode =
                    if access & 0x08 == 0 { Opcode::INVOKESPECIAL } else { Opcode::INVOKESTATIC };
                Instruction::new(opcode, constants.method("T", name, descriptor))
            }
            ["super"] => Instruction::new(
                Opcode::INVOKESPECIAL,
                constants.method("java/lang/Object", "<init>", "()V"),
            ),
            ["int", value] => Instruction::int(value.parse().unwrap(), constants),
            ["ints"] => Instruction::new(Opcode::NEWARRAY, Operand::Immediate(10)),
            ["objects"] => Instruction::new(Opcode::ANEWARRAY, constants.class("java/lang/Object")),
            ["switch", default, ref cases @ ..] => {
                let cases =
                    cases.chunks(2).map(|it| (it[0].parse().unwrap(), label(&mut code, it[1])));
                Instruction::switch(cases.collect(), label(&mut code, default))
            }
            [mnemonic, ref rest @ ..] => {
                let opcode = OPCODES.iter().position(|it| it.mnemonic == mnemonic).expect(mnemonic);
                let operand = match (mnemonic, rest) {
                    (_, []) => Operand::None,
                    ("iinc", [slot]) => Operand::Increment(slot.parse().unwrap(), 1),
                    ("checkcast", [class]) => constants.class(class).into(),
                    ("putfield" | "putstatic", [field]) => constants.field("T", field, "I").into(),
                    (_, [word]) => {
                        word.parse().map_or_else(|_| label(&mut code, word).into(), Operand::Local)
                    }
                    _ => panic!("{statement}"),
                };
                Instruction::new(Opcode(opcode as u8), operand)
            }
        };
        code.push(instruction);
    }
    code
}
