"""Figures that were measured once in each of several rounds."""

from collections.abc import Sequence
from statistics import median


def with_spread(values: Sequence[float], form: str) -> str:
    """The median, and the least and greatest if there are several."""
    middle = format(median(values), form)
    return f"{middle} ({min(values):{form}} to {max(values):{form}})" if len(values) > 1 else middle


def ratios(ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    """Round by round, so that a machine's drift cancels."""
    return [our / their for our, their in zip(ours, theirs, strict=True)]


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A row may stop short."""
    widths = [max(len(row[column]) for row in rows if column < len(row)) for column in range(max(map(len, rows)))]
    return ["  " + "   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
