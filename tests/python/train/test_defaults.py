"""The hyperparameters that a run chooses when it has no --lr."""

import json
import math

import pytest
from safetensors.numpy import load_file

from cli_support import column, distinct_reviews, flags, read_json, read_table, results_in, steps_of
from report_support import read_report
from tiny_models import make_tiny_model

UNTUNED = {"lr": None, "epochs": None}
HYPERPARAMETERS = ("lr", "head_lr", "epochs", "warmup", "head_start", "dropout", "keep")
TRAINERS = {"head_lr": None, "epochs": 3, "warmup": 0.1, "head_start": "random", "dropout": None, "keep": "best"}


def hyperparameters_of(run):
    config = read_json(run / "config.json")
    return {key: config[key] for key in HYPERPARAMETERS}


def chosen(cli, **options):
    """What `plan` would choose, by the flag."""
    words = json.loads(cli.tightfit("plan", *cli.train_words(**UNTUNED | options)[1:], "--json").stdout)
    pairs = words["chosen_flags"].split()
    return {flag: value if value.isalpha() else float(value) for flag, value in zip(*[iter(pairs)] * 2, strict=True)}


def shaped(cli, width, layers, family="bert"):
    """The options of a model of this size, of which only the config is real."""
    folder = make_tiny_model(cli.folder / f"{family}-{width}-{layers}", family)
    config = read_json(folder / "config.json") | {"hidden_size": width, "num_hidden_layers": layers}
    config.pop("layer_types", None)
    (folder / "config.json").write_text(json.dumps(config))
    return {"model": folder}


@pytest.mark.parametrize("label", ["liked", "subject", "score", ["liked", "strong"]])
def test_the_printed_flags_give_the_same_run(cli, label):
    said = cli.train(label=label, **UNTUNED).stderr
    printed = next(line for line in said.splitlines() if line.startswith("chosen")).split()[1:]
    assert "--lr" in printed
    assert " ".join(printed) in read_report(cli.out).section("command").text
    again = cli.folder / "again"
    assert "chosen" not in cli.tightfit(*cli.train_words(label=label, out=again, **UNTUNED), *printed).stderr
    assert results_in(again) == results_in(cli.out)

    cli.tightfit("train", "--config", cli.out / "config.json", "--out", again, "--overwrite")
    assert results_in(again) == results_in(cli.out)


@pytest.mark.parametrize("label", ["liked", "score"])
def test_a_given_rate_leaves_the_rest_as_trainer_has_it(cli, label):
    cli.train(label=label, lr=3e-4, epochs=None)
    assert hyperparameters_of(cli.out) == TRAINERS | {"lr": 3e-4}


def test_what_the_user_gives_wins(cli):
    given = {"head_lr": 1e-5, "epochs": 2, "warmup": 0.5, "head_start": "random", "dropout": 0.3, "keep": "best"}
    cli.train(label="score", lr=None, **given)
    assert hyperparameters_of(cli.out) == given | {"lr": 2e-3}


def test_a_wider_or_deeper_model_gets_a_lower_rate(cli):
    rates = [chosen(cli, **shaped(cli, *size))["--lr"] for size in [(384, 6), (768, 6), (768, 12), (1024, 24)]]
    assert rates == sorted(set(rates), reverse=True)
    assert rates[0] >= 1e-4
    assert rates[-1] <= 1.5e-5


def test_only_a_deep_post_norm_model_has_a_longer_warm_up(cli):
    encoder, decoder = (chosen(cli, **shaped(cli, 1024, 24, family)) for family in ("bert", "llama"))
    assert (encoder["--warmup"], decoder["--warmup"]) == (0.2, 0.1)
    assert decoder["--lr"] > encoder["--lr"]


@pytest.mark.parametrize("option", [{"lora": 4}, {"freeze": 8}, {"optimizer": "lamb"}, {"batch_size": 32}])
def test_these_options_raise_the_rate(cli, option):
    model = shaped(cli, 768, 12)
    assert chosen(cli, **model, **option)["--lr"] > 1.3 * chosen(cli, **model)["--lr"]


def test_random_weights_get_a_lower_rate_and_no_head_of_zeros(cli):
    trained, new = (chosen(cli, label="score", random_init=flag) for flag in (None, True))
    assert new["--lr"] < trained["--lr"]
    assert (trained["--head-start"], new["--head-start"]) == ("constant", "prior")
    assert chosen(cli, label="score", **shaped(cli, 768, 12))["--head-start"] == "prior"


def test_a_small_table_gets_more_epochs_and_a_large_one_does_not(cli):
    small, large = (chosen(cli, train=cli.write(f"{rows}.csv", distinct_reviews(rows))) for rows in (200, 10_000))
    assert small["--epochs"] > large["--epochs"] == 3
    assert small["--head-lr"] > large["--head-lr"]
    assert (small["--keep"], large["--keep"]) == ("last", "best")


@pytest.mark.parametrize("option", [{"patience": 2}, {"metric": "loss"}, {"eval_every": 2}])
def test_whoever_says_how_to_choose_keeps_the_best_weights(cli, option):
    assert chosen(cli, **option)["--keep"] == "best"


def test_a_model_that_knows_the_task_is_trained_gently(cli):
    first = chosen(cli)
    cli.train()
    second = chosen(cli, model=cli.out)
    assert second["--lr"] < first["--lr"]
    assert (second["--epochs"], second.get("--head-lr")) == (3, None)
    assert chosen(cli, model=cli.out, label="subject", valid_fraction=0)["--epochs"] > 3


@pytest.mark.parametrize("label", ["strong", "subject", "score"])
def test_a_constant_head_starts_at_the_best_constant(cli, label):
    run = cli.still(label=label, head_start="constant", test=cli.table, valid_fraction=0)
    rows, predictions = read_table(cli.table), read_table(run / "test_predictions.csv")
    name = "p_film" if label == "subject" else label
    truths = [row[label] == "film" for row in rows] if label == "subject" else column(rows, label)
    assert column(predictions, name) == pytest.approx([sum(truths) / len(rows)] * len(rows), abs=1e-5)


def test_a_prior_head_changes_only_the_bias_and_bounds_that_of_a_label_that_never_occurs(cli):
    table = cli.write("never.csv", [row | {"never": 0} for row in distinct_reviews(40)])
    options = {"train": table, "label": ["strong", "never"], "valid_fraction": 0}
    plain = load_file(cli.still(**options) / "model/model.safetensors")
    prior = load_file(cli.still(head_start="prior", **options) / "model/model.safetensors")
    assert [name for name in plain if (plain[name] != prior[name]).any()] == ["classifier.bias"]
    assert prior["classifier.bias"][1] == pytest.approx(-math.log(80))


def test_a_trained_output_layer_is_not_started_again(cli):
    cli.train(epochs=3)
    kept = load_file(cli.still(model=cli.out, head_start="constant") / "model/model.safetensors")
    assert kept["classifier.weight"] == pytest.approx(
        load_file(cli.out / "model/model.safetensors")["classifier.weight"]
    )


def test_a_config_has_its_defaults_worked_out_again_when_their_grounds_change(cli):
    cli.train(**UNTUNED)
    config, again = cli.out / "config.json", cli.folder / "again"
    cli.tightfit("train", "--config", config, "--lr", 1e-3, "--out", again)
    assert hyperparameters_of(again) == TRAINERS | {"lr": 1e-3}
    other = cli.tightfit("plan", "--config", config, "--model", shaped(cli, 1024, 24)["model"], "--json").stdout
    assert "--lr 1.2e-05" in json.loads(other)["chosen_flags"]


@pytest.mark.parametrize("option", [{"batch_size": 4}, {"valid_fraction": 0.2}, {"valid_fraction": 0.1}, {"epochs": 2}])
def test_a_config_with_one_flag_changed_chooses_as_a_new_run_does(cli, option):
    cli.train(**UNTUNED)
    cli.tightfit("train", "--config", cli.out / "config.json", *flags(**option, out=cli.folder / "changed"))
    cli.train(out=cli.folder / "new", **UNTUNED | option)
    assert hyperparameters_of(cli.folder / "changed") == hyperparameters_of(cli.folder / "new")


def test_a_config_resumes_its_run_on_a_table_that_has_moved(cli):
    cli.train(max_time="0.001s", **UNTUNED)
    moved = cli.table.rename(cli.folder / "moved.csv")
    said = cli.tightfit("train", "--config", cli.out / "config.json", "--train", moved, "--resume").stderr
    assert "after step 1 of" in said


def test_a_classifier_from_elsewhere_knows_the_task_only_if_it_names_the_classes(cli):
    model = make_tiny_model(cli.folder / "moods", "bert", head=True, id2label={0: "sad", 1: "happy"})
    assert chosen(cli, model=model, label="mood")["--epochs"] == 3
    assert chosen(cli, model=model, label="strong") == chosen(cli, label="strong")


def test_an_untuned_run_resumes_to_the_same_weights_and_advice(cli):
    unbroken = cli.folder / "unbroken"
    cli.train(out=unbroken, **UNTUNED)
    stopped = json.loads(cli.train(max_time="0.001s", json=True, **UNTUNED).stdout)
    assert len(steps_of(cli.out)) == 1
    assert not [warning for warning in stopped["warnings"] if "collapsed" in warning or "--lr" in warning]
    cli.train(resume=True, **UNTUNED)
    assert results_in(cli.out) == results_in(unbroken)
    assert read_json(cli.out / "summary.json")["warnings"] == read_json(unbroken / "summary.json")["warnings"]


def test_a_run_with_its_own_rate_is_not_resumed_without_it(cli):
    cli.train(lr=2e-5, epochs=None)
    assert "--lr was 2e-05" in cli.train(resume=True, status=2, **UNTUNED).stderr


def test_a_changed_table_is_named_though_the_epochs_change_with_it(cli):
    cli.train(train=cli.write("a.csv", distinct_reviews(100)), max_time="0.001s", **UNTUNED)
    said = cli.train(train=cli.write("a.csv", distinct_reviews(200)), resume=True, status=2, **UNTUNED).stderr
    assert "--train was 100 rows long" in said
