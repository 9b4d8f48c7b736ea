"""This module finds the engine's program, and puts questions to it."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from tightfit.errors import Error


def engine_path() -> Path:
    """The one that TIGHTFIT_ENGINE names, or else the one in the wheel."""
    return Path(os.environ.get("TIGHTFIT_ENGINE") or Path(__file__).parent / "native/bin/tightfit-engine")


class Question:
    """The engine starts on the question at once, so the caller can do other work before it takes the answer."""

    def __init__(self, *words: str) -> None:
        self._process: subprocess.Popen[bytes] | OSError
        try:
            # The engine inherits standard input and the other descriptors, since --config may name one.
            self._process = subprocess.Popen(
                [engine_path().absolute(), *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, close_fds=False
            )
        except OSError as error:
            self._process = error

    def answer(self) -> Any:
        """Gives the JSON that the engine prints. cli/commands.h lists the questions."""
        if isinstance(process := self._process, OSError):
            raise Error(f"the engine cannot be started ({process.strerror}).\nInstall tightfit again.")
        try:
            output, errors = process.communicate()
        finally:
            process.kill()
        if process.returncode != 0:
            said = errors.decode(errors="replace").strip().removeprefix("error: ")
            raise Error(said or f"the engine ended with status {process.returncode}.\nInstall tightfit again.")
        return json.loads(os.fsdecode(output))
