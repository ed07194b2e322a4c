"""Scala methods of many shapes, each a function of its size. All compile under Scala 2.12, 2.13 and 3."""
from collections.abc import Callable


def lines(count: int, line: Callable[[int], str]) -> str:
    return "".join(f"    {line(i)}\n" for i in range(count))


def total(count: int, term: str = "v{}") -> str:
    return "    " + " + ".join(term.format(i) for i in range(count)) + "\n"


def method(signature: str, body: str, members: str = "") -> str:
    return f"{members}  def run{signature} = {{\n{body}  }}\n"


def match(selector: str, cases: str, default: str) -> str:
    return f"    {selector} match {{\n{cases}    case _ => {default}\n    }}\n"


TREES = (
    "  sealed trait Tree\n  final case class Add(l: Tree, r: Tree) extends Tree\n"
    "  final case class Neg(t: Tree) extends Tree\n  final case class Num(n: Int) extends Tree\n"
)


def tree_match(n: int) -> str:
    cases = lines(n, lambda i: f"case Add(Neg(a), Num({i})) => Add(a, Num({i}))" if i % 2 else f"case Neg(Add(Num({i}), b)) => Neg(b)")
    return method("(t: Tree): Tree", match("t", cases, "t"), TREES)


def list_match(n: int) -> str:
    cases = lines(n, lambda i: f'case "c{i}" :: a :: b :: Nil => a.length + b.length')
    return method("(words: List[String]): Int", match("words", cases, "0"))


def tuple_match(n: int) -> str:
    cases = lines(n, lambda i: f"case (Some(x), Right(y)) if x == {i} => x + y")
    return method("(a: Option[Int], b: Either[String, Int]): Int", match("(a, b)", cases, "0"))


def extractors(n: int) -> str:
    members = "  object Pair { def unapply(s: String): Option[(String, Int)] = if (s.isEmpty) None else Some((s.tail, s.length)) }\n"
    return method("(s: String): Int", match("s", lines(n, lambda i: f"case Pair(rest, {i}) => rest.length"), "0"), members)


def partial_function(n: int) -> str:
    cases = lines(n, lambda i: f"case Add(Num(k), rest) if k > {i} => Neg(rest)")
    return f"{TREES}  def run: PartialFunction[Tree, Tree] = {{\n{cases}  }}\n"


def string_match(n: int) -> str:
    return method("(s: String): Int", match("s", lines(n, lambda i: f'case "word{i}" => {i}'), "-1"))


def state_machine(n: int) -> str:
    cases = lines(n, lambda i: f"case {i} => if (in(at) > {i}) {{ v{i % 6} += at; state = {(i * 7 + 1) % n} }} else state = {(i + 1) % n}")
    loop = f"    while (at < in.length) {{\n{match('state', cases, 'state = 0')}    at += 1\n    }}\n"
    return method("(in: Array[Int]): Int", lines(6, lambda i: f"var v{i} = 0") + "    var at = 0\n    var state = 0\n" + loop + total(6))


def flags_loop(n: int) -> str:
    steps = lines(n, lambda i: f'if (word == "w{i}") v{i % 4} = word.length * {i}L')
    loop = f"    while (words.hasNext) {{\n    val word = words.next()\n{steps}    }}\n"
    return method("(words: Iterator[String]): Long", lines(4, lambda i: f"var v{i} = 0L") + loop + total(4))


def accumulator(n: int) -> str:
    return method("(x: Array[Int]): Int", "    var sum = 0\n" + lines(n, lambda i: f"if (x({i}) > 0) sum = x({i}) * 3") + "    sum\n")


def nested_loops(n: int) -> str:
    def loop(i: int) -> str:
        return f"var i{i} = 0; while (i{i} < x.length) {{ var j = 0; while (j < i{i}) {{ if (x(j) > {i}) best = j; j += 1 }}; i{i} += 1 }}"

    return method("(x: Array[Int]): Int", "    var best = 0\n" + lines(n, loop) + "    best\n")


def try_catch(n: int) -> str:
    steps = lines(n, lambda i: f'try {{ val v = x({i}).toInt; last = v }} catch {{ case e: NumberFormatException => log.append(e) }}')
    return method("(x: Array[String], log: StringBuffer): Int", f"    var last = 0\n{steps}    last\n")


def try_finally(n: int) -> str:
    steps = lines(n, lambda i: f"val v{i} = if (x({i}) == null) 0 else x({i}).length; count += v{i}")
    body = f"    var count = 0\n    try {{ try {{\n{steps}    }} finally log.append(count) }} finally log.append('.')\n    count\n"
    return method("(x: Array[String], log: StringBuffer): Int", body)


def closures(n: int) -> str:
    steps = lines(n, lambda i: f"val v{i} = if (x.length > {i}) x.map(_ + {i}).sum else {i}")
    return method("(x: List[Int]): Int", steps + total(n))


def comprehension(n: int) -> str:
    steps = lines(n, lambda i: f"val v{i} = (for {{ a <- in.get({i}); b <- in.get(a) if b > a }} yield a + b) match {{ case Some(s) => s; case None => 0 }}")
    return method("(in: Map[Int, Int]): Int", steps + total(n))


def null_then_list(n: int) -> str:
    body = lines(n, lambda i: f"var v{i}: List[Int] = null") + lines(n, lambda i: f"if (x.length > {i}) v{i} = x") + lines(n, lambda i: f"out.add(v{i})")
    return method("(x: List[Int], out: java.util.List[AnyRef]): Unit", body)


def wide(n: int) -> str:
    return method("(x: Array[Int]): Unit", lines(n, lambda i: f"val v{i} = x({i})") + lines(n, lambda i: f"x({i}) = v{n - 1 - i}"))


def table(n: int) -> str:
    return method(": Map[String, Int]", "    Map(\n" + lines(n, lambda i: f'("key{i}", {i}),') + '    ("", 0))\n')


def destructuring(n: int) -> str:
    steps = lines(n, lambda i: f"val (v{i}, w{i}) = if (x({i}) > 0) (x({i}), 1) else (0, x({i}))")
    return method("(x: Array[Int]): Int", steps + total(n, "v{0} * w{0}"))


def short_circuits(n: int) -> str:
    steps = lines(n, lambda i: f"if (x({i}) > 0 && {{ val s = names({i}); s != null && s.nonEmpty }}) found += 1")
    return method("(x: Array[Int], names: Array[String]): Int", f"    var found = 0\n{steps}    found\n")


def json_fields(n: int) -> str:
    steps = lines(n, lambda i: f'val v{i} = in.get("f{i}") match {{ case Some(s: String) => s; case Some(k: Int) => k.toString; case _ => "" }}')
    return method("(in: Map[String, Any]): String", steps + total(n))


def option_parser(n: int) -> str:
    cases = lines(n, lambda i: f'case "--o{i}" :: value :: tail => v{i % 8} = value; rest = tail')
    loop = f"    while (rest.nonEmpty) {{\n{match('rest', cases, 'rest = rest.tail')}    }}\n"
    return method("(args: List[String]): String", lines(8, lambda i: f'var v{i} = ""') + "    var rest = args\n" + loop + total(8))


def interpreter(n: int) -> str:
    cases = lines(n, lambda i: f"case Add(Num({i}), next) => run(next, acc + {i})")
    return TREES + f"  @annotation.tailrec\n  def run(t: Tree, acc: Int): Int = {{\n{match('t', cases, 'acc')}  }}\n"


def clamps(n: int) -> str:
    steps = lines(n, lambda i: f"if (x({i}) < low) low = x({i}) else if (x({i}) > high) high = x({i})")
    return method("(x: Array[Double]): Double", f"    var low = 0.0\n    var high = 0.0\n{steps}    high - low\n")


def locks(n: int) -> str:
    steps = lines(n, lambda i: f"lock.synchronized {{ if (x({i}) > seen) seen = x({i}) }}")
    return method("(x: Array[Int], lock: AnyRef): Int", f"    var seen = 0\n{steps}    seen\n")


def sequences(n: int) -> str:
    return method("(x: Seq[Int]): Int", match("x", lines(n, lambda i: f"case Seq({i}, a, b) if a < b => a * b"), "0"))


def validations(n: int) -> str:
    steps = lines(n, lambda i: f'check({i}) match {{ case Left(e) => errors = e :: errors; case Right(k) => if (k < 0) return Nil }}')
    return method("(check: Int => Either[String, Int]): List[String]", f"    var errors: List[String] = Nil\n{steps}    errors\n")


def builder(n: int) -> str:
    steps = lines(n, lambda i: f'if (x({i}) != null) out.append("f{i}=").append(x({i}))')
    return method("(x: Array[AnyRef], out: StringBuffer): Unit", steps)


def transitions(n: int) -> str:
    cases = lines(n, lambda i: f'case ("s{i % 7}", Some(event), {i}) => event.length')
    return method("(state: String, next: Option[String], code: Int): Int", match("(state, next, code)", cases, "0"))


def grid(n: int) -> str:
    return method("(x: Int, y: Int): Int", match("(x, y)", lines(n, lambda i: f"case ({i}, row) if row > {i % 5} => row * {i}"), "0"))
