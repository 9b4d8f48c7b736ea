"""Poolings and heads: against PyTorch, in exports, and in a second stage."""

import json
import re

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from cli_support import SUBJECTS, column, read_json, read_table, reviews
from model_parity import PROBLEMS, assert_close, check_everything, load, make_batch
from tiny_models import make_tiny_model

CLASSIFIERS = [
    ("bert", "attention", "stock"),
    ("bert", "last", "stock"),
    ("roberta", "first", "linear"),
    ("xlm-roberta", "mean", "mlp:9"),
    ("llama", "attention", "mlp:9"),
    ("mistral", "last", "linear"),
    ("qwen3", "attention", "stock"),
]
NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}


def logits_by_definition(hidden, weights, pooling, head):
    """Of one row, without its padding."""

    def layer(suffix, x):
        [name] = [name for name in weights if name.endswith(f"_{suffix}.weight")]
        return torch.nn.functional.linear(x, weights[name], weights.get(name.replace("weight", "bias")))

    if pooling == "attention":
        x = layer("scores", hidden).softmax(0).flatten() @ hidden
    else:
        x = {"first": hidden[0], "last": hidden[-1], "mean": hidden.mean(0)}[pooling]
    if head.startswith("mlp"):
        x = torch.nn.functional.gelu(layer("dense", x))
    elif f"{pooling}_dense.weight" in weights:
        x = layer("dense", x).tanh()
    return layer("output", x)


@pytest.mark.parametrize(("family", "pooling", "head"), CLASSIFIERS)
def test_a_classifier_is_as_defined_and_trains_as_in_pytorch(probe, tmp_path, family, pooling, head):
    stock = load(make_tiny_model(tmp_path, family, head=True, num_labels=3, **NO_DROPOUT))
    inputs, targets = make_batch(stock.config, PROBLEMS[1])
    folder = probe(tmp_path, inputs, targets, PROBLEMS[1], steps=0, pooling=pooling, head=head) / "model"
    weights = load_file(folder / "model.safetensors")
    if pooling == "attention":
        weights["pooling_scores.weight"].normal_(std=0.3)
        save_file(weights, folder / "model.safetensors")
    check_everything(probe, folder, PROBLEMS[1], pooling=pooling)

    rows = zip(stock.base_model(**inputs).last_hidden_state, inputs["attention_mask"].bool(), strict=True)
    expected = torch.stack([logits_by_definition(hidden[mask], weights, pooling, head) for hidden, mask in rows])
    assert_close(load(folder, trust_remote_code=True)(**inputs).logits, expected, "logits")
    with pytest.raises(ValueError, match="trust_remote_code"):
        transformers.AutoModelForSequenceClassification.from_pretrained(folder, trust_remote_code=False)


def validated(run, label="liked"):
    return column(read_table(run / "valid_predictions.csv"), label)


@pytest.mark.parametrize(("family", "pooling", "head"), CLASSIFIERS[::2])
def test_both_exports_are_read_back_here_and_the_card_runs(cli, family, pooling, head):
    base = make_tiny_model(cli.folder / "base", family)
    table = cli.write("valid.csv", [{"text": "some text", "liked": 0}, {"text": "the film was very good", "liked": 1}])
    cli.train(model=base, pooling=pooling, head=head, lora=2, valid=table, lr=1e-2)
    ours = pytest.approx(validated(cli.out), abs=1e-5)
    for part in ("model", "adapter"):
        assert column(cli.predict(model=cli.out / part, data=table), "liked") == ours
        cli.train(model=cli.out / part, valid=table, lr=0, out=cli.folder / part)
        assert validated(cli.folder / part) == ours
        config = read_json(cli.folder / part / "config.json")
        assert (config["pooling"], config["head"]) == (pooling, head)

    [code] = re.findall("```python\n(.*?)```", (cli.out / "model/README.md").read_text(), re.DOTALL)
    names = {"FOLDER": cli.out / "model"}
    exec(code.replace('["some text"]', '["some text", "the film was very good"]'), names)
    assert names["scores"].flatten().tolist() == ours


def test_an_adapters_head_can_give_way_to_another(cli):
    cli.train(pooling="attention", head="mlp:5", lora=2, export="adapter")
    cli.train(model=cli.out, pooling="first", head="stock", out=cli.folder / "again")
    assert type(load(cli.folder / "again/model")) is transformers.BertForSequenceClassification


@pytest.mark.parametrize("head", ["mlp", "mlp:0", "mlp:3x", "mlp:", "mlp:99999999999999999999", "deep"])
def test_an_unknown_head_is_refused(cli, head):
    assert "mlp:N" in cli.refusal(head=head)


def test_an_export_with_an_unknown_head_is_refused(cli):
    cli.train(head="linear")
    file = cli.out / "model/config.json"
    file.write_text(json.dumps(read_json(file) | {"tightfit_head": "deep"}))
    assert "tightfit_head" in cli.run("evaluate", status=2).stderr


def changed_by_a_second_stage(cli, **options):
    """The layers that a stage which learns nothing does not take from the first."""
    cli.train(model=cli.out, lr=0, out=cli.folder / "second", overwrite=True, **options)
    first, second = (load_file(run / "model/model.safetensors") for run in (cli.out, cli.folder / "second"))
    kept = [weight.flatten().tolist() for weight in first.values()]
    return {name.rsplit(".", 1)[0] for name, weight in second.items() if weight.flatten().tolist() not in kept}


@pytest.mark.parametrize(
    ("label", "soft", "task"),
    [("mood", "mood", "binary"), ("subject", [f"p_{name}" for name in SUBJECTS], "multiclass")],
)
def test_a_second_stage_on_the_firsts_probabilities_keeps_the_head(cli, label, soft, task):
    cli.train(label=label, pooling="attention", head="mlp:5")
    rows = [{"text": row["text"]} | guess for row, guess in zip(reviews(40), cli.predict(), strict=True)]
    assert changed_by_a_second_stage(cli, train=cli.write("soft.csv", rows), label=soft, task=task) == set()


def test_other_labels_renew_only_the_output_layer_and_another_head_only_itself(cli):
    cli.train(label=["liked", "strong"], pooling="attention", head="mlp:5")
    assert changed_by_a_second_stage(cli, label=["liked", "strong"]) == set()
    assert changed_by_a_second_stage(cli, label=["strong", "liked"]) == {"mlp5_output"}
    assert changed_by_a_second_stage(cli, label="subject") == {"mlp5_output"}
    assert changed_by_a_second_stage(cli, label=["liked", "strong"], head="mlp:6") == {"mlp6_dense", "mlp6_output"}


def test_the_stock_head_stays_when_the_pooling_changes(cli):
    cli.train(pooling="mean")
    for pooling in ("first", "last"):
        assert changed_by_a_second_stage(cli, pooling=pooling) == set()
