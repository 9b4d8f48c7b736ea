"""Runs `tightfit tokenize` and `tightfit-text-probe` on lists of texts, and compares ids."""

import csv
import json
import subprocess

NO_LIMIT = 1_000_000


def auto_tokenizer(folder):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder, model_max_length=NO_LIMIT)


def added(content, **flags):
    """An added token, as tokenizer_config.json spells it."""
    return {"content": content, "lstrip": False, "rstrip": False, "normalized": False, "special": False, **flags}


def write_configs(folder, model_type, **tokenizer_config):
    (folder / "config.json").write_text(json.dumps({"model_type": model_type}))
    (folder / "tokenizer_config.json").write_text(json.dumps(tokenizer_config))
    return folder


def engine_ids(tightfit, scratch, folder, *columns, max_length=NO_LIMIT, keep="head"):
    names = ["first", "second"][: len(columns)]
    table, out = scratch / "texts.csv", scratch / "ids.jsonl"
    with table.open("w", newline="", encoding="utf-8") as file:
        rows = zip(range(len(columns[0])), *columns, strict=True)
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([["id", *names], *rows])
    options = ["--max-length", max_length, "--truncate", keep]
    tightfit("tokenize", "--model", folder, "--data", table, "--text", *names, *options, "--out", out)
    return [json.loads(line)["input_ids"] for line in out.read_text().splitlines()]


def text_probe(engine, *arguments, texts=()):
    """Gives the values that tests/text/text_probe.cpp prints."""
    lines = "".join(json.dumps(text) + "\n" for text in texts)
    printed = subprocess.check_output([engine.with_name("tightfit-text-probe"), *arguments], input=lines.encode())
    return [json.loads(line) for line in printed.splitlines()]


def assert_same_ids(rows, ours, expected):
    """Fails with the shortest row that differs."""
    wrong = [case for case in zip(rows, ours, expected, strict=True) if case[1] != case[2]]
    if wrong:
        row, got, wanted = min(wrong, key=lambda case: len(case[2]))
        raise AssertionError(f"{len(wrong)} of {len(rows)} rows differ, such as {row!a}:\n{got} is not\n{wanted}")
