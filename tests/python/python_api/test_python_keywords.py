"""The package's signatures are the engine's options, and it imports nothing that it can do without."""

import inspect
import subprocess
import sys

import pytest

import tightfit
from tools.keywords import FOLDER, sources

pytestmark = pytest.mark.release_only


def test_the_generated_modules_are_up_to_date(engine):
    assert {path.name: path.read_text() for path in FOLDER.glob("*.py")} == sources(engine), "run `./run keywords`"


@pytest.mark.parametrize(
    "function", [tightfit.train, tightfit.pretrain, tightfit.plan, tightfit.load, tightfit.Run.predict]
)
def test_every_keyword_has_a_type_and_a_description(function):
    for name, parameter in inspect.signature(function).parameters.items():
        assert name == "self" or (parameter.annotation is not parameter.empty and f" {name}: " in function.__doc__)


@pytest.mark.parametrize(
    ("call", "keyword", "expected"),
    [
        (tightfit.train, "epohcs", "Did you mean 'epochs'?"),
        (tightfit.plan, "learning_rate", "Did you mean 'lr'?"),
        (tightfit.train, "load_in_4bit", "Did you mean 'quantize'? Give it the value nf4."),
        (tightfit.train, "callbacks", "Did you mean 'callback'?"),
        (tightfit.train, "logging_steps", "every step is logged"),
        (tightfit.pretrain, "zzz", "help() lists"),
        (tightfit.TextClassifier, "random_state", "TextClassifier() got an unexpected keyword argument"),
    ],
)
def test_an_unknown_keyword_gets_a_suggestion(call, keyword, expected):
    with pytest.raises(TypeError) as refusal:
        call(**{keyword: 1})
    assert expected in str(refusal.value)


def test_a_type_checker_sees_the_keywords(tmp_path):
    (tmp_path / "user.py").write_text(
        "import tightfit\n"
        "auc: float = tightfit.train(model='m', train=['a'], labels=[1], lr=1e-3, schedule='cosine').metrics['auc']\n"
        "tightfit.train(schedule='cosinus')\n"
        "tightfit.load('run').predict(['a'], per_folds=True)\n"
    )
    command = [sys.executable, "-m", "mypy", tmp_path / "user.py"]
    report = subprocess.run(command, cwd=FOLDER.parents[2], capture_output=True, text=True).stdout
    assert [line.split(":")[1] for line in report.splitlines() if ": error: " in line] == ["3", "4"], report


def test_only_pyarrow_is_needed_and_importing_loads_none_of_it(launcher_variables, cli):
    code = """
import sys, tightfit
assert not {"pyarrow", "huggingface_hub", "tqdm", "numpy"} & sys.modules.keys()
sys.modules.update(dict.fromkeys(["pandas", "polars", "datasets", "numpy", "sklearn", "torch"]))
run = tightfit.train(model=sys.argv[1], train=["a " * n for n in range(1, 21)], labels=[0, 1] * 10, out=sys.argv[2])
assert run.predict(["good"]).num_rows == 1 and run.oof.num_rows == 2 and run.history.num_rows == 40
"""
    subprocess.run([sys.executable, "-c", code, cli.model, cli.out], env=launcher_variables, check=True)
