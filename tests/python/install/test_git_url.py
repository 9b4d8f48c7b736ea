"""pip builds the package from a git URL. This shares no build with test_install.py, and so can run beside it."""

import shutil

import pytest

from venvs import Venv, copy_of_the_repository

pytestmark = pytest.mark.slow


def test_from_a_git_url_with_no_compiler_and_no_conda_client(tmp_path):
    clone, venv, programs = copy_of_the_repository(tmp_path / "source"), Venv(tmp_path), tmp_path / "programs"
    programs.mkdir()
    for name in ("git", "sh", "uname"):
        (programs / name).symlink_to(shutil.which(name))
    venv.run(tmp_path / "venv/bin/pip", "install", "--no-cache-dir", f"git+{clone.as_uri()}", PATH=str(programs))
    shutil.rmtree(clone)
    venv.check()
