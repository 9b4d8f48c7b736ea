"""--optimizer lamb, against ten steps of LAMB as its paper states it."""

import pytest
import torch
import transformers
from safetensors.torch import load_file
from torch.nn import functional

from cli_support import losses_of, read_json, results_in, reviews
from model_parity import assert_close, load, trained
from tiny_models import make_tiny_model, with_one_logit

ROWS = reviews(12, seed=1)
STEPS, RATE, WEIGHT_DECAY, CLIP, EPSILON = 10, 1e-2, 0.5, 0.5, 1e-6
FLAGS = {"optimizer": "lamb", "lr": RATE, "weight_decay": WEIGHT_DECAY, "clip": CLIP, "eps": EPSILON}
FLAGS |= {"max_steps": STEPS, "warmup": 0, "schedule": "constant", "valid_fraction": 0, "dropout": 0}


@torch.no_grad()
def lamb_step(weight, moments, step, rate):
    moments[0] = 0.9 * moments[0] + 0.1 * weight.grad
    moments[1] = 0.999 * moments[1] + 0.001 * weight.grad**2
    update = moments[0] / (1 - 0.9**step) / ((moments[1] / (1 - 0.999**step)).sqrt() + EPSILON)
    if weight.ndim > 1:
        update += WEIGHT_DECAY * weight
    trust = weight.norm() / update.norm() if weight.any() and update.any() else 1
    weight -= rate * trust * update


def check_ten_steps(cli, folder, model, read_result, rate_of=lambda _: RATE):
    """`model` is the run's start, and `read_result` gives its trained weights by name."""
    weights = trained(model.double().eval())
    before = {name: weight.detach().clone() for name, weight in weights.items()}
    moments = {name: [0, 0] for name in weights}
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    batch = tokenizer([row["text"] for row in ROWS], padding=True, return_tensors="pt")
    targets = torch.tensor([[row["liked"]] for row in ROWS]).double()
    losses = []
    for step in range(1, STEPS + 1):
        model.zero_grad()
        loss = functional.binary_cross_entropy_with_logits(model(**batch).logits, targets)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), CLIP)
        for name, weight in weights.items():
            lamb_step(weight, moments[name], step, rate_of(name))
        losses.append(loss.item())

    assert losses_of(cli.out) == pytest.approx(losses, rel=1e-4)
    ours = read_result()
    for name, weight in weights.items():
        # Its true gradient is zero, and the trust ratio makes a whole step of the rounding noise.
        if not name.endswith("key.bias"):
            assert_close(ours[name] - before[name], weight.detach() - before[name], name, floor=1e-7)


@pytest.mark.parametrize(("family", "head_lr", "layer_decay"), [("roberta", RATE, 1), ("llama", 2e-2, 0.5)])
def test_ten_steps_change_the_weights_as_the_formula_does(cli, family, head_lr, layer_decay):
    def rate_of(name):
        if "classifier" in name or "score" in name:
            return head_lr
        return RATE * layer_decay ** (2 if "embed" in name else 1 if ".0." in name else 0)

    folder = make_tiny_model(cli.folder / "base", family, head=True, num_labels=1)
    cli.train(model=folder, train=cli.write("rows.csv", ROWS), head_lr=head_lr, layer_decay=layer_decay, **FLAGS)
    check_ten_steps(
        cli, folder, load(folder), lambda: with_one_logit(load_file(cli.out / "model/model.safetensors")), rate_of
    )
    assert read_json(cli.out / "config.json")["optimizer"] == "lamb"


def test_adapters_leave_zero_and_follow_the_formula(cli):
    from peft import LoraConfig, PeftModel, get_peft_model

    folder = make_tiny_model(cli.folder / "base", "roberta", head=True, num_labels=1)
    table = cli.write("rows.csv", ROWS)
    start = cli.folder / "start"
    cli.train(model=folder, train=table, lora=2, lr=0, out=start)
    assert "AdamW suits --lora better" in cli.train(model=folder, train=table, lora=2, **FLAGS).stderr

    def weights_of(run):
        base = transformers.AutoModelForSequenceClassification.from_pretrained(
            folder, num_labels=2, ignore_mismatched_sizes=True
        )
        return with_one_logit(trained(PeftModel.from_pretrained(base, run / "adapter", is_trainable=True)))

    config = LoraConfig.from_pretrained(start / "adapter")
    config.inference_mode = False
    model = get_peft_model(load(folder), config)
    started = weights_of(start)
    for name, weight in trained(model).items():
        weight.data.copy_(started[name])
    check_ten_steps(cli, folder, model, lambda: weights_of(cli.out))


def test_resuming_and_a_fold_alone_change_no_bit(cli):
    options = {"optimizer": "lamb", "folds": 2, "epochs": 2}
    cli.train(out=cli.folder / "unbroken", **options)
    cli.train(fold=1, **options)
    cli.train(resume=True, max_time="0.001s", **options)
    assert not read_json(cli.out / "summary.json")["finished"]
    assert "--optimizer was" in cli.train(resume=True, status=2, **options | {"optimizer": "adamw"}).stderr
    cli.train(resume=True, **options)
    assert results_in(cli.out) == results_in(cli.folder / "unbroken")
