"""The decoders, through the commands."""

import json
import random

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from cli_support import column, flags, losses_of, read_json, read_table, reviews
from model_parity import load
from small_tokenizers import sentencepiece_model
from tiny_models import make_tiny_model, positive_logit, with_config


def id_rows(lengths, seed=0):
    draw = random.Random(seed)
    return [{"text": [draw.randrange(3, 150) for _ in range(n)], "liked": i % 2} for i, n in enumerate(lengths)]


@pytest.mark.parametrize("pad_id", [None, 2, 7])
def test_the_last_token_is_pooled_whatever_the_pad_token_also_in_the_export(cli, pad_id):
    model = make_tiny_model(cli.folder / "model", "llama", pad_token_id=pad_id)
    rows = [[1, 5, 2, 7], [1, 5, 2, 9], [1, 5, 2], [1, 6, 6, 6, 9, 2]]
    table = cli.write("ids.csv", [{"text": ids, "liked": number % 2} for number, ids in enumerate(rows)])
    cli.train(model=model, train=table, valid=table, pad_id=-1)
    ours = column(read_table(cli.out / "valid_predictions.csv"), "liked")
    assert len(set(ours)) == len(rows)

    batch = transformers.AutoTokenizer.from_pretrained(cli.out / "model").pad({"input_ids": rows}, return_tensors="pt")
    assert ours == pytest.approx(positive_logit(load(cli.out / "model")(**batch).logits).sigmoid().tolist(), abs=1e-5)


def test_a_model_without_a_tokenizer_is_exported_with_a_pad_id_that_ends_no_row(cli):
    model = make_tiny_model(cli.folder / "model", "llama", pad_token_id=None)
    for file in model.glob("tokenizer*"):
        file.unlink()
    table = cli.write("ids.csv", [{"text": [5, last], "liked": last % 2} for last in (0, 1, 3)])
    cli.train(model=model, train=table, valid_fraction=0)
    assert read_json(cli.out / "model/config.json")["pad_token_id"] == 4


def test_a_text_of_no_tokens_gets_a_prediction(cli):
    table = cli.write("some.csv", [*reviews(7), reviews(1)[0] | {"text": ""}])
    cli.train(model=make_tiny_model(cli.folder / "model", "qwen2"), train=table, valid=table)
    trained = column(read_table(cli.out / "valid_predictions.csv"), "liked")
    assert len(trained) == 8
    assert column(cli.predict(data=table), "liked") == pytest.approx(trained, abs=1e-5)


def test_a_tied_table_is_found_under_either_name(cli):
    model = make_tiny_model(cli.folder / "model", "llama", head=True, tie_word_embeddings=True)
    expected = cli.predict(model=model, text="text")
    weights = load_file(model / "model.safetensors")
    words = weights.pop("model.embed_tokens.weight")
    save_file(weights | {"lm_head.weight": words}, model / "model.safetensors")
    assert cli.predict(model=model, text="text") == expected
    assert "model.embed_tokens.weight" in cli.refusal(model=with_config(model, tie_word_embeddings=False))
    save_file(weights, model / "model.safetensors")
    assert "model.embed_tokens.weight" in cli.refusal(model=with_config(model, tie_word_embeddings=True))


@pytest.mark.parametrize(
    ("family", "changes", "name"),
    [
        ("llama", {"rope_scaling": {"type": "dynamic", "factor": 2.0}}, "dynamic"),
        ("qwen2", {"rope_parameters": {"rope_type": "longrope", "factor": 4.0}}, "longrope"),
        ("qwen2", {"rope_parameters": {"rope_type": "yarn"}}, "factor"),
        ("gemma2", {"use_bidirectional_attention": True}, "use_bidirectional_attention"),
        ("gemma2", {"sliding_window": None}, "sliding_window"),
        ("gemma3_text", {"attn_logit_softcapping": 50.0}, "attn_logit_softcapping"),
        ("gemma3_text", {"rope_parameters": {"rope_theta": 5.0}}, "rope_theta"),
        ("phi3", {"rope_scaling": {"type": "longrope", "short_factor": [1], "long_factor": [1]}}, "must list 4"),
        ("phi3", {"rope_parameters": {"partial_rotary_factor": 0.4}}, "partial_rotary_factor"),
        ("phi3", {"auto_map": {"AutoModelForCausalLM": "own.Model"}}, "auto_map"),
        ("gpt2", {"add_cross_attention": True}, "add_cross_attention"),
        ("gpt2", {"n_inner": 64}, "[32, 56], and"),
        ("llama", {"rope_scaling": {"type": "linear"}}, "factor"),
        ("llama", {"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ("llama", {"is_causal": False}, "is_causal"),
        ("llama", {"num_key_value_heads": 3}, "3 key-value heads"),
        ("qwen3", {"layer_types": ["full_attention", "linear_attention"]}, "layer_types"),
        ("mistral", {"quantization_config": {"quant_method": "gptq"}}, "quantised"),
    ],
)
def test_an_option_that_is_not_implemented_is_refused_by_name(cli, family, changes, name):
    assert name in cli.refusal(model=with_config(make_tiny_model(cli.folder / "model", family), **changes))


def test_a_pooling_that_the_family_lacks_is_refused(cli):
    assert "--pooling last" in cli.refusal(model=make_tiny_model(cli.folder / "model", "llama"), pooling="first")


@pytest.mark.release_only
@pytest.mark.parametrize(
    ("family", "config"),
    [
        ("mistral", {"sliding_window": 70, "attention_dropout": 0.1}),
        *(pytest.param(family, {}, marks=pytest.mark.slow) for family in ("llama", "gemma2", "mpnet")),
        pytest.param("bert", {}, marks=pytest.mark.slow),
    ],
)
def test_long_rows_in_tiles_train_on_xla_as_on_the_cpu(cli, family, config):
    model = make_tiny_model(cli.folder / "model", family, max_position_embeddings=2050, **config)
    table = cli.write("ids.csv", id_rows([1100, 600, 300, 90]))
    runs = []
    for device in ("cpu", "xla-cpu"):
        cli.train(model=model, train=table, valid=table, max_length=2048, max_steps=3, device=device, overwrite=True)
        runs.append(losses_of(cli.out) + column(read_table(cli.out / "valid_predictions.csv"), "liked"))
    assert runs[1] == pytest.approx(runs[0], abs=1e-4)

    reference = load(cli.out / "model")
    with torch.no_grad():
        expected = [
            positive_logit(reference(torch.tensor([row["text"]])).logits).sigmoid().item()
            for row in id_rows([1100, 600])
        ]
    assert runs[0][3:5] == pytest.approx(expected, abs=1e-4)


@pytest.mark.release_only
@pytest.mark.parametrize("device", ["cpu", pytest.param("xla-cpu", marks=pytest.mark.slow)])
def test_memory_grows_with_a_rows_length_and_not_its_square(cli, device):
    model = make_tiny_model(cli.folder / "model", "llama", max_position_embeddings=4096)
    working = {}
    for length in (1024, 4096):
        data = flags(train=cli.write("ids.csv", id_rows([length] * 2)), text="text", label="liked", valid_fraction=0)
        more = flags(model=model, device=device, max_length=length, batch_size=1, json=True)
        working[length] = json.loads(cli.tightfit("plan", *data, *more).stdout)["device_bytes"]
    assert working[4096] < 5 * working[1024]


def test_the_tokenizers_file_is_named_where_there_are_two(cli):
    model = make_tiny_model(cli.folder / "model", "llama")
    (model / "tokenizer.model").write_bytes(sentencepiece_model())
    assert "tokenizer.json, not the tokenizer.model" in cli.train(model=model).stderr
