"""The engine as a notebook's child: it stays while it is of use, and never longer."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from unittest.mock import patch

import pytest

import tightfit
from api_support import children, has_ended, wait_until
from cli_support import read_json, results_in

pytestmark = pytest.mark.filterwarnings("ignore::tightfit.RunWarning")

TRAIN = """
import os, signal, sys, tightfit
signal.signal(signal.SIGINT, signal.default_int_handler)
options = dict(model=sys.argv[1], train=["good", "bad"] * 10, labels=[1, 0] * 10, out=sys.argv[2], threads=1)
"""
ENDLESS = (
    TRAIN + "tightfit.train(**options, max_steps=10**7, callback=lambda line: line['step'] == 3 and print(flush=True))"
)
TWENTY_RUNS = (
    TRAIN
    + """
import gc, json, pathlib, threading
def state():
    gc.collect()
    children = "".join(file.read_text() for file in pathlib.Path("/proc/self/task").glob("*/children"))
    pages = int(pathlib.Path("/proc/self/statm").read_text().split()[1])
    return [pages * 4096, len(os.listdir("/proc/self/fd")), len(children.split()), threading.active_count()]
states = []
for _ in range(21):
    tightfit.train(**options, overwrite=True).predict(["good"] * 100)
    states.append(state())
pathlib.Path("states.json").write_text(json.dumps(states))
"""
)


@pytest.fixture
def script(launcher_variables, cli):
    """Starts a Python program as the leader of its own group, as a kernel is."""
    processes = []

    def start(code):
        command = [sys.executable, "-c", code, cli.model, cli.out]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(command, env=launcher_variables, cwd=cli.folder, process_group=0, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def new_children():
    before = children()
    return lambda: children() - before


def test_interrupting_the_kernel_saves_a_checkpoint_and_ends_the_child(script, cli):
    kernel = script(ENDLESS)
    kernel.stdout.readline()
    (child,) = children(kernel.pid)
    os.killpg(kernel.pid, signal.SIGINT)
    assert "KeyboardInterrupt" in kernel.communicate(timeout=60)[1]
    assert has_ended(child)
    assert list((cli.out / "checkpoint").rglob("*.*"))


def test_an_interrupted_prediction_stops_at_once_and_leaves_no_file(script, cli):
    """Polars changes how a signal interrupts a read."""
    kernel = script(
        TRAIN + "import polars; tightfit.train(**options).predict(['good ' * 60] * 10**5, out='big.csv', quiet=True)"
    )
    wait_until(lambda: list(cli.folder.glob("big.csv*")))
    (child,) = children(kernel.pid)
    os.kill(child, signal.SIGSTOP)
    os.killpg(kernel.pid, signal.SIGINT)
    assert "KeyboardInterrupt" in kernel.communicate(timeout=60)[1]
    assert not list(cli.folder.glob("big.csv*"))


def test_the_child_saves_and_ends_when_the_kernel_dies(script, cli):
    kernel = script(ENDLESS)
    kernel.stdout.readline()
    (child,) = children(kernel.pid)
    kernel.kill()
    wait_until(lambda: has_ended(child))
    assert list((cli.out / "checkpoint").rglob("*.*"))


def test_a_loaded_model_ends_when_the_kernel_dies(script):
    kernel = script(TRAIN + "run = tightfit.train(**options); run.predict(['good']); print(flush=True); signal.pause()")
    kernel.stdout.readline()
    (child,) = children(kernel.pid)
    kernel.kill()
    wait_until(lambda: has_ended(child))


def test_an_exception_in_the_callback_stops_the_run_and_it_resumes_to_the_same_bytes(api, cli, new_children):
    def stop(line):
        raise ZeroDivisionError

    cli.train(epochs=100)
    with pytest.raises(ZeroDivisionError):
        api.train(epochs=100, callback=stop)
    assert not new_children()
    lines = []
    api.train(epochs=100, resume=True, callback=lines.append)
    assert not lines or lines[0]["step"] > 1
    assert results_in(api.out) == results_in(cli.out)


def test_a_child_that_the_system_kills_says_so_and_how_to_go_on(api, new_children):
    def kill(line):
        for child in new_children():
            os.kill(child, signal.SIGKILL)

    with pytest.raises(tightfit.Killed, match=r"(?s)memory runs out.*resume=True"):
        api.train(max_steps=10**7, callback=kill)
    assert not new_children()


@pytest.mark.parametrize("folds", [None, 2])
def test_a_model_is_loaded_once_until_it_is_closed(api, new_children, folds):
    run = api.train(folds=folds)
    assert not new_children()
    first = run.predict(api.rows)
    child = new_children()
    weights = {path: path.read_bytes() for path in api.out.rglob("*.safetensors")}
    for path, content in weights.items():
        # In place, since an open file outlives its name. The tables of embeddings are read for each batch.
        start = 8 + int.from_bytes(content[:8], "little")
        begin, end = json.loads(content[8:start])["bert.encoder.layer.0.output.dense.weight"]["data_offsets"]
        path.write_bytes(content[: start + begin] + bytes(end - begin) + content[start + end :])
    with pytest.raises(tightfit.InputError):
        run.predict([{"other": "column"}])
    assert run.predict(api.rows).equals(first)
    assert new_children() == child

    run.close()
    assert not new_children()
    with pytest.raises(tightfit.InputError, match="is damaged"):
        run.predict(api.rows)


def test_a_loaded_model_that_was_killed_is_loaded_again(api, new_children):
    run = api.train()
    first = run.predict(["good"])
    (child,) = new_children()
    os.kill(child, signal.SIGKILL)
    wait_until(lambda: has_ended(child))
    assert run.predict(["good"]).equals(first)


def test_an_idle_model_gives_up_its_device(api, tmp_path, new_children):
    api.train()
    one, other = (api.load(api.out, device="xla-cpu") for _ in range(2))
    one.predict(["good"])
    (first,) = new_children()
    other.predict(["good"])
    (second,) = new_children()
    assert first != second
    api.train(out=tmp_path / "next", callback=lambda _: has_ended(second) or pytest.fail("it holds the device"))


def test_a_few_models_on_the_cpu_stay_loaded_side_by_side(api, new_children):
    api.train()
    counts = []
    for _ in range(6):
        api.load(api.out).predict(["good"])
        counts.append(len(new_children()))
    assert counts == [1, 2, 3, 4, 4, 4]


def test_threads_may_share_a_run_and_its_child_outlives_them(api, new_children):
    run = api.train()
    results = {}
    threads = [threading.Thread(target=lambda n=n: results.update({n: run.predict(["good"] * n)})) for n in range(1, 5)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    child = new_children()
    assert {count: len(table) for count, table in results.items()} == {count: count for count in range(1, 5)}
    run.predict(["good"])
    assert new_children() == child


def test_a_fork_has_a_child_of_its_own(script):
    code = """
run = tightfit.train(**options)
first = run.predict(["good"])
if os.fork() == 0:
    sys.exit(not run.predict(["good"]).equals(first))
assert os.wait()[1] == 0 and run.predict(["good"]).equals(first)
"""
    kernel = script(TRAIN + code)
    errors = kernel.communicate(timeout=120)[1]
    assert kernel.returncode == 0, errors


def test_the_child_gets_the_token_that_only_a_colab_notebook_can_read(api, new_children, monkeypatch):
    monkeypatch.delenv("HF_TOKEN", raising=False)
    monkeypatch.setattr("huggingface_hub.get_token", lambda: "a-secret")
    tokens = []

    def look(_):
        (child,) = new_children()
        tokens.append(b"HF_TOKEN=a-secret" in Path(f"/proc/{child}/environ").read_bytes())
        raise InterruptedError

    for colab in ({}, {"google.colab": object()}):
        with patch.dict(sys.modules, colab), pytest.raises(InterruptedError):
            api.train(callback=look, max_steps=10**7, overwrite=True)
    assert tokens == [False, True]
    assert "HF_TOKEN" not in os.environ


@pytest.mark.release_only
@pytest.mark.slow
def test_twenty_runs_leave_the_process_as_it_was(script, cli):
    kernel = script(TWENTY_RUNS)
    errors = kernel.communicate(timeout=300)[1]
    assert kernel.returncode == 0, errors
    # The first call imports pyarrow and pandas.
    (memory, *handles), *_, (last_memory, *last_handles) = read_json(cli.folder / "states.json")
    assert last_handles == handles
    assert handles[1] == 0
    assert last_memory - memory < 2 * 2**20
