"""The tables that a run leaves, and submissions in the shape of a sample."""

import json
import random

import pytest
from sklearn.model_selection import PredefinedSplit

from cli_support import EXACT, LEARNS, Commands, column, flags, read_json, read_table, reviews

IDS = [row["id"] for row in reviews(40)]
SHUFFLED = random.Random(0).sample(IDS, len(IDS))
LABELS = {
    "liked": {"label": "liked"},
    "mood": {"label": "mood"},
    "two logits": {"label": "mood", "task": "multiclass"},
    "subject": {"label": "subject"},
    "multilabel": {"label": ["liked", "strong"]},
    "regression": {"label": ["score", "length"]},
}


@pytest.fixture(scope="module")
def runs(tightfit, tiny_bert, tmp_path_factory):
    """A run for each kind of label, which has predicted its own table."""
    cli = Commands(tightfit, tiny_bert, tmp_path_factory.mktemp("runs"))
    for name, options in LABELS.items():
        cli.train(test=cli.table, out=cli.folder / name, keep="last", **LEARNS, **options)
    return {name: cli.folder / name for name in LABELS}


def sample_of(cli, cells, ids=SHUFFLED, key="id"):
    return cli.write("sample.csv", [{key: name} | cells for name in ids])


def in_the_samples_order(run):
    rows = {row["id"]: row for row in read_table(run / "test_predictions.csv")}
    return [rows[name] for name in SHUFFLED]


def submit(cli, run, sample, **options):
    done = cli.run("predict", model=run, sample_submission=sample, out=cli.folder / "submission.csv", **options)
    return read_table(cli.folder / "submission.csv"), done.stderr


def refusal(cli, run, sample, **options):
    out = cli.folder / "submission.csv"
    stderr = cli.run("predict", status=2, model=run, sample_submission=sample, out=out, **options).stderr
    assert not out.exists()
    assert stderr.startswith("error: ")
    return stderr


def test_each_out_of_fold_row_names_the_fold_whose_model_predicted_it(cli):
    cli.train(folds=3)
    rows = read_table(cli.out / "oof.csv")
    assert list(rows[0]) == ["id", "liked", "fold"]
    assert [row["id"] for row in rows] == IDS
    for fold, (_, held_out) in enumerate(PredefinedSplit(column(rows, "fold")).split()):
        own = column(cli.predict(model=cli.out / f"fold-{fold}"), "liked")
        assert [float(rows[i]["liked"]) for i in held_out] == pytest.approx([own[i] for i in held_out], abs=1e-6)
    assert fold == 2


def test_a_label_named_fold_does_not_give_two_columns_of_that_name(cli):
    cli.train(folds=2, label="fold", train=cli.write("t.csv", [row | {"fold": row["liked"]} for row in reviews(40)]))
    assert (cli.out / "oof.csv").read_text().startswith("id,fold,fold_number\n")


def test_kept_columns_are_copied_and_renamed_only_where_their_names_are_taken(cli, runs):
    given = [row | {"note": f'a, "b"\n{row["id"]}', "liked_input": "x"} for row in reviews(40)]
    keep = ["liked", "id", "note", "note", "liked_input"]
    rows = cli.predict(model=runs["liked"], data=cli.write("t.csv", given), keep_columns=keep)
    assert (cli.folder / "predictions.csv").read_text().startswith("id,liked,liked_input_input,note,liked_input\n")
    copied = [(row["liked_input_input"], row["note"], row["liked_input"]) for row in rows]
    assert copied == [(str(row["liked"]), row["note"], "x") for row in given]
    stderr = cli.run("predict", status=2, model=runs["liked"], keep_columns="subjet", out=cli.folder / "p.csv").stderr
    assert 'Did you mean --keep-columns "subject"?' in stderr


@pytest.mark.parametrize(
    ("run", "cells", "sources"),
    [
        ("liked", {"LIKED": 0.5}, ["liked"]),
        ("liked", {"prediction": "0.0"}, ["liked"]),
        ("mood", {"sad": 0}, ["mood"]),
        ("two logits", {"is_sad": 0.5}, ["p_sad"]),
        ("subject", {"Food": 1, "day": 0, "p_film": 0}, ["p_food", "p_day", "p_film"]),
        ("subject", {"is_food": 0.3, "is_day": 0.3, "is_film": 0.3}, ["p_food", "p_day", "p_film"]),
        ("multilabel", {"strong": 0.5, "liked": 0.5}, ["strong", "liked"]),
        ("multilabel", {"strong": 0.5}, ["strong"]),
        ("regression", {"length": 3, "score": 3}, ["length", "score"]),
    ],
)
def test_numbers_go_to_the_samples_columns_in_its_order(cli, runs, run, cells, sources):
    rows, stderr = submit(cli, runs[run], sample_of(cli, cells))
    assert list(rows[0]) == ["id", *cells]
    assert [row["id"] for row in rows] == SHUFFLED
    for name, source in zip(cells, sources, strict=True):
        assert column(rows, name) == pytest.approx(column(in_the_samples_order(runs[run]), source), abs=1e-5)
    assert ("with values" if run == "regression" else "with probabilities") in stderr


@pytest.mark.parametrize(("run", "names"), [("subject", "abc"), ("regression", ["first", "length"])])
def test_columns_are_never_matched_by_position(cli, runs, run, names):
    assert "matched by name" in refusal(cli, runs[run], sample_of(cli, dict.fromkeys(names, 0.3)))


def test_a_binary_task_fills_a_column_for_each_class(cli, runs):
    rows, _ = submit(cli, runs["mood"], sample_of(cli, {"sad": 0.5, "happy": 0.5}))
    sad = column(in_the_samples_order(runs["mood"]), "mood")
    assert column(rows, "sad") == pytest.approx(sad, abs=1e-5)
    assert column(rows, "happy") == pytest.approx([1 - share for share in sad], abs=1e-5)


@pytest.mark.parametrize(
    ("run", "cell", "options"),
    [
        ("mood", "happy", {}),
        ("subject", "day", {}),
        ("two logits", "sad", {}),
        ("liked", 0.5, {"submit": "class"}),
        ("liked", 0.5, {"output": "class"}),
        ("liked", 0, {"threshold": 0.5}),
    ],
)
def test_classes_are_written_where_the_sample_or_a_flag_asks_for_them(cli, runs, run, cell, options):
    rows, stderr = submit(cli, runs[run], sample_of(cli, {"target": cell}), **options)
    expected = {row["id"]: list(row.values())[1] for row in cli.predict(model=runs[run], output="class")}
    assert rows == [{"id": name, "target": expected[name]} for name in SHUFFLED]
    assert "with classes" in stderr
    assert "warning" not in stderr


def test_classes_in_a_column_each_are_one_hot(cli, runs):
    rows, _ = submit(cli, runs["subject"], sample_of(cli, {"food": 0, "film": 0, "day": 0}), submit="class")
    chosen = [[name for name, cell in row.items() if cell == "1"] for row in rows]
    assert chosen == [[row["subject"]] for row in in_the_samples_order(runs["subject"])]


def test_classes_that_the_sample_spells_otherwise_are_refused(cli, runs):
    assert 'holds "0", and the classes' in refusal(cli, runs["subject"], sample_of(cli, {"label": 0}))


def test_a_sample_of_zeros_is_refused_unless_something_tells(cli, runs):
    sample = sample_of(cli, {"target": 0})
    assert "--submit class" in refusal(cli, runs["liked"], sample)
    assert "warning" not in submit(cli, runs["liked"], sample, output="probability")[1]
    mixed = cli.write("mixed.csv", [{"id": name, "target": number % 2} for number, name in enumerate(IDS)])
    assert "with classes" in submit(cli, runs["liked"], mixed)[1]


@pytest.mark.parametrize("options", [{"metric": "accuracy"}, {"submit": "class"}])
def test_predict_writes_the_submission_that_the_run_wrote(cli, options):
    sample = sample_of(cli, {"target": 0})
    assert "with classes" in cli.train(folds=2, test=cli.table, sample_submission=sample, **LEARNS, **options).stderr
    threshold = read_json(cli.out / "summary.json").get("decisions", {}).get("thresholds", {}).get("liked", 0.5)
    likely = [share >= threshold for share in column(in_the_samples_order(cli.out), "liked")]
    expected = [{"id": name, "target": str(int(yes))} for name, yes in zip(SHUFFLED, likely, strict=True)]
    assert read_table(cli.out / "submission.csv") == expected
    assert submit(cli, cli.out, sample)[0] == expected


def test_the_samples_id_column_may_have_another_name_or_place(cli, runs):
    expected = column(in_the_samples_order(runs["liked"]), "liked")
    last = cli.write("last.csv", [{"liked": 0.5, "row_id": name} for name in SHUFFLED])
    rows, _ = submit(cli, runs["liked"], last)
    assert list(rows[0]) == ["liked", "row_id"]
    assert column(rows, "liked") == pytest.approx(expected, abs=1e-5)
    table = cli.write("t.csv", [{"qid": row["id"], "text": row["text"]} for row in reviews(40)])
    rows, _ = submit(cli, runs["liked"], sample_of(cli, {"prediction": 0.5}, key="qid"), data=table)
    assert column(rows, "prediction") == pytest.approx(expected, abs=1e-5)


def test_row_numbers_do_not_stand_in_for_an_id_column_in_capitals(cli, runs):
    table = cli.write("t.csv", [{"ID": 39 - number, "text": row["text"]} for number, row in enumerate(reviews(40))])
    rows, _ = submit(cli, runs["liked"], sample_of(cli, {"liked": 0.5}, range(40)), data=table)
    expected = column(read_table(runs["liked"] / "test_predictions.csv"), "liked")
    assert column(rows, "liked") == pytest.approx(expected[::-1], abs=1e-5)


@pytest.mark.parametrize(
    ("run", "cells", "options", "expected"),
    [
        ("liked", {}, {}, 'one column for "liked"'),
        ("mood", {"a": 0.5, "b": 0.5}, {}, '"happy" and "sad"'),
        ("multilabel", {"prediction": 0.5}, {}, '"liked" and "strong"'),
        ("multilabel", {"strong": 0.5, "other": 0.5}, {}, "do not match"),
        ("subject", {"a": 0.3, "day": 0.3, "c": 0.3}, {}, "do not match"),
        ("subject", {"subject": "day"}, {"submit": "probability"}, "only the class"),
        ("regression", {"score": 0}, {"submit": "class"}, "no classes"),
        ("liked", {"liked": 0}, {"submit": "probability", "output": "class"}, "contradict"),
        ("liked", {"liked": 0}, {"per_fold": True}, "exactly the sample's columns"),
    ],
)
def test_a_sample_that_cannot_be_filled_is_refused_with_what_was_expected(cli, runs, run, cells, options, expected):
    assert expected in refusal(cli, runs[run], sample_of(cli, cells), **options)


@pytest.mark.parametrize(
    ("ids", "expected"),
    [(IDS[:-1], '"r39" is missing'), ([*IDS, "x"], '"x" is not in'), ([*IDS[:-1], "r3"], '"r3" is repeated')],
)
def test_a_sample_with_other_ids_is_refused_before_any_computing(cli, runs, ids, expected):
    sample = sample_of(cli, {"liked": 0.5}, ids)
    assert expected in refusal(cli, runs["liked"], sample)
    assert expected in cli.refusal(test=cli.table, sample_submission=sample)


def test_a_table_that_repeats_an_id_has_no_submission(cli, runs):
    table = cli.write("t.csv", reviews(40) + reviews(1))
    assert '"r0" is repeated in' in refusal(cli, runs["liked"], sample_of(cli, {"liked": 0.5}), data=table)


def test_the_flags_of_a_submission_need_a_sample_and_a_table(cli):
    assert "--test" in cli.refusal(sample_submission=sample_of(cli, {"liked": 0.5}))
    assert "--sample-submission" in cli.refusal(test=cli.table, submit="class")


def test_the_plan_counts_the_submission(cli):
    many = [{"id": f"{number:0200}", "text": "good"} for number in range(20_000)]
    sample = cli.write("many_sample.csv", [{"id": row["id"], "liked": 0.5} for row in many])
    words = flags(model=cli.model, train=cli.table, text="text", label="liked", test=cli.write("many.csv", many))
    plans = [
        json.loads(cli.tightfit("plan", *EXACT, *words, "--json", *more).stdout)["minimum_host_bytes"]
        for more in ([], ["--sample-submission", sample])
    ]
    assert plans[1] - plans[0] > 200 * len(many)


def test_a_class_that_is_named_as_the_label_gets_its_probability(cli):
    table = cli.write("mail.csv", [row | {"spam": ["ham", "spam"][row["liked"]]} for row in reviews(40)])
    cli.train(
        train=table, label="spam", test=table, sample_submission=sample_of(cli, {"ham": 0.5, "spam": 0.5}), **LEARNS
    )
    rows = read_table(cli.out / "submission.csv")
    assert column(rows, "spam") == column(in_the_samples_order(cli.out), "spam")


def test_a_regression_that_is_scored_by_qwk_submits_whole_grades(cli):
    table = cli.write("essays.csv", [row | {"grade": 2 + 3 * row["liked"]} for row in reviews(40)])
    sample = sample_of(cli, {"grade": 3})
    options = {"label": "grade", "task": "regression", "metric": "qwk", "lr": 1e-2, "epochs": 10}
    cli.train(train=table, test=table, sample_submission=sample, **options)
    expected = [str(min(5, max(2, round(value)))) for value in column(in_the_samples_order(cli.out), "grade")]
    assert [row["grade"] for row in read_table(cli.out / "submission.csv")] == expected
    assert [row["grade"] for row in submit(cli, cli.out, sample)[0]] == expected


def test_two_logits_submit_the_probability_of_class_1(cli):
    cli.train(
        task="multiclass",
        submit="probability",
        test=cli.table,
        sample_submission=sample_of(cli, {"liked": 0}),
        **LEARNS,
    )
    assert column(read_table(cli.out / "submission.csv"), "liked") == column(in_the_samples_order(cli.out), "p_1")
