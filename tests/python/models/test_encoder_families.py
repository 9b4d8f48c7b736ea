"""The encoders beside BERT and RoBERTa: against Transformers, and through the commands."""

import json

import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file

from cli_support import column, losses_of, read_table
from model_parity import PROBLEMS, check_everything, load, make_batch
from tiny_models import OTHER_ENCODERS, make_tiny_model, no_dropout, positive_logit
from weight_changes import LARGE_STEPS, assert_same_changes

YARN = {"rope_type": "yarn", "rope_theta": 50.0, "factor": 3.0}
# These families, decoders included, have ops that the tests of BERT and Llama do not reach.
UNLIKE_BERT = ["deberta-v2", "modernbert", "esm", "mpnet", "gemma2", "phi3", "gpt2"]
VARIANTS = [
    ("electra", {"embedding_size": 32}),
    ("deberta-v2", {"share_att_key": False, "position_biased_input": True, "type_vocab_size": 2}),
    ("deberta-v2", {"position_buckets": -1, "max_relative_positions": 9, "norm_rel_ebd": "none"}),
    ("modernbert", {"classifier_pooling": "cls", "norm_bias": True, "mlp_bias": True, "classifier_bias": True}),
    ("modernbert", {"rope_parameters": {"full_attention": YARN, "sliding_attention": {"rope_theta": 30.0}}}),
    ("esm", {"position_embedding_type": "rotary", "emb_layer_norm_before": True, "token_dropout": False}),
]


def tiny_classifier(folder, family, **config):
    """Under this seed no gradient cancels to near Adam's epsilon, where steps would compare magnified rounding."""
    return make_tiny_model(
        folder, family, seed=3, head=True, num_labels=3, num_hidden_layers=3, **no_dropout(family), **config
    )


def probabilities(model, folder, rows):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=True)
    batch = tokenizer([row["text"] for row in rows], padding=True, return_tensors="pt")
    batch.pop("token_type_ids", None)
    with torch.no_grad():
        return positive_logit(model.eval()(**batch).logits).sigmoid().tolist()


@pytest.mark.parametrize(("family", "config"), [*((family, {}) for family in OTHER_ENCODERS), *VARIANTS])
def test_training_matches(probe, tmp_path, family, config):
    check_everything(probe, tiny_classifier(tmp_path, family, **config), PROBLEMS[1])


@pytest.mark.parametrize("family", OTHER_ENCODERS)
@pytest.mark.slow
def test_training_matches_on_xla(probe, tmp_path, family):
    check_everything(probe, tiny_classifier(tmp_path, family), PROBLEMS[1], backend="xla")


@pytest.mark.parametrize("family", OTHER_ENCODERS)
def test_another_pooling_matches_its_exported_module(probe, tmp_path, family):
    inputs, targets = make_batch(load(tiny_classifier(tmp_path, family)).config, PROBLEMS[0])
    folder = probe(tmp_path, inputs, targets, PROBLEMS[0], steps=0, pooling="last") / "model"
    check_everything(probe, folder, PROBLEMS[0], pooling="last")


@pytest.mark.parametrize("family", OTHER_ENCODERS)
def test_folds_of_lora_are_loaded_by_peft_and_merged_for_transformers(cli, family):
    base = make_tiny_model(cli.folder / "base", family)
    cli.train(model=base, lora=2, folds=2, lr=2e-2)
    fold, rows = cli.out / "fold-1", read_table(cli.table)
    ours = column(cli.predict(model=fold / "adapter"), "liked")
    adapted = peft.AutoPeftModelForSequenceClassification.from_pretrained(fold / "adapter")
    for model in (adapted, load(fold / "model")):
        assert probabilities(model, fold / "model", rows) == pytest.approx(ours, abs=1e-4)


@pytest.mark.parametrize("family", UNLIKE_BERT)
def test_no_way_to_run_changes_the_losses(cli, disk, family):
    """With dropout, which DeBERTa also applies to the positions that all rows share."""
    options = {"model": make_tiny_model(cli.folder / "base", family), "dropout": 0.1, "overwrite": True}
    cli.train(**options)
    expected = losses_of(cli.out)
    cli.train(spill_dir=disk, **options)
    assert losses_of(cli.out) == pytest.approx(expected, rel=1e-4)
    cli.train(freeze=1, **options)
    assert losses_of(cli.out)[0] == pytest.approx(expected[0], rel=1e-4)


@pytest.mark.parametrize("family", UNLIKE_BERT)
def test_bf16_learns_what_f32_does(cli, family):
    options = {"model": make_tiny_model(cli.folder / "base", family), "dropout": 0.1, "overwrite": True, **LARGE_STEPS}
    exact, still = cli.folder / "exact", cli.still(**options)
    cli.train(out=exact, **options)
    for rounded in ({"precision": "bf16"}, {"state": "bf16"}):
        cli.train(**options, **rounded)
        assert losses_of(cli.out) == pytest.approx(losses_of(exact), rel=0.03)
        assert_same_changes(cli.out, exact, still, weights=0.2, losses=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["deberta-v2", "modernbert"])
def test_long_rows_on_sharded_devices_give_the_cpus_losses(cli, family):
    """They span several of XLA's tiles."""
    model = make_tiny_model(cli.folder / "base", family, max_position_embeddings=2048)
    lengths = [1100, 40, 700, 3, 520, 1099] * 2
    rows = [{"text": ("the film was not good " * 300).split()[:count], "liked": count % 2} for count in lengths]
    table = cli.write("long.csv", [row | {"text": " ".join(row["text"])} for row in rows])
    options = {"model": model, "train": table, "max_length": 1200, "batch_size": 4, "valid_fraction": 0, "dropout": 0.1}
    cli.train(**options)
    expected = losses_of(cli.out)
    cli.train(device="xla-cpu:2", layout="fully-sharded", overwrite=True, **options)
    assert losses_of(cli.out) == pytest.approx(expected, rel=1e-4)


def test_modernberts_new_weights_have_the_deviations_of_transformers(cli):
    model = make_tiny_model(cli.folder / "model", "modernbert", hidden_size=256, initializer_cutoff_factor=10.0)
    cli.train(model=model, label="subject", random_init=True, lr=0, epochs=1)
    torch.manual_seed(0)
    theirs = transformers.AutoModelForSequenceClassification.from_config(
        transformers.AutoConfig.from_pretrained(cli.out / "model")
    ).state_dict()
    for name, ours in load_file(cli.out / "model/model.safetensors").items():
        if ours.ndim == 2:
            assert ours.std().item() == pytest.approx(theirs[name].std().item(), rel=0.3), name


@pytest.mark.parametrize(
    ("family", "sizes"),
    [
        ("deberta-v2", {"position_buckets": 256, "max_relative_positions": -1, "max_position_embeddings": 512}),
        ("mpnet", {"max_position_embeddings": 1026}),
    ],
)
def test_the_published_buckets_of_distances_match_past_their_range(cli, family, sizes):
    model = make_tiny_model(cli.folder / "model", family, head=True, num_labels=1, initializer_range=0.3, **sizes)
    rows = [{"text": "the film was not very good " * count} for count in (30, 170)]
    predicted = cli.predict(model=model, data=cli.write("long.csv", rows), text="text", task="binary", max_length=1024)
    ours = [float(list(row.values())[1]) for row in predicted]
    assert ours == pytest.approx(probabilities(load(model), model, rows), abs=1e-5)


@pytest.mark.parametrize(
    ("family", "key", "value"),
    [
        ("deberta-v2", "conv_kernel_size", 3),
        ("deberta-v2", "pos_att_type", ["c2p"]),
        ("deberta-v2", "relative_attention", False),
        ("deberta-v2", "embedding_size", 16),
        ("deberta-v2", "position_buckets", 2),
        ("distilbert", "sinusoidal_pos_embds", True),
        ("modernbert", "classifier_pooling", "max"),
        ("modernbert", "rope_scaling", {"rope_type": "yarn"}),
        ("mpnet", "relative_attention_num_buckets", 64),
        ("mpnet", "pad_token_id", 0),
        ("esm", "is_folding_model", True),
        ("esm", "position_embedding_type", "relative_key"),
        ("esm", "add_bias_fnn", False),
        ("esm", "auto_map", {"AutoModel": "modeling_esm.EsmModel"}),
    ],
)
def test_a_variant_that_is_not_implemented_is_refused_by_its_key(cli, family, key, value):
    config = make_tiny_model(cli.folder / "model", family) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {key: value}))
    assert f'"{key}"' in cli.refusal(model=config.parent)
