"""Sources for scripts/check-tools. Each has a class of its own name with a static `run(int[])`."""
from collections.abc import Callable


def lines(count: int, line: Callable[[int], str]) -> str:
    return "".join(f"    {line(i)}\n" for i in range(count))


def java(name: str, body: str) -> str:
    return f"public class {name} {{\n  static void use(Object o) {{}}\n  public static void run(int[] x) {{\n{body}  }}\n}}\n"


def null_then_set(count: int, declare: str) -> str:
    """Each variable is null until a branch sets it, so each join changes a type for all that follows."""
    return (
        lines(count, declare.format)
        + lines(count, lambda i: f'if (x[{i}] > 0) v{i} = "a";')
        + lines(count, lambda i: f"use(v{i});")
    )


def nulls(name: str, count: int) -> str:
    """Java, and Groovy too."""
    return java(name, null_then_set(count, "String v{} = null;"))


def static_nulls(name: str, count: int) -> str:
    return "@groovy.transform.CompileStatic\n" + nulls(name, count)


def kotlin_nulls(name: str, count: int) -> str:
    body = null_then_set(count, "var v{}: String? = null")
    return f'@file:JvmName("{name}")\nfun use(o: Any?) {{}}\nfun run(x: IntArray) {{\n{body}}}\n'


def branches(name: str, count: int) -> str:
    """Short lines that each get probes, in a frame of two locals."""
    return java(name, "    int n = x[0];\n" + lines(count, lambda i: "if (n > 0) n--;"))


def long_jump(name: str, count: int) -> str:
    """A jump that only the probes put past 32 KB, in a wide frame."""
    body = lines(250, lambda i: f"int v{i} = 0;") + "    if (x[0] > 0) {\n" + lines(count, lambda i: "use(x);") + "    }\n"
    return java(name, body)


def packed(count: int, statement: Callable[[int], str]) -> str:
    """Twenty statements to a line, which keeps a class small in a jar."""
    return "".join(statement(i) + ("\n" if i % 20 == 19 else " ") for i in range(count)) + "\n"


def packed_nulls(name: str, count: int) -> str:
    """With few lines to probe, it can be slow in Kover without being too large."""
    return java(name, packed(count, "String v{} = null;".format) + packed(count, 'if (x[0] > 0) v{} = "a";'.format))


def static_packed_nulls(name: str, count: int) -> str:
    return "@groovy.transform.CompileStatic\n" + packed_nulls(name, count)


def packed_branches(name: str, count: int) -> str:
    return java(name, "int n = x[0];\n" + packed(count, lambda i: "if (n > 0) n--;"))


def calls(name: str, count: int) -> str:
    return java(name, lines(count, lambda i: "use(x); use(x); use(x); use(x);"))


def switches(name: str, count: int) -> str:
    """Both kinds, whose padding depends on where the probes put them."""
    cases = "switch (x[0]) {{ case 0: case 1: x[0]++; case 2: break; case {}: return; default: use(x); }}"
    return java(name, packed(count, lambda i: cases.format(3 if i % 3 else 1000)))


def handlers(name: str, count: int) -> str:
    return java(name, packed(count, lambda i: "try { use(x); } catch (RuntimeException e) { if (x == null) throw e; }"))


def wide_locals(name: str, count: int) -> str:
    """The tool's own local moves the others up, so that some loads and stores grow."""
    declared = packed(127, "long v{} = 0;".format) + "int last = 0;\n"
    return java(name, declared + packed(count, lambda i: "while (last < 9 && v0 < v126) { last++; v0 += v1; }"))
