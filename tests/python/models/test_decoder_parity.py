"""Tiny random decoders against Transformers, and LoRA against PEFT."""

import peft
import pytest
import torch

from model_parity import PROBLEMS, check_everything, load, make_batch
from tiny_models import DECODERS, make_tiny_model, no_dropout, with_config

# Each family's own options. The longest row has 52 tokens.
OPTIONS = {
    "llama": {"attention_bias": True, "mlp_bias": True},
    "mistral": {"sliding_window": 5},
    # A key's bias has almost no gradient in features that barely turn, and Adam would magnify their rounding noise.
    "qwen2": {"rope_theta": 20.0, "use_sliding_window": True, "sliding_window": 9, "max_window_layers": 1},
    "qwen3": {"head_dim": 12},
    "gemma2": {"attention_bias": True},
    "gemma3_text": {"head_dim": 12},
    "phi3": {"sliding_window": 7, "partial_rotary_factor": 0.75},
    "gpt2": no_dropout("gpt2"),
    "bert": {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0},
    "roberta": {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0},
}
LLAMA3 = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 32}
YARN = {"rope_type": "yarn", "rope_theta": 50.0, "factor": 3.0, "original_max_position_embeddings": 66}
LONGROPE = {"short_factor": [1.1, 1.5, 2], "long_factor": [1.3, 4.0, 9.0]}
LINEAR = {"rope_type": "linear", "factor": 3.0}


def classifier(folder, family, **config):
    return make_tiny_model(folder, family, head=True, num_labels=3, **(OPTIONS[family] | config))


def edit_config(folder, **changes):
    return with_config(folder, ["rope_parameters"], **changes)


def on(backend, *values, slow=False):
    marks = [pytest.mark.release_only, *([pytest.mark.slow] if slow else [])] if backend == "xla" else []
    return pytest.param(backend, *values, marks=marks)


@pytest.mark.parametrize(
    ("backend", "family"),
    [
        *(on("cpu", family) for family in DECODERS),
        *(on("xla", family, slow=family != "qwen3") for family in DECODERS),
        *(on("reference", family) for family in ("qwen3", "gemma2", "phi3")),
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
        {"rope_theta": 50.0, "rope_scaling": {"type": "yarn", "factor": 4.0, "original_max_position_embeddings": 40}},
        {"rope_parameters": YARN | {"beta_fast": 4.0, "beta_slow": 0.5, "truncate": False, "attention_factor": 0.8}},
        {"rope_parameters": YARN | {"mscale": 2.0, "mscale_all_dim": 0.5}},
    ],
)
def test_each_spelling_of_the_rotary_options_matches(probe, tmp_path, rope):
    folder = classifier(tmp_path, "llama", attention_bias=False)
    check_everything(probe, edit_config(folder, **rope), PROBLEMS[0])


@pytest.mark.parametrize(
    ("backend", "family", "changes"),
    [
        on("cpu", "gemma3_text", {"rope_theta": 90.0, "rope_local_base_freq": 20.0, "rope_scaling": LINEAR}),
        on(
            "cpu",
            "gemma3_text",
            {"rope_parameters": {"full_attention": YARN, "sliding_attention": {"rope_theta": 9.0}}},
        ),
        on(
            "cpu",
            "gemma3_text",
            {"use_bidirectional_attention": True, "layer_types": ["full_attention", "sliding_attention"]},
        ),
        on("xla", "gemma3_text", {"use_bidirectional_attention": True}, slow=True),
        on("cpu", "phi3", {"rope_scaling": {"type": "longrope", **LONGROPE}, "original_max_position_embeddings": 52}),
        # Every row is then a long one, but for the row of one token, which does not turn.
        on("cpu", "phi3", {"rope_scaling": {"type": "longrope", **LONGROPE}, "original_max_position_embeddings": 2}),
        on(
            "xla",
            "phi3",
            {"rope_scaling": {"type": "longrope", **LONGROPE}, "original_max_position_embeddings": 2},
            slow=True,
        ),
        on("cpu", "gpt2", {"scale_attn_weights": False, "scale_attn_by_inverse_layer_idx": True}),
    ],
)
def test_a_variant_of_a_family_matches(probe, tmp_path, backend, family, changes):
    check_everything(probe, edit_config(classifier(tmp_path, family), **changes), PROBLEMS[1], backend=backend)


def test_a_head_size_of_100_matches(probe, tmp_path):
    sizes = {"num_attention_heads": 2, "num_key_value_heads": 2, "head_dim": 100}
    check_everything(probe, classifier(tmp_path, "llama", attention_bias=False, **sizes), PROBLEMS[2])


@pytest.mark.parametrize("family", ["mistral", "gemma2", "gemma3_text", "phi3", "gpt2"])
def test_mean_pooling_matches_its_exported_module(probe, tmp_path, family):
    inputs, targets = make_batch(load(classifier(tmp_path, family)).config, PROBLEMS[0])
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
    targets = r".*\d\..*(proj|query|key|value|dense|c_attn|c_fc)"
    whole = ["bert.pooler.dense"] if family == "bert" else None
    config = peft.LoraConfig(
        task_type="SEQ_CLS",
        r=3,
        lora_alpha=5,
        target_modules=targets,
        modules_to_save=whole,
        fan_in_fan_out=family == "gpt2",
    )
    adapted = peft.get_peft_model(load(base), config)
    for name, parameter in adapted.named_parameters():
        # At its usual zeros, B would leave A without a gradient.
        if "lora_B" in name:
            torch.nn.init.normal_(parameter, std=0.1)
    adapted.save_pretrained(tmp_path / "adapter")

    def loader(folder):
        return peft.PeftModel.from_pretrained(load(base), folder, is_trainable=True)

    check_everything(probe, tmp_path / "adapter", PROBLEMS[1], backend=backend, loader=loader)
