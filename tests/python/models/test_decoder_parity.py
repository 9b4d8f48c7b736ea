"""Tiny random decoders against Transformers, and LoRA against PEFT."""

import json

import peft
import pytest
import torch

from model_parity import PROBLEMS, check_everything, load, make_batch
from tiny_models import DECODERS, make_tiny_model

# Each family's own options. The longest row has 52 tokens.
OPTIONS = {
    "llama": {"attention_bias": True, "mlp_bias": True},
    "mistral": {"sliding_window": 5},
    # A key's bias has almost no gradient in features that barely turn, and Adam would magnify their rounding noise.
    "qwen2": {"rope_theta": 20.0, "use_sliding_window": True, "sliding_window": 9, "max_window_layers": 1},
    "qwen3": {"head_dim": 12},
    "bert": {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0},
    "roberta": {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0},
}
LLAMA3 = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 32}


def classifier(folder, family, **config):
    return make_tiny_model(folder, family, head=True, num_labels=3, **(OPTIONS[family] | config))


def edit_config(folder, **changes):
    config = json.loads((folder / "config.json").read_text())
    del config["rope_parameters"]
    (folder / "config.json").write_text(json.dumps(config | changes))
    return folder


def on(backend, *values, slow=False):
    marks = [pytest.mark.release_only, *([pytest.mark.slow] if slow else [])] if backend == "xla" else []
    return pytest.param(backend, *values, marks=marks)


@pytest.mark.parametrize(
    ("backend", "family"),
    [
        *(on("cpu", family) for family in DECODERS),
        *(on("xla", family, slow=family != "qwen3") for family in DECODERS),
        on("reference", "qwen3"),
    ],
)
def test_training_matches(probe, tmp_path, backend, family):
    check_everything(probe, classifier(tmp_path, family), PROBLEMS[1], backend=backend)


@pytest.mark.parametrize(
    "rope",
    [
        {"rope_theta": 500.0, "rope_scaling": None},
        {"rope_theta": 500.0, "rope_scaling": {"type": "linear", "factor": 2.5}},
        {"rope_parameters": {"rope_type": "linear", "factor": 2.5, "rope_theta": 300.0}},
        {"rope_theta": 50.0, "rope_scaling": {"rope_type": "llama3", **LLAMA3}},
        {"rope_parameters": {"rope_type": "llama3", "rope_theta": 50.0, **LLAMA3}},
    ],
)
def test_each_spelling_of_the_rotary_options_matches(probe, tmp_path, rope):
    folder = classifier(tmp_path, "llama", attention_bias=False)
    check_everything(probe, edit_config(folder, **rope), PROBLEMS[0])


def test_a_head_size_of_100_matches(probe, tmp_path):
    sizes = {"num_attention_heads": 2, "num_key_value_heads": 2, "head_dim": 100}
    check_everything(probe, classifier(tmp_path, "llama", attention_bias=False, **sizes), PROBLEMS[2])


def test_mean_pooling_matches_its_exported_module(probe, tmp_path):
    inputs, targets = make_batch(load(classifier(tmp_path, "mistral")).config, PROBLEMS[0])
    folder = probe(tmp_path, inputs, targets, PROBLEMS[0], steps=0, pooling="mean") / "model"
    check_everything(probe, folder, PROBLEMS[0], pooling="mean")


@pytest.mark.parametrize(
    ("backend", "family"),
    [
        *(on("cpu", family) for family in OPTIONS),
        *(on("xla", family, slow=family != "mistral") for family in (*DECODERS, "bert")),
    ],
)
def test_lora_matches(probe, tmp_path, backend, family):
    base = classifier(tmp_path / "base", family)
    targets = r".*\d\..*(proj|query|key|value|dense)"
    whole = ["bert.pooler.dense"] if family == "bert" else None
    config = peft.LoraConfig(task_type="SEQ_CLS", r=3, lora_alpha=5, target_modules=targets, modules_to_save=whole)
    adapted = peft.get_peft_model(load(base), config)
    for name, parameter in adapted.named_parameters():
        # At its usual zeros, B would leave A without a gradient.
        if "lora_B" in name:
            torch.nn.init.normal_(parameter, std=0.1)
    adapted.save_pretrained(tmp_path / "adapter")

    def loader(folder):
        return peft.PeftModel.from_pretrained(load(base), folder, is_trainable=True)

    check_everything(probe, tmp_path / "adapter", PROBLEMS[1], backend=backend, loader=loader)
