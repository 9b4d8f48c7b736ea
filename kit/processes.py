"""Runs each job in a process of its own, so that no crash or hang can take the kit with it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LAST_LINES = 8
REFUSED = 2  # tightfit's status for bad input, whose message says it all


class Failure(Exception):
    """Ends one check."""


class OutOfTime(Exception):
    def __str__(self) -> str:
        return "the time ran out."


@dataclass(frozen=True)
class Finished:
    output: str
    peak_bytes: int

    @property
    def result(self) -> dict[str, Any]:
        return dict(json.loads(self.output))


class Processes:
    """Those of one part, which all end by its deadline."""

    def __init__(self, cache: Path, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds
        # The kit's own packages come first, whatever tightfit may be installed.
        path = [str(Path(__file__).resolve().parent.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
        own = {"PYTHONPATH": os.pathsep.join(path), "TIGHTFIT_CACHE": str(cache), "HF_HUB_OFFLINE": "1"}
        self._variables = os.environ | own
        # Python looks for modules in the working folder first, and this one has none.
        self._folder = cache.parent

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def require_time(self) -> None:
        if self.seconds_left <= 0:
            raise OutOfTime

    def run(self, *words: object, variables: Mapping[str, str] | None = None, seconds: float | None = None) -> Finished:
        self.require_time()
        limit = min(self.seconds_left, seconds or self.seconds_left)
        started = time.monotonic()
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+", errors="replace") as errors:
            process = subprocess.Popen(
                [str(word) for word in words],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                cwd=self._folder,
                env={**self._variables, **(variables or {})},
                start_new_session=True,
            )
            timer = threading.Timer(limit, _end_group, [process.pid])
            timer.start()
            try:
                _, status, usage = os.wait4(process.pid, 0)
            finally:
                timer.cancel()
                _end_group(process.pid)
            process.returncode = code = os.waitstatus_to_exitcode(status)
            output.seek(0)
            errors.seek(0)
            if code == 0:
                return Finished(output.read(), usage.ru_maxrss * 1024)
            if time.monotonic() - started >= limit:
                raise OutOfTime
            how = f"by signal {-code}" if code < 0 else f"with status {code}"
            last_lines = [line[:300] for line in errors.read().strip().splitlines()[-LAST_LINES:]]
            if code == REFUSED and last_lines and last_lines[0].startswith("error: "):
                raise Failure("\n".join(last_lines).removeprefix("error: "))
            raise Failure("\n".join([f"a process ended {how}.", *last_lines]))

    def module(self, name: str, *words: object, **options: Any) -> Finished:
        return self.run(sys.executable, "-m", name, *words, **options)


def _end_group(leader: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)
