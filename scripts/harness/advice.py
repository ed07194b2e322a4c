"""Sources that `check` flags, each with the edit that one kind of advice asks for.

An edit takes the lines and the counts from the advice, so wrong ones give a source that does not compile, or stays flagged.
"""
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .product import Json

Edit = Callable[[list[str], Json], list[str]]
# The statements that an edit may move have this indentation.
STEP = "    "


@dataclass(frozen=True)
class Case:
    source: str
    rule: str
    remedy: str
    edit: Edit
    config: str = ""
    asm: str = "9.11.1"
    file: str = "Main.java"
    compiler: str = "javac"
    next_compiler: str | None = None


def steps(count: int, step: Callable[[int], str]) -> str:
    return "".join(f"{STEP}{step(index)}\n" for index in range(count))


def java(members: str, printed: str = "run(new int[] {0, 22, 333})", others: str = "") -> str:
    main = f" public static void main(String[] a) {{ System.out.println({printed}); }}"
    return f"public class Main {{\n{members}{main}\n}}\n{others}"


def method(body: str, result: str = "x[0]") -> str:
    return f" static Object run(int[] x) {{\n{body}  return {result};\n }}\n"


def parts(lines: list[str], advice: Json) -> Iterator[list[int]]:
    """For each part of the advice, the indices of its statements."""
    for part in advice["parts"]:
        yield [index for index in range(part["first"] - 1, part["last"]) if lines[index].startswith(STEP)]


def add_members(lines: list[str], members: list[str]) -> list[str]:
    return [lines[0], *members, *lines[1:]]


def number(advice: Json, pattern: str) -> int:
    return int(re.findall(pattern, advice["text"])[0].replace(",", ""))


def extract(lines: list[str], advice: Json, parameter: str = "int[] x") -> list[str]:
    """Each part becomes a method."""
    members = []
    for part in filter(None, list(parts(lines, advice))):
        members += [f" static void from{part[0]}({parameter}) {{", *(lines[index] for index in part), " }"]
        for index in part:
            lines[index] = ""
        lines[part[0]] = f"from{part[0]}({parameter.rpartition(' ')[2]});"
    return add_members(lines, members)


def extract_cases(lines: list[str], advice: Json) -> list[str]:
    """Each part becomes a method with a switch of its own."""
    edited = extract(lines, advice, "int[] x, int op")
    text = "\n".join(edited).replace("int op) {", "int op) { switch (op) {").replace("break;\n }", "break;\n }}")
    return re.sub(r"(from\d+)\(op\)", r"\1(x, op)", text.replace("x.clone()) switch (op) {", "x.clone()) {")).splitlines()


def extract_nest(lines: list[str], advice: Json) -> list[str]:
    """Each `try` that the advice names starts a method, the innermost first."""
    members = []
    for part in reversed(advice["parts"]):
        first = part["first"] - 1
        last = next(index for index, line in enumerate(lines) if line.endswith(f"// closes {first}"))
        members += [f" static void from{first}(int[] x) {{", *lines[first : last + 1], " }"]
        lines[first : last + 1] = [f"from{first}(x);"]
    return add_members(lines, members)


def in_place(change: Callable[[str], str]) -> Edit:
    """Changes each statement on the lines of the advice."""

    def edit(lines: list[str], advice: Json) -> list[str]:
        named = {index for part in parts(lines, advice) for index in part}
        return [change(line) if index in named else line for index, line in enumerate(lines)]

    return edit


def into_array(lines: list[str], advice: Json) -> list[str]:
    copies = in_place(lambda line: re.sub(r"v(\d+)", r"v[\1]", line))(lines, advice)
    rest = [re.sub(r"\bv(\d+)", r"v[\1]", line) for line in copies if "Object v" not in line]
    return [line + " Object[] v = new Object[400];" * line.endswith("x) {") for line in rest]


def flatten(lines: list[str], advice: Json) -> list[str]:
    def in_steps(line: str) -> str:
        heads = re.findall(r"link\((x\[\d\]), ", line)
        return "int v = 0; " + " ".join(f"v = link({head}, v);" for head in reversed(heads))

    return in_place(in_steps)(lines, advice)


def move_values(lines: list[str], advice: Json) -> list[str]:
    members = []
    for part in parts(lines, advice):
        for index in part:
            declaration, _, value = lines[index].partition(" = ")
            lines[index] = f"{declaration} = make{index}();"
            members.append(f" static int[] make{index}() {{ return new int[] {value} }}")
    return add_members(lines, members)


def move_arguments(lines: list[str], _: Json) -> list[str]:
    """The constructor finds each constant's arguments in one of two tables."""
    values = [line[line.index("(") + 1 : -2] for line in lines if line.startswith(STEP)]
    half = len(values) // 2
    tables = [f" static int[][] table{at}() {{ return new int[][] {{{', '.join(it)}}}; }}" for at, it in enumerate([values[:half], values[half:]])]
    lookup = f"Code() {{ data = (ordinal() < {half} ? Main.table0() : Main.table1())[ordinal() % {half}]; }}"
    bare = [line.partition("(")[0] + "," if line.startswith(STEP) else line.replace("Code(int[] d) { data = d; }", lookup) for line in lines]
    return add_members(bare, tables)


def spread(opening: str) -> Edit:
    """The members of each part go into a type of their own, to which the uses of `Code` then refer."""

    def edit(lines: list[str], advice: Json) -> list[str]:
        members = [index for index, line in enumerate(lines) if line.startswith(STEP)]
        size = -(-len(members) // number(advice, r"over (\d+) "))
        groups = list(parts(lines, advice)) or [members[start : start + size] for start in range(0, len(members), size)]
        homes = {re.findall(r"C\d+", lines[index])[0]: f"Code{at}" for at, group in enumerate(groups) for index in group}
        main = [re.sub(r"Code\.(C\d+)", lambda use: f"{homes[use[1]]}.{use[1]}", line) for line in lines[: members[0] - 1]]
        return main + [line for at, group in enumerate(groups) for line in (f"{opening} Code{at} {{", *(lines[it] for it in group), "}")]

    return edit


def replace(old: str, new: str, named: str) -> Edit:
    def edit(lines: list[str], advice: Json) -> list[str]:
        return [line.replace(old, new) for line in lines] if named in advice["text"] else lines

    return edit


def table(length: int, seed: int) -> str:
    return "{" + ", ".join(str(200 + seed + index) for index in range(length)) + "}"


def holder(opening: str, count: int, member: Callable[[int], str], printed: str, rest: str = "") -> str:
    return java("", printed.replace("LAST", f"C{count - 1}"), f"{opening} Code {{\n{steps(count, member)}{rest}}}\n")


def nested_try(depth: int) -> str:
    # The first `try` is on the line with the index 2.
    opens = steps(depth, lambda i: f"try {{ int v{i} = x[1] / x[2] + {i}; x[0] += v{i};")
    return method(opens + steps(depth, lambda i: f"}} catch (ArithmeticException e) {{ x[0]--; }} // closes {depth + 1 - i}"))


def router(count: int) -> str:
    classes = "".join(f"  case class Op{i}(key: Option[String], amount: Int)\n" for i in range(count))
    cases = steps(count, lambda i: f"case Some((Some(tenant: String), Op{i}(Some(key), amount))) => tenant.length + key.length + amount")
    main = '  def main(a: Array[String]): Unit = println(route(Some((Some("t"), Op7(Some("k"), 1)))))\n'
    return f"object Main {{\n{classes}  def route(message: Any): Int = message match {{\n{cases}    case _ => -1\n  }}\n{main}}}\n"


OPTIONAL = java(method(steps(170, lambda i: f'String t{i}; if (x.length <= {i}) x[0]--; else {{ t{i} = "" + x[{i}]; x[0] += t{i}.length(); }}')))
COPIES = steps(400, lambda i: f"Object v{i} = null;") + "  for (int i = 0; i < x[2] + 99; i++) {\n" + steps(399, lambda i: f"v{i} = v{i + 1};")
NULLS = steps(330, lambda i: f"String v{i} = null;") + steps(330, lambda i: f'if (x[1] > {i}) v{i} = "s"; else x[0]++;')
NESTED = "".join(f"link(x[{i % 3}], " for i in range(2200)) + "0" + ")" * 2200
CASES_OF_A_SWITCH = steps(1200, lambda i: f"case {i}: x[0] += {i + 200}; break;")
SKIPPED = steps(300, lambda i: f"int v{i} = {i};") + "  if (x[2] > 0) {\n" + steps(3700, lambda i: f"x[0] += {i + 200};") + "  }\n"
RICH = holder("enum", 300, lambda i: f"C{i}(new int[] {table(27, i)}),", "Code.LAST.data[5]", " ; final int[] data; Code(int[] d) { data = d; }\n")
REGISTRY = " static final java.util.List<Integer> L = new java.util.ArrayList<>();\n static {\n" + steps(4100, lambda i: f"L.add({i + 200});")
INLINED = (
    "inline fun width(text: String): Int = text.count { it != ' ' } + text.count { it == '1' }\n"
    + "fun String.tally(test: (Char) -> Boolean) = count(test)\n"
    + "fun main() {\n  var sum = 0\n" + steps(80, lambda i: f'sum += width("a {i}")') + "  println(sum)\n}\n"
)

CASES = {
    "scopes": Case(OPTIONAL, "merge-cost", "narrow-scopes", in_place(lambda line: f"{{ {line} }}")),
    "statements": Case(OPTIONAL, "merge-cost", "split", extract),
    "nest": Case(java(nested_try(120)), "merge-cost", "split", extract_nest),
    "copies": Case(java(method(COPIES + '  v399 = "seed"; }\n', "v0")), "merge-cost", "break-copy-chain", into_array),
    "nulls": Case(
        java(method(NULLS, "v3 + v329 + x[0]") + " static String unset() { return null; }\n"),
        "merge-cost", "type-nulls", in_place(lambda line: line.replace("= null", "= unset()")), asm="9.4",
    ),
    "expression": Case(
        java(method(f"{STEP}int v = {NESTED};\n", "v") + " static int link(int a, int b) { return 31 * b + a; }\n"),
        "frame-memory", "flatten-expression", flatten,
    ),
    "switch": Case(java(method(f"  for (int op : x.clone()) switch (op) {{\n{CASES_OF_A_SWITCH}  }}\n")), "jit-size", "split", extract_cases),
    "jump": Case(java(method(SKIPPED)), "tool-failure", "split", extract, "tools = ['jacoco']"),
    "registry": Case(
        java(REGISTRY + " }\n static final int SIZE = L.size();\n", "SIZE"),
        "method-size", "split", lambda lines, advice: extract(lines, advice, ""),
    ),
    "tables": Case(
        java(steps(6, lambda i: f"static final int[] T{i} = {table(1300, i)};"), "T0[7] + T5[1299]"), "method-size", "move-values", move_values
    ),
    "arguments": Case(RICH, "method-size", "move-values", move_arguments),
    "constants": Case(holder("enum", 3800, lambda i: f"C{i},", "Code.LAST"), "method-size", "split-class", spread("enum")),
    "values": Case(holder("enum", 1100, lambda i: f"C{i},", "Code.LAST"), "jit-size", "split-class", spread("enum")),
    "fields": Case(
        holder("class", 5100, lambda i: f'static final String C{i} = new String("c");', "Code.LAST"), "method-size", "split-class", spread("class")
    ),
    "inline": Case(INLINED, "jit-size", "stop-inlining", replace("text.count", "text.tally", "function count "), file="Main.kt", compiler="kotlin"),
    "compiler": Case(
        router(45), "merge-cost", "change-compiler", lambda lines, _: lines,
        file="Main.scala", compiler="scala-2.12.9", next_compiler="scala-2.12.21",
    ),
}
