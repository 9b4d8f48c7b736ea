"""Losses, class weights, smoothing, rates and dropout, against ten steps of PyTorch."""

import pytest
import torch
import transformers
from safetensors.torch import load_file
from sklearn.utils.class_weight import compute_class_weight
from torch.nn import functional

from cli_support import SUBJECTS, losses_of, read_json, reviews
from model_parity import assert_close, load
from tiny_models import make_tiny_model, with_one_logit

ROWS = [
    row | {"rare": int(row["subject"] == "day"), "soft": row["length"] / 4 - 0.3, "rest": 1.3 - row["length"] / 4}
    for row in reviews(12, seed=1)
]
STEPS, WARMUP, WEIGHT_DECAY = 10, 2, 0.5


def table(*names):
    return torch.tensor([[float(row[name]) for name in names] for row in ROWS])


def balanced(classes):
    return torch.tensor(compute_class_weight("balanced", classes=classes.unique().numpy(), y=classes.numpy())).float()


def balanced_bce(logits, targets, smoothing=0.0):
    weights = torch.stack([balanced(label)[label] for label in targets.long().T], 1)
    smoothed = targets * (1 - smoothing) + smoothing / 2
    return functional.binary_cross_entropy_with_logits(logits, smoothed, weights, reduction="sum") / weights.sum()


def focal(log_p, targets):
    return -(targets * (1 - log_p.exp()) ** 2 * log_p).sum(-1).mean()


def binary_focal(logits, targets):
    return focal(functional.logsigmoid(torch.stack([logits, -logits], -1)), torch.stack([targets, 1 - targets], -1))


CLASSES = torch.tensor([SUBJECTS.index(row["subject"]) for row in ROWS])
SOFT_CLASSES = {"label": ["soft", "rest"], "task": "multiclass"}
# The flags, the number of logits, and the loss of those.
LOSSES = {
    "balanced": ({"label": "rare", "class_weight": "balanced"}, 1, lambda z: balanced_bce(z, table("rare"))),
    "balanced_smoothed_labels": (
        {"label": ["rare", "strong"], "class_weight": "balanced", "label_smoothing": 0.2},
        2,
        lambda z: balanced_bce(z, table("rare", "strong"), 0.2),
    ),
    "balanced_smoothed_classes": (
        {"label": "subject", "class_weight": "balanced", "label_smoothing": 0.2},
        3,
        lambda z: functional.cross_entropy(z, CLASSES, balanced(CLASSES), label_smoothing=0.2),
    ),
    "smoothed_soft_classes": (
        SOFT_CLASSES | {"label_smoothing": 0.1},
        2,
        lambda z: functional.cross_entropy(z, table("soft", "rest"), label_smoothing=0.1),
    ),
    "focal": ({"label": "soft", "task": "binary", "loss": "focal"}, 1, lambda z: binary_focal(z, table("soft"))),
    "focal_classes": (SOFT_CLASSES | {"loss": "focal"}, 2, lambda z: focal(z.log_softmax(1), table("soft", "rest"))),
    "mae": (
        {"label": ["score", "length"], "loss": "mae", "no_standardize": True},
        2,
        lambda z: functional.l1_loss(z, table("score", "length")),
    ),
    "huber": (
        {"label": "score", "loss": "huber", "no_standardize": True},
        1,
        lambda z: functional.huber_loss(z, table("score")),
    ),
}


def check_ten_steps(cli, family, outputs, loss_of, rate_of=lambda _: 1e-3, **options):
    quiet = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0} if family == "bert" else {}
    names = SUBJECTS if options.get("label") == "subject" else options["label"] if outputs > 1 else ["LABEL_0"]
    folder = make_tiny_model(cli.folder / "base", family, head=True, id2label=dict(enumerate(names)), **quiet)
    schedule = {"max_steps": STEPS, "warmup_steps": WARMUP, "weight_decay": WEIGHT_DECAY, "clip": 0, "eps": 1e-5}
    cli.train(model=folder, train=cli.write("rows.csv", ROWS), valid_fraction=0, **schedule, **options)

    model = load(folder)
    texts = [row["text"] for row in ROWS]
    batch = transformers.AutoTokenizer.from_pretrained(folder)(texts, padding=True, return_tensors="pt")
    groups = [
        {"params": [weight], "lr": rate_of(name), "weight_decay": WEIGHT_DECAY if weight.ndim > 1 else 0.0}
        for name, weight in model.named_parameters()
    ]
    optimizer = torch.optim.AdamW(groups, eps=1e-5)
    scheduler = transformers.get_linear_schedule_with_warmup(optimizer, WARMUP, STEPS)
    losses = []
    for _ in range(STEPS):
        optimizer.zero_grad()
        loss = loss_of(model(**batch).logits)
        loss.backward()
        optimizer.step()
        scheduler.step()
        losses.append(loss.item())

    assert losses_of(cli.out) == pytest.approx(losses, rel=1e-4)
    before, ours = load(folder).state_dict(), load_file(cli.out / "model/model.safetensors")
    if read_json(cli.out / "config.json")["task"] == "binary":
        ours = with_one_logit(ours)
    for name, weight in model.named_parameters():
        # A key's bias has no true gradient, so its change is rounding noise.
        floor = 1e-4 if name.endswith("key.bias") else 1e-6
        assert_close(ours[name] - before[name], weight.detach() - before[name], name, floor=floor)


@pytest.mark.parametrize("name", LOSSES)
def test_a_loss_trains_as_in_pytorch(cli, name):
    options, outputs, loss_of = LOSSES[name]
    check_ten_steps(cli, "bert", outputs, loss_of, **options)


@pytest.mark.parametrize(("family", "lr", "head_lr"), [("bert", 2e-3, None), ("llama", 2e-3, 5e-3), ("bert", 0, 5e-3)])
def test_each_layer_and_the_head_have_their_own_rate_and_decay(cli, family, lr, head_lr):
    def rate_of(name):
        if any(part in name for part in ("pooler", "classifier", "score")):
            return head_lr or lr
        return lr * (0.25 if "embed" in name else 0.5 if ".0." in name else 1)

    def loss_of(logits):
        return functional.binary_cross_entropy_with_logits(logits, table("liked"))

    check_ten_steps(cli, family, 1, loss_of, rate_of, lr=lr, head_lr=head_lr, layer_decay=0.5)


def test_adapters_take_their_layers_rate(cli):
    cli.train(lora=2, layer_decay=0.1, max_steps=1, warmup=0, clip=0, eps=1e-12)
    weights = load_file(cli.out / "adapter/adapter_model.safetensors")
    for layer, rate in enumerate([1e-4, 1e-3]):
        # It starts at zero, and Adam's first step is the rate.
        moved = weights[f"base_model.model.bert.encoder.layer.{layer}.output.dense.lora_B.weight"]
        assert moved.abs().max().item() == pytest.approx(rate, rel=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": "mse"}, "--loss bce or focal"),
        ({"label": "subject", "loss": "bce"}, "--loss cross-entropy or focal"),
        ({"label": "score", "loss": "focal"}, "--loss mse or mae or huber"),
        ({"label": "score", "label_smoothing": 0.1}, "--label-smoothing"),
        ({"label": "score", "class_weight": "balanced"}, "--class-weight"),
    ],
)
def test_what_does_not_suit_the_task_is_refused(cli, options, message):
    assert message in cli.refusal(**options)


@pytest.mark.parametrize(
    ("family", "body", "head"),
    [
        ("roberta", ["hidden_dropout_prob", "attention_probs_dropout_prob"], ["classifier_dropout"]),
        ("llama", ["attention_dropout"], []),
    ],
)
def test_dropout_replaces_the_configs_rates_and_is_recorded(cli, family, body, head):
    def losses(config, **options):
        model = make_tiny_model(cli.folder / "base", family, **config)
        cli.train(model=model, overwrite=True, **options)
        return losses_of(cli.out)

    expected = losses(dict.fromkeys(body, 0.3) | dict.fromkeys(head, 0.0))
    assert losses({}, dropout=0.3, head_dropout=0) == expected
    config = load(cli.out / "model").config
    assert [getattr(config, key) for key in body + head] == [0.3] * len(body) + [0] * len(head)
    everywhere = losses({}, dropout=0.3)
    assert everywhere != expected
    assert losses({}, dropout=0.3, head_dropout=0.3) == everywhere
    assert read_json(cli.out / "config.json")["loss"] == "bce"
