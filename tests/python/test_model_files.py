"""Model folders as they come: other number types, shards, old names, and files that do not fit their config."""

import csv
import json
import shutil

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from tiny_models import make_tiny_model

TEXTS = ["the film was very good", "bad", "not a great day, the food was awful"]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "rows.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("text", "y"), *((text, number % 2) for number, text in enumerate(TEXTS))])
    return path


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return make_tiny_model(tmp_path_factory.mktemp("bert"), "bert", head=True, num_labels=3)


@pytest.fixture
def model(original, tmp_path):
    return shutil.copytree(original, tmp_path / "model")


@pytest.fixture
def logits(tightfit, table, tmp_path):
    def predict(folder):
        out = tmp_path / "logits.csv"
        flags = ["--data", table, "--text", "text", "--output", "logit", "--precision", "f32", "--out", out]
        tightfit("predict", "--model", folder, *flags)
        with out.open(newline="") as file:
            return torch.tensor([[float(cell) for cell in row[-3:]] for row in list(csv.reader(file))[1:]])

    return predict


@pytest.fixture
def train(tightfit, table, tmp_path):
    """One step, at the warm-up's first rate of 0, so the weights are saved as they were loaded."""

    def run(folder, *flags, status=0):
        data = ["--train", table, "--text", "text", "--label", "y", "--valid-fraction", 0, "--max-steps", 1]
        done = tightfit("train", "--model", folder, *data, "--out", tmp_path / "run", *flags, status=status)
        assert status == 0 or not (tmp_path / "run" / "log.jsonl").exists()
        return done.stderr

    return run


def stock_logits(folder):
    stock = transformers.AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32)
    return stock(**transformers.AutoTokenizer.from_pretrained(folder)(TEXTS, padding=True, return_tensors="pt")).logits


def edit_weights(folder, edit):
    save_file(edit(load_file(folder / "model.safetensors")), folder / "model.safetensors", {"format": "pt"})


def edit_config(folder, **entries):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | entries))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_each_stored_type_gives_transformers_logits(model, logits, dtype):
    edit_weights(model, lambda weights: {name: tensor.to(dtype) for name, tensor in weights.items()})
    torch.testing.assert_close(logits(model), stock_logits(model), atol=1e-5, rtol=0)


@pytest.mark.parametrize("prefix", ["bert.", ""])
def test_old_weight_names_give_the_same_logits(original, model, logits, prefix):
    def old(name):
        return name.replace("bert.", prefix).replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")

    edit_weights(model, lambda weights: {old(name): tensor for name, tensor in weights.items()})
    assert torch.equal(logits(model), logits(original))


def test_shards_equal_one_file_and_a_lost_one_is_named(original, model, logits, train):
    (model / "model.safetensors").unlink()
    stock = transformers.AutoModelForSequenceClassification.from_pretrained(original)
    stock.save_pretrained(model, max_shard_size="35KB")
    shards = sorted(model.glob("model-*.safetensors"))
    assert len(shards) >= 3
    assert torch.equal(logits(model), logits(original))
    shards[1].unlink()
    assert shards[1].name in train(model, status=2)


def test_a_missing_tensor_is_named(model, train):
    lost = "bert.encoder.layer.1.output.dense.bias"
    edit_weights(model, lambda weights: {name: tensor for name, tensor in weights.items() if name != lost})
    assert lost in train(model, status=2)


def test_weights_of_another_size_are_named_with_both_shapes(model, train):
    edit_config(model, intermediate_size=64)
    message = train(model, status=2)
    assert all(part in message for part in ("intermediate.dense.weight", "[56, 32]", "[64, 32]"))


@pytest.mark.parametrize(
    ("key", "value", "named"),
    [
        ("model_type", "gpt2", '"gpt2" is not supported'),
        ("position_embedding_type", "relative_key", "position_embedding_type"),
        ("is_decoder", True, "is_decoder"),
        ("hidden_act", "mish", "mish"),
        ("auto_map", {"AutoModel": "own.Model"}, "auto_map"),
        ("num_attention_heads", 5, "5 attention heads"),
        ("num_hidden_layers", 0, "num_hidden_layers"),
        ("num_hidden_layers", 1, "encoder.layer.1."),
        ("num_hidden_layers", 3, "encoder.layer.2."),
        ("hidden_dropout_prob", 1.0, "hidden_dropout_prob"),
        ("pad_token_id", 10**6, "pad_token_id"),
    ],
)
def test_a_config_that_cannot_be_followed_is_refused_by_name(model, train, key, value, named):
    edit_config(model, **{key: value})
    assert named in train(model, status=2)


def test_a_head_for_other_labels_is_replaced_and_the_pooler_is_kept(model, train, tmp_path):
    train(model)
    before, after = load_file(model / "model.safetensors"), load_file(tmp_path / "run/model/model.safetensors")
    assert after["classifier.weight"].shape == (1, 32)
    torch.testing.assert_close(after["bert.pooler.dense.weight"], before["bert.pooler.dense.weight"])


def test_an_earlier_runs_output_layer_is_kept_only_for_the_same_classes(model, train, tmp_path):
    def output_layer(folder):
        return load_file(folder / "model.safetensors")["classifier.weight"]

    assert "continues" not in train(model, "--seed", 5)
    latest = tmp_path / "run/model"
    earlier = shutil.copytree(latest, tmp_path / "earlier")
    assert "continues" in train(earlier, "--overwrite")
    assert torch.equal(output_layer(latest), output_layer(earlier))
    assert "continues" not in train(earlier, "--overwrite", "--positive", 0)
    assert not torch.equal(output_layer(latest), output_layer(earlier))


def test_a_run_that_ends_within_its_warm_up_says_so(model, train):
    assert "ends within its warm-up" in train(model)
    assert "ends within its warm-up" not in train(model, "--overwrite", "--warmup", 0)


def test_predictions_never_replace_a_file_of_the_model(tightfit, model, table):
    flags = ["--data", table, "--text", "text", "--out", model / "config.json"]
    assert "one of the model's files" in tightfit("predict", "--model", model, *flags, status=2).stderr


def test_random_weights_are_drawn_as_transformers_draws_them(model, train, tmp_path):
    (model / "model.safetensors").unlink()
    train(model, "--random-init")
    weights = load_file(tmp_path / "run/model/model.safetensors")
    words = weights["bert.embeddings.word_embeddings.weight"]
    assert words[1:].std().item() == pytest.approx(0.1, rel=0.05)
    assert not words[0].any()
    torch.testing.assert_close(weights["bert.embeddings.LayerNorm.weight"], torch.ones(32))
    queries = [weights[f"bert.encoder.layer.{layer}.attention.self.query.weight"] for layer in (0, 1)]
    assert not torch.allclose(*queries, atol=0.01)
