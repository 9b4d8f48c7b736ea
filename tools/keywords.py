"""Writes the Python package's signatures from the engine's table of options."""

import json
import re
import subprocess
import textwrap
from dataclasses import dataclass, replace
from pathlib import Path

from tools.engine import build, engine_path
from tools.environments import TEST
from tools.shell import ROOT, announce, call

FOLDER = ROOT / "python/tightfit/generated"
NOTICE = '"""Written by `./run keywords` from the tables in src/options. Do not edit it."""\n'
IMPORTS = """
from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from tightfit import jobs
from tightfit.keywords import Data, Options, Place, given, suggesting
from tightfit.listener import Callback
from tightfit.plans import Plan
from tightfit.runs import Run
"""
DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TYPES = {"switch": "bool", "integer": "int", "number": "float", "text": "str", "pair": "tuple[float, float]"}
PLACES = {"runs", "model", "base_model", "tokenizer", "out"}
IN_MEMORY = "; or a frame, an Arrow table, a data set, a list of texts or an array of ids"

# An estimator gets its rows from `fit`, and keeps its run to itself.
ESTIMATOR_GROUPS = {"Model", "Tokens", "Task", "Optimisation", "Choosing the model", "Resources"}
ESTIMATOR_EXTRAS = {"text", "template", "valid_fraction", "folds", "export_dtype", "quiet"}


@dataclass(frozen=True)
class Keyword:
    name: str
    annotation: str
    help: str
    group: str = ""
    kind: str = ""
    default: str = "None"

    def declaration(self) -> str:
        return f"{self.name}: {self.annotation}{' | None' * (self.default == 'None')} = {self.default}"


CONFIG = Keyword(
    "config", "Place", "take options from a JSON file, such as a run's config.json; keywords override them"
)
CALLBACK = Keyword("callback", "Callback", "is given each line of log.jsonl as a dict; an exception stops the run")


def write_keywords() -> None:
    TEST.provide()
    build("release", "tightfit-engine")
    for name, source in sources(engine_path("release")).items():
        (FOLDER / name).write_text(source)
    announce(f"wrote {FOLDER}")


def sources(engine: Path) -> dict[str, str]:
    described = json.loads(call(engine, "--options", quiet=True))
    tables = {job: [_keyword(option) for option in options] for job, options in described.items()}
    modules = {
        "__init__.py": "",
        "kinds.py": _kinds(tables),
        "trainer_arguments.py": _trainer_arguments(json.loads(call(engine, "--trainer-arguments", quiet=True))),
        "functions.py": IMPORTS + _functions(tables),
        "methods.py": IMPORTS + _methods(tables),
        "parameters.py": IMPORTS + _parameters(tables["train"]),
    }
    return {name: _formatted(name, NOTICE + source) for name, source in modules.items()}


def _keyword(option: dict[str, str]) -> Keyword:
    name, kind, placeholder = option["key"], option["type"], option["placeholder"]
    text = re.sub(r"--([a-z-]+)", lambda flag: f"`{flag[1].replace('-', '_')}`", option["help"])
    annotation = TYPES.get(kind, "str")
    if option["choices"]:
        annotation = f"Literal{json.dumps(option['choices'])}"
    elif name in PLACES or placeholder == "DIR":
        annotation = "Place"
    elif placeholder.startswith("FILE"):
        annotation = "Data"
        text += IN_MEMORY if name in ("train", "data") else "; or the same in memory"
    elif name in ("memory", "device_memory"):
        annotation = "str | int"
    if kind == "texts" and annotation != "Data":
        annotation = f"{annotation} | Sequence[{annotation}]"
    return Keyword(name, annotation, text + f" [{option['default']}]" * bool(option["default"]), option["group"], kind)


def _function(start: str, keywords: list[Keyword], result: str, summary: str, body: str, first: list[Keyword]) -> str:
    """`start` runs up to the first keyword, and declares those of `first`."""
    entries = [textwrap.fill(f"{one.name}: {one.help}", 104, subsequent_indent="    ") for one in [*first, *keywords]]
    arguments = textwrap.indent("\n".join(entries), "    ")
    text = f"{summary}\n\nDefaults are in [brackets], and None leaves a keyword at its default.\n\nArgs:\n{arguments}\n"
    declarations = "".join(keyword.declaration() + ", " for keyword in keywords)
    inside = textwrap.indent(f'"""{text}"""\n{body}\n', "    ")
    return f"@suggesting\ndef {start}*, {declarations}) -> {result}:\n{inside}"


def _without(keywords: list[Keyword], *names: str) -> list[Keyword]:
    return [keyword for keyword in keywords if keyword.name not in names]


def _only(keywords: list[Keyword], name: str) -> list[Keyword]:
    return [keyword for keyword in keywords if keyword.name == name]


def _kinds(tables: dict[str, list[Keyword]]) -> str:
    every = [keyword for table in tables.values() for keyword in table]
    sets = {
        "SWITCHES": {keyword.name for keyword in every if keyword.kind == "switch"},
        "LISTS": {keyword.name for keyword in every if keyword.kind in ("texts", "pair")} - {"model"},
        "OF_THE_MODEL": {keyword.name for keyword in tables["load"]},
    }
    return "".join(f"\n{name} = frozenset({json.dumps(sorted(names))})" for name, names in sets.items())


def _trainer_arguments(arguments: dict[str, list[str]]) -> str:
    def literal(text: str) -> str:
        """Splits a long remark, which the formatter would leave on one line."""
        return "(" + "\n".join(map(repr, textwrap.wrap(text, 90, drop_whitespace=False) or [""])) + ")"

    entries = [
        f"{name!r}: ({ours.replace('-', '_')!r}, {literal(remark)})" for name, (ours, remark) in arguments.items()
    ]
    comment = "# Each argument has the keyword to use, if there is one, and a remark."
    return f"\n{comment}\nTRAINER_ARGUMENTS = {{{', '.join(entries)}}}"


def _functions(tables: dict[str, list[Keyword]]) -> str:
    def training(job: str, summary: str) -> str:
        keywords = [*tables[job], CONFIG, CALLBACK]
        return _function(f"{job}(", keywords, "Run", summary, f'return jobs.train("{job}", given(locals()))', [])

    planned = [*tables["plan"], *_without(tables["pretrain"], *(one.name for one in tables["plan"])), CONFIG]
    plan = "Says what `train` or `pretrain` would need, and trains nothing. A run that would not fit is no error."
    load = "Opens a run's folder, several to average, or a Transformers classifier."
    model, others = _only(tables["load"], "model"), _without(tables["load"], "model")
    blend = "Weighs the stored predictions of finished runs, or with `merge` averages their weights into one model."
    runs, rest = _only(tables["blend"], "runs"), _without(tables["blend"], "runs")
    return "".join(
        [
            _function(
                f"blend(runs: {runs[0].annotation}, ", rest, "Run", blend, "return jobs.blend(given(locals()))", runs
            ),
            training("train", "Fine-tunes a model on a labelled table."),
            training("pretrain", "Trains a masked language model on unlabelled text."),
            _function("plan(", planned, "Plan", plan, "return jobs.plan(given(locals()))", []),
            _function(
                f"load(model: {model[0].annotation}, ", others, "Run", load, "return jobs.load(given(locals()))", model
            ),
        ]
    )


def _methods(tables: dict[str, list[Keyword]]) -> str:
    jobs = {
        "predict": ("Any", "Gives a row for each row of `data`, in its order: the id, then the predictions."),
        "evaluate": ("dict[str, Any]", "Gives the metrics by name, with `by` and `by_target` where they apply."),
    }
    methods = []
    for job, (result, summary) in jobs.items():
        keywords = _without(tables[job], "model", "revision", "data")
        body = f'return self._{job}(given(locals()) | {{"data": data}})'
        methods.append(
            _function(f"{job}(self, data: Data, ", keywords, result, summary, body, _only(tables[job], "data"))
        )
        methods.append(f"def _{job}(self, options: Options) -> {result}:\n    raise NotImplementedError\n")
    return "class RunMethods:\n" + textwrap.indent("".join(methods), "    ")


def _parameters(train: list[Keyword]) -> str:
    changes = {
        "quiet": {"default": "True"},
        "valid_fraction": {"help": "hold out this share of the rows [0; 0.1 if a parameter needs validation rows]"},
        "class_weight": {"annotation": 'Literal["balanced"] | dict[Any, float]', "help": '"balanced", or by class'},
    }
    chosen = [one for one in train if one.group in ESTIMATOR_GROUPS or one.name in ESTIMATOR_EXTRAS]
    shared = [replace(one, **changes.get(one.name, {})) for one in _without(chosen, "model", "task", "positive")]
    classes = []
    for name, left_out in (
        ("Classifier", ["label_transform"]),
        ("Regressor", ["class_weight", "label_smoothing", "label_words"]),
    ):
        keywords = _without(shared, *left_out)
        body = "\n".join(f"self.{key} = {key}" for key in ["model", *(keyword.name for keyword in keywords)])
        start = f'__init__(self, model: Place = "{DEFAULT_MODEL}", '
        method = _function(start, keywords, "None", "Takes the keywords of `train`.", body, _only(train, "model"))
        classes.append(f"class {name}Parameters:\n" + textwrap.indent(method, "    "))
    return "".join(classes)


def _formatted(name: str, source: str) -> str:
    """Also drops the imports that the module does not use."""
    for step in (["check", "--select", "F401,I", "--fix"], ["format"]):
        command = [str(TEST.program("ruff")), *step, "--quiet", "--stdin-filename", str(FOLDER / name)]
        source = subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True, cwd=ROOT).stdout
    return source
