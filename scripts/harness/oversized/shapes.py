"""Programs with methods that are too large. Each gives its source and what it must print, which is worked out here."""
from collections.abc import Iterable

from ..watch.cure_cases import lines

PRIME = 1_000_003
Program = tuple[str, list[int]]


def fold(values: Iterable[int]) -> int:
    total = 0
    for value in values:
        total = (total * 31 + value) % PRIME
    return total


def machine(count: int) -> int:
    """Every seventh state runs, and every third of those throws."""
    return fold(-1 + PRIME if i % 3 == 0 else len(f"s{i}") + i % 10 for i in range(0, count, 7))


def scala(name: str, times: int) -> Program:
    """A state machine with a `try` in each case, and a table that is one expression."""
    states, rows = 1150 * times, 2750 * times
    cases = lines(states, lambda i: (
        f'      case {i} => try {{ sum = mix(sum, check({i}, label + state).length + {i % 10}) }} '
        f'catch {{ case _: IllegalStateException => sum = mix(sum, {PRIME - 1}) }}; state += 7'
    ))
    table = lines(rows, lambda i: f"    Row({i}, if (flag) {i % 100} else 0),")
    return f"""object {name} {{
  final case class Row(key: Int, value: Int)
  def mix(sum: Long, value: Int): Long = (sum * 31 + value) % {PRIME}
  def check(state: Int, text: String): String = if (state % 3 == 0) throw new IllegalStateException else text
  def machine(label: String): Long = {{
    var state = 0
    var sum = 0L
    while (state < {states}) state match {{
{cases}      case _ => state += 1
    }}
    sum
  }}
  def table(flag: Boolean): List[Row] = List[Row](
{table}    Row(0, 0))
  def main(args: Array[String]): Unit = {{
    println(machine("s"))
    println(table(true).foldLeft(0L)((sum, row) => mix(sum, row.key + row.value)))
  }}
}}
""", [machine(states), fold([*(i + i % 100 for i in range(rows)), 0])]


def kotlin(name: str, times: int) -> Program:
    """Inlined lambdas that change a variable and return early, and a map that is one expression.

    They have no loops, as kotlinc's own analyzer takes minutes on a thousand of those.
    """
    steps, rows = 1000 * times, 3150 * times
    body = lines(steps, lambda i: f"    both(items) {{ if (it < 0) return -1; sum = (sum * 31 + it + {i % 100}) % {PRIME} }}")
    table = lines(rows, lambda i: f"    {i} to x + {i % 100 + 6},")
    return f"""object {name} {{
  inline fun both(items: IntArray, body: (Int) -> Unit) {{ body(items[0]); body(items[1]) }}
  fun steps(items: IntArray): Long {{
    var sum = 0L
{body}    return sum
  }}
  fun table(x: Int): Map<Int, Int> = mapOf<Int, Int>(
{table}  )
  @JvmStatic fun main(args: Array<String>) {{
    println(steps(intArrayOf(1, 2)))
    println(table(1).entries.fold(0L) {{ sum, row -> (sum * 31 + row.key + row.value) % {PRIME} }})
  }}
}}
""", [fold(item + i % 100 for i in range(steps) for item in (1, 2)), fold(i + 7 + i % 100 for i in range(rows))]


def groovy(name: str, times: int) -> Program:
    """Dynamic stages with strings in a `try`, and static arithmetic in a loop."""
    stages, steps = 1000 * times, 3500 * times
    dynamic = lines(stages, lambda i: f'      sum = mix(sum, {i} % 3 == 0 ? 1 : "s${{{i}}}".size())')
    static = lines(steps, lambda i: f"      sum = (sum * 31 + round + {i % 100}) % {PRIME}L")
    return f"""class {name} {{
  static mix(sum, value) {{ (sum * 31L + value) % {PRIME} }}
  def stages() {{
    def sum = 0L
    try {{
{dynamic}      throw new IllegalStateException()
    }} catch (IllegalStateException e) {{
      sum
    }}
  }}
  @groovy.transform.CompileStatic static long steps() {{
    long sum = 0
    for (int round = 0; round < 2; round++) {{
{static}    }}
    sum
  }}
  static void main(String[] args) {{
    println new {name}().stages()
    println steps()
  }}
}}
""", [fold(1 if i % 3 == 0 else len(f"s{i}") for i in range(stages)), fold(turn + i % 100 for turn in (0, 1) for i in range(steps))]


def clojure(name: str, times: int) -> Program:
    """Statements with a condition each, in a loop. They use no local, as Clojure compares each use of one with all the others."""
    steps = 750 * times
    body = lines(steps, lambda i: f"    (if (even? (turn)) (mix! {i % 100}) (mix! (turn)))")
    return f""";; {name}
(def state (atom {{:sum 0 :turn 0}}))
(defn turn [] (:turn @state))
(defn mix! [value] (swap! state update :sum #(mod (+ (* % 31) value) {PRIME})))
(defn steps []
  (while (< (turn) 2)
{body}    (swap! state update :turn inc)))
(steps)
(println (:sum @state))
""", [fold([*(i % 100 for i in range(steps)), *[1] * steps])]


def page(rows: int) -> str:
    """A page in kotlinx.html, whose tags are inline functions."""
    body = lines(rows, lambda i: f'    div("r{i}") {{\n      h3 {{ +"t{i}" }}\n      p {{ span {{ +"v$n" }} }}\n      ul {{ li {{ +"a" }}; li {{ +"b" }} }}\n    }}')
    return f"import kotlinx.html.*\nimport kotlinx.html.stream.createHTML\nfun page(n: Int): String = createHTML().html {{\n  body {{\n{body}  }}\n}}\n"


def tags(rows: int) -> str:
    """The same with inline functions of its own. Each row starts on a line that is 1 more than a multiple of 3."""
    body = lines(rows, lambda i: f'  row(out) {{\n    cell(out) {{ out.append({i}) }}\n  }}')
    return (
        'inline fun tag(out: StringBuilder, name: String, body: () -> Unit) { out.append("<").append(name).append(">"); body(); '
        'out.append("</").append(name).append(">") }\n'
        'inline fun row(out: StringBuilder, body: () -> Unit) = tag(out, "tr", body)\n'
        'inline fun cell(out: StringBuilder, body: () -> Unit) = tag(out, "td", body)\n'
        f"\n\nfun table(out: StringBuilder) {{\n{body}}}\n"
    )


def java_statements(name: str, count: int) -> str:
    body = lines(count, lambda i: f"    x = x * 31 + {i % 100 + 6};")
    return f"public class {name} {{\n  public static int run(int x) {{\n{body}    return x;\n  }}\n}}\n"
