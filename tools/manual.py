"""Builds the manual's site, and makes its picture of a report."""

import tempfile
from pathlib import Path

from tools.browser import find_browser, provide_browser
from tools.demo import JOB
from tools.engine import build_command, engine_path
from tools.environments import DOCS
from tools.flags_page import write_flags_page
from tools.shell import ROOT, TaskError, announce, call

SITE = ROOT / "build/site"
PICTURE = ROOT / "docs/report.png"
PICTURE_PIXELS = (1200, 1228)  # down to the end of the learning curves
PICTURED_RUN = "runs/picture"
# The theme would print a notice about MkDocs 2, which the environment's list rules out.
VARIABLES = {"NO_MKDOCS_2_WARNING": "1", "PYTHONNOUSERSITE": "1"}


def docs(serve: bool, picture: bool) -> None:
    command = build_command()
    write_flags_page(engine_path("release"))
    if picture:
        call(command, *JOB.split(), "--folds", "5", "--out", PICTURED_RUN, "--overwrite")
        photograph(ROOT / PICTURED_RUN / "report.html", PICTURE)
    build_site(SITE)
    if serve:
        call(DOCS.program("mkdocs"), "serve", variables=VARIABLES)
    else:
        announce(f"the site is in {SITE}; its search needs a web server, which `./run docs --serve` starts")


def build_site(folder: Path) -> None:
    """mkdocs.yml makes it fail on a broken link or anchor, and on a page that the navigation lacks."""
    DOCS.provide()
    call(DOCS.program("mkdocs"), "build", "--site-dir", folder, variables=VARIABLES)


def photograph(page: Path, picture: Path) -> None:
    """Saves the top of a page as a PNG file."""
    provide_browser()
    if (browser := find_browser()) is None:
        raise TaskError("the picture needs Chromium.\nPut one on the path.")
    with tempfile.TemporaryDirectory() as profile:
        # Root and containers cannot have a sandbox. No name resolves, so the browser reaches no network.
        options = ["--headless", "--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"]
        options += ["--hide-scrollbars", "--window-size={},{}".format(*PICTURE_PIXELS), f"--user-data-dir={profile}"]
        no_desktop = dict.fromkeys(["DBUS_SYSTEM_BUS_ADDRESS", "DBUS_SESSION_BUS_ADDRESS"], "disabled:")
        call(browser, *options, f"--screenshot={picture}", page.as_uri(), variables=no_desktop, quiet=True)
    announce(f"wrote {picture}")
