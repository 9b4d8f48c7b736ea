"""`blend` weighs stored predictions, and `blend --merge` averages weights."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from sklearn.metrics import roc_auc_score

import tightfit
from cli_support import column, files_in, flags, read_json, read_table, write_table
from model_parity import load
from noisy_rows import BRIEFLY, noisy_reviews
from tagged_rows import OPTIONS, candidates, questions
from tiny_models import make_tiny_model

ROWS, TEST = noisy_reviews(240), noisy_reviews(30, seed=1)


@pytest.fixture(autouse=True)
def in_the_folder(cli, monkeypatch):
    monkeypatch.chdir(cli.folder)
    cli.table = cli.write("train.csv", ROWS)
    write_table(Path("test.csv"), [{"key": row["id"], "text": row["text"]} for row in TEST])
    write_table(Path("sample.csv"), [{"key": row["id"], "liked": 0.5} for row in reversed(TEST)])


def two_runs(cli, second=None, **options):
    common = BRIEFLY | {"folds": 2, "split_seed": 0} | options
    cli.train(**common | {"out": "a", "seed": 1})
    cli.train(**common | {"out": "b", "seed": 2} | (second or {}))


def blend(cli, *runs, status=0, **options):
    done = cli.tightfit("blend", *(runs or ("a", "b")), *flags(**{"out": "ab", "json": True} | options), status=status)
    return done.stderr if status else json.loads(done.stdout)


def scores_in(file, name="liked"):
    return np.array(column(read_table(Path(file)), name))


def test_a_blend_needs_no_model_and_no_table(cli):
    two_runs(cli, test="test.csv", sample_submission="sample.csv", export="none", second={"epochs": 2, "lr": 2e-3})
    for name in ("train.csv", "test.csv", "sample.csv"):
        Path(name).unlink()
    result = blend(cli)

    truth = column(ROWS, "liked")
    assert result["metric"] == "auc"
    for run in result["runs"]:
        assert run["score"] == pytest.approx(roc_auc_score(truth, scores_in(f"{run['name']}/oof.csv")))
    assert result["score"] == pytest.approx(roc_auc_score(truth, scores_in("ab/oof.csv")))
    assert result["equal_score"] == pytest.approx(roc_auc_score(truth, scores_in("a/oof.csv") + scores_in("b/oof.csv")))
    expected = sum(run["weight"] * scores_in(f"{run['name']}/test_predictions.csv") for run in result["runs"])
    assert scores_in("ab/test_predictions.csv") == pytest.approx(expected, abs=1e-6)
    submission = read_table(Path("ab/submission.csv"))
    assert [row["key"] for row in submission] == [row["id"] for row in reversed(TEST)]
    assert column(submission, "liked") == pytest.approx(expected[::-1], abs=1e-6)
    assert "the blend" in cli.tightfit("blend", "a", "b", "--out", "ab", "--overwrite").stdout


def test_equal_weights_give_the_plain_mean_with_its_tuned_decisions(cli):
    two_runs(cli, metric="f1", second={"epochs": 2, "lr": 2e-3})
    result = blend(cli, equal_weights=True)
    assert [run["weight"] for run in result["runs"]] == [0.5, 0.5]
    assert result["score"] == result["equal_score"] == result["decisions"]["tuned"]
    assert scores_in("ab/oof.csv") == pytest.approx((scores_in("a/oof.csv") + scores_in("b/oof.csv")) / 2, abs=1e-6)


def test_each_score_is_shown_with_and_without_tuning_and_a_winner_is_named(cli):
    two_runs(cli, metric="f1", second={"lr": 0})
    result = blend(cli)
    shown = cli.tightfit("blend", "a", "b", "--equal-weights", "--out", "equal").stdout
    for run in result["runs"]:
        assert run["plain_score"] == pytest.approx(read_json(Path(run["name"], "summary.json"))["metrics"]["f1"])
        assert f"{run['plain_score']:.4f}    {run['score']:.4f}  {run['name']}\n" in shown
    assert "not fitted" not in shown
    loss = cli.tightfit("blend", "a", "b", "--equal-weights", "--metric", "loss", "--out", "loss").stdout
    assert "verdict    a scores better alone" in loss


def test_one_run_is_tuned_for_another_metric_once_the_kind_of_submission_is_settled(cli):
    cli.train(**BRIEFLY | {"folds": 2, "out": "a", "test": "test.csv", "sample_submission": "sample.csv"})
    assert "at least two runs" in blend(cli, "a", status=2)
    assert "--submit class or --submit probability" in blend(cli, "a", metric="f1", status=2)
    threshold = blend(cli, "a", metric="f1", submit="class")["decisions"]["thresholds"]["liked"]
    assert scores_in("ab/submission.csv").tolist() == (scores_in("a/test_predictions.csv") >= threshold)[::-1].tolist()


def test_predict_and_python_take_a_blend_as_a_model(cli, api):
    other = make_tiny_model(cli.folder / "other", "roberta")
    two_runs(cli, test="test.csv", sample_submission="sample.csv", submit="class", second={"model": other})
    with tightfit.blend(["a", "b"], metric="f1", out="ab") as run:
        assert run.summary["decisions"]["used"]
        assert "the blend" in repr(run)
        assert len(run.oof) == len(ROWS)
        assert run.predict("test.csv")["liked"].tolist() == pytest.approx(
            scores_in("ab/test_predictions.csv"), abs=1e-3
        )

    Path("moved").mkdir()
    for name in ("a", "b", "ab"):
        shutil.move(name, "moved")
    classes = cli.predict(model="moved/ab", data="test.csv", sample_submission="sample.csv")
    assert classes == read_table(Path("moved/ab/submission.csv"))
    expected = scores_in("moved/ab/test_predictions.csv")
    assert column(cli.predict(model="moved/ab", data="test.csv"), "liked") == pytest.approx(expected, abs=1e-6)
    assert "is a blend" in cli.refusal(model="moved/ab")

    name = max(read_json("moved/ab/summary.json")["runs"], key=lambda run: run["weight"])["name"]
    cli.train(out=f"moved/{name}", overwrite=True)
    assert "has been replaced" in cli.run("evaluate", model="moved/ab", status=2).stderr
    shutil.rmtree(f"moved/{name}")
    assert "is not there" in cli.run("evaluate", model="moved/ab", status=2).stderr


@pytest.mark.parametrize(
    "options",
    [
        {"label": "grade", "task": "multiclass", "folds": None},
        {"label": "grade", "task": "regression", "metric": "qwk", "valid": "test-labels.csv"},
        {"label": ["liked", "red"], "metric": "f1_micro"},
        {"train": "questions.csv", "choices": list(OPTIONS), "label": "answer", "epochs": 1},
        {"train": "candidates.csv", "task": "ranking", "group": "query", "label": "grade", "epochs": 1},
    ],
    ids=["multiclass", "grades", "multilabel", "choice", "ranking"],
)
def test_the_stored_labels_of_each_task_give_the_runs_own_scores(cli, options):
    cli.write("test-labels.csv", TEST)
    cli.write("questions.csv", questions(40))
    cli.write("candidates.csv", candidates(20))
    two_runs(cli, **options)
    result = blend(cli)
    for run in result["runs"]:
        summary = read_json(f"{run['name']}/summary.json")
        own = summary["decisions"]["tuned"] if "decisions" in summary else summary["metrics"][result["metric"]]
        assert run["score"] == pytest.approx(own)
    for table in Path("a").glob("*.csv"):
        ours, theirs = read_table(Path("ab", table.name)), read_table(table)
        assert [(list(row), row["id"]) for row in ours] == [(list(row), row["id"]) for row in theirs]


def test_the_split_seed_fixes_the_folds_and_nothing_that_the_seed_shuffles(cli):
    two_runs(cli)
    cli.train(**BRIEFLY, folds=2, seed=0, out="c")
    a, b, c = (read_table(Path(run, "oof.csv")) for run in "abc")
    assert column(a, "fold") == column(b, "fold") == column(c, "fold")
    assert column(a, "liked") != column(b, "liked")
    assert (
        "--split-seed was 0, and is 3"
        in cli.train(**BRIEFLY, folds=2, seed=1, split_seed=3, out="a", resume=True, status=2).stderr
    )


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"label": "grade"}, "a is binary"),
        ({"rows": 200}, "different held-out rows: they have 240 rows and 200"),
        ({"train": "flipped.csv"}, 'the id "n0-0" has different labels'),
        ({"train": "reworded.csv"}, 'the id "n0-0" has different texts'),
        ({"test": "train.csv"}, "different rows of --test"),
        ({"folds": None, "valid_fraction": 0}, "b: held out no rows"),
    ],
)
def test_runs_that_differ_are_refused_by_name(cli, second, message):
    cli.write("flipped.csv", [ROWS[0] | {"liked": 1 - ROWS[0]["liked"]}, *ROWS[1:]])
    cli.write("reworded.csv", [ROWS[0] | {"text": "other words"}, *ROWS[1:]])
    two_runs(cli, second, epochs=1, test="test.csv")
    assert message in blend(cli, status=2)
    assert not Path("ab").exists()


def test_a_blend_replaces_only_a_blend(cli):
    two_runs(cli, epochs=1)
    cli.train(out="c")
    before = files_in(Path("c"))
    assert "holds a trained run" in blend(cli, out="c", overwrite=True, status=2)
    assert files_in(Path("c")) == before
    assert "is one of the runs" in blend(cli, out="a", overwrite=True, status=2)
    assert "named twice" in blend(cli, "a", "./a/", status=2)
    assert "at least two" in blend(cli, "a", status=2)
    assert "no such folder" in blend(cli, "a", "z", status=2)
    Path("ab").mkdir()
    Path("ab/oof.csv").write_text("mine")
    assert "is in the way" in blend(cli, overwrite=True, status=2)
    Path("ab/oof.csv").rename("ab/mine.csv")
    blend(cli)
    assert "already holds a blend" in blend(cli, status=2)
    blend(cli, merge=True, overwrite=True)
    assert sorted(path.name for path in Path("ab").iterdir()) == [
        "config.json",
        "mine.csv",
        "model",
        "records",
        "summary.json",
    ]


def test_what_is_stored_and_blended_is_as_private_as_the_table(cli):
    cli.table.chmod(0o600)
    two_runs(cli, epochs=1)
    blend(cli)
    for name in ("a/records/held-out-predictions.state", "ab/oof.csv"):
        assert Path(name).stat().st_mode & 0o077 == 0


def test_a_blend_of_unfinished_runs_is_refused_once_they_have_gone_on(cli):
    two_runs(cli, max_time="0.001s")
    assert "a has not finished" in cli.tightfit("blend", "a", "b", "--out", "ab").stderr
    two_runs(cli, resume=True)
    assert "trained further" in cli.run("evaluate", model="ab", status=2).stderr


def test_a_run_without_stored_predictions_gets_them_by_resuming(cli):
    two_runs(cli, epochs=1)
    Path("b/records/held-out-predictions.state").unlink()
    assert "--resume" in blend(cli, status=2)
    cli.tightfit("train", "--config", "b/config.json", "--resume")
    blend(cli)


def test_a_merge_is_the_mean_of_the_weights(cli):
    two_runs(cli, {"folds": 3})
    blend(cli, merge=True)
    models = {run: [load_file(file) for file in Path(run).glob("fold-*/model/model.safetensors")] for run in "ab"}
    merged = load_file("ab/model/model.safetensors")
    for name, values in merged.items():
        means = [torch.stack([model[name] for model in folds]).mean(0) for folds in models.values()]
        torch.testing.assert_close(values, sum(means) / 2)
    assert load("ab/model").config.id2label == {0: "0", 1: "1"}
    assert "mean of those of 5" in Path("ab/model/README.md").read_text()
    assert len(cli.predict(model="ab", data="test.csv")) == len(TEST)
    # It has seen every row, so a further stage cannot be scored on them.
    assert "has trained on 239 of these 239 rows" in cli.refusal(model="ab", rows=239)
    assert "would be too optimistic" in cli.refusal(teacher="ab", rows=239, folds=2)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"model": "other"}, "started from different models"),
        ({"split_seed": 1}, "the same --split-seed"),
        ({"rows": 200}, "different rows"),
        ({"label": "grade"}, "the same labels"),
        ({"head": "linear"}, "different"),
        ({"lora": 2, "export": "adapter"}, "only adapters"),
    ],
)
def test_models_with_different_starts_are_not_merged(cli, second, message):
    make_tiny_model(cli.folder / "other", "bert", seed=1)
    two_runs(cli, second)
    assert message in blend(cli, merge=True, status=2)
    assert not Path("ab").exists()


@pytest.mark.slow
def test_on_noise_real_runs_and_their_blend_report_chance(cli):
    reported = []
    for seed in range(20):
        cli.table = cli.write("train.csv", noisy_reviews(150, seed))
        two_runs(cli, label="noise", metric="mcc", overwrite=True, export="none")
        result = blend(cli, overwrite=True)
        reported.append([result["score"], *(run["score"] for run in result["runs"])])
    assert (np.mean(reported, 0) < np.std(reported, 0, ddof=1) / np.sqrt(20)).all()
