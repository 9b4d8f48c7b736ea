"""The TPU compiler's estimate of an epoch, beside that of a plain JAX step. Neither is a timing."""

import json
import os
import subprocess
import sys
from typing import Any

from bench.options import Options
from bench.speed import speed_table
from bench.workloads import BATCH_SIZE, LABEL, MAX_LENGTH, SPEED, TEXT, TPU_ROWS
from tools.plugins import JAX, LIBTPU
from tools.shell import TaskError, announce


def compare_cycles(options: Options) -> str:
    # Only here, since the Hub's client would add to the peak of every process that the other benchmarks start.
    from tightfit.command import hub

    LIBTPU.provide()
    JAX.provide()
    rows = options.rows or TPU_ROWS
    table, source = speed_table(options, rows)
    model = hub.fetch_small_files(SPEED["large"].model, None)
    data = ["--train", table, "--rows", rows, "--text", TEXT, "--label", LABEL, "--max-length", MAX_LENGTH]
    loop = ["--batch-size", BATCH_SIZE, "--valid-fraction", 0, "--epochs", 1]
    announce("cycles: tightfit")
    plan = _with_libtpu("tightfit", "plan", "--model", model, *data, *loop, "--device", "tpu:v5e-1", "--json")
    announce("cycles: JAX")
    baseline = _with_libtpu("bench.jax_step", model)
    if not all(baseline.values()):
        raise TaskError("the compiler's text of the JAX step holds no estimates.")
    ours = plan["estimated_cycles"] / plan["steps"]
    return (
        f"cycles: {rows:,} rows of {source} on v5e-1, estimated for a mean step: tightfit {ours / 1e6:.1f} M; "
        f"JAX on padded rows {baseline['dropout'] / 1e6:.1f} M ({baseline['dropout'] / ours:.2f} times), "
        f"and without dropout {baseline['plain'] / 1e6:.1f} M ({baseline['plain'] / ours:.2f} times)"
    )


def _with_libtpu(module: str, *arguments: object) -> Any:
    """Away from Google Cloud, libtpu must neither look for a metadata server nor be able to reach one."""
    library = str(LIBTPU.folder / "libtpu/libtpu.so")
    variables = {
        "TPU_SKIP_MDS_QUERY": "1",
        "ALLOW_MULTIPLE_LIBTPU_LOAD": "true",
        "TIGHTFIT_PJRT_TPU": library,
        "TPU_LIBRARY_PATH": library,
        "JAX_PLATFORMS": "cpu",
        "PYTHONPATH": os.pathsep.join([os.environ.get("PYTHONPATH", ""), str(JAX.folder)]),
    }
    command = ["unshare", "-rn", sys.executable, "-m", module, *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.PIPE, env=os.environ | variables, check=False)
    if done.returncode != 0:
        raise TaskError(f"{module} ended with status {done.returncode}.")
    return json.loads(done.stdout)
