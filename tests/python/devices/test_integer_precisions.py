"""`--precision int16` and `int8`, as a user meets them."""

import json

import pytest

from cli_support import LEARNS, column, losses_of, read_json, results_in
from tiny_models import DECODERS, FAMILIES, OTHER_ENCODERS, make_tiny_model
from weight_changes import LARGE_STEPS, assert_same_changes

QUICK = ("roberta", "deberta-v2", "modernbert", "qwen2")


@pytest.mark.parametrize(
    "family",
    [pytest.param(one, marks=[] if one in QUICK else pytest.mark.slow) for one in FAMILIES + OTHER_ENCODERS + DECODERS],
)
def test_int16_learns_what_f32_does(cli, family):
    options = {"model": make_tiny_model(cli.folder / "base", family), "dropout": 0.1, **LARGE_STEPS}
    exact = cli.folder / "exact"
    cli.train(out=exact, **options)
    cli.train(precision="int16", **options)
    assert losses_of(cli.out) != losses_of(exact)
    assert_same_changes(cli.out, exact, cli.still(**options), weights=0.02, losses=0.003)


@pytest.mark.parametrize("options", [{"lora": 2}, {"freeze": 1}], ids=str)
def test_spilling_changes_no_bit_though_frozen_weights_are_then_quantised_for_each_pass(cli, disk, options):
    cli.train(precision="int16", folds=2, out=cli.folder / "kept", **options)
    cli.train(precision="int16", folds=2, spill_dir=disk, **options)
    assert results_in(cli.out) == results_in(cli.folder / "kept")


@pytest.mark.parametrize("precision", ["f32", "int16"])
def test_a_resumed_run_keeps_its_precision_unless_it_is_given_another(cli, precision):
    cli.train(precision=precision, out=cli.folder / "unbroken")
    cli.train(precision=precision, max_time="0.001s")
    cli.train(precision="auto", resume_from=cli.out, out=cli.folder / "moved")
    assert results_in(cli.folder / "moved") == results_in(cli.folder / "unbroken")
    cli.train(precision="bf16", resume=True, max_time="0.001s")
    cli.train(precision="auto", resume=True)
    assert read_json(cli.out / "config.json")["precision"] == "bf16"


def test_a_run_that_replaces_another_chooses_its_own_precision(cli):
    cli.train(precision="auto", out=cli.folder / "new")
    own = read_json(cli.folder / "new/config.json")["precision"]
    cli.train(precision="f32" if own == "bf16" else "bf16", folds=2, fold=0)
    cli.train(precision="auto", folds=2, fold=0, overwrite=True)
    assert read_json(cli.out / "config.json")["precision"] == own


@pytest.mark.parametrize(
    ("family", "options"), [("bert", {}), ("deberta-v2", {"freeze": 1}), ("llama", {"lora": 8})], ids=str
)
def test_int16_plans_little_more_memory_than_f32(cli, family, options):
    """All of DeBERTa's blocks read one table, which `freeze` freezes. Under the least budget, LoRA streams."""
    sizes = {"hidden_size": 768, "intermediate_size": 3072, "num_hidden_layers": 4}
    model = make_tiny_model(cli.folder / "base", family, **sizes)
    exact, rounded = (
        json.loads(
            cli.tightfit("plan", *cli.train_words(model=model, precision=precision, json=True, **options)[1:]).stdout
        )
        for precision in ("f32", "int16")
    )
    assert rounded["host_bytes"] < 1.1 * exact["host_bytes"]
    assert rounded["minimum_host_bytes"] < 1.1 * exact["minimum_host_bytes"]


def test_a_budget_that_only_f32_fits_says_so(cli):
    model = make_tiny_model(cli.folder / "base", "llama", hidden_size=1024, intermediate_size=8192)
    words = cli.train_words(model=model, lora=8, json=True)[1:]
    least = json.loads(cli.tightfit("plan", *words).stdout)["minimum_host_bytes"]
    assert "--precision f32" in cli.train(model=model, lora=8, precision="int16", memory=least, status=3).stderr


def test_predictions_in_integers_are_close_to_those_in_f32(cli):
    cli.train(**LEARNS)
    exact = column(cli.predict(output="logit"), "liked")
    for precision, bound in [("int16", 1e-3), ("int8", 0.1)]:
        rounded = column(cli.predict(output="logit", precision=precision), "liked")
        assert rounded != exact
        assert rounded == pytest.approx(exact, abs=bound)
    assert cli.evaluate(precision="int8")["metrics"]["accuracy"] == cli.evaluate()["metrics"]["accuracy"]


def test_a_precision_that_the_job_cannot_have_is_refused(cli):
    assert "pass it to predict or evaluate" in cli.refusal(precision="int8")
    assert "pass --device cpu" in cli.refusal(precision="int16", device="xla-cpu")


def test_the_processors_check_tries_int16(tightfit):
    report = json.loads(tightfit("devices", "--check", "--device", "cpu", "--json").stdout)
    trials = {trial["precision"]: trial for trial in report["devices"][0]["trials"]}
    assert trials["int16"]["passed"]
    assert 0 < trials["int16"]["logit_difference"] < trials["bf16"]["logit_difference"] / 4
