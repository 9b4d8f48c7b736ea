"""The command line of `./run`."""

import argparse
import os
import sys
from typing import NoReturn

from bench.options import parse_options
from tools.checks import test_layers, test_parts
from tools.demo import demo, explain_command
from tools.engine import build, build_command, engine_path
from tools.environments import GPU, TEST
from tools.flags_page import write_flags_page
from tools.fuzz import PARSERS, fuzz
from tools.keywords import write_keywords
from tools.kit import kit
from tools.linters import format_code
from tools.manual import docs
from tools.package import package
from tools.plugins import CUDA, ONNX, OPENVINO, XLA_CPU
from tools.shell import ROOT, TaskError
from tools.suites import PARTS


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="./run", description="Each task first installs what it needs, in .tools/.")
    tasks = parser.add_subparsers(dest="task", required=True, metavar="TASK")
    tasks.add_parser("demo", help="fine-tune a small model on the example table")
    tasks.add_parser("build", help="build the engine and build/release/bin/tightfit")
    tests = tasks.add_parser(
        "test",
        help="run the linters and the tests",
        epilog="parts:\n" + "\n".join(f"  {name:18}{part.summary}" for name, part in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    tests.add_argument("layers", nargs="*", metavar="LAYER", help="run only the tests in this folder of tests/")
    tests.add_argument("--full", nargs="*", metavar="PART", help="run these parts of the whole suite [all]")
    fuzzing = tasks.add_parser("fuzz", help="fuzz the parsers under the sanitizers")
    fuzzing.add_argument("parsers", nargs="*", metavar="PARSER", help=f"of {', '.join(PARSERS)} [all]")
    fuzzing.add_argument("--seconds", type=int, default=600, help="for each parser [600]")
    tasks.add_parser("format", help="lay out the C++ and Python code")
    tasks.add_parser("keywords", help="write the Python signatures and the page of flags from the engine's options")
    manual = tasks.add_parser("docs", help="build the manual as a searchable site, in build/site")
    manual.add_argument("--serve", action="store_true", help="then serve it to this machine's browser")
    manual.add_argument(
        "--picture", action="store_true", help="first train five small folds, and renew docs/report.png"
    )
    tasks.add_parser("package", help="build an sdist and a wheel in dist/")
    tasks.add_parser("kit", help="pack the trial kit for a real TPU or GPU in dist/")
    tasks.add_parser("bench", help="measure speed, memory and quality; see `./run bench --help`", add_help=False)
    options, rest = parser.parse_known_args(arguments)
    if rest and options.task != "bench":
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if options.task == "test" and options.layers and options.full is not None:
        tests.error("--full takes the names of parts after it, and no LAYER")

    try:
        match options.task:
            case "demo":
                demo()
            case "build":
                explain_command(build_command())
            case "test" if options.layers:
                test_layers(options.layers)
            case "test":
                test_parts(["quick"] if options.full is None else options.full)
            case "fuzz":
                fuzz(options.parsers, max(options.seconds, 1))
            case "format":
                format_code()
            case "keywords":
                write_keywords()
                write_flags_page(engine_path("release"))
            case "docs":
                docs(options.serve, options.picture)
            case "package":
                package()
            case "kit":
                kit()
            case "bench":
                _bench(rest)
    except TaskError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _bench(arguments: list[str]) -> NoReturn:
    # Answers --help or a typo before anything is installed.
    options = parse_options(arguments)
    TEST.provide()
    build("release", "tightfit-engine", "tightfit-gemm-ceiling", "tightfit-probe")
    if options.on_gpu:
        CUDA.provide()
        GPU.provide()
        # The peer drives one GPU.
        os.environ.setdefault("CUDA_VISIBLE_DEVICES", "0")
    python = TEST.program("python")
    variables = {
        "TIGHTFIT_ENGINE": str(engine_path("release")),
        "PYTHONPATH": f"{ROOT}:{ROOT / 'python'}:{XLA_CPU.folder}:{ONNX.folder}:{OPENVINO.folder}",
        "TIGHTFIT_PACKAGE_PATH": f"{os.environ.get('TIGHTFIT_PACKAGE_PATH', '')}:{CUDA.folder}",
        "PYTHONNOUSERSITE": "1",
    }
    os.execve(python, [str(python), "-m", "bench", *arguments], {**os.environ, **variables})
