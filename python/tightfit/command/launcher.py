"""The `tightfit` command starts here. It asks the engine what the job needs, and `hand_over` provides that."""

import sys
import time
from typing import NoReturn

from tightfit.engine import Question


def main() -> NoReturn:
    launch(sys.argv[1:])


def launch(words: list[str], frames: str | None = None) -> NoReturn:
    """The Python API, which listens for events, passes its `frames` as JSON."""
    started = time.monotonic()
    question = Question("--needs", *words)
    # The engine takes about as long to answer as the rest of the command takes to import.
    from tightfit.command.hand_over import hand_over

    hand_over(words, question, frames, started)
