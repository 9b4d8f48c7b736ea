"""A base that Transformers 5 saved gives an export that 4.57 reads rightly too."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import tokenizers
import torch
import transformers

from cli_support import column, read_json, reviews
from tiny_models import DECODERS, FAMILIES, LETTERS, OTHER_ENCODERS, make_tiny_model

LLAMA3 = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 16,
}
LINEAR = {"rope_type": "linear", "factor": 2.0}
YARN = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 16}
LONGROPE = {"rope_type": "longrope", "short_factor": [1, 2], "long_factor": [3, 4], "partial_rotary_factor": 0.5}
GLOBAL, LOCAL = "full_attention", "sliding_attention"
MODERN = {
    "num_hidden_layers": 3,
    "layer_types": [GLOBAL, LOCAL, GLOBAL],
    "global_attn_every_n_layers": 3,
    "rope_parameters": {
        GLOBAL: {"rope_type": "default", "rope_theta": 500.0},
        LOCAL: {"rope_type": "default", "rope_theta": 20.0},
    },
}
IRREGULAR = MODERN | {"layer_types": [LOCAL, GLOBAL, GLOBAL]}


def angles(scaling=None):
    return {"rope_parameters": {"rope_type": "default", "rope_theta": 50.0} | (scaling or {})}


def plain_tokenizer(folder):
    """It puts a space before a text, and has special tokens without roles."""
    backend = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=True)
    return transformers.TokenizersBackend(tokenizer_object=backend, pad_token="</s>", extra_special_tokens=["<s>"])


def llama_tokenizer(_folder):
    vocab = {token: number for number, token in enumerate(["<unk>", "<s>", "</s>", "\u2581", *LETTERS])}
    return transformers.LlamaTokenizer(vocab=vocab, merges=[], add_prefix_space=True, add_eos_token=True)


@pytest.fixture
def export(cli):
    def make(name, family, config=None, tokenizer=None, **options):
        base = make_tiny_model(cli.folder / name, family, **config or {})
        if tokenizer:
            tokenizer(base).save_pretrained(base)
        cli.train(model=base, label="subject", max_steps=1, out=cli.folder / f"{name}-run", **options)
        return cli.folder / f"{name}-run/model"

    return make


@pytest.mark.parametrize("scaling", [None, LINEAR, LLAMA3])
def test_a_decoders_angles_are_under_the_older_keys_too(export, scaling):
    model = export("base", "llama", angles(scaling))
    config = read_json(model / "config.json")
    assert (config["rope_theta"], config["rope_scaling"]) == (50, scaling)
    assert transformers.AutoConfig.from_pretrained(model).rope_parameters == angles(scaling)["rope_parameters"]


@pytest.mark.parametrize(("settings", "period"), [(MODERN, 2), (IRREGULAR, None)])
def test_modernberts_angles_and_layers_are_under_the_older_keys_too(export, settings, period):
    model = export("base", "modernbert", settings)
    config = read_json(model / "config.json")
    assert [config[key] for key in ("global_rope_theta", "local_rope_theta")] == [500, 20]
    assert config["global_attn_every_n_layers"] == period
    assert transformers.AutoConfig.from_pretrained(model).layer_types == settings["layer_types"]


@pytest.mark.parametrize(
    ("tokenizer", "keys"),
    [
        (plain_tokenizer, {"add_prefix_space": True, "additional_special_tokens": ["<s>"]}),
        (llama_tokenizer, {"add_prefix_space": None}),
    ],
)
def test_a_tokenizer_is_described_in_terms_that_both_versions_know(cli, export, tokenizer, keys):
    model = export("base", "llama", tokenizer=tokenizer)
    config = read_json(model / "tokenizer_config.json")
    wanted = keys | {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_input_names": ["input_ids", "attention_mask"],
        "extra_special_tokens": None,
    }
    assert {key: config.get(key) for key in wanted} == wanted
    before, after = map(transformers.AutoTokenizer.from_pretrained, (cli.folder / "base", model))
    assert after("the film<s> was  good", "bad") == before("the film<s> was  good", "bad")


def test_distilbert_is_handed_no_token_types(export):
    assert "token_type_ids" not in transformers.AutoTokenizer.from_pretrained(export("base", "distilbert"))("good")


@pytest.mark.slow
@pytest.mark.release_only
def test_the_pipeline_of_transformers_4_gives_our_logits_for_every_family(cli, export):
    from tools.plugins import OLD_TRANSFORMERS

    sliding = {"use_sliding_window": True, "sliding_window": 3, "max_window_layers": 1}
    settings = {
        "llama": angles(LLAMA3),
        "mistral": angles(LINEAR) | {"sliding_window": 3},
        "qwen2": angles() | sliding,
        "qwen3": angles(YARN),
        "gemma3_text": {"rope_parameters": {GLOBAL: LINEAR | {"rope_theta": 50.0}, LOCAL: {"rope_theta": 7.0}}},
        "phi3": angles(LONGROPE) | {"original_max_position_embeddings": 4},
        "modernbert": MODERN,
        "esm": {"position_embedding_type": "rotary"},
    }
    models = [
        export(f"{family}-{pooling}", family, settings.get(family), pooling=pooling)
        for family in FAMILIES + OTHER_ENCODERS + DECODERS
        for pooling in (None, "attention")
    ]
    models += [export(make.__name__, "llama", tokenizer=make) for make in (plain_tokenizer, llama_tokenizer)]
    irregular = export("irregular", "modernbert", IRREGULAR)
    rows = [{"text": f"{row['text']}, not a red  day"} for row in reviews(3)]
    done = subprocess.run(
        [sys.executable, Path(__file__).parents[1] / "support/older_transformers.py"],
        input=json.dumps({str(model): [row["text"] for row in rows] for model in [*models, irregular]}),
        env=os.environ | {"PYTHONPATH": str(OLD_TRANSFORMERS.folder), "HF_MODULES_CACHE": str(cli.folder / "code")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    theirs = json.loads(done.stdout)
    assert "NoneType" in theirs.pop(str(irregular))
    assert {model: error for model, error in theirs.items() if isinstance(error, str)} == {}
    data = cli.write("rows.csv", rows)
    gaps = {}
    for model in models:
        predicted = cli.predict(model=model, data=data, output="logit")
        ours = torch.tensor([column(predicted, name) for name in list(predicted[0])[-3:]]).T
        gaps[model.parent.name] = (ours - torch.tensor(theirs[str(model)])).abs().max().item()
    assert {name: gap for name, gap in gaps.items() if not gap < 1e-5} == {}
