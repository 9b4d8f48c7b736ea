"""Each way to install, into a bare environment, gives a package that needs neither the checkout nor its build tools."""

import shutil
import subprocess
import zipfile

import pytest

from snippets import install_cell, snippet_with, snippets_of
from tools.environments import BUILD, PACKAGE
from venvs import Venv, copy_of_the_repository, output_of

pytestmark = pytest.mark.slow

PAGE = "docs/reference/install.md"
STARTS = ["pip install .", "pip wheel", "tightfit train", "./run package"]
FOLDER, ONLINE, OFFLINE, PACKAGING = (snippet_with(PAGE, start) for start in STARTS)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """What each command that needs a clone has made. The clone, with its tools, is gone."""
    folder = tmp_path_factory.mktemp("built")
    clone = copy_of_the_repository(folder / "tightfit-source")
    venvs = {name: Venv(folder / name) for name in ("folder", "online", "notebook")}
    for name, script in (("folder", FOLDER), ("online", PACKAGING), ("online", ONLINE)):
        venvs[name].run("bash", "-e", "-c", script, cwd=clone)
    venvs["notebook"].run("python", "-c", install_cell(), cwd=folder)
    for name in ("dist", "wheels", "minilm", "examples"):
        shutil.move(clone / name, folder / "online")
    shutil.rmtree(clone)
    return folder, venvs


def test_these_are_all_the_pages_snippets():
    assert [snippet.code for snippet in snippets_of(PAGE)] == [FOLDER, ONLINE, OFFLINE, PACKAGING]


def test_from_a_clone(built):
    built[1]["folder"].check()


def test_the_engine_runs_on_the_oldest_glibc_and_takes_no_library_from_the_users_path(built, tmp_path):
    (native,) = built[0].glob("folder/venv/lib/python3.??/site-packages/tightfit/native")
    for library in (native / "lib").iterdir():
        (tmp_path / library.name).write_text("no library")
    glibc = BUILD.prefix / "x86_64-conda-linux-gnu/sysroot/lib64"
    assert (glibc / "libc.so.6").resolve().name == "libc-2.28.so"
    loader = [glibc / "ld-linux-x86-64.so.2", "--library-path", f"{tmp_path}:{glibc}"]
    output_of(*loader, native / "bin/tightfit-engine", "devices", "--check", "--device", "cpu")


def test_an_extra_brings_a_plugin_that_loads_beside_the_bundled_libraries(built):
    venv = built[1]["online"]
    venv.run("pip", "install", "tightfit[xla-cpu]")
    venv.run("tightfit", "devices", "--check", "--device", "xla-cpu")


def test_from_the_wheel_under_the_oldest_python(built, tmp_path):
    (wheel,) = built[0].glob("online/dist/*-py3-none-manylinux_2_28_x86_64.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert "tightfit/py.typed" in archive.namelist()
        assert any(name.startswith("tightfit/native/licences/onednn/") for name in archive.namelist())
    PACKAGE.provide()
    venv = Venv(tmp_path, PACKAGE.program("python"))
    # As an old image has them.
    old = {"huggingface_hub==0.26.0", "pyarrow==14.0.1", "openpyxl==3.1.0", "numpy==1.26.4", "pandas==1.5.3"}
    venv.run("pip", "install", *old)
    before = set(venv.run("pip", "freeze").splitlines())
    venv.run("pip", "install", wheel)
    assert before < set(venv.run("pip", "freeze").splitlines())
    venv.check()


def test_from_the_sdist(built, tmp_path):
    venv = Venv(tmp_path)
    venv.run("pip", "install", "--no-cache-dir", *built[0].glob("online/dist/*.tar.gz"))
    venv.check()


def test_offline_from_folders_of_wheels_and_of_a_model(built, tmp_path):
    can_cut_the_network = subprocess.run(["unshare", "-n", "true"], capture_output=True).returncode == 0
    command = ["unshare", "-n"] * can_cut_the_network + ["bash", "-e", "-c", OFFLINE]
    Venv(tmp_path).run(*command, cwd=built[0] / "online", HF_HUB_OFFLINE="1", HF_HOME=str(tmp_path / "empty"))
    assert (built[0] / "online/runs/offline/model/model.safetensors").exists()


def test_a_notebooks_first_cell_needs_no_source_the_second_time(built, tmp_path):
    venv = Venv(tmp_path)
    venv.run("python", "-c", install_cell(), cwd=built[0], PIP_NO_INDEX="1")
    venv.check()
