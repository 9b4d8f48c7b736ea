"""Compares a model with Transformers: each stage's output, every gradient, ten AdamW steps, and the export."""

import json
import re
import subprocess
from functools import partial

import pytest
import torch
import transformers
from safetensors.torch import load_file

from tiny_models import assert_all_loaded, in_double

TOLERANCE = 1e-4
# In the order of the engine's LossKind.
PROBLEMS = ("multi_label_classification", "single_label_classification", "regression")
LENGTHS = (7, 1, 52, 20, 3)
RATE, WEIGHT_DECAY, CLIP, STEPS = 1e-3, 0.1, 0.5, 10
# At the default, an element whose gradient happens to cancel takes a whole step in the direction of its rounding.
EPSILON = 1e-5
OPTIMIZER = {"rate": RATE, "weight_decay": WEIGHT_DECAY, "clip": CLIP, "epsilon": EPSILON}


def make_batch(config, problem):
    generator = torch.Generator().manual_seed(2)
    ids = torch.randint(5, config.vocab_size, (len(LENGTHS), max(LENGTHS)), generator=generator)
    places = torch.arange(max(LENGTHS))
    mask = places < torch.tensor(LENGTHS)[:, None]
    ids[~mask] = config.pad_token_id
    ids[2, 9] = config.pad_token_id  # inside a row, where it shifts RoBERTa's positions and gets no gradient
    inputs = {"input_ids": ids, "attention_mask": mask.long()}
    if getattr(config, "type_vocab_size", 0):
        inputs["token_type_ids"] = (places >= 4).long().expand_as(ids) * (config.type_vocab_size - 1)
    targets = torch.randn(len(LENGTHS), config.num_labels, generator=generator)
    if problem != "regression":
        targets = targets.softmax(1)
    return inputs, targets


def loss_of(logits, targets, problem):
    functional = torch.nn.functional
    losses = (functional.binary_cross_entropy_with_logits, functional.cross_entropy, functional.mse_loss)
    return losses[PROBLEMS.index(problem)](logits, targets.to(logits.dtype))


def run_probe(engine, out, folder, inputs, targets, problem, **job):
    rows = [
        {"ids": ids[:length].tolist(), "second_segment": 4, "targets": row_targets.tolist()}
        for ids, length, row_targets in zip(inputs["input_ids"], LENGTHS, targets, strict=True)
    ]
    job |= {"model": str(folder), "rows": rows, "loss": PROBLEMS.index(problem)}
    (out / "job.json").write_text(json.dumps(job | OPTIMIZER))
    subprocess.run([engine.with_name("tightfit-probe"), out / "job.json", out], check=True)
    return out


def assert_close(got, expected, name, floor=0.0):
    error = (got.double() - expected.double()).norm().item()
    assert error <= TOLERANCE * expected.norm().item() + floor, f"{name}: {error} against a norm of {expected.norm()}"


def load(folder, **options):
    model, info = transformers.AutoModelForSequenceClassification.from_pretrained(
        folder, output_loading_info=True, **options
    )
    assert_all_loaded(info)
    return model


def trained(model):
    """The trained parameters, by our names, which lack the parts that PEFT adds."""
    return {
        re.sub(r"^base_model\.model\.|\.modules_to_save|\.default", "", name): parameter
        for name, parameter in model.named_parameters()
        if parameter.requires_grad and "contact_head" not in name
    }


def check_stages(model, inputs, out, pooling):
    ours = load_file(out / "stages.safetensors")
    result = model(**inputs, output_hidden_states=True)
    if hasattr(model.config, "rms_norm_eps") or model.config.model_type.endswith(("modernbert", "esm", "gpt2")):
        # Transformers gives a pre-norm model's last block after the final norm, which is in our head.
        for stage, hidden in enumerate(result.hidden_states[:-1]):
            assert_close(ours[str(stage)], hidden[inputs["attention_mask"].bool()], f"stage {stage}")
        assert_close(ours[str(len(result.hidden_states))], result.logits, "logits")
        return
    expected = [hidden[inputs["attention_mask"].bool()] for hidden in result.hidden_states]
    if pooling in (None, "first", "last"):
        picked = [length - 1 if pooling == "last" else 0 for length in LENGTHS]
        expected[-1] = result.hidden_states[-1][range(len(LENGTHS)), picked]
    assert len(ours) == len(expected) + 1
    for stage, values in enumerate([*expected, result.logits]):
        assert_close(ours[str(stage)], values, f"stage {stage}")


def check_gradients(model, inputs, targets, problem, out):
    ours = load_file(out / "gradients.safetensors")
    loss_of(model(**inputs).logits, targets, problem).backward()
    assert ours.keys() == trained(model).keys()
    for name, parameter in trained(model).items():
        assert_close(ours[name], parameter.grad, name, floor=1e-8)


def adamw_of(parameters, b_ratio=1.0):
    groups = [
        {
            "params": [p for name, p in parameters.items() if p.ndim > 1 and "lora_B" not in name],
            "weight_decay": WEIGHT_DECAY,
        },
        {
            "params": [p for name, p in parameters.items() if "lora_B" in name],
            "weight_decay": WEIGHT_DECAY,
            "lr": b_ratio * RATE,
        },
        {"params": [p for p in parameters.values() if p.ndim == 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, lr=RATE, eps=EPSILON)


def check_steps(model, inputs, targets, problem, out, load_export, b_ratio=1.0):
    before = {name: parameter.detach().clone() for name, parameter in trained(model).items()}
    optimizer = adamw_of(trained(model), b_ratio)
    report = json.loads((out / "report.json").read_text())
    assert len(report["steps"]) == STEPS
    for step in report["steps"]:
        optimizer.zero_grad()
        loss = loss_of(model(**inputs).logits, targets, problem)
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), CLIP)
        optimizer.step()
        assert (step["loss"], step["norm"]) == pytest.approx((loss.item(), norm.item()), rel=TOLERANCE)

    exported = load_export()
    ours = trained(exported)
    for name, parameter in trained(model).items():
        if name.endswith(("key.bias", "k_lin.bias", "pos_key_proj.bias", "attn.k.bias")):
            # Its true gradient is zero, so Adam sees only rounding noise: a twentieth of a real change is the floor.
            assert (ours[name] - parameter).abs().max() < 0.05 * STEPS * RATE
        else:
            assert_close(ours[name] - before[name], parameter - before[name], name, floor=1e-7)
    for export in (exported, load(out / "model", trust_remote_code=True)):
        assert_close(torch.tensor(report["logits"]), export(**inputs).logits.flatten(), "exported logits")


def check_everything(probe, folder, problem, pooling=None, backend="cpu", loader=None, **job):
    """`loader` opens an adapter's folder for training, and `job` has further settings of the probe."""
    model = loader(folder) if loader else load(folder, trust_remote_code=True)
    # PyTorch's own f32 rounding differs between processors, and would add to ours.
    in_double(model)
    inputs, targets = make_batch(model.config, problem)
    out = probe(folder, inputs, targets, problem, steps=STEPS, pooling=pooling, backend=backend, **job)
    check_stages(model, inputs, out, pooling)
    check_gradients(model, inputs, targets, problem, out)
    load_export = partial(loader, out / "adapter") if loader else partial(load, out / "model", trust_remote_code=True)
    check_steps(model, inputs, targets, problem, out, load_export, job.get("b_ratio", 1.0))
