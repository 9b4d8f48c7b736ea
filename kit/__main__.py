"""The command line of the trial kit."""

import argparse
import sys
import time
from pathlib import Path

from kit import choices, fast, processor, right
from kit.machine import describe_machine, open_device
from kit.processes import Failure, OutOfTime, Processes
from kit.report import Report
from kit.trial import Part, Trial

PARTS: dict[str, Part] = {**right.PARTS, **fast.PARTS, **choices.PARTS, **processor.PARTS}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 tightfit-kit",
        description="Check tightfit on this machine's TPU or GPU, time it beside PyTorch, and write one report.",
        epilog=f"The parts are {', '.join(PARTS)}. Together they may take up to two hours.",
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="a part, or all that start with right, fast or choices [all]")
    add("--device", default="auto", help="as tightfit takes it; xla-cpu tries the kit itself [the TPU or the GPUs]")
    add("--out", type=Path, default=Path("tightfit-trial"), help="the folder of report.md and the runs [%(default)s]")
    add("--minutes", type=float, default=7.5, help="when each part is cut off [%(default)s]")
    add("--small", action="store_true", help="shrink the timed models, to try the kit itself; xla-cpu implies it")
    options = parser.parse_args()
    for wanted in options.parts:
        if not any(_is_named(part, wanted) for part in PARTS):
            parser.error(f"{wanted} is not one of {', '.join(PARTS)}.")
    if not options.minutes > 0:
        parser.error("--minutes must be more than 0.")
    options.parts = [part for part in PARTS if any(_is_named(part, wanted) for wanted in options.parts or PARTS)]
    return options


def _is_named(part: str, wanted: str) -> bool:
    return wanted in (part, part.partition("-")[0])


def run_part(part: str, trial: Trial, report: Report) -> bool:
    """Says whether no check failed. Whatever goes wrong in one check, the others go on."""
    report.start(part)
    passed = True
    for name, check in PARTS[part](trial):
        started = time.monotonic()
        try:
            trial.processes.require_time()
            verdict, text = "ok", check()
        except OutOfTime:
            verdict, text = "NOT RUN", "the part ran out of time; run it again, or raise --minutes"
        except Failure as failure:
            verdict, text = "FAILED", str(failure)
        except Exception as error:
            verdict, text = "FAILED", f"the kit met {error!r}"
        passed &= verdict == "ok"
        line = f"{verdict:7} {name}: {text} [{time.monotonic() - started:.0f} s]".replace("\n", "\n          ")
        print(line, flush=True)
        report.add(part, line)
    return passed


def main() -> int:
    options = parse_options()
    out = options.out.resolve()
    try:
        report = Report(out)
        processes = Processes(out / "cache", seconds=60 * options.minutes)
        report.describe(describe_machine(processes))
        device = open_device("cpu" if options.parts == ["processor"] else options.device, processes)
    except OSError as error:
        print(
            f"error: --out: {out} cannot be written ({error.strerror}).\n       Name another folder.", file=sys.stderr
        )
        return 2
    except (Failure, OutOfTime) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    passed = True
    for part in options.parts:
        print(f"==> {part}", flush=True)
        processes = Processes(out / "cache", seconds=60 * options.minutes)
        trial = Trial(out / "runs", processes, device, small=options.small or device.name.startswith("xla-cpu"))
        passed &= run_part(part, trial, report)
    print(f"The report is {report.path}. Please paste it into a bug report, whatever it says.")
    return 0 if passed else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        print("\nStopped. The checks that finished are in report.md, in the folder of --out.", file=sys.stderr)
        sys.exit(130)
