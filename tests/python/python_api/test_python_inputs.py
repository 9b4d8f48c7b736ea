"""Data in memory gives the bytes that a file gives, and its faults are named by row and column."""

import tempfile

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tightfit
from cli_support import LEARNS, losses_of, read_json, results_in, reviews

pytestmark = pytest.mark.filterwarnings("ignore::tightfit.RunWarning")

KINDS = {
    "pandas": pd.DataFrame,
    "pandas with Arrow types": lambda rows: pd.DataFrame(rows).convert_dtypes(dtype_backend="pyarrow"),
    "pandas with the id as its index": lambda rows: pd.DataFrame(rows).set_index("id"),
    "pandas with categories": lambda rows: pd.DataFrame(rows).astype({"liked": "category", "text": "category"}),
    "Polars": pl.DataFrame,
    "lazy Polars": pl.LazyFrame,
    "Arrow": pa.Table.from_pylist,
    "Arrow reader": lambda rows: pa.Table.from_pylist(rows).to_reader(7),
    "datasets": datasets.Dataset.from_list,
    "reordered datasets": lambda rows: datasets.Dataset.from_list(rows[::-1]).select(range(len(rows))[::-1]),
    "streamed datasets": lambda rows: datasets.Dataset.from_list(rows).to_iterable_dataset(),
    "dicts": list,
    "columns": lambda rows: {key: np.array([row[key] for row in rows]) for key in rows[0]},
}


def test_every_kind_of_table_gives_the_commands_bytes(cli, api):
    cli.train(test=cli.table)
    for kind, make in KINDS.items():
        api.train(train=make(api.rows), test=make(api.rows), overwrite=True)
        assert results_in(api.out) == results_in(cli.out), kind


@pytest.mark.parametrize(
    "options",
    [
        {"label": "subject", "folds": 2, "pooling": "mean", "class_weight": "balanced", "keep_columns": ["mood"]},
        {"label": ["score", "length"], "betas": (0.8, 0.9), "lora": 2, "no_shuffle": True, "weight": "length"},
        {"label": ["liked", "strong"], "text": None, "template": "-{subject}: {text}", "lr": 1 / 3e3},
        pytest.param(
            {"label": "mood", "text": ["subject", "text"], "memory": "1GiB", "device": "xla-cpu:2"},
            marks=pytest.mark.slow,
        ),
    ],
)
def test_the_same_options_give_the_same_bytes(cli, api, options):
    cli.train(**options)
    run = api.train(train=pd.DataFrame(api.rows), **options)
    assert results_in(api.out) == results_in(cli.out)
    assert run.metrics == read_json(cli.out / "summary.json")["metrics"]

    same = {"device": options.get("device")}
    cli.predict(**same)
    run.predict(pd.DataFrame(api.rows), out=cli.folder / "python.csv")
    assert (cli.folder / "python.csv").read_bytes() == (cli.folder / "predictions.csv").read_bytes()
    assert run.evaluate(api.rows).items() >= cli.evaluate(**same)["metrics"].items()


def test_paths_and_frames_may_be_mixed(cli, api):
    cli.train()
    first = cli.write("first.csv", api.rows[:10])
    api.train(train=[str(first), pd.DataFrame(api.rows[10:30]), pl.DataFrame(api.rows[30:])])
    assert results_in(api.out) == results_in(cli.out)


@pytest.mark.parametrize("make", [list, tuple, np.array, pd.Series, pl.Series, pa.array, iter])
def test_texts_come_with_their_labels(cli, api, make):
    cli.train()
    texts, labels = [row["text"] for row in api.rows], [row["liked"] for row in api.rows]
    run = api.train(train=make(texts), labels=make(labels), text=None, label=None)
    assert losses_of(api.out) == losses_of(cli.out)
    assert np.asarray(run.predict(make(texts))["label"]).tolist() == [float(row["liked"]) for row in cli.predict()]


def test_pairs_and_several_labels_come_as_lists(cli, api):
    cli.train(text=["subject", "text"], label=["score", "length"])
    pairs = [(row["subject"], row["text"]) for row in api.rows]
    labels = np.array([[row["score"], row["length"]] for row in api.rows])
    run = api.train(train=pairs, labels=labels, text=None, label=["score", "length"])
    assert losses_of(api.out) == losses_of(cli.out)
    assert run.predict(pairs)["score"].tolist() == [float(row["score"]) for row in cli.predict()]


def test_arrays_of_ids_are_read_as_their_files_are(cli, api):
    draw = np.random.default_rng(0)
    arrays = {"train": draw.integers(5, 50, (30, 8)), "labels": draw.integers(0, 2, 30)}
    arrays["mask"] = np.arange(8) < draw.integers(2, 9, (30, 1))
    for name, array in arrays.items():
        np.save(cli.folder / name, array)
    cli.train(text=None, label=None, **{name: cli.folder / f"{name}.npy" for name in arrays})
    run = api.train(text=None, label=None, **arrays)
    assert results_in(api.out) == results_in(cli.out)

    ragged = [row[mask].tolist() for row, mask in zip(arrays["train"], arrays["mask"], strict=True)]
    assert run.predict(ragged).equals(run.predict(arrays["train"], mask=arrays["mask"]))


def test_pre_training_takes_a_list_of_texts(cli, api):
    cli.tightfit(
        "pretrain", "--model", cli.model, "--train", cli.table, "--text", "text", "--out", cli.out, "--threads", 1
    )
    run = tightfit.pretrain(model=cli.model, train=[row["text"] for row in api.rows], out=api.out, threads=1)
    assert results_in(api.out) == results_in(cli.out)
    assert "masked_accuracy" in run.metrics


def test_awkward_texts_and_ids_survive(cli, api):
    texts = ['say "no"', "a,b\r\nc", "", "[1]", "NaN", "null", " padded ", "\x1e{}", "é\U0001f600", "=1+1"]
    rows = [{"id": f"{number:03}", "text": text} for number, text in enumerate(texts)]
    run = api.train()
    expected = cli.predict(model=api.out, data=cli.write("awkward.csv", rows))
    predicted = run.predict(pd.DataFrame(rows), keep_columns="text")
    assert predicted["id"].tolist() == [row["id"] for row in rows]
    assert predicted["text"].tolist() == texts
    assert (
        predicted["liked"].tolist() == run.predict(texts)["liked"].tolist() == [float(row["liked"]) for row in expected]
    )
    assert run.predict(["[1]"])["liked"][0] == pytest.approx(predicted["liked"][3])


def test_predictions_come_in_the_callers_kind_of_table(api):
    run = api.train()
    frame = pd.DataFrame(api.rows, index=range(140, 100, -1))
    assert run.predict(frame).index.equals(frame.index)
    assert isinstance(run.predict(pl.DataFrame(api.rows)), pl.DataFrame)
    assert isinstance(run.predict(pa.Table.from_pylist(api.rows)), pa.Table)
    assert isinstance(run.predict(["good"]), pd.DataFrame)


def test_missing_labels_are_those_of_an_empty_cell(cli, api):
    rows = [row | {"score": None if number % 5 == 0 else row["score"]} for number, row in enumerate(api.rows)]
    cli.train(train=cli.write("holes.csv", rows), label=["score", "length"])
    for frame in (pd.DataFrame(rows), pd.DataFrame(rows).convert_dtypes(), pl.DataFrame(rows)):
        api.train(train=frame, label=["score", "length"], overwrite=True)
        assert losses_of(api.out) == losses_of(cli.out)


def test_columns_that_are_not_used_may_hold_anything(api):
    frame = pd.DataFrame(api.rows).assign(
        day=pd.Timestamp("2020-01-02"), thing=object(), raw=b"\xff", nested=[{1: 2}] * 40
    )
    assert api.train(train=frame).finished


def changed(row, **cells):
    rows = reviews(40)
    rows[row] |= cells
    return pd.DataFrame(rows)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"train": changed(7, score="high"), "label": "score", "task": "regression"}, '<train>, row 7, column "score"'),
        ({"valid": changed(31, liked=None)}, '<valid>, row 31, column "liked"'),
        ({"test": changed(3, text=b"bytes")}, '<test>, row 3, column "text": holds bytes'),
        ({"text": "txet"}, '<train>: there is no column "txet"'),
        ({"train": pd.DataFrame(columns=["text", "liked"])}, "<train>: has no rows"),
        ({"train": pd.DataFrame([["a", "b"]], columns=["text", "text"])}, "several columns are named 'text'"),
        ({"train": datasets.DatasetDict(a=datasets.Dataset.from_list(reviews(4)))}, "has the splits a"),
        ({"train": {"text": ["a", "b"], "liked": [1]}}, "its columns have 1 to 2 rows"),
        ({"train": ["a", "b"]}, "Pass labels="),
        ({"train": ["a", "b"], "labels": [0]}, "<labels>: has 1 rows, and <train> has 2"),
        ({"train": {"a", "b"}, "labels": [0, 1]}, "<train>: is a set"),
        ({"labels": [0] * 40}, "Name their columns with label="),
        ({"train": [[5], [6]], "mask": [[1], [1]]}, "mask: goes with a NumPy array"),
        ({"train": 5}, "<train>: is a int"),
        ({"train": np.array([[5, 6], [7, 10**6]]), "labels": [0, 1], "text": None, "label": None}, "<train>, row 1"),
        ({"epochs": [1, 2]}, "epochs: takes a name or a number"),
        ({"no_shuffle": "yes"}, "no_shuffle: 'yes' is neither True nor False"),
        ({"batch_size": 0}, "batch-size"),
    ],
)
def test_bad_input_is_named_by_its_place_and_leaves_nothing(api, tmp_path, monkeypatch, options, expected):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", None)
    with pytest.raises(tightfit.InputError) as refusal:
        api.train(**options)
    assert expected in str(refusal.value)
    assert "/proc/" not in str(refusal.value)
    assert not api.out.exists()
    assert not list(scratch.iterdir())


def test_one_text_is_not_taken_for_its_letters(api):
    with pytest.raises(tightfit.InputError, match="For one text, pass a list"):
        api.train().predict("the film was good")


def test_the_index_of_a_series_is_its_ids(api):
    frame = pd.DataFrame(api.rows).assign(id=np.random.default_rng(0).permutation(40)).set_index("id")
    sample = pd.DataFrame({"id": range(40), "liked": 0.5})
    run = api.train(test=frame["text"], sample_submission=sample, **LEARNS)
    expected = run.predict(frame, sample_submission=sample)
    assert run.predict(frame["text"], sample_submission=sample).equals(expected)
    pd.testing.assert_frame_equal(run.submission, expected, atol=1e-6)
    assert len(run.predict(pd.Index(["good", "bad"]))) == 2


def test_a_list_of_texts_fills_the_runs_template(api):
    frame = pd.DataFrame(api.rows)
    run = api.train(text=None, template="{{red}} {mood} was {mood}!")
    assert run.predict(frame["mood"])["liked"].equals(run.predict(frame)["liked"])
    for options in ({"text": None, "template": "{mood} {text}"}, {"text": ["mood", "text"]}):
        with pytest.raises(tightfit.InputError, match="<data>: has one text a row"):
            api.train(overwrite=True, **options).predict(frame["mood"])


@pytest.mark.parametrize("folds", [None, 2])
@pytest.mark.parametrize(
    "ids", [lambda frame: frame, lambda frame: frame.drop(columns="id"), lambda frame: frame.set_index("id")]
)
def test_a_runs_tables_line_up_with_shuffled_frames(api, folds, ids):
    frame = ids(pd.DataFrame(api.rows).assign(own=range(40)).sample(frac=1, random_state=0))
    run = api.train(train=frame, test=frame[::-1], folds=folds, keep_columns="own")
    for table in (run.oof, run.test_predictions):
        assert frame.loc[table.index, "own"].tolist() == table["own"].tolist()


def test_ids_classes_and_kept_columns_keep_their_types(api):
    frame = pd.DataFrame(api.rows).assign(
        id=[str(number) for number in range(40)], liked=lambda rows: rows["liked"] == 1
    )
    frame = frame.assign(holes=[None, 1.5] * 20)
    kept = ["liked", "score", "strong", "mood", "holes"]
    run = api.train(train=frame, folds=2, keep_columns=kept)
    for table in (run.oof, run.predict(frame, keep_columns=kept)):
        copied = table.drop(columns="liked").rename(columns={"liked_input": "liked"})
        pd.testing.assert_frame_equal(copied[["id", *kept]], frame[["id", *kept]])
    assert run.predict(["good"], output="class", per_fold=True).dtypes.tolist() == [np.int64, bool, bool, bool]


def test_a_submissions_columns_are_typed_whatever_their_order(api, cli):
    rows = [{"id": f"{number:03}", "text": row["text"]} for number, row in enumerate(api.rows)]
    sample = cli.write("sample.csv", [{"mood": 0.5, "id": row["id"]} for row in rows])
    submission = api.train(
        label="mood", positive="sad", test=cli.write("test.csv", rows), sample_submission=sample, **LEARNS
    ).submission
    assert submission["id"].tolist() == [row["id"] for row in rows]
    assert submission["mood"].dtype == float
