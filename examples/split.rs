//! Emits a method of 300 KB, as a compiler might, and lets the splitter make it fit. `java Squares` then
//! prints the sum of the first 40,000 squares.
//!
//!     cargo run --example split -- Squares.class

use std::error::Error;

use jvmframes::Class;
use jvmframes::bytecode::Opcode;
use jvmframes::edit::{ClassEditor, Instruction, Operand, empty_class};
use jvmframes::split::Splitter;

const JAVA_8: u16 = 52;
const PUBLIC_CLASS: u16 = 0x0021;
const PUBLIC_STATIC: u16 = 0x0009;
/// The longest method that HotSpot compiles.
const LIMIT: u32 = 8000;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: split Squares.class")?;
    let empty = empty_class(JAVA_8, PUBLIC_CLASS, "Squares", "java/lang/Object", &[])?;
    let class = Class::parse(&empty)?;
    let mut editor = ClassEditor::new(&class);

    let mut code = editor.new_code(PUBLIC_STATIC, "main", "([Ljava/lang/String;)V")?;
    code.push(Opcode::LCONST_0);
    code.emit(Opcode::LSTORE, Operand::Local(1));
    for number in 1..=40_000 {
        // sum += (long) number * number;
        code.push(Instruction::int(number, editor.constants()));
        for opcode in [Opcode::I2L, Opcode::DUP2, Opcode::LMUL] {
            code.push(opcode);
        }
        code.emit(Opcode::LLOAD, Operand::Local(1));
        code.push(Opcode::LADD);
        code.emit(Opcode::LSTORE, Operand::Local(1));
    }
    let constants = editor.constants();
    code.emit(
        Opcode::GETSTATIC,
        constants.field("java/lang/System", "out", "Ljava/io/PrintStream;"),
    );
    code.emit(Opcode::LLOAD, Operand::Local(1));
    code.emit(Opcode::INVOKEVIRTUAL, constants.method("java/io/PrintStream", "println", "(J)V"));
    code.push(Opcode::RETURN);
    editor.compute_frames(&mut code, None)?;

    let split = Splitter::new(&mut editor).split(&mut editor, &code, LIMIT)?;
    for method in [&split.code].into_iter().chain(&split.parts) {
        editor.add_method(method)?;
    }
    println!("main has {} bytes, and {} parts", split.length, split.parts.len());
    Ok(std::fs::write(path, editor.finish()?)?)
}
