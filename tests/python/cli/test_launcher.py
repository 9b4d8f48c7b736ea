"""The `tightfit` command: what it downloads, what it hands to the engine, and how it refuses."""

import json
import os
import subprocess
import sys
import sysconfig
import threading
import time
from pathlib import Path

import pytest

from fake_hub import FakeHub

pytestmark = pytest.mark.release_only

PACKAGE_PARENT = Path(__file__).resolve().parents[3] / "python"
SMALL_FILES = {"config.json": '{"model_type": "bert"}', "tokenizer.json": "{}"}
UNWANTED_FILES = {
    "pytorch_model.bin": "bin",
    "model.fp16.safetensors": "half",
    "onnx/config.json": "nested",
    "old/spiece.model": "nested model",
}


@pytest.fixture
def hub():
    with FakeHub() as server:
        server.models["owner/model"] = {**SMALL_FILES, **UNWANTED_FILES, "model.safetensors": "weights"}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def launch(hub, tmp_path):
    """Runs the command in an empty folder. The engine is a script that prints the model's name and its arguments."""
    echo = tmp_path / "engine"
    echo.write_text('#!/bin/sh\nprintf "%s\\n" "$TIGHTFIT_MODEL_NAME" "$@"\n')
    echo.chmod(0o755)
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "TIGHTFIT_"))}
    environment.update(
        HF_ENDPOINT=hub.url,
        HF_HOME=str(tmp_path / "cache"),
        HF_HUB_DISABLE_TELEMETRY="1",
        PYTHONPATH=str(PACKAGE_PARENT),
        TIGHTFIT_ENGINE=str(echo),
    )

    def run(*arguments, status=0, **variables):
        command = [sys.executable, "-m", "tightfit", *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=environment | variables, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    return run


def files_in(folder):
    return {path.name for path in Path(folder).iterdir()}


def write_adapter(folder, base):
    folder.mkdir(parents=True)
    (folder / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": base}))


def test_a_hub_name_becomes_a_folder_with_one_copy_of_the_weights(launch):
    done = launch("train", "--model", "owner/model", "--text", "owner/model")
    name, command, flag, folder, *rest = done.stdout.splitlines()
    assert (name, command, flag, rest) == ("owner/model", "train", "--model", ["--text", "owner/model"])
    assert files_in(folder) == {*SMALL_FILES, "model.safetensors"}
    assert done.stderr == "downloading owner/model\n"


def test_the_value_may_follow_an_equals_sign_and_quiet_prints_nothing(launch):
    done = launch("train", "--quiet", "--model=owner/model")
    assert "model.safetensors" in files_in(done.stdout.splitlines()[-1].removeprefix("--model="))
    assert done.stderr == ""


def test_only_the_listed_shards_are_downloaded(launch, hub):
    index = json.dumps({"weight_map": {"a": "1.safetensors", "b": "2.safetensors", "c": "1.safetensors"}})
    wanted = {**SMALL_FILES, "model.safetensors.index.json": index, "1.safetensors": "1", "2.safetensors": "2"}
    hub.models["owner/sharded"] = {**wanted, "consolidated.safetensors": "both", "pytorch_model.bin.index.json": "{}"}
    launch("train", "--model", "owner/sharded")
    assert sorted(hub.downloads) == sorted(wanted)


@pytest.mark.parametrize(
    "weights",
    [
        {"pytorch_model.bin": "bin"},
        {"pytorch_model.bin.index.json": '{"weight_map": {"a": "1.bin", "b": "2.bin"}}', "1.bin": "1", "2.bin": "2"},
    ],
)
def test_without_safetensors_the_pickled_weights_are_downloaded_and_then_work_offline(launch, hub, weights):
    wanted = {**SMALL_FILES, **weights, "tokenizer.model": "a", "sentencepiece.bpe.model": "b", "spm.model": "c"}
    hub.models["owner/old"] = {**wanted, "training_args.bin": "arguments", "tf_model.h5": "other"}
    online = launch("train", "--model", "owner/old").stdout
    assert sorted(hub.downloads) == sorted(wanted)
    assert launch("train", "--model", "owner/old", HF_HUB_OFFLINE="1").stdout == online


@pytest.mark.parametrize("files", [{"vocab.json": "{}", "merges.txt": "a b"}, {"vocab.txt": "a"}])
def test_a_tokenizer_of_vocabulary_files_alone_is_downloaded(launch, hub, tmp_path, files):
    hub.models["owner/words"] = {**files, "README.md": "card", "pytorch_model.bin": "bin"}
    launch("train", "--model", str(tmp_path), "--tokenizer", "owner/words")
    assert sorted(hub.downloads) == sorted(files)


@pytest.mark.parametrize(
    ("command", "weights", "base_weights"),
    [("predict", "adapter_model.safetensors", {"model.safetensors"}), ("plan", "adapter_model.bin", set())],
)
def test_an_adapter_on_the_hub_brings_its_base(launch, hub, command, weights, base_weights):
    config = json.dumps({"base_model_name_or_path": "owner/model"})
    hub.models["owner/adapter"] = {"adapter_config.json": config, "adapter_model.bin": "old", weights: "new"}
    hub.models["owner/adapter"]["classifier_config.json"] = "{}"
    *_, adapter, flag, base = launch(command, "--model", "owner/adapter").stdout.splitlines()
    assert files_in(adapter) == {"adapter_config.json", "classifier_config.json", weights}
    assert (flag, files_in(base)) == ("--base-model", {*SMALL_FILES, *base_weights})


@pytest.mark.parametrize("model", ["run", "run/adapter"])
def test_a_local_adapter_or_its_run_brings_its_base_and_the_bases_name(launch, tmp_path, model):
    write_adapter(tmp_path / "run/adapter", "owner/model")
    (tmp_path / "engine").write_text('#!/bin/sh\nprintf "%s\\n" "$TIGHTFIT_BASE_MODEL_NAME" "$@"\n')
    *given, base = launch("evaluate", "--model", model).stdout.splitlines()
    assert given == ["owner/model", "evaluate", "--model", model, "--base-model"]
    assert "model.safetensors" in files_in(base)


def test_the_users_base_replaces_the_adapters(launch, tmp_path):
    write_adapter(tmp_path / "adapter", "owner/unknown")
    refusal = launch("predict", "--model", "adapter", status=2).stderr
    assert "the adapter's base: there is no folder owner/unknown" in refusal
    assert "--base-model" in refusal
    *given, base = launch("predict", "--model", "adapter", "--base-model", "owner/model").stdout.splitlines()
    assert given[1:] == ["predict", "--model", "adapter", "--base-model"]
    assert "model.safetensors" in files_in(base)
    assert launch("predict", "--model", "adapter", "--base-model=.").stdout.endswith("adapter\n--base-model=.\n")


@pytest.mark.parametrize(
    ("base", "beside"),
    [
        ("owner/model", "run/model/config.json"),
        ("owner/model", "run/adapter/config.json"),
        ("owner/model", "owner/model/config.json"),
        ("/elsewhere/model", "notes.txt"),
        (None, "notes.txt"),
    ],
)
def test_no_base_is_downloaded_for_a_whole_model_or_a_base_that_is_no_hub_name(launch, tmp_path, base, beside):
    write_adapter(tmp_path / "run/adapter", base)
    (tmp_path / beside).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / beside).touch()
    assert launch("predict", "--model", "run").stdout.splitlines()[1:] == ["predict", "--model", "run"]


@pytest.mark.parametrize(
    "arguments",
    [
        "tokenize --model owner/model",
        "plan --model owner/model",
        "train --random-init --model owner/model",
        "train --model . --tokenizer owner/model",
    ],
)
def test_weights_that_will_not_be_read_are_not_downloaded(launch, arguments):
    assert files_in(launch(*arguments.split()).stdout.splitlines()[-1]) == set(SMALL_FILES)


@pytest.mark.parametrize(
    "arguments", ["train --model owner/local", "train --model owner/model --help", "train --model --json", "--model"]
)
def test_arguments_that_need_no_download_pass_unchanged_without_importing_the_client(launch, tmp_path, arguments):
    (tmp_path / "owner/local").mkdir(parents=True)
    done = launch(*arguments.split(), PYTHONPROFILEIMPORTTIME="1")
    assert done.stdout.splitlines()[1:] == arguments.split()
    assert "tightfit.launcher" in done.stderr
    assert "huggingface_hub" not in done.stderr


def test_a_local_folder_is_not_passed_on_as_a_hub_name(launch):
    assert launch("train", "--model", ".").stdout.splitlines()[0] == ""


def test_a_cached_model_works_offline_and_when_the_hub_is_down(launch, hub):
    arguments = ["train", "--model", "owner/model"]
    online = launch(*arguments).stdout
    hub.down = True
    assert launch(*arguments, HF_HUB_OFFLINE="1").stdout == online
    assert launch(*arguments).stdout == online


def test_offline_a_cached_tokenizer_is_not_taken_for_the_whole_model(launch):
    launch("tokenize", "--model", "owner/model")
    assert "HF_HUB_OFFLINE is set" in launch("train", "--model", "owner/model", status=2, HF_HUB_OFFLINE="1").stderr


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("owner/unknown", "the Hub has no such model.\n       Check the spelling"),
        ("owner/gated", "owner/gated is a gated model"),
        ("owner/keras", "has only TensorFlow weights on the Hub.\n       With Transformers 4"),
        ("owner/empty", "has no model.safetensors or pytorch_model.bin"),
        ("owner/partial", "lacks a shard"),
        ("./absent", "there is no folder ./absent.\n       Pass a model's folder"),
        ("./runs/jigsw", "Did you mean the folder runs/jigsaw?"),
        ("runs/jigsw", "Did you mean the folder runs/jigsaw?"),
    ],
)
def test_a_model_that_cannot_be_had_is_refused_with_the_reason(launch, hub, tmp_path, model, expected):
    hub.models["owner/gated"] = SMALL_FILES
    hub.gated.add("owner/gated")
    hub.models["owner/keras"] = {**SMALL_FILES, "tf_model.h5": "weights"}
    hub.models["owner/empty"] = SMALL_FILES
    hub.models["owner/partial"] = {**SMALL_FILES, "pytorch_model.bin.index.json": '{"weight_map": {"a": "1.bin"}}'}
    (tmp_path / "runs/jigsaw").mkdir(parents=True)
    done = launch("train", "--quiet", "--model", model, status=2)
    assert done.stderr.startswith("error: --model: ")
    assert expected in done.stderr
    assert done.stdout == ""


def test_a_token_opens_a_gated_model(launch, hub):
    hub.gated.add("owner/model")
    hub.tokens["owner/model"] = "made-up"
    assert "gated" in launch("train", "--model", "owner/model", status=2, HF_TOKEN="another").stderr
    folder = launch("train", "--model", "owner/model", HF_TOKEN="made-up").stdout.splitlines()[-1]
    assert "model.safetensors" in files_in(folder)


def test_a_revision_is_asked_for_and_kept_in_the_users_cache(launch, hub, tmp_path):
    hub.revisions ^= {"main", "v2"}
    words = ["train", "--model", "owner/model", "--revision"]
    assert "does not have that revision" in launch(*words, "v3", status=2).stderr
    online = launch(*words, "v2").stdout
    assert str(tmp_path / "cache") in online
    assert launch(*words, "v2", HF_HUB_OFFLINE="1").stdout == online
    assert "exactly one Hub name" in launch("train", "--model", ".", "--revision", "v2", status=2).stderr


def test_a_hub_that_is_down_is_not_taken_for_an_unknown_model(launch, hub):
    hub.down = True
    assert "could not be downloaded" in launch("train", "--model", "owner/model", status=2).stderr


def test_an_unsupported_family_is_refused_before_its_weights_are_downloaded(launch, hub, engine):
    hub.models["owner/model"]["config.json"] = '{"model_type": "wavelet"}'
    done = launch("train", "--model", "owner/model", status=2, TIGHTFIT_ENGINE=str(engine))
    assert "owner/model/config.json" in done.stderr
    assert "wavelet" in done.stderr
    assert "model.safetensors" not in hub.downloads


def test_the_engine_replaces_the_command_and_so_gets_its_signals(launch, tmp_path):
    (tmp_path / "engine").write_text("#!/bin/sh\necho $PPID\n")
    assert int(launch("train").stdout) == os.getpid()


def test_the_engine_is_told_where_packages_are_without_any_being_imported(launch, tmp_path):
    (tmp_path / "engine").write_text('#!/bin/sh\necho "$TIGHTFIT_PACKAGE_PATH"\n')
    (tmp_path / "site/libtpu").mkdir(parents=True)
    (tmp_path / "site/libtpu/__init__.py").write_text("raise SystemExit(9)")
    done = launch("devices", PYTHONPATH=f"{PACKAGE_PARENT}:{tmp_path / 'site'}", TIGHTFIT_PACKAGE_PATH="/mine")
    folders = done.stdout.strip().split(":")
    assert folders[0] == "/mine"
    assert {str(tmp_path / "site"), sysconfig.get_path("purelib")} <= set(folders)


def test_only_xla_cpu_does_without_the_threads_caches_of_freed_blocks(launch, tmp_path):
    (tmp_path / "engine").write_text('#!/bin/sh\necho "$GLIBC_TUNABLES"\n')
    assert "tcache_count=0" in launch("devices", "--device", "xla-cpu:8").stdout
    assert "tcache_count=0" not in launch("devices", "--device", "cpu").stdout


def test_a_missing_engine_is_named(launch):
    assert "the engine is not at absent" in launch("train", status=1, TIGHTFIT_ENGINE="absent").stderr


def test_the_engine_is_told_how_long_the_command_took(launch, tmp_path):
    (tmp_path / "engine").write_text('#!/bin/sh\necho "$TIGHTFIT_SECONDS_SPENT"\n')
    started = time.monotonic()
    spent = float(launch("train", "--model", "owner/model").stdout.splitlines()[-1])
    assert 0 < spent < time.monotonic() - started


def test_a_run_whose_folds_are_adapters_brings_their_base(launch, tmp_path):
    for fold in (1, 2):
        write_adapter(tmp_path / f"run/fold-{fold}/adapter", "owner/model")
    *given, base = launch("predict", "--model", "run").stdout.splitlines()
    assert given[1:] == ["predict", "--model", "run", "--base-model"]
    assert "model.safetensors" in files_in(base)


def test_several_models_may_mix_hub_names_and_folders_each_with_its_own_base(launch, hub, tmp_path):
    hub.models["owner/base"] = hub.models["owner/other"] = hub.models["owner/model"]
    write_adapter(tmp_path / "run/fold-0/adapter", "owner/base")
    (tmp_path / "engine").write_text('#!/bin/sh\nprintf "%s\\n" "$TIGHTFIT_HUB_FOLDERS" "$@"\n')
    done = launch("predict", "--model", "run", "owner/model", "--text", "a", "--model=owner/other")
    listed, *given = done.stdout.splitlines()
    folders = json.loads(listed)
    assert set(folders) == {"owner/base", "owner/model", "owner/other"}
    assert all("model.safetensors" in files_in(folder) for folder in folders.values())
    assert given[2:] == ["run", folders["owner/model"], "--text", "a", f"--model={folders['owner/other']}"]


def test_hub_names_in_a_config_are_downloaded_unless_a_flag_replaces_them(launch, tmp_path):
    config = {"model": "owner/model", "tokenizer": "owner/model", "random-init": True}
    (tmp_path / "own.json").write_text(json.dumps(config))
    name, *_, model_flag, model, tokenizer_flag, tokenizer = launch("train", "--config=own.json").stdout.splitlines()
    assert (name, model_flag, tokenizer_flag, tokenizer) == ("owner/model", "--model", "--tokenizer", model)
    assert files_in(model) == set(SMALL_FILES)
    (tmp_path / "own.json").write_text(json.dumps({"model": "owner/unknown", "base_model": "owner/unknown"}))
    arguments = ["train", "--config", "own.json", "--model", "."]
    assert launch(*arguments).stdout.splitlines() == ["", *arguments]


def test_a_configs_base_replaces_its_adapters(launch, tmp_path):
    write_adapter(tmp_path / "adapter", "owner/unknown")
    (tmp_path / "own.json").write_text(json.dumps({"model": "adapter", "base_model": "owner/model"}))
    *_, flag, base = launch("train", "--config", "own.json").stdout.splitlines()
    assert (flag, files_in(base)) == ("--base-model", {*SMALL_FILES, "model.safetensors"})


@pytest.mark.parametrize("text", ["{", "[]", '{"model": 3}'])
def test_a_faulty_config_is_left_for_the_engine(launch, tmp_path, text):
    (tmp_path / "own.json").write_text(text)
    assert launch("train", "--config", "own.json").stdout.splitlines()[1:] == ["train", "--config", "own.json"]
