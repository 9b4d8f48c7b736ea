"""Builds the engine, and the `tightfit` command that runs it from the checkout."""

import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.environments import BUILD, COMMAND
from tools.plugins import LIBTPU, XLA_CPU
from tools.shell import CORES, HUGE_PAGES, ROOT, announce, call

# With relative paths, and the compiler known by its version, checkouts and wheel builds share one cache.
CCACHE_VARIABLES = {"CCACHE_BASEDIR": str(ROOT), "CCACHE_COMPILERCHECK": "%compiler% --version"}


def build_folder(preset: str) -> Path:
    return ROOT / "build" / preset


def engine_path(preset: str) -> Path:
    return build_folder(preset) / "bin/tightfit-engine"


def provide_build_tools() -> None:
    if BUILD.provide():
        # Installed files keep their packages' dates, so Ninja would not see that they changed.
        shutil.rmtree(ROOT / "build", ignore_errors=True)
    XLA_CPU.provide()


def build(preset: str, *targets: str) -> None:
    provide_build_tools()
    announce(f"building {', '.join(targets)} ({preset})")
    cmake = BUILD.program("cmake")
    call(cmake, "--preset", preset, quiet=True)
    variables = CCACHE_VARIABLES | HUGE_PAGES
    call(cmake, "--build", build_folder(preset), "--target", *targets, "-j", str(CORES), variables=variables)


def build_command() -> Path:
    """Returns the path of a `tightfit` that works from any folder."""
    provide_build_tools()
    with ThreadPoolExecutor(1) as beside:
        installed = beside.submit(COMMAND.provide)
        build("release", "tightfit-engine")
        installed.result()
    engine = engine_path("release")
    command = engine.with_name("tightfit")
    variables = [f"TIGHTFIT_ENGINE={engine}", f"PYTHONPATH={ROOT / 'python'}:{XLA_CPU.folder}:{LIBTPU.folder}"]
    words = ["exec", "env", *variables, str(COMMAND.program("python")), "-s", "-P", "-m", "tightfit"]
    command.write_text(f'#!/bin/sh\n{shlex.join(words)} "$@"\n')
    command.chmod(0o755)
    return command
