//! Writes a class from nothing. `java Countdown` then prints 3, 2 and 1.
//!
//!     cargo run --example write -- Countdown.class

use std::error::Error;

use jvmframes::Class;
use jvmframes::bytecode::Opcode;
use jvmframes::edit::{ClassEditor, Operand, empty_class};

const JAVA_8: u16 = 52;
const PUBLIC_CLASS: u16 = 0x0021;
const PUBLIC_STATIC: u16 = 0x0009;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: write Countdown.class")?;
    let empty = empty_class(JAVA_8, PUBLIC_CLASS, "Countdown", "java/lang/Object", &[])?;
    let class = Class::parse(&empty)?;
    let mut editor = ClassEditor::new(&class);
    let out = editor.constants().field("java/lang/System", "out", "Ljava/io/PrintStream;");
    let println = editor.constants().method("java/io/PrintStream", "println", "(I)V");

    // for (int i = 3; i > 0; i--) System.out.println(i);
    let mut code = editor.new_code(PUBLIC_STATIC, "main", "([Ljava/lang/String;)V")?;
    let (test, done) = (code.new_label(), code.new_label());
    code.push(Opcode::ICONST_3);
    code.emit(Opcode::ISTORE, Operand::Local(1));
    code.place(test);
    code.emit(Opcode::ILOAD, Operand::Local(1));
    code.emit(Opcode::IFLE, done);
    code.emit(Opcode::GETSTATIC, out);
    code.emit(Opcode::ILOAD, Operand::Local(1));
    code.emit(Opcode::INVOKEVIRTUAL, println);
    code.emit(Opcode::IINC, Operand::Increment(1, -1));
    code.emit(Opcode::GOTO, test);
    code.place(done);
    code.push(Opcode::RETURN);

    // No two classes meet in one variable here, so no hierarchy is needed.
    editor.compute_frames(&mut code, None)?;
    editor.add_method(&code)?;
    Ok(std::fs::write(path, editor.finish()?)?)
}
