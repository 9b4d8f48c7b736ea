"""Past each limit a file is refused, before it has taken much time or memory."""

import gzip
import json
import shutil
import struct
import sys

import pytest

from cli_support import flags, read_json, reviews, run_measured
from table_files import FORMATS, saved, zipped
from tiny_models import make_tiny_model

MIB = 2**20
pytestmark = pytest.mark.release_only


@pytest.fixture
def refusal(cli, launcher_variables):
    def run(*words, **options):
        words = words or cli.train_words(**options)
        done, usage = run_measured([sys.executable, "-m", "tightfit", *words], env=launcher_variables)
        assert done.returncode == 2, done.stderr
        assert usage.peak_bytes < 256 * MIB
        assert usage.processor_seconds < 5
        return done.stderr

    return run


LONG = "the row has more than 64 MiB"
WIDE = "more than 100,000 columns"
PACKED = "more than 500 times its size"
TABLES = {
    "long.csv": (lambda: "text,liked\n" + "x" * 200 * MIB, "line 2: " + LONG),
    "quote.tsv": (lambda: 'text\tliked\na\t1\n"' + "x" * 200 * MIB, "line 3: " + LONG),
    "quotes.csv": (lambda: "text,liked\n" + '"' * 140 * MIB, LONG),
    "long.jsonl": (lambda: '{"text": "' + "x" * 200 * MIB, LONG),
    "wide.csv": (lambda: "text,liked" + "," * 100 * MIB, WIDE),
    "wide.jsonl": (lambda: json.dumps(dict.fromkeys(map(str, range(200_000)))), WIDE),
    "deep.jsonl": (lambda: '{"text": ' + "[" * 10 * MIB, "nested more than 100 deep"),
    "bomb.csv.gz": (lambda: gzip.compress(b"text,liked\n" + b"a,1\n" * 4 * MIB), PACKED),
    "bomb.zip": (lambda: zipped({"t.csv": "text,liked\n" + "a" * 100 * MIB}), PACKED),
    "bomb.xlsx": (lambda: zipped({"xl/workbook.xml": " " * 100 * MIB}), PACKED),
    "bomb.parquet": (lambda: FORMATS["t.parquet"]([{"text": "a" * 20_000, "liked": 1}] * 5000), PACKED),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_past_a_limit(cli, refusal, name):
    content, message = TABLES[name]
    table = saved(cli.folder / name, content())
    assert message in refusal(train=table)
    table.unlink()


@pytest.mark.parametrize("start", ["", ">a\n", ">"])
def test_a_sequence_or_its_name_past_the_limit(cli, refusal, start):
    data = saved(cli.folder / ("a.fa" if start else "a.txt"), start + "A" * 200 * MIB)
    assert LONG in refusal("tokenize", *flags(model=cli.model, data=data, out=cli.folder / "ids.jsonl"))
    data.unlink()


def safetensors(header):
    return struct.pack("<Q", len(header)) + header.encode()


def many_tensors():
    entry = {"dtype": "F32", "shape": [0], "data_offsets": [0, 0]}
    return safetensors(json.dumps(dict.fromkeys(map(str, range(200_000)), entry)))


MODEL_FILES = {
    "header": ("model.safetensors", lambda: safetensors("{" + " " * 20 * MIB + "}"), "the limit is 16777216"),
    "tensors": ("model.safetensors", many_tensors, "has 200000 tensors, and the limit is 100000"),
    "depth": ("pytorch_model.bin", lambda: zipped({"a/data.pkl": b"\x80\x02)" + b"\x85" * MIB}, 0), "100 deep"),
    "pickle": ("pytorch_model.bin", lambda: zipped({"a/data.pkl": b"\x80\x02" + b"N" * 9 * MIB}, 0), "than 32 MiB"),
    "nesting": ("config.json", lambda: "[" * 101 + "0" + "]" * 101, "nested more than 100 deep"),
    "size": ("tokenizer.json", lambda: " " * 129 * MIB, "the limit is 134217728"),
    "config": ("config.json", lambda: " " * 129 * MIB, "more than 128 MiB"),
    "layers": ("config.json", lambda: '{"model_type": "bert", "num_hidden_layers": 1000000000}', "from 1 to 1024"),
}


@pytest.mark.parametrize("case", MODEL_FILES)
def test_a_model_file_past_a_limit(cli, refusal, case):
    name, content, message = MODEL_FILES[case]
    model = shutil.copytree(cli.model, cli.folder / "model")
    if name.endswith(".bin"):
        (model / "model.safetensors").unlink()
    saved(model / name, content())
    assert message in refusal(model=model)
    shutil.rmtree(model)


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"])
def test_a_model_file_that_never_ends(cli, refusal, name):
    model = shutil.copytree(cli.model, cli.folder / "model")
    (model / name).unlink()
    (model / name).symlink_to("/dev/zero")
    assert f"{name}: is a pipe or a device" in refusal(model=model)


@pytest.mark.parametrize(("pattern", "length"), [("(a+)+[bc]", 60), ("a*a*a*[bc]", 5000), ("a*+[bc]", MIB)])
def test_a_pattern_that_takes_too_long_on_a_row(cli, refusal, pattern, length):
    model = make_tiny_model(cli.folder / "model", "llama")
    split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
    saved(model / "tokenizer.json", json.dumps(read_json(model / "tokenizer.json") | {"pre_tokenizer": split}))
    saved(model / "tokenizer_config.json", '{"tokenizer_class": "PreTrainedTokenizerFast"}')
    rows = [row | {"text": "a" * length} for row in reviews(4)]
    assert "the pattern gave up" in refusal(model=model, train=cli.write("long.csv", rows))


@pytest.mark.parametrize("name", ["t.parquet", "t.feather", "t.arrow", "t.xlsx", "t.json"])
def test_converting_and_parsing_are_within_the_plan(cli, launcher_variables, name):
    rows = [row | {"other": f"{number} " * 1000} for number, row in enumerate(reviews(4000))]
    words = cli.train_words(train=saved(cli.folder / name, FORMATS[name](rows)), max_steps=1, json=True)
    done, usage = run_measured([sys.executable, "-m", "tightfit", *words], env=launcher_variables)
    assert usage.peak_bytes <= json.loads(done.stdout)["planned_host_bytes"] < 280 * MIB
