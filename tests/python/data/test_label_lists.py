"""One --label column of lists behaves as several columns do."""

import json

import numpy as np
import pytest

from cli_support import distinct_reviews, losses_of, read_json, read_table

NAMES = ["root", "leaf", "ear"]
VALUES = np.random.default_rng(0).normal(5, 2, (24, 3)).round(3)
FLAGS = np.random.default_rng(0).integers(0, 2, (24, 3))
ONE_HOT = np.eye(3, dtype=int)[np.arange(24) % 3]


def as_lists(values, spell=lambda row: str(row.tolist()), name="y", start=0):
    reviews = distinct_reviews(len(values), start)
    return [{"text": review["text"], name: spell(row)} for review, row in zip(reviews, values, strict=True)]


def as_columns(values, start=0):
    pairs = zip(distinct_reviews(len(values), start), values.tolist(), strict=True)
    return [{"text": review["text"]} | dict(zip(NAMES, row, strict=True)) for review, row in pairs]


def wrapped(row):
    return np.array2string(row, max_line_width=12)


@pytest.mark.parametrize(
    ("values", "task"),
    [(np.where(VALUES < 3, np.nan, VALUES), None), (FLAGS, None), (ONE_HOT, "multiclass")],
    ids=["regression", "multilabel", "multiclass"],
)
def test_lists_train_and_score_as_columns_do(cli, values, task):
    runs = {}
    for name, rows, labels in (
        ("columns", as_columns(values), {"label": NAMES}),
        ("lists", as_lists(values, wrapped), {"label": "y", "label_names": NAMES}),
    ):
        table, out = cli.write(f"{name}.tsv", rows, delimiter="\t"), cli.folder / name
        cli.train(train=table, valid=table, test=table, out=out, task=task, **labels)
        summary = read_json(out / "summary.json")
        predicted = [list(row.values()) for row in read_table(out / "test_predictions.csv")]
        runs[name] = (losses_of(out), summary["metrics"], summary["test_metrics"], predicted)
        assert cli.evaluate(model=out, data=table)["metrics"] == pytest.approx(summary["metrics"], abs=1e-5)
    assert runs["lists"] == runs["columns"]
    for model, data, label in (("lists", "columns", None), ("columns", "lists", "y")):
        scored = cli.evaluate(model=cli.folder / model, data=cli.folder / f"{data}.tsv", label=label)
        assert scored["metrics"] == pytest.approx(runs["lists"][1], abs=1e-5)


def test_outputs_are_numbered_and_the_run_remembers_its_list(cli):
    table = cli.folder / "bare.tsv"
    table.write_text("text\ty\n" + "".join(f"{row['text']}\t{row['y']}\n" for row in as_lists(VALUES)))
    assert json.loads(cli.tightfit("plan", *cli.train_words(train=table, label="y", json=True)[1:]).stdout)["fits"]
    cli.train(train=table, label="y", test=cli.write("blank.csv", as_lists(VALUES, lambda _: "")))
    header = ["id", "y_0", "y_1", "y_2"]
    assert list(read_table(cli.out / "test_predictions.csv")[0]) == header
    assert list(read_json(cli.out / "model/config.json")["id2label"].values()) == header[1:]
    assert list(cli.predict()[0]) == list(cli.predict(label="y")[0]) == header
    renamed = cli.write("renamed.csv", as_lists(VALUES, name="z"))
    assert cli.evaluate(data=renamed, label="z")["metrics"] == cli.evaluate(data=table)["metrics"]
    cli.tightfit("train", "--config", cli.out / "config.json", "--out", cli.folder / "again")
    assert losses_of(cli.folder / "again") == losses_of(cli.out)


def test_flags_beside_a_config_replace_what_went_with_its_labels(cli):
    rows = [row | {"z": "[1.5, 2]", "liked": n % 2} for n, row in enumerate(as_lists(VALUES))]
    cli.train(train=cli.write("t.csv", rows), label="y", label_names=NAMES)

    def again(source, name, *words):
        cli.tightfit("train", "--config", source / "config.json", "--out", cli.folder / name, *words)
        return read_json(cli.folder / name / "config.json")

    config = again(cli.out, "logged", "--label", "y", "--label-transform", "log1p")
    assert (config["metric"], config["label_names"]) == ("transformed_mse", NAMES)
    config = again(cli.folder / "logged", "other", "--label", "z")
    assert (config["label_transform"], config.get("label_names") or None) == ("log1p", None)
    assert not again(cli.folder / "logged", "binary", "--label", "liked", "--task", "binary").get("label_transform")


def test_label_names_name_the_columns_of_an_array(cli):
    ids, labels = cli.folder / "ids.npy", cli.folder / "y.npy"
    np.save(ids, np.random.default_rng(0).integers(5, 15, (24, 6)))
    np.save(labels, VALUES)
    options = {"train": ids, "labels": labels, "text": None, "label": None}
    assert "--label-names: gives 2 names" in cli.refusal(label_names=NAMES[:2], **options)
    cli.train(label_names=NAMES, **options)
    assert set(cli.evaluate(data=ids, labels=labels)["metrics_by_target"]) == set(NAMES)
    cli.tightfit("train", "--config", cli.out / "config.json", "--out", cli.folder / "again")
    assert list(read_table(cli.folder / "again/valid_predictions.csv")[0]) == ["id", *NAMES]


@pytest.mark.parametrize("flag", ["train", "valid", "test"])
@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("[1.5, 2]", ": the list has 2 items, and needs 3"),
        (str(np.arange(2000.0)), ": the list was cut short"),
        ("[1.5, -1, 2]", ', item 2 ("y_1"): log1p cannot take "-1"'),
    ],
)
def test_a_bad_list_in_any_table_is_refused_with_its_place(cli, flag, cell, message):
    rows = as_lists(VALUES)
    tables = {"train": cli.write("good.csv", rows)}
    rows[5]["y"] = cell
    tables[flag] = cli.write("bad.csv", rows)
    refusal = cli.refusal(label="y", label_transform="log1p", **tables)
    assert f'bad.csv, line 7, column "y"{message}' in refusal
    assert ("remove its labels" in refusal) == (flag == "test")


def test_another_table_must_have_the_length_that_was_trained(cli):
    good, short = cli.write("good.csv", as_lists(VALUES)), cli.write("short.csv", as_lists(VALUES[:, :2]))
    message = 'short.csv, line 2, column "y": the list has 2 items, and needs 3'
    assert message in cli.refusal(train=good, valid=short, label="y")
    cli.train(train=good, label="y")
    assert message in cli.run("evaluate", data=short, status=2).stderr


def test_names_without_a_list_are_refused(cli):
    assert "--label-names: names the items of a list" in cli.refusal(label=["score", "length"], label_names=["a", "b"])
