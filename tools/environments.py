"""Installs lists of conda-forge packages into folders of the checkout. Nothing is ever activated."""

import fcntl
import hashlib
import importlib.util
import platform
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tools.shell import ROOT, TaskError, announce, call

# From PyPI, for a machine that has no conda client.
RATTLER_REQUIREMENTS = ["py-rattler>=0.30,<1", "pyyaml"]


@dataclass(frozen=True)
class Environment:
    package_list: Path
    prefix: Path

    def program(self, name: str) -> Path:
        return self.prefix / "bin" / name

    def fingerprint(self) -> str:
        """Changes with the list, but not its comments, and with the folder, whose path is built into the programs."""
        lines = [line.partition("#")[0].strip() for line in self.package_list.read_text().splitlines()]
        return hashlib.sha256("\n".join([str(self.prefix), *filter(None, lines)]).encode()).hexdigest()

    def provide(self) -> bool:
        """Installs the list unless it is there already, and says whether it did."""
        if (sys.platform, platform.machine()) != ("linux", "x86_64"):
            raise TaskError(f"tightfit builds on x86-64 Linux, and this is {platform.machine()} {platform.system()}.")
        return install_once(self.prefix, self.package_list.name, self.fingerprint(), partial(_install, self))


# Resolved, so that several checkouts can link to one folder of tools.
TOOLS = (ROOT / ".tools").resolve()
BUILD = Environment(ROOT / "environment.yml", TOOLS / "build")
COMMAND = Environment(ROOT / "tools/command-environment.yml", TOOLS / "command")
DOCS = Environment(ROOT / "tools/docs-environment.yml", TOOLS / "docs")
FUZZ = Environment(ROOT / "tools/fuzz-environment.yml", TOOLS / "fuzz")
GPU = Environment(ROOT / "tools/gpu-environment.yml", TOOLS / "gpu")
MPICH = Environment(ROOT / "tools/mpich-environment.yml", TOOLS / "mpich")
OPEN_MPI = Environment(ROOT / "tools/openmpi-environment.yml", TOOLS / "openmpi")
PACKAGE = Environment(ROOT / "tools/package-environment.yml", TOOLS / "package")
TEST = Environment(ROOT / "tools/test-environment.yml", TOOLS / "test")


def install_once(folder: Path, what: str, fingerprint: str, install: Callable[[], None]) -> bool:
    """Fills `folder` afresh unless it was last filled with this fingerprint, and says whether it did."""
    # Written last, so an interrupted installation is started again.
    stamp = folder / "installed-list"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f"{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if stamp.exists() and stamp.read_text() == fingerprint:
            return False
        announce(f"installing {what} into {folder}")
        if folder.exists():
            shutil.rmtree(folder)
        try:
            install()
        except TaskError as error:
            raise TaskError(f"{error.args[0]}\nInstalling needs the network and free disk space.") from error
        stamp.write_text(fingerprint)
        return True


def conda_client() -> str | None:
    return next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)


def _install(environment: Environment) -> None:
    if client := conda_client():
        arguments = ["--quiet", "--prefix", str(environment.prefix), "--file", str(environment.package_list)]
        # Older clients have no --yes on this command.
        always_yes = {"CONDA_ALWAYS_YES": "true", "MAMBA_ALWAYS_YES": "true"}
        call(client, "env", "create", *arguments, variables=always_yes, quiet=True)
        return

    command = [sys.executable, "-m", "tools.rattler_install", str(environment.package_list), str(environment.prefix)]
    if importlib.util.find_spec("rattler") and importlib.util.find_spec("yaml"):
        call(*command)
        return
    with tempfile.TemporaryDirectory() as scratch:
        packages = f"{scratch}/packages"
        # --target needs no virtual environment, and is allowed where the system's packages are protected.
        install = ["-m", "pip", "install", "--quiet", "--target", packages, *RATTLER_REQUIREMENTS]
        call(_python_with_pip(Path(scratch)), *install, variables={"PIP_ROOT_USER_ACTION": "ignore"})
        call(*command, variables={"PYTHONPATH": packages})


def _python_with_pip(scratch: Path) -> str | Path:
    if importlib.util.find_spec("pip"):
        return sys.executable
    if importlib.util.find_spec("ensurepip"):
        call(sys.executable, "-m", "venv", scratch / "venv")
        return scratch / "venv/bin/python"
    raise TaskError(
        f"{sys.executable} has neither pip nor ensurepip, and there is no micromamba, mamba or conda on the path.\n"
        "Install one of them; on Debian and Ubuntu, `apt install python3-pip`."
    )
