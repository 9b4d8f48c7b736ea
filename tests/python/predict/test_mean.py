"""`predict` and `evaluate` on a run's folds and on several runs."""

import ctypes
import json
import os
import shutil

import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from cli_support import EXACT, LEARNS, Commands, column, flags, read_json, read_table, reviews
from manifests import downloads, manifest_flag
from tiny_models import make_tiny_model


@pytest.fixture(scope="module")
def runs(tightfit, tiny_bert, tmp_path_factory):
    """Three folds of BERT, and a single decoder with other columns and another length."""
    cli = Commands(tightfit, tiny_bert, tmp_path_factory.mktemp("runs"))
    options = {"test": cli.table, "lr": 3e-3, "epochs": 12, "batch_size": 4}
    cli.train(folds=3, out=cli.folder / "folds", **options)
    llama = make_tiny_model(cli.folder / "llama", "llama")
    cli.train(model=llama, text=None, template="{subject} {text}", max_length=9, out=cli.folder / "single", **options)
    return cli.folder / "folds", cli.folder / "single"


def predictions_of(run, name="liked"):
    return np.array(column(read_table(run / "test_predictions.csv"), name))


def mark(fold, **standing):
    config = read_json(fold / "model/config.json")
    config["tightfit"] |= standing
    (fold / "model/config.json").write_text(json.dumps(config))


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"label": "subject"}, "p_film"),
        ({"label": ["score", "length"]}, "length"),
        ({"lora": 2, "export": "adapter"}, "liked"),
    ],
)
def test_a_runs_folds_give_its_test_predictions(cli, options, name):
    cli.train(folds=2, test=cli.table, lr=1e-2, **options)
    assert column(cli.predict(), name) == pytest.approx(predictions_of(cli.out, name), abs=1e-5)


def test_each_run_counts_once_however_many_folds_it_has(cli, runs):
    expected = (predictions_of(runs[0]) + predictions_of(runs[1])) / 2
    assert column(cli.predict(model=runs), "liked") == pytest.approx(expected, abs=1e-5)
    result = cli.evaluate(model=runs)
    truth = [row["liked"] for row in reviews(40)]
    assert result["rows"] == 40
    assert result["metrics"]["loss"] == pytest.approx(log_loss(truth, expected), abs=1e-5)
    assert result["metrics"]["auc"] == pytest.approx(roc_auc_score(truth, expected), abs=1e-2)


def test_per_fold_adds_each_models_own_columns(cli, runs):
    rows = cli.predict(model=runs[0], per_fold=True, keep_columns="mood")
    assert list(rows[0]) == ["id", "liked", "liked_fold0", "liked_fold1", "liked_fold2", "mood"]
    own = [column(rows, f"liked_fold{fold}") for fold in range(3)]
    assert own[1] == column(cli.predict(model=runs[0] / "fold-1"), "liked")
    assert column(rows, "liked") == pytest.approx(np.mean(own, axis=0), abs=1e-6)
    assert list(cli.predict(model=runs, per_fold=True)[0])[-2:] == ["liked_model0_fold2", "liked_model1"]


def test_rows_keep_their_places_across_chunks(cli, runs):
    given = reviews(1100)
    rows = cli.predict(model=runs[0], data=cli.write("long.csv", given), per_fold=True)
    assert [row["id"] for row in rows] == [row["id"] for row in given]
    known = dict(zip((row["text"] for row in given), predictions_of(runs[0]), strict=False))
    pairs = [
        (float(row["liked"]), known[own["text"]]) for row, own in zip(rows, given, strict=True) if own["text"] in known
    ]
    assert max(abs(ours - expected) for ours, expected in pairs) < 1e-5


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda fold: mark(fold, collapsed=True), "fold-1 has collapsed"),
        (lambda fold: mark(fold, finished=False), "fold-1 is not finished"),
        (shutil.rmtree, "only 2 of its 3 folds"),
    ],
)
def test_a_fold_that_is_collapsed_unfinished_or_missing_is_left_out_with_a_warning(cli, runs, spoil, expected):
    shutil.copytree(runs[0], cli.out)
    spoil(cli.out / "fold-1")
    assert expected in cli.run("predict", out=cli.folder / "mean.csv", quiet=True).stderr
    others = cli.predict(model=[cli.out / "fold-0", cli.out / "fold-2"])
    assert read_table(cli.folder / "mean.csv") == others


def times_opened(path, action):
    libc = ctypes.CDLL(None)
    watcher = libc.inotify_init()
    opened, closed, event_bytes = 0x20, 0x10, 16
    # Equal events in a row are merged, so closing is watched too.
    assert libc.inotify_add_watch(watcher, bytes(path), opened | closed) >= 0
    action()
    events = os.read(watcher, 1 << 16)
    os.close(watcher)
    return sum(events[start + 4] == opened for start in range(0, len(events), event_bytes))


def test_four_folds_read_the_table_no_more_often_than_two(cli):
    cli.train(folds=4, **LEARNS)
    sample = cli.write("sample.csv", [{"id": row["id"], "liked": 0.5} for row in reviews(40)])
    by_four = times_opened(cli.table, lambda: cli.predict(sample_submission=sample))
    for fold in (2, 3):
        shutil.rmtree(cli.out / f"fold-{fold}")
    assert times_opened(cli.table, lambda: cli.predict(sample_submission=sample)) == by_four


def test_folds_predict_the_same_without_a_scratch_folder(cli, runs, monkeypatch):
    expected = cli.predict(model=runs[0], per_fold=True)
    monkeypatch.setenv("TMPDIR", str(cli.table / "none"))
    monkeypatch.setenv("TIGHTFIT_CACHE", str(cli.table / "none"))
    assert cli.predict(model=runs[0], per_fold=True) == expected


def test_a_fold_that_cuts_its_texts_otherwise_does_not_reuse_the_tokens_of_the_one_before(cli, runs):
    shutil.copytree(runs[0], cli.out)
    config = read_json(cli.out / "fold-1/model/config.json")
    config["tightfit"]["max_length"] = 4
    (cli.out / "fold-1/model/config.json").write_text(json.dumps(config))
    alone = column(cli.predict(model=cli.out / "fold-1"), "liked")
    assert column(cli.predict(per_fold=True), "liked_fold1") == alone
    assert column(cli.predict(model=runs[0] / "fold-1"), "liked") != alone


def test_models_that_disagree_on_the_labels_are_refused(cli, runs):
    cli.train(label="mood", **LEARNS)
    stderr = cli.run("evaluate", status=2, model=[runs[0], cli.out]).stderr
    assert stderr.startswith("error: --model: ")
    assert '"liked"' in stderr
    assert '"mood"' in stderr


def test_a_column_that_only_a_later_run_needs_is_missed_before_any_computing(cli, runs):
    table = cli.write("t.csv", [{"text": "good"}])
    stderr = cli.run("predict", status=2, model=runs, data=table, out=cli.folder / "p.csv").stderr
    assert stderr.startswith("error: ")
    assert 'no column "subject"' in stderr


def test_a_pipe_serves_one_model_and_is_refused_for_several(cli, runs):
    def through_a_pipe(model, status):
        words = flags(model=model, data="/dev/stdin", out=cli.folder / "p.csv")
        return cli.tightfit("predict", *EXACT, *words, input=cli.table.read_text(), status=status).stderr

    assert "can be read only once" in through_a_pipe(runs[0], 2)
    through_a_pipe(runs[1], 0)
    assert column(read_table(cli.folder / "p.csv"), "liked") == pytest.approx(predictions_of(runs[1]), abs=1e-5)


def test_adapters_of_different_bases_each_take_their_own(cli):
    bases = {"owner/bert": cli.model, "owner/llama": make_tiny_model(cli.folder / "llama", "llama")}
    outs = [cli.folder / "a", cli.folder / "b"]
    for name, out in zip(bases, outs, strict=True):
        words = cli.train_words(model=name, folds=2, lora=2, export="adapter", test=cli.table, out=out, **LEARNS)
        cli.tightfit(*words, manifest_flag(cli.folder, downloads=downloads("--model", bases)))
    words = flags(model=outs, data=cli.table, out=cli.folder / "p.csv")
    cli.tightfit("predict", *EXACT, *words, manifest_flag(cli.folder, downloads=downloads("--base-model", bases)))
    expected = (predictions_of(outs[0]) + predictions_of(outs[1])) / 2
    assert column(read_table(cli.folder / "p.csv"), "liked") == pytest.approx(expected, abs=1e-5)
    assert "different models" in cli.run("evaluate", status=2, model=outs, base_model=cli.model).stderr


def test_on_xla_the_folds_need_the_programs_of_one(cli, runs):
    programs = []
    for number, model in enumerate([runs[0] / "fold-0", runs[0]]):
        rows = cli.predict(model=model, device="xla-cpu", dump_stablehlo=cli.folder / f"dump{number}")
        programs.append({path.read_text() for path in (cli.folder / f"dump{number}").iterdir()})
    assert programs[0] == programs[1]
    assert column(rows, "liked") == pytest.approx(predictions_of(runs[0]), abs=1e-4)


@pytest.mark.release_only
def test_five_models_predict_in_the_memory_of_one(cli):
    size = {"hidden_size": 512, "intermediate_size": 2048, "num_labels": 1}
    model = make_tiny_model(cli.folder / "wide", "bert", head=True, **size)
    options = {"text": "text", "label": "score", "data": cli.write("few.csv", reviews(4))}
    one, five = (cli.evaluate(model=[model] * count, **options) for count in (1, 5))
    assert five["planned_host_bytes"] - one["planned_host_bytes"] < 4096
    assert five["peak_host_bytes"] - one["peak_host_bytes"] < (model / "model.safetensors").stat().st_size / 4
