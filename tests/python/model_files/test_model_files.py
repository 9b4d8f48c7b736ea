"""Model folders as they come: other number types, shards, old names, and files that do not fit their config."""

import csv
import json
import shutil

import peft
import pytest
import torch
import transformers
from safetensors import safe_open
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

    def run(folder, *flags, status=0, table=table):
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
        ("model_type", "bloom", '"bloom" is not supported'),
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
    assert after["classifier.weight"].shape == (2, 32) != before["classifier.weight"].shape
    torch.testing.assert_close(after["bert.pooler.dense.weight"], before["bert.pooler.dense.weight"])


def test_a_run_that_ends_within_its_warm_up_says_so(model, train):
    assert "ends within its warm-up" in train(model)
    assert "ends within its warm-up" not in train(model, "--overwrite", "--warmup", 0)


def test_predictions_never_replace_a_file_of_the_model(tightfit, model, table):
    flags = ["--data", table, "--text", "text", "--out", model / "config.json", "--overwrite"]
    assert "names no format" in tightfit("predict", "--model", model, *flags, status=2).stderr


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


@pytest.mark.parametrize(
    ("family", "prefix"),
    [
        ("bert", "module."),
        ("bert", "bert."),
        ("bert", "module._orig_mod.net."),
        ("llama", "model."),
        ("modernbert", "model."),
    ],
)
def test_a_prefix_that_all_weights_share_is_dropped(tmp_path, logits, family, prefix):
    model = make_tiny_model(tmp_path / "model", family, head=True, num_labels=3)
    right = logits(model)
    weights = {prefix + name: tensor for name, tensor in load_file(model / "model.safetensors").items()}
    (model / "model.safetensors").unlink()
    torch.save(weights | {"n_averaged": torch.tensor(3)}, model / "pytorch_model.bin")
    assert torch.equal(logits(model), right)


def test_of_two_models_in_one_file_neither_is_chosen(model, train):
    def both(weights):
        return {role + name: tensor.clone() for role in ("student.", "teacher.") for name, tensor in weights.items()}

    edit_weights(model, both)
    assert "lack the tensor" in train(model, status=2)


def test_a_trainers_output_folder_names_its_best_checkpoint_or_else_its_latest(original, train, tmp_path):
    output = tmp_path / "output"
    for step in (20, 90, 100):
        shutil.copytree(original, output / f"checkpoint-{step}")
    (output / "checkpoint-110").mkdir()
    assert f"{output}/checkpoint-100, which is the latest" in train(output, status=2)
    state = {"best_model_checkpoint": "/elsewhere/output/checkpoint-20"}
    (output / "checkpoint-100/trainer_state.json").write_text(json.dumps(state))
    assert f"{output}/checkpoint-20, which is the best" in train(output, status=2)
    shutil.rmtree(output / "checkpoint-20")
    shutil.copytree(original, output, ignore=shutil.ignore_patterns("*.safetensors"), dirs_exist_ok=True)
    assert f"{output}/checkpoint-100, which is the latest" in train(output, status=2)


@pytest.mark.parametrize(
    ("family", "saved"), [("llama", None), ("llama", ["embed_tokens"]), ("bert", ["word_embeddings"])]
)
def test_an_adapter_with_resized_embeddings_predicts_as_in_peft_and_trains_further(
    tmp_path, logits, train, family, saved
):
    base = make_tiny_model(tmp_path / "base", family, head=True, num_labels=3)
    tokenizer = transformers.AutoTokenizer.from_pretrained(base)
    tokenizer.add_special_tokens({"pad_token": "<padding>"})
    tokenizer.add_tokens(["very good"])
    model = transformers.AutoModelForSequenceClassification.from_pretrained(base)
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    model.config.pad_token_id = tokenizer.pad_token_id
    model = peft.get_peft_model(
        model, peft.LoraConfig(task_type="SEQ_CLS", r=2, modules_to_save=saved, init_lora_weights=False)
    ).eval()
    with torch.no_grad():
        model.get_input_embeddings().weight.mul_(1.5)
    model.save_pretrained(tmp_path / "adapter", save_embedding_layers=True)
    tokenizer.save_pretrained(tmp_path / "adapter")
    right = model(**tokenizer(TEXTS, padding=True, return_tensors="pt")).logits
    torch.testing.assert_close(logits(tmp_path / "adapter"), right, atol=1e-5, rtol=0)

    table = tmp_path / "three.csv"
    table.write_text("text,y\n" + "".join(f'"{text}",LABEL_{number}\n' for number, text in enumerate(TEXTS)))
    train(tmp_path / "adapter", table=table)
    for ours in (logits(tmp_path / "run/adapter"), stock_logits(tmp_path / "run/model")):
        torch.testing.assert_close(ours, right, atol=1e-5, rtol=0)


@pytest.mark.parametrize("part", ["model/model.safetensors", "adapter/adapter_model.safetensors"])
def test_our_weights_are_refused_once_a_bit_changes_unless_another_tool_saved_them(
    tightfit, original, table, train, tmp_path, part
):
    def evaluate(status):
        return tightfit("evaluate", "--model", file.parent, "--data", table, status=status).stderr

    train(original, "--lora", 2)
    file = tmp_path / "run" / part
    damaged = bytearray(file.read_bytes())
    damaged[-400] ^= 1
    file.write_bytes(damaged)
    assert f"{file}: is damaged" in evaluate(status=2)
    with safe_open(file, "pt") as opened:
        metadata = opened.metadata()
    assert "tightfit_digest" in metadata
    save_file({name: tensor * 2 for name, tensor in load_file(file).items()}, file, metadata)
    evaluate(status=0)
