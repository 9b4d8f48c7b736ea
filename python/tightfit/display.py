"""Small tables, for a terminal and for a notebook."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from tightfit.errors import printable


@dataclass(frozen=True)
class Section:
    title: str
    rows: Sequence[Sequence[str]]
    header: Sequence[str] = ()
    note: str = ""


def size_text(size: int) -> str:
    if size >= 2**30:
        return f"{size / 2**30:.2f} GiB"
    return f"{size / 2**20:.0f} MiB" if size >= 2**20 else f"{size / 2**10:.0f} KiB"


def as_text(sections: Sequence[Section]) -> str:
    lines = []
    for section in sections:
        rows = [row for row in (section.header, *section.rows) if row]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines += [section.title, *section.note.splitlines()]
        lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return printable("\n".join(lines))


def as_html(sections: Sequence[Section], pictures: Sequence[str] = ()) -> str:
    def row_of(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f'<{tag} style="text-align:left">{escape(cell)}</{tag}>' for cell in cells) + "</tr>"

    parts = []
    for section in sections:
        rows = row_of(section.header, "th") * bool(section.header) + "".join(row_of(row, "td") for row in section.rows)
        note = f'<p style="white-space:pre-line;max-width:40em">{escape(section.note)}</p>' * bool(section.note)
        parts.append(f"<div><b>{escape(section.title)}</b>{note}<table>{rows}</table></div>")
    # The classes keep MathJax from reading a user's dollar signs.
    start = '<div class="tex2jax_ignore mathjax_ignore" style="display:flex;flex-wrap:wrap;gap:1em 2em">'
    return "".join([start, *parts, *pictures, "</div>"])
