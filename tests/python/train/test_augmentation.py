"""--augment trains on one of a row's two forms at a time, and predicts the mean of both."""

import random

import numpy as np
import pytest
import torch
import transformers

from cli_support import BAD, GOOD, LEARNS, column, losses_of, read_json, read_table, results_in
from model_parity import load

PAIR = {"text": ["one", "other"], "label": "winner", "augment": "swap"}
DNA = {"text": "bases", "label": "rich", "augment": "reverse-complement"}


def preferences(count, seed=0):
    draw, rows = random.Random(seed), []
    for number in range(count):
        one, other = draw.choice(GOOD + BAD), draw.choice(GOOD + BAD)
        winner = "tie" if (one in GOOD) == (other in GOOD) else "A" if one in GOOD else "B"
        rows.append({"id": number, "one": f"{one} {number}", "other": f"the day was {other}", "winner": winner})
    return rows


def strands(count):
    draw = random.Random(0)
    texts = ["".join(draw.choices("ACGT", k=draw.randint(8, 20))) for _ in range(count)]
    return [{"id": number, "bases": text, "rich": text.count("G") / len(text)} for number, text in enumerate(texts)]


def turned(bases):
    return bases[::-1].translate(str.maketrans("ACGTRYKMBDHVacgt", "TGCAYRMKVHDBtgca"))


def logits_in_transformers(run, *texts):
    tokenizer = transformers.AutoTokenizer.from_pretrained(run / "model")
    with torch.no_grad():
        return load(run / "model")(**tokenizer(*texts, padding=True, return_tensors="pt")).logits.numpy()


def test_a_prediction_is_the_mean_of_both_strands(cli):
    rows = [*strands(30), {"id": 30, "bases": "acgtNRYKMSWBDHV", "rich": 0.1}]
    cli.table = cli.write("dna.csv", rows)
    cli.train(**DNA, task="regression", test=cli.table)
    texts = [row["bases"] for row in rows]
    one, other = (logits_in_transformers(cli.out, side)[:, 0] for side in (texts, [turned(text) for text in texts]))
    assert np.abs(one - other).max() > 1e-3
    for table in (cli.predict(), read_table(cli.out / "test_predictions.csv")):
        assert column(table, "rich") == pytest.approx((one + other) / 2, abs=1e-5)


@pytest.mark.parametrize("classes", [["A", "B", "tie"], ["A", "B"]])
def test_the_classes_trade_places_with_the_texts(cli, classes):
    rows = [row for row in preferences(40) if row["winner"] in classes]
    cli.table = cli.write("pairs.csv", rows)
    cli.train(**PAIR, swap_classes=["A", "B"], test=cli.table)
    one, other = ([row[name] for row in rows] for name in ("one", "other"))
    mean = (
        logits_in_transformers(cli.out, one, other)
        + logits_in_transformers(cli.out, other, one)[:, [1, 0, 2][: len(classes)]]
    ) / 2
    for table in (cli.predict(), read_table(cli.out / "test_predictions.csv")):
        assert column(table, "p_A") == pytest.approx(torch.tensor(mean).softmax(1)[:, 0].tolist(), abs=1e-5)
    assert column(cli.predict(text=["other", "one"]), "p_B") == pytest.approx(column(table, "p_A"), abs=1e-5)


@pytest.mark.parametrize("classes", [["A", "B", "tie"], ["A", "B"]])
def test_each_step_takes_one_form_with_its_own_label(cli, classes):
    rows = [row for row in preferences(30) if row["winner"] in classes]
    mirrored = [
        row | {"one": row["other"], "other": row["one"], "winner": {"A": "B", "B": "A"}.get(row["winner"], "tie")}
        for row in rows
    ]
    job = PAIR | {
        "lr": 0,
        "dropout": 0,
        "batch_size": 1,
        "no_shuffle": True,
        "epochs": 2,
        "valid_fraction": 0,
        "overwrite": True,
        "split_seed": 0,
    }

    def losses(table, **options):
        cli.train(**job | options, train=cli.write("pairs.csv", table))
        return np.array(losses_of(cli.out))

    straight, swapped = losses(rows, augment=None), losses(mirrored, augment=None)
    draws = []
    for seed in (0, 1):
        both = losses(rows, swap_classes=["A", "B"], seed=seed)
        draws.append(np.abs(both - swapped) < np.abs(both - straight))
        assert both == pytest.approx(np.where(draws[-1], swapped, straight), abs=1e-5)
    first, second = draws[0].reshape(2, -1)
    assert 0.25 < draws[0].mean() < 0.75
    assert (first != second).any()
    assert (draws[0] != draws[1]).any()


def test_a_row_and_its_other_form_are_never_split(cli):
    rows = strands(30)
    cli.table = cli.write(
        "dna.csv", [*rows, *(row | {"id": 100 + row["id"], "bases": turned(row["bases"])} for row in rows)]
    )
    cli.train(**DNA, task="regression", folds=3)
    folds = column(read_table(cli.out / "oof.csv"), "fold")
    assert folds[:30] == folds[30:]


def test_a_run_with_a_teacher_resumes_to_the_same_bits(cli):
    cli.table = cli.write("pairs.csv", preferences(40))
    job = PAIR | {"swap_classes": ["A", "B"], "label_smoothing": 0.1}
    cli.train(**job | LEARNS, out=cli.folder / "teacher")
    job |= {"teacher": cli.folder / "teacher", "max_steps": 4}
    cli.train(**job, out=cli.folder / "unbroken")
    for _ in range(4):
        cli.train(**job, resume=True, max_time="0.001s")
    assert read_json(cli.out / "summary.json")["finished"]
    assert results_in(cli.out) == results_in(cli.folder / "unbroken")


@pytest.mark.parametrize("letter", ["X", "é"])
def test_a_letter_without_a_complement_is_refused_by_name(cli, letter):
    rows = strands(20)
    rows[7]["bases"] = f"ACG{letter}T"
    message = cli.refusal(**DNA, train=cli.write("dna.csv", rows))
    assert "dna.csv, line 9" in message
    assert f'the letter "{letter}" at position 4 has no complement' in message


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, 'the labels "A" and "B" may say which text is meant'),
        ({"swap_classes": ["A", "C"]}, '"C" is not one of the classes'),
        ({"swap_classes": ["A"]}, "takes pairs"),
        ({"swap_classes": ["A", "A"]}, "twice"),
        ({"swap_classes": ["A", "B"], "augment": None}, "no texts are swapped"),
        ({"text": "one"}, "needs two texts"),
        ({"text": None, "template": "{one} {other}"}, "does not go with --template"),
        ({"swap_classes": "none", "truncate": "windows"}, "--truncate windows"),
    ],
)
def test_what_cannot_be_swapped_is_refused(cli, options, message):
    assert message in cli.refusal(**PAIR | options, train=cli.write("pairs.csv", preferences(20)))
