"""Prints the tables of docs/performance.md."""

import sys
from collections.abc import Iterable


def row(*cells: object) -> None:
    """Prints a row of the current table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    """Begins a table."""
    print()
    row(*cells)
    print("|" + "---|" * len(cells), flush=True)


def progress(text: str) -> None:
    """Prints a line that is no part of a table."""
    print(text, file=sys.stderr, flush=True)


def listed(values: Iterable[object], form: str = "") -> str:
    """Formats the values of one cell."""
    return ", ".join(format(value, form) for value in values)


def millions(samples: float) -> str:
    """Formats a number of samples."""
    return f"{samples / 1e6:.3g} M"


def duration(seconds: float) -> str:
    """Formats a time as precisely as it repeats."""
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.{int(seconds < 600)}f} min"
