"""A run that is stopped, by whatever means, goes on to the same bytes."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time

import pytest

from cli_support import (
    column,
    files_in,
    losses_of,
    names_in,
    read_json,
    read_lines,
    read_table,
    results_in,
    reviews,
    started,
)
from tiny_models import make_tiny_model

# So short that each command takes one step.
ONE_STEP = "0.001s"


def history(run):
    return [
        [line.get(key) for key in ("fold", "step", "loss", "lr", "metrics")] for line in read_lines(run / "log.jsonl")
    ]


def assert_same_run(run, unbroken):
    assert results_in(run) == results_in(unbroken)
    assert history(run) == history(unbroken)
    # An event file is named for its time.
    names = [sorted(name.partition("tfevents")[0] for name in files_in(folder)) for folder in (run, unbroken)]
    assert names[0] == names[1]
    summary, expected = read_json(run / "summary.json"), read_json(unbroken / "summary.json")
    for key in ("metrics", "test_metrics", "steps", "tokens", "finished", "warnings"):
        assert summary.get(key) == expected.get(key)


@pytest.fixture
def unbroken(cli):
    def train(**options):
        cli.train(**options | {"out": cli.folder / "unbroken"})
        return cli.folder / "unbroken"

    return train


def take_steps(cli, count, **options):
    for _ in range(count):
        assert not json.loads(cli.train(resume=True, max_time=ONE_STEP, json=True, **options).stdout)["finished"]


@pytest.mark.parametrize(
    "options",
    [
        {"keep": "best", "metric": "loss", "lr": 3e-2},
        {"lora": 2, "precision": "bf16"},
        {"precision": "int16", "lora": 2},
        {"state": "bf16", "spill_dir": True},
        pytest.param(
            {"device": "xla-cpu:3", "layout": "fully-sharded", "precision": "f16"},
            marks=[pytest.mark.release_only, pytest.mark.slow],
        ),
    ],
    ids=lambda options: "-".join(options),
)
def test_stopping_after_every_step_changes_no_bit(cli, unbroken, disk, options):
    """That is in mid-epoch, at an epoch's end and between folds."""
    unseen = cli.write("unseen.csv", [{"text": "red blue xyz"}])
    options = (
        options | {"folds": 2, "epochs": 2, "test": unseen} | ({"spill_dir": disk} if "spill_dir" in options else {})
    )
    take_steps(cli, 7, **options)
    cli.train(resume=True, max_time=ONE_STEP, **options)
    assert_same_run(cli.out, unbroken(**options))


def test_twenty_kills_change_no_bit(cli, engine, unbroken):
    model = make_tiny_model(cli.folder / "wide", "bert", hidden_size=128, intermediate_size=256)
    options = {
        "model": model,
        "folds": 3,
        "epochs": 4,
        "batch_size": 4,
        "save_every": 3,
        "eval_every": 4,
        "keep": "best",
    }
    options |= {"test": cli.write("test.csv", reviews(200, seed=1)), "resume": True}
    draw = random.Random(7)

    writing = {
        "checkpoint": "checkpoint/*.checkpoint.{}.partial",
        "best weights": "checkpoint/*.weights.{}.partial",
        "export": "fold-*/.model.partial/*.{}.partial",
    }

    def logged():
        return (cli.out / "log.jsonl").read_text().count("\n") if (cli.out / "log.jsonl").exists() else 0

    kinds = []
    for _ in range(3):
        kinds += [*draw.sample(["checkpoint", "best weights", *["step or evaluation"] * 3], 5), "export"]
    kinds = ["step or evaluation", *kinds, "export"]
    killed = []
    for kind in kinds:
        lines = logged() + draw.randint(1, 4)
        with started(engine, *cli.train_words(**options), stderr=subprocess.DEVNULL) as process:
            # It runs in short slices and is looked at while it stands still, so a busy machine cannot hide a moment.
            while process.poll() is None:
                os.kill(process.pid, signal.SIGSTOP)
                if os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT).si_code != os.CLD_STOPPED:
                    continue
                if any(cli.out.glob(writing[kind].format(process.pid))) if kind in writing else logged() >= lines:
                    killed.append(kind)
                    break
                os.kill(process.pid, signal.SIGCONT)
                time.sleep(0.0002)
    assert killed == kinds
    cli.train(**options)
    assert_same_run(cli.out, unbroken(**options))


@pytest.mark.parametrize(
    ("sent", "statuses", "device"),
    [
        (signal.SIGINT, [130], "cpu"),
        (signal.SIGTERM, [143], "cpu"),
        (signal.SIGHUP, [129], "cpu"),
        pytest.param(signal.SIGTERM, [130, 143], "xla-cpu:2", marks=pytest.mark.slow),
    ],
)
def test_a_signal_saves_a_checkpoint(cli, engine, unbroken, sent, statuses, device):
    options = {"max_steps": 400, "eval_every": 50, "batch_size": 4, "device": device}
    # The tests themselves may run under nohup.
    with started("env", "--default-signal=HUP", engine, *cli.train_words(**options)) as process:
        next(line for line in process.stderr if line.startswith("training"))
        process.send_signal(sent)
        if sent == signal.SIGHUP:
            # The shell sends another.
            time.sleep(0.002)
            process.send_signal(sent)
        if device != "cpu":
            # A wrapper may pass on its own signal too.
            time.sleep(0.002)
            process.send_signal(signal.SIGINT)
        assert "A checkpoint is saved" in process.communicate(timeout=60)[1]
    assert process.returncode in statuses
    taken = len(losses_of(cli.out))
    assert f"after step {taken} of 400" in cli.train(resume=True, **options).stderr
    assert_same_run(cli.out, unbroken(**options))


def test_nohup_is_honoured(cli, engine):
    with started("nohup", engine, *cli.train_words(max_steps=200, batch_size=4)) as process:
        next(line for line in process.stderr if line.startswith("training"))
        process.send_signal(signal.SIGHUP)
        process.communicate(timeout=60)
    assert process.returncode == 0


def test_a_log_that_cannot_be_written_saves_a_checkpoint(cli, unbroken):
    # The checkpoint of an adapter is smaller than the log.
    options = {"max_steps": 400, "batch_size": 2, "lora": 1, "keep": "last", "eval_every": 400}
    limit = (50_000, 50_000)
    words = cli.train_words(**options)
    done = cli.tightfit(*words, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert "log.jsonl: cannot be written" in done.stderr
    assert "A checkpoint is saved" in done.stderr
    assert "resuming" in cli.train(resume=True, **options).stderr
    assert_same_run(cli.out, unbroken(**options))


def test_an_export_that_fails_saves_a_checkpoint(cli, unbroken):
    options = {"epochs": 3, "lora": 1, "export": "model", "lr": 3e-2, "metric": "loss"}
    expected = unbroken(**options)
    limit = ((expected / "model/model.safetensors").stat().st_size // 2,) * 2
    words = cli.train_words(**options)
    done = cli.tightfit(*words, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert "A checkpoint is saved" in done.stderr
    assert "after step 9 of 9" in cli.train(resume=True, **options).stderr
    assert_same_run(cli.out, expected)


def test_a_signal_while_predicting_loses_no_step(cli, engine, unbroken):
    options = {"epochs": 4, "lr": 3e-2, "metric": "loss", "test": cli.write("long.csv", reviews(20000))}
    with started(engine, *cli.train_words(**options)) as process:
        next(line for line in process.stderr if line.startswith("saved"))
        process.send_signal(signal.SIGTERM)
        assert "while predicting" in process.communicate(timeout=60)[1]
    assert "after step 12 of 12" in cli.train(resume=True, **options).stderr
    assert_same_run(cli.out, unbroken(**options))


def test_a_second_process_on_the_same_out_is_refused(cli, engine):
    with started(engine, *cli.train_words(max_steps=10**9)) as process:
        next(line for line in process.stderr if line.startswith("training"))
        for how in ("resume", "overwrite"):
            assert "another tightfit process" in cli.train(max_steps=10**9, status=2, **{how: True}).stderr
        assert process.poll() is None


def test_resume_works_the_first_time_and_on_a_finished_run(cli):
    first = cli.train(resume=True, json=True)
    before = files_in(cli.out)
    assert cli.train(resume=True, json=True).stdout == first.stdout
    assert files_in(cli.out) == before


@pytest.mark.release_only
def test_max_time_leaves_time_to_export_and_predict(cli):
    start = time.monotonic()
    summary = json.loads(
        cli.train(max_steps=10**8, max_time="0:00:03", test=cli.table, eval_every=10**8, json=True).stdout
    )
    assert not summary["finished"]
    assert summary["steps"] > 1
    assert time.monotonic() - start < 30
    written = column(read_table(cli.out / "test_predictions.csv"), "liked")
    assert column(cli.predict(), "liked") == pytest.approx(written, abs=1e-5)


def test_an_unfinished_fold_is_not_blended_with_a_finished_one(cli):
    take_steps(cli, 3, folds=2, test=cli.table)
    folds = read_json(cli.out / "summary.json")["folds"]
    assert [(fold["finished"], fold["blended"]) for fold in folds] == [(True, True), (False, False)]
    assert {row["fold"] for row in read_table(cli.out / "oof.csv")} == {"0"}
    assert not (cli.out / "fold-1").exists()


def test_a_run_goes_on_from_a_folder_that_is_only_read(cli, unbroken):
    options = {"folds": 2, "epochs": 2, "keep": "best", "test": cli.table}
    take_steps(cli, 7, **options)
    earlier = cli.out.rename(cli.folder / "input")
    before = files_in(earlier)
    assert "fold 1: after step 3" in cli.train(resume_from=earlier, **options).stderr
    assert files_in(earlier) == before
    assert_same_run(cli.out, unbroken(**options))
    assert "holds no run" in cli.train(resume_from=cli.folder, out=cli.folder / "x", status=2).stderr


def test_checkpoints_may_lie_elsewhere_and_be_moved(cli, unbroken):
    shared = cli.folder / "scratch"
    take_steps(cli, 1, epochs=2, checkpoint_dir=shared)
    take_steps(cli, 1, epochs=2, checkpoint_dir=shared, seed=1, out=cli.folder / "another")
    assert "checkpoint" not in names_in(cli.out)
    assert len(names_in(shared)) == 2
    take_steps(cli, 1, epochs=2)
    assert "after step 2" in cli.train(epochs=2, resume=True, checkpoint_dir=shared).stderr
    assert len(names_in(shared)) == 1
    assert_same_run(cli.out, unbroken(epochs=2))


def test_runs_that_had_the_same_out_keep_their_own_checkpoints(cli, unbroken):
    options = {"epochs": 2, "checkpoint_dir": cli.folder / "scratch"}
    take_steps(cli, 1, **options)
    earlier = cli.out.rename(cli.folder / "earlier")
    take_steps(cli, 2, seed=1, **options)
    cli.train(overwrite=True, seed=2, **options)
    assert len(names_in(cli.folder / "scratch")) == 1
    shutil.rmtree(cli.out)
    assert "after step 1 of" in cli.train(resume_from=earlier, **options).stderr
    assert_same_run(cli.out, unbroken(epochs=2))


def test_a_checkpoint_from_another_run_is_refused(cli):
    take_steps(cli, 1)
    take_steps(cli, 2, seed=1, out=cli.folder / "another")
    shutil.copy(cli.folder / "another/checkpoint/fold-0-step-2.checkpoint", cli.out / "checkpoint")
    assert "is from another run" in cli.train(resume=True, status=2).stderr


def test_a_run_that_replaces_its_source_can_be_resumed(cli, unbroken):
    cli.train()
    expected = unbroken(model=cli.out)
    cli.train(model=cli.out, overwrite=True, max_time=ONE_STEP)
    cli.train(model=cli.out, resume=True)
    assert results_in(cli.out) == results_in(expected)


def test_a_run_that_appears_while_another_starts_is_left_alone(cli, engine):
    os.mkfifo(cli.folder / "slow.csv")
    with started(engine, *cli.train_words(train=cli.folder / "slow.csv", folds=2, fold=1)) as process:
        with (cli.folder / "slow.csv").open("wb") as pipe:
            cli.train(folds=2, fold=0)
            before = files_in(cli.out)
            pipe.write(cli.table.read_bytes())
        assert "another tightfit process" in process.communicate(timeout=60)[1]
    assert files_in(cli.out) == before


def test_an_export_that_a_finished_run_lacks_is_pointed_out(cli):
    cli.train(export="none")
    assert "model is not there" in cli.train(resume=True).stderr


def test_no_checkpoint_keeps_an_earlier_one(cli):
    take_steps(cli, 1, epochs=2)
    take_steps(cli, 1, epochs=2, no_checkpoint=True)
    assert names_in(cli.out / "checkpoint") == ["fold-0-step-1.checkpoint"]


def test_no_checkpoint_leaves_none(cli):
    take_steps(cli, 1, no_checkpoint=True, eval_every=1)
    assert "checkpoint" not in names_in(cli.out)


def test_data_and_model_are_compared_by_content(cli, tiny_bert):
    take_steps(cli, 1)
    before = files_in(cli.out)
    rows = reviews(40)
    changes = [
        ({"lr": 0.002}, "--lr was 0.001, and is 0.002"),
        ({"batch_size": 4, "state": "bf16"}, '--batch-size was 16, and is 4; --state was "f32", and is "bf16"'),
        ({"train": cli.write("a.csv", [*rows[:-1], rows[-1] | {"text": "red"}])}, "the texts of --train"),
        (
            {"train": cli.write("b.csv", [rows[0] | {"liked": 1 - rows[0]["liked"]}, *rows[1:]])},
            "the labels or weights of --train",
        ),
        ({"train": cli.write("c.csv", rows[1:])}, "--train was 40 rows long, and is 39"),
        ({"test": cli.table}, "--test was not given"),
        ({"model": make_tiny_model(cli.folder / "other", "bert", seed=1)}, "the weights or config of --model"),
    ]
    for change, message in changes:
        assert message in cli.train(resume=True, status=2, **change).stderr
    assert files_in(cli.out) == before
    moved = {
        "train": cli.write("moved.tsv", rows, delimiter="\t"),
        "model": shutil.copytree(tiny_bert, cli.folder / "moved"),
    }
    assert "after step 1" in cli.train(resume=True, **moved).stderr


def flip_a_bit(file, at):
    content = bytearray(file.read_bytes())
    content[at] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize(
    "damage",
    [lambda file: flip_a_bit(file, 8), lambda file: flip_a_bit(file, 50000), lambda file: os.truncate(file, 10)],
    ids=["format", "weights", "cut"],
)
def test_a_damaged_checkpoint_gives_way_to_the_one_before(cli, unbroken, damage):
    take_steps(cli, 2)
    damage(cli.out / "checkpoint/fold-0-step-2.checkpoint")
    stderr = cli.train(resume=True).stderr
    assert "fold-0-step-2.checkpoint is damaged" in stderr
    assert "after step 1 of 3" in stderr
    assert_same_run(cli.out, unbroken())


def test_with_every_checkpoint_damaged_the_fold_starts_again_and_says_so(cli, unbroken):
    take_steps(cli, 1, eval_every=1)
    flip_a_bit(cli.out / "checkpoint/fold-0-step-1.weights", -1)
    assert "There is no earlier checkpoint" in cli.train(resume=True, eval_every=1).stderr
    assert_same_run(cli.out, unbroken(eval_every=1))


def test_a_write_that_fails_loses_no_checkpoint(cli, unbroken):
    take_steps(cli, 2, epochs=2, keep="last")
    before = files_in(cli.out / "checkpoint")
    limit = min(map(len, before.values())) // 2
    words = cli.train_words(epochs=2, keep="last", resume=True, save_every=1)
    done = cli.tightfit(*words, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert "--resume continues after step 2" in done.stderr
    assert files_in(cli.out / "checkpoint") == before
    cli.train(epochs=2, keep="last", resume=True)
    assert_same_run(cli.out, unbroken(epochs=2, keep="last"))


@pytest.mark.slow
def test_a_run_goes_on_under_other_devices_and_back_ends(cli, unbroken, disk):
    options = {"epochs": 2, "test": cli.table, "keep": "last"}
    places = [
        {},
        {"device": "xla-cpu:3", "layout": "fully-sharded"},
        {"spill_dir": disk},
        {"device": "xla-cpu:2", "layout": "sharded-optimizer"},
    ]
    for place in places:
        take_steps(cli, 1, **options, **place)
    cli.train(resume=True, **options)
    expected = unbroken(**options)
    assert losses_of(cli.out) == pytest.approx(losses_of(expected), rel=1e-5)
    predictions = [column(read_table(run / "test_predictions.csv"), "liked") for run in (cli.out, expected)]
    assert predictions[0] == pytest.approx(predictions[1], abs=1e-5)


@pytest.mark.release_only
def test_the_recorded_plan_is_kept_while_it_fits(cli):
    model = make_tiny_model(cli.folder / "wide", "bert", hidden_size=256, intermediate_size=8192)
    table = cli.write("long.csv", [row | {"text": row["text"] * 8} for row in reviews(96)])
    options = {"model": model, "train": table, "batch_size": 32, "valid_fraction": 0, "epochs": 2, "export": "none"}
    least = json.loads(cli.tightfit("plan", *cli.train_words(json=True, **options)[1:]).stdout)["minimum_host_bytes"]

    def schedule_under(**budget):
        take_steps(cli, 1, **options, **budget)
        return read_json(cli.out / "plan.json")["schedule"]

    ample = schedule_under()
    tight = schedule_under(memory=least)
    assert tight != ample
    assert schedule_under() == tight


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resume": True, "overwrite": True}, "Pass one of them"),
        ({"no_checkpoint": True, "save_every": 2}, "contradict"),
        *(({"max_time": text}, "is not a length of time") for text in ("soon", "0", "1:30", "8h30", "inf")),
    ],
)
def test_flags_that_make_no_sense_are_refused(cli, options, message):
    assert message in cli.refusal(**options)


def test_another_spelling_of_the_checkpoints_folder_loses_none(cli):
    cli.train(checkpoint_dir=cli.folder / "saved", max_time="0.001s")
    said = cli.train(checkpoint_dir=cli.folder / "new/../saved", resume=True).stderr
    assert "after step 1 of" in said
