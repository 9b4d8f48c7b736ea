"""Multiple choice and ranking: their tables, their metrics and their submissions."""

import numpy as np
import peft
import pytest
import torch
import transformers
from sklearn.metrics import ndcg_score

from cli_support import losses_of, read_json, read_table
from tagged_rows import OPTIONS, candidates, questions, sentences, write_lines
from tiny_models import make_tiny_model
from weight_changes import LARGE_STEPS, assert_same_changes

CHOICES = {"choices": OPTIONS, "label": "answer"}
RANKING = {"text": ["text", "passage"], "label": "grade", "task": "ranking", "group": "query"}
LEARNS = {"lr": 3e-3, "epochs": 10, "batch_size": 8, "dropout": 0}
QUICK = {"max_steps": 2, "valid_fraction": 0, "overwrite": True}


def probabilities(lines):
    return np.array([[float(line[f"p_{name}"]) for name in OPTIONS] for line in lines])


def test_choices_are_learnt_scored_and_submitted_as_the_best_three(cli):
    rows = questions(100)
    test = cli.write("test.csv", [{key: row[key] for key in row if key != "answer"} for row in rows[80:]])
    sample = cli.write("sample.csv", [{"id": row["id"], "prediction": "A B C"} for row in reversed(rows[80:])])
    cli.train(train=cli.write("rows.csv", rows[:80]), test=test, sample_submission=sample, folds=2, **CHOICES, **LEARNS)

    assert read_json(cli.out / "summary.json")["metrics"]["accuracy"] > 0.9
    scores = probabilities(read_table(cli.out / "test_predictions.csv"))
    expected = [" ".join(OPTIONS[place] for place in np.argsort(-row)) for row in scores]
    assert [line["prediction"] for line in read_table(cli.out / "submission.csv")] == expected[::-1]
    assert probabilities(cli.predict(data=test)) == pytest.approx(scores, abs=1e-5)


@pytest.mark.parametrize("family", ["roberta", "llama"])
def test_the_export_and_the_adapter_give_the_same_choices_in_transformers(cli, family):
    model, rows = make_tiny_model(cli.folder / family, family, initializer_range=0.3), questions(30)
    table = cli.write("rows.csv", rows)
    cli.train(model=model, train=table, lora=2, lr=1e-2, **CHOICES, **QUICK)
    scores = probabilities(cli.predict(data=table))
    assert probabilities(cli.predict(data=table, model=cli.out / "adapter")) == pytest.approx(scores, abs=1e-4)

    tokenizer = transformers.AutoTokenizer.from_pretrained(cli.out / "model")
    batch = tokenizer([rows[0]["text"]] * 3, [rows[0][name] for name in OPTIONS], padding=True, return_tensors="pt")
    kind = transformers.AutoModelForSequenceClassification
    if family == "roberta":
        kind, batch = transformers.AutoModelForMultipleChoice, {key: ids[None] for key, ids in batch.items()}
    base = kind.from_pretrained(model, num_labels=1, pad_token_id=tokenizer.pad_token_id)
    for loaded in (kind.from_pretrained(cli.out / "model"), peft.PeftModel.from_pretrained(base, cli.out / "adapter")):
        assert loaded(**batch).logits.flatten().softmax(0).tolist() == pytest.approx(scores[0], abs=1e-4)

    ranks = np.array(
        [(row > row[OPTIONS.index(one["answer"])]).sum() + 1 for row, one in zip(scores, rows, strict=True)]
    )
    metrics = cli.evaluate(data=table)["metrics"]
    expected = [np.mean(ranks == 1), np.mean(1 / ranks), np.mean(1 / ranks), np.mean(1 / np.log2(ranks + 1))]
    assert [metrics[name] for name in ("accuracy", "map_at_3", "mrr", "ndcg")] == pytest.approx(expected)


def test_an_answer_may_be_a_name_a_number_or_the_text(cli):
    rows = questions(20)
    cli.train(train=cli.write("rows.csv", rows), **CHOICES, **QUICK)
    expected = losses_of(cli.out)
    spellings = [
        lambda row: OPTIONS.index(row["answer"]),
        lambda row: OPTIONS.index(row["answer"]) + 1,
        lambda row: row["answer"].lower(),
        lambda row: row[row["answer"]],
    ]
    for spell in spellings:
        cli.train(train=cli.write("rows.csv", [row | {"answer": spell(row)} for row in rows]), **CHOICES, **QUICK)
        assert losses_of(cli.out) == expected


def test_an_empty_choice_is_no_choice(cli):
    rows = [row for row in questions(30) if row["answer"] != "C"]
    cli.train(train=cli.write("rows.csv", rows), choices=["A", "B"], label="answer", dropout=0, **QUICK)
    expected = losses_of(cli.out)
    table = cli.write("rows.csv", [row | {"C": " "} for row in rows])
    cli.train(train=table, **CHOICES, dropout=0, **QUICK)
    assert losses_of(cli.out) == pytest.approx(expected, abs=1e-6)
    assert not probabilities(cli.predict(data=table))[:, 2].any()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"answer": "E"}, 'the answer "E" is none of the choices'),
        ({"answer": "B", "B": ""}, "is empty in this row"),
        (dict.fromkeys(OPTIONS, ""), "every choice"),
    ],
)
def test_a_bad_question_is_refused_with_its_line(cli, change, words):
    rows = questions(9)
    message = cli.refusal(train=cli.write("bad.csv", [*rows, rows[0] | change]), **CHOICES)
    assert "bad.csv, line 11" in message
    assert words in message


def test_numbers_that_may_count_from_0_or_1_are_refused(cli):
    rows = [row | {"answer": 1 + number % 2} for number, row in enumerate(questions(8))]
    assert "from 0 or from 1" in cli.refusal(train=cli.write("rows.csv", rows), **CHOICES)


def test_a_ranking_is_learnt_scored_by_group_and_submitted(cli):
    rows, held_out = candidates(40), candidates(12, seed=1)
    valid = cli.write("valid.csv", held_out)
    sample = cli.write("sample.csv", [{"query": f"g{group}", "best": "1 2"} for group in range(12)])
    cli.train(train=cli.write("rows.csv", rows), valid=valid, test=valid, sample_submission=sample, **RANKING, **LEARNS)
    assert read_json(cli.out / "summary.json")["metrics"]["ndcg"] > 0.95

    scores = {line["id"]: float(line["grade"]) for line in read_table(cli.out / "test_predictions.csv")}
    groups = [
        sorted((row for row in held_out if row["query"] == f"g{group}"), key=lambda row: -scores[row["id"]])
        for group in range(12)
    ]
    assert [line["best"] for line in read_table(cli.out / "submission.csv")] == [
        f"{a['id']} {b['id']}" for a, b, *_ in groups
    ]
    scorer = transformers.AutoModelForSequenceClassification.from_pretrained(cli.out / "model")
    batch = transformers.AutoTokenizer.from_pretrained(cli.out / "model")(
        held_out[0]["text"], held_out[0]["passage"], return_tensors="pt"
    )
    assert scorer(**batch).logits.item() == pytest.approx(scores[held_out[0]["id"]], abs=1e-4)


def test_a_rerankers_metrics_are_those_of_its_scores(cli):
    model, rows = (
        make_tiny_model(cli.folder / "reranker", "bert", head=True, num_labels=1, initializer_range=0.5),
        candidates(30),
    )
    rows = list({(row["query"], row["passage"]): row for row in rows}.values())
    options = {"model": model, "data": cli.write("rows.csv", rows), "text": ["text", "passage"], "task": "ranking"}
    scores = torch.tensor([float(line["label"]) for line in cli.predict(**options)])
    expected = {"ndcg": [], "mrr": [], "map_at_3": [], "accuracy": []}
    for query in {row["query"] for row in rows}:
        own = [number for number, row in enumerate(rows) if row["query"] == query]
        grades = np.array([rows[own[place]]["grade"] for place in scores[own].argsort(descending=True)])
        hits = grades > 0
        expected["ndcg"].append(ndcg_score([grades], [-np.arange(len(own))]))
        expected["mrr"].append(1 / (hits.argmax() + 1))
        expected["map_at_3"].append((hits * hits.cumsum() / np.arange(1, len(own) + 1))[:3].sum() / min(3, hits.sum()))
        expected["accuracy"].append(grades[0] == 2)
    sample = cli.write("sample.csv", [{"query": f"g{group}", "best": "c1"} for group in range(30)])
    best = {
        row["query"]: row["id"] for _, row in sorted(zip(scores.tolist(), rows, strict=True), key=lambda pair: pair[0])
    }
    assert {
        line["query"]: line["best"] for line in cli.predict(**options, group="query", sample_submission=sample)
    } == best
    metrics = cli.evaluate(**options, label="grade", group="query")["metrics"]
    assert {name: metrics[name] for name in expected} == pytest.approx(
        {name: np.mean(each) for name, each in expected.items()}
    )


def test_equal_scores_do_not_favour_the_first_candidate(cli):
    model = make_tiny_model(cli.folder / "reranker", "bert", head=True, num_labels=1)
    rows = [{"query": group, "text": "the same", "grade": grade} for group in "ab" for grade in (1, 0)]
    options = {"model": model, "data": cli.write("rows.csv", rows), "text": "text", "task": "ranking"}
    assert cli.evaluate(**options, label="grade", group="query")["metrics"]["accuracy"] == 0


def test_a_group_without_a_positive_is_refused_with_its_line(cli):
    rows = candidates(5)
    table = cli.write("bad.csv", [*rows, rows[0] | {"query": "lost", "grade": 0}])
    assert f'bad.csv, line {len(rows) + 2}, column "query": the group "lost" has no label above 0' in cli.refusal(
        train=table, **RANKING
    )
    assert "--group is missing" in cli.refusal(train=table, **RANKING | {"group": None})


def jobs_of_each_task(cli):
    """Each has dropout, which a group's two passes must share, and rows of several sequences."""
    common = LARGE_STEPS | {"max_steps": 4, "keep": "last", "overwrite": True}
    documents = write_lines(cli.folder / "documents.jsonl", sentences(20, pieces=(5, 30)))
    return [
        common | RANKING | {"train": cli.write("candidates.csv", candidates(40))},
        common | {"train": documents, "text": "words", "label": "tags", "max_length": 20},
    ]


def test_several_devices_give_the_result_of_one(cli):
    for job in jobs_of_each_task(cli):
        cli.train(**job, out=cli.folder / "one")
        cli.train(**job, device="xla-cpu:3")
        assert_same_changes(cli.out, cli.folder / "one", cli.still(**job), weights=1e-2, losses=1e-3)


def test_several_ranks_give_the_result_of_one(cli, mpi):
    for job in jobs_of_each_task(cli):
        cli.train(**job, out=cli.folder / "one")
        mpi.run(2, cli.train_words(**job))
        assert_same_changes(cli.out, cli.folder / "one", cli.still(**job), weights=1e-2, losses=1e-3)
        ours, expected = (read_json(run / "summary.json")["metrics"] for run in (cli.out, cli.folder / "one"))
        assert ours == pytest.approx(expected, abs=1e-4)


def test_a_submission_of_best_candidates_needs_their_ids(cli):
    table = cli.write(
        "rows.csv", [{"doc" if key == "id" else key: cell for key, cell in row.items()} for row in candidates(4)]
    )
    sample = cli.write("sample.csv", [{"query": f"g{group}", "best": "c1 c2"} for group in range(4)])
    assert "--id COL" in cli.refusal(train=table, test=table, sample_submission=sample, **RANKING)


@pytest.mark.parametrize(("rows", "job", "task"), [(questions, CHOICES, "choice"), (candidates, RANKING, "ranking")])
def test_a_second_stage_keeps_the_task_of_its_label(cli, rows, job, task):
    cli.train(truncate="windows", out=cli.folder / "classifier")
    cli.train(
        model=cli.folder / "classifier", train=cli.write("a.csv", rows(8)), **job, **QUICK, out=cli.folder / "first"
    )
    cli.train(
        model=cli.folder / "first", train=cli.write("b.csv", rows(8, seed=1)), text=None, label=job["label"], **QUICK
    )
    assert read_json(cli.out / "config.json")["task"] == task


def test_choices_go_on_from_a_rerankers_own_head(cli):
    model = make_tiny_model(cli.folder / "reranker", "roberta", head=True, num_labels=1, initializer_range=0.5)
    table = cli.write("rows.csv", questions(10))
    expected = probabilities(cli.predict(model=model, data=table, text="text", choices=OPTIONS))
    assert probabilities(
        cli.predict(model=cli.still(model=model, train=table, **CHOICES), data=table)
    ) == pytest.approx(expected, abs=1e-5)
