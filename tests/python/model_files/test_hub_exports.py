"""Real pretrained models, fine-tuned for a few steps: Transformers reproduces our probabilities from the export."""

import csv
import shutil

import pytest
import torch
import transformers

pytestmark = pytest.mark.release_only

TRAIN = ["What a lovely day", "I hate this awful thing", "Great work, thank you!", "This is rubbish"] * 2
# Most of these words are not in the training rows, so their embeddings were never in memory.
VALID = ["Bu harika bir fikir.", "¿Qué estás diciendo, <pad>?", "Ça ne marche pas 😞", "word " * 600]


def write_table(path, texts):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "y"), *((text, number % 2) for number, text in enumerate(texts))])
    return path


def probabilities(path):
    with path.open(newline="") as file:
        return torch.tensor([float(row["y"]) for row in csv.DictReader(file)])


@pytest.mark.parametrize(
    "name",
    [
        "sentence-transformers/all-MiniLM-L6-v2",
        pytest.param("FacebookAI/roberta-base", marks=pytest.mark.slow),
        pytest.param("FacebookAI/xlm-roberta-base", marks=pytest.mark.slow),
        "distilbert/distilbert-base-uncased",
        pytest.param("answerdotai/ModernBERT-base", marks=pytest.mark.slow),
    ],
)
def test_the_export_reproduces_our_probabilities(tightfit, hub_model, tmp_path, name):
    train, valid = write_table(tmp_path / "train.csv", TRAIN), write_table(tmp_path / "valid.csv", VALID)
    run = tmp_path / "run"
    flags = ["--text", "text", "--label", "y", "--max-steps", 3, "--lr", 1e-4, "--weight-decay", 10]
    tightfit(
        "train",
        "--model",
        hub_model(name),
        "--train",
        train,
        "--valid",
        valid,
        *flags,
        "--precision",
        "f32",
        "--out",
        run,
    )
    tightfit("predict", "--model", run, "--data", valid, "--precision", "f32", "--out", tmp_path / "again.csv")

    model, info = transformers.AutoModelForSequenceClassification.from_pretrained(
        run / "model", output_loading_info=True
    )
    assert not any(info.values()), info
    tokenizer = transformers.AutoTokenizer.from_pretrained(run / "model")
    with torch.no_grad():
        rows = [tokenizer(text, truncation=True, max_length=512, return_tensors="pt") for text in VALID]
        expected = torch.cat([model(**row).logits for row in rows]).softmax(-1)[:, 1]
    assert expected.std() > 1e-3
    for path in (run / "valid_predictions.csv", tmp_path / "again.csv"):
        torch.testing.assert_close(probabilities(path), expected, atol=1e-4, rtol=0)
    shutil.rmtree(run)  # up to a gigabyte, and pytest keeps its last folders
