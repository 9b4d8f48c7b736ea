"""The event files, as TensorBoard's own reader sees them."""

import signal
import subprocess
import time

import pytest

from cli_support import names_in, read_lines
from tools.plugins import TENSORBOARD


@pytest.fixture
def scalars_in(monkeypatch):
    monkeypatch.syspath_prepend(TENSORBOARD.folder)
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    def read(folder):
        # Purging would hide doubled steps.
        events = EventAccumulator(str(folder), purge_orphaned_data=False).Reload()
        assert events.file_version == 2
        return {tag: events.Scalars(tag) for tag in events.Tags()["scalars"]}

    return read


def assert_events_equal_log(scalars, run, fold):
    expected = {}
    for line in read_lines(run / "log.jsonl"):
        if line["fold"] != fold:
            continue
        if "metrics" in line:
            values = {f"valid/{name}": value for name, value in line["metrics"].items()}
        else:
            values = {f"train/{name}": line[name] for name in ("loss", "lr", "grad_norm")}
            values["memory/host_mib"] = line["host_bytes"] / 2**20
        for tag, value in values.items():
            expected.setdefault(tag, []).append((line["time"], line["step"], pytest.approx(value, rel=1e-6)))
    assert "valid/auc" in expected
    assert {
        tag: [(one.wall_time, one.step, one.value) for one in points] for tag, points in scalars.items()
    } == expected


def test_each_fold_has_the_figures_of_its_log(cli, scalars_in):
    cli.train(folds=2, max_steps=130, batch_size=2, eval_every=50)
    assert names_in(cli.out / "tensorboard") == ["fold-0", "fold-1"]
    for fold in (0, 1):
        assert_events_equal_log(scalars_in(cli.out / f"tensorboard/fold-{fold}"), cli.out, fold)


def test_events_appear_during_a_run_and_a_resumed_one_has_each_step_once(cli, engine, scalars_in):
    options = {"max_steps": 300, "batch_size": 2, "save_every": 20, "eval_every": 100}
    log, folder = cli.out / "log.jsonl", cli.out / "tensorboard/fold-0"
    with subprocess.Popen([engine, *map(str, cli.train_words(**options))], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and (not log.exists() or log.read_text().count("\n") < 25):
            time.sleep(0.001)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert len(scalars_in(folder)["train/loss"]) >= 24

    assert "resuming" in cli.train(**options, resume=True).stderr
    assert len(names_in(folder)) == 1
    scalars = scalars_in(folder)
    assert [one.step for one in scalars["train/loss"]] == list(range(1, 301))
    assert_events_equal_log(scalars, cli.out, 0)


def test_events_that_cannot_be_written_cost_only_a_warning(cli):
    cli.train(folds=2, fold=0)
    (cli.out / "tensorboard/fold-1").write_text("in the way")
    assert cli.train(folds=2, fold=1).stderr.count("TensorBoard's events stop here") == 1
    assert {"summary.json", "report.html", "fold-1"} <= set(names_in(cli.out))
