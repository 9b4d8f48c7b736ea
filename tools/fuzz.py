"""Coverage-guided fuzzing of the parsers, under ASan and UBSan."""

import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tools.engine import build, build_folder, engine_path
from tools.environments import FUZZ, TEST
from tools.shell import CORES, ROOT, TaskError, announce, call

PARSERS = [
    "tables",
    "lists",
    "npy",
    "safetensors",
    "pickle",
    "configs",
    "adapters",
    "sentence-modules",
    "tokenizers",
    "tokenizer-exports",
    "checkpoints",
]
FOLDER = build_folder("fuzz")
FOUND = ROOT / "tests/fuzz/found"
# The sanitizers take about ten times the time, and their own share of the memory.
LIMITS = ["-timeout=20", "-rss_limit_mb=2048", "-malloc_limit_mb=256", "-max_len=32768"]


def fuzz(parsers: list[str], seconds: int) -> None:
    if unknown := sorted(set(parsers) - set(PARSERS)):
        raise TaskError(f"there is no parser {unknown[0]}.\nName some of {', '.join(PARSERS)}.")
    TEST.provide()
    FUZZ.provide()
    build("release", "tightfit-engine")
    build("fuzz", "tightfit-fuzz")
    announce("writing the seeds")
    write_seeds = "tests/python/support/fuzz_seeds.py"
    call(TEST.program("python"), write_seeds, engine_path("release"), FOLDER / "seeds", quiet=True)
    with ThreadPoolExecutor(CORES) as pool:
        clean = list(pool.map(partial(_fuzz, seconds=seconds), parsers or PARSERS))
    if not all(clean):
        raise TaskError(f"fuzzing has found faults.\nMend each, and keep its input in {FOUND}/PARSER.")


def _fuzz(parser: str, seconds: int) -> bool:
    """The corpus is kept, so that each run goes on from the last."""
    corpus, log = FOLDER / "corpus" / parser, FOLDER / f"{parser}.log"
    corpus.mkdir(parents=True, exist_ok=True)
    seeds = [folder for folder in (FOLDER / "seeds" / parser, FOUND / parser) if folder.is_dir()]
    options = [f"-max_total_time={seconds}", f"-artifact_prefix={FOLDER}/{parser}-", *LIMITS]
    announce(f"fuzzing {parser} for {seconds} s")
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(dir=memory) as scratch, log.open("w") as output:
        variables = {
            "TIGHTFIT_FUZZ_PARSER": parser,
            "TIGHTFIT_FUZZ_FOLDER": scratch,
            "ASAN_SYMBOLIZER_PATH": str(FUZZ.program("llvm-symbolizer")),
            "UBSAN_OPTIONS": "print_stacktrace=1",
        }
        command: list[str | Path] = [FOLDER / "bin/tightfit-fuzz", *options, corpus, *seeds]
        status = subprocess.run(command, env=os.environ | variables, stdout=output, stderr=output).returncode
    outcome = re.findall(r"^(?:Done \d+ runs|SUMMARY|.*Test unit written).*", log.read_text(errors="replace"), re.M)
    announce(f"{parser}: {'; '.join(outcome)}{f'; see {log}' if status else ''}")
    return status == 0
