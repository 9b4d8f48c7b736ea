"""This module finds the engine's program."""

import os
from pathlib import Path


def engine_path() -> Path:
    """The one that TIGHTFIT_ENGINE names, or else the one in the wheel."""
    return Path(os.environ.get("TIGHTFIT_ENGINE") or Path(__file__).parent / "native/bin/tightfit-engine")
