"""Edits each slow Scala case as `jvmframes explain` advises."""
import re
import sys
from collections.abc import Callable

# The first and the last line of a part, counted from 1.
Range = tuple[int, int]


def ranges(advice: str) -> list[Range]:
    found = re.search(r"Move lines \S+ into \d+ methods: ([-\d, ]+)\.", " ".join(advice.split()))
    if not found:
        sys.exit(f"no lines to split at in:\n{advice}")
    return [(int(first), int(last)) for first, last in re.findall(r"(\d+)-(\d+)", found[1])]


def split_match(source: str, advice: str) -> str:
    """Each range of cases becomes a method, which hands the rest to the next."""
    lines = source.splitlines(keepends=True)
    for first, _ in ranges(advice)[1:]:
        bridge = f"    case _ => from{first}(message)\n  }}\n  def from{first}(message: Any): Int = message match {{\n"
        lines[first - 1] = bridge + lines[first - 1]
    return "".join(lines)


def split_statements(source: str, advice: str) -> str:
    """Each range becomes a local method, called where it stood."""
    lines = source.splitlines(keepends=True)
    for first, last in ranges(advice):
        lines[first - 1] = f"def from{first}(): Unit = {{\n{lines[first - 1]}"
        lines[last - 1] += f"}}\nfrom{first}()\n"
    return "".join(lines)


def split_parser(source: str, advice: str) -> str:
    """Each range of alternatives becomes a parser of its own."""
    lines, parts = source.splitlines(keepends=True), ranges(advice)
    calls = " | ".join(f"from{first}" for first, _ in parts)
    bodies = {first: "".join(lines[first - 1 : last]).rstrip("| \n") for first, last in parts}
    parsers = "".join(f"  )\n  def from{first}[$: P]: P[Unit] = P(\n{body}\n" for first, body in bodies.items())
    return "".join([*lines[: parts[0][0] - 1], f"{calls}\n", parsers, *lines[parts[-1][1] :]])


def typed_null(source: str, advice: str) -> str:
    if "a method that returns null as the local's type" not in " ".join(advice.split()):
        sys.exit(f"nothing about null in:\n{advice}")
    return source.replace("= null", "= unset").replace("  def use", "  def unset: String = null\n  def use")


EDITS: dict[str, Callable[[str, str], str]] = {
    "Route": split_match,
    "Lookups": split_statements,
    "Counters": split_statements,
    "ManyKeywords": split_parser,
    "NullThenSet": typed_null,
    "Router": split_match,
    "Ranges50": split_statements,
    "Annotated100": split_statements,
}
