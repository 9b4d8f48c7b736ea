"""scikit-learn estimators. Their parameters are the keywords of `train`."""

import re
from collections import Counter
from typing import Any

from tightfit import jobs
from tightfit.columns import is_table, package_of, text_columns, whole_columns
from tightfit.errors import InputError
from tightfit.generated.parameters import ClassifierParameters, RegressorParameters
from tightfit.keywords import Options, given
from tightfit.loaded_model import LoadedModel
from tightfit.runs import Run
from tightfit.scratch_folder import ScratchFolder
from tightfit.tables.wanted_columns import columns_of_template

try:
    import numpy as np
    from scipy import sparse, special
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils.class_weight import compute_sample_weight
    from sklearn.utils.multiclass import check_classification_targets, type_of_target
    from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d
except ImportError as error:
    raise ImportError("the estimators need scikit-learn.\nRun `pip install scikit-learn`.") from error

# These parameters hold for predictions too.
RESOURCES = ("device", "memory", "device_memory", "precision", "threads")
# Of the columns beside X's own.
OWN = "tightfit_"
# Inside the scratch folder, since that and a run each lock their own.
RUN = "run"
# A whole number, or words that are no number.
PLAIN_NAME = re.compile(r"0|-?[1-9]\d*|(\d+ )?[^\W\d_](.*\S)?")
NEED_VALIDATION_ROWS = {"folds", "patience", "eval_every", "keep"}


class _TextEstimator(BaseEstimator):  # type: ignore[misc]
    run_: Run

    def close(self) -> None:
        """Frees the loaded model, with its memory and its device. A later prediction loads it again."""
        if hasattr(self, "run_"):
            self.run_.close()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.target_tags.required = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if state.pop("run_", None):
            folder = state.pop("_folder").path
            files = filter(lambda file: file.is_file(), folder.rglob("*"))
            state["_run_files"] = {str(file.relative_to(folder)): file.read_bytes() for file in files}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        files = state.pop("_run_files", None)
        # A classifier that was pickled with a model of format 1 gave the engine its classes' numbers.
        if "classes_" in state:
            state.setdefault("_class_names", [str(number) for number in range(len(state["classes_"]))])
        super().__setstate__(state)
        if files:
            folder = ScratchFolder()
            for name, content in files.items():
                (folder.path / name).parent.mkdir(parents=True, exist_ok=True)
                (folder.path / name).write_bytes(content)
            self._keep(folder, Run(LoadedModel({"model": folder.path / RUN})))

    def _keep(self, folder: ScratchFolder, run: Run) -> None:
        # The run holds its folder too, so that it may outlive the estimator.
        self._folder = vars(run)["_folder"] = folder
        self.run_ = run

    def _train(self, X: Any, targets: Any, label_names: list[str], weights: Any, **task: Any) -> None:
        """`targets` has a column for each label. A trained output layer is matched to `label_names`, if any."""
        options = given(self.get_params(deep=False) | task)
        table, names, text_names = self._table_of(X, [])
        check_consistent_length(next(iter(table.values())), targets)
        if not label_names or {name.casefold() for name in table} & {name.casefold() for name in label_names}:
            label_names = [f"{OWN}y_{number}" for number in range(targets.shape[1])]
        labels = dict(zip(label_names, targets.T, strict=True))
        options |= names | {"train": table | labels, "label": list(labels), "export": "model", "no_checkpoint": True}
        if weights is not None:
            options["train"][OWN + "weight"] = weights
            options["weight"] = OWN + "weight"
        if not options.keys() & NEED_VALIDATION_ROWS:
            options.setdefault("valid_fraction", 0)
        folder = ScratchFolder()
        try:
            self._keep(folder, jobs.train("train", options | {"out": folder.path / RUN}))
        except BaseException as error:
            folder.remove()
            if isinstance(error, InputError):
                raise InputError(_in_the_callers_names(str(error), label_names)) from None
            raise
        self._text_names = text_names

    def _predicted(self, X: Any, output: str) -> Any:
        """An Arrow table, without the ids."""
        check_is_fitted(self, "run_")
        table, names, _ = self._table_of(X, self._text_names)
        parameters = given(self.get_params(deep=False))
        resources = {name: parameters[name] for name in parameters.keys() & {*RESOURCES, "quiet"}}
        return self.run_._model.predict({"data": table, "output": output} | names | resources, {}).remove_column(0)

    def _table_of(self, X: Any, names: list[str]) -> tuple[dict[str, Any], Options, list[str]]:
        """X's columns, the keyword that names its texts, and their own names, which are `names` once it is fitted."""
        if sparse.issparse(X):
            raise TypeError("X is a sparse matrix, and this estimator takes the texts themselves.")
        if not is_table(X):
            columns = text_columns("X", X)
            if self.template is not None:
                fields = columns_of_template(self.template)
                if len(fields) != 1 or len(columns) != 1:
                    raise InputError("X: has no named columns for the template.\nPass a frame.")
                return {fields[0]: columns[0]}, {"template": self.template}, []
        else:
            table = whole_columns("X", X)
            if table and (self.text is not None or self.template is not None):
                return table, given({"text": self.text, "template": self.template}), []
            # A pandas index is no text.
            names = names or list(map(str, X.columns if package_of(X) == "pandas" else table))
            if missing := [name for name in names if name not in table]:
                raise InputError(f"X: has no column {missing[0]!r}.\nPass the columns that `fit` was given.")
            columns = [table[name] for name in names]
        if not columns or len(columns) > 2:
            raise InputError(f"X: has {len(columns)} columns.\nPass one or a pair, or name them with text or template.")
        are_texts = [any(isinstance(cell, str) for cell in column) for column in columns]
        if not all(are_texts) and (len(columns) > 1 or not any(map(np.ndim, columns[0]))):
            raise InputError(
                "X: has no text in a column.\nPass a string for each row, a pair of them, or a list of ids."
            )
        table = {f"text{number}": column for number, column in enumerate(columns)}
        # By a template, so that a text such as "[1]" is not taken for token ids.
        return table, {"template": "{text0}"} if are_texts == [True] else {"text": list(table)}, names


class TextClassifier(ClassifierParameters, ClassifierMixin, _TextEstimator):  # type: ignore[misc]
    """Fine-tunes a transformer to classify texts: binary, multiclass or multilabel.

    X holds a text, a pair of texts or a list of token ids for each row; or it is a frame, whose columns `text` or
    `template` names. All the rows are trained on, unless a parameter calls for validation rows.

    Attributes:
        classes_: The classes in the order of `predict_proba`; for several labels, their columns' numbers.
        run_: The `Run`, in a temporary folder. A pickle carries it.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "TextClassifier":
        """`y` has a class for each row, or a row of 0 and 1 with a column for each label."""
        label_names, options = _column_names(y), dict[str, Any]()
        y = _checked_targets(y, dtype=None)
        check_classification_targets(y)
        kind = type_of_target(y)
        if kind == "multiclass-multioutput":
            raise InputError("y: has several columns that are not all 0 and 1.\nUse MultiOutputClassifier.")
        if kind == "multilabel-indicator":
            task, classes, targets = "multilabel", np.arange(y.shape[1]), y
            if not np.isin(y, (0, 1)).all():
                raise InputError("y: has several columns that are not all 0 and 1.\nWrite each label so.")
        else:
            y = column_or_1d(y, warn=True)
            classes, numbers = np.unique(y, return_inverse=True)
            if len(classes) < 2:
                raise InputError("y: has only one class.\nGive rows of at least two.")
            self._class_names = _class_names(classes)
            task, targets = "multiclass" if len(classes) > 2 else "binary", np.array(self._class_names)[numbers, None]
            label_names, options = [], {"missing_label": "none"}
            if task == "binary":
                options["positive"] = self._class_names[1]
        weights, class_weight = _checked_weights(sample_weight, y), self.class_weight
        if isinstance(class_weight, dict):
            weights, class_weight = compute_sample_weight(class_weight, y) * (1 if weights is None else weights), None
        self._train(X, targets, label_names, weights, task=task, class_weight=class_weight, **options)
        self.classes_, self._task, self._label_type = classes, task, y.dtype
        return self

    def decision_function(self, X: Any) -> Any:
        """The logits: one a row for two classes, and otherwise one for each class or label."""
        table = self._predicted(X, "logit")
        if self._task == "multiclass":
            table = table.select([f"logit_{name}" for name in self._class_names])
        logits = _matrix(table)
        return logits[:, 0] if self._task == "binary" else logits

    def predict_proba(self, X: Any) -> Any:
        """A column for each class or label."""
        logits = self.decision_function(X)
        if self._task == "multiclass":
            return special.softmax(logits, axis=1)
        return special.expit(np.column_stack([-logits, logits]) if self._task == "binary" else logits)

    def predict(self, X: Any) -> Any:
        """The likeliest class, or for several labels a row of 0 and 1."""
        logits = self.decision_function(X)
        if self._task == "multilabel":
            return (logits > 0).astype(self._label_type)
        return self.classes_[logits.argmax(axis=1) if self._task == "multiclass" else (logits > 0).astype(int)]


class TextRegressor(RegressorParameters, RegressorMixin, _TextEstimator):  # type: ignore[misc]
    """Fine-tunes a transformer to predict one number or several from a text. X is as for `TextClassifier`.

    Attributes:
        run_: The `Run`, in a temporary folder. A pickle carries it.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "TextRegressor":
        """`y` has a number for each row, or several, among which NaN is a missing one."""
        label_names = _column_names(y)
        y = _checked_targets(y, dtype=np.float64)
        self._train(X, y.reshape(len(y), -1), label_names, _checked_weights(sample_weight, y), task="regression")
        self._is_flat = y.ndim == 1
        return self

    def predict(self, X: Any) -> Any:
        """In the shape of `y`, and in its own unit under a `label_transform`."""
        values = _matrix(self._predicted(X, "probability"))
        return values[:, 0] if self._is_flat else values


def _plain_names(names: list[Any]) -> list[str | None]:
    """Each name that the engine reads as it is written, and takes for no other."""
    uses = Counter(str(name).casefold() for name in names)
    return [
        str(name) if PLAIN_NAME.fullmatch(str(name)) and uses[str(name).casefold()] == 1 else None for name in names
    ]


def _class_names(classes: Any) -> list[str]:
    """What the engine knows the classes by: their own names where it can, so that a trained model keeps its meaning."""
    names = [int(name) for name in classes] if classes.dtype.kind in "biuf" else classes.tolist()
    return [name or f"{OWN}class {number}" for number, name in enumerate(_plain_names(names))]


def _column_names(y: Any) -> list[str]:
    names = list(getattr(y, "columns", []))
    return names if len(names) > 1 and _plain_names(names) == names else []


def _checked_targets(y: Any, dtype: Any) -> Any:
    if y is None:
        raise InputError("this estimator requires y to be passed, but the target y is None.")
    if package_of(y) == "pandas" and y.ndim == 2 and all(kind.kind in "biuf" for kind in y.dtypes):
        # Its nullable types would give objects.
        y = y.to_numpy(np.float64, na_value=np.nan) if np.asarray(y).dtype == object else y
    y = np.asarray(y.toarray() if sparse.issparse(y) else y)
    if y.dtype.kind == "c":
        raise InputError("y: Complex data not supported.")
    if dtype and y.ndim == 2 and y.shape[1] > 1:
        return y.astype(dtype)
    return check_array(y, ensure_2d=False, dtype=dtype, input_name="y")


def _checked_weights(weights: Any, y: Any) -> Any:
    if weights is None:
        return None
    weights = np.asarray(weights, dtype=np.float64)
    if weights.shape != (len(y),):
        raise InputError(f"sample_weight: has the shape {weights.shape}.\nGive a number for each of the {len(y)} rows.")
    if not weights.any():
        raise InputError("sample_weight: every weight is zero.\nGive some row a weight above that.")
    return weights


def _in_the_callers_names(message: str, label_names: list[str]) -> str:
    for number, name in enumerate(label_names):
        message = re.sub(rf'<train>(, row \d+)?, column "{re.escape(name)}"', rf"y\1, column {number}", message)
    return re.sub(rf'<train>(, row \d+)?, column "{OWN}weight"', r"sample_weight\1", message).replace("<train>", "X")


def _matrix(table: Any) -> Any:
    return np.column_stack([column.to_numpy() for column in table.columns])
