"""Weights that torch.save wrote give the predictions of their safetensors twin, or a clear refusal."""

import argparse
import json
import random
import shutil
import subprocess
import sys
import zipfile
from collections import OrderedDict

import pytest
import torch
from safetensors.torch import load_file, save_file

from tiny_models import make_tiny_model

QUERY, KEY, VALUE = (f"bert.encoder.layer.0.attention.self.{part}.weight" for part in ("query", "key", "value"))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return make_tiny_model(tmp_path_factory.mktemp("bert"), "bert", head=True, num_labels=3)


@pytest.fixture
def weights(original):
    """As a module's state_dict() gives them."""
    state = OrderedDict((name, tensor.clone()) for name, tensor in load_file(original / "model.safetensors").items())
    state._metadata = OrderedDict({"": {"version": 1}, "bert": {"version": 1}})
    return state


@pytest.fixture
def file(original, tmp_path):
    """Where the weights of a folder that has none would be."""
    folder = shutil.copytree(original, tmp_path / "model", ignore=shutil.ignore_patterns("*.safetensors"))
    return folder / "pytorch_model.bin"


@pytest.fixture(params=["zip", "plain"])
def save(request):
    def write(state, path, **options):
        torch.save(state, path, _use_new_zipfile_serialization=request.param == "zip", **options)

    return write


@pytest.fixture
def arguments(file, tmp_path):
    (tmp_path / "rows.csv").write_text("text\nthe film was very good\nnot a great day\n")
    flags = ["--text", "text", "--output", "logit", "--precision", "f32", "--threads", "1"]
    return ["predict", "--model", file.parent, "--data", tmp_path / "rows.csv", *flags, "--out", tmp_path / "out.csv"]


@pytest.fixture
def assert_twin(tightfit, arguments, file):
    def predictions():
        tightfit(*arguments)
        return arguments[-1].read_text()

    def check(state):
        pickled = predictions()
        save_file(
            {name: tensor.contiguous().clone() for name, tensor in state.items()}, file.parent / "model.safetensors"
        )
        # The twin is preferred, so these are not opened.
        for unused in file.parent.glob("pytorch_model*"):
            unused.write_bytes(b"")
        assert pickled == predictions()

    return check


@pytest.fixture
def refusal(tightfit, arguments):
    return lambda: tightfit(*arguments, status=2).stderr


def entries_of(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_each_type_equals_its_twin(weights, file, save, assert_twin, dtype):
    weights.update({name: tensor.to(dtype) for name, tensor in weights.items()})
    save(weights, file)
    assert_twin(weights)


def test_shards_equal_their_twin(weights, file, save, assert_twin):
    shard_of = {name: f"pytorch_model-{number % 3 + 1:05}-of-00003.bin" for number, name in enumerate(weights)}
    for shard in set(shard_of.values()):
        save({name: weights[name] for name in weights if shard_of[name] == shard}, file.parent / shard)
    (file.parent / "pytorch_model.bin.index.json").write_text(json.dumps({"weight_map": shard_of}))
    assert_twin(weights)


def test_tied_weights_and_views_of_one_storage_equal_their_twin(weights, file, save, assert_twin):
    flat = torch.cat([tensor.flatten() for tensor in weights.values()]).half()
    parts = flat.split([tensor.numel() for tensor in weights.values()])
    views = {name: part.view(weights[name].shape) for name, part in zip(weights, parts, strict=True)}
    views[KEY] = views[QUERY]
    views[VALUE] = views[QUERY].t()
    views["cls.predictions.decoder.weight"] = views["bert.embeddings.word_embeddings.weight"]
    save(views, file)
    assert_twin(views)


def test_transposed_sliced_and_expanded_tensors_equal_their_twin(weights, file, save, assert_twin):
    weights.update({name: tensor.t().contiguous().t() for name, tensor in weights.items()})
    weights[QUERY] = torch.cat([weights[KEY], weights[QUERY]], 1)[:, 1::2]
    weights[VALUE] = weights[VALUE][3].expand(32, 32)
    weights["bert.embeddings.position_ids"] = torch.arange(64).expand(2, -1)
    save(weights, file)
    assert_twin(weights)


@pytest.mark.parametrize("protocol", [2, 5])
def test_parameters_attributes_and_plain_values_are_accepted(weights, file, save, assert_twin, protocol):
    state = {name: torch.nn.Parameter(tensor) for name, tensor in weights.items()}
    state[KEY] = weights[KEY].clone()
    state[KEY].note = state[QUERY].note = "an attribute"
    state["notes"] = {"epoch": 3, "loss": 0.5, "seed": 2**80, "best": [torch.ones(2), (None, True)]}
    state |= {"mask": torch.ones(3, dtype=torch.bool), "none": torch.empty(0), "ids": torch.ones(3, dtype=torch.uint16)}
    save(state, file, pickle_protocol=protocol)
    assert_twin(weights)


def test_tensors_past_4_gib_equal_their_twin(weights, file, assert_twin):
    torch.save(weights, file)
    entries = entries_of(file)
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
            # A hole, which takes no room on the disk.
            archive.start_dir = max(archive.start_dir, 5 << 30)
    assert file.stat().st_size > 5 << 30
    assert_twin(weights)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_a_big_endian_archive_equals_its_twin(weights, file, assert_twin, dtype):
    state = {name: tensor.to(dtype) for name, tensor in weights.items()}
    torch.save({name: torch.from_numpy(tensor.numpy().byteswap()) for name, tensor in state.items()}, file)
    entries = entries_of(file)
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in entries.items():
            archive.writestr(name, b"big" if name.endswith("/byteorder") else data)
    assert torch.equal(torch.load(file)[QUERY], state[QUERY])
    assert_twin(state)


def test_a_pickle_that_names_anything_else_is_refused_and_not_run(weights, file, save, refusal, tmp_path):
    class Call:
        def __reduce__(self):
            return shutil.copyfile, (str(file), str(tmp_path / "ran"))

    for other, name in [(Call(), "shutil.copyfile"), (argparse.Namespace(lr=1), "argparse.Namespace")]:
        save({**weights, "other": other}, file)
        assert f'names "{name}"' in refusal()
    assert not (tmp_path / "ran").exists()
    save(torch.nn.Linear(2, 2), file)
    assert 'names "torch.nn.modules.linear.Linear"' in refusal()


def test_a_trainers_checkpoint_is_told_to_save_the_state_dict(weights, file, save, refusal):
    save({"model": weights, "epoch": 3}, file)
    assert 'its keys include "model" and "epoch"' in refusal()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda tensor: tensor.to(torch.float8_e4m3fn), "quantised weights (fp8)"),
        (lambda tensor: torch.quantize_per_tensor(tensor, 0.1, 0, torch.qint8), "PyTorch has quantised"),
        (lambda tensor: tensor.to(torch.int8), 'has the type "I8"'),
        (lambda tensor: torch._neg_view(tensor), "negated"),
    ],
)
def test_a_tensor_that_is_not_plain_floats_is_refused(weights, file, refusal, change, expected, monkeypatch):
    # Pickle looks for a quantisation scheme in every module, and Transformers' lazy ones then import torchvision.
    for name in [name for name in sys.modules if name.startswith("transformers.")]:
        monkeypatch.delitem(sys.modules, name)
    torch.save({**weights, QUERY: change(weights[QUERY])}, file)
    assert expected in refusal()


def test_a_damaged_file_gives_predictions_or_a_refusal(weights, file, save, engine, arguments):
    save(weights, file)
    whole = file.read_bytes()
    chance = random.Random(6)
    statuses = []
    for trial in range(60):
        content = bytearray(whole)
        if trial % 6 == 0:
            del content[chance.randrange(len(whole)) :]
        else:
            # The pickle is at the front, and a zip's directory at the back.
            content[chance.randrange(-3000, 5000)] ^= 1 << chance.randrange(8)
        file.write_bytes(content)
        done = subprocess.run([engine, *arguments], capture_output=True, timeout=60, check=False)
        assert done.returncode in ((2,) if trial % 6 == 0 else (0, 2)), (trial, done.stderr)
        statuses.append(done.returncode)
    assert statuses.count(2) > 10
    assert 0 in statuses
