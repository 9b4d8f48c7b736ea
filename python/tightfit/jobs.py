"""What `train`, `pretrain`, `plan`, `blend` and `load` do with their keywords."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from tightfit.child import Answer, Child
from tightfit.columns import Types
from tightfit.errors import InputError, printable
from tightfit.frames import Frames
from tightfit.inputs import TABLES, pass_inputs
from tightfit.keywords import Options, flags_of
from tightfit.listener import Listener
from tightfit.loaded_model import LoadedModel
from tightfit.plans import Plan
from tightfit.runs import Run
from tightfit.server import free_idle_models
from tightfit.sources import Source, Sources


def train(command: str, options: Options) -> Run:
    free_idle_models()
    tables = {key: Source(options[key], options.get("id", "id")) for key in options.keys() & TABLES.keys()}
    answer, settings, types = _carry_out(command, options)
    folder = _folder_with(answer.result(), Path(settings["out"]))
    # The resources that a run was given hold for its predictions too.
    return Run(LoadedModel({"model": folder, **settings["resources"]}), Sources(tables, types))


def _folder_with(summary: dict[str, Any], out: Path) -> Path:
    """A run that is to replace another stays in a folder of its own until it has finished."""
    with suppress(OSError, ValueError):
        if json.loads((out / "replacement/summary.json").read_bytes()) == summary:
            return out / "replacement"
    return out


def plan(options: Options) -> Plan:
    # Its default budget is what a run would find.
    free_idle_models()
    answer, _, _ = _carry_out("plan", options)
    figures: dict[str, Any] = json.loads(answer.output) if answer.output else answer.result()
    return Plan(figures, printable(answer.error))


def blend(options: Options) -> Run:
    answer, settings, _ = _carry_out("blend", options)
    answer.result()
    return Run(LoadedModel({"model": Path(settings["out"])}))


def load(options: Options) -> Run:
    model = LoadedModel(options)
    run = Run(model)
    # A run's figures can be read even if it has exported no model.
    if not run.config:
        model.open()
    return run


def _carry_out(command: str, options: Options) -> tuple[Answer, dict[str, Any], dict[str, Types]]:
    listener = Listener(options.pop("callback", None))
    with Frames() as frames:
        words = [command, "--json", *flags_of(pass_inputs(options, frames))]
        child = Child(words, frames.stand_ins)
        try:
            answer = child.answer(listener)
        finally:
            child.close()
        if answer.status == 2:
            raise frames.explain(InputError(printable(answer.error)))
        return answer, child.settings, frames.types
