"""docs/reference/cpp.md, as it is written: the library is installed, and the example is built against it."""

import os
import subprocess

import pytest

from snippets import snippet_with
from tools.shell import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.release_only]


def test_the_example_finds_the_installed_library_and_learns(hub_model, tmp_path):
    assert snippet_with("docs/reference/cpp.md", "find_package") in (ROOT / "examples/cpp/CMakeLists.txt").read_text()
    # In place of a clone that `./run build` has built.
    for name in (".tools", "cmake", "examples", "build/release"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).symlink_to(ROOT / name)
    script = snippet_with("docs/reference/cpp.md", "--install").removeprefix("./run build\n")
    variables = os.environ | {"MODEL": str(hub_model("sentence-transformers/all-MiniLM-L6-v2"))}
    done = subprocess.run(["bash", "-e", "-c", script], cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith("billing: You charged my card twice.\ndelivery: Where is my parcel?\n")
