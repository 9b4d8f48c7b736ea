"""Gemma, Phi, GPT-2 and MPNet in the forms in which they are published, through the commands."""

import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from cli_support import column, read_json, read_table, reviews
from model_parity import load
from tagged_rows import sentences, write_lines
from tiny_models import make_tiny_model, positive_logit, with_config

TEXTS = [row["text"] for row in reviews(40)]


@torch.no_grad()
def one_at_a_time(model, tokenizer_folder, texts=TEXTS):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tokenizer_folder)
    logits = torch.cat([model.eval()(**tokenizer(text, return_tensors="pt")).logits for text in texts])
    return positive_logit(logits).sigmoid().tolist()


def train_and_reload(cli, **options):
    """Gives the run's probabilities, once its export has given the same in tightfit and in Transformers."""
    cli.train(valid=cli.table, **options)
    ours = column(read_table(cli.out / "valid_predictions.csv"), "liked")
    assert max(ours) - min(ours) > 0.01
    assert column(cli.predict(model=cli.out / "model"), "liked") == pytest.approx(ours, abs=1e-4)
    assert one_at_a_time(load(cli.out / "model"), cli.out / "model") == pytest.approx(ours, abs=1e-4)
    return ours


def adapted_by(run):
    return peft.AutoPeftModelForSequenceClassification.from_pretrained(run / "adapter", num_labels=2)


def multimodal_gemma(folder):
    """A Gemma 3 with a vision tower, as `save_pretrained` writes it."""
    text = transformers.AutoConfig.from_pretrained(make_tiny_model(folder, "gemma3_text"))
    vision = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.Gemma3Config(
        text_config=text.to_dict(),
        vision_config=vision | {"image_size": 14},
        mm_tokens_per_image=1,
        initializer_range=0.1,
    )
    transformers.Gemma3ForConditionalGeneration(config).save_pretrained(folder)
    return folder


def test_the_text_model_of_a_multimodal_gemma_trains_and_its_adapter_fits_the_whole_model(cli):
    ours = train_and_reload(cli, model=multimodal_gemma(cli.folder / "base"), lora=4, lr=1e-2)
    assert "vision_config" not in read_json(cli.out / "model/config.json")
    assert one_at_a_time(adapted_by(cli.out), cli.out / "adapter") == pytest.approx(ours, abs=1e-4)
    again = cli.still(model=cli.out / "adapter", valid_fraction=0)
    assert one_at_a_time(adapted_by(again), again / "adapter") == pytest.approx(ours, abs=1e-4)


def test_a_multimodal_gemmas_text_model_is_found_under_each_prefix(cli):
    folder = multimodal_gemma(cli.folder / "base")
    tokenizer, model = (
        transformers.AutoTokenizer.from_pretrained(folder),
        transformers.AutoModel.from_pretrained(folder),
    )
    expected = [model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0, -1, 0].item() for text in TEXTS]
    weights = {name: weight.clone() for name, weight in model.state_dict().items()}
    for prefix in ("language_model.model.", "model.language_model.", "language_model."):
        save_file(
            {name.replace("language_model.", prefix): weights[name] for name in weights}, folder / "model.safetensors"
        )
        vectors = cli.predict(model=folder, text="text", output="embedding")
        assert column(vectors, "embedding_0") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("pooling", "pool"), [("mean", lambda x: x.mean()), ("first", lambda x: x[0])])
def test_embeddinggemmas_tokens_see_later_ones(cli, pooling, pool):
    folder = make_tiny_model(cli.folder / "model", "gemma3_text", use_bidirectional_attention=True, sliding_window=4)
    tokenizer, model = (
        transformers.AutoTokenizer.from_pretrained(folder),
        transformers.AutoModel.from_pretrained(folder),
    )
    expected = [pool(model(**tokenizer(text, return_tensors="pt"))[0][0, :, 0]).item() for text in TEXTS]
    vectors = cli.predict(model=folder, text="text", output="embedding", pooling=pooling)
    assert column(vectors, "embedding_0") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("family", "period"), [("gemma2", {}), ("gemma3_text", {"sliding_window_pattern": 3})])
def test_a_gemma_without_a_list_of_layers_trains_and_reloads(cli, family, period):
    """Gemma 2's export must also ask for the attention that has the soft cap."""
    layers = {"num_hidden_layers": 3, "layer_types": None, "sliding_window": 2}
    model = make_tiny_model(cli.folder / "model", family, **layers)
    train_and_reload(cli, model=with_config(model, ["_attn_implementation", "layer_types"], **period))


def test_tagging_with_gemma_3_is_refused(cli):
    table = write_lines(cli.folder / "rows.jsonl", sentences(20))
    model = make_tiny_model(cli.folder / "model", "gemma3_text")
    assert "no token classifier" in cli.refusal(model=model, train=table, text="words", label="tags")


def test_each_row_of_a_phi_takes_longropes_factors_for_its_own_length(cli):
    """The rows have 4 to 6 tokens. The config names code of its own, as the published ones do."""
    rope = {"type": "longrope", "short_factor": [1, 1.5, 2, 2], "long_factor": [3, 5, 7, 9]}
    code = {"AutoConfig": "configuration_phi3.Phi3Config", "AutoTokenizer": "Xenova/gpt-4o"}
    changes = {"rope_scaling": rope, "original_max_position_embeddings": 5, "auto_map": code}
    train_and_reload(
        cli, model=with_config(make_tiny_model(cli.folder / "model", "phi3"), ["rope_parameters"], **changes)
    )


def test_gpt2s_matrices_of_several_bands_are_read_and_written_back(cli):
    model = make_tiny_model(cli.folder / "model", "gpt2", num_hidden_layers=1, n_inner=20_011)
    before, after = (
        load_file(model / "model.safetensors"),
        load_file(cli.still(model=model) / "model/model.safetensors"),
    )
    assert all(torch.equal(weight, after[f"transformer.{name}"]) for name, weight in before.items())
    train_and_reload(cli, model=model, lora=2, lr=1e-2)


@pytest.mark.slow
@pytest.mark.parametrize("lora", [None, 8])
@pytest.mark.parametrize("name", ["sentence-transformers/all-mpnet-base-v2", "distilbert/distilgpt2"])
def test_a_real_model_trains_and_reloads(cli, hub_model, name, lora):
    ours = train_and_reload(cli, model=hub_model(name), lora=lora, lr=1e-3 if lora else 5e-5, epochs=6, batch_size=8)
    assert [round(probability) for probability in ours] == [row["liked"] for row in reviews(40)]
    if lora:
        assert one_at_a_time(adapted_by(cli.out), cli.out / "adapter") == pytest.approx(ours, abs=1e-4)
