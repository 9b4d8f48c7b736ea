"""What report.html says, against the run's other files and scikit-learn."""

import json
import os
import random
import re
import subprocess
import time

import numpy as np
import pytest
from sklearn import metrics

from cli_support import column, distinct_reviews, read_json, read_lines, read_table, reviews
from report_support import HOSTILE, read_report, train_on_hostile_text

SHOWN = {"abs": 6e-5}


def train_and_read(cli, rows, **options):
    """Validates on `rows`, and gives the page and their predictions."""
    cli.train(valid=cli.write("valid.csv", rows), **options)
    return read_report(cli.out), read_table(cli.out / "valid_predictions.csv")


def figure_after(name, node):
    return float(re.search(rf"{name} (-?[\d.]+(e-\d+)?)", node.text)[1])


def matrix_of(page):
    (matrix,) = page.all("table", "matrix")
    rows = matrix.all("tr")[1:]
    return [row.all("th")[0].text for row in rows], [
        [int(cell.text.replace(",", "")) for cell in row.all("td")] for row in rows
    ]


def test_a_binary_run_has_its_metrics_roc_curve_and_worst_rows(cli):
    rows = [row | {"text": f"{row['text']} {row['id']}"} for row in reviews(60, seed=1)]
    page, predictions = train_and_read(cli, rows)
    shown = {row["metric"]: float(row["this model"]) for row in page.section("metrics").records()}
    computed = read_json(cli.out / "summary.json")["metrics"]
    assert shown == pytest.approx({name: computed[name] for name in computed.keys() - {"qwk"}}, **SHOWN)
    assert next(iter(shown)) == "auc"
    assert page.all("header")[0].all(style="badge")[0].text.startswith("finished")

    truth, scores = np.array(column(rows, "liked")), np.array(column(predictions, "liked"))
    auc = metrics.roc_auc_score(truth, scores)
    assert figure_after("AUC", page.section("targets")) == pytest.approx(auc, **SHOWN)
    drawn = np.array(page.section("targets").all("path", "line")[0].points())
    assert metrics.auc(*((drawn - drawn[0]) / (drawn[-1] - drawn[0])).T) == pytest.approx(auc, abs=0.005)
    assert matrix_of(page) == (["0", "1"], metrics.confusion_matrix(truth, scores >= 0.5).tolist())

    losses = -np.log(np.where(truth == 1, scores, 1 - scores))
    worst = page.section("worst").records()
    assert column(worst, "loss") == pytest.approx(sorted(losses)[::-1][:20], **SHOWN)
    for shown in worst:
        number = int(shown["id"][1:])
        assert (shown["text"], shown["label"]) == (rows[number]["text"], str(rows[number]["liked"]))
        assert float(shown["loss"]) == pytest.approx(losses[number], **SHOWN)


def test_a_multiclass_run_has_its_confusion_matrix_and_each_classes_scores(cli):
    rows = reviews(60, seed=1)
    page, predictions = train_and_read(cli, rows, label="subject", epochs=3)
    truth, predicted = ([row["subject"] for row in table] for table in (rows, predictions))
    names, counts = matrix_of(page)
    assert counts == metrics.confusion_matrix(truth, predicted, labels=names).tolist()
    expected = metrics.classification_report(truth, predicted, output_dict=True, zero_division=0)
    for shown in page.section("targets").records():
        own = expected[shown["class, weakest first"]]
        assert [float(shown["recall"]), float(shown["f1"])] == pytest.approx([own["recall"], own["f1-score"]], **SHOWN)


@pytest.mark.parametrize(
    ("labels", "name", "oracle"),
    [
        (["liked", "strong"], "AUC", metrics.roc_auc_score),
        (["score", "length"], "RMSE", metrics.root_mean_squared_error),
    ],
)
def test_each_target_has_a_chart(cli, labels, name, oracle):
    rows = reviews(60, seed=1)
    page, predictions = train_and_read(cli, rows, label=labels)
    for label, chart in zip(labels, page.section("targets").all("figure"), strict=True):
        assert chart.all("b")[0].text == label
        assert chart.all("path", "line") or chart.all("path", "cloud")
        expected = oracle(column(rows, label), column(predictions, label))
        assert figure_after(name, chart) == pytest.approx(expected, **SHOWN)


def test_each_fold_has_a_row_and_a_curve(cli):
    cli.train(folds=3, epochs=2, memory="500MiB")
    page, summary = read_report(cli.out), read_json(cli.out / "summary.json")
    for shown, fold in zip(page.section("folds").records(), summary["folds"], strict=True):
        assert (shown["fold"], int(shown["kept step"])) == (f"fold {fold['fold']}", fold["kept_step"])
        assert float(shown["auc"]) == pytest.approx(fold["metrics"]["auc"], **SHOWN)
    loss, auc, *_ = page.section("curves").all("figure")
    assert [len(line.points()) for line in loss.all("path", "line")] == [4, 4, 4]
    assert [len(line.points()) for line in auc.all("path", "line")] == [2, 2, 2]
    assert "budget 500 MiB" in page.section("memory").text


def test_a_run_of_one_fold_says_that_the_others_are_missing(cli):
    cli.train(folds=3, fold=1)
    page = read_report(cli.out)
    assert "1 of 3 folds finished" in page.text
    assert {row["fold"] for row in page.section("worst").records()} == {"1"}


def test_collapsed_folds_are_marked_and_warned_of(cli):
    cli.train(folds=2, lr=1, epochs=10)
    page, summary = read_report(cli.out), read_json(cli.out / "summary.json")
    assert [item.text for item in page.section("warnings").all("li")] == summary["warnings"]
    assert [row["state"] for row in page.section("folds").records()] == ["collapsed"] * 2


def test_a_run_without_validation_rows_has_only_its_curves(cli):
    cli.train(valid_fraction=0)
    page = read_report(cli.out)
    assert "No validation rows" in page.section("metrics").text
    assert len(page.all("svg")) == 2
    assert page.section("targets") is page.section("worst") is None


@pytest.mark.parametrize("task", ["binary", "multiclass", "multilabel", "regression"])
def test_users_text_is_escaped_and_cut_short(cli, task):
    train_on_hostile_text(cli, task)
    page = read_report(cli.out)
    assert not {node.tag for node in page.all()} & {"script", "img", "iframe", "link", "a"}
    assert not {name for node in page.all() for name in node.attributes} & {"src", "href", "onload", "onerror"}
    assert not re.search("[\x00-\x09\x0b-\x1f\u202e]", page.text)
    worst = page.section("worst").records()
    assert {row[HOSTILE[2]] for row in worst} == {f"{HOSTILE[1]}{number}" for number in range(20)}
    assert {row["text"].partition(r" \x1b[31m\u202e")[0] for row in worst} == set(HOSTILE)
    assert sum(row["text"].endswith("é…") for row in worst) == 10


def assert_no_text_because(cli, reason):
    worst = read_report(cli.out).section("worst")
    assert reason in worst.text
    assert list(worst.records()[0]) == ["id", "label", "prediction", "loss"]


def test_rows_from_a_pipe_are_shown_without_text(cli):
    cli.tightfit(*cli.train_words(train="/dev/stdin"), input=cli.table.read_text())
    assert_no_text_because(cli, "pipe")


def test_rows_of_token_ids_are_shown_without_text(cli):
    cli.train(train=cli.write("ids.csv", [row | {"text": [2, 5 + row["liked"], 3]} for row in reviews(40)]))
    assert_no_text_because(cli, "token ids")


@pytest.mark.parametrize("fate", ["has changed", "is gone"])
def test_a_table_that_does_not_outlast_the_run_is_not_quoted(cli, engine, fate):
    words = map(str, cli.train_words(max_steps=300, batch_size=2))
    with subprocess.Popen([engine, *words], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (cli.out / "log.jsonl").exists():
            time.sleep(0.001)
        if fate == "is gone":
            cli.table.unlink()
        else:
            time.sleep(0.02)  # files' times are coarse
            cli.table.write_text(cli.table.read_text().replace("was", "ist"))
    assert process.returncode == 0
    assert_no_text_because(cli, fate)


def test_many_classes_are_pooled_and_no_row_is_lost(cli):
    rows = [row | {"kind": f"kind {number % 200}"} for number, row in enumerate(reviews(2000))]
    page, _ = train_and_read(cli, rows, train=cli.write("many.csv", rows), label="kind", max_steps=2)
    names, counts = matrix_of(page)
    assert (len(names), names[-1], np.sum(counts)) == (25, "176 others", 2000)
    assert len(page.section("targets").records()) == 200
    assert (cli.out / "report.html").stat().st_size < 250 * 1024


@pytest.mark.release_only
def test_many_targets_and_rows_leave_the_page_small(cli):
    draw = random.Random(0)
    labels = [f"t{number}" for number in range(60)]
    rows = [{"text": row["text"]} | {label: round(draw.gauss(0, 1), 2) for label in labels} for row in reviews(3000)]
    page, _ = train_and_read(cli, rows, train=cli.write("wide.csv", rows[:40]), label=labels)
    assert "the first 48 of 60 targets" in page.section("targets").text
    assert (cli.out / "report.html").stat().st_size < 400 * 1024


def finish_after_logging(cli, lines):
    """Runs the second of two folds, with `lines` added to the log of the first."""
    cli.train(folds=2, fold=0)
    first = read_lines(cli.out / "log.jsonl")[0]
    with (cli.out / "log.jsonl").open("a") as log:
        log.writelines(json.dumps(first | line) + "\n" for line in lines)
    cli.train(folds=2, fold=1)
    return read_report(cli.out)


@pytest.mark.release_only
def test_a_long_log_with_skipped_steps_is_thinned(cli):
    page = finish_after_logging(cli, ({"step": n, "loss": 1 / n if n % 7 else None} for n in range(3, 50_000)))
    assert "means of 512 steps" in page.section("curves").text
    assert not re.search(r"\b(nan|inf)\b", (cli.out / "report.html").read_text(encoding="utf-8"))
    assert (cli.out / "report.html").stat().st_size < 60 * 1024


def test_a_damaged_log_costs_only_the_curves(cli):
    page = finish_after_logging(cli, [{"loss": "high"}])
    assert "must be a number" in page.section("curves").text
    assert len(page.section("worst").records()) == 20
    assert read_json(cli.out / "summary.json")["finished"]


@pytest.mark.parametrize(
    ("labels", "name", "oracle"),
    [
        (["liked", "strong"], "AUC", metrics.roc_auc_score),
        (["score", "length"], "RMSE", metrics.root_mean_squared_error),
    ],
)
def test_missing_labels_are_left_out(cli, labels, name, oracle):
    rows = [row | ({labels[0]: ""} if number % 3 == 0 else {}) for number, row in enumerate(reviews(60, seed=1))]
    page, predictions = train_and_read(cli, rows, label=labels)
    known = [number for number in range(60) if number % 3]
    expected = oracle(*(column([table[number] for number in known], labels[0]) for table in (rows, predictions)))
    assert figure_after(name, page.section("targets")) == pytest.approx(expected, **SHOWN)
    for shown in page.section("worst").records():
        assert (labels[0] in shown["label"]) == (int(shown["id"][1:]) in known)


def test_each_value_of_by_has_its_metrics(cli):
    rows = [row | {"subject": HOSTILE[number % 3]} for number, row in enumerate(distinct_reviews(60))]
    page, predictions = train_and_read(cli, rows, by="subject")
    shown = {row["subject"]: float(row["auc"]) for row in page.section("by").records()}
    for start, value in enumerate(HOSTILE[:3]):
        expected = metrics.roc_auc_score(column(rows[start::3], "liked"), column(predictions[start::3], "liked"))
        assert shown[value] == pytest.approx(expected, **SHOWN)


def test_the_report_holds_no_absolute_path(cli):
    (cli.folder / "my data").mkdir()
    (cli.folder / "work").mkdir()
    test = cli.write("my data/new rows.csv", reviews(4))
    sample = cli.write("work/sample.csv", [{"id": row["id"], "liked": 0.5} for row in reviews(4)])
    no_cache = os.environ | {"TIGHTFIT_CACHE": str(test / "cache")}
    cli.tightfit(*cli.train_words(test=test, sample_submission=sample), cwd=cli.folder / "work", env=no_cache)
    assert any(str(cli.folder) in warning for warning in read_json(cli.out / "summary.json")["warnings"])
    page = (cli.out / "report.html").read_text(encoding="utf-8")
    assert not [part for part in (str(cli.folder.parent), cli.folder.name, "my data") if part in page]
    assert "--test &#39;new rows.csv&#39;" in page
    assert "--sample-submission sample.csv" in page
