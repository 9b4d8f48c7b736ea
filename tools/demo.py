"""Fine-tunes a small model on the example table, through the `tightfit` command."""

import shlex
from pathlib import Path

from tools.engine import build_command
from tools.shell import ROOT, announce, call

JOB = "train --model sentence-transformers/all-MiniLM-L6-v2 --train examples/tickets.csv --text message --label team"
TRAIN = f"{JOB} --out runs/demo --overwrite"
PREDICT = "predict --model runs/demo --data examples/new_tickets.csv --out runs/demo/new_predictions.csv"


def demo() -> None:
    command = build_command()
    for arguments in (TRAIN, PREDICT):
        announce(f"tightfit {arguments}")
        call(command, *arguments.split())
    print(f"\n{(ROOT / PREDICT.split()[-1]).read_text()}")
    explain_command(command)


def explain_command(command: Path) -> None:
    print("To call tightfit from this checkout:\n")
    print(f"    export PATH={shlex.quote(str(command.parent))}:$PATH")
    print("    tightfit train --help\n")
    print("Or install it with `pip install .`")
