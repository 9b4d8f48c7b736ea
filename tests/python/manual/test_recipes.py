"""The notebooks of recipes/, run at a small size. test_install.py runs their first cell."""

import gzip
import random

import nbformat
import pytest
from nbclient import NotebookClient

from cli_support import distinct_reviews, read_json, read_table, results_in, write_table
from dna_text import sequences
from snippets import RECIPES, install_cell
from tagged_rows import as_conll, sentences
from tiny_models import make_tiny_model

pytestmark = pytest.mark.slow


@pytest.fixture
def execute(launcher_variables, tmp_path):
    """Gives what the cells displayed."""

    def run(name, folder=tmp_path, **parameters):
        notebook = nbformat.read(RECIPES / f"{name}.ipynb", as_version=4)
        (cell,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
        assert all(f"{key} = " in cell.source for key in parameters)
        cell.source += "".join(f"\n{key} = {value!r}" for key, value in parameters.items())
        folder.mkdir(exist_ok=True)
        client = NotebookClient(notebook, timeout=300, skip_cells_with_tag="install")
        client.execute(cwd=folder, env=launcher_variables)
        return "".join(str(output) for cell in notebook.cells for output in cell.get("outputs", []))

    return run


def test_each_recipe_has_a_test_the_same_first_cell_and_no_output():
    for path in RECIPES.glob("*.ipynb"):
        notebook = nbformat.read(path, as_version=4)
        nbformat.validate(notebook)
        assert f"test_{path.stem}" in globals()
        assert notebook.cells[0].source == install_cell()
        assert not any(cell.get("outputs") for cell in notebook.cells)


def test_dna_expression(execute, tmp_path):
    draw, promoters = random.Random(0), sequences(60, 80, 120)
    fasta = "".join(f">gene{number}\n{bases}\n" for number, bases in enumerate(promoters))
    (tmp_path / "promoters.fa.gz").write_bytes(gzip.compress(fasta.encode()))
    (tmp_path / "new_promoters.fa").write_text(fasta)
    rows = [{"sequence": bases, "labels": [draw.expovariate(0.02) for _ in range(8)]} for bases in promoters]
    write_table(tmp_path / "expression.tsv", rows, delimiter="\t")
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    shown = execute("dna_expression", SHAPE=shape, VOCABULARY=300, MEMORY="1GiB")
    assert "The run fits" in shown
    assert "<svg" in shown
    predictions = read_table(tmp_path / "expression_predictions.csv")
    assert [row["id"] for row in predictions] == [f"gene{number}" for number in range(60)]
    assert len(predictions[0]) == 9


def test_jigsaw_tpu(execute, tmp_path):
    rows = [
        {"id": number, "comment_text": row["text"], "lang": ["tr", "es"][number % 2], "toxic": 1 - row["liked"]}
        for number, row in enumerate(distinct_reviews(120))
    ]
    write_table(tmp_path / "jigsaw-toxic-comment-train.csv", rows[:50])
    write_table(tmp_path / "validation.csv", rows[50:100])
    write_table(tmp_path / "test.csv", [{"id": row["id"], "content": row["comment_text"]} for row in rows[100:]])
    write_table(tmp_path / "sample_submission.csv", [{"id": row["id"], "toxic": 0.5} for row in rows[100:]])
    model = make_tiny_model(tmp_path / "model", "xlm-roberta", initializer_range=0.3)
    shown = execute("jigsaw_tpu", DATA=".", MODEL=str(model), DEVICE="xla-cpu:8", MAX_LENGTH=32, BATCH_SIZE=16)
    assert "'es': " in shown
    submission = read_table(tmp_path / "submission.csv")
    assert [int(row["id"]) for row in submission] == list(range(100, 120))
    assert all(0 < float(row["toxic"]) < 1 for row in submission)


def test_llama_classifier(execute, tmp_path):
    rows = [{"title": row["mood"], "body": row["text"], "topic": row["subject"]} for row in distinct_reviews(40)]
    write_table(tmp_path / "train.csv", rows)
    write_table(tmp_path / "test.csv", [{"title": "red", "body": "the food was fine"}])
    execute("llama_classifier", MODEL=str(make_tiny_model(tmp_path / "model", "llama")), MAX_LENGTH=48, MEMORY="1GiB")
    assert list(read_table(tmp_path / "predictions.csv")[0]) == ["id", "topic", "p_day", "p_film", "p_food"]
    assert (tmp_path / "runs/llama/adapter/adapter_model.safetensors").exists()


def test_folds_to_submission(execute, tmp_path):
    model = make_tiny_model(tmp_path / "model", "bert", initializer_range=0.3)
    rows = [{"id": row["id"], "text": row["text"], "target": row["liked"]} for row in distinct_reviews(50)]
    write_table(tmp_path / "train.csv", rows[:40])
    write_table(tmp_path / "test.csv", [{"id": row["id"], "text": row["text"]} for row in rows[40:]])
    write_table(tmp_path / "sample_submission.csv", [{"id": row["id"], "target": 0.5} for row in rows[40:]])
    common = {"DATA": str(tmp_path), "MODEL": str(model), "FOLDS": 3}
    unbroken, first, second = (tmp_path / name for name in ("unbroken", "first", "second"))
    execute("folds_to_submission", unbroken, **common)
    assert "Run this again" in execute("folds_to_submission", first, MAX_TIME="0.001s", **common)
    execute("folds_to_submission", second, EARLIER_RUN=str(first / "run"), **common)
    assert read_json(second / "run/summary.json")["finished"]
    assert results_in(second) == results_in(unbroken)
    assert len(read_table(second / "submission.csv")) == 10


def test_folds_to_submission_tunes_and_blends(execute, tmp_path):
    model = make_tiny_model(tmp_path / "model", "bert", initializer_range=0.3)
    rows = [{"id": row["id"], "text": row["text"], "target": row["liked"]} for row in distinct_reviews(50)]
    write_table(tmp_path / "train.csv", rows[:40])
    write_table(tmp_path / "test.csv", [{"id": row["id"], "text": row["text"]} for row in rows[40:]])
    write_table(tmp_path / "sample_submission.csv", [{"id": row["id"], "target": 0} for row in rows[40:]])
    common = {"DATA": str(tmp_path), "MODEL": str(model), "FOLDS": 2, "METRIC": "f1"}
    execute("folds_to_submission", tmp_path / "first", **common)
    execute("folds_to_submission", tmp_path / "second", SEED=1, OTHER_RUNS=[str(tmp_path / "first/run")], **common)
    assert read_json(tmp_path / "second/blend/summary.json")["decisions"]["metric"] == "f1"
    assert read_table(tmp_path / "second/submission.csv") == read_table(tmp_path / "second/blend/submission.csv")


def test_named_entities(execute, tmp_path):
    (tmp_path / "train.conll").write_text(as_conll(sentences(400)))
    (tmp_path / "dev.conll").write_text(as_conll(sentences(20, seed=1, pieces=(7, 9))))

    shown = execute(
        "named_entities", MODEL=str(make_tiny_model(tmp_path / "model", "bert")), TEXTS=["the film was red"]
    )

    assert [(row["type"], row["text"]) for row in read_table(tmp_path / "entities.csv")] == [("THING", "film")]
    assert "'entity_group': 'THING'" in shown
