"""Weights in 4 bits, against bitsandbytes and PEFT."""

import json
import os
import shutil
import subprocess
import sys

import peft
import pytest
import torch
from safetensors.torch import load_file, save_file
from test_lora import TEXTS, probabilities

from cli_support import column, losses_of, read_json, read_table
from full_size_configs import LLAMA_7B
from model_parity import PROBLEMS, check_everything, load
from tiny_models import make_tiny_model, no_dropout, with_config
from tools.plugins import BITSANDBYTES

CONFIG = {"quant_method": "bitsandbytes", "load_in_4bit": True}
FIRST = "model.layers.0.mlp.up_proj.weight"
RECORD = f"{FIRST}.quant_state.bitsandbytes__nf4"


@pytest.fixture(scope="module")
def bnb():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(BITSANDBYTES.folder)
        # It would compile its plainer kernels.
        with torch.compiler.set_stance("force_eager"):
            from bitsandbytes import functional

            yield functional


def tiny(folder, family="llama", **config):
    """Its lines have 32 or 56 weights, so blocks run on from one to the next."""
    return make_tiny_model(folder, family, head=True, num_labels=config.pop("num_labels", 2), **config)


def quantise(bnb, base, folder, dtype=torch.float32, skipped="none", **options):
    """Writes a checkpoint as Transformers would, and returns every weight as bitsandbytes widens it."""
    shutil.copytree(base, folder)
    stored, widened = {}, {}
    for name, weight in load_file(base / "model.safetensors").items():
        stored[name] = widened[name] = weight.to(dtype)
        if weight.ndim < 2 or not any(block in name for block in (".layers.", ".layer.", ".h.")) or skipped in name:
            continue
        usual_way_round = (lambda matrix: matrix.T.contiguous()) if ".h." in name else (lambda matrix: matrix)
        stored[name], state = bnb.quantize_4bit(usual_way_round(stored[name]), **{"quant_type": "nf4"} | options)
        stored |= {f"{name}.{key}": part.clone() for key, part in state.as_dict(packed=True).items()}
        widened[name] = usual_way_round(bnb.dequantize_4bit(stored[name], state))
    save_file(stored, folder / "model.safetensors")
    with_config(folder, quantization_config=CONFIG)
    return {name: weight.float() for name, weight in widened.items()}


def assert_exports(cli, widened, **options):
    """A run that trains only the head exports the weights that it used."""
    cli.train(**{"freeze": 2, "max_steps": 1, "export_dtype": "f32"} | options)
    exported = load_file(cli.out / "model/model.safetensors")
    matrices = [name for name in widened if "proj" in name or ".c_" in name]
    assert len(matrices) >= 14
    for name in matrices:
        assert torch.equal(exported[name], widened[name]), name
    assert "quantization_config" not in read_json(cli.out / "model/config.json")


@pytest.mark.parametrize(
    ("family", "options"),
    [
        ("llama", {}),
        ("llama", {"compress_statistics": True, "dtype": torch.bfloat16, "skipped": "layers.1.mlp"}),
        ("llama", {"quant_type": "fp4", "blocksize": 128}),
        ("llama", {"quant_type": "fp4", "compress_statistics": True, "dtype": torch.float16}),
        ("llama", {"quant_storage": torch.bfloat16, "blocksize": 32}),
        ("gpt2", {"compress_statistics": True}),
    ],
)
def test_a_checkpoint_is_widened_as_bitsandbytes_widens_it(cli, bnb, family, options):
    # The wide layers have more than one block of nested scales.
    base = tiny(cli.folder / "base", family, **({"intermediate_size": 1100} if family == "llama" else {}))
    assert_exports(cli, quantise(bnb, base, cli.folder / "small", **options), model=cli.folder / "small")


@pytest.mark.parametrize(("family", "sizes"), [("llama", {"hidden_size": 36, "intermediate_size": 2050}), ("gpt2", {})])
def test_our_own_rounding_is_that_of_bitsandbytes(cli, bnb, family, sizes):
    base = tiny(cli.folder / "base", family, **sizes)
    assert_exports(cli, quantise(bnb, base, cli.folder / "small"), model=base, quantize="nf4")


@pytest.mark.slow
def test_what_transformers_itself_saves_is_read(cli, bnb):
    base, small = tiny(cli.folder / "base"), cli.folder / "small"
    program = f"""
import transformers as t
config = t.BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_use_double_quant=True)
kind = t.AutoModelForSequenceClassification
model = kind.from_pretrained({str(base)!r}, quantization_config=config, device_map="cpu")
model.save_pretrained({str(small)!r}, max_shard_size="10KB")
"""
    subprocess.run(
        [sys.executable, "-c", program], env=os.environ | {"PYTHONPATH": str(BITSANDBYTES.folder)}, check=True
    )
    widened = quantise(bnb, base, cli.folder / "own", compress_statistics=True)
    assert_exports(cli, widened, model=small, tokenizer=base)


@pytest.mark.parametrize(
    ("backend", "family", "is_stored"),
    [
        ("cpu", "llama", True),
        ("cpu", "gpt2", False),
        ("reference", "qwen3", False),
        pytest.param("xla", "llama", True, marks=pytest.mark.release_only),
        pytest.param("xla", "qwen3", False, marks=[pytest.mark.release_only, pytest.mark.slow]),
    ],
)
def test_lora_matches_peft_on_the_widened_weights(probe, tmp_path, bnb, backend, family, is_stored):
    base = tiny(tmp_path / "base", family, num_labels=3, **(no_dropout(family) if family == "gpt2" else {}))
    stored = {"compress_statistics": True, "dtype": torch.float16, "skipped": "layers.1.mlp"} if is_stored else {}
    wide = shutil.copytree(base, tmp_path / "wide")
    save_file(quantise(bnb, base, tmp_path / "small", **stored), wide / "model.safetensors", {"format": "pt"})
    config = peft.LoraConfig(task_type="SEQ_CLS", r=3, target_modules="all-linear", fan_in_fan_out=family == "gpt2")
    adapted = peft.get_peft_model(load(wide), config)
    for name, parameter in adapted.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(parameter, std=0.1)
    adapted.peft_config["default"].base_model_name_or_path = str(tmp_path / "small" if is_stored else base)
    adapted.save_pretrained(tmp_path / "adapter")

    def loader(folder):
        return peft.PeftModel.from_pretrained(load(wide), folder, is_trainable=True)

    job = {"quantizes": not is_stored, "b_ratio": 1.0 if is_stored else 4.0}
    check_everything(probe, tmp_path / "adapter", PROBLEMS[1], backend=backend, loader=loader, **job)


@pytest.mark.parametrize("family", ["llama", "bert"])
def test_both_exports_give_the_runs_predictions_with_no_flag(cli, family):
    base = make_tiny_model(cli.folder / "base", family)
    cli.train(model=base, lora=4, quantize="nf4", valid=cli.table, lr=1e-2)
    ours = column(read_table(cli.out / "valid_predictions.csv"), "liked")
    assert probabilities(load(cli.out / "model"), cli.out / "model", TEXTS) == pytest.approx(ours, abs=1e-4)
    for part in ("model", "adapter"):
        assert column(cli.predict(model=cli.out / part), "liked") == pytest.approx(ours, abs=1e-5)
    assert "adapter folder" in cli.run("evaluate", status=2, quantize="nf4").stderr
    assert "held in 4 bits" in cli.run("evaluate", model=cli.out / "adapter").stderr
    again = cli.still(model=cli.out / "adapter", test=cli.table, valid_fraction=0)
    assert read_json(again / "config.json")["quantize"] == "nf4"
    assert column(read_table(again / "test_predictions.csv"), "liked") == pytest.approx(ours, abs=1e-5)


def test_predict_rounds_a_whole_model_only_when_asked(cli, bnb):
    base = tiny(cli.folder / "base")
    quantise(bnb, base, cli.folder / "small")
    plain, rounded, stored = (
        cli.predict(text="text", **options)
        for options in ({"model": base}, {"model": base, "quantize": "nf4"}, {"model": cli.folder / "small"})
    )
    assert rounded == stored != plain


@pytest.mark.parametrize(
    "options",
    [
        {"precision": "int16"},
        {"precision": "bf16"},
        pytest.param(
            {"device": "xla-cpu:3", "layout": "fully-sharded"}, marks=[pytest.mark.slow, pytest.mark.release_only]
        ),
    ],
)
def test_each_precision_and_layout_gives_its_run_on_the_widened_weights(cli, bnb, options):
    # Each side of the feed-forward layers takes two panels.
    base = tiny(cli.folder / "base", hidden_size=400, intermediate_size=448, initializer_range=0.03)
    job = {"model": base, "lora": 4, "overwrite": True, "export": "none", **options}
    cli.train(**job, quantize="nf4")
    rounded = losses_of(cli.out)
    cli.train(**job)
    assert losses_of(cli.out) != pytest.approx(rounded, abs=1e-3)
    save_file(quantise(bnb, base, cli.folder / "small"), base / "model.safetensors")
    cli.train(**job)
    assert losses_of(cli.out) == pytest.approx(rounded, abs=1e-5)


def planned(cli, status=0, **options):
    return json.loads(cli.tightfit("plan", *cli.train_words(json=True, **options)[1:], status=status).stdout)


def test_a_plan_counts_four_and_a_half_bits_and_needs_only_the_config(cli, bnb):
    base, small = tiny(cli.folder / "base", hidden_size=256, intermediate_size=1024, head_dim=64), cli.folder / "small"
    quantise(bnb, base, small, skipped="layers.1")
    with_config(small, quantization_config=CONFIG | {"llm_int8_skip_modules": ["layers.1"]})

    def bytes_of(**options):
        return planned(cli, freeze=2, **options)["device_bytes"]

    saved_in_a_block = 256 * (3 * 1024 + 2 * 256 + 2 * 128) * (32 - 4.5) / 8
    half = bytes_of(model=small)
    assert half - bytes_of(model=base, quantize="nf4") == saved_in_a_block
    (small / "model.safetensors").unlink()
    assert bytes_of(model=small) == half


def test_a_7b_model_stays_resident_in_four_and_a_half_gibibytes(cli):
    (cli.folder / "config.json").write_text(json.dumps(LLAMA_7B))
    table = cli.write("long.csv", [{"text": list(range(3 + row, 195 + row)), "liked": row % 2} for row in range(40)])
    job = {"model": cli.folder, "train": table, "lora": 16, "quantize": "nf4", "precision": "int16"}
    plan = planned(cli, **job, memory="4.5GiB")
    assert plan["fits"]
    assert "from their files" not in plan["schedule"]


def test_a_refusal_for_memory_offers_four_bits_with_their_figure(cli):
    base = tiny(cli.folder / "base", hidden_size=1024, intermediate_size=4096, num_hidden_layers=1)
    least = planned(cli, model=base, lora=16, quantize="nf4")["minimum_host_bytes"]
    offers = cli.train(model=base, memory=least, status=3).stderr
    assert "--lora 16 --quantize nf4 (" in offers.partition("It would fit with")[2].partition("It would need")[0]


def test_weights_in_four_bits_are_never_trained(cli, bnb):
    base = tiny(cli.folder / "base")
    quantise(bnb, base, cli.folder / "small")
    for options in (
        {"model": base, "quantize": "nf4"},
        {"model": base, "quantize": "nf4", "freeze": 1},
        {"model": cli.folder / "small"},
    ):
        assert "cannot be trained" in cli.refusal(**options)
    cli.train(model=cli.folder / "small", random_init=True)


def with_record(**changes):
    def change(tensors):
        record = json.loads(bytes(tensors[RECORD].tolist())) | changes
        return {RECORD: torch.tensor(list(json.dumps(record).encode()), dtype=torch.uint8)}

    return change


DAMAGE = [
    (lambda tensors: {FIRST: tensors[FIRST][:-1].clone()}, "should have 896 bytes"),
    (lambda tensors: {f"{FIRST}.absmax": tensors[f"{FIRST}.absmax"][:-1].clone()}, "should have 28 bytes"),
    (lambda tensors: {f"{FIRST}.quant_map": -tensors[f"{FIRST}.quant_map"]}, "not that of nf4"),
    (lambda tensors: {RECORD: tensors[RECORD][:-9].clone()}, "the record of the 4-bit tensor"),
    (lambda _: {RECORD: None}, "has no record"),
    (lambda _: {FIRST: None}, "lacks its part"),
    (lambda _: {f"{FIRST}.nested_absmax": None}, "lacks its part"),
    (with_record(blocksize=48), "blocksize 48"),
    (with_record(nested_blocksize=None), "should have 28 floats"),
    (with_record(shape=[32, 56]), "has the shape [32, 56]"),
    (with_record(shape=[2**40, 2**40]), "shape of a matrix"),
    (with_record(quant_type="fp4"), "another type's name"),
    (with_record(dtype="int8"), "unknown dtype"),
]


def test_a_damaged_tensor_is_refused_by_its_name(cli, bnb):
    file = cli.folder / "small/model.safetensors"
    quantise(bnb, tiny(cli.folder / "base"), file.parent, compress_statistics=True)
    sound = {name: tensor.clone() for name, tensor in load_file(file).items()}
    for damage, message in DAMAGE:
        save_file({name: tensor for name, tensor in (sound | damage(sound)).items() if tensor is not None}, file)
        refusal = cli.refusal(model=file.parent, lora=2)
        assert message in refusal
        assert FIRST in refusal


@pytest.mark.parametrize(
    ("settings", "name"),
    [({"quant_method": "awq"}, '"awq"'), ({"quant_method": "bitsandbytes", "load_in_8bit": True}, "8 bits")],
)
def test_other_methods_are_refused_by_name(cli, settings, name):
    assert name in cli.refusal(model=with_config(tiny(cli.folder / "base"), quantization_config=settings), lora=2)
