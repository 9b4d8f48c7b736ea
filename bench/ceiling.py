"""The rate of oneDNN alone on one block's matmuls, in the peer's precision."""

import json
import os
import subprocess
from pathlib import Path

from bench.measure import peers_precision
from bench.options import Options
from tools.shell import TaskError


def gemm_ceiling(weights: list[list[int]], tokens: int, frozen: bool, options: Options) -> float:
    """In FLOP/s, for weights of these shapes and so many tokens a step. A frozen weight has no gradient to compute."""
    program = Path(os.environ["TIGHTFIT_ENGINE"]).with_name("tightfit-gemm-ceiling")
    sizes = [str(size) for shape in weights for size in shape]
    command = [str(program), peers_precision(options), "frozen" if frozen else "trained", str(tokens), *sizes]
    threads = {"OMP_NUM_THREADS": str(options.threads)} if options.threads else {}
    done = subprocess.run(command, stdout=subprocess.PIPE, env=os.environ | threads, check=False)
    if done.returncode != 0:
        raise TaskError(f"{program.name} ended with status {done.returncode}.")
    report = json.loads(done.stdout)
    return float(report["flops"] / report["seconds"])
