"""A run's loss and metric against its steps, as SVG that takes the colour of the page's text."""

from collections.abc import Sequence
from html import escape
from statistics import fmean
from typing import Any

Points = list[tuple[float, float]]

COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]
MOST_POINTS = 100
LEFT, TOP, WIDTH, HEIGHT = 56, 28, 260, 150


def curves_of(steps: Sequence[dict[str, Any]], metric: str | None) -> list[str]:
    titles = {"loss": "training loss", "valid_loss": "validation loss", f"valid_{metric}": f"validation {metric}"}
    charts = []
    for key, title in titles.items():
        folds: dict[int, Points] = {}
        for step in steps:
            if step.get(key) is not None:
                folds.setdefault(step["fold"], []).append((step["step"], step[key]))
        if folds:
            charts.append(_chart(title, {fold: _thinned(points) for fold, points in folds.items()}))
    return charts


def _thinned(points: Points) -> Points:
    size = -(-len(points) // MOST_POINTS)
    groups = (points[first : first + size] for first in range(0, len(points), size))
    return [(group[-1][0], fmean(value for _, value in group)) for group in groups]


def _chart(title: str, folds: dict[int, Points]) -> str:
    last = max(step for points in folds.values() for step, _ in points)
    values = [value for points in folds.values() for _, value in points]
    margin = (max(values) - min(values)) / 20 or 0.01
    low, high = min(values) - margin, max(values) + margin

    def text(x: float, y: float, words: str, anchor: str = "end", colour: str = "currentColor") -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'

    parts = [
        text(LEFT, TOP - 10, title, "start"),
        f'<path d="M{LEFT} {TOP}v{HEIGHT}h{WIDTH}" fill="none" stroke="currentColor" opacity=".5"/>',
        text(LEFT - 4, TOP + 8, f"{high:.3g}"),
        text(LEFT - 4, TOP + HEIGHT, f"{low:.3g}"),
        text(LEFT, TOP + HEIGHT + 16, "0", "start"),
        text(LEFT + WIDTH, TOP + HEIGHT + 16, f"step {last:,}"),
    ]
    for number, (fold, points) in enumerate(folds.items()):
        colour = COLOURS[number % len(COLOURS)]
        places = [(LEFT + WIDTH * step / last, TOP + HEIGHT * (high - value) / (high - low)) for step, value in points]
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in places)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="1.5"/>')
        parts.append(f'<circle cx="{places[-1][0]:.1f}" cy="{places[-1][1]:.1f}" r="2.5" fill="{colour}"/>')
        if len(folds) > 1:
            parts.append(text(LEFT + WIDTH + 8, TOP + 8 + 14 * number, f"fold {fold}", "start", colour))
    size = f'width="{LEFT + WIDTH + 56}" height="{TOP + HEIGHT + 24}"'
    return f'<svg {size} font-size="12" role="img" aria-label="{escape(title)}">{"".join(parts)}</svg>'
