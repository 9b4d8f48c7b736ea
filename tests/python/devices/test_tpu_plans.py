"""The real TPU compiler, with no TPU. libtpu is only ever loaded without a network, and told not to look for one."""

import json
import os
import random
import subprocess
from pathlib import Path

import numpy as np
import pytest

from cli_support import flags, reviews, write_table
from full_size_configs import DEBERTA_V3_LARGE, OPEN_LLAMA_3B

PLUGINS = Path(__file__).resolve().parents[3] / ".tools/plugins"
NEWEST, OLD = "libtpu", "libtpu-0.0.17"
GIB = 2**30

pytestmark = [pytest.mark.release_only, pytest.mark.usefixtures("optimizing_xla")]


@pytest.fixture
def plan(engine, without_network, tmp_path, monkeypatch):
    monkeypatch.setenv("TIGHTFIT_CACHE", str(tmp_path / "cache"))

    def run(version, target, status=0, **options):
        library = PLUGINS / version / "libtpu/libtpu.so"
        if not (PLUGINS / version / "installed-list").exists():
            pytest.skip(f"{version} is not installed, so the TPU compiler is NOT tested")
        variables = os.environ | {"TIGHTFIT_PJRT_TPU": str(library), "TPU_SKIP_MDS_QUERY": "1"}
        words = [*without_network, engine, "plan", "--json", *flags(device=f"tpu:{target}", **options)]
        done = subprocess.run([str(word) for word in words], capture_output=True, text=True, env=variables, check=False)
        assert done.returncode == status, done.stderr
        # libtpu's own lines start with a letter and the date.
        assert not any(line[1:5].isdigit() for line in done.stderr.splitlines()), done.stderr
        # For docs/reference/performance.md, through pytest -rP.
        print(done.stdout)
        return json.loads(done.stdout)

    return run


@pytest.fixture
def tiny(tiny_bert, tmp_path):
    return {"model": tiny_bert, "train": write_table(tmp_path / "t.csv", reviews(40)), "text": "text", "label": "liked"}


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("version", "target", "options"),
    [
        (NEWEST, "v5e-8", {"layout": "fully-sharded"}),
        slow(NEWEST, "v5e-8", {"layout": "sharded-optimizer", "pooling": "mean", "label": "subject"}),
        slow(NEWEST, "v6e-1", {"precision": "f32", "label": "score"}),
        slow(NEWEST, "v5e-1", {"pooling": "attention", "head": "mlp:16", "loss": "focal", "layer_decay": 0.9}),
        slow(NEWEST, "v3-8", {"state": "bf16"}),
        slow(OLD, "v5e-8", {"layout": "sharded-optimizer", "pooling": "mean", "label": "subject"}),
        slow(OLD, "v3-8", {"layout": "fully-sharded"}),
    ],
)
def test_a_tiny_models_programs_compile(plan, tiny, tmp_path, version, target, options):
    result = plan(version, target, **(tiny | options), epochs=1, dump_stablehlo=tmp_path / "programs")
    assert result["fits"]
    assert result["layout"] == options.get("layout", "replicated")
    assert result["compilations"] == len(list((tmp_path / "programs").glob("*.mlir")))
    assert result["device_bytes"] == sum(item["bytes"] for item in result["items"])

    longer = plan(version, target, **(tiny | options), epochs=2)
    assert longer["compilations"] == 0
    assert longer["estimated_cycles"] == 2 * result["estimated_cycles"] > 0


@pytest.fixture
def large(hub_model, tmp_path):
    """xlm-roberta-large on rows that all have 192 tokens, with words from all over its vocabulary."""
    model = hub_model("FacebookAI/xlm-roberta-large", weights=False)
    pieces = [piece for piece, _ in json.loads((model / "tokenizer.json").read_text())["model"]["vocab"]]
    words, draw = [piece[1:] for piece in pieces if piece.startswith("\u2581")], random.Random(0)
    rows = [{"text": " ".join(draw.choices(words, k=200)), "label": number % 2} for number in range(1280)]
    table = write_table(tmp_path / "full.csv", rows)
    return {"model": model, "train": table, "text": "text", "label": "label", "max_length": 192}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("version", "target", "batch_size"), [(OLD, "v3-8", 128), (NEWEST, "v5e-8", 128), (NEWEST, "v5e-1", 16)]
)
def test_xlm_roberta_large_fits(plan, large, version, target, batch_size):
    result = plan(version, target, **large, batch_size=batch_size)
    assert result["fits"]
    assert 16 * 303e6 < result["device_bytes"] < 15.5 * GIB


ROBERTA = {"model_type": "roberta", "pad_token_id": 1, "type_vocab_size": 1}
FLORABERT = {"num_hidden_layers": 6, "num_attention_heads": 6, "vocab_size": 5000, "max_position_embeddings": 258}
ROBERTA_BASE = {"vocab_size": 50_265, "max_position_embeddings": 514}


@pytest.mark.slow
@pytest.mark.parametrize(("version", "target"), [(OLD, "v3-8"), (NEWEST, "v5e-8")])
@pytest.mark.parametrize("sizes", [FLORABERT, ROBERTA_BASE], ids=["florabert", "roberta-base"])
def test_a_regression_on_512_full_rows_fits(plan, tmp_path, version, target, sizes):
    (tmp_path / "config.json").write_text(json.dumps(ROBERTA | sizes))
    draw, length = np.random.default_rng(0), sizes["max_position_embeddings"] - 2
    np.save(tmp_path / "ids.npy", draw.integers(3, sizes["vocab_size"], (1024, length)))
    np.save(tmp_path / "labels.npy", draw.lognormal(size=(1024, 8)))
    arrays = {"train": tmp_path / "ids.npy", "labels": tmp_path / "labels.npy", "valid_fraction": 0}
    result = plan(version, target, model=tmp_path, **arrays, batch_size=512, optimizer="lamb")
    assert result["fits"]
    assert 16 * 42e6 < result["device_bytes"] < 15.5 * GIB


@pytest.mark.slow
@pytest.mark.parametrize(("version", "target"), [(OLD, "v3-8"), (NEWEST, "v5e-8")])
def test_pre_training_with_lamb_compiles(plan, tiny, version, target):
    options = tiny | {"label": None, "pretrain": True, "optimizer": "lamb", "layout": "fully-sharded"}
    assert plan(version, target, **options)["estimated_cycles"] > 0


@pytest.mark.slow
def test_deberta_v3_large_fits_at_1024_tokens(plan, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(DEBERTA_V3_LARGE))
    np.save(tmp_path / "ids.npy", np.random.default_rng(0).integers(3, 128_000, (256, 1024)))
    np.save(tmp_path / "labels.npy", np.arange(256) % 2)
    arrays = {"train": tmp_path / "ids.npy", "labels": tmp_path / "labels.npy", "valid_fraction": 0}
    result = plan(NEWEST, "v5e-8", model=tmp_path, **arrays, max_length=1024, batch_size=32)
    assert result["fits"]
    assert 16 * 302e6 / 8 < result["device_bytes"] < 15.5 * GIB


@pytest.fixture
def llama(tmp_path):
    """The options for a Llama of any sizes, by default the 7B's, on full rows of token ids."""

    def make(length, rows=256, **sizes):
        (tmp_path / "config.json").write_text(json.dumps({"model_type": "llama", "pad_token_id": 0} | sizes))
        np.save(tmp_path / "ids.npy", np.random.default_rng(0).integers(3, 32_000, (rows, length)))
        np.save(tmp_path / "labels.npy", np.arange(rows) % 2)
        arrays = {"train": tmp_path / "ids.npy", "labels": tmp_path / "labels.npy", "valid_fraction": 0}
        return {"model": tmp_path, "max_length": length} | arrays

    return make


@pytest.mark.slow
@pytest.mark.parametrize(("version", "target"), [(OLD, "v3-8"), (NEWEST, "v5e-8")])
def test_open_llama_3b_fits_whole(plan, llama, version, target):
    result = plan(version, target, **llama(512, 1024, **OPEN_LLAMA_3B), batch_size=256, threads=2)
    assert 16 * 3.2e9 / 8 < result["device_bytes"] < 15.5 * GIB
    assert result["host_bytes"] < 8 * GIB


@pytest.mark.slow
def test_llama_7b_fits_a_slice_whole(plan, llama):
    result = plan(NEWEST, "v5e-32", **llama(512, 1024), batch_size=256, threads=2)
    assert 16 * 6.4e9 / 32 < result["device_bytes"] < 15.5 * GIB


@pytest.mark.slow
def test_llama_7b_with_lora_fits_one_device_without_streaming(plan, llama):
    result = plan(NEWEST, "v5e-1", **llama(512), lora=16, device_memory="15GiB")
    assert 2 * 6.4e9 < result["device_bytes"] <= 15 * GIB


@pytest.mark.slow
def test_a_long_rows_scores_are_never_held_whole(plan, llama):
    """Shorter rows are no measure to compare with, since their scores fit in the chip's own memory."""
    sizes = {"hidden_size": 256, "intermediate_size": 256, "num_hidden_layers": 2, "num_attention_heads": 16}
    items = plan(NEWEST, "v5e-1", **llama(4096, 2, max_position_embeddings=4096, **sizes), batch_size=1)["items"]
    assert next(item["bytes"] for item in items if item["name"].startswith("activations")) < 16 * 4096**2 * 4
