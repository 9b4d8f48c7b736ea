"""The build back end of `pip install`: scikit-build-core, with the compiler and libraries of environment.yml."""

import importlib.metadata
import os
import tempfile
from dataclasses import replace
from pathlib import Path

from scikit_build_core import build as scikit_build

from tools.engine import CCACHE_VARIABLES
from tools.environments import BUILD, RATTLER_REQUIREMENTS, conda_client
from tools.licences import gather_licences
from tools.shell import ROOT, TaskError

Settings = dict[str, str | list[str]] | None

# The glibc of the sysroot in environment.yml.
PLATFORM = "manylinux_2_28_x86_64"

build_sdist = scikit_build.build_sdist


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    return [] if conda_client() else RATTLER_REQUIREMENTS


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Settings = None) -> str:
    settings = {**(config_settings or {}), "wheel.cmake": "false"}
    return str(scikit_build.prepare_metadata_for_build_wheel(metadata_directory, settings))


def build_wheel(wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None) -> str:
    # A writable source tree is laid out as `./run` does it, so the two share an environment and compiled files.
    in_place = os.access(ROOT, os.W_OK)
    if in_place:
        (ROOT / "build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="wheel-", dir=ROOT / "build" if in_place else None) as folder:
        environment = BUILD if in_place else replace(BUILD, prefix=Path(folder) / "environment")
        try:
            environment.provide()
        except TaskError as error:
            raise SystemExit(str(error)) from None
        gather_licences(environment.prefix, Path(folder) / "licences")
        os.environ.update(
            CCACHE_VARIABLES,
            TIGHTFIT_BUILD_ENV=str(environment.prefix),
            CMAKE_TOOLCHAIN_FILE=str(ROOT / "cmake/Toolchain.cmake"),
            CMAKE_EXECUTABLE=str(environment.program("cmake")),
            CMAKE_GENERATOR="Ninja",
            _PYTHON_HOST_PLATFORM=PLATFORM,
            # scikit-build-core looks for Ninja only on the path.
            PATH=f"{environment.prefix / 'bin'}:{os.environ.get('PATH', os.defpath)}",
        )
        settings = {
            **(config_settings or {}),
            "build-dir": folder,
            "cmake.define.TIGHTFIT_LICENCES": f"{folder}/licences",
            "cmake.define.TIGHTFIT_XLA_CPU": str(importlib.metadata.distribution("xla-cpu-pjrt").locate_file("")),
        }
        # The prepared metadata is not passed on: made without CMake, it has the tag of a pure Python wheel.
        return str(scikit_build.build_wheel(wheel_directory, settings))
