"""`python -m tools.rattler_install LIST PREFIX` does the job of `conda env create` with py-rattler."""

import asyncio
import os
import sys
from pathlib import Path

import rattler
import yaml


async def install(package_list: Path, prefix: Path) -> None:
    wanted = yaml.safe_load(package_list.read_text())
    channels = [channel for channel in wanted["channels"] if channel != "nodefaults"]
    # Given plain strings, the solver refuses conda's name=version=build.
    specs = [rattler.MatchSpec(spec, strict=False) for spec in wanted["dependencies"]]
    records = await rattler.solve(channels, specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2])))
    # py-rattler's threads can crash an interpreter that is shutting down.
    os._exit(0)
