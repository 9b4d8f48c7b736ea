"""Tagging, choices, ranking and windows against Transformers in f64: the loss, every gradient, and ten steps."""

import pytest
import torch
import transformers

from cli_support import losses_of
from tagged_rows import OPTIONS, TAGS, candidates, questions, sentences, write_lines
from tiny_models import DECODERS, FAMILIES, OTHER_ENCODERS, assert_all_loaded, in_double, make_tiny_model

TAGGER = transformers.AutoModelForTokenClassification
CHOOSER = transformers.AutoModelForMultipleChoice
SCORER = transformers.AutoModelForSequenceClassification
TAGGING_FAMILIES = [family for family in FAMILIES + OTHER_ENCODERS + DECODERS if family != "gemma3_text"]
STEPS = {"max_steps": 10, "lr": 1e-3, "eps": 1e-4, "clip": 1}
# Adam's first step is lr * g / (|g| + eps), so under a large eps it shows the gradient.
ONE_STEP = {"max_steps": 1, "lr": 100, "eps": 100, "clip": 0}
PLAIN = {"no_shuffle": True, "valid_fraction": 0, "dropout": 0, "weight_decay": 0, "warmup": 0, "schedule": "constant"}


def on_devices(families):
    quick = {(family, "cpu") for family in families} - {("xlm-roberta", "cpu"), ("camembert", "cpu"), ("qwen2", "cpu")}
    quick.add(("bert", "xla-cpu:2"))
    return [
        pytest.param(family, device, marks=() if (family, device) in quick else pytest.mark.slow)
        for family in families
        for device in ("cpu", "xla-cpu:2")
    ]


def assert_parity(cli, auto_class, loss_of, **options):
    """Each step takes all the rows, and `loss_of` gives their loss under a model."""
    model = in_double(auto_class.from_pretrained(cli.model)).eval()
    start = {name: weight.detach().clone() for name, weight in model.named_parameters()}
    options = PLAIN | {"batch_size": 64, "overwrite": True} | options

    cli.train(**options | ONE_STEP)
    loss_of(model).backward()
    largest = max(weight.grad.abs().max() for weight in model.parameters() if weight.grad is not None)
    stepped = dict(auto_class.from_pretrained(cli.out / "model", dtype=torch.float64).named_parameters())
    for name, weight in model.named_parameters():
        if weight.grad is not None:
            change = (start[name] - stepped[name]) / ONE_STEP["lr"]
            assert (ONE_STEP["eps"] * change / (1 - change.abs()) - weight.grad).abs().max() < 1e-4 * largest, name

    cli.train(**options | STEPS)
    optimizer, losses = torch.optim.AdamW(model.parameters(), STEPS["lr"], eps=STEPS["eps"], weight_decay=0), []
    for _ in range(STEPS["max_steps"]):
        optimizer.zero_grad()
        (loss := loss_of(model)).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), STEPS["clip"])
        optimizer.step()
        losses.append(loss.item())
    assert losses_of(cli.out) == pytest.approx(losses, abs=1e-4)
    assert losses[-1] < losses[0] - 0.01
    exported, info = auto_class.from_pretrained(cli.out / "model", dtype=torch.float64, output_loading_info=True)
    assert_all_loaded(info)
    for name, weight in model.named_parameters():
        if weight.grad is not None:
            assert (exported.get_parameter(name) - weight).abs().max() < 1e-4, name


@pytest.mark.parametrize(("family", "device"), on_devices(TAGGING_FAMILIES))
def test_tagging(cli, family, device):
    cli.model = make_tiny_model(cli.folder / family, family, auto_class=TAGGER, id2label=dict(enumerate(TAGS)))
    tokenizer = transformers.AutoTokenizer.from_pretrained(cli.model)
    rows = sentences(6, pieces=(2, 4))
    if family == "esm":
        rows = [row | {"words": ["LAGV"[len(word) % 4] for word in row["words"]]} for row in rows]
    batch = tokenizer([" ".join(row["words"]) for row in rows], padding=True, padding_side="right", return_tensors="pt")
    labels = torch.full_like(batch["input_ids"], -100)
    for number, row in enumerate(rows):
        opening = tokenizer("a", return_special_tokens_mask=True)["special_tokens_mask"].index(0)
        for word, tag in enumerate(row["tags"]):
            before = tokenizer(" ".join(row["words"][:word]), add_special_tokens=False)["input_ids"] if word else []
            labels[number, opening + len(before)] = TAGS.index(tag)

    table = write_lines(cli.folder / "rows.jsonl", rows)
    options = {"train": table, "text": "words", "label": "tags", "label_names": TAGS, "device": device}
    assert_parity(cli, TAGGER, lambda model: model(**batch, labels=labels).loss, **options)


@pytest.mark.parametrize(
    ("family", "device"), on_devices((*FAMILIES, "electra", "distilbert", "deberta-v2", "modernbert", "mpnet"))
)
def test_multiple_choice(cli, family, device):
    cli.model = make_tiny_model(cli.folder / family, family, auto_class=CHOOSER)
    tokenizer = transformers.AutoTokenizer.from_pretrained(cli.model)
    rows = questions(5)
    pairs = [[row["text"], row[name]] for row in rows for name in OPTIONS]
    batch = {key: ids.view(5, 3, -1) for key, ids in tokenizer(pairs, padding=True, return_tensors="pt").items()}
    labels = torch.tensor([OPTIONS.index(row["answer"]) for row in rows])

    options = {"train": cli.write("rows.csv", rows), "choices": OPTIONS, "label": "answer", "device": device}
    assert_parity(cli, CHOOSER, lambda model: model(**batch, labels=labels).loss, **options)


@pytest.mark.parametrize(("family", "device"), on_devices(("bert", "llama")))
def test_ranking(cli, family, device):
    cli.model = make_tiny_model(cli.folder / family, family, head=True, num_labels=1)
    tokenizer = transformers.AutoTokenizer.from_pretrained(cli.model)
    rows = candidates(4)

    def loss_of(model):
        losses = []
        for query in {row["query"] for row in rows}:
            own = [row for row in rows if row["query"] == query]
            logits = [model(**tokenizer(row["text"], row["passage"], return_tensors="pt")).logits[0] for row in own]
            grades = torch.tensor([row["grade"] for row in own], dtype=torch.float64)
            losses.append(torch.nn.functional.cross_entropy(torch.cat(logits), grades / grades.sum()))
        return torch.stack(losses).mean()

    options = {"train": cli.write("rows.csv", rows), "text": ["text", "passage"], "label": "grade", "device": device}
    assert_parity(cli, SCORER, loss_of, **options, task="ranking", group="query")


def test_a_row_in_windows_learns_from_the_mean_of_their_logits(cli):
    classes = ["cold", "hot", "mild"]
    cli.model = make_tiny_model(cli.folder / "bert", "bert", head=True, id2label=dict(enumerate(classes)))
    tokenizer = transformers.AutoTokenizer.from_pretrained(cli.model)
    thirds = ["the film was good", "the day was bad", "red blue not fine", "very very great food"]
    windows = [thirds[:1], thirds[1:4], thirds[::2]]

    def loss_of(model):
        means = [model(**tokenizer(texts, return_tensors="pt")).logits.mean(0) for texts in windows]
        return torch.nn.functional.cross_entropy(torch.stack(means), torch.arange(3))

    rows = [{"text": " ".join(texts), "liked": name} for texts, name in zip(windows, classes, strict=True)]
    assert_parity(cli, SCORER, loss_of, train=cli.write("rows.csv", rows), truncate="windows", max_length=6)


def test_groups_that_are_cut_across_micro_batches_learn_as_whole_ones_do(cli):
    cli.model = make_tiny_model(cli.folder / "bert", "bert", head=True, num_labels=1)
    tokenizer = transformers.AutoTokenizer.from_pretrained(cli.model)
    rows = [row | {"query": f"g{int(row['query'][1:]) % 3}"} for row in candidates(110)]
    batch = tokenizer([[row["text"], row["passage"]] for row in rows], padding=True, return_tensors="pt")
    grades = torch.tensor([row["grade"] for row in rows], dtype=torch.float64)
    groups = [torch.tensor([row["query"] == f"g{group}" for row in rows]) for group in range(3)]

    def loss_of(model):
        logits = model(**batch).logits[:, 0]
        return (
            sum(torch.nn.functional.cross_entropy(logits[own], grades[own] / grades[own].sum()) for own in groups) / 3
        )

    options = {"train": cli.write("rows.csv", rows), "text": ["text", "passage"], "label": "grade"}
    assert_parity(cli, SCORER, loss_of, **options, task="ranking", group="query")
    assert batch["attention_mask"].sum() > 2 * 2048, "a micro-batch may hold all the rows"
