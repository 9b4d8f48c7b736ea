"""`tightfit predict --model DIR "some text"` gives the answers that a table of those texts gets."""

import json
import re

import pytest

from cli_support import EXACT, LEARNS, read_json, reviews
from tagged_rows import questions, sentences, with_spans, write_lines

ROWS = reviews(6, seed=3)
TEXTS = [row["text"] for row in ROWS]


def ask(cli, *words, status=0):
    return cli.tightfit("predict", *EXACT, "--model", cli.out, *words, status=status)


def answers(cli, *words):
    return json.loads(ask(cli, *words, "--json").stdout)["predictions"]


def test_each_text_gets_its_class_and_probability_and_nothing_else_is_printed(cli):
    cli.train(label="subject", **LEARNS)
    table = cli.predict(data=cli.write("new.csv", ROWS))
    done = ask(cli, *TEXTS)
    assert done.stderr == ""
    assert done.stdout == "".join(
        f'"{text}"\n  subject: {row["subject"]} (probability {float(row["p_" + row["subject"]]):.4f})\n'
        for text, row in zip(TEXTS, table, strict=True)
    )


@pytest.mark.parametrize(
    ("options", "columns", "scores"),
    [
        ({"label": "liked", "folds": 2}, ["text"], {"1": "liked"}),
        ({"label": ["liked", "strong"]}, ["text"], {"liked": "liked", "strong": "strong"}),
        ({"label": "length", "label_transform": "log1p"}, ["text"], {"length": "length"}),
        ({"text": ["text", "subject"]}, ["text", "subject"], {"1": "liked"}),
        ({"text": None, "template": "{mood} {text} {mood}"}, ["mood", "text"], {"1": "liked"}),
    ],
)
def test_the_scores_are_those_of_a_table(cli, options, columns, scores):
    cli.train(**LEARNS | options)
    table = cli.predict(data=cli.write("new.csv", ROWS))
    given = [[row[name] for name in columns] for row in ROWS]
    found = answers(cli, *(text for texts in given for text in texts))
    assert [answer["texts"] for answer in found] == given
    for name, column in scores.items():
        expected = [float(row[column]) for row in table]
        assert [answer["scores"][name] for answer in found] == pytest.approx(expected, abs=1e-5)


def test_values_and_labels_are_printed_by_name(cli):
    cli.train(label=["score", "length"])
    assert re.fullmatch(r'"good"\n  score: -?\d\.\d+\n  length: -?\d\.\d+\n', ask(cli, "good").stdout)
    cli.train(label=["liked", "strong"], overwrite=True)
    assert re.findall(r"^  (\w+) \(probability", ask(cli, "good", "--threshold", 0).stdout, re.M) == ["liked", "strong"]
    assert "no label applies; the likeliest is" in ask(cli, "--threshold", 1, "good").stdout


def test_a_tuned_threshold_applies_unless_one_is_given(cli):
    cli.train()
    probability = answers(cli, "good")[0]["scores"]["1"]
    threshold = (1 + probability) / 2 if probability >= 0.5 else probability / 2
    decisions = {"metric": "f1", "plain": 0.5, "tuned": 0.6, "used": True, "thresholds": {"liked": threshold}}
    (cli.out / "summary.json").write_text(json.dumps(read_json(cli.out / "summary.json") | {"decisions": decisions}))
    assert answers(cli, "good")[0]["classes"] == [str(int(probability < 0.5))]
    assert f"come from a threshold of {threshold:.3g}" in ask(cli, "good").stdout
    assert answers(cli, "good", "--threshold", 0.5)[0]["classes"] == [str(int(probability >= 0.5))]


def test_a_tagger_gives_the_entities_of_a_table(cli):
    rows = [with_spans(row) for row in sentences(40)]
    table = write_lines(cli.folder / "spans.jsonl", rows)
    cli.train(train=table, label="spans", **LEARNS)
    expected = [(int(row["start"]), int(row["end"]), row["type"], row["text"]) for row in cli.predict(data=table)]
    found = [entity for answer in answers(cli, *(row["text"] for row in rows)) for entity in answer["entities"]]
    assert expected
    assert [(one["start"], one["end"], one["type"], one["text"]) for one in found] == expected
    assert f'\n  {expected[0][2]}: "{expected[0][3]}" (probability ' in ask(cli, *(row["text"] for row in rows)).stdout
    assert ask(cli, "").stdout == '""\n  no entities\n'


def test_a_question_is_followed_by_its_choices(cli):
    rows = questions(20)
    choices = [name for name in rows[0] if len(name) == 1]
    table = cli.write("questions.csv", rows)
    cli.train(train=table, choices=choices, label="answer", **LEARNS)
    expected = cli.predict(data=table)[0]
    (found,) = answers(cli, *(rows[0][name] for name in ["text", *choices]))
    assert found["classes"] == [expected["answer"]]
    assert found["scores"] == pytest.approx({name: float(expected[f"p_{name}"]) for name in choices}, abs=1e-5)


def test_half_a_pair_is_refused(cli):
    cli.train(text=["text", "subject"])
    assert 'reads 2 texts at a time, for "text" and "subject", and was given 3' in ask(cli, *"abc", status=2).stderr


def test_models_that_order_their_columns_differently_each_get_their_own(cli):
    other = cli.folder / "other"
    cli.train(text=["text", "subject"], **LEARNS)
    cli.train(text=None, template="{subject} {text}", out=other, **LEARNS)
    (expected,) = cli.predict(model=[cli.out, other], data=cli.write("new.csv", ROWS[:1]))
    (found,) = answers(cli, "--model", other, ROWS[0]["text"], ROWS[0]["subject"])
    assert found["scores"]["1"] == pytest.approx(float(expected["liked"]), abs=1e-5)
    cli.train(text=["text", "mood"], out=other, overwrite=True)
    assert "do not read the same columns" in ask(cli, "--model", other, "a", "b", status=2).stderr


def test_several_models_are_given_by_repeating_the_flag(cli):
    other = cli.folder / "other"
    cli.train(**LEARNS)
    cli.train(out=other, seed=1, **LEARNS | {"epochs": 6})
    (expected,) = cli.predict(model=[cli.out, other], data=cli.write("new.csv", ROWS[:1]))
    (found,) = answers(cli, "--model", other, TEXTS[0])
    assert found["scores"]["1"] == pytest.approx(float(expected["liked"]), abs=1e-5)
    assert "write --model before each" in ask(cli, other, TEXTS[0]).stderr
    assert "pass --data FILE --out FILE" in ask(cli, cli.table).stderr


@pytest.mark.parametrize("more", [[], ["--out", "out.csv"], ["--json"], ["--unknown"]])
def test_a_text_is_never_looked_up_as_a_model(tightfit, more):
    needs = tightfit("--needs", "predict", "--model", "owner/model", "private/words", *more).stdout
    assert "private/words" not in needs
    assert ("owner/model" in needs) == (more in ([], ["--json"]))


def test_texts_may_look_like_flags_and_their_control_characters_are_escaped(cli):
    cli.train()
    printed = ask(cli, "-5 stars", "a\x1b[2J\nb", "[1, 2]", "--", "--help").stdout.splitlines()[::2]
    assert printed == ['"-5 stars"', r'"a\x1b[2J\nb"', '"[1, 2]"', '"--help"']


def test_what_does_not_suit_texts_is_refused_or_pointed_out(cli):
    cli.train(label="subject", max_length=8)
    assert "--data is missing, and no text is given" in ask(cli, status=2).stderr
    assert "--out: applies only to a table" in ask(cli, "good", "--out", "out.csv", status=2).stderr
    assert "--threshold: applies to binary" in ask(cli, "good", "--threshold", 0.3, status=2).stderr
    assert "this model was trained on" in ask(cli, "--text", "text", "good", "bad", "fine", status=2).stderr
    assert "not valid UTF-8" in ask(cli, "\udcff", status=2).stderr
    assert "1 text had to be cut to 8 tokens" in ask(cli, "good " * 20).stderr
