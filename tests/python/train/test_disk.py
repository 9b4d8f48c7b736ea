"""The disk that a run needs is stated, and checked before step 1."""

import json
import shlex
import shutil
import subprocess

import pytest

from cli_support import files_in, flags
from tiny_models import make_tiny_model

GB = 10**9


def places_of(cli, **options):
    plan = json.loads(cli.tightfit("plan", *cli.train_words(json=True, **options)[1:]).stdout)
    return {place["flag"]: place["bytes"] for place in plan["disk"]}


def bytes_in(folder):
    return sum(map(len, files_in(folder).values()))


def shaped(cli, family, **sizes):
    """Only a config and a tokenizer."""
    folder = make_tiny_model(cli.folder / "shape", family)
    (folder / "model.safetensors").unlink()
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | sizes))
    return folder


def test_the_plan_bounds_what_is_written_in_each_place(cli):
    model = make_tiny_model(cli.folder / "wide", "bert", hidden_size=256, intermediate_size=1024)
    options = {
        "model": model,
        "folds": 2,
        "keep": "best",
        "epochs": 3,
        "save_every": 1,
        "checkpoint_dir": cli.folder / "scratch",
    }
    places = places_of(cli, **options)
    for _ in range(4):
        cli.train(resume=True, max_time="0.001s", **options)
        assert bytes_in(cli.folder / "scratch") <= places["--checkpoint-dir"]
    assert bytes_in(cli.folder / "scratch") > 0.6 * places["--checkpoint-dir"]
    cli.train(resume=True, **options)
    assert 0.8 * places["--out"] < bytes_in(cli.out) <= places["--out"]


@pytest.mark.release_only
@pytest.mark.parametrize(
    ("family", "sizes", "options"),
    [
        ("xlm-roberta", (250002, 1024, 4096, 24, 16), {"folds": 5}),
        ("llama", (32000, 3200, 8640, 26, 32), {"export_dtype": "bf16"}),
    ],
)
def test_large_jobs_fit_an_out_of_20_gb(cli, disk, family, sizes, options):
    keys = ("vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads")
    heads = {"num_key_value_heads": 32, "head_dim": 100} if family == "llama" else {}
    options = options | {
        "model": shaped(cli, family, **dict(zip(keys, sizes, strict=True)), **heads),
        "spill_dir": disk,
    }
    assert places_of(cli, **options)["--out"] > 18 * GB
    assert 5 * GB < places_of(cli, checkpoint_dir=cli.folder / "scratch", **options)["--out"] < 12 * GB


@pytest.fixture
def on_small_disk(cli, engine):
    """Runs `train` with an --out on a disk of its own, which no other process sees."""
    mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size="$1" none "$2" && shift 2 && exec "$@"', "sh"]
    small = cli.folder / "small"
    small.mkdir()
    if not shutil.which("unshare") or subprocess.run([*mount, "1m", small, "true"], check=False).returncode != 0:
        pytest.skip("no disk can be mounted here")

    def run(size, command="train", **options):
        words = [command, *cli.train_words(out=small / "run")[1:], *flags(**options)]
        return subprocess.run(
            [*mount, *map(str, [size, small, engine, *words])], capture_output=True, text=True, check=False
        )

    return run


def test_too_little_disk_stops_train_before_step_1_and_plan_only_says_so(cli, on_small_disk):
    refused = on_small_disk("200k")
    assert refused.returncode == 3
    assert "--out: a checkpoint and the next" in refused.stderr
    assert "--checkpoint-dir" in refused.stderr
    assert "step 1" not in refused.stderr
    planned = on_small_disk("200k", "plan")
    assert planned.returncode == 0
    assert "too little" in planned.stdout


def test_a_replacement_needs_room_beside_the_earlier_run(cli, engine, on_small_disk):
    words = shlex.join(map(str, [engine, *cli.train_words(out=cli.folder / "small/run")]))
    script = f"mount -t tmpfs -o size={places_of(cli)['--out']} none small && {words} && {words} --overwrite"
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script], cwd=cli.folder, capture_output=True, text=True, check=False
    )
    assert done.returncode == 3
    assert "The earlier run takes another" in done.stderr


def test_the_disk_that_the_plan_states_is_enough(cli, on_small_disk):
    options = {"max_steps": 12, "save_every": 1, "eval_every": 1, "metric": "loss"}
    done = on_small_disk(places_of(cli, **options)["--out"], **options)
    assert done.returncode == 0, done.stderr
