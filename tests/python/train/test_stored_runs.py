"""What an earlier release stored still predicts the same and resumes. tests/stored/make.py wrote these files."""

import shutil
from pathlib import Path

import pytest

from cli_support import EXACT, read_json, read_table

STORED = Path(__file__).parents[2] / "stored/format-1"
TRAIN = ("train", "--model", "base", "--train", "rows.csv", "--text", "text", "--lr", 1e-2, "--epochs", 2)
RUNS = {
    "binary": ("--label", "is_fraud", "--lora", 2),
    "classes": ("--label", "code", "--task", "multiclass"),
    "amounts": ("--label", "price", "--folds", 2),
    "two-numbers": ("--label", "stars"),
}


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


def assert_same_table(got, expected):
    got, expected = read_table(Path(got)), read_table(Path(expected))
    assert [list(row) for row in got] == [list(row) for row in expected]
    for own, wanted in zip(got, expected, strict=True):
        for name, cell in wanted.items():
            if name in ("id", "code"):
                assert own[name] == cell
            else:
                assert float(own[name]) == pytest.approx(float(cell), abs=1e-4)


def assert_predicts_as_then(tightfit, name, *model):
    tightfit("predict", "--model", *model, "--data", "rows.csv", *EXACT, "--out", "now.csv")
    assert_same_table("now.csv", f"expected/{name}.csv")


@pytest.mark.parametrize("name", RUNS)
def test_a_run_predicts_the_same(tightfit, name):
    assert_predicts_as_then(tightfit, name, name)


def test_an_adapter_predicts_the_same(tightfit):
    assert_predicts_as_then(tightfit, "binary", "binary/adapter", "--base-model", "base")


def test_a_model_still_takes_a_class_by_its_value(tightfit):
    assert "accuracy" in tightfit("evaluate", "--model", "classes", "--data", "rows.csv").stdout


@pytest.mark.parametrize("name", RUNS)
def test_a_stopped_run_resumes_as_it_began(tightfit, name):
    words = (*TRAIN, "--batch-size", 8, *EXACT, *RUNS[name], "--out", f"{name}-stopped", "--resume")
    # The second of these finds the record that the first has written.
    assert "after step 1 of" in tightfit(*words, "--max-time", "0.001s").stderr
    tightfit(*words)
    table = "oof.csv" if "--folds" in words else "valid_predictions.csv"
    assert_same_table(f"{name}-stopped/{table}", f"{name}/{table}")
    assert_predicts_as_then(tightfit, name, f"{name}-stopped")


def test_a_template_is_still_cut_as_one_text(tightfit):
    shutil.copytree(STORED.with_name("merged-fields"), ".", dirs_exist_ok=True)
    assert_predicts_as_then(tightfit, "template", "template")
    words = ("train", "--config", "template/config.json", "--out", "template-stopped", "--resume")
    assert "after step 1 of" in tightfit(*words, "--max-time", "0.001s").stderr
    tightfit(*words)
    assert_predicts_as_then(tightfit, "template", "template-stopped")


def test_an_option_that_a_stored_run_lacked_makes_another_run(tightfit):
    words = (*TRAIN, "--batch-size", 8, *EXACT, *RUNS["binary"], "--out", "binary-stopped", "--resume")
    assert "--lora-b-ratio was not given, and is 4" in tightfit(*words, "--lora-b-ratio", 4, status=2).stderr


def test_a_config_keeps_its_plain_loss(tightfit):
    tightfit("train", "--config", "amounts/config.json", "--out", "again")
    assert read_json("again/config.json")["no_standardize"] is True


@pytest.mark.parametrize(
    ("name", "flags", "expected"),
    [
        ("binary", ("--lora", 4, "--folds", 2), {"lora_alpha": 8, "keep": "last"}),
        ("amounts", ("--lora", 2, "--valid-fraction", 0.2), {"export": ["model", "adapter"], "keep": "best"}),
        ("amounts", ("--label-transform", "log1p"), {"metric": "transformed_mse"}),
    ],
)
def test_the_defaults_in_a_config_are_worked_out_again(tightfit, name, flags, expected):
    tightfit("train", "--config", f"{name}/config.json", *flags, "--out", "again")
    recorded = read_json("again/config.json")
    assert {key: recorded[key] for key in expected} == expected


def test_a_changed_table_is_named_in_the_refusal_to_resume(tightfit):
    Path("rows.csv").write_text("".join(Path("rows.csv").read_text().splitlines(keepends=True)[:-1]))
    words = (*TRAIN, "--batch-size", 8, *EXACT, *RUNS["binary"], "--out", "binary-stopped", "--resume")
    assert "--train was 40 rows long, and is 39 rows long" in tightfit(*words, status=2).stderr


def test_a_second_stage_knows_the_rows_of_the_first(tightfit):
    said = tightfit(
        "train", "--model", "two-numbers", "--train", "rows.csv", "--folds", 2, "--out", "b", status=2
    ).stderr
    assert "has trained on 36 of these 40 rows" in said


def test_a_stopped_run_reads_its_table_as_it_did(tightfit):
    words = [word if word != "rows.csv" else "sheet.csv" for word in TRAIN]
    said = tightfit(*words, "--batch-size", 8, *EXACT, "--label", "price", "--out", "sheet-stopped", "--resume").stderr
    assert "resuming" in said
