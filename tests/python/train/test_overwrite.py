"""Under --overwrite, the earlier run stays whole until the new one has finished."""

import json
import os
import shutil
import signal
import subprocess
import time

import pytest

from cli_support import files_in, names_in, read_json, results_in, started

pytestmark = pytest.mark.filterwarnings("ignore::tightfit.RunWarning")

# So short that each command takes one step.
ONE_STEP = "0.001s"


def earlier_run_in(out):
    return {name: content for name, content in files_in(out).items() if not name.startswith("replacement/")}


def test_a_replacement_that_fails_leaves_the_run_as_it_was(cli):
    cli.train()
    before, predictions = files_in(cli.out), cli.predict()
    cli.train(overwrite=True, lr=1e30, status=1)
    assert earlier_run_in(cli.out) == before
    assert cli.predict() == predictions
    cli.train(overwrite=True, seed=1)
    assert "replacement" not in names_in(cli.out)
    assert cli.predict() != predictions


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_replacement_that_was_stopped_is_resumed(cli, elsewhere):
    options = {"seed": 1, "folds": 2, "checkpoint_dir": cli.folder / "scratch" if elsewhere else None}
    cli.train()
    before = files_in(cli.out)
    assert "still holds the earlier run" in cli.train(overwrite=True, max_time=ONE_STEP, **options).stderr
    assert earlier_run_in(cli.out) == before
    assert "nothing left to train" in cli.train(resume=True).stderr
    copy = cli.folder / "copy"
    assert "after step 1 of" in cli.train(resume_from=cli.out, out=copy, **options).stderr
    assert "after step 1 of" in cli.train(resume=True, **options).stderr
    cli.train(out=cli.folder / "unbroken", **options)
    assert results_in(cli.out) == results_in(copy) == results_in(cli.folder / "unbroken")
    assert names_in(cli.out) == names_in(cli.folder / "unbroken")
    assert not elsewhere or not names_in(cli.folder / "scratch")


def test_a_fold_stays_until_its_replacement_has_finished(cli):
    options = {"folds": 3, "test": cli.table}
    cli.train(fold=0, **options)
    cli.train(fold=1, **options)
    before = files_in(cli.out)
    cli.train(fold=1, overwrite=True, max_time=ONE_STEP, **options)
    assert earlier_run_in(cli.out) == before
    assert "unfinished replacement of fold 1" in cli.train(fold=0, overwrite=True, status=2, **options).stderr
    assert "--fold 1 --resume" in cli.train(resume=True, status=2, **options).stderr
    cli.train(fold=2, **options)
    results = {name: content for name, content in results_in(cli.out).items() if "replacement" not in name}
    assert "fold 1: after step 1 of" in cli.train(resume=True, **options).stderr
    assert results_in(cli.out) == results
    assert len(read_json(cli.out / "summary.json")["folds"]) == 3


def test_a_kill_while_the_files_move_loses_neither_run(cli, engine):
    cli.train(folds=2)
    old = cli.predict()
    cli.train(seed=1, folds=2, out=cli.folder / "unbroken")
    new = cli.predict(model=cli.folder / "unbroken")
    first = shutil.copytree(cli.out, cli.folder / "first")
    staged = cli.out / "replacement"
    moments = {
        "concluding": lambda: (staged / "oof.csv").exists(),
        "removing": lambda: not (cli.out / "summary.json").exists(),
        "moving": lambda: not (cli.out / "summary.json").exists() and not (staged / "oof.csv").exists(),
    }
    for name, has_come in moments.items():
        shutil.rmtree(cli.out)
        shutil.copytree(first, cli.out)
        with started(engine, *cli.train_words(overwrite=True, seed=1, folds=2), stderr=subprocess.DEVNULL) as process:
            # It runs in short slices and is looked at while it stands still.
            while True:
                os.kill(process.pid, signal.SIGSTOP)
                state = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
                if state.si_code != os.CLD_STOPPED or has_come():
                    break
                os.kill(process.pid, signal.SIGCONT)
                time.sleep(0.00005)
        assert cli.predict() in ([old, new] if name == "concluding" else [new]), name
        cli.train(resume=True, seed=1, folds=2)
        assert results_in(cli.out) == results_in(cli.folder / "unbroken"), name
        assert names_in(cli.out) == names_in(first), name


def test_a_move_that_was_cut_short_is_finished_by_the_next_reader(cli):
    cli.train(seed=1, out=cli.folder / "new")
    cli.train()
    staged = shutil.copytree(cli.folder / "new", cli.out / "replacement")
    names = [read_json(run / "records/tightfit-manifest.json")["files"] for run in (staged, cli.out)]
    marker = {"folds": [0], "whole": True, "incoming": names[0], "outgoing": names[1]}
    (staged / "tightfit-replaces.json").write_text(json.dumps(marker))
    (cli.out / "model/config.json").unlink()
    (staged / "model/model.safetensors").replace(cli.out / "model/model.safetensors")
    assert cli.predict() == cli.predict(model=cli.folder / "new")
    assert files_in(cli.out) == files_in(cli.folder / "new")


def test_a_file_that_comes_into_the_way_of_a_replacement_costs_neither(cli):
    options = {"seed": 1, "test": cli.table}
    cli.train()
    cli.train(overwrite=True, max_time=ONE_STEP, **options)
    mine = cli.out / "test_predictions.csv"
    mine.write_text("mine")
    assert "is in the way" in cli.train(resume=True, status=2, **options).stderr
    assert mine.read_text() == "mine"
    mine.unlink()
    assert "after step 1 of" in cli.train(resume=True, **options).stderr


def test_python_gives_the_unfinished_replacement_and_not_the_earlier_run(api):
    api.train()
    run = api.train(overwrite=True, seed=1, max_time=ONE_STEP)
    assert (run.path, run.finished, run.config["seed"]) == (api.out / "replacement", False, 1)
    assert api.train(resume=True, seed=1).path == api.out
