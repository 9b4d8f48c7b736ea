"""A run's folder, and its model."""

import json
from pathlib import Path
from typing import Any

from tightfit.curves import curves_of
from tightfit.display import Section, as_html, as_text, size_text
from tightfit.errors import InputError
from tightfit.generated.methods import RunMethods
from tightfit.keywords import Options
from tightfit.loaded_model import LoadedModel
from tightfit.result_tables import read_log, read_predictions, table_of_rows
from tightfit.sources import Source, Sources

MANIFEST = "records/tightfit-manifest.json"


class Run(RunMethods):
    """What `train`, `pretrain`, `blend` and `load` give.

    Its tables are pandas frames if pandas is installed, and Arrow tables otherwise. A table that the run did not write
    is None. The first `predict` or `evaluate` loads the model in a child process, where it stays until `close`.

    Attributes:
        path: The run's folder; None for a Hub model, or for several models.
    """

    def __init__(self, model: LoadedModel, sources: Sources | None = None) -> None:
        self._model = model
        self._sources, self._stamp = sources, model.stamp()
        models = model.options["model"]
        self.path: Path | None = models[0] if len(models) == 1 and isinstance(models[0], Path) else None

    @property
    def config(self) -> dict[str, Any]:
        """Its `config.json`: every resolved option. Empty for a model that is no run."""
        config = self._json("config.json")
        return config if "tightfit_format" in config else {}

    @property
    def summary(self) -> dict[str, Any]:
        """Its `summary.json`."""
        return self._json("summary.json") if self.config else {}

    @property
    def metrics(self) -> dict[str, float]:
        """On the validation rows; with folds, on the out-of-fold predictions."""
        return dict(self.summary.get("metrics", {}))

    @property
    def finished(self) -> bool:
        """False if `max_time` or an interruption has stopped it; `resume=True` then goes on."""
        return bool(self.summary.get("finished", not self.config))

    @property
    def oof(self) -> Any:
        """The predictions for the held-out rows, in input order: with folds for every row, with its `fold`."""
        return self._table("oof.csv", "train") if self.config.get("folds") else self.valid_predictions

    @property
    def valid_predictions(self) -> Any:
        """For the validation rows; with folds, their mean for `valid`."""
        return self._table("valid_predictions.csv", "valid" if self.config.get("valid") else "train")

    @property
    def test_predictions(self) -> Any:
        """For `test`; with folds, their mean."""
        return self._table("test_predictions.csv", "test")

    @property
    def submission(self) -> Any:
        """The same, in the shape of `sample_submission`."""
        return self._table("submission.csv", "test")

    @property
    def history(self) -> Any:
        """A row for each step, with the keys of `log.jsonl`. An evaluation after it adds `valid_loss` and so on."""
        steps = self._steps()
        return Source().like(table_of_rows(steps)) if steps else None

    def close(self) -> None:
        """Frees the loaded model, with its memory and its device. A later call loads it again."""
        self._model.close()

    def __fspath__(self) -> str:
        """So that a run may be given as `model`."""
        models = self._model.options["model"]
        if len(models) > 1:
            raise InputError("model: is the average of several models.\nPass each of them, or one.")
        return str(models[0])

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return as_text(self._sections())

    def _repr_html_(self) -> str:
        return as_html(self._sections(), curves_of(self._steps(), self.config.get("metric")))

    def _predict(self, options: Options) -> Any:
        table = self._model.predict(options, self._inputs().types.get("train", {}))
        lined_up = "sample_submission" not in options and self._model.task != "tokens"
        return Source(options["data"]).like(table, lined_up)

    def _evaluate(self, options: Options) -> dict[str, Any]:
        result = self._model.evaluate(options)
        parts = {key.removeprefix("metrics_"): value for key, value in result.items() if key.startswith("metrics_")}
        return {**result["metrics"], **parts}

    def _file(self, name: str) -> Path | None:
        return self.path / name if self.path and (self.path / name).is_file() else None

    def _json(self, name: str) -> dict[str, Any]:
        """A faulty config is left for the engine to refuse."""
        try:
            content = json.loads(file.read_bytes()) if (file := self._file(name)) else {}
        except (ValueError, RecursionError):
            return {}
        return content if isinstance(content, dict) else {}

    def _inputs(self) -> Sources:
        """They say nothing of a run that has taken this one's folder."""
        return self._sources if self._sources and self._stamp == self._model.stamp() else Sources()

    def _table(self, name: str, keyword: str) -> Any:
        # A file that the manifest does not list is the user's.
        if not (file := self._file(name)) or name not in self._json(MANIFEST).get("files", [name]):
            return None
        inputs, is_submission = self._inputs(), name == "submission.csv"
        types = inputs.types.get(keyword, {}) | (inputs.types.get("sample_submission", {}) if is_submission else {})
        options = self.config | ({} if is_submission else {"sample_submission": None})
        # Before there were manifests, cells were escaped only on request.
        is_escaped = bool(self._file(MANIFEST) or self.config.get("escape_formulas"))
        table = read_predictions(file, options, types, inputs.types.get("train", {}), is_escaped)
        lined_up = not is_submission and options.get("task") != "tokens"
        return inputs.tables.get(keyword, Source()).like(table, lined_up)

    def _steps(self) -> list[dict[str, Any]]:
        log = self._file("log.jsonl")
        return read_log(log) if log else []

    def _sections(self) -> list[Section]:
        title = f"Run {self.path}" if self.config else f"Model {', '.join(map(str, self._model.options['model']))}"
        summary = self.summary
        if not summary:
            return [Section(title, [], note="" if self.finished else "It has not finished; resume=True continues it.")]
        if "runs" in summary:
            return _blend_sections(self.path, summary)
        overview = [
            ["model", str(self.config["model"])],
            ["steps", f"{summary['steps']:,}" + ("" if self.finished else ", and more to go")],
            ["tokens/s", f"{summary['tokens'] / max(summary['train_seconds'], 1e-9):,.0f}"],
            [
                "peak memory",
                f"{size_text(summary['peak_host_bytes'])} of {size_text(summary['planned_host_bytes'])} planned",
            ],
        ]
        folds = summary["folds"] if len(summary["folds"]) > 1 else []
        scores = {
            "out of fold" if folds else "validation": self.metrics,
            **{f"fold {fold['fold']}{' (collapsed)' * fold['collapsed']}": fold["metrics"] for fold in folds},
            "linear baseline": summary.get("baseline_metrics"),
            "best constant": summary.get("constant_metrics"),
            "valid": summary.get("valid_metrics"),
            "test": summary.get("test_metrics"),
        }
        scores = {part: metrics for part, metrics in scores.items() if metrics}
        hidden = summary.get("hidden_metrics", [])
        names = dict.fromkeys(name for metrics in scores.values() for name in metrics if name not in hidden)
        rows = [[name, *(_number(metrics.get(name)) for metrics in scores.values())] for name in names]
        warnings = "\n".join(summary["warnings"])
        return [Section(title, overview, note=warnings), *([Section("Metrics", rows, ["", *scores])] if rows else [])]


def _blend_sections(path: Path | None, summary: dict[str, Any]) -> list[Section]:
    rows = [
        [run["name"], f"{run['weight']:.3f}", _number(run.get("plain_score")), _number(run.get("score"))]
        for run in summary["runs"]
    ]
    if "score" not in summary:
        return [Section(f"Merged model {path}", [row[:2] for row in rows], ["run", "share"])]
    rows += [
        ["their plain mean", "", _number(summary.get("equal_plain_score")), _number(summary.get("equal_score"))],
        ["the blend", "", _number(summary["metrics"].get(summary["metric"])), _number(summary["score"])],
    ]
    if "decisions" in summary:
        return [Section(f"Blend {path}", rows, ["run", "weight", summary["metric"], "tuned"])]
    return [Section(f"Blend {path}", [[*row[:2], row[3]] for row in rows], ["run", "weight", summary["metric"]])]


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}"
