"""The source files of the builds under test."""

from ..watch.on_builds import LANGUAGES, source

CASES = 2200


def covered(name: str = "Covered") -> dict[str, str]:
    """A method that javac compiles, but that JaCoCo's probes take past 65,535 bytes. It starts on line 5."""
    cases = "".join(f"      case {i}: if (x % 3 == 0) return f(x + {i}); return f({i});\n" for i in range(CASES))
    text = (
        f"package demo;\npublic class {name} {{\n  static int f(int x) {{ return x % 7; }}\n"
        f"  public static int pick(int x) {{\n    switch (x) {{\n{cases}      default: return 0;\n    }}\n  }}\n}}\n"
    )
    return {f"src/main/java/demo/{name}.java": text}


def covered_test() -> dict[str, str]:
    """It runs every other case, and so half of the lines."""
    total = sum((2 * x if x % 3 == 0 else x) % 7 for x in range(0, CASES, 2))
    text = f"""package demo;
public class CoveredTest {{
  @org.junit.Test public void sums() {{
    int sum = 0;
    for (int x = 0; x < {CASES}; x += 2) sum += Covered.pick(x);
    org.junit.Assert.assertEquals({total}, sum);
  }}
}}
"""
    return {"src/test/java/demo/CoveredTest.java": text}


def healthy(name: str = "Healthy", value: int = 1) -> dict[str, str]:
    return {f"src/main/java/demo/{name}.java": f"package demo;\npublic class {name} {{ public static int one() {{ return {value}; }} }}\n"}


def covered_scala() -> dict[str, str]:
    """The same fault in Scala, whose incremental compiler notices a changed class."""
    steps = "".join(f"    if (x == {i}) n += {i}\n" for i in range(3500))
    return {"src/main/scala/Wide.scala": f"object Wide {{\n  def sum(x: Int): Int = {{\n    var n = 0\n{steps}    n\n  }}\n}}\n"}


def slow(language: str) -> dict[str, str]:
    """A class such as SlowKotlin, which the agent cures."""
    return {f"src/main/{language}/Slow.{LANGUAGES[language]}": source(language)}
