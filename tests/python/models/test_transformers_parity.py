"""Tiny random encoders against Transformers."""

import pytest
import transformers

from model_parity import PROBLEMS, check_everything, load, make_batch
from tiny_models import FAMILIES, make_tiny_model

NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}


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
    # Under seed 0 one of XLM-R's gradients cancels to near Adam's epsilon, which magnifies its rounding.
    stock = load(tiny_classifier(tmp_path, family, seed=1))
    inputs, targets = make_batch(stock.config, PROBLEMS[0])
    folder = probe(tmp_path, inputs, targets, PROBLEMS[0], steps=0, pooling="mean") / "model"
    check_everything(probe, folder, PROBLEMS[0], pooling="mean")

    with pytest.raises(ValueError, match="trust_remote_code"):
        transformers.AutoModelForSequenceClassification.from_pretrained(folder, trust_remote_code=False)
    _, info = type(stock).from_pretrained(folder, output_loading_info=True)
    assert any("classifier" in name for name in info["missing_keys"])
