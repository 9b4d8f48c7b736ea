"""--teacher trains on a mix of the labels and a teacher's predictions, and leaks no held-out label."""

import json
import shutil

import numpy as np
import pytest
import torch
from torch.nn import functional

from cli_support import LEARNS, column, distinct_reviews, losses_of, read_json, read_table, results_in, run_measured
from noisy_rows import noisy_reviews
from tagged_rows import OPTIONS, questions
from tiny_models import make_tiny_model
from torch_steps import PLAIN_STEPS, assert_same_weights, train_in_torch

ROWS = distinct_reviews(40)
TEXTS = [row["text"] for row in ROWS]


@pytest.fixture
def teach(cli):
    cli.table = cli.write("train.csv", ROWS)

    def train(**options):
        cli.train(**LEARNS | {"epochs": 24, "out": cli.folder / "teacher"} | options)
        return cli.folder / "teacher"

    return train


def logits_of(cli, model, names):
    rows = cli.predict(model=model, output="logit", data=cli.folder / "all.csv")
    return torch.tensor([column(rows, name) for name in names], dtype=torch.double).T


def softmax_losses(logits, labels, teachers, temperature):
    own, wanted = (functional.log_softmax(one / temperature, 1) for one in (logits, teachers))
    divergence = functional.kl_div(own, wanted, log_target=True, reduction="none").sum(1)
    return functional.cross_entropy(logits, labels.argmax(1), reduction="none"), divergence * temperature**2


def sigmoid_losses(logits, labels, teachers, temperature):
    loss, wanted = functional.binary_cross_entropy_with_logits, (teachers / temperature).sigmoid()
    divergence = loss(logits / temperature, wanted, reduction="none") - loss(
        teachers / temperature, wanted, reduction="none"
    )
    return loss(logits, labels, reduction="none").mean(1), divergence.mean(1) * temperature**2


@pytest.mark.parametrize(
    ("label", "outputs", "losses_of_rows"),
    [
        (["subject"], ["logit_day", "logit_film", "logit_food"], softmax_losses),
        (["liked", "strong"], ["liked", "strong"], sigmoid_losses),
    ],
)
def test_ten_steps_match_pytorch(cli, teach, label, outputs, losses_of_rows):
    """The last rows have no label. The others take their out-of-fold prediction, and these the mean of the folds."""
    labelled, everything = cli.write("some.csv", ROWS[:30]), cli.write("all.csv", ROWS)
    teacher = teach(train=labelled, label=label, folds=2, model=make_tiny_model(cli.folder / "other", "roberta"))
    teachers = logits_of(cli, teacher, outputs)
    folds = torch.tensor(column(read_table(teacher / "oof.csv"), "fold"))
    for fold in (0, 1):
        teachers[:30][folds == fold] = logits_of(cli, teacher / f"fold-{fold}", outputs)[:30][folds == fold]
    start = cli.still(train=everything, label=label, max_steps=1) / "model"
    unlabelled = cli.write("unlabelled.csv", [{"id": row["id"], "text": row["text"]} for row in ROWS[30:]])

    cli.train(
        **PLAIN_STEPS,
        model=start,
        train=[labelled, unlabelled],
        label=label,
        teacher=teacher,
        teacher_weight=0.3,
        temperature=3,
    )

    is_class = label == ["subject"]
    labels = torch.tensor(
        [[float(name.endswith(row["subject"]) if is_class else row[name]) for name in outputs] for row in ROWS]
    ).double()
    shares = torch.tensor([0.3] * 30 + [1.0] * 10, dtype=torch.double)

    def loss_of(logits, rows):
        hard, soft = losses_of_rows(logits, labels[rows], teachers[rows], 3)
        return ((1 - shares[rows]) * hard + shares[rows] * soft).mean()

    model, losses = train_in_torch(start, TEXTS, loss_of)
    assert losses_of(cli.out) == pytest.approx(losses, abs=1e-4)
    assert_same_weights(cli.out / "model", model, start)


def test_a_regression_learns_the_teachers_values_in_the_labels_unit(cli, teach):
    rows = [row | {"score": 1000 + 50 * row["score"]} for row in ROWS]
    cli.table = cli.write("train.csv", rows)
    teacher = teach(label="score", valid_fraction=0)
    taught = cli.predict(model=teacher)
    job = PLAIN_STEPS | {"label": "score", "lr": 0}
    cli.train(**job, teacher=teacher, teacher_weight=1)
    errors = np.subtract(column(cli.predict(), "score"), column(taught, "score")) / np.std(column(rows, "score"))
    assert losses_of(cli.out) == pytest.approx((errors**2).reshape(10, 4).mean(1), rel=1e-3)
    assert "is for classes" in cli.train(**job, teacher=teacher, temperature=2, overwrite=True, status=2).stderr


@pytest.mark.parametrize("options", [{"folds": 3}, {"folds": 3, "template": "{id} {text}", "text": None}, {}])
def test_no_fold_learns_from_a_model_that_saw_its_held_out_rows(cli, teach, options):
    """If the labels that a fold holds out are changed, and the teacher is trained again, the fold learns the same."""

    def student(rows):
        cli.table = cli.write("train.csv", rows)
        teacher = teach(fold_column="part", overwrite=True, **{key: options[key] for key in options.keys() - {"folds"}})
        split = {"folds": 3} if options else {"valid_fraction": 0.33, "keep": "last"}
        cli.train(teacher=teacher, seed=5, overwrite=True, **split)
        held_out = read_table(cli.out / ("oof.csv" if options else "valid_predictions.csv"))
        assert all(int(row["id"][1:]) % 3 == int(row.get("fold", 0)) for row in held_out)
        return [
            (cli.out / fold / "model/model.safetensors").read_bytes()
            for fold in (["fold-0", "fold-1"] if options else ["."])
        ]

    rows = [row | {"part": number % 3} for number, row in enumerate(ROWS)]
    first = student(rows)
    if not options:
        # The rows of the teacher's first fold that the student does not hold out keep their labels.
        held_out = {row["id"] for row in read_table(cli.out / "valid_predictions.csv")}
    changed = student(
        [
            row | {"liked": 1 - row["liked"]} if (row["part"] == 0 if options else row["id"] in held_out) else row
            for row in rows
        ]
    )
    assert changed[0] == first[0]
    assert changed[1:] != first[1:] or not options


def test_a_teacher_that_has_seen_the_rows_is_refused(cli, teach):
    teacher = teach(valid_fraction=0, fold_column=None)
    assert "--teacher" in cli.refusal(teacher=teacher, folds=3)
    assert "would be too optimistic" in cli.refusal(teacher=teacher)
    assert "would be too optimistic" in cli.refusal(teacher=teacher, valid=cli.table)
    parts = cli.write("parts.csv", [row | {"part": number % 2} for number, row in enumerate(ROWS)])
    assert "fold 0 holds out" in cli.refusal(teacher=teacher, train=parts, fold_column="part")
    cli.train(teacher=teacher, valid=cli.write("new.csv", distinct_reviews(10, start=100)))


def test_a_student_remembers_what_its_teacher_trained_on(cli, teach):
    teacher, student = teach(valid_fraction=0), cli.folder / "student"
    unlabelled = [row | {"liked": ""} for row in ROWS[:20]]
    table = cli.write("other.csv", [*distinct_reviews(20, start=100), *unlabelled])
    cli.train(**LEARNS, teacher=teacher, train=table, valid_fraction=0, out=student)
    assert "has trained on 40 of these 40 rows" in cli.refusal(model=student, folds=2)
    assert "has trained on 40 of these 40 rows" in cli.refusal(teacher=student, folds=2)


@pytest.mark.parametrize("folds", [2, 4])
def test_a_student_needs_as_many_folds_as_its_teacher(cli, teach, folds):
    assert f"has 3 folds, and this run has {folds}" in cli.refusal(teacher=teach(folds=3), folds=folds)


def test_a_student_with_folds_teaches_the_same_folds(cli, teach):
    student = cli.folder / "student"
    cli.train(**LEARNS, teacher=teach(folds=2), folds=2, out=student)
    cli.train(teacher=student, folds=2, seed=3)
    assert column(read_table(cli.out / "oof.csv"), "fold") == column(read_table(student / "oof.csv"), "fold")


def test_token_ids_are_known_again_at_another_length(cli, teach):
    cli.tightfit(
        "tokenize", "--model", cli.model, "--data", cli.table, "--text", "text", "--out", cli.folder / "ids.npy"
    )
    np.save(cli.folder / "y.npy", np.array(column(ROWS, "liked"), int))
    job = {"train": cli.folder / "ids.npy", "labels": cli.folder / "y.npy", "text": None, "label": None}
    assert "has trained on 40 of these 40" in cli.refusal(**job, teacher=teach(**job, valid_fraction=0), max_length=5)


def test_only_an_empty_label_is_missing(cli, teach):
    rows = [row | {"subject": row["subject"].replace("day", "NA")} for row in ROWS]
    job = {"label": "subject", "task": "multiclass", "missing_label": "none"}
    teacher = teach(**job, train=cli.write("regions.csv", rows))
    more = cli.write("more.csv", [*rows, rows[0] | {"text": "red", "subject": ""}])
    assert "1 row has no label" in cli.train(**job, teacher=teacher, train=more).stderr


def test_bad_teachers_are_refused_by_name(cli, teach):
    teacher = teach()
    assert f"{teacher} is binary" in cli.refusal(teacher=teacher, label="subject")
    assert "there is no folder" in cli.refusal(teacher=cli.folder / "absent")
    assert "has left its run" in cli.refusal(teacher=shutil.copytree(teacher / "model", cli.folder / "copy"))
    assert "there is no teacher" in cli.refusal(temperature=2)
    assert "holds the teacher" in cli.train(teacher=teacher, out=teacher, overwrite=True, status=2).stderr


def test_a_blend_teaches_and_a_run_resumes_to_the_same_bits(cli, teach):
    runs = [teach(folds=2, split_seed=0, seed=seed).rename(cli.folder / f"seed-{seed}") for seed in (1, 2)]
    teacher = cli.folder / "blend"
    cli.tightfit("blend", *runs, "--metric", "loss", "--out", teacher)
    table = cli.write("more.csv", [*ROWS, *(row | {"liked": ""} for row in distinct_reviews(8, start=100))])
    job = {"teacher": teacher, "train": table, "folds": 2, "max_steps": 3, "class_weight": "balanced"}
    assert "8 rows have no label" in cli.train(**job, out=cli.folder / "unbroken").stderr
    for _ in range(6):
        cli.train(**job, resume=True, max_time="0.001s")
    assert read_json(cli.out / "summary.json")["finished"]
    assert results_in(cli.out) == results_in(cli.folder / "unbroken")
    assert len(read_table(cli.out / "oof.csv")) == len(ROWS)
    assert (
        "the models of --teacher have changed" in cli.train(**job | {"teacher": runs[0]}, resume=True, status=2).stderr
    )


def test_choices_are_distilled(cli, teach):
    rows = [
        row | ({OPTIONS[-1]: ""} if row["answer"] != OPTIONS[-1] and number % 2 else {})
        for number, row in enumerate(questions(24))
    ]
    job = {"train": cli.write("questions.csv", rows), "choices": list(OPTIONS), "label": "answer", "valid_fraction": 0}
    teacher = teach(**job)
    cli.train(**job, model=teacher, teacher=teacher, teacher_weight=1, lr=0, dropout=0)
    assert losses_of(cli.out) == pytest.approx([0, 0], abs=1e-5)


def test_a_teacher_larger_than_its_student_keeps_the_plan(cli, teach, engine):
    cli.table = cli.write("train.csv", noisy_reviews(64))
    large = make_tiny_model(
        cli.folder / "large",
        "bert",
        hidden_size=768,
        intermediate_size=3072,
        num_hidden_layers=8,
        initializer_range=0.02,
    )
    teacher = teach(model=large, max_steps=1, lr=0, valid_fraction=0.2, no_checkpoint=True)
    shutil.rmtree(large)
    plan = json.loads(cli.tightfit("plan", *cli.train_words(teacher=teacher, valid_fraction=0.2, json=True)[1:]).stdout)
    assert plan["minimum_host_bytes"] < plan["host_bytes"]
    for memory in (None, f"{plan['minimum_host_bytes']}B"):
        done, usage = run_measured(
            [engine, *cli.train_words(teacher=teacher, valid_fraction=0.2, memory=memory, overwrite=True, json=True)]
        )
        assert done.returncode == 0, done.stderr
        assert (
            usage.peak_bytes
            <= json.loads(done.stdout)["planned_host_bytes"]
            <= plan["minimum_host_bytes" if memory else "host_bytes"]
        )
