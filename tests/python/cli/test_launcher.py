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

from cli_support import reviews
from fake_hub import FakeHub
from table_files import FORMATS, saved

pytestmark = pytest.mark.release_only

PACKAGE_PARENT = Path(__file__).resolve().parents[3] / "python"
SMALL_FILES = {"config.json": '{"model_type": "bert"}', "tokenizer.json": "{}"}
WHOLE = {*SMALL_FILES, "model.safetensors"}
MODEL, BASE = ("--model", "owner/model"), ("--base-model", "owner/model")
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
def stand_in(engine, tmp_path):
    """Makes an engine that leaves the command's questions to the real one, and runs a script in place of the job."""

    def write(script):
        (tmp_path / "engine").write_text(
            f'#!/bin/bash\ncase "$1" in --needs|--supports) exec "{engine}" "$@";; esac\n{script}\n'
        )
        (tmp_path / "engine").chmod(0o755)
        return tmp_path / "engine"

    return write


@pytest.fixture
def launch(hub, engine, stand_in, tmp_path):
    """Runs the command in an empty folder. In place of a job, the manifest and the other arguments are printed."""
    echo = stand_in('last=${!#}; cat "${last#--manifest=}"; printf "\\n%s" "${@:1:$#-1}"')
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "TIGHTFIT_"))}
    environment.update(
        HF_ENDPOINT=hub.url,
        HF_HOME=str(tmp_path / "cache"),
        HF_HUB_DISABLE_TELEMETRY="1",
        PYTHONPATH=str(PACKAGE_PARENT),
        TIGHTFIT_ENGINE=str(echo),
    )

    def run(*arguments, status=0, **variables):
        # The engine shows the command's errors.
        if status != 0:
            variables.setdefault("TIGHTFIT_ENGINE", str(engine))
        command = [sys.executable, "-m", "tightfit", *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=environment | variables, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    return run


def manifest_of(done):
    return json.loads(done.stdout.splitlines()[0])


def folders_of(done):
    """Gives the folder of each download, by its flag and name."""
    return {(own["flag"], own["name"]): own["folder"] for own in manifest_of(done)["downloads"]}


def fetched(done):
    """Gives the files of each download, by its flag and name."""
    return {key: files_in(folder) for key, folder in folders_of(done).items()}


def files_in(folder):
    return {path.name for path in Path(folder).iterdir()}


def write_adapter(folder, base):
    folder.mkdir(parents=True)
    (folder / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": base}))


def test_a_hub_name_becomes_a_folder_with_one_copy_of_the_weights(launch):
    done = launch("train", "--model", "owner/model", "--text", "owner/model")
    assert done.stdout.splitlines()[1:] == ["train", "--model", "owner/model", "--text", "owner/model"]
    assert fetched(done) == {MODEL: WHOLE}
    assert done.stderr == "downloading owner/model\n"


def test_the_value_may_follow_an_equals_sign_and_quiet_prints_nothing(launch):
    done = launch("train", "--quiet", "--model=owner/model")
    assert fetched(done) == {MODEL: WHOLE}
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
    online = fetched(launch("train", "--model", "owner/old"))
    assert sorted(hub.downloads) == sorted(wanted)
    assert fetched(launch("train", "--model", "owner/old", HF_HUB_OFFLINE="1")) == online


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
    assert fetched(launch(command, "--model", "owner/adapter")) == {
        ("--model", "owner/adapter"): {"adapter_config.json", "classifier_config.json", weights},
        BASE: {*SMALL_FILES, *base_weights},
    }


@pytest.mark.parametrize("model", ["run", "run/adapter"])
def test_a_local_adapter_or_its_run_brings_its_base_and_the_bases_name(launch, tmp_path, model):
    write_adapter(tmp_path / "run/adapter", "owner/model")
    assert fetched(launch("evaluate", "--model", model)) == {BASE: WHOLE}


def test_the_users_base_replaces_the_adapters(launch, tmp_path):
    write_adapter(tmp_path / "adapter", "owner/unknown")
    refusal = launch("predict", "--model", "adapter", status=2).stderr
    assert "the adapter's base: there is no folder owner/unknown" in refusal
    assert "--base-model" in refusal
    assert fetched(launch("predict", "--model", "adapter", "--base-model", "owner/model")) == {BASE: WHOLE}
    assert not fetched(launch("predict", "--model", "adapter", "--base-model=."))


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
    assert not fetched(launch("predict", "--model", "run"))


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
    assert list(fetched(launch(*arguments.split())).values()) == [set(SMALL_FILES)]


@pytest.mark.parametrize(
    "arguments",
    [
        "train --model owner/local",
        "train --model owner/model --help",
        "train --model --json",
        "--model",
        "train --model owner/model --wrong",
    ],
)
def test_arguments_that_need_no_download_pass_unchanged_without_importing_the_client(launch, tmp_path, arguments):
    (tmp_path / "owner/local").mkdir(parents=True)
    done = launch(*arguments.split(), PYTHONPROFILEIMPORTTIME="1")
    assert done.stdout.splitlines()[1:] == arguments.split()
    assert "tightfit.command.launcher" in done.stderr
    assert "huggingface_hub" not in done.stderr


def test_a_cached_model_works_offline_and_when_the_hub_is_down(launch, hub):
    arguments = ["train", "--model", "owner/model"]
    online = folders_of(launch(*arguments))
    hub.down = True
    assert folders_of(launch(*arguments, HF_HUB_OFFLINE="1")) == online
    assert folders_of(launch(*arguments)) == online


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
    assert fetched(launch("train", "--model", "owner/model", HF_TOKEN="made-up")) == {MODEL: WHOLE}


def test_a_revision_is_asked_for_and_kept_in_the_users_cache(launch, hub, tmp_path):
    hub.revisions ^= {"main", "v2"}
    words = ["train", "--model", "owner/model", "--revision"]
    assert "does not have that revision" in launch(*words, "v3", status=2).stderr
    online = folders_of(launch(*words, "v2"))
    assert str(tmp_path / "cache") in online[MODEL]
    assert folders_of(launch(*words, "v2", HF_HUB_OFFLINE="1")) == online
    assert "exactly one Hub name" in launch("train", "--model", ".", "--revision", "v2", status=2).stderr


def test_a_hub_that_is_down_is_not_taken_for_an_unknown_model(launch, hub):
    hub.down = True
    assert "could not be downloaded" in launch("train", "--model", "owner/model", status=2).stderr


def test_an_unsupported_family_is_refused_before_its_weights_are_downloaded(launch, hub):
    hub.models["owner/model"]["config.json"] = '{"model_type": "wavelet"}'
    done = launch("train", "--model", "owner/model", status=2)
    assert done.stderr.startswith("error: --model: owner/model/config.json")
    assert "wavelet" in done.stderr
    assert "model.safetensors" not in hub.downloads


def test_the_engine_replaces_the_command_and_so_gets_its_signals(launch, stand_in):
    stand_in("echo $PPID")
    assert int(launch("train").stdout) == os.getpid()


def test_the_engine_is_told_where_packages_are_without_any_being_imported(launch, tmp_path):
    (tmp_path / "site/libtpu").mkdir(parents=True)
    (tmp_path / "site/libtpu/__init__.py").write_text("raise SystemExit(9)")
    done = launch("devices", PYTHONPATH=f"{PACKAGE_PARENT}:{tmp_path / 'site'}")
    assert {str(tmp_path / "site"), sysconfig.get_path("purelib")} <= set(manifest_of(done)["package_folders"])


def test_plugins_are_looked_for_in_the_users_folders_and_then_in_pythons(launch, engine, tmp_path):
    for folder in ("mine", "pythöns"):
        (tmp_path / folder / "xla_plugins/xla_cpu_pjrt").mkdir(parents=True)
        (tmp_path / folder / "xla_plugins/xla_cpu_pjrt/xla_cpu_pjrt.so").touch()

    def report(**more):
        more |= {"PYTHONPATH": f"{PACKAGE_PARENT}:{tmp_path / 'pythöns'}", "TIGHTFIT_SYSTEM_ROOT": str(tmp_path)}
        return launch("devices", "--device", "xla-cpu", TIGHTFIT_ENGINE=str(engine), **more).stdout

    assert "pythöns/xla_plugins" in report()
    assert "mine/xla_plugins" in report(TIGHTFIT_PACKAGE_PATH=str(tmp_path / "mine"))


def test_the_command_adds_no_variable_of_its_own(launch, stand_in):
    stand_in("compgen -e TIGHTFIT_")
    assert launch("train", "--model", "owner/model").stdout == "TIGHTFIT_ENGINE\n"


def test_the_engine_does_without_the_threads_caches_of_freed_blocks(launch, stand_in):
    stand_in('echo "$GLIBC_TUNABLES"')
    assert "tcache_count=0" in launch("train").stdout
    assert launch("train", GLIBC_TUNABLES="glibc.malloc.check=0").stdout == "glibc.malloc.check=0\n"


def test_a_missing_engine_is_named(launch):
    assert "the engine is not at absent" in launch("train", status=1, TIGHTFIT_ENGINE="absent").stderr


def test_the_engine_is_told_how_long_the_command_took(launch):
    started = time.monotonic()
    spent = manifest_of(launch("train", "--model", "owner/model"))["seconds_spent"]
    assert 0 < spent < time.monotonic() - started


def test_the_questions_do_not_join_mpi(launch):
    """Joining would fail, since no launcher has started these two ranks."""
    done = launch("train", "--model", "owner/model", PMI_SIZE="2", TIGHTFIT_MPI="absent.so")
    assert fetched(done) == {MODEL: WHOLE}


def test_a_run_whose_folds_are_adapters_brings_their_base(launch, tmp_path):
    for fold in (1, 2):
        write_adapter(tmp_path / f"run/fold-{fold}/adapter", "owner/model")
    assert fetched(launch("predict", "--model", "run")) == {BASE: WHOLE}


def test_several_models_may_mix_hub_names_and_folders_each_with_its_own_base(launch, hub, tmp_path):
    hub.models["owner/base"] = hub.models["owner/other"] = hub.models["owner/model"]
    write_adapter(tmp_path / "run/fold-0/adapter", "owner/base")
    done = launch("predict", "--model", "run", "owner/model", "--data", "a.csv", "--model=owner/other")
    assert fetched(done) == {MODEL: WHOLE, ("--model", "owner/other"): WHOLE, ("--base-model", "owner/base"): WHOLE}


def test_hub_names_in_a_config_are_downloaded_unless_a_flag_replaces_them(launch, tmp_path):
    config = {"model": "owner/model", "tokenizer": "owner/model", "random-init": True}
    (tmp_path / "own.json").write_text(json.dumps(config))
    expected = {MODEL: set(SMALL_FILES), ("--tokenizer", "owner/model"): set(SMALL_FILES)}
    assert fetched(launch("train", "--config=own.json")) == expected
    (tmp_path / "own.json").write_text(json.dumps({"model": "owner/unknown", "base_model": "owner/unknown"}))
    assert not fetched(launch("train", "--config", "own.json", "--model", "."))


def test_a_name_that_the_merge_drops_from_a_config_is_not_downloaded(launch, tmp_path):
    (tmp_path / "own.json").write_text(json.dumps({"model": ".", "tokenizer": "owner/model"}))
    assert not fetched(launch("pretrain", "--config", "own.json", "--train-tokenizer", "500"))


def test_a_configs_base_replaces_its_adapters(launch, tmp_path):
    write_adapter(tmp_path / "adapter", "owner/unknown")
    (tmp_path / "own.json").write_text(json.dumps({"model": "adapter", "base_model": "owner/model"}))
    assert fetched(launch("train", "--config", "own.json")) == {BASE: WHOLE}


@pytest.mark.parametrize("text", ["{", "[]", '{"model": 3}'])
def test_a_faulty_config_is_left_for_the_engine(launch, tmp_path, text):
    (tmp_path / "own.json").write_text(text)
    done = launch("train", "--config", "own.json")
    assert done.stdout.splitlines()[1:] == ["train", "--config", "own.json"]
    assert manifest_of(done)["failure"] is None


def test_a_config_from_a_pipe_is_read_once_and_its_tables_are_converted(cli, command):
    table = saved(cli.folder / "données.parquet", FORMATS["t.parquet"](reviews(40)))
    config = {"model": str(cli.model), "train": str(table), "text": "text", "label": "liked", "max_steps": 2}
    done = command("plan", "--config", "/dev/stdin", "--json", input=json.dumps(config, ensure_ascii=False))
    assert json.loads(done.stdout)["steps"] == 2
    refusal = command("plan", "--config", "/dev/stdin", input='{"bach_size": 4}', status=2).stderr
    assert refusal.startswith('error: /dev/stdin: "bach_size" is not an option')


def test_a_path_need_not_be_utf_8(cli, command):
    table = saved(cli.folder / os.fsdecode(b"caf\xe9.xlsx"), FORMATS["t.xlsx"](reviews(40)))
    assert (
        json.loads(command("plan", *cli.train_words(train=table, max_steps=2, json=True, quiet=True)[1:]).stdout)[
            "steps"
        ]
        == 2
    )
    assert "there is no folder" in command("plan", "--model", os.fsdecode(b"caf\xe9"), status=2).stderr


@pytest.mark.filterwarnings("ignore::tightfit.RunWarning")
def test_the_resources_and_folder_of_a_config_hold_for_the_runs_predictions(api, tmp_path):
    config = saved(
        tmp_path / "own.json", json.dumps({"out": str(tmp_path / "named"), "device": "tpu", "memory": "2GiB"})
    )
    expected = {"model": [tmp_path / "named"], "device": "cpu", "memory": "2GiB", "precision": "f32", "threads": "1"}
    assert api.train(config=config, out=None, device="cpu")._model.options == expected
