"""--add-tokens: where the new embeddings start, and that they are trained and exported."""

import peft
import pytest
import torch
import transformers

from cli_support import column, read_json
from tiny_models import make_tiny_model, positive_logit

SCORER = transformers.AutoModelForSequenceClassification
TOKENS = ["[FIELD]", r"\n"]
# Only the newline tells the classes apart, and BERT's tokenizer would drop it.
ROWS = [
    {"text": f"the film{' ' if liked else chr(10)}[FIELD] {word}", "liked": liked}
    for word in "abcdefgh"
    for liked in (0, 1)
]


def embeddings(folder):
    return SCORER.from_pretrained(folder).get_input_embeddings().weight.detach()


@pytest.mark.parametrize("family", ["bert", "roberta", "deberta-v2", "llama"])
def test_a_new_token_starts_at_the_mean_of_its_old_pieces(cli, family):
    model = make_tiny_model(cli.folder / family, family)
    run = cli.still(model=model, train=cli.write("rows.csv", ROWS), add_tokens=TOKENS)

    old, new = (transformers.AutoTokenizer.from_pretrained(folder) for folder in (model, run / "model"))
    before, after = embeddings(model), embeddings(run / "model")
    assert torch.equal(after[: len(before)], before)
    for token in ("[FIELD]", "\n"):
        assert new.convert_tokens_to_ids(token) in new(ROWS[0]["text"])["input_ids"]
        pieces = old(token, add_special_tokens=False)["input_ids"]
        assert torch.allclose(
            after[new.convert_tokens_to_ids(token)], (before[pieces] if pieces else before).mean(0), atol=1e-6
        )


@pytest.mark.parametrize("method", [{"lora": 2}, {"freeze": 1}, {"lora": 2, "device": "xla-cpu:2"}], ids=str)
def test_only_the_new_embeddings_are_trained_when_the_rest_are_frozen(cli, method):
    table = cli.write("rows.csv", ROWS)
    options = {"train": table, "valid": table, "add_tokens": TOKENS, "weight_decay": 0.1, "dropout": 0} | method
    cli.train(**options, lr=1e-2, epochs=40, keep="last")

    before, after = embeddings(cli.still(**options) / "model"), embeddings(cli.out / "model")
    assert torch.equal(after[:-2], before[:-2])
    assert (after[-2:] - before[-2:]).abs().amax(1).min() > 0.01
    assert read_json(cli.out / "summary.json")["metrics"]["auc"] == 1
    if "lora" not in method:
        return
    logits = column(cli.predict(model=cli.out / "adapter", data=table, output="logit"), "liked")
    assert logits == pytest.approx(column(cli.predict(data=table, output="logit"), "liked"), abs=1e-3)
    tokenizer, base = transformers.AutoTokenizer.from_pretrained(cli.out / "adapter"), SCORER.from_pretrained(cli.model)
    base.resize_token_embeddings(len(tokenizer))
    adapted = peft.PeftModel.from_pretrained(base, cli.out / "adapter")
    assert positive_logit(adapted(**tokenizer(ROWS[0]["text"], return_tensors="pt")).logits).item() == pytest.approx(
        logits[0], abs=1e-3
    )
