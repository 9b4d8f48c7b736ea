"""A ClassLabel or a categorical column reaches the engine as its names, from files, saved datasets and frames."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

import datasets
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from cli_support import losses_of, read_json, read_lines, read_table, reviews
from tightfit.errors import InputError
from tightfit.frames import Frames, path_to
from tightfit.inputs import pass_inputs
from tightfit.needs import Needs
from tightfit.tables.conversion import convert_tables

NAMES = ["sad", "happy", "unused"]
FEATURES = {"text": datasets.Value("string"), "y": datasets.ClassLabel(names=NAMES)}
LABELLED = datasets.Dataset.from_dict(
    {"text": list("abc"), "y": [1, -1, 0], "tags": [[0, 1], [], [2]]},
    datasets.Features(FEATURES | {"tags": datasets.Sequence(FEATURES["y"])}),
)
NAMED_CELLS = {"y": ["happy", -1, "sad"], "tags": [["sad", "happy"], [], ["unused"]]}
CATEGORICAL = pd.DataFrame(
    {"text": list("abc"), "y": pd.Categorical(["happy", None, "sad"], NAMES), "tags": pd.Categorical([300, 7, 300])}
)


def as_the_engine_gets_it(rows_file, schema_file):
    rows = read_lines(rows_file)
    classes = {own["column"]: (own["names"], own["are_numbered"]) for own in read_json(schema_file)["classes"]}
    return {name: [row[name] for row in rows] for name in rows[0] if name != "text"}, classes


def converted(path):
    with ExitStack() as files:
        needs = Needs("train", tables=[str(path)], columns=["text", "y", "tags"], names_text=True, names_label=True)
        table = convert_tables(needs, [], lambda: files.enter_context(tempfile.TemporaryFile()), path_to)[str(path)]
        return as_the_engine_gets_it(table["file"], table["schema"])


def passed(**options):
    with Frames() as frames:
        pass_inputs(options, frames)
        frame = frames.stand_ins["<train>"]
        return as_the_engine_gets_it(frame["file"], frame["schema"])


def test_class_labels_become_their_names(tmp_path):
    expected = NAMED_CELLS, {"y": (NAMES, True), "tags": (NAMES, True)}
    LABELLED.to_parquet(tmp_path / "t.parquet")
    LABELLED.save_to_disk(tmp_path / "saved", num_shards=2)
    LABELLED.save_to_disk(tmp_path / "whole")
    for path in (tmp_path / "t.parquet", tmp_path / "saved", next(tmp_path.glob("whole/*.arrow"))):
        assert converted(path) == expected
    for frame in (LABELLED, LABELLED.to_iterable_dataset(), LABELLED.data.table):
        assert passed(train=frame) == expected
    assert passed(train=list("abc"), labels=LABELLED["y"]) == ({"label": NAMED_CELLS["y"]}, {"label": (NAMES, True)})


def test_a_number_without_a_name_is_refused():
    table = pa.table({"text": ["a"], "y": [3]}, datasets.Features(FEATURES).arrow_schema)
    with pytest.raises(InputError, match='column "y": holds 3, and its ClassLabel has only 3 names'):
        passed(train=table)


def test_categorical_columns_are_declared_with_their_names(tmp_path):
    expected = {"y": (NAMES, False), "tags": (["7", "300"], False)}
    CATEGORICAL.to_parquet(tmp_path / "t.parquet")
    CATEGORICAL.to_feather(tmp_path / "t.feather")
    for name in ("t.parquet", "t.feather"):
        assert converted(tmp_path / name) == ({"y": ["happy", None, "sad"], "tags": [300, 7, 300]}, expected)
    for frame in (CATEGORICAL, pa.Table.from_pandas(CATEGORICAL), dict(CATEGORICAL.items())):
        assert passed(train=frame)[1] == expected
    polars = pl.DataFrame({"y": ["sad", "happy"], "z": ["b", "a"]}, {"y": pl.Enum(NAMES), "z": pl.Categorical})
    assert passed(train=polars)[1] == {"y": (NAMES, False), "z": (["a", "b"], False)}
    assert passed(train=list("abc"), labels=CATEGORICAL["y"])[1] == {"label": (NAMES, False)}


def test_a_saved_dataset_trains_as_its_rows(cli, command):
    cli.tightfit = command
    cli.train(label="mood", positive="sad", out=cli.folder / "plain")
    table = datasets.Dataset.from_list(reviews(40)).class_encode_column("mood")
    datasets.DatasetDict(train=table).save_to_disk(cli.folder / "one", num_shards={"train": 3})
    cli.train(label="mood", train=cli.folder / "one")
    assert losses_of(cli.out) == losses_of(cli.folder / "plain")
    assert read_table(cli.out / "valid_predictions.csv") == read_table(cli.folder / "plain/valid_predictions.csv")

    datasets.DatasetDict(train=table, test=table).save_to_disk(cli.folder / "two")
    refusal = cli.run("evaluate", data=cli.folder / "two", status=2).stderr
    assert f"Name the folder of one: {cli.folder / 'two/train'}, {cli.folder / 'two/test'}." in refusal
    assert cli.evaluate(data=f"{cli.folder}/two/test/")["metrics"] == cli.evaluate()["metrics"]
    next(Path(cli.folder).glob("one/train/*00001-*")).unlink()
    assert "is a shard of the dataset, and is missing" in cli.run("evaluate", data=cli.folder / "one", status=2).stderr
