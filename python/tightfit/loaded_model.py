"""`predict` and `evaluate`, put to a model that stays loaded."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tightfit.columns import Types
from tightfit.errors import InputError
from tightfit.frames import Frames, path_to
from tightfit.generated.kinds import LISTS, OF_THE_MODEL
from tightfit.inputs import pass_inputs
from tightfit.keywords import Options, as_list, flags_of, is_place
from tightfit.listener import Listener
from tightfit.manifest import Manifest
from tightfit.needs import Needs
from tightfit.result_tables import read_predictions
from tightfit.server import Server
from tightfit.tables.conversion import convert_tables

if TYPE_CHECKING:
    import pyarrow as pa

# The header would be the same in every call.
SHOWN_LINES = ("note ", "downloading ")
PREDICTIONS = "<predictions>"


class LoadedModel:
    def __init__(self, options: Options) -> None:
        """Takes the keywords of `load`."""
        self.options = _anchored(options)
        self._server = Server()
        self.task = ""  # as the engine has last named it

    def open(self) -> None:
        """Downloads the model and checks its config."""
        self._ask(self.options, [])

    def predict(self, options: Options, classes: Types) -> "pa.Table":
        """`classes` are the types of the training table's columns."""
        with Frames() as frames:
            out = Path(options["out"]).absolute() if "out" in options else Path(path_to(frames.add_file(PREDICTIONS)))
            try:
                result = self._job("predict", options | {"out": out if "out" in options else PREDICTIONS}, frames)
            except BaseException:
                # As the engine names a file that it is writing.
                with suppress(OSError):
                    Path(f"{out}.{self._server.last_pid}.partial").unlink()
                raise
            self.task = result["task"]
            types = frames.types.get("data", {}) | frames.types.get("sample_submission", {})
            return read_predictions(out, options | {"task": result["task"]}, types, classes, "out" in options)

    def evaluate(self, options: Options) -> dict[str, Any]:
        with Frames() as frames:
            return self._job("evaluate", options, frames)

    def close(self) -> None:
        self._server.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return LoadedModel, (self.options,)

    def _job(self, command: str, options: Options, frames: Frames) -> dict[str, Any]:
        data = options.get("data")
        if isinstance(data, str) and not os.path.exists(data):  # noqa: PTH110 (a text may be too long a name)
            shown = json.dumps(data[:200], ensure_ascii=False)
            raise InputError(f"{shown}: there is no such file.\nCheck the path. For one text, pass a list of it.")
        own = {name: value for name, value in options.items() if name not in OF_THE_MODEL}
        # The child stays in the folder that it started in.
        for name in own.keys() & {"data", "labels", "mask", "sample_submission"}:
            own[name] = Path(own[name]).absolute() if is_place(own[name]) else own[name]
        model = self.options | _anchored({name: options[name] for name in options.keys() & OF_THE_MODEL})
        # Only the model can say whether a list of strings is a pair of texts or the words of one.
        has_lists = isinstance(data, list) and any(isinstance(row, list) for row in data)
        own = pass_inputs(own, frames, has_lists and self._ask(model, []).get("task") == "tokens")
        words = [command, *flags_of(own)]
        try:
            tables = convert_tables(_needs_of_request(command, own), [], frames.new_file, path_to)
            return self._ask(model, [Manifest(frames=frames.stand_ins, tables=tables).to_json(), *words])
        except InputError as error:
            raise frames.explain(error) from None

    def _ask(self, model: Options, request: list[str]) -> dict[str, Any]:
        flags = flags_of(dict(sorted(model.items())), lists=LISTS | {"model"})
        return self._server.ask(flags, self.stamp(), request, Listener(shown=SHOWN_LINES)).result()

    def stamp(self) -> object:
        """Changes when a run is trained further, or replaced."""
        folders = [model for model in self.options["model"] if isinstance(model, Path)]
        files = [folder / name for folder in folders for name in ("summary.json", "config.json")]
        return [(status.st_ino, status.st_mtime_ns) for status in map(Path.stat, filter(Path.exists, files))]


def _needs_of_request(command: str, options: Options) -> Needs:
    """The keywords tell the tables directly, so no call pays for a start of the engine. Every column is converted."""
    table, sample, sheet = (str(options.get(name, "")) for name in ("data", "sample_submission", "sheet"))
    return Needs(command, predicted_table=table, sample_submission=sample, sheet=sheet)


def _anchored(options: Options) -> Options:
    """With folders that stay the same whatever the working folder becomes."""

    def anchor(name: Any) -> Any:
        return Path(name).absolute() if is_place(name) and os.path.exists(name) else name  # noqa: PTH110

    options = options | {name: anchor(options[name]) for name in options.keys() & {"base_model", "tokenizer"}}
    return options | ({"model": list(map(anchor, as_list(options["model"])))} if "model" in options else {})
