"""Stands between the launcher and a rank, to measure it from outside: `-m bench.one_rank FILE ARGUMENTS...`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from bench.measure import measure

Path(sys.argv[1]).write_text(json.dumps(asdict(measure("tightfit", *sys.argv[2:]))), encoding="utf-8")
