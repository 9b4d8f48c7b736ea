"""`predict` and `evaluate`, on a run's model and on stock classifiers."""

import math

import pytest
import torch
import transformers

from cli_support import EXACT, column, names_in, read_json, read_table, reviews
from tiny_models import make_tiny_model, positive_logit


def logits_in_transformers(folder, rows):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).eval()
    with torch.no_grad():
        return model(**tokenizer([row["text"] for row in rows], padding=True, return_tensors="pt")).logits


@pytest.mark.parametrize("place", [".", "model"])
def test_a_run_remembers_its_columns_length_and_pooling(cli, place):
    table = cli.write("keyed.csv", [{"key": f"k{row['id']}"} | row for row in reviews(20)])
    options = {"text": ["text", "subject"], "id": "key", "max_length": 7, "truncate": "tail", "pooling": "mean"}
    cli.train(train=table, test=table, **options)
    during, after = read_table(cli.out / "test_predictions.csv"), cli.predict(model=cli.out / place, data=table)
    assert [row["key"] for row in after] == [f"kr{number}" for number in range(20)]
    assert column(after, "liked") == pytest.approx(column(during, "liked"), abs=1e-6)
    assert column(cli.predict(data=table, truncate="head"), "liked") != pytest.approx(column(after, "liked"), abs=1e-6)


def test_a_run_without_a_header_reads_its_first_line_as_a_row(cli):
    table = cli.write("bare.tsv", [[row["mood"], row["text"]] for row in reviews(20)], delimiter="\t")
    cli.train(train=table, no_header=True, text=2, label=1)
    assert cli.evaluate(data=table)["rows"] == 20
    assert len(cli.predict(text="text")) == 40


def test_binary_outputs_agree(cli):
    cli.train(label="mood")
    logits, probabilities = column(cli.predict(output="logit"), "mood"), column(cli.predict(), "mood")
    assert probabilities == pytest.approx([1 / (1 + math.exp(-logit)) for logit in logits], abs=1e-6)
    threshold = (min(probabilities) + max(probabilities)) / 2
    classes = [row["mood"] for row in cli.predict(output="class", threshold=threshold)]
    assert classes == ["sad" if probability >= threshold else "happy" for probability in probabilities]


def test_multiclass_gives_the_class_then_its_probabilities(cli):
    cli.train(label="subject")
    rows = cli.predict()
    assert list(rows[0]) == ["id", "subject", "p_day", "p_film", "p_food"]
    for row in rows:
        shares = {name: float(row[f"p_{name}"]) for name in ("day", "film", "food")}
        assert sum(shares.values()) == pytest.approx(1, abs=1e-6)
        assert row["subject"] == max(shares, key=shares.get)
    assert cli.predict(output="class") == [{"id": row["id"], "subject": row["subject"]} for row in rows]


@pytest.mark.parametrize(
    ("options", "problem_type", "names"),
    [
        ({"label": "liked"}, "single_label_classification", ["0", "1"]),
        ({"label": "mood"}, "single_label_classification", ["happy", "sad"]),
        ({"label": "mood", "task": "multiclass"}, "single_label_classification", ["happy", "sad"]),
        ({"label": ["liked", "strong"]}, "multi_label_classification", ["liked", "strong"]),
        ({"label": ["score", "length"]}, "regression", ["score", "length"]),
    ],
)
def test_transformers_is_told_the_labels(cli, options, problem_type, names):
    cli.train(**options)
    config = transformers.AutoConfig.from_pretrained(cli.out / "model")
    assert config.problem_type == problem_type
    assert config.id2label == dict(enumerate(names))
    assert config.label2id == {name: number for number, name in enumerate(names)}


def test_text_that_looks_missing_is_text(cli):
    texts = ["null", "NA", "nan", "None", "", "   ", "one\ntwo"]
    cli.train()
    scores = column(cli.predict(data=cli.write("odd.csv", [{"text": text} for text in texts])), "liked")
    assert len(scores) == 7
    assert all(0 < score < 1 for score in scores)
    assert len({round(score, 6) for score in scores}) == 6


@pytest.mark.parametrize(("name", "delimiter"), [("out.csv", ","), ("out.tsv", "\t")])
def test_ids_and_class_names_come_back_exactly(cli, name, delimiter):
    ids = ["007", "1e5", " padded ", 'say "hi"', "a,b", "a\tb", "two\r\nlines", "", "\u00e9\U0001f600"]
    classes = ['a "b"', "c,d", "e\nf"]
    table = cli.write("odd.csv", [{"id": key, "text": f"good {i}", "y": classes[i % 3]} for i, key in enumerate(ids)])
    cli.train(train=table, label="y")
    cli.run("predict", data=table, out=cli.folder / "new" / name)
    rows = read_table(cli.folder / "new" / name, delimiter=delimiter)
    assert [row["id"] for row in rows] == ids
    assert list(rows[0]) == ["id", "y", *(f"p_{name}" for name in classes)]


def test_rows_from_a_pipe_keep_their_order_across_chunks(cli):
    cli.train()
    table = cli.write("many.csv", reviews(700))
    out = cli.folder / "piped.csv"
    cli.tightfit("predict", *EXACT, "--model", cli.out, "--data", "/dev/stdin", "--out", out, input=table.read_text())
    expected = positive_logit(logits_in_transformers(cli.out / "model", reviews(700))).sigmoid()
    assert [row["id"] for row in read_table(out)] == [f"r{number}" for number in range(700)]
    assert column(read_table(out), "liked") == pytest.approx(expected.tolist(), abs=1e-5)


@pytest.mark.parametrize(
    ("config", "names", "activation"),
    [
        ({"num_labels": 2}, ["p_LABEL_0", "p_LABEL_1"], lambda logits: logits.softmax(-1)),
        ({"num_labels": 1}, ["LABEL_0"], lambda logits: logits),
        ({"id2label": {0: "x", 1: "y"}, "problem_type": "multi_label_classification"}, ["x", "y"], torch.sigmoid),
    ],
)
def test_a_stock_classifier_gets_its_task_from_its_config(cli, config, names, activation):
    model = make_tiny_model(cli.folder / "stock", "roberta", head=True, **config)
    rows = cli.predict(model=model, text="text")
    expected = activation(logits_in_transformers(model, reviews(40)))
    torch.testing.assert_close(torch.tensor([column(rows, name) for name in names]).T, expected, atol=1e-5, rtol=0)


def test_a_stock_classifiers_labels_may_be_names_or_positions(cli):
    model = make_tiny_model(cli.folder / "stock", "bert", head=True, id2label={0: "sad", 1: "happy"})
    by_name, by_position = (cli.evaluate(model=model, text="text", label=label) for label in ("mood", "liked"))
    assert by_name["metrics"] == by_position["metrics"]


def test_a_model_relabelled_elsewhere_is_read_as_stock(cli):
    cli.train(label="subject")
    config = transformers.AutoConfig.from_pretrained(cli.out / "model")
    config.id2label = {0: "x", 1: "y", 2: "z"}
    config.save_pretrained(cli.out / "model")
    assert "tightfit" in read_json(cli.out / "model/config.json")
    assert list(cli.predict(text="text")[0]) == ["id", "label", "p_x", "p_y", "p_z"]


def test_mistakes_are_refused_and_leave_an_older_file_alone(cli):
    cli.train(label=["liked", "strong"])
    out = cli.write("old.csv", [["old"]])
    renamed = cli.write("renamed.csv", [{"id": 1, "content": "the film was good"}])
    ragged = cli.write("ragged.csv", [["id", "text"], *[[1, "good"]] * 500, [2]])
    before = names_in(cli.folder)
    for options, message in [
        ({"data": renamed}, 'Did you mean --text "content"?'),
        ({"data": ragged}, "line 502"),
        ({"data": out, "text": "old", "no_header": True}, "there is no column"),
        ({"threshold": 0.3}, "--output class"),
        ({"task": "regression"}, "trained for a multilabel task"),
        ({"text": ["text", "mood"]}, 'trained on "text"'),
        ({"model": cli.model}, "Pass --text COL"),
        ({"model": cli.model, "text": "text"}, "classifier"),
        ({"out": cli.table}, "is the table being read"),
    ]:
        assert message in cli.run("predict", status=2, **({"out": out, "overwrite": True} | options)).stderr
    assert out.read_text() == "old\n"
    assert names_in(cli.folder) == before
