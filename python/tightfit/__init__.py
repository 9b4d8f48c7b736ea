"""Fine-tunes Hugging Face transformers on a table, fast and inside a memory budget.

    run = tightfit.train(model="FacebookAI/xlm-roberta-base", train=frame, text="comment", label="toxic", out="run")
    run.metrics["auc"], run.predict(["some text"])

The work is done by the engine, a child process. Keywords are the command's flags, with underscores.
"""

import importlib
from typing import TYPE_CHECKING

from tightfit.errors import DoesNotFit, Error, InputError, Killed, RunWarning

if TYPE_CHECKING:
    from tightfit.estimators import TextClassifier as TextClassifier
    from tightfit.estimators import TextRegressor as TextRegressor
    from tightfit.generated.functions import blend, load, plan, pretrain, train
    from tightfit.plans import Plan
    from tightfit.runs import Run

    __version__: str

# Without the estimators, since they need scikit-learn.
__all__ = [
    "DoesNotFit",
    "Error",
    "InputError",
    "Killed",
    "Plan",
    "Run",
    "RunWarning",
    "blend",
    "load",
    "plan",
    "pretrain",
    "train",
]

# Each is imported when it is first used, so that the command starts quickly.
_MODULES = {
    **dict.fromkeys(["blend", "load", "plan", "pretrain", "train"], "generated.functions"),
    **dict.fromkeys(["TextClassifier", "TextRegressor"], "estimators"),
    "Plan": "plans",
    "Run": "runs",
    "__version__": "version",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})


# A type checker would otherwise accept any name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'tightfit' has no attribute {name!r}")
        return getattr(importlib.import_module(f"tightfit.{_MODULES[name]}"), name)
