"""Sources on which a careless cure would cost more than it saves, or change a verdict."""
from collections.abc import Callable


def lines(count: int, line: Callable[[int], str]) -> str:
    return "".join(line(i) + "\n" for i in range(count))


def near_limit() -> str:
    exceptions = lines(10, lambda i: f"  static class E{i} extends RuntimeException {{}}")
    catches = "".join(f" catch (E{i} e) {{ return {i}; }}" for i in range(10))
    return (
        f"public class NearLimit {{\n{exceptions}  static int f(int i) {{ return i; }}\n  static int run() {{\n"
        + lines(33, lambda i: f"    int v{i} = 0;") + "    try {\n" + lines(2500, lambda i: f"      v{i % 33} = f({i});")
        + f"      return v0;\n    }}{catches}\n  }}\n}}\n"
    )


def tail_java() -> str:
    exceptions = lines(10, lambda i: f"  static class E{i} extends RuntimeException {{}}")
    catches = "".join(f" catch (E{i} e) {{ return null; }}" for i in range(10))
    return (
        f"public class Tail {{\n{exceptions}  static void f() {{}}\n  static Object run(int k, String s) {{\n"
        + lines(400, lambda i: f"    String v{i} = null;") + "    do {\n" + lines(40, lambda i: f"      if (k == {i}) f();")
        + lines(399, lambda i: f"      v{i} = v{i + 1};") + "      v399 = s;\n    } while (k-- > 0);\n    try {\n"
        + lines(2000, lambda i: f"      if (k == {i}) f();") + f"    }}{catches}\n    return v0;\n  }}\n}}\n"
    )


def tail_scala() -> str:
    exceptions = lines(10, lambda i: f"  class E{i} extends RuntimeException")
    catches = "".join(f" case _: E{i} => f();" for i in range(10))
    return (
        f"object Tail {{\n{exceptions}  def f(): Unit = ()\n  def run(n: Int, s: String): String = {{\n    var k = n\n"
        + lines(400, lambda i: f"    var v{i}: String = null") + "    do {\n" + lines(40, lambda i: f"      if (k == {i}) f()")
        + lines(399, lambda i: f"      v{i} = v{i + 1}") + "      v399 = s; k -= 1\n    } while (k > 0)\n    try {\n"
        + lines(1500, lambda i: f"      if (k == {i}) f()") + f"    }} catch {{{catches} }}\n    v0\n  }}\n}}\n"
    )


def interface_arrays() -> str:
    steps = lines(250, lambda i: f'      if (k == {i + 9}) v{i} = "x";')
    return (
        "import java.util.*;\npublic class InterfaceArrays {\n  static int use(RandomAccess[] a) { return 1; }\n"
        "  static int run(int k, RandomAccess[] a, ArrayList[] b, Vector[] c) {\n    RandomAccess[] x;\n"
        + lines(250, lambda i: f"    String v{i} = null;")
        + f"    if (k < 0) x = b;\n    else if (k < 5) {{\n{steps}      x = a;\n    }} else {{\n{steps}      x = c;\n    }}\n    return use(x);\n  }}\n}}\n"
    )


def three_ways(name: str, declared: str, late: str, second: str, third: str) -> str:
    """Three values meet before some costly steps. ASM merges the late one last, and the cure merges it first."""
    costly = lines(150, lambda i: f'    String v{i} = null;') + lines(150, lambda i: f'    if (k == {i}) v{i} = "x";')
    return (
        f"import java.util.*;\npublic class {name} {{\n  static int use({declared} a) {{ return 1; }}\n"
        f"  static int run(int k, {late} late, {second} second, {third} third) {{\n    {declared} x = null;\n"
        "    if (k == 0) x = late;\n    if (k == 1) x = third;\n    else if (k == 2) x = second;\n"
        f"{costly}    return use(x);\n  }}\n}}\n"
    )


def cuts() -> str:
    """A loop that costs ASM several passes, but less than the threshold."""
    steps = lines(12, lambda i: f"      if (k == {i}) k++; else v{i} = k;")
    return (
        "public class Cuts {\n  static void run(int k) {\n" + lines(12, lambda i: f"    int v{i} = 0;")
        + f"    while (k-- > 0) {{\n{steps}    }}\n  }}\n}}\n"
    )


CASES = {
    "NearLimit.java": near_limit(),
    "Tail.java": tail_java(),
    "InterfaceArrays.java": interface_arrays(),
    "LateInterface.java": three_ways("LateInterface", "RandomAccess[]", "ArrayList[]", "Vector[]", "RandomAccess[]"),
    "LateClass.java": three_ways("LateClass", "RandomAccess[]", "RandomAccess[]", "ArrayList[]", "Vector[]"),
    "Unsure.java": three_ways("Unsure", "AbstractList<?>", "ArrayList<?>", "Vector<?>", "AbstractList<?>"),
    "Swaps.java": (
        "public class Swaps {\n  static void run(int n) {\n    Object a = new StringBuilder(), b = new java.util.ArrayList<>(), c = a;\n"
        "    while (n-- > 0) { c = a; a = b; b = c; }\n  }\n}\n"
    ),
    "Cuts.java": cuts(),
    "Endless.java": (
        'public class Endless {\n  static Object run(int n) {\n    Object o = "a";\n'
        "    while (n-- > 0) { if (n % 2 == 0) o = new StringBuilder(); else o = new java.util.ArrayList<>(); }\n    return o;\n  }\n}\n"
    ),
}
