"""K folds in one command, or in one command each."""

import json
from statistics import mean

import pytest
from sklearn.metrics import roc_auc_score

from cli_support import (
    column,
    distinct_reviews,
    files_in,
    names_in,
    read_json,
    read_lines,
    read_table,
    results_in,
    reviews,
    steps_of,
)

LEARNS = {"lr": 5e-3, "epochs": 6, "batch_size": 8}


def test_folds_give_each_row_once_and_the_mean_on_the_other_tables(cli):
    other = cli.write("other.csv", distinct_reviews(12))
    summary = json.loads(cli.train(folds=3, valid=other, test=other, json=True, **LEARNS).stdout)
    assert summary == read_json(cli.out / "summary.json")
    assert not {"model", "checkpoint"} & set(names_in(cli.out))
    assert [fold["collapsed"] for fold in summary["folds"]] == [False] * 3
    assert summary["steps"] == len(steps_of(cli.out)) == sum(fold["steps"] for fold in summary["folds"])

    rows, oof = read_table(cli.table), read_table(cli.out / "oof.csv")
    assert [row["id"] for row in oof] == [row["id"] for row in rows]
    assert summary["metrics"]["auc"] == pytest.approx(roc_auc_score(column(rows, "liked"), column(oof, "liked")))
    on_other = []
    for number, fold in enumerate(summary["folds"]):
        model = cli.out / f"fold-{number}"
        own = [
            (mine, its) for mine, its in zip(oof, cli.predict(model=model), strict=True) if mine["fold"] == str(number)
        ]
        assert len(own) in (13, 14)
        assert column([mine for mine, _ in own], "liked") == pytest.approx(
            column([its for _, its in own], "liked"), abs=1e-5
        )
        assert fold["valid_metrics"] == pytest.approx(cli.evaluate(model=model, data=other)["metrics"], abs=1e-5)
        on_other.append(column(cli.predict(model=model, data=other), "liked"))
    for name in ("test_predictions.csv", "valid_predictions.csv"):
        assert column(read_table(cli.out / name), "liked") == pytest.approx(
            list(map(mean, zip(*on_other, strict=True))), abs=1e-5
        )
    assert summary["valid_metrics"] == summary["test_metrics"]


@pytest.mark.parametrize(
    "options", [{}, {"lora": 2, "precision": "bf16"}, {"state": "bf16"}, {"device": "xla-cpu:2"}], ids=str
)
def test_folds_run_one_by_one_add_up_to_the_same_files(cli, options):
    options = options | {"folds": 3, "test": cli.table, "label": "subject"}
    cli.train(out=cli.folder / "whole", **options)
    for fold in (2, 0, 1):
        cli.train(fold=fold, **options)
    assert results_in(cli.out) == results_in(cli.folder / "whole")
    summary, whole = read_json(cli.out / "summary.json"), read_json(cli.folder / "whole/summary.json")
    assert (summary["metrics"], summary["steps"]) == (whole["metrics"], whole["steps"])


def test_a_fold_that_is_there_is_replaced_only_on_request_and_alone(cli):
    cli.train(folds=3, fold=0)
    cli.train(folds=3, fold=1)
    before = files_in(cli.out)
    assert "already holds fold 1" in cli.train(folds=3, fold=1, status=2).stderr
    assert "--seed was 0, and is 1" in cli.train(folds=3, fold=2, seed=1, status=2).stderr
    assert "--resume" in cli.train(folds=3, status=2).stderr
    assert files_in(cli.out) == before

    results = results_in(cli.out)
    cli.train(folds=3, fold=0, overwrite=True)
    assert results_in(cli.out) == results
    assert sorted(line["fold"] for line in steps_of(cli.out)) == [0, 0, 1, 1]
    assert "--overwrite without --fold" in cli.train(folds=3, fold=1, seed=1, overwrite=True, status=2).stderr
    assert results_in(cli.out) == results
    cli.train(seed=1, overwrite=True)
    assert not [name for name in names_in(cli.out) if name.startswith("fold-")]


def test_folds_from_different_folders_are_joined(cli):
    cli.train(folds=2, test=cli.table, out=cli.folder / "whole")
    cli.train(folds=2, test=cli.table, fold=0, out=cli.folder / "other")
    cli.train(folds=2, test=cli.table, fold=1)
    assert "nothing left to train" in cli.train(folds=2, test=cli.table, resume_from=cli.folder / "other").stderr
    assert results_in(cli.out) == results_in(cli.folder / "whole")
    assert len(read_lines(cli.out / "log.jsonl")) == len(read_lines(cli.folder / "whole/log.jsonl"))


def test_a_second_stage_starts_each_fold_from_the_same_fold_of_the_first(cli):
    first = cli.folder / "first"
    cli.train(folds=2, out=first)
    cli.train(model=first, folds=2, lr=0)
    assert read_table(cli.out / "oof.csv") == read_table(first / "oof.csv")
    other = cli.write("other.csv", [row | {"text": f"new {row['id']}"} for row in reviews(20)])
    for folds in (None, 3):
        assert "fold-0/model" in cli.train(model=first, train=other, folds=folds, out=cli.folder / "x", status=2).stderr


def test_a_second_stage_follows_the_first_fold_by_fold_and_its_adapters_name_their_own_bases(cli):
    first = cli.folder / "first"
    options = {"model": first, "folds": 2, "lora": 2, "export": "adapter", "test": cli.table}
    cli.train(folds=2, fold=1, out=first)
    assert "has not saved fold 0" in cli.refusal(**options)
    cli.train(fold=1, **options)
    cli.train(folds=2, fold=0, out=first)
    assert "are not those of" not in cli.train(fold=0, **options).stderr
    written = column(read_table(cli.out / "test_predictions.csv"), "liked")
    assert column(cli.predict(), "liked") == pytest.approx(written, abs=1e-5)
    assert read_json(cli.out / "config.json")["fold"] is None


def test_the_config_of_a_run_with_folds_can_train_on_everything(cli, tightfit):
    cli.train(folds=2)
    tightfit("train", "--config", cli.out / "config.json", "--valid-fraction", 0, "--out", cli.folder / "all")
    assert "model" in names_in(cli.folder / "all")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fold": 1}, "--fold: the run has no folds"),
        ({"folds": 3, "fold": 3}, "numbered from 0"),
        ({"folds": 1}, "--folds: 1 is too low"),
        ({"folds": 41}, "--folds"),
        ({"folds": 3, "valid_fraction": 0.2}, "--valid-fraction"),
    ],
)
def test_folds_that_cannot_be_are_refused(cli, options, message):
    assert message in cli.refusal(**options)
