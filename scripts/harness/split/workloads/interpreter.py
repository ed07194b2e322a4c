"""Writes Machine.java: a register machine with WebAssembly's operations and Lua's operand modes, and four programs for it.

An instruction is four ints: an opcode and the operands a, b and c. The opcodes are in the order of their families, as a person would
list them, so the hot ones are spread over the whole switch.
"""
import struct

# How a register's bits are read as each type, and how a value of it is written.
READ = {"i32": "(int) {}", "i64": "{}", "f32": "Float.intBitsToFloat((int) {})", "f64": "Double.longBitsToDouble({})"}
WRITE = {"i32": "(int) ({})", "i64": "{}", "f32": "Float.floatToRawIntBits((float) ({}))", "f64": "Double.doubleToRawLongBits({})"}
JAVA_TYPES = {"i32": "int", "i64": "long", "f32": "float", "f64": "double"}
ARITHMETIC = {"add": "x + y", "sub": "x - y", "mul": "x * y", "div": "x / y", "rem": "x % y", "min": "Math.min(x, y)", "max": "Math.max(x, y)"}
BITWISE = {"and": "x & y", "or": "x | y", "xor": "x ^ y", "shl": "x << y", "shr": "x >> y", "ushr": "x >>> y"}
COMPARISONS = {"eq": "x == y", "ne": "x != y", "lt": "x < y", "le": "x <= y", "gt": "x > y", "ge": "x >= y"}
UNARY = {"neg": "-x", "abs": "Math.abs(x)"}
ROUNDING = {"sqrt": "Math.sqrt(x)", "floor": "Math.floor(x)", "ceil": "Math.ceil(x)"}
A, B, C = (f"registers[base + {operand}]" for operand in "abc")


def operations() -> dict[str, str]:
    """The code of each opcode. A name that ends in `.k` takes c from the constants."""
    jump = "{ if (a < pc && --fuel < 0) throw new IllegalStateException(); pc = a; }"
    cases = {
        "move": f"{A} = {B};",
        "const": f"{A} = constants[c];",
        "select": f"if ({C} != 0) {A} = {B};",
        "jump": jump,
        "call": "frames[depth++] = pc; frames[depth++] = base; base += b; pc = a;",
        "return": f"if (depth == 0) return {A}; registers[base] = {A}; base = frames[--depth]; pc = frames[--depth];",
    }
    for size in (1, 2, 4, 8):
        address = f'int at = (int) {B} + c; if (at < 0 || at > memory.length - {size}) throw new IndexOutOfBoundsException("at " + pc);'
        cases[f"load{size}"] = f"{address} {A} = " + " | ".join(f"(memory[at + {i}] & 255L) << {8 * i}" for i in range(size)) + ";"
        cases[f"store{size}"] = f"{address} long x = {A};" + "".join(f" memory[at + {i}] = (byte) (x >> {8 * i});" for i in range(size))
    for kind, name in JAVA_TYPES.items():
        first, is_integer = f"{name} x = {READ[kind].format(B)}", kind.startswith("i")
        for mode, second in {"": C, ".k": "constants[c]"}.items():
            both = f"{first}, y = {READ[kind].format(second)};"
            for operation, value in (ARITHMETIC | BITWISE if is_integer else ARITHMETIC).items():
                cases[f"{kind}.{operation}{mode}"] = f"{both} {A} = {WRITE[kind].format(value)};"
            for operation, test in COMPARISONS.items():
                cases[f"{kind}.{operation}{mode}"] = f"{both} {A} = {test} ? 1 : 0;"
                cases[f"{kind}.if_{operation}{mode}"] = f"{both} if ({test}) {jump}"
        for operation, value in (UNARY if is_integer else UNARY | ROUNDING).items():
            cases[f"{kind}.{operation}"] = f"{first}; {A} = {WRITE[kind].format(value)};"
        for other, cast in JAVA_TYPES.items():
            if other != kind:
                cases[f"{kind}.to_{other}"] = f"{first}; {A} = {WRITE[other].format(f'({cast}) x')};"
    return cases


# A number is a register or an offset, #N a constant, and a word a label.
PROGRAMS = {
    "sieve": """
        const 0 0 #0; const 1 0 #0; const 3 0 #1
        clear: store1 0 1 0; i32.add.k 1 1 #1; i32.if_lt.k clear 1 #60000; const 1 0 #2
        next: load1 2 1 0; i32.if_ne.k skip 2 #0; i32.add.k 0 0 #1; i32.add 2 1 1; jump test 0 0
        mark: store1 3 2 0; i32.add 2 2 1
        test: i32.if_lt.k mark 2 #60000
        skip: i32.add.k 1 1 #1; i32.if_lt.k next 1 #60000; return 0 0 0""",
    "fibonacci": """
        const 0 0 #24
        fib: i64.if_lt.k done 0 #2; i64.sub.k 1 0 #1; call fib 1 0; i64.sub.k 2 0 #2; call fib 2 0; i64.add 0 1 2
        done: return 0 0 0""",
    "mandelbrot": """
        const 0 0 #0; const 1 0 #-1.0
        row: const 2 0 #-2.0
        point: const 3 0 #0.0; const 4 0 #0.0; const 5 0 #0
        step: f64.mul 6 3 3; f64.mul 7 4 4; f64.add 8 6 7; f64.if_gt.k out 8 #4.0; f64.mul 4 3 4; f64.mul.k 4 4 #2.0; f64.add 4 4 1
        f64.sub 3 6 7; f64.add 3 3 2; i32.add.k 5 5 #1; i32.if_lt.k step 5 #50
        out: i32.add 0 0 5; f64.add.k 2 2 #0.04; f64.if_lt.k point 2 #0.5; f64.add.k 1 1 #0.04; f64.if_lt.k row 1 #1.0; return 0 0 0""",
    "hash": """
        const 0 0 #88172645463325252; const 1 0 #0
        fill: i64.shl.k 2 0 #13; i64.xor 0 0 2; i64.ushr.k 2 0 #7; i64.xor 0 0 2; i64.shl.k 2 0 #17; i64.xor 0 0 2
        store8 0 1 0; i32.add.k 1 1 #8; i32.if_lt.k fill 1 #65536; const 1 0 #0
        mix: load4 2 1 0; i32.mul.k 2 2 #-862048943; i32.shl.k 3 2 #15; i32.ushr.k 2 2 #17; i32.or 2 2 3; i32.xor 0 0 2
        i32.mul.k 0 0 #5; i32.add.k 1 1 #1; i32.if_lt.k mix 1 #65000; return 0 0 0""",
}


def assemble(text: str, opcodes: list[str], constants: list[int]) -> list[int]:
    """Adds to `constants`."""
    instructions = [each.split() for each in text.replace("\n", ";").split(";") if each.strip()]
    labels = {words.pop(0)[:-1]: 4 * i for i, words in enumerate(instructions) if words[0].endswith(":")}

    def operand(word: str) -> int:
        if not word.startswith("#"):
            return labels[word] if word in labels else int(word)
        constants.append(struct.unpack("q", struct.pack("d", float(word[1:])))[0] if "." in word else int(word[1:]))
        return len(constants) - 1

    return [number for name, *operands in instructions for number in (opcodes.index(name), *map(operand, operands))]


def source() -> str:
    cases = operations()
    constants: list[int] = []
    programs = ",\n".join("{" + ", ".join(map(str, assemble(text, list(cases), constants))) + "}" for text in PROGRAMS.values())
    switch = "".join(f"        case {opcode}: {{ {code} break; }} // {name}\n" for opcode, (name, code) in enumerate(cases.items()))
    return f"""public final class Machine implements java.util.concurrent.Callable<String> {{
  private static final int[][] PROGRAMS = {{ {programs} }};
  private static final long[] CONSTANTS = {{ {", ".join(f"{it}L" for it in constants)} }};

  public Machine(String unused) {{}}

  @Override
  public String call() {{
    String results = "";
    for (int[] program : PROGRAMS) results += run(program, CONSTANTS, new byte[1 << 16], 1L << 40) + ",";
    return results;
  }}

  static long run(int[] code, long[] constants, byte[] memory, long fuel) {{
    long[] registers = new long[256];
    int[] frames = new int[256];
    int pc = 0, base = 0, depth = 0;
    while (true) {{
      int opcode = code[pc], a = code[pc + 1], b = code[pc + 2], c = code[pc + 3];
      pc += 4;
      switch (opcode) {{
{switch}        default: throw new IllegalStateException("opcode " + opcode);
      }}
    }}
  }}
}}
"""
