"""The memory promise: what is planned before step 1 is kept. Peaks are measured from outside."""

import json
import random
import re
import resource
import subprocess
from pathlib import Path

import pytest

from cli_support import (
    column,
    flags,
    losses_of,
    names_in,
    read_json,
    read_table,
    results_in,
    reviews,
    run_measured,
    steps_of,
)
from tiny_models import WORDS, make_tiny_model

MIB = 2**20
SWEEP = [
    pytest.param(seed, precision, marks=[pytest.mark.slow] if seed >= 6 else [])
    for seed in range(30)
    for precision in [["f32"], ["f32", "int16"], ["bf16"]][seed % 3]
]


@pytest.fixture
def measured(engine):
    """Runs a command, and gives its JSON and its peak."""

    def run(*words):
        done, usage = run_measured([engine, *words, "--json"])
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout), usage.peak_bytes

    return run


@pytest.fixture(scope="module")
def medium(tmp_path_factory):
    """Large enough for its state to matter beside the program."""
    sizes = {"hidden_size": 384, "intermediate_size": 1536, "num_hidden_layers": 8}
    return make_tiny_model(tmp_path_factory.mktemp("medium"), "bert", **sizes)


def plan_of(cli, status=0, **options):
    done = cli.tightfit("plan", *cli.train_words(json=True, **options)[1:], status=status)
    return json.loads(done.stdout)


def texts(draw, count, longest, shortest=1):
    return [
        {"text": " ".join(draw.choices(WORDS, k=draw.randint(shortest, longest))), "liked": n % 2} for n in range(count)
    ]


@pytest.mark.release_only
@pytest.mark.parametrize(("seed", "precision"), SWEEP)
def test_the_peak_is_within_the_plan_and_the_plan_within_the_budget(cli, measured, disk, seed, precision):
    draw = random.Random(seed)
    hidden, length = draw.choice([64, 256, 512, 768]), draw.choice([16, 64, 200, 500])
    sizes = {"hidden_size": hidden, "intermediate_size": draw.choice([2, 4]) * hidden, "max_position_embeddings": 514}
    family = draw.choice(["bert", "roberta", "xlm-roberta", "llama", "qwen3"])
    model = make_tiny_model(
        cli.folder / "model", family, num_hidden_layers=draw.randint(1, 2560 // max(hidden, 256)), **sizes
    )
    batch_size = draw.choice([1, 4, 16, 3000 // length])
    resources = {"threads": draw.choice([1, 2, 5, 16]), "precision": precision}
    table = cli.write("texts.csv", texts(draw, max(20, 2 * batch_size), length))
    options = flags(
        model=model,
        train=table,
        text="text",
        label="liked",
        max_steps=2,
        out=cli.out,
        **resources,
        batch_size=batch_size,
        state=draw.choice(["f32", "bf16"]),
        freeze=draw.choice([None, None, 0, 1]),
        spill_dir=draw.choice([None, disk]),
        lora=draw.choice([None, None, 8]),
    )
    roomy, _ = measured("plan", *options)
    least, most = roomy["minimum_host_bytes"], roomy["host_bytes"]
    memory = [least, draw.randint(least, most), most][seed // 2 % 3]

    summary, peak = measured("train", *options, "--memory", memory)
    assert peak <= summary["planned_host_bytes"] <= memory
    assert summary["planned_host_bytes"] == measured("plan", *options, "--memory", memory)[0]["host_bytes"]
    summary, peak = measured("evaluate", *flags(model=cli.out, data=table, memory=memory + 32 * MIB, **resources))
    assert peak <= summary["planned_host_bytes"] <= memory + 32 * MIB


@pytest.mark.release_only
@pytest.mark.parametrize("options", [{"mask_rate": 0.9}, {"train_tokenizer": 2000, "optimizer": "lamb"}])
def test_pre_training_is_within_the_plan(cli, measured, options):
    model = make_tiny_model(cli.folder / "model", "roberta", hidden_size=128, vocab_size=60_000)
    genome = cli.folder / "genome.fa"
    genome.write_text(">chr1\n" + "".join(random.Random(0).choices("ACGT", k=6_000_000)))
    words = flags(model=model, random_init=True, train=genome, valid_fraction=1e-4, max_steps=2, out=cli.out, **options)
    least = measured("plan", "--pretrain", *words)[0]["minimum_host_bytes"]
    summary, peak = measured("pretrain", *words, "--memory", least)
    assert peak <= summary["planned_host_bytes"] <= least


@pytest.mark.release_only
@pytest.mark.slow
@pytest.mark.parametrize(("family", "precision"), [("llama", "int16"), ("llama", "bf16"), ("gpt2", "f32")])
def test_four_bit_weights_are_within_the_plan_and_give_the_same_run_when_streamed(cli, measured, family, precision):
    sizes = {"hidden_size": 1024, "intermediate_size": 4096, "num_hidden_layers": 20, "initializer_range": 0.02}
    sizes |= {"n_inner": 4096} if family == "gpt2" else {}
    model = make_tiny_model(cli.folder / "model", family, **sizes)
    options = {"model": model, "lora": 2, "quantize": "nf4", "precision": precision, "overwrite": True}
    options |= {"batch_size": 2, "max_steps": 2, "warmup": 0, "valid_fraction": 0}
    losses = []
    for memory in (None, plan_of(cli, **options)["minimum_host_bytes"]):
        summary, peak = measured(*cli.train_words(**options, memory=memory))
        assert peak <= summary["planned_host_bytes"]
        losses.append(losses_of(cli.out))
    assert "from their files" in read_json(cli.out / "plan.json")["schedule"]
    assert losses[0] == pytest.approx(losses[1], abs=1e-2 if precision == "bf16" else 1e-4)


@pytest.mark.release_only
def test_bf16_matmuls_of_odd_widths_are_within_the_plan(cli, measured):
    model = make_tiny_model(cli.folder / "model", "bert", hidden_size=1028, num_hidden_layers=1)
    table = cli.write("texts.csv", texts(random.Random(0), 40, 62))
    options = {"batch_size": 36, "max_steps": 1, "pooling": "mean", "precision": "bf16"}
    summary, peak = measured(*cli.train_words(model=model, train=table, **options))
    assert peak <= summary["planned_host_bytes"]


@pytest.mark.release_only
@pytest.mark.parametrize("oddity", ["many classes", "a huge cell in another column", "long texts"])
def test_odd_tables_are_within_the_plan(cli, measured, oddity):
    rows = reviews(40)
    if oddity == "many classes":
        rows = [{"text": "good", "liked": f"c{number // 2}"} for number in range(14_000)]
    elif oddity == "long texts":
        rows[3]["text"] = rows[4]["text"] = "the film was good. " * 200_000
    else:
        rows[3]["mood"] = "x" * 60 * MIB
    table = cli.write("odd.csv", rows)
    options = {"train": table, "valid": cli.write("valid.csv", rows[:2000]), "max_steps": 1}
    for words in (cli.train_words(**options), ["evaluate", *flags(model=cli.out, data=cli.folder / "valid.csv")]):
        summary, peak = measured(*words)
        assert peak <= summary["planned_host_bytes"]


@pytest.mark.release_only
@pytest.mark.slow
@pytest.mark.usefixtures("optimizing_xla")
def test_xla_and_its_compiler_are_within_the_plan(cli, measured, medium, monkeypatch):
    monkeypatch.setenv("TIGHTFIT_CACHE", "off")
    summary, peak = measured(*cli.train_words(model=medium, device="xla-cpu:2", state="bf16", freeze=2, max_steps=2))
    assert peak <= summary["planned_host_bytes"]


@pytest.mark.release_only
def test_a_loose_budget_a_tight_one_and_a_disk_give_the_same_run(cli, medium, disk):
    options = {"model": medium, "train": cli.write("texts.csv", texts(random.Random(0), 20, 40)), "max_steps": 3}
    least = plan_of(cli, **options)["minimum_host_bytes"]
    runs = []
    for limit in ({}, {"memory": least}, {"spill_dir": disk}):
        cli.train(overwrite=True, **(options | limit), lr=1e-4)
        predictions = column(read_table(cli.out / "valid_predictions.csv"), "liked")
        runs.append((read_json(cli.out / "plan.json")["schedule"], losses_of(cli.out) + predictions))
    assert len({schedule for schedule, _ in runs}) == 3
    for _, numbers in runs[1:]:
        assert numbers == pytest.approx(runs[0][1], abs=1e-4)
    assert names_in(disk) == []


def test_a_refusal_is_itemised_and_each_of_its_options_fits(cli, medium, disk):
    plan = plan_of(cli, model=medium)
    assert plan["host_bytes"] == sum(item["bytes"] for item in plan["items"])
    memory = plan["minimum_host_bytes"] - 1
    stderr = cli.train(status=3, model=medium, memory=memory).stderr
    assert not cli.out.exists()
    assert "AdamW moments" in stderr

    offers = re.findall(r"^ +(--\S+) (\w+) \(", stderr.partition("It would fit with:")[2], re.MULTILINE)
    assert [flag for flag, _ in offers] == ["--spill-dir", "--state", "--batch-size", "--lora", "--freeze"]
    for flag, value in offers:
        assert plan_of(cli, model=medium, memory=memory, **{flag[2:]: disk if value == "DIR" else value})["fits"]
    assert plan_of(cli, model=medium, memory=re.search(r"runs with --memory (\w+)", stderr)[1])["fits"]
    assert not plan_of(cli, status=3, model=medium, memory=memory)["fits"]


@pytest.mark.slow
def test_a_device_that_is_too_small_is_told_what_each_option_needs_and_frozen_weights_stream_to_it(cli, medium):
    options = {"model": medium, "device": "xla-cpu", "device_memory": "56MiB", "max_steps": 2}
    stderr = cli.train(status=3, **options).stderr
    assert re.search(r"--state bf16 \(about \d+ MiB\)", stderr)
    assert re.search(r"It would fit with:.*--freeze \d \(about", stderr, re.DOTALL)

    cli.train(**options, freeze=8)
    assert "reads the frozen weights" in read_json(cli.out / "plan.json")["schedule"]
    streamed = losses_of(cli.out) + column(cli.predict(device="xla-cpu", device_memory="32MiB"), "liked")
    cli.train(model=medium, max_steps=2, freeze=8, overwrite=True)
    assert streamed == pytest.approx(losses_of(cli.out) + column(cli.predict(), "liked"), abs=1e-4)


def test_without_the_flag_the_budget_comes_from_the_container(cli, medium, tmp_path, monkeypatch):
    for name, content in {"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": f"{300 * MIB}\n"}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(content)
    monkeypatch.setenv("TIGHTFIT_SYSTEM_ROOT", str(tmp_path))
    assert "up to 192 MiB, of 300 MiB available" in cli.train(status=3, model=medium).stderr
    assert "more than the 300 MiB" in cli.refusal(memory="1GiB")
    assert plan_of(cli, model=medium, memory="1GiB")["fits"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"memory": "lots"}, '--memory: "lots" is not a size'),
        ({"memory": "6"}, "Give a unit"),
        ({"memory": "900000GiB"}, "is more than the"),
        ({"freeze": 3}, "more than the model's 2 layers"),
        ({"spill_dir": __file__}, "is a file"),
        ({"spill_dir": ".", "device": "xla-cpu"}, "is for the CPU"),
    ],
)
def test_bad_values_are_named(cli, options, message):
    assert message in cli.refusal(**options)


def test_a_spill_folder_in_memory_is_refused(cli):
    if " /dev/shm tmpfs " not in Path("/proc/mounts").read_text():
        pytest.skip("there is no tmpfs")
    assert "is kept in memory" in cli.refusal(spill_dir="/dev/shm/tightfit-spill")
    assert not Path("/dev/shm/tightfit-spill").exists()


@pytest.mark.parametrize("fault", ["full disk", "crash"])
def test_a_spilled_run_that_ends_badly_leaves_no_file_and_no_model(cli, engine, medium, disk, fault):
    command = [str(word) for word in (engine, *cli.train_words(model=medium, spill_dir=disk, max_steps=10**6))]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stderr if line.startswith("training"))
            if fault == "full disk":
                resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (MIB, MIB))
                assert "--spill-dir: the disk of" in process.communicate(timeout=120)[1]
                assert process.returncode == 1
        finally:
            process.kill()
    assert names_in(disk) == []
    assert names_in(cli.out) == ["config.json", "log.jsonl", "plan.json", "records", "tensorboard"]


def test_a_spill_folder_that_is_removed_costs_the_run_nothing(cli, engine, medium, disk):
    command = [str(word) for word in (engine, *cli.train_words(model=medium, spill_dir=disk / "own", max_steps=3))]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("training"))
        (disk / "own").rmdir()
        process.communicate(timeout=120)
    assert process.returncode == 0
    assert len(losses_of(cli.out)) == 3


@pytest.mark.release_only
@pytest.mark.slow
def test_memory_is_flat_over_steps(cli, medium):
    table = cli.write("words.csv", texts(random.Random(0), 200, 2))
    options = {"freeze": 7, "batch_size": 1, "max_steps": 2000, "valid_fraction": 0, "lr": 1e-5}
    cli.train(model=medium, train=table, **options)
    sizes = column(steps_of(cli.out), "host_bytes")
    assert sizes[1999] == pytest.approx(sizes[19], rel=0.01)


@pytest.mark.release_only
def test_evaluating_many_rows_costs_only_their_predictions(cli, measured):
    cli.train()
    peaks = {}
    for count in (1000, 100_000):
        summary, peaks[count] = measured("evaluate", "--model", cli.out, "--data", cli.write("big.csv", reviews(count)))
        assert peaks[count] <= summary["planned_host_bytes"]
    # A row's logit and target, and while the AUC is computed its score, truth and rank.
    assert peaks[100_000] - peaks[1000] < 100_000 * 40 + 0.05 * peaks[1000]


@pytest.mark.release_only
@pytest.mark.parametrize("device", ["cpu", pytest.param("xla-cpu:8", marks=pytest.mark.slow)])
@pytest.mark.usefixtures("optimizing_xla")
def test_ten_folds_neither_grow_nor_compile_again_and_each_stands_alone(cli, measured, monkeypatch, device):
    """Many thin layers, as in a real model, and rows of like lengths. Otherwise the peak of so few steps would follow
    from how the devices' calls happen to overlap, and from which fold has the fullest batch."""
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")  # as the `tightfit` command does
    model = make_tiny_model(cli.folder / "model", "bert", hidden_size=128, intermediate_size=512, num_hidden_layers=8)
    table = cli.write("texts.csv", texts(random.Random(0), 30, 30, shortest=24))
    options = {"model": model, "train": table, "test": table, "folds": 10, "device": device, "save_every": 2}
    options |= {"keep": "best", "eval_every": 2}
    # This fills the cache, so that the compiler's own peak hides nothing.
    cli.train(fold=3, out=cli.folder / "alone", **options)
    summary, peak = measured(*cli.train_words(**options))
    first, last = summary["folds"][0], summary["folds"][9]
    assert last["peak_host_bytes"] <= 1.02 * first["peak_host_bytes"]
    assert peak <= summary["planned_host_bytes"]
    assert first["compilations"] == summary["compilations"]
    assert results_in(cli.folder / "alone/fold-3") == results_in(cli.out / "fold-3")


@pytest.mark.release_only
@pytest.mark.parametrize("spills", [False, True])
def test_checkpoints_are_written_and_read_inside_the_plan(cli, measured, medium, disk, spills):
    options = {"model": medium, "eval_every": 1, "save_every": 1, "spill_dir": disk if spills else None}
    options["memory"] = plan_of(cli, **options)["minimum_host_bytes"]
    for limit in ("0.001s", None):
        summary, peak = measured(*cli.train_words(resume=True, max_time=limit, **options))
        assert peak <= summary["planned_host_bytes"]


def test_a_refusal_names_a_smaller_batch_that_fits(cli):
    table = cli.write("wide.csv", [{"text": f"day {row}", "y": f"c{row}"} for row in range(4000)])
    options = {"train": table, "label": "y", "task": "multiclass", "valid_fraction": 0, "max_steps": 1}
    said = cli.train(status=3, batch_size=4000, memory="180MiB", **options).stderr
    cli.train(batch_size=re.search(r"--batch-size (\d+)", said)[1], memory="180MiB", **options)
