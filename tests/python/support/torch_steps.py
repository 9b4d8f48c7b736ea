"""Takes the steps of a `train` command in PyTorch, for the features that change a step."""

import torch
import transformers
from safetensors.torch import load_file

from model_parity import load

STEPS, BATCH = 10, 4
# With these, a run takes its rows in order at one learning rate, with nothing random.
PLAIN_STEPS = {
    "max_steps": STEPS,
    "batch_size": BATCH,
    "no_shuffle": True,
    "dropout": 0,
    "lr": 2e-3,
    "eps": 1e-4,
    "warmup": 0,
    "weight_decay": 0.5,
    "schedule": "constant",
    "valid_fraction": 0,
}


def train_in_torch(start, texts, loss_of, after_step=lambda model: None):
    """`loss_of(logits, rows)` gets a slice of the rows. Gives the model in f64, and each step's loss."""
    model, tokenizer = load(start).double().eval(), transformers.AutoTokenizer.from_pretrained(start)
    groups = [
        {"params": [one for one in model.parameters() if (one.ndim > 1) == decays], "weight_decay": 0.5 * decays}
        for decays in (True, False)
    ]
    optimizer, losses = torch.optim.AdamW(groups, lr=PLAIN_STEPS["lr"], eps=PLAIN_STEPS["eps"]), []
    for step in range(STEPS):
        rows = slice(step * BATCH, (step + 1) * BATCH)
        loss = loss_of(model(**tokenizer(texts[rows], padding=True, return_tensors="pt")).logits, rows)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        after_step(model)
        losses.append(loss.item())
    return model, losses


def assert_same_weights(folder, model, start):
    """Each matrix's error is measured against how far training has moved it."""
    ours, first = (load_file(place / "model.safetensors") for place in (folder, start))
    for name, expected in model.state_dict().items():
        if expected.ndim > 1:
            assert (ours[name] - expected).norm() <= 1e-4 * (expected - first[name]).norm(), name
