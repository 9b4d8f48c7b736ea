"""A job stays inside --memory while it reads its tables, or stops below it with status 3."""

import json
import random
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

from cli_support import EXACT, LEARNS, Commands, flags, read_table, reviews, run_measured
from table_files import FORMATS, delimited, json_lines, saved
from tightfit.engine import Question
from tightfit.needs import Needs
from tightfit.tables.wanted_columns import wanted_columns

MIB = 2**20
pytestmark = pytest.mark.release_only


@pytest.fixture(scope="module")
def trained(command, tiny_bert, tmp_path_factory):
    cli = Commands(command, tiny_bert, tmp_path_factory.mktemp("trained"))
    cli.train(text=None, template="-{subject}: {text}", id="mood", **LEARNS)
    return cli


@pytest.fixture
def within(launcher_variables):
    def run(mib, status, *words, **options):
        words = [sys.executable, "-m", "tightfit", *words, "--memory", f"{mib}MiB"]
        done, usage = run_measured(words, env=launcher_variables, **options)
        assert done.returncode == status, done.stderr
        assert usage.peak_bytes <= mib * MIB
        return done.stderr

    return run


def with_a_text_of(mib):
    return [row | {"text": "so good " * (mib * MIB // 8)} if row["id"] == "r3" else row for row in reviews(8)]


@pytest.mark.parametrize(("write", "mib"), [(delimited, 4), (delimited, 60), (json_lines, 40)])
def test_a_huge_text_stops_a_pipe_below_the_budget(trained, within, write, mib):
    words = flags(model=trained.out, data="/dev/stdin", out=trained.folder / "p.csv")
    assert "Raise --memory" in within(140, 3, "predict", *EXACT, *words, input=write(with_a_text_of(mib)))


def test_a_huge_text_stops_training_before_it_is_tokenised(cli, within):
    assert "t.csv, line 5: the text" in within(140, 3, *cli.train_words(train=cli.write("t.csv", with_a_text_of(8))))


def test_a_huge_sequence_stops_below_the_budget(cli, within):
    sequences = saved(cli.folder / "t.fa", ">a\n" + "ACGT" * 15 * MIB)
    assert "t.fa, line 1: the row" in within(140, 3, *cli.train_words(test=sequences))


@pytest.mark.parametrize(("name", "mib"), [("t.parquet", 100), ("t.arrow", 250)])
def test_a_huge_cell_stops_the_conversion_below_the_budget(cli, within, name, mib):
    rows = [{"text": random.Random(0).randbytes(MIB).hex() * (mib // 2), "liked": 0}, {"text": "a", "liked": 1}]
    table = saved(cli.folder / name, FORMATS[name](rows))
    assert f"{name}: converting it needs" in within(260, 3, *cli.train_words(train=table))
    table.unlink()


def test_a_long_text_that_parquet_stores_once_is_unpacked_a_few_rows_at_a_time(cli, within):
    notes = pa.DictionaryArray.from_arrays([0] * 400, [random.Random(0).randbytes(MIB // 4).hex()])
    table = pa.Table.from_pylist(reviews(400)).append_column("note", notes)
    pyarrow.parquet.write_table(table, cli.folder / "t.parquet", store_schema=False)
    within(280, 0, *cli.train_words(train=cli.folder / "t.parquet", keep_columns="note", rows=8))


@pytest.mark.parametrize("name", ["t.parquet", "t.feather"])
def test_a_column_that_nothing_names_costs_nothing(trained, within, name):
    repeated = pa.DictionaryArray.from_arrays([0] * 600, [random.Random(0).randbytes(MIB // 4).hex()])
    table, path = pa.Table.from_pylist(reviews(600)).append_column("context", repeated), trained.folder / name
    if name == "t.parquet":
        pyarrow.parquet.write_table(table, path, store_schema=False)
    else:
        pyarrow.feather.write_feather(table, path)
    within(280, 0, "evaluate", *EXACT, *flags(model=trained.out, data=path))


def test_the_ids_that_a_sample_names_are_converted(trained):
    rows = [{"Key": row["id"], "subject": row["subject"], "text": row["text"]} for row in reviews(4)]
    table = saved(trained.folder / "test.parquet", FORMATS["t.parquet"](rows))
    sample = trained.write("sample.csv", [{"key": row["Key"], "liked": 0.5} for row in reversed(rows)])
    trained.run("predict", data=table, sample_submission=sample, out=trained.folder / "submission.csv")
    expected = [row["liked"] for row in reversed(trained.predict(data=table))]
    assert [row["liked"] for row in read_table(trained.folder / "submission.csv")] == expected


def test_columns_are_named_by_flags_a_config_or_the_models_record(trained, tmp_path, engine, monkeypatch):
    monkeypatch.setenv("TIGHTFIT_ENGINE", str(engine))
    columns = ["ID", "text", "Subject", "mood", "liked", "liked_0", "score", "7", "a_attention_mask"]

    def unwanted(*words):
        needs = Needs(**Question("--needs", *map(str, words)).answer())
        wanted = wanted_columns(needs, list(map(Path, needs.models)))
        return [column for column in columns if not wanted.includes(column)]

    assert unwanted("train", "--model", trained.out) == ["score", "7"]
    assert unwanted("predict", "--model", trained.out, "--text=score") == ["text", "Subject", "liked", "liked_0", "7"]
    config = saved(tmp_path / "config.json", json.dumps({"template": "-{subject}", "label": ["score"], "group": "7"}))
    assert unwanted("train", "--config", config) == ["text", "mood", "liked", "liked_0"]
    assert unwanted("predict", "--model", "owner/not-yet-downloaded", "--text", "text") == []
