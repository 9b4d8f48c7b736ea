"""A trained output layer keeps its meaning in further training, and an export answers as the run does."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from cli_support import column, distinct_reviews, flags, losses_of, read_json, read_table
from table_files import write_class_label
from tiny_models import make_tiny_model

ROWS = distinct_reviews(40)
TEXTS = [row["text"] for row in ROWS]
# A run that changes no weight.
FROZEN = {"lr": 0, "max_steps": 1, "valid_fraction": 0}


def stock(folder, names, family="bert", **config):
    return make_tiny_model(folder / "stock", family, head=True, id2label=dict(enumerate(names)), **config)


def logits_of(folder):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    with torch.no_grad():
        return np.concatenate([model(**tokenizer(text, return_tensors="pt")).logits.numpy() for text in TEXTS])


def labelled(cli, *values, name="y"):
    return cli.write("t.csv", [row | {name: values[number % len(values)]} for number, row in enumerate(ROWS)])


def our_logits(cli, *names):
    predicted = cli.predict(output="logit", data=cli.folder / "t.csv")
    return np.array([column(predicted, name) for name in names]).T


@pytest.mark.parametrize(
    ("classes", "places"),
    [
        (["mango", "Apple", "KIWI"], [0, 2, 1]),
        (["apple", "mango", "plum"], [2, 0, 3]),
        (["3", "1", "0", "2"], [3, 1, 0, 2]),
    ],
)
def test_classes_keep_their_rows_in_any_order_case_or_subset(cli, classes, places):
    model = stock(cli.folder, ["Mango", "kiwi", "apple", "plum"])
    assert "layer is kept" in cli.train(model=model, train=labelled(cli, *classes), label="y", **FROZEN).stderr
    got = our_logits(cli, *(f"logit_{name}" for name in classes))
    np.testing.assert_allclose(got, logits_of(model)[:, places], atol=1e-5)


def test_a_new_class_gets_a_new_row_beside_the_trained_ones(cli):
    model = stock(cli.folder, ["c", "b", "a"])
    said = cli.train(model=model, train=labelled(cli, "a", "c", "d"), label="y", **FROZEN).stderr
    assert 'kept for 2 of the 3 outputs, and new for "d"' in said
    np.testing.assert_allclose(our_logits(cli, "logit_a", "logit_c"), logits_of(model)[:, [2, 0]], atol=1e-5)


@pytest.mark.parametrize("family", ["bert", "llama"])
@pytest.mark.parametrize(
    ("names", "classes", "positive", "negative"),
    [
        (["POSITIVE", "NEGATIVE"], ["negative", "positive"], 0, 1),
        (["LABEL_0", "LABEL_1"], [0, 1], 1, 0),
        (["POSITIVE", "NEGATIVE"], ["no", "yes"], 0, 1),
        (["yes", "maybe", "no"], ["no", "yes"], 0, 2),
    ],
)
def test_two_logits_become_one(cli, family, names, classes, positive, negative):
    model = stock(cli.folder, names, family)
    cli.train(model=model, train=labelled(cli, *classes), label="y", **FROZEN)
    theirs = logits_of(model)
    np.testing.assert_allclose(our_logits(cli, "y")[:, 0], theirs[:, positive] - theirs[:, negative], atol=1e-5)


def test_labels_keep_their_rows_by_name(cli):
    model = stock(cli.folder, ["STRONG", "other", "liked"], problem_type="multi_label_classification")
    cli.train(model=model, train=labelled(cli, 0), label=["liked", "strong"], **FROZEN)
    np.testing.assert_allclose(our_logits(cli, "liked", "strong"), logits_of(model)[:, [2, 0]], atol=1e-5)


def test_evaluate_matches_labels_by_name(cli):
    cli.train(label=["liked", "strong"], train=labelled(cli, 0))
    whole = cli.evaluate()["metrics"]
    assert cli.evaluate(label=["strong", "liked"])["metrics"] == whole
    each = [cli.evaluate(label=name)["metrics"]["loss"] for name in ("liked", "strong")]
    assert each[0] != each[1] and np.mean(each) == pytest.approx(whole["loss"])


def test_our_own_run_follows_another_positive_class(cli):
    first = cli.folder / "first"
    cli.train(train=labelled(cli, "a", "b"), label="y", out=first)
    before = np.array(column(cli.predict(model=first, output="logit", data=cli.folder / "t.csv"), "y"))
    cli.train(model=first, train=cli.folder / "t.csv", label="y", positive="a", **FROZEN)
    np.testing.assert_allclose(our_logits(cli, "y")[:, 0], -before, atol=1e-5)


def test_the_header_says_when_a_layer_is_replaced(cli):
    assert "layer is replaced" in cli.train(model=stock(cli.folder, ["a", "b", "c"]), label="subject").stderr
    assert "layer is" not in cli.train(label="subject", overwrite=True).stderr


@pytest.mark.parametrize("kind", ["TokenClassification", "QuestionAnswering"])
def test_a_model_of_tokens_is_no_classifier_of_rows(cli, kind):
    model = stock(cli.folder, ["day", "film", "food"])
    config = read_json(model / "config.json") | {"architectures": [f"BertFor{kind}"]}
    (model / "config.json").write_text(json.dumps(config))
    said = cli.run("predict", status=2, model=model, text="text", task="multiclass", out=cli.folder / "p.csv").stderr
    assert "scores each token" in said
    assert "layer is replaced" in cli.train(model=model, label="subject", **FROZEN).stderr
    layers = [load_file(folder / "model.safetensors")["classifier.weight"] for folder in (model, cli.out / "model")]
    assert not torch.allclose(*layers)


@pytest.mark.parametrize(("label", "function"), [("mood", None), ("liked", None), ("subject", None), ("score", "none")])
def test_the_pipeline_gives_our_labels_and_scores(cli, label, function):
    long_rows = [row | {"text": row["text"] + " the day" * number} for number, row in enumerate(ROWS)]
    table = cli.write("long.csv", long_rows)
    cli.train(train=table, label=label, max_length=12, truncate="tail")
    ours = cli.predict(data=table)
    answers = transformers.pipeline("text-classification", cli.out / "model")(
        [row["text"] for row in long_rows], truncation=True
    )
    if function:
        assert [answer["score"] for answer in answers] == pytest.approx(column(ours, label), abs=1e-4)
        return
    assert [answer["label"] for answer in answers] == [row[label] for row in cli.predict(data=table, output="class")]
    best = [
        float(row.get(f"p_{answer['label']}") or max(float(row[label]), 1 - float(row[label])))
        for row, answer in zip(ours, answers, strict=True)
    ]
    assert [answer["score"] for answer in answers] == pytest.approx(best, abs=1e-5)


@pytest.mark.parametrize(("family", "shift"), [("bert", 5e5), ("llama", 0)])
def test_the_unit_of_a_regression_does_not_matter(cli, family, shift):
    model = make_tiny_model(cli.folder / "base", family)
    rows = [row | {"price": 1e5 * row["score"] + shift, "tiny": 1e-6 * row["length"]} for row in ROWS]
    table = cli.write("t.csv", rows)
    plain = cli.folder / "plain"
    cli.train(model=model, train=table, label=["score", "length"], out=plain, lora=2)
    cli.train(model=model, train=table, label=["price", "tiny"], task="regression", lora=2)
    assert losses_of(cli.out) == pytest.approx(losses_of(plain), rel=1e-3)
    expected = cli.predict(model=plain, data=table)
    wanted = np.array(
        [1e5 * np.array(column(expected, "score")) + shift, 1e-6 * np.array(column(expected, "length"))]
    ).T
    scale = np.array([1e5, 1e-6])
    for got in (logits_of(cli.out / "model"), our_logits(cli, "price", "tiny")):
        np.testing.assert_allclose(got / scale, wanted / scale, atol=1e-3)
    by_id = {row["id"]: float(row["price"]) for row in cli.predict(model=cli.out / "adapter", data=table)}
    for row in read_table(cli.out / "valid_predictions.csv"):
        assert float(row["price"]) == pytest.approx(by_id[row["id"]], abs=100)


def test_a_regression_goes_on_in_its_unit_and_the_plain_loss_is_still_there(cli):
    table = labelled(cli, 1000.5, 3000.5, 8000.5)
    first = cli.folder / "first"
    cli.train(train=table, label="y", out=first)
    cli.train(model=first, train=table, label="y", rows=20, **FROZEN)
    np.testing.assert_allclose(logits_of(cli.out / "model"), logits_of(first / "model"), rtol=1e-5)
    cli.train(train=table, label="y", no_standardize=True, overwrite=True)
    assert losses_of(first)[0] < 10 and losses_of(cli.out)[0] > 1e6


def test_labels_far_from_zero_need_a_layer_with_a_bias(cli):
    options = {"model": make_tiny_model(cli.folder / "base", "llama"), "train": labelled(cli, 1990, 2000, 2010)}
    assert "--head linear" in cli.refusal(label="y", **options)
    cli.train(label="y", head="linear", **options)


def test_an_adapter_knows_its_base_by_its_weights(cli, monkeypatch):
    monkeypatch.chdir(cli.folder)
    base = shutil.copytree(cli.model, cli.folder / "base")
    cli.train(model=base, lora=2, export="adapter")
    assert not [file for file in (cli.out / "adapter").glob("*.json") if str(cli.folder) in file.read_text()]
    expected = cli.predict()

    weights = load_file(base / "model.safetensors")
    (base / "model.safetensors").unlink()
    torch.save(weights, base / "pytorch_model.bin")
    monkeypatch.chdir(cli.out)
    assert cli.predict() == expected

    weights["encoder.layer.1.output.dense.weight"][-1, -1] += 1e-3
    save_file(weights, base / "model.safetensors")
    assert "other weights" in cli.run("evaluate", status=2).stderr
    assert "other weights" in cli.train(status=2, model=cli.out, out=cli.folder / "next").stderr


@pytest.mark.release_only
def test_resume_notices_any_weight_of_a_large_model(cli):
    model = make_tiny_model(cli.folder / "large", "bert", vocab_size=2**20 + 1, num_hidden_layers=1)
    cli.train(model=model, export="none", max_steps=1)
    weights = load_file(model / "model.safetensors")
    weights["embeddings.word_embeddings.weight"][600, 0] += 1
    save_file(weights, model / "model.safetensors")
    assert "weights or config" in cli.train(status=2, model=model, export="none", max_steps=1, resume=True).stderr


@pytest.mark.parametrize("names", [["entailment", "not_entailment"], ["world", "sports", "business"]])
def test_a_class_label_goes_by_its_numbers_where_one_side_has_no_names(cli, command, names):
    model = stock(cli.folder, [f"LABEL_{number}" for number in range(len(names))])
    numbers = labelled(cli, *range(len(names)))
    expected = cli.evaluate(model=model, data=numbers, text="text", label="y")["metrics"]["loss"]
    first = cli.folder / "first"
    command(
        *cli.train_words(model=model, train=write_class_label(cli.folder, ROWS, names), label="y", out=first, **FROZEN)
    )
    assert cli.evaluate(model=first, data=numbers)["metrics"]["loss"] == pytest.approx(expected, abs=1e-5)
    cli.train(model=first, train=numbers, label="y", **FROZEN)
    assert cli.evaluate(data=numbers)["metrics"]["loss"] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("names", [["entailment", "not_entailment"], ["world", "sports", "business"]])
def test_the_order_that_we_gave_our_classes_is_no_numbering(cli, names):
    first = cli.folder / "first"
    cli.train(train=labelled(cli, *names), label="y", out=first)
    said = cli.train(model=first, train=labelled(cli, *range(len(names))), label="y", **FROZEN).stderr
    assert "layer is replaced" in said


def test_evaluate_follows_the_meaning_of_a_class_label(cli, command):
    options = {"model": stock(cli.folder, ["POSITIVE", "NEGATIVE"]), "text": "text", "label": "y"}
    table = write_class_label(cli.folder, ROWS, ["neg", "pos"])
    done = command("evaluate", *flags(data=table, precision="f32", json=True, **options))
    expected = cli.evaluate(data=labelled(cli, "NEGATIVE", "POSITIVE"), **options)["metrics"]
    assert json.loads(done.stdout)["metrics"] == pytest.approx(expected, abs=1e-6)


def test_a_stock_regression_is_kept_for_labels_that_it_can_reach(cli):
    model = stock(cli.folder, ["LABEL_0"])
    table = labelled(cli, 20.5, 50.5, 90.5)
    assert "layer is replaced" in cli.train(model=model, train=table, label="y", **FROZEN).stderr
    weights = load_file(model / "model.safetensors")
    weights["classifier.bias"] += 60
    save_file(weights, model / "model.safetensors")
    cli.train(model=model, train=table, label="y", overwrite=True, **FROZEN)
    np.testing.assert_allclose(logits_of(cli.out / "model"), logits_of(model), rtol=1e-5)


@pytest.mark.parametrize(("dtype", "labels"), [("bf16", (1990, 2000, 2010)), ("f16", (1e5, 4e5, 9e5))])
def test_an_export_that_would_round_a_regression_away_is_refused(cli, dtype, labels):
    assert "--export-dtype" in cli.refusal(train=labelled(cli, *labels), label="y", export_dtype=dtype)
