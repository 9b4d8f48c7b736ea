"""Finds or provides the headless Chromium for the report's tests and its picture. conda-forge has none."""

import shlex
import shutil
import tempfile
from functools import partial
from pathlib import Path

from tools.environments import TOOLS, install_once
from tools.shell import TaskError, announce, call

FOLDER = TOOLS / "browser"
PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
DEBIAN_PACKAGES = ["chromium-headless-shell", "fonts-liberation"]
# Without these, a page that asks for the system's font is drawn in whichever one is found first.
GENERIC_FONTS = {
    **dict.fromkeys(["sans", "sans-serif", "system-ui"], "Liberation Sans"),
    "monospace": "Liberation Mono",
}


def find_browser(folder: Path = FOLDER) -> str | None:
    return next(filter(None, map(shutil.which, [str(folder / "chromium"), *PROGRAMS])), None)


def provide_browser(folder: Path = FOLDER) -> None:
    """Where there is none to be had, it says so, and the tests that need one skip."""
    if find_browser(folder):
        return
    try:
        install_once(folder, "Chromium", " ".join(DEBIAN_PACKAGES), partial(_unpack_from_debian, folder))
    except TaskError as error:
        announce(f"no browser, so the report's browser tests will skip: {error.args[0].splitlines()[0]}")


def _unpack_from_debian(folder: Path) -> None:
    """Unpacks the packages, with the libraries that the system lacks. It needs no root and installs nothing."""
    if not shutil.which("apt-get"):
        raise TaskError("there is no Chromium on the path, and no apt-get to fetch one.")
    with tempfile.TemporaryDirectory() as scratch:
        for part in ("lists", "archives"):
            Path(scratch, part, "partial").mkdir(parents=True)
        settings = [f"Dir::State::lists={scratch}/lists", f"Dir::Cache={scratch}", "Debug::NoLocking=1"]
        apt = ["apt-get", "-qq", *(f"-o{setting}" for setting in settings)]
        call(*apt, "update", quiet=True)
        call(*apt, "install", "--download-only", "--no-install-recommends", *DEBIAN_PACKAGES, quiet=True)
        folder.mkdir()
        for package in Path(scratch, "archives").glob("*.deb"):
            call("dpkg-deb", "--extract", package, folder)

    fonts = folder / "fonts.conf"
    places = f"<dir>{folder}/usr/share/fonts</dir><dir>/usr/share/fonts</dir><cachedir>{folder}/cache</cachedir>"
    aliases = "".join(
        f"<alias><family>{generic}</family><prefer><family>{font}</family></prefer></alias>"
        for generic, font in GENERIC_FONTS.items()
    )
    fonts.write_text(f"<fontconfig>{places}{aliases}</fontconfig>\n")
    libraries = ":".join(sorted({str(library.parent) for library in folder.rglob("lib*.so*")}))
    program = folder / "usr/lib/chromium/chromium-headless-shell"
    command = ["env", f"LD_LIBRARY_PATH={libraries}", f"FONTCONFIG_FILE={fonts}", str(program)]
    launcher = folder / "chromium"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    launcher.chmod(0o755)
