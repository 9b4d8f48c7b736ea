"""Tiny random models against Transformers: each stage's output, every gradient, ten AdamW steps, and the export."""

import json
import subprocess

import pytest
import torch
import transformers
from safetensors.torch import load_file

from tiny_models import FAMILIES, make_tiny_model

TOLERANCE = 1e-4
NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
# In the order of the engine's LossKind.
PROBLEMS = ("multi_label_classification", "single_label_classification", "regression")
LENGTHS = (7, 1, 52, 20, 3)
RATE, WEIGHT_DECAY, CLIP, STEPS = 1e-3, 0.1, 0.5, 10


def make_batch(config, problem):
    # A batch in which some element's gradient cancels to near Adam's epsilon would compare rounding noise, magnified.
    generator = torch.Generator().manual_seed(2)
    ids = torch.randint(5, config.vocab_size, (len(LENGTHS), max(LENGTHS)), generator=generator)
    places = torch.arange(max(LENGTHS))
    mask = places < torch.tensor(LENGTHS)[:, None]
    ids[~mask] = config.pad_token_id
    ids[2, 9] = config.pad_token_id  # inside a row, where it shifts RoBERTa's positions and gets no gradient
    types = (places >= 4).long().expand_as(ids) * (config.type_vocab_size - 1)
    targets = torch.randn(len(LENGTHS), config.num_labels, generator=generator)
    if problem != "regression":
        targets = targets.softmax(1)
    return {"input_ids": ids, "attention_mask": mask.long(), "token_type_ids": types}, targets


def loss_of(logits, targets, problem):
    functional = torch.nn.functional
    losses = (functional.binary_cross_entropy_with_logits, functional.cross_entropy, functional.mse_loss)
    return losses[PROBLEMS.index(problem)](logits, targets)


@pytest.fixture
def probe(engine, tmp_path_factory):
    def run(folder, inputs, targets, problem, **job):
        out = tmp_path_factory.mktemp("probe")
        rows = [
            {"ids": ids[:length].tolist(), "second_segment": 4, "targets": row_targets.tolist()}
            for ids, length, row_targets in zip(inputs["input_ids"], LENGTHS, targets, strict=True)
        ]
        job |= {"model": str(folder), "rows": rows, "loss": PROBLEMS.index(problem)}
        job |= {"rate": RATE, "weight_decay": WEIGHT_DECAY, "clip": CLIP}
        (out / "job.json").write_text(json.dumps(job))
        subprocess.run([engine.with_name("tightfit-probe"), out / "job.json", out], check=True)
        return out

    return run


def assert_close(got, expected, name, floor=0.0):
    error = (got.double() - expected.double()).norm().item()
    assert error <= TOLERANCE * expected.norm().item() + floor, f"{name}: {error} against a norm of {expected.norm()}"


def load(folder, **options):
    model, info = transformers.AutoModelForSequenceClassification.from_pretrained(
        folder, output_loading_info=True, **options
    )
    assert not any(info.values()), info
    return model


def check_stages(model, inputs, out, pooling):
    ours = load_file(out / "stages.safetensors")
    result = model(**inputs, output_hidden_states=True)
    expected = [hidden[inputs["attention_mask"].bool()] for hidden in result.hidden_states]
    if pooling == "first":
        expected[-1] = result.hidden_states[-1][:, 0]
    assert len(ours) == len(expected) + 1
    for stage, values in enumerate([*expected, result.logits]):
        assert_close(ours[str(stage)], values, f"stage {stage}")


def check_gradients(model, inputs, targets, problem, out):
    ours = load_file(out / "gradients.safetensors")
    loss_of(model(**inputs).logits, targets, problem).backward()
    assert ours.keys() == dict(model.named_parameters()).keys()
    for name, parameter in model.named_parameters():
        assert_close(ours[name], parameter.grad, name, floor=1e-8)


def check_steps(model, inputs, targets, problem, out):
    before = {name: parameter.detach().clone() for name, parameter in model.named_parameters()}
    groups = [
        {"params": [p for p in model.parameters() if p.ndim > 1], "weight_decay": WEIGHT_DECAY},
        {"params": [p for p in model.parameters() if p.ndim == 1], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, lr=RATE)
    report = json.loads((out / "report.json").read_text())
    assert len(report["steps"]) == STEPS
    for step in report["steps"]:
        optimizer.zero_grad()
        loss = loss_of(model(**inputs).logits, targets, problem)
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), CLIP)
        optimizer.step()
        assert (step["loss"], step["norm"]) == pytest.approx((loss.item(), norm.item()), rel=TOLERANCE)

    exported = load(out / "model", trust_remote_code=True)
    ours = dict(exported.named_parameters())
    for name, parameter in model.named_parameters():
        if name.endswith("key.bias"):
            # Its true gradient is zero, so Adam sees only rounding noise: a twentieth of a real change is the floor.
            assert (ours[name] - parameter).abs().max() < 0.05 * STEPS * RATE
        else:
            assert_close(ours[name] - before[name], parameter - before[name], name, floor=1e-7)
    assert_close(torch.tensor(report["logits"]), exported(**inputs).logits.flatten(), "exported logits")


def check_everything(probe, folder, problem, pooling="first", backend="cpu"):
    model = load(folder, trust_remote_code=True)
    inputs, targets = make_batch(model.config, problem)
    out = probe(folder, inputs, targets, problem, steps=STEPS, pooling=pooling, backend=backend)
    check_stages(model, inputs, out, pooling)
    check_gradients(model, inputs, targets, problem, out)
    check_steps(model, inputs, targets, problem, out)


def tiny_classifier(folder, family, **config):
    return make_tiny_model(folder, family, head=True, num_labels=3, num_hidden_layers=3, **NO_DROPOUT, **config)


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("family", FAMILIES)
def test_training_matches(probe, tmp_path, family, problem):
    check_everything(probe, tiny_classifier(tmp_path, family), problem)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_reference_back_end_matches(probe, tmp_path, family):
    check_everything(probe, tiny_classifier(tmp_path, family), PROBLEMS[1], backend="reference")


@pytest.mark.parametrize("activation", ["gelu_new", "relu", "silu"])
def test_other_activations_match(probe, tmp_path, activation):
    check_everything(probe, tiny_classifier(tmp_path, "bert", hidden_act=activation), PROBLEMS[1])


@pytest.mark.parametrize("pad_id", [0, 3])
def test_positions_count_on_from_any_pad_id(probe, tmp_path, pad_id):
    check_everything(probe, tiny_classifier(tmp_path, "roberta", pad_token_id=pad_id), PROBLEMS[1])


@pytest.mark.parametrize("family", FAMILIES)
def test_mean_pooling_matches_its_exported_module_and_never_loads_as_a_stock_model(probe, tmp_path, family):
    stock = load(tiny_classifier(tmp_path, family))
    inputs, targets = make_batch(stock.config, PROBLEMS[0])
    folder = probe(tmp_path, inputs, targets, PROBLEMS[0], steps=0, pooling="mean") / "model"
    check_everything(probe, folder, PROBLEMS[0], pooling="mean")

    with pytest.raises(ValueError, match="trust_remote_code"):
        transformers.AutoModelForSequenceClassification.from_pretrained(folder, trust_remote_code=False)
    _, info = type(stock).from_pretrained(folder, output_loading_info=True)
    assert any("classifier" in name for name in info["missing_keys"])
