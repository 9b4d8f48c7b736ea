"""`--config`, and what the launcher tells the engine about time."""

import json

import numpy as np
import pytest

from cli_support import files_in, flags, read_json
from manifests import manifest_flag


def from_config(cli, config, command="train", status=0, **options):
    return cli.tightfit(command, *flags(config=config, **({"out": cli.folder / "again"} | options)), status=status)


def write_config(cli, **options):
    defaults = {"model": cli.model, "train": cli.table, "text": "text", "label": "liked", "max-steps": 2, "threads": 1}
    (cli.folder / "own.json").write_text(json.dumps(defaults | options, default=str))
    return cli.folder / "own.json"


def results_in(run):
    return {name: data for name, data in files_in(run).items() if name.endswith((".safetensors", ".csv"))}


@pytest.mark.parametrize(
    "options",
    [
        {"label": "mood", "positive": "happy", "lr": 1 / 300, "betas": [0.8, 0.95], "no_shuffle": True},
        {"folds": 2, "lora": 2, "label": "subject", "text": None, "template": "{mood} {text}", "warmup_steps": 1},
    ],
)
def test_a_runs_config_gives_the_same_bytes(cli, options):
    cli.train(test=cli.table, seed=3, **options)
    from_config(cli, cli.out / "config.json")
    again = cli.folder / "again"
    assert len(results_in(again)) >= 3
    assert results_in(again) == results_in(cli.out)
    assert read_json(again / "config.json") == read_json(cli.out / "config.json") | {"out": str(again)}


@pytest.mark.parametrize("labels", [np.arange(12) % 2, np.arange(12) % 3, np.eye(3)[np.arange(12) % 3]])
def test_the_config_of_a_run_on_arrays_gives_the_same_bytes(cli, labels):
    np.save(cli.folder / "ids.npy", np.random.default_rng(0).integers(5, 20, (12, 6)))
    np.save(cli.folder / "y.npy", labels)
    cli.train(train=cli.folder / "ids.npy", labels=cli.folder / "y.npy", text=None, label=None)
    from_config(cli, cli.out / "config.json")
    assert results_in(cli.folder / "again") == results_in(cli.out)


def test_a_config_may_be_a_subset_with_dashes_or_underscores_and_flags_win(cli):
    config = write_config(cli, batch_size=4, lr=1, seed=5, valid=None)
    assert json.loads(from_config(cli, config, "plan", json=True).stdout)["steps"] == 2
    from_config(cli, config, lr=0.001, seed=0)
    recorded = read_json(cli.folder / "again/config.json")
    assert [recorded[key] for key in ("batch_size", "max_steps", "lr", "seed")] == [4, 2, 0.001, 0]


@pytest.mark.parametrize(
    ("first", "then", "expected"),
    [
        ({}, {"folds": 2}, {"valid_fraction": 0, "keep": "last"}),
        ({"keep": "last"}, {"valid_fraction": 0.2}, {"keep": "last"}),
        ({"folds": 2}, {"valid_fraction": 0.2}, {"folds": None, "keep": "best"}),
        ({"patience": 2}, {"valid_fraction": 0}, {"patience": None, "keep": "last"}),
        ({}, {"warmup_steps": 1}, {"warmup": None}),
        ({}, {"template": "{text}!"}, {"text": None}),
        ({"epochs": None, "max_steps": 1}, {"epochs": 3}, {"max_steps": None}),
        ({}, {"lora": 2}, {"export": ["model", "adapter"], "lora_alpha": 4}),
        ({"lora": 2}, {"lora": 4}, {"lora_alpha": 8}),
        ({"lora": 2, "lora_alpha": 3}, {"lora": 4}, {"lora_alpha": 3}),
        ({}, {"label": "subject"}, {"task": "multiclass", "positive": None, "metric": "accuracy"}),
        ({}, {"task": "regression"}, {"positive": None, "metric": "mse"}),
        ({"save_every": 1}, {"no_checkpoint": True}, {"save_every": None}),
    ],
)
def test_a_flag_wins_over_the_recorded_values_that_it_would_contradict(cli, first, then, expected):
    cli.train(**first)
    from_config(cli, cli.out / "config.json", **then)
    recorded = read_json(cli.folder / "again/config.json")
    assert {key: recorded[key] for key in expected} == expected


def test_a_config_says_which_values_the_run_chose(cli):
    cli.train(pooling="first")
    defaults = read_json(cli.out / "config.json")["tightfit_defaults"]
    assert (defaults["task"], defaults["keep"], defaults["warmup"]) == ("binary", "best", 0.1)
    assert not {"pooling", "lr", "label", "seed"} & set(defaults)


def test_a_value_that_was_given_stays_even_if_it_equals_the_default(cli):
    cli.train(keep="best", lora=2, lora_alpha=4)
    from_config(cli, cli.out / "config.json", folds=2, lora=4)
    recorded = read_json(cli.folder / "again/config.json")
    assert (recorded["keep"], recorded["lora_alpha"]) == ("best", 4)


def test_dropping_the_folds_beside_a_validation_table_keeps_the_best_weights(cli):
    cli.train(folds=2, valid=cli.table)
    from_config(cli, cli.out / "config.json", valid_fraction=0)
    assert read_json(cli.folder / "again/config.json")["keep"] == "best"


def test_the_count_of_folds_stays_when_their_column_is_edited_away(cli):
    cli.train(fold_column="strong")
    (cli.folder / "edited.json").write_text(json.dumps(read_json(cli.out / "config.json") | {"fold_column": None}))
    from_config(cli, cli.folder / "edited.json")
    assert read_json(cli.folder / "again/config.json")["folds"] == 2


def test_a_default_that_was_edited_counts_as_given(cli):
    cli.train(lora=2)
    (cli.folder / "edited.json").write_text(json.dumps(read_json(cli.out / "config.json") | {"lora_alpha": 3}))
    from_config(cli, cli.folder / "edited.json", lora=4)
    assert read_json(cli.folder / "again/config.json")["lora_alpha"] == 3


def test_another_device_chooses_its_own_precision(cli):
    cli.train()
    on_a_gpu = {"device": "cuda:2", "precision": "f16", "layout": "replicated", "device_memory": "15GiB"}
    (cli.folder / "gpu.json").write_text(json.dumps(read_json(cli.out / "config.json") | on_a_gpu))
    from_config(cli, cli.folder / "gpu.json", device="cpu")
    assert read_json(cli.folder / "again/config.json")["precision"] in ("f32", "bf16", "int16")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"bach_size": 4}, '"bach_size" is not an option of a run.\n       Did you mean batch_size?'),
        ({"learning_rate": 0.1}, "Did you mean lr?"),
        ({"batch_size": "4"}, 'key "batch_size": "4" is of the wrong type.\n       Write a whole number'),
        ({"batch_size": 0}, 'key "batch_size": 0 is too low'),
        ({"no-shuffle": 1}, "true or false"),
        ({"label": [1]}, 'key "label"'),
        ({"betas": 0.9}, "two numbers"),
        ({"schedule": "cosin"}, "Did you mean cosine?"),
        ({"max_steps": 3}, '"max_steps" twice'),
        ({"tightfit_format": 3}, "later version"),
        ({"model_type": "bert"}, "a model's config"),
    ],
)
def test_a_faulty_config_is_refused_by_its_key(cli, options, expected):
    stderr = from_config(cli, write_config(cli, **options), status=2).stderr
    assert stderr.startswith(f"error: {cli.folder / 'own.json'}")
    assert expected in stderr


def test_the_time_before_the_engine_started_counts_toward_max_time(cli):
    words = cli.train_words(max_time="1h", epochs=5, json=True)
    done = cli.tightfit(*words, manifest_flag(cli.folder, seconds_spent=3599.5))
    assert json.loads(done.stdout)["finished"] is False
