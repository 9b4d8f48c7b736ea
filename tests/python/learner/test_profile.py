"""--profile: what it counts, and that it changes nothing."""

import pytest

from cli_support import losses_of, read_json

HIDDEN, LAYERS, INTERMEDIATE = 32, 2, 56


def by_name(costs):
    return {cost["name"]: cost for cost in costs}


def flops_of(cost):
    return 1e9 * cost["gflop_per_second"] * cost["seconds"]


@pytest.mark.parametrize("device", ["cpu", pytest.param("xla-cpu:2", marks=pytest.mark.release_only)])
def test_a_profile_accounts_for_every_step_and_changes_no_loss(cli, device):
    cli.train(device=device, out=cli.folder / "plain")
    shown = cli.train(device=device, profile=True).stderr
    assert losses_of(cli.out) == losses_of(cli.folder / "plain")
    profile, summary = read_json(cli.out / "profile.json"), read_json(cli.out / "summary.json")
    assert profile["steps"] == summary["steps"]
    assert 0 < profile["seconds"] <= summary["train_seconds"]
    stages = by_name(profile["stages"])
    assert sum(cost["seconds"] for cost in stages.values()) == pytest.approx(profile["seconds"])
    for name in ("blocks forward", "blocks backward", "blocks update"):
        assert stages[name]["count"] == LAYERS * summary["steps"]
    assert profile["stages"][0]["name"] in shown
    # XLA fuses a call's ops.
    assert bool(profile["ops"]) == ("by op" in shown) == (device == "cpu")


def test_the_work_is_that_of_the_models_products(cli):
    lengths = [3, 9, 20]
    table = cli.write("ids.csv", [{"text": [7] * length, "liked": length % 2} for length in lengths])
    cli.train(train=table, pad_id=-1, valid_fraction=0, pooling="mean", profile=True)
    profile = read_json(cli.out / "profile.json")
    attention = LAYERS * 4 * HIDDEN * sum(length**2 for length in lengths)
    linear = LAYERS * 2 * sum(lengths) * HIDDEN * (4 * HIDDEN + 2 * INTERMEDIATE)
    stages = by_name(profile["stages"])
    assert flops_of(by_name(profile["ops"])["attention"]) == pytest.approx(attention)
    assert flops_of(stages["blocks forward"]) == pytest.approx(linear + attention)
    assert flops_of(stages["blocks backward"]) == pytest.approx(2 * linear + 2.5 * attention)


def test_the_trace_nests_ops_in_stages_and_stages_in_steps(cli):
    cli.train(profile=True)
    events = read_json(cli.out / "profile.trace.json")["traceEvents"]
    steps, stages, ops = ([event for event in events if event["cat"] == kind] for kind in ("step", "stage", "op"))
    assert [event["name"] for event in steps] == ["step 1", "step 2", "step 3"]
    assert ops
    for inner, outer in ((ops, stages), (stages, steps)):
        for event in inner:
            assert any(one["ts"] <= event["ts"] <= one["ts"] + one["dur"] - event["dur"] for one in outer)


def test_a_long_runs_trace_is_cut_and_its_totals_are_not(cli):
    cli.train(profile=True, max_steps=200, batch_size=2, eval_every=200)
    assert len(read_json(cli.out / "profile.trace.json")["traceEvents"]) == 32_768
    assert read_json(cli.out / "profile.json")["steps"] == 200


def test_a_profile_is_of_one_invocation(cli):
    cli.train(profile=True, folds=2, fold=0)
    assert read_json(cli.out / "config.json")["profile"] is False
    cli.train(folds=2, fold=1)
    cli.train(overwrite=True)
    assert not list(cli.out.glob("profile*"))
