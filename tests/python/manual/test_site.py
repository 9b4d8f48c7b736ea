"""The manual's site, and its generated page of flags."""

import json
import re

import pytest

from chromium import Chromium
from snippets import PAGES
from tools.browser import find_browser
from tools.flags_page import PAGE, flags_page
from tools.manual import PICTURE, build_site
from tools.shell import ROOT

pytestmark = pytest.mark.release_only


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The build is strict, so a broken link or anchor fails here."""
    folder = tmp_path_factory.mktemp("site")
    build_site(folder)
    return folder


def option(key, help, group="Data", placeholder="N", default=""):
    return {"key": key, "help": help, "group": group, "placeholder": placeholder, "default": default, "choices": []}


def test_the_page_of_flags_is_up_to_date(tightfit):
    assert PAGE.read_text() == flags_page(json.loads(tightfit("--options").stdout)), "run `./run keywords`"


def test_a_flag_is_listed_once_with_its_commands_and_their_differences():
    rows = option("max_rows", "read <N> rows of --train [all]")
    page = flags_page(
        {
            "train": [rows],
            "load": [rows, option("only_in_python", "is no flag")],
            "new": [rows, option("check", "check it", "Devices", "")],
            "other": [option("max_rows", "read <N> rows of --train", "Output", default="5")],
        }
    )
    assert page.partition("\n## ")[2].splitlines() == [
        "Data",
        "",
        "- `--max-rows N` *(train, new, other)*<br>Read &#60;N> rows of `--train`. Default: all.",
        "    - *other:* Default: 5.",
        "",
        "## Devices",
        "",
        "- `--check` *(new)*<br>Check it.",
    ]


def test_every_page_is_in_the_navigation():
    listed = re.findall(r": (\S+\.md)$", (ROOT / "mkdocs.yml").read_text(), re.M)
    assert {page.removeprefix("docs/") for page in PAGES[1:]} <= set(listed)


def test_the_files_that_pages_link_to_are_in_the_site(site):
    assert 'href="examples/tickets.csv"' in (site / "tutorial.html").read_text()
    assert (site / "examples/tickets.csv").read_bytes() == (ROOT / "examples/tickets.csv").read_bytes()
    assert 'href="reference/install.html#packages"' in (site / "CONTRIBUTING.html").read_text()


def test_search_knows_the_flags(site):
    sections = json.loads((site / "search/search_index.json").read_text())["docs"]
    assert any("--spill-dir" in one["text"] for one in sections if one["location"].startswith("reference/flags"))


def test_no_page_loads_anything_from_another_host(site):
    for page in site.rglob("*.html"):
        assert re.findall(r'<(?:link|script|img|iframe)\b[^>]*="(?:https?:)?//[^>]*', page.read_text()) == [], page


def test_no_table_or_list_is_left_as_markdown(site):
    """GitHub finds one straight after a paragraph, and MkDocs needs a blank line."""
    for page in site.rglob("*.html"):
        paragraphs = re.findall(r"<p>(.*?)</p>", page.read_text(), re.S)
        assert [text for text in paragraphs if re.search(r"^(\||- |1\. )", text, re.M)] == [], page


def test_the_readmes_picture_is_small():
    assert f'src="{PICTURE.relative_to(ROOT)}"' in (ROOT / "README.md").read_text()
    assert PICTURE.stat().st_size < 150_000


@pytest.mark.slow
def test_a_browser_asks_no_host_and_a_phone_needs_no_sideways_scrolling(site, tmp_path):
    if (program := find_browser()) is None:
        pytest.skip("no Chromium: `./run test --full` fetches Debian's; elsewhere, put one on the path")
    browser = Chromium(program, tmp_path)
    try:
        for page in ("index.html", "tutorial.html", "reference/flags.html", "reference/performance.html"):
            browser.open(site / page, width=360)
            assert browser.evaluate("document.documentElement.scrollWidth") <= 360, page
            requests = [event["request"]["url"] for event in browser.heard("Network.requestWillBeSent")]
            assert [url for url in requests if not url.startswith(("file:", "data:"))] == [], page
    finally:
        browser.close()
