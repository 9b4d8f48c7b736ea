"""The training loop, and what a run leaves in --out."""

import json
import math

import pytest

from cli_support import column, losses_of, names_in, read_json, read_lines, read_table, reviews, steps_of
from manifests import downloads, manifest_flag
from tiny_models import FAMILIES, make_tiny_model


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_learns(cli, family):
    model = make_tiny_model(cli.folder / "model", family)
    table = cli.write("many.csv", reviews(200))
    summary = json.loads(cli.train(model=model, train=table, epochs=6, lr=3e-3, json=True).stdout)
    assert summary["metrics"]["auc"] > 0.99


def test_a_run_leaves_its_files_and_prints_its_summary(cli):
    summary = json.loads(cli.train(test=cli.table, epochs=2, json=True).stdout)
    assert names_in(cli.out) == [
        "config.json",
        "log.jsonl",
        "model",
        "plan.json",
        "records",
        "report.html",
        "summary.json",
        "tensorboard",
        "test_predictions.csv",
        "valid_predictions.csv",
    ]
    assert {"README.md", "config.json", "model.safetensors", "tokenizer.json"} <= set(names_in(cli.out / "model"))
    assert summary == read_json(cli.out / "summary.json")
    assert summary["finished"] is True
    expected = {"loss", "auc", "average_precision", "accuracy", "f1", "mcc", "qwk"}
    assert set(summary["metrics"]) == set(summary["test_metrics"]) == expected

    steps = steps_of(cli.out)
    assert set(steps[0]) == {"step", "fold", "loss", "lr", "grad_norm", "tokens", "seconds", "host_bytes", "time"}
    assert [line["step"] for line in steps] == [1, 2, 3, 4, 5, 6]
    assert summary["steps"] == 6
    assert summary["tokens"] == sum(line["tokens"] for line in steps)
    assert summary["train_seconds"] == pytest.approx(sum(line["seconds"] for line in steps))
    assert summary["peak_host_bytes"] > 0.9 * max(line["host_bytes"] for line in steps)


def test_evaluation_follows_each_epoch_and_the_last_step(cli):
    cli.train(max_steps=7, keep="last")
    evaluations = [line for line in read_lines(cli.out / "log.jsonl") if "loss" not in line]
    assert [line["step"] for line in evaluations] == [3, 6, 7]
    assert evaluations[-1]["metrics"] == read_json(cli.out / "summary.json")["metrics"]


def test_config_holds_the_resolved_options(cli):
    cli.train(lr=None)
    config = read_json(cli.out / "config.json")
    expected = {"task": "binary", "positive": "1", "lr": 2e-3, "max_length": 64, "pooling": "first", "device": "cpu"}
    expected |= {"valid_fraction": 0.1, "warmup": 0.1, "betas": [0.9, 0.999], "text": ["text"], "tightfit_format": 2}
    assert {key: config[key] for key in expected} == expected


def test_the_hub_name_is_shown_and_recorded(cli):
    manifest = manifest_flag(cli.folder, downloads=downloads("--model", {"someone/tiny": cli.model}))
    done = cli.tightfit(*cli.train_words(model="someone/tiny"), manifest)
    card = (cli.out / "model/README.md").read_text()
    assert "someone/tiny" in done.stderr
    assert read_json(cli.out / "config.json")["model"] == "someone/tiny"
    assert 'base_model: "someone/tiny"' in card
    assert str(cli.folder) not in card + (cli.out / "model/config.json").read_text()


def test_the_last_window_is_neither_lost_nor_leaked(cli):
    model = make_tiny_model(cli.folder / "model", "bert", hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0)
    table = cli.write("ten.csv", [{"text": "the film", "liked": row % 2} for row in range(10)])
    cli.train(model=model, train=table, valid_fraction=0, batch_size=4, epochs=2, lr=0, no_shuffle=True)
    assert [line["tokens"] // 4 for line in steps_of(cli.out)] == [4, 4, 2, 4, 4, 2]
    # Every window holds the same two rows, so all have the same mean.
    assert losses_of(cli.out) == pytest.approx([losses_of(cli.out)[0]] * 6, rel=1e-5)
    assert not (cli.out / "valid_predictions.csv").exists()


@pytest.mark.parametrize(
    ("schedule", "after_warmup"),
    [
        ("linear", [1, 0.75, 0.5, 0.25]),
        ("constant", [1, 1, 1, 1]),
        ("cosine", [(1 + math.cos(math.pi * step / 4)) / 2 for step in range(4)]),
    ],
)
def test_max_steps_sets_the_schedule(cli, schedule, after_warmup):
    cli.train(max_steps=6, warmup_steps=2, schedule=schedule)
    assert [line["lr"] * 1000 for line in steps_of(cli.out)] == pytest.approx([0, 0.5, *after_warmup])


def test_the_seed_decides_the_run(cli):
    runs = [cli.folder / name for name in ("first", "again", "other")]
    for run, seed in zip(runs, (1, 1, 2), strict=True):
        cli.train(out=run, seed=seed)
    first, again, other = ((run / "model/model.safetensors").read_bytes() for run in runs)
    assert first == again != other


@pytest.mark.parametrize(
    "option",
    [
        {"weight_decay": 50},
        {"betas": [0.1, 0.5]},
        {"eps": 0.1},
        {"clip": 1e-9},
        {"warmup": 0.9},
        {"no_shuffle": True},
        {"pooling": "mean"},
        {"random_init": True},
        {"precision": "bf16"},
    ],
    ids=lambda option: next(iter(option)),
)
def test_an_option_reaches_the_model(cli, option):
    cli.train(out=cli.folder / "plain")
    cli.train(**option)
    assert losses_of(cli.out)[-1] != losses_of(cli.folder / "plain")[-1]


def test_rows_takes_the_first_rows_and_the_split_keeps_their_order(cli):
    cli.train(rows=20, valid_fraction=0.25, batch_size=1)
    held_out = [int(row["id"][1:]) for row in read_table(cli.out / "valid_predictions.csv")]
    assert len(steps_of(cli.out)) == 15
    assert len(held_out) == 5
    assert held_out == sorted(held_out)
    assert max(held_out) < 20


def test_other_tables_may_name_and_order_their_columns_otherwise(cli):
    rows = reviews(7, seed=1)
    valid = cli.write("valid.csv", [{"liked": row["liked"], "body": row["text"]} for row in rows])
    test = cli.write("test.csv", [{"content": row["text"], "id": row["id"], "liked": ""} for row in rows])
    summary = json.loads(cli.train(valid=valid, valid_text="body", test=test, test_text="content", json=True).stdout)
    on_valid, on_test = (read_table(cli.out / f"{name}_predictions.csv") for name in ("valid", "test"))
    assert [row["id"] for row in on_valid] == list("0123456")
    assert [row["id"] for row in on_test] == [row["id"] for row in rows]
    assert column(on_valid, "liked") == column(on_test, "liked")
    assert "test_metrics" not in summary


def test_the_spelling_of_labels_does_not_change_the_run(cli):
    cli.train(out=cli.folder / "plain")
    cli.train(train=cli.write("floats.csv", [row | {"liked": f" {row['liked']}.0"} for row in reviews(40)]))
    assert losses_of(cli.out) == losses_of(cli.folder / "plain")


def test_eight_float_targets_get_squared_error(cli):
    rows = [{"text": row["text"]} | {f"t{i}": 54.7 + i + row["score"] for i in range(8)} for row in reviews(20)]
    # A new output layer would start at the labels' mean, and this one gives about 0.
    model = make_tiny_model(cli.folder / "model", "bert", head=True, num_labels=8)
    done = cli.train(
        model=model, train=cli.write("tissues.csv", rows), label=[f"t{i}" for i in range(8)], no_standardize=True
    )
    assert "regression" in done.stderr
    assert losses_of(cli.out)[0] == pytest.approx(58.2**2, rel=0.05)
