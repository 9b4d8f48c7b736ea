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
import pandas as pd
import pytest

from cli_support import distinct_reviews, write_table
from dna_text import sequences
from language_models import make_language_model
from snippets import PAGES, snippet_with, snippets_of
from tagged_rows import as_conll, candidates, questions, sentences, with_spans, write_lines
from tiny_models import make_tiny_model
from tools.demo import JOB
from tools.flags_page import PAGE as FLAGS_PAGE
from tools.plugins import ONNX
from tools.shell import ROOT

pytestmark = [pytest.mark.release_only, pytest.mark.filterwarnings("ignore::tightfit.RunWarning")]

NEEDS_MORE = re.compile(r"^.*# needs (a TPU|a GPU|a cluster|an account)$", re.M)
# They build or install, so slow tests run them: test_install.py, test_cpp_package.py and the one below.
RUN_ELSEWHERE = ("docs/reference/install.md", "docs/reference/cpp.md")
SET_UP = "./run demo"
# Its packages are installed only for the slow tests.
ONNX_EXPORT = "import onnxruntime"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
# Many pages use these runs, as the reader has them from an earlier page.
EARLIER_RUNS = {
    "runs/toxic": "--model FacebookAI/xlm-roberta-base --train train.csv --valid validation.csv "
    "--text comment_text --label toxic --max-length 192 --epochs 1",
    "runs/tickets": f"--model {MINILM} --train tickets.csv --text message --label team --epochs 1",
}
MODELS = {
    "FacebookAI/xlm-roberta-base": "xlm-roberta",
    "FacebookAI/xlm-roberta-large": "xlm-roberta",
    "small-dna": "roberta",
    "google-bert/bert-base-cased": "bert",
    MINILM: "bert",
}


@pytest.fixture(scope="module")
def readers_folder(tmp_path_factory, command):
    """What the manual takes its reader to have."""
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
    shutil.copytree(ROOT / "examples", folder / "examples")
    for table in (ROOT / "examples").glob("*.csv"):
        shutil.copy(table, folder)
    for run, flags in EARLIER_RUNS.items():
        command("train", *flags.split(), "--out", run, cwd=folder)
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
        if language == "text" or code.startswith((SET_UP, ONNX_EXPORT)):
            continue
        for run in EARLIER_RUNS:
            if re.search(rf"""(--out |out="){run}["\s]""", code):
                shutil.rmtree(run)
        if language == "python":
            exec(code, names)
        else:
            done = subprocess.run(["bash", "-e", "-c", NEEDS_MORE.sub("", code)], capture_output=True, text=True)
            assert done.returncode == 0, code + done.stderr


@pytest.mark.slow
def test_the_onnx_export_predicts_as_tightfit_does(readers_folder, command, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(readers_folder, tmp_path / "reader"))
    monkeypatch.syspath_prepend(ONNX.folder)
    names = {}
    exec(snippet_with("docs/guides/shipping.md", ONNX_EXPORT), names)

    flags = ["--data", "new_tickets.csv", "--precision", "f32", "--output", "logit", "--out", "logits.csv"]
    command("predict", "--model", "runs/tickets", *flags)
    ours = pd.read_csv("logits.csv").filter(like="logit_")
    # The batch has another shape than the export's example, and other padding.
    batch = names["tokenizer"](list(pd.read_csv("new_tickets.csv")["message"]), padding=True, return_tensors="np")
    (logits,) = names["session"].run(None, {name: batch[name] for name in names["names"]})
    np.testing.assert_allclose(logits, ours, atol=1e-4)


def test_the_readmes_job_is_the_demos():
    job = snippet_with("README.md", "tightfit train").replace("\\\n", "").partition("--out")[0]
    assert job.split()[1:] == JOB.split()


@pytest.mark.slow
def test_the_demo_runs():
    done = subprocess.run([sys.executable, "run", "demo"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "late-parcel,delivery" in done.stdout


@pytest.mark.parametrize("page", [*PAGES, "CONTRIBUTING.md", "CHANGELOG.md", "examples/README.md"])
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text()):
        target = (ROOT / page).parent / (file or Path(page).name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], anchor


def test_the_flags_that_the_guides_advise_exist():
    """Much of their advice is in prose, which no other test runs."""
    pages = [ROOT / "docs/tutorial.md", ROOT / "docs/reference/troubleshooting.md", *ROOT.glob("docs/guides/*.md")]
    flag = re.compile(r"`(--[a-z][a-z-]*)")
    advised = {name for page in pages for name in flag.findall(page.read_text())}
    assert advised - {"--config", "--json", "--help", "--help-all"} <= set(flag.findall(FLAGS_PAGE.read_text()))


def test_the_keywords_that_stand_for_trainers_exist():
    import inspect

    import tightfit

    rows = [
        line.split("|")
        for line in (ROOT / "docs/reference/trainer.md").read_text().splitlines()
        if line.startswith("| ")
    ]
    named = {name for row in rows for name in re.findall(r"`(\w+)=", row[2])}
    assert len(named) > 25
    assert named <= inspect.signature(tightfit.train).parameters.keys()
