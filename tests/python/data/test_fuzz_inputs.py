"""The fuzzer's seeds, and each input with which it has found a fault."""

import os
import subprocess

import pytest

from fuzz_seeds import write_seeds
from tools.fuzz import FOUND, PARSERS


@pytest.fixture(scope="module")
def seeds(engine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    write_seeds(engine, folder)
    return folder


@pytest.mark.parametrize("parser", PARSERS)
def test_each_input_is_read_or_refused(engine, seeds, tmp_path, parser):
    inputs = [*(seeds / parser).iterdir(), *FOUND.glob(f"{parser}/*")]
    assert len(inputs) > 1
    variables = os.environ | {"TIGHTFIT_FUZZ_PARSER": parser, "TIGHTFIT_FUZZ_FOLDER": str(tmp_path)}
    for path in inputs:
        done = subprocess.run([engine.with_name("tightfit-fuzz"), path], env=variables, capture_output=True, timeout=60)
        assert done.returncode == 0, (path, done.stderr)
