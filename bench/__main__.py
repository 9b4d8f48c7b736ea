import sys

from bench.budgets import compare_budgets
from bench.defaults import compare_defaults
from bench.folds import cross_validate
from bench.full_size import run_part
from bench.gradients import compare_gradients
from bench.measure import describe_machine
from bench.options import parse_options
from bench.prediction import compare_prediction
from bench.pretraining import pretrain_and_score
from bench.quality import score
from bench.ranks import compare_ranks
from bench.speed import METHOD, compare
from bench.start_up import time_start
from bench.streamed import stream
from bench.tables import read_at_two_sizes
from bench.tpu_cycles import compare_cycles
from tools.shell import TaskError


def main() -> int:
    options = parse_options(sys.argv[1:])
    report = [describe_machine(options)]
    if options.rows:
        report.append(f"--rows {options.rows} replaces the workloads' sizes, so this is a check and no measurement.")
    all_well, compared = True, False
    # The defaults are judged on all their jobs together.
    for name in options.names[:1] if options.defaults else options.names:
        # A workload that fails, as the peer may on a small machine, does not cost the others' results.
        try:
            if options.budgets:
                text, well = compare_budgets(options)
            elif options.defaults:
                text, well = compare_defaults(options)
            elif options.predict:
                text, well = compare_prediction(name, options), True
            elif options.gradients:
                text, well = compare_gradients(name, options)
            elif options.streamed:
                text, well = stream(options)
            elif options.folds:
                text, well = cross_validate(options)
            elif options.ranks:
                text, well = compare_ranks(name, options), True
            elif options.tpu_cycles:
                text, well = compare_cycles(options), True
            elif options.full_size:
                text, well = run_part(name, options)
            elif options.tables:
                text, well = read_at_two_sizes(name, options)
            elif options.start_up:
                text, well = time_start(name)
            elif options.pretraining:
                text, well = pretrain_and_score(options)
            elif options.quality:
                text, well = score(name, options)
            else:
                text, well, compared = compare(name, options), True, True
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
