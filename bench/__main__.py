import sys
from collections.abc import Callable

from bench.budgets import compare_budgets
from bench.defaults import compare_defaults
from bench.folds import cross_validate
from bench.four_bits import compare_four_bits
from bench.full_size import run_part
from bench.gains import compare_gains
from bench.gradients import compare_gradients
from bench.large_blend import time_blend
from bench.measure import describe_machine
from bench.options import Options, parse_options
from bench.prediction import compare_prediction
from bench.pretraining import pretrain_and_score
from bench.quality import score
from bench.ranks import compare_ranks
from bench.speed import METHOD, compare
from bench.start_up import time_start
from bench.streamed import stream
from bench.tables import read_at_two_sizes
from bench.tasks import compare_task
from bench.tpu_cycles import compare_cycles
from tools.shell import TaskError


def measure_one(name: str, options: Options) -> tuple[str, bool]:
    """Returns the name's part of the report, and whether it met its bounds."""
    by_mode: dict[str | None, Callable[[], tuple[str, bool]]] = {
        None: lambda: (compare(name, options), True),
        "quality": lambda: score(name, options),
        "defaults": lambda: compare_defaults(options),
        "tasks": lambda: compare_task(name, options),
        "gains": lambda: compare_gains(name, options),
        "blend": lambda: time_blend(options),
        "budgets": lambda: compare_budgets(options),
        "predict": lambda: (compare_prediction(name, options), True),
        "gradients": lambda: compare_gradients(name, options),
        "streamed": lambda: stream(options),
        "four-bits": lambda: compare_four_bits(options),
        "folds": lambda: cross_validate(options),
        "ranks": lambda: (compare_ranks(name, options), True),
        "tpu-cycles": lambda: (compare_cycles(options), True),
        "full-size": lambda: run_part(name, options),
        "pretraining": lambda: pretrain_and_score(options),
        "tables": lambda: read_at_two_sizes(name, options),
        "start-up": lambda: time_start(name),
    }
    return by_mode[options.mode]()


def main() -> int:
    options = parse_options(sys.argv[1:])
    report = [describe_machine(options)]
    if options.rows:
        report.append(f"--rows {options.rows} replaces the workloads' sizes, so this is a check and no measurement.")
    all_well, compared = True, False
    # The defaults are judged on all their jobs together.
    for name in options.names[:1] if options.mode == "defaults" else options.names:
        # A workload that fails, as the peer may on a small machine, does not cost the others' results.
        try:
            text, well = measure_one(name, options)
            compared |= options.mode is None
        except TaskError as error:
            text, well = f"{name}:\n{error}", False
        report.append(text)
        all_well &= well
    if compared:
        report.append(METHOD)
    print("", *report, sep="\n\n")
    return 0 if all_well else 1


try:
    sys.exit(main())
except KeyboardInterrupt:
    sys.exit(130)
