"""The code blocks of the manual."""

import json
import re
from typing import NamedTuple

from tools.shell import ROOT

PAGES = ["README.md", *sorted(str(page.relative_to(ROOT)) for page in (ROOT / "docs").rglob("*.md"))]
RECIPES = ROOT / "recipes"


class Snippet(NamedTuple):
    language: str
    code: str


def snippets_of(page):
    return [Snippet(*block) for block in re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)]


def snippet_with(page, text):
    (code,) = (snippet.code for snippet in snippets_of(page) if text in snippet.code)
    return code


def install_cell():
    return "".join(json.loads((RECIPES / "dna_expression.ipynb").read_text())["cells"][0]["source"])
