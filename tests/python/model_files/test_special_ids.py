"""A run warns when the config's special ids are not the tokenizer's."""

import json
import shutil

import pytest

from cli_support import distinct_reviews, read_json
from tiny_models import make_tiny_model

SMALL = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}


@pytest.fixture
def warnings_of(cli):
    def train(model, **options):
        cli.train(model=model, train=cli.write("rows.csv", distinct_reviews(8)), valid_fraction=0, **options)
        found = read_json(options.get("out", cli.out) / "summary.json")["warnings"]
        return [warning for warning in found if "special ids" in warning]

    return train


def edit_config(folder, **changes):
    """None removes a key."""
    config = read_json(folder / "config.json") | changes
    (folder / "config.json").write_text(json.dumps({key: value for key, value in config.items() if value is not None}))


@pytest.mark.parametrize("pad_id", [1, None])
def test_roberta_that_takes_the_end_token_for_padding(warnings_of, tmp_path, pad_id):
    model = make_tiny_model(tmp_path / "model", "roberta")
    edit_config(model, pad_token_id=pad_id)
    tokenizer = tmp_path / "tokenizer"
    tokenizer.mkdir()
    (tokenizer / "vocab.json").write_text(json.dumps({"<s>": 0, "</s>": 1, "<pad>": 2, "<unk>": 3, "e": 4}))
    (tokenizer / "merges.txt").write_text("#version: 0.2\n")
    [warning] = warnings_of(model, tokenizer=tokenizer)
    problem, remedy = warning.split("\n")
    assert "pad_token_id is 1 in the config and 2 in the tokenizer" in problem
    assert "eos_token_id is 2 in the config and 1 in the tokenizer" in problem
    assert "takes every eos_token (id 1) for padding" in problem
    assert '"eos_token_id": 1, "pad_token_id": 2, "max_position_embeddings": 67' in remedy

    edit_config(model, eos_token_id=1, pad_token_id=2, max_position_embeddings=67)
    assert warnings_of(model, tokenizer=tokenizer, random_init=True, out=tmp_path / "again") == []
    assert read_json(tmp_path / "again/config.json")["max_length"] == 64


@pytest.mark.parametrize(
    ("family", "config", "expected"),
    [
        ("bert", {"pad_token_id": 7}, "takes token 7 for padding, and never trains its embedding."),
        ("bert", {"sep_token_id": 2}, "sep_token_id is 2 in the config and 3 in the tokenizer. Rows get"),
        ("roberta", {"pad_token_id": 0}, "takes every bos_token (id 0) for padding"),
        ("llama", {"eos_token_id": [40, 41]}, "eos_token_id is 40 or 41 in the config and 2 in the tokenizer"),
        ("llama", {"bos_token_id": 2, "eos_token_id": 1}, "eos_token_id is 1 in the config and 2 in the tokenizer"),
    ],
)
def test_other_disagreements(warnings_of, tmp_path, family, config, expected):
    [warning] = warnings_of(make_tiny_model(tmp_path / "model", family, **config))
    assert expected in warning


@pytest.mark.parametrize(
    ("family", "config"),
    [
        ("bert", {"bos_token_id": 0, "eos_token_id": 2}),
        ("xlm-roberta", {}),
        ("llama", {"eos_token_id": [40, 2], "pad_token_id": 0}),
        # As a Qwen whose config ends a text, while its tokenizer ends a turn of a chat.
        ("qwen3", {"bos_token_id": 0, "eos_token_id": 0}),
    ],
)
def test_no_warning_for_harmless_differences_nor_for_their_export(warnings_of, cli, tmp_path, family, config):
    assert warnings_of(make_tiny_model(tmp_path / "model", family, **config)) == []
    assert warnings_of(cli.out / "model", out=tmp_path / "again") == []


@pytest.mark.release_only
@pytest.mark.parametrize(
    "name",
    [
        "google-bert/bert-base-multilingual-cased",
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "FacebookAI/roberta-base",
        "FacebookAI/xlm-roberta-base",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
    ],
)
def test_no_warning_for_published_models(warnings_of, hub_model, tmp_path, name):
    published = hub_model(name, weights=False)
    model = tmp_path / "model"
    model.mkdir()
    shutil.copyfile(published / "config.json", model / "config.json")
    edit_config(model, **SMALL, num_key_value_heads=None, head_dim=None)
    assert warnings_of(model, tokenizer=published, random_init=True, export="none") == []
