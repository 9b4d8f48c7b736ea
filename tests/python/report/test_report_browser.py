"""report.html in headless Chromium."""

import pytest

from chromium import Chromium
from report_support import HOSTILE, train_on_hostile_text
from tools.browser import find_browser

pytestmark = pytest.mark.slow

COMPLAINTS = ("Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = find_browser()
    if program is None:
        pytest.skip("no Chromium: `./run test --full` fetches Debian's; elsewhere, put one on the path")
    tab = Chromium(program, tmp_path_factory.mktemp("profile"))
    yield tab
    tab.close()


def sizes_of(browser, selector):
    boxes = f"[...document.querySelectorAll('{selector}')].map(one => one.getBoundingClientRect())"
    return browser.evaluate(f"{boxes}.map(box => [box.width, box.height])")


@pytest.mark.parametrize("task", ["binary", "multiclass", "multilabel", "regression"])
def test_the_page_draws_itself_and_hostile_text_stays_text(browser, cli, task):
    train_on_hostile_text(cli, task)
    page = cli.out / "report.html"
    for width in (1200, 360):
        browser.open(page, width)
        browser.evaluate("document.querySelector('details').open = true")
        assert browser.evaluate("window.ran") is None
        assert sizes_of(browser, "script, img, iframe, [onload], [onerror]") == []
        shown = browser.evaluate("document.querySelector('#worst').innerText")
        assert all(text in shown for text in HOSTILE)

        assert browser.evaluate("document.documentElement.scrollWidth") <= width
        for part in ("#curves svg", "#memory svg", "#targets svg, #targets .matrix"):
            sizes = sizes_of(browser, part)
            assert sizes
            assert all(across > 200 and down > 100 for across, down in sizes), part
        assert all(across > 100 for across, _ in sizes_of(browser, "#memory .line, #targets .line"))

        assert [event["request"]["url"] for event in browser.heard("Network.requestWillBeSent")] == [page.as_uri()]
        assert browser.heard(*COMPLAINTS) == []


def test_the_policy_stops_a_script_that_got_into_the_page(browser, cli):
    cli.train()
    page = cli.out / "report.html"
    page.write_text(page.read_text(encoding="utf-8").replace("<main>", "<main>" + HOSTILE[0]), encoding="utf-8")
    browser.open(page)
    assert browser.evaluate("window.ran") is None
    assert "Content Security Policy" in str(browser.heard(*COMPLAINTS))


def test_the_page_follows_the_readers_colour_scheme(browser, cli):
    cli.train()
    for scheme in ("light", "dark"):
        browser.open(cli.out / "report.html", scheme=scheme)
        red = browser.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
        assert (int(red) < 128) == (scheme == "dark")
