"""Scala methods that are harmless as written, and call what scalac's inliner copies. As shapes.py."""
from .shapes import lines, method, total


def annotated(n: int) -> str:
    members = "  @inline final def when(c: Boolean)(f: Int => Int, v: Int): Int = if (c) f(v) else v\n"
    return method("(x: Array[Int]): Int", "    var v = 0\n" + lines(n, lambda i: f"v = when(x({i}) > 0)(_ + {i}, v)") + "    v\n", members)


def option_chains(n: int) -> str:
    steps = lines(n, lambda i: f'val v{i} = in.get("k{i}").map(_.length + {i}).getOrElse(0)')
    return method("(in: Map[String, String]): Int", steps + total(n))


def foreach_sum(n: int) -> str:
    return method("(x: List[Int]): Int", "    var sum = 0\n" + lines(n, lambda i: f"x.foreach(k => if (k > {i}) sum += k)") + "    sum\n")


def ranges(n: int) -> str:
    return method("(x: Array[Int]): Unit", lines(n, lambda i: f"for (k <- 0 until x.length) x(k) += {i}"))


def requires(n: int) -> str:
    return method("(x: Array[Int]): Unit", lines(n, lambda i: f'require(x({i}) > 0, "field {i} is " + x({i}))'))


def logging(n: int) -> str:
    members = "  var on = false\n  def debug(text: => String): Unit = if (on) System.err.println(text)\n"
    return method("(x: Array[Int]): Unit", lines(n, lambda i: f'debug("step {i}: " + x({i}))'), members)


def array_maps(n: int) -> str:
    return method("(x: Array[Int]): Int", lines(n, lambda i: f"val v{i} = x.map(_ * {i}).count(_ > 9)") + total(n))


def settings(n: int) -> str:
    steps = lines(n, lambda i: f'in.get("k{i}").foreach {{ text => v{i % 5} = text }}')
    return method("(in: Map[String, String]): String", lines(5, lambda i: f'var v{i} = ""') + steps + total(5))


def array_loops(n: int) -> str:
    steps = lines(n, lambda i: f"if (x.exists(_ == {i})) x.foreach(it => sum += it * {i})")
    return method("(x: Array[Long]): Long", f"    var sum = 0L\n{steps}    sum\n")


def array_columns(n: int) -> str:
    steps = lines(n, lambda i: f'val v{i} = rows.map(_.drop({i})).indexWhere(_.startsWith("{i}"))')
    return method("(rows: Array[String]): Int", steps + total(n))


def generic_arrays(n: int) -> str:
    steps = lines(n, lambda i: f"val v{i} = x.map(_.## + {i}).count(_ > 9) + x.count(_.## > {i})")
    return method("[T](x: Array[T]): Int", steps + total(n))


# The shapes below are held out: none of them has changed the model.


def folds(n: int) -> str:
    steps = lines(n, lambda i: f'val v{i} = in.get({i}).filter(_.nonEmpty).fold("none")(_.trim)')
    return method("(in: Map[Int, String]): String", steps + total(n))


def searches(n: int) -> str:
    steps = lines(n, lambda i: f"if (x.exists(_ == {i}) && x.forall(_ < limit)) found = {i}")
    return method("(x: List[Int], limit: Int): Int", f"    var found = 0\n{steps}    found\n")


def retries(n: int) -> str:
    members = "  def attempt[A](other: A)(body: => A): A = try body catch { case _: RuntimeException => other }\n"
    return method("(x: Array[String]): Int", lines(n, lambda i: f"val v{i} = attempt(0)(x({i}).toInt)") + total(n), members)


def bounds(n: int) -> str:
    members = "  @inline final def clamp(v: Int, low: Int, high: Int): Int = if (v < low) low else if (v > high) high else v\n"
    return method("(x: Array[Int]): Unit", lines(n, lambda i: f"x({i}) = clamp(x({i}), 0, {i})"), members)


def mixins(n: int) -> str:
    members = "  trait Checks { final def check(ok: Boolean)(fail: => Unit): Unit = if (!ok) fail }\n"
    steps = lines(n, lambda i: f'c.check(x({i}) > 0) {{ out.append("bad {i}") }}')
    return method("(c: Checks, x: Array[Int], out: StringBuffer): Unit", steps, members)


def lookups(n: int) -> str:
    steps = lines(n, lambda i: f"val v{i} = in.get({i}).flatMap(key => names.get(key + suffix)).orElse(names.get(suffix))")
    return method("(in: Map[Int, String], names: Map[String, Int], suffix: String): Int", steps + total(n, "v{}.size"))


def counts(n: int) -> str:
    steps = lines(n, lambda i: f"for (word <- in.get({i}); if word.length > limit) {{ total += word.length; last = word }}")
    body = f'    var total = 0\n    var last = ""\n{steps}    last + total\n'
    return method("(in: Map[Int, String], limit: Int): String", body)


def array_folds(n: int) -> str:
    steps = lines(n, lambda i: f"val v{i} = prices.foldLeft({i})((sum, price) => if (price > {i}) sum + price.toInt else sum)")
    return method("(prices: Array[Double]): Int", steps + total(n))


def array_fields(n: int) -> str:
    steps = lines(n, lambda i: f'if (names.forall(_.length > {i})) out.append(ids.find(_ > {i}).getOrElse(0))')
    return method("(out: StringBuffer): Unit", steps, '  val names = Array("a")\n  val ids = Array(1)\n')


def array_tables(n: int) -> str:
    return method("(size: Int): Int", lines(n, lambda i: f"val v{i} = Array.tabulate(size)(_ * {i}).count(_ % 3 == 0)") + total(n))
