"""What a tagger predicts and scores: against seqeval and `pipeline`, in windows, and with folds."""

import json
import random

import peft
import pytest
import torch
import transformers
from seqeval import metrics as seqeval
from seqeval.scheme import IOB2, IOBES, Entities

from cli_support import read_json, read_table, run_measured
from tagged_rows import TAGS, as_conll, sentences, with_spans, write_lines
from tiny_models import make_tiny_model

TAGGER = transformers.AutoModelForTokenClassification
WORDS = {"text": "words", "label": "tags"}
LEARNS = {"lr": 1e-2, "epochs": 8, "batch_size": 8, "dropout": 0}


def untrained_tagger(cli, tags=TAGS, family="bert"):
    """Its tags are noise, and so form every sequence that a scheme forbids."""
    names = dict(enumerate(tags))
    return make_tiny_model(cli.folder / "tagger", family, auto_class=TAGGER, id2label=names, initializer_range=1.0)


def by_row(lines, column, count):
    return [[line[column] for line in lines if line["id"] == str(row)] for row in range(count)]


def entities(lines):
    return [(int(line["id"]), int(line["start"]), int(line["end"]), line["type"]) for line in lines]


def pipelines_entities(model, texts, strategy):
    found = transformers.pipeline("token-classification", str(model), aggregation_strategy=strategy)(texts)
    pairs = [(row, one) for row, own in enumerate(found) for one in own]
    return [(row, one["start"], one["end"], one["entity_group"]) for row, one in pairs], [
        one["score"] for _, one in pairs
    ]


@pytest.mark.parametrize(("prefixes", "scheme"), [("I", None), ("BI", IOB2), ("BIES", IOBES)])
def test_the_metrics_are_seqevals_and_the_tags_are_a_possible_sequence(cli, prefixes, scheme):
    tags = ["O", *(f"{prefix}-{kind}" for kind in ("X", "Y") for prefix in prefixes)]
    model, draw = untrained_tagger(cli, tags), random.Random(0)
    rows = [row | {"tags": draw.choices(tags, k=len(row["tags"]))} for row in sentences(60)]
    options = {"model": model, "data": write_lines(cli.folder / "rows.jsonl", rows), "text": "words"}
    lines = cli.predict(**options, output="logit")
    for line in lines:
        line["likeliest"] = max(tags, key=lambda tag, line=line: float(line[f"logit_{tag}"]))
    actual, likeliest, decoded = [row["tags"] for row in rows], by_row(lines, "likeliest", 60), by_row(lines, "tag", 60)

    result = cli.evaluate(**options, label="tags")

    report = seqeval.classification_report(actual, likeliest, output_dict=True)
    for ours, kind in ((result["metrics"], "micro avg"), *((result["metrics_by_target"][kind], kind) for kind in "XY")):
        expected = [report[kind][name] for name in ("precision", "recall", "f1-score")]
        assert [ours[name] for name in ("precision", "recall", "f1")] == pytest.approx(expected)
    assert result["metrics"]["f1"] > 0
    assert result["metrics"]["accuracy"] == pytest.approx(seqeval.accuracy_score(actual, likeliest))
    assert seqeval.f1_score(likeliest, decoded) == 1
    if scheme:
        assert decoded != likeliest
        strict = sum(one.end - one.start for row in Entities(decoded, scheme).entities for one in row)
        assert strict == sum(tag != "O" for row in decoded for tag in row)


def test_a_stock_tagger_finds_the_entities_of_the_pipeline(cli):
    model, texts = untrained_tagger(cli), [" ".join(row["words"]) + ", \u00e9h!" for row in sentences(20)]
    lines = cli.predict(model=model, data=cli.write("texts.csv", [{"text": text} for text in texts]), text="text")
    expected, scores = pipelines_entities(model, texts, "first")
    assert entities(lines) == expected
    assert [float(line["probability"]) for line in lines] == pytest.approx(scores, abs=1e-4)


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
def test_spans_are_learnt_and_the_pipeline_agrees(cli, family):
    rows = [with_spans(row) for row in sentences(120, pieces=(2, 4))]
    train, valid = write_lines(cli.folder / "a.jsonl", rows[:100]), write_lines(cli.folder / "b.jsonl", rows[100:])
    model = make_tiny_model(cli.folder / family, family)
    cli.train(
        model=model,
        train=train,
        valid=valid,
        label="spans",
        metric="f5",
        **LEARNS | {"epochs": 8 if family == "bert" else 20},
    )

    metrics = read_json(cli.out / "summary.json")["metrics"]
    precision, recall = metrics["precision"], metrics["recall"]
    assert metrics["f1"] > 0.8
    assert metrics["f5"] == pytest.approx(26 * precision * recall / (25 * precision + recall))
    lines = read_table(cli.out / "valid_predictions.csv")
    assert entities(cli.predict(data=valid)) == entities(lines)
    texts = [row["text"] for row in rows[100:]]
    assert all(line["text"] == texts[int(line["id"])][int(line["start"]) : int(line["end"])] for line in lines)
    # The pipeline counts the space before a word where the tokenizer does.
    expected = pipelines_entities(cli.out / "model", texts, "simple")[0]
    assert entities(lines) == [(row, start + (texts[row][start] == " "), *rest) for row, start, *rest in expected]


def test_each_token_of_a_long_pair_is_judged_by_its_most_central_window(cli):
    model = untrained_tagger(cli)
    words = random.Random(0).choices(["the", "film", "good", "red", "day"], k=26)
    table = write_lines(cli.folder / "rows.jsonl", [{"question": "was fine", "words": words}])
    lines = cli.predict(model=model, data=table, text=["question", "words"], max_length=17, output="logit")

    tokenizer, tagger = transformers.AutoTokenizer.from_pretrained(model), TAGGER.from_pretrained(model)
    # Twelve words fit, and three windows of eleven cover them all.
    windows = {
        start: tagger(**tokenizer("was fine", " ".join(words[start : start + 11]), return_tensors="pt")).logits[0, 4:-1]
        for start in (0, 7, 15)
    }
    assert len(lines) == len(words)
    for word, line in enumerate(lines):
        start = min(windows, key=lambda start, word=word: abs(start + 5 - word))
        assert [float(line[f"logit_{tag}"]) for tag in TAGS] == pytest.approx(
            windows[start][word - start].tolist(), abs=1e-3
        )


def test_long_documents_lose_no_label_and_stay_in_one_fold(cli):
    rows = sentences(12, pieces=(60, 90))
    table = write_lines(cli.folder / "rows.jsonl", rows)
    cli.train(train=table, test=table, **WORDS, folds=3, max_length=24, **LEARNS | {"epochs": 4})

    summary, lines = read_json(cli.out / "summary.json"), read_table(cli.out / "oof.csv")
    assert summary["metrics"]["f1"] > 0.9
    assert sum(kind["support"] for kind in summary["metrics_by_target"].values()) == sum(
        tag[0] == "B" for row in rows for tag in row["tags"]
    )
    assert all(len(set(folds)) == 1 for folds in by_row(lines, "fold", 12))
    assert all(int(ends[-1]) > len(row["words"]) - 15 for ends, row in zip(by_row(lines, "end", 12), rows, strict=True))
    assert entities(cli.predict(data=table)) == entities(read_table(cli.out / "test_predictions.csv"))
    assert cli.evaluate(data=table)["metrics"] == pytest.approx(summary["test_metrics"], abs=1e-5)
    assert (
        "--truncate cuts off" in cli.train(train=table, **WORDS, max_length=24, truncate="head", overwrite=True).stderr
    )


def test_an_answer_is_a_span_of_the_second_text(cli):
    rows = [with_spans(row) for row in sentences(200) if row["tags"].count("B-MOOD") == 1]
    for row in rows:
        ((start, end, _),) = (span for span in row.pop("spans") if span[2] == "MOOD")
        row |= {
            "question": "was the day not fine",
            "answers": {"text": [row["text"][start:end]], "answer_start": [start]},
        }
    table = write_lines(cli.folder / "rows.jsonl", rows)
    cli.train(train=table, valid=table, text=["question", "text"], label="answers", **LEARNS)
    found = [(line["type"], line["text"]) for line in read_table(cli.out / "valid_predictions.csv")]
    assert found == [("answer", row["answers"]["text"][0]) for row in rows]


@pytest.mark.parametrize("kmer", [None, 3])
def test_each_base_gets_a_label(cli, kmer):
    draw = random.Random(0)
    genes = [
        "".join(base * draw.randint(4, 6) for base in draw.choices("acgt", k=draw.randint(3, 12))) for _ in range(40)
    ]
    rows = [{"text": gene, "liked": [int(base == "g") for base in gene]} for gene in genes]
    model = make_tiny_model(cli.folder / "dna", "bert", vocab_size=400)
    kmers = [a + b + c for a in "acgt" for b in "acgt" for c in "acgt"]
    table = write_lines(cli.folder / "rows.jsonl", rows)
    cli.train(model=model, train=table, kmer=kmer, add_tokens=kmers if kmer else None, **LEARNS)

    (cli.folder / "new.fa").write_text(">0\naaaaggggg\ntttt\n")
    assert entities(cli.predict(data=cli.folder / "new.fa")) == [(0, 4, 9, "1")]
    assert "".join(line["tag"] for line in cli.predict(data=cli.folder / "new.fa", output="class")) == "0000111110000"


def test_lora_and_the_best_weights_and_resuming(cli):
    (table := cli.folder / "a.conll").write_text(as_conll(sentences(60)))
    options = (
        {"train": table, "text": None, "label": None, "lora": 4, "keep": "best", "metric": "loss"}
        | LEARNS
        | {"lr": 0.2}
    )
    cli.train(**options, out=cli.folder / "whole")
    cli.train(**options, max_time="0.001s")
    assert not read_json(cli.out / "summary.json")["finished"]
    cli.train(**options, resume=True)
    assert read_table(cli.out / "valid_predictions.csv") == read_table(cli.folder / "whole/valid_predictions.csv")

    assert entities(cli.predict(model=cli.out / "adapter", data=table)) == entities(cli.predict(data=table))
    batch = transformers.AutoTokenizer.from_pretrained(cli.out / "model")("the film was good", return_tensors="pt")
    adapted = peft.PeftModel.from_pretrained(TAGGER.from_pretrained(cli.model, num_labels=5), cli.out / "adapter")
    assert torch.allclose(adapted(**batch).logits, TAGGER.from_pretrained(cli.out / "model")(**batch).logits, atol=1e-3)


def test_a_tagger_goes_on_from_its_own_tags(cli):
    table, valid = (write_lines(cli.folder / f"{seed}.jsonl", sentences(30, seed, (5, 8))) for seed in (0, 1))
    cli.train(train=table, valid=valid, **WORDS, **LEARNS, out=cli.folder / "first")
    stderr = cli.train(model=cli.folder / "first", train=table, valid=valid, text=None, label=None, lr=0).stderr
    assert "the output layer is kept" in stderr
    assert read_table(cli.out / "valid_predictions.csv") == read_table(cli.folder / "first/valid_predictions.csv")


def test_python_takes_lists_of_words_and_gives_a_row_for_each_entity(api, cli):
    import tightfit

    rows = sentences(60)
    with tightfit.train(
        model=cli.model,
        train=[row["words"] for row in rows],
        labels=[row["tags"] for row in rows],
        out=cli.out,
        **LEARNS,
    ) as run:
        found = run.predict([["food", "day"], ["the"], ["good", "was", "film"]])
        assert found[["id", "start", "end", "type", "text"]].to_numpy().tolist() == [
            [0, 0, 2, "THING", "food day"],
            [2, 0, 1, "MOOD", "good"],
            [2, 2, 3, "THING", "film"],
        ]
        assert run.predict(["the film."])[["start", "end"]].to_numpy().tolist()[0] == [4, 8]
        assert list(run.predict(["the"])) == list(run.oof) == ["id", "start", "end", "type", "text", "probability"]


@pytest.mark.slow
def test_a_published_tagger_finds_the_entities_of_the_pipeline(cli, hub_model, shared_data):
    model, lines = hub_model("dslim/bert-base-NER"), (shared_data / "wnut17/dev.conll").read_text(encoding="utf-8")
    texts = [" ".join(line.split("\t")[0] for line in block.split("\n")) for block in lines.strip().split("\n\n")]
    table = write_lines(cli.folder / "texts.jsonl", [{"text": text} for text in texts])
    assert (
        entities(cli.predict(model=model, data=table, text="text", threads=2))
        == pipelines_entities(model, texts, "first")[0]
    )


def test_a_fold_that_finds_no_entity_has_collapsed(cli):
    draw = random.Random(0)
    rows = [{"words": draw.choices("abcd", k=9), "tags": draw.sample(["O"] * 8 + ["B-X"], 9)} for _ in range(300)]
    cli.train(train=write_lines(cli.folder / "rows.jsonl", rows), **WORDS, lr=0.05, epochs=6)
    assert read_json(cli.out / "summary.json")["folds"][0]["collapsed"]


@pytest.mark.slow
def test_a_leading_control_character_shifts_no_offset(cli, hub_model):
    model = make_tiny_model(cli.folder / "tagger", "xlm-roberta", auto_class=TAGGER, vocab_size=250_002)
    table = write_lines(cli.folder / "rows.jsonl", [{"text": "\x01\x02hello world"}])
    tokenizer = hub_model("FacebookAI/xlm-roberta-base", weights=False)
    lines = cli.predict(model=model, tokenizer=tokenizer, data=table, text="text", output="class")
    assert [(line["start"], line["text"]) for line in lines] == [("2", "hello"), ("8", "world")]


@pytest.mark.slow
@pytest.mark.release_only
def test_the_logits_of_many_words_need_not_fit_in_the_budget(cli, engine):
    draw, tags = random.Random(0), ["O", *(f"B-{number}" for number in range(150))]
    rows = [{"words": draw.choices("abcd", k=2000), "tags": draw.choices(tags, k=2000)} for _ in range(300)]
    table, budget = write_lines(cli.folder / "rows.jsonl", rows), 256 * 2**20
    assert 300 * 2000 * len(tags) * 4 > budget
    training = cli.train_words(train=table, test=table, **WORDS, folds=2, max_steps=2)
    predicting = ["predict", "--model", cli.out, "--data", table, "--out", cli.folder / "entities.csv"]
    for words in (training, predicting, ["evaluate", "--model", cli.out, "--data", table]):
        done, usage = run_measured([engine, *words, "--memory", f"{budget // 2**20}MiB", "--json"])
        assert done.returncode == 0, done.stderr
        assert usage.peak_bytes <= json.loads(done.stdout)["planned_host_bytes"] <= budget


def test_a_table_of_entities_keeps_its_types_without_any_or_with_numbers(cli, command):
    from pyarrow import parquet

    model, out = untrained_tagger(cli, ["1", "2"]), cli.folder / "entities.parquet"
    for text, count in (("\u200b", 0), ("7", 1)):
        command(
            "predict",
            "--model",
            model,
            "--data",
            cli.write("rows.csv", [{"text": text}]),
            "--text",
            "text",
            "--out",
            out,
        )
        table = parquet.read_table(out)
        assert (table.num_rows, list(map(str, table.schema.types))[3:]) == (count, ["string", "string", "float"])
