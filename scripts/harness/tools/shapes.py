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
