"""Runs the manual's snippets as they are written, on small tables, and tiny models in folders with the Hub's names."""

import gzip
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cli_support import distinct_reviews, write_table
from dna_text import sequences
from language_models import make_language_model
from snippets import PAGES, snippets_of
from tagged_rows import as_conll, candidates, questions, sentences, with_spans, write_lines
from tiny_models import make_tiny_model
from tools.shell import ROOT

pytestmark = [pytest.mark.release_only, pytest.mark.filterwarnings("ignore::tightfit.RunWarning")]

NEEDS_HARDWARE = re.compile(r"^.*# needs a (TPU|GPU|cluster)$", re.M)
# They build or install, so slow tests run them: test_install.py, test_cpp_package.py and the one below.
RUN_ELSEWHERE = ("docs/reference/install.md", "docs/reference/cpp.md")
SET_UP = "./run demo"
MODELS = {
    "FacebookAI/xlm-roberta-base": "xlm-roberta",
    "FacebookAI/xlm-roberta-large": "xlm-roberta",
    "small-dna": "roberta",
    "google-bert/bert-base-cased": "bert",
}


@pytest.fixture(scope="module")
def readers_folder(tmp_path_factory, command):
    """What the manual takes its reader to have, the run of its first command included."""
    folder = tmp_path_factory.mktemp("reader")
    for name, family in MODELS.items():
        # With the usual small weights, so few steps would leave a constant, which gives no submission.
        make_tiny_model(folder / name, family, max_position_embeddings=514, initializer_range=0.3)
    make_language_model(
        folder / "HuggingFaceTB/SmolLM2-135M-Instruct", words=["No", "Yes"], max_position_embeddings=514
    )
    rows = [
        {"id": row["id"], "comment_text": row["text"], "content": row["text"], "lang": "en", "toxic": 1 - row["liked"]}
        for row in distinct_reviews(100)
    ]
    for name, part in {"train": rows[:60], "validation": rows[60:80], "test": rows[80:], "new": rows[80:]}.items():
        write_table(folder / f"{name}.csv", part)
    write_table(folder / "sample_submission.csv", [{"id": row["id"], "toxic": 0.5} for row in rows[80:]])
    for seed, name in enumerate(["train.conll", "dev.conll"]):
        (folder / name).write_text(as_conll(sentences(20, seed)))
    write_lines(folder / "spans.jsonl", map(with_spans, sentences(20)))
    write_table(folder / "questions.csv", [row | {"prompt": row["text"]} for row in questions(20)])
    write_table(folder / "candidates.csv", [row | {"query_id": row["query"]} for row in candidates(10)])
    promoters = sequences(40, 80, 120)
    (folder / "promoters.fa.gz").write_bytes(gzip.compress("".join(f">p\n{one}\n" for one in promoters).encode()))
    expression = [{"sequence": one, "labels": [one.count(base) for base in "ACG"]} for one in promoters]
    write_table(folder / "expression.tsv", expression, delimiter="\t")
    for name, array in {"ids": np.arange(80).reshape(20, 4), "mask": np.ones((20, 4)), "y": np.arange(20) % 2}.items():
        for start in ("", "more_"):
            np.save(folder / f"{start}{name}.npy", array)
    command(*shlex.split(snippets_of("README.md")[0].code.replace("\\\n", ""))[1:], cwd=folder)
    (folder / "bin").mkdir()
    (folder / "bin/tightfit").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m tightfit "$@"\n')
    (folder / "bin/tightfit").chmod(0o755)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if snippets_of(page) and page not in RUN_ELSEWHERE])
def test_a_pages_snippets_run(page, readers_folder, launcher_variables, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(readers_folder, tmp_path / "reader"))
    for name in ("TIGHTFIT_ENGINE", "PYTHONPATH"):
        monkeypatch.setenv(name, launcher_variables[name])
    monkeypatch.setenv("PATH", f"{readers_folder / 'bin'}:{os.environ['PATH']}")
    names = {}
    for language, code in snippets_of(page):
        assert language in ("sh", "python", "text"), code
        if language == "text" or code.startswith(SET_UP):
            continue
        if re.search(r"""(--out |out=")runs/toxic["\s]""", code):
            shutil.rmtree("runs/toxic")
        if language == "python":
            exec(code, names)
        else:
            done = subprocess.run(["bash", "-e", "-c", NEEDS_HARDWARE.sub("", code)], capture_output=True, text=True)
            assert done.returncode == 0, code + done.stderr


@pytest.mark.slow
def test_the_demo_runs():
    done = subprocess.run([sys.executable, "run", "demo"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "late-parcel,delivery" in done.stdout


@pytest.mark.parametrize("page", [*PAGES, "CONTRIBUTING.md", "CHANGELOG.md"])
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text()):
        target = (ROOT / page).parent / (file or Path(page).name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], anchor


def test_the_readme_lists_every_page():
    assert all(f"]({page})" in (ROOT / "README.md").read_text() for page in PAGES[1:])


def test_the_keywords_that_stand_for_trainers_exist():
    import inspect

    import tightfit

    rows = [line.split("|") for line in (ROOT / "docs/reference/trainer.md").read_text().splitlines() if line.startswith("| ")]
    named = {name for row in rows for name in re.findall(r"`(\w+)=", row[2])}
    assert len(named) > 25
    assert named <= inspect.signature(tightfit.train).parameters.keys()
