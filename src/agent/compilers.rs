//! A hook for the compilers that do not write through ASM, at the places where they refuse a class for its size.

use super::hooks::HOOKS;
use crate::bytecode::Opcode;
use crate::classfile::opcode::{GETSTATIC, LDC};
use crate::classfile::{Body, Class, Method};
use crate::code::{Constants, Element, Entry, Instruction, Symbol};
use crate::edit::{ClassEditor, Error};

struct Compiler {
    name: &'static str,
    /// How the names of its classes end.
    classes: &'static [&'static str],
    /// The methods that only run to report the error.
    methods: &'static [&'static str],
    /// Parts of the strings, or of the names of the fields, that only the error uses.
    marks: &'static [&'static str],
}

const COMPILERS: [Compiler; 3] = [
    // Up to Java 8 an error is a key, and later it is a constant.
    Compiler {
        name: "javac",
        classes: &["javac/jvm/Code", "javac/jvm/Gen"],
        methods: &[],
        marks: &["limit.code", "LimitCode", "limit.pool", "LimitPool"],
    },
    Compiler {
        name: "ecj",
        classes: &["compiler/problem/ProblemReporter"],
        methods: &["bytecodeExceeds64KLimit", "noMoreAvailableSpaceInConstantPool"],
        marks: &[],
    },
    Compiler {
        name: "Janino",
        classes: &["janino/CodeContext"],
        methods: &[],
        marks: &["grows beyond 64 KB"],
    },
];

/// Whether the class is one of theirs.
pub(super) fn insert<'a>(
    class: &'a Class<'a>,
    editor: &mut ClassEditor<'a>,
) -> Result<bool, Error> {
    let Some(compiler) =
        COMPILERS.iter().find(|it| it.classes.iter().any(|end| class.name().ends_with(end)))
    else {
        return Ok(false);
    };
    for method in class.methods() {
        let reports = compiler.methods.contains(&&*method.name());
        if !reports && !compiler.has_mark_in(method, editor.constants()) {
            continue;
        }
        let mut code = editor.read(method)?;
        let constants = editor.constants();
        let hook: [Element; 2] = [
            Instruction::new(Opcode::LDC, constants.string(compiler.name)).into(),
            Instruction::new(
                Opcode::INVOKESTATIC,
                constants.method(HOOKS, "compilerRefuses", "(Ljava/lang/String;)V"),
            )
            .into(),
        ];
        let mut elements = Vec::from_iter(hook.iter().filter(|_| reports).cloned());
        for element in std::mem::take(&mut code.elements) {
            let found = element.instruction().and_then(|it| Some((it.opcode.0, it.constant()?)));
            if found.is_some_and(|(opcode, it)| compiler.is_mark(opcode, it, constants)) {
                elements.extend(hook.clone());
            }
            elements.push(element);
        }
        code.elements = elements;
        editor.replace_code(method, &code)?;
    }
    Ok(true)
}

impl Compiler {
    fn has_mark_in(&self, method: Method<'_>, constants: &Constants<'_>) -> bool {
        Body::of(method).is_ok_and(|body| {
            let mut instructions = body.instructions.iter();
            instructions
                .any(|it| self.is_mark(it.opcode, constants.symbol(it.constant()), constants))
        })
    }

    fn is_mark(&self, opcode: u8, constant: Symbol, constants: &Constants<'_>) -> bool {
        let text = match (opcode, constants.entry(constant)) {
            (LDC, Some(Entry::String(text))) => Some(text),
            (GETSTATIC, _) => constants.name_and_type_of(constant).map(|(name, _)| name),
            _ => None,
        };
        let text = text.and_then(|it| str::from_utf8(constants.utf8(it)?).ok());
        text.is_some_and(|text| self.marks.iter().any(|mark| text.contains(mark)))
    }
}
