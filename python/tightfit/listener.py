"""Shows what the engine says while it works: its header, a bar, warnings, and the log for a callback."""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tightfit.errors import RunWarning, printable

Callback = Callable[[dict[str, Any]], object]

# A bar for anything shorter would only flicker.
SECONDS_BEFORE_A_BAR = 0.5


class Listener:
    def __init__(self, callback: Callback | None = None, shown: tuple[str, ...] = ("",)) -> None:
        """`shown` are the starts of the lines that are printed."""
        self._callback = callback
        self._shown = shown
        self._bars: dict[str, Any] = {}

    def text(self, line: str) -> None:
        if not line.startswith(self._shown):
            return
        self._close_bars(but="step")
        if bar := self._bars.get("step"):
            bar.write(line, file=sys.stderr)
        else:
            print(line, file=sys.stderr, flush=True)

    def event(self, kind: str, content: Any) -> None:
        if kind == "warning":
            warnings.warn(printable(content), RunWarning, stacklevel=_level_of_the_caller())
        elif kind == "log" and self._callback:
            self._callback(content)
        elif kind == "progress" and self._shown:
            self._progress(**content)

    def close(self) -> None:
        self._close_bars()

    def _progress(self, activity: str, unit: str, done: int, total: int, loss: float | None, memory: str) -> None:
        activity = printable(activity)
        bar = self._bars.get(unit)
        if bar is None or bar.desc != activity or done < bar.n:
            # Training's bar stays while an evaluation has its own.
            self._close_bars(but=None if unit == "step" else "step")
            bar = self._bars[unit] = _new_bar(activity, unit, done, total)
        bar.set_postfix_str(memory if loss is None else f"loss {loss:.4f}, {memory}", refresh=False)
        bar.update(done - bar.n)

    def _close_bars(self, but: str | None = None) -> None:
        for unit in [unit for unit in self._bars if unit != but]:
            self._bars.pop(unit).close()


def _new_bar(activity: str, unit: str, done: int, total: int) -> Any:
    with warnings.catch_warnings():
        # Without ipywidgets it warns, and draws in text.
        warnings.simplefilter("ignore")
        from tqdm.auto import tqdm

    trains = unit == "step"
    delay = 0 if trains else SECONDS_BEFORE_A_BAR
    return tqdm(desc=activity, unit=unit, initial=done, total=total or None, leave=trains, delay=delay, miniters=1)


def _level_of_the_caller() -> int:
    frame, level = sys._getframe(1), 1
    while frame.f_back and Path(frame.f_code.co_filename).is_relative_to(Path(__file__).parent):
        frame, level = frame.f_back, level + 1
    return level
