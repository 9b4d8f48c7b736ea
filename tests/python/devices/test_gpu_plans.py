"""The real CUDA compiler, with no GPU. Run with -rP to see the figures of docs/reference/performance.md."""

import json
import os
import random

import pytest

from cli_support import flags
from full_size_configs import DEBERTA_V3_LARGE, LLAMA_7B, OPEN_LLAMA_3B, QWEN3_14B
from kit.inputs import comment_lengths
from tools.plugins import CUDA, CUDA_13, OLD_CUDA

PLUGINS = {"0.7.2": [OLD_CUDA, CUDA], "cuda12": [CUDA], "cuda13": [CUDA_13]}
MIB = 2**20
BERT_BASE = {"model_type": "bert", "max_position_embeddings": 2048}
TINY = {"hidden_size": 96, "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4}

pytestmark = [pytest.mark.slow, pytest.mark.release_only, pytest.mark.usefixtures("optimizing_xla")]
each_plugin = pytest.mark.parametrize("plugin", PLUGINS)


@pytest.fixture
def plan(tightfit, tmp_path):
    def run(plugin, card, config, lengths, **options):
        if not all((one.folder / "installed-list").exists() for one in PLUGINS[plugin]):
            pytest.skip(f"the plugin {plugin} is not installed, so the CUDA compiler is NOT tested")
        (tmp_path / "config.json").write_text(json.dumps(config))
        draw, words = random.Random(0), range(3, config.get("vocab_size", 30_000))
        rows = [{"ids": draw.choices(words, k=length), "y": row % 2} for row, length in enumerate(lengths)]
        (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))
        job = {"model": tmp_path, "train": tmp_path / "t.jsonl", "text": "ids", "label": "y", "valid_fraction": 0}
        job |= {"max_length": max(lengths), "epochs": 1, "device": f"cuda:{card}", "memory": "30GiB"}
        variables = os.environ | {"TIGHTFIT_PACKAGE_PATH": ":".join(str(one.folder) for one in PLUGINS[plugin])}
        result = json.loads(tightfit("plan", "--json", *flags(**job | options), env=variables).stdout)
        assert result["fits"]
        assert result["traffic_bytes"] > result["kernels"] > 0
        print(plugin, card, f"{result['device_bytes'] / 2**30:.2f} GiB;", result["schedule"])
        return result

    return run


@pytest.mark.parametrize(
    ("plugin", "card", "config", "options"),
    [
        ("0.7.2", "p100", {"model_type": "bert"}, {}),
        ("0.7.2", "t4x2", {"model_type": "bert"}, {"layout": "sharded-optimizer"}),
        ("0.7.2", "l4", {"model_type": "modernbert"}, {}),
        ("cuda12", "p100", {"model_type": "bert"}, {"optimizer": "lamb"}),
        ("cuda12", "a100", {"model_type": "bert"}, {"pooling": "attention"}),
        (
            "cuda13",
            "t4x2",
            {"model_type": "qwen3", "num_key_value_heads": 2, "head_dim": 20},
            {"lora": 4, "state": "bf16"},
        ),
        ("cuda13", "h100", {"model_type": "deberta-v2"} | DEBERTA_V3_LARGE, {}),
    ],
)
def test_a_tiny_models_programs_compile_for_each_card(plan, plugin, card, config, options):
    config = config | TINY | {"max_position_embeddings": 1024}
    once = plan(plugin, card, config, [600, 20, 30, 40], **options)
    twice = plan(plugin, card, config, [600, 20, 30, 40], **options, epochs=2)
    assert (twice["traffic_bytes"], twice["kernels"]) == (2 * once["traffic_bytes"], 2 * once["kernels"])


@each_plugin
@pytest.mark.parametrize(("length", "most_mebibytes"), [(512, 4000), (2048, 8500)])
def test_a_block_of_bert_moves_few_bytes_in_few_kernels(plan, plugin, length, most_mebibytes):
    def step(layers, micro_batches):
        rows = micro_batches * 8192 // length
        return plan(plugin, "t4", BERT_BASE | {"num_hidden_layers": layers}, [length] * rows, batch_size=rows)

    def micro_batch(layers):
        return step(layers, 2)["traffic_bytes"] - step(layers, 1)["traffic_bytes"]

    block, kernels = (micro_batch(12) - micro_batch(11)) / MIB, step(12, 1)["kernels"]
    print(f"{block:.0f} MiB a block, and {kernels} kernels a step")
    assert most_mebibytes / 2 < block <= most_mebibytes
    assert kernels <= 1000 or length > 512


@pytest.mark.parametrize("batch_size", [16, 128])
def test_a_few_long_rows_cost_little(plan, batch_size):
    draw = random.Random(0)
    lengths = [min(192, comment_lengths(draw) + 2) for _ in range(5000)]
    without, with_some = (
        plan("0.7.2", "t4", BERT_BASE, lengths + long, batch_size=batch_size) for long in ([], [2048] * 5)
    )
    print(with_some["traffic_bytes"] / without["traffic_bytes"], without["kernels"] / without["steps"])
    assert with_some["traffic_bytes"] <= 1.25 * without["traffic_bytes"]


LARGE = {"hidden_size": 1024, "intermediate_size": 4096, "num_attention_heads": 16, "num_hidden_layers": 24}


@each_plugin
@pytest.mark.parametrize(
    ("card", "config", "length", "options"),
    [
        ("t4", LARGE | {"model_type": "xlm-roberta", "vocab_size": 250_002}, 192, {"batch_size": 32}),
        ("t4x2", DEBERTA_V3_LARGE | {"vocab_size": 128_100}, 1024, {}),
        ("t4", OPEN_LLAMA_3B | {"model_type": "llama", "pad_token_id": 0}, 512, {"lora": 16}),
        ("t4", LLAMA_7B, 512, {"lora": 16, "quantize": "nf4"}),
        ("t4", QWEN3_14B, 512, {"lora": 16, "quantize": "nf4"}),
    ],
    ids=["xlm-roberta-large", "deberta-v3-large", "llama-3b", "llama-7b", "qwen3-14b"],
)
def test_large_models_fit_free_gpus(plan, plugin, card, config, length, options):
    result = plan(plugin, card, config, [length] * (2**20 // length), **options)
    assert 4 * 2**30 < result["device_bytes"] <= result["device_memory"] < 14 * 2**30
    assert "from their files" not in result["schedule"]
