"""Reads tables and folders, and compares them."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

Row = tuple[str, ...]


def rows(table: str) -> list[Row]:
    """The rows of tab-separated text, without its heading."""
    # A name from a class file can hold characters at which `splitlines` would split.
    return [tuple(line.split("\t")) for line in table.split("\n")[1:] if line]


def records(table: str) -> list[dict[str, str]]:
    """The rows of tab-separated text, with each cell under its heading."""
    headings = table.partition("\n")[0].split("\t")
    return [dict(zip(headings, row, strict=False)) for row in rows(table)]


def count_differences(real: Iterable[Row], ours: Iterable[Row]) -> int:
    """Prints the first rows that only one side has. Gives the number of such rows on the side with more; order is ignored."""
    expected, actual = Counter(real), Counter(ours)
    missed, invented = expected - actual, actual - expected
    for row, side in sorted([(row, "real") for row in missed] + [(row, "ours") for row in invented])[:20]:
        print(side, "\t".join(row)[:400], sep="\t")
    return max(missed.total(), invented.total())


def files(folder: Path, pattern: str = "*") -> dict[Path, bytes]:
    """The content of each file below a folder, by its path from there."""
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob(pattern) if path.is_file()}


def class_files(folder: Path) -> dict[Path, bytes]:
    return files(folder, "*.class")
