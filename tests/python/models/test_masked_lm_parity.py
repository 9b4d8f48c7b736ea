"""Tiny random masked language models against Transformers, with the masks given."""

import json
import subprocess

import pytest
import torch
import transformers
from safetensors.torch import load_file

from model_parity import CLIP, LENGTHS, OPTIMIZER, STEPS, TOLERANCE, adamw_of, assert_close, make_batch
from tiny_models import FAMILIES, OTHER_ENCODERS, load_masked_lm, make_tiny_model, no_dropout

MASK_RATE = 0.25


def masked_batch(config):
    """The row of one token has no mask. The padding id is among the true words."""
    inputs, _ = make_batch(config, "regression")
    ids = inputs["input_ids"]
    chosen = (torch.arange(ids.shape[1]) % 4 == 1) & inputs["attention_mask"].bool()
    labels = torch.where(chosen, ids, -100)
    ids[chosen & (torch.arange(ids.shape[1]) % 3 > 0)] = 4
    return inputs | {"labels": labels}


def run_probe(engine, folder, out, batch, **job):
    rows = [
        {"ids": ids[:length].tolist(), "labels": labels[:length].tolist(), "second_segment": 4, "targets": []}
        for ids, labels, length in zip(batch["input_ids"], batch["labels"], LENGTHS, strict=True)
    ]
    job |= {"model": str(folder), "rows": rows, "mask_rate": MASK_RATE, "steps": STEPS}
    out.mkdir()
    (out / "job.json").write_text(json.dumps(job | OPTIMIZER))
    subprocess.run([engine.with_name("tightfit-probe"), out / "job.json", out], check=True)
    return load_file(out / "gradients.safetensors"), json.loads((out / "report.json").read_text())


@pytest.mark.parametrize(
    ("family", "backend", "config"),
    [
        *((family, "cpu", {}) for family in FAMILIES + OTHER_ENCODERS),
        ("bert", "reference", {"hidden_act": "relu"}),
        ("roberta", "reference", {"hidden_act": "relu"}),
        ("esm", "cpu", {"tie_word_embeddings": False}),
        # The logits of so many words come in two chunks.
        ("roberta", "cpu", {"vocab_size": 9001}),
        ("bert", "xla", {"vocab_size": 9001}),
    ],
)
def test_loss_gradients_steps_and_export_match(engine, tmp_path, family, backend, config):
    auto_class = transformers.AutoModelForMaskedLM
    model = load_masked_lm(
        make_tiny_model(tmp_path / "source", family, auto_class=auto_class, **no_dropout(family), **config)
    ).double()
    batch = masked_batch(model.config)
    gradients, report = run_probe(engine, tmp_path / "source", tmp_path / "out", batch, backend=backend)

    model(**batch).loss.backward()
    # Some list the tied table under its other name.
    tied = {"lm_head.decoder.weight": "roberta.embeddings.word_embeddings.weight"} if family != "esm" else {}
    parameters = {tied.get(name, name): parameter for name, parameter in model.named_parameters()}
    parameters = {name: parameter for name, parameter in parameters.items() if "contact_head" not in name}
    assert gradients.keys() == parameters.keys()
    for name, parameter in parameters.items():
        assert_close(gradients[name], parameter.grad, name, floor=1e-8)

    optimizer = adamw_of(parameters)
    assert len(report["steps"]) == STEPS
    for step in report["steps"]:
        optimizer.zero_grad()
        loss = model(**batch).loss
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), CLIP)
        optimizer.step()
        assert (step["loss"], step["norm"]) == pytest.approx((loss.item(), norm.item()), rel=TOLERANCE)

    logits, labels = load_masked_lm(tmp_path / "out/model")(**batch).logits, batch["labels"]
    losses = torch.nn.functional.cross_entropy(logits.transpose(1, 2), labels, reduction="none")
    scores = torch.tensor(report["logits"]).view(-1, 3)
    assert_close(scores[:, 0], losses.sum(1), "each row's loss")
    assert scores[:, 1].tolist() == (logits.argmax(2) == labels).sum(1).tolist()
    assert scores[:, 2].tolist() == (labels >= 0).sum(1).tolist()
