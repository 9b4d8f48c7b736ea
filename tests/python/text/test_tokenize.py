"""The `tokenize` command, and the reading of tables as it shows."""

import csv
import json
import random
import shutil

import numpy as np
import pytest
import transformers

from cli_support import flags, read_lines, reviews
from tiny_models import FAMILIES, make_tiny_model


def tokenize(cli, status=0, **options):
    defaults = {"model": cli.model, "data": cli.table, "text": "text", "out": cli.folder / "ids.jsonl"}
    return cli.tightfit("tokenize", *flags(**(defaults | options)), status=status)


def ids_of(cli, **options):
    tokenize(cli, **options)
    return [line["input_ids"] for line in read_lines(cli.folder / "ids.jsonl")]


@pytest.mark.parametrize("family", FAMILIES)
def test_both_formats_hold_the_ids_of_transformers(cli, family):
    model = make_tiny_model(cli.folder / "model", family)
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    pairs = [[row[name] for row in reviews(40)] for name in ("text", "subject")]
    options = {"model": model, "text": ["text", "subject"], "max_length": 10}
    assert ids_of(cli, **options) == tokenizer(*pairs, truncation=True, max_length=10)["input_ids"]
    tokenize(cli, out=cli.folder / "ids.npy", **options)
    padded = tokenizer(*pairs, truncation=True, max_length=10, padding=True)["input_ids"]
    assert np.load(cli.folder / "ids.npy").tolist() == padded


def test_json_lines_hold_the_token_types_of_pairs(cli):
    tokenize(cli, text=["text", "subject"])
    pairs = [[row[name] for row in reviews(40)] for name in ("text", "subject")]
    expected = transformers.AutoTokenizer.from_pretrained(cli.model)(*pairs, return_token_type_ids=True)
    assert [line["token_type_ids"] for line in read_lines(cli.folder / "ids.jsonl")] == expected["token_type_ids"]


def test_only_the_tokenizer_is_needed(cli):
    folder = cli.folder / "other"
    shutil.copytree(cli.model, folder, ignore=shutil.ignore_patterns("*.safetensors"))
    (folder / "config.json").write_text('{"model_type": "mamba"}')
    expected = ids_of(cli, rows=3)
    assert len(expected) == 3
    assert ids_of(cli, model=folder, rows=3) == ids_of(cli, model=None, tokenizer=folder, rows=3) == expected


def test_roberta_has_514_positions_but_takes_512(cli):
    model = make_tiny_model(cli.folder / "model", "roberta", max_position_embeddings=514)
    table = cli.write("long.csv", [{"text": "good" + " good" * 599, "liked": row} for row in (0, 1)])
    ids = ids_of(cli, model=model, data=table)[0]
    assert (len(ids), ids[-1]) == (512, 2)
    assert len(ids_of(cli, model=model, data=table, max_length=0)[0]) == 602
    assert "--max-length 512 or less" in cli.refusal(model=model, train=table, max_length=514)
    assert json.loads(cli.train(model=model, train=table, valid_fraction=0, json=True).stdout)["tokens"] == 1024


def test_an_unknown_format_is_refused(cli):
    assert ".jsonl or .npy" in tokenize(cli, out=cli.folder / "ids.txt", status=2).stderr


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize(("name", "delimiter"), [("t.csv", ","), ("t.tsv", "\t")])
def test_awkward_fields_are_read_as_python_wrote_them(cli, name, delimiter, quoting):
    # Byte-level BPE loses nothing, so equal ids mean equal text.
    model = make_tiny_model(cli.folder / "model", "roberta")
    draw = random.Random(0)
    pieces = ['"', '""', ",", "\t", "\n", "\r\n", "\r", " ", "a", "\\", "\u00e9", "\U0001f600", "\ufeff"]
    rows = [
        {key: "".join(draw.choices(pieces, k=draw.randrange(6))) for key in ("a", "text", "b")} for _ in range(5000)
    ]
    # A line of nothing but separators is no row.
    rows = [row for row in rows if any(row.values())]
    table = cli.write(name, rows, delimiter=delimiter, quoting=quoting)
    expected = transformers.AutoTokenizer.from_pretrained(model)([row["text"] for row in rows])["input_ids"]
    assert ids_of(cli, model=model, data=table) == expected


def test_literal_quotes_in_the_sms_corpus_lose_no_row(cli, shared_data):
    table = shared_data / "sms-spam/SMSSpamCollection"
    texts = [line.split("\t")[1] for line in table.read_text(encoding="utf-8").rstrip("\n").split("\n")]
    expected = transformers.AutoTokenizer.from_pretrained(cli.model)(texts)["input_ids"]
    assert len(expected) == 5574
    assert ids_of(cli, data=table, no_header=True, text=2, max_length=0) == expected
