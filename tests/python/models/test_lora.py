"""LoRA and what a run exports, through the commands."""

import json
import shutil

import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from cli_support import column, losses_of, names_in, read_json, read_table, reviews
from model_parity import load
from tiny_models import make_tiny_model, positive_logit

TEXTS = [row["text"] for row in reviews(40)]


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    return make_tiny_model(tmp_path_factory.mktemp("llama"), "llama")


def probabilities(model, tokenizer_folder, texts=TEXTS):
    batch = transformers.AutoTokenizer.from_pretrained(tokenizer_folder)(texts, padding=True, return_tensors="pt")
    with torch.no_grad():
        return positive_logit(model.eval()(**batch).logits).sigmoid().tolist()


def check_both_exports(cli, ours, texts):
    assert probabilities(load(cli.out / "model"), cli.out / "model", texts) == pytest.approx(ours, abs=1e-4)
    pad_id = read_json(cli.out / "adapter/classifier_config.json")["pad_token_id"]
    options = {"pad_token_id": pad_id, "dtype": torch.float32}
    adapted = peft.AutoPeftModelForSequenceClassification.from_pretrained(cli.out / "adapter", **options)
    assert probabilities(adapted, cli.out / "adapter", texts) == pytest.approx(ours, abs=1e-4)


@pytest.mark.parametrize("family", ["llama", "bert", "xlm-roberta", "gpt2"])
def test_the_merged_model_and_the_adapter_give_the_runs_predictions_everywhere(cli, family):
    cli.train(model=make_tiny_model(cli.folder / "base", family), lora=4, valid=cli.table, lr=1e-2)
    ours = column(read_table(cli.out / "valid_predictions.csv"), "liked")
    check_both_exports(cli, ours, TEXTS)
    for folder in ("model", "adapter"):
        assert column(cli.predict(model=cli.out / folder), "liked") == pytest.approx(ours, abs=1e-5)


@pytest.mark.slow
def test_smollm2s_exports_give_the_runs_predictions(cli, hub_model):
    cli.train(model=hub_model("HuggingFaceTB/SmolLM2-135M-Instruct"), lora=16, valid=cli.table, lr=2e-4)
    check_both_exports(cli, column(read_table(cli.out / "valid_predictions.csv"), "liked"), TEXTS)


def test_only_adapters_and_the_head_are_trained_and_the_defaults_follow_the_rank(cli, llama):
    cli.train(model=llama, lora=4, freeze=1, lr=None, lora_targets="all-linear")
    config = read_json(cli.out / "config.json")
    assert (config["lr"], config["lora_alpha"], config["export"]) == (1e-2, 8, ["model", "adapter"])
    before, after = load_file(llama / "model.safetensors"), load_file(cli.out / "model/model.safetensors")
    changed = {name for name, weight in before.items() if not torch.equal(weight, after["model." + name])}
    assert changed == {name for name in before if name.startswith("layers.1.") and "proj" in name}


@pytest.mark.parametrize(
    ("targets", "layers"),
    [
        (
            ["q_proj", "mlp.up_proj"],
            [f"{block}.{name}" for block in (0, 1) for name in ("self_attn.q_proj", "mlp.up_proj")],
        ),
        (["layers.1.self_attn.v_proj"], ["1.self_attn.v_proj"]),
    ],
)
def test_only_the_targets_get_adapters_and_peft_finds_the_same(cli, llama, targets, layers):
    cli.train(model=llama, lora=4, lora_targets=targets, lora_dropout=0.2, valid=cli.table, lr=1e-2)
    saved = {name for name in load_file(cli.out / "adapter/adapter_model.safetensors") if "lora_A" in name}
    assert saved == {f"base_model.model.model.layers.{layer}.lora_A.weight" for layer in layers}
    adapted = peft.AutoPeftModelForSequenceClassification.from_pretrained(cli.out / "adapter")
    assert sum("lora_A" in name for name, _ in adapted.named_parameters()) == len(layers)
    assert adapted.peft_config["default"].lora_dropout == 0.2
    check_both_exports(cli, column(read_table(cli.out / "valid_predictions.csv"), "liked"), TEXTS)


def test_dropout_reaches_only_the_adapters_and_each_has_its_own(cli, llama):
    def first_step(**options):
        one_token = cli.write("one.csv", [{"text": [7], "liked": 1}, {"text": [7], "liked": 0}])
        job = {"train": one_token, "batch_size": 1, "max_steps": 1, "warmup": 0, "valid_fraction": 0}
        cli.train(model=llama, lora=4, overwrite=True, **job, **options)
        return losses_of(cli.out), load_file(cli.out / "adapter/adapter_model.safetensors")

    # B starts at zero, so the first loss is the base's.
    assert first_step(lora_dropout=0.5)[0] == first_step()[0]
    before = first_step(lr=0.1)[1]
    job = {"train": cli.folder / "one.csv", "batch_size": 1, "max_steps": 1, "warmup": 0, "valid_fraction": 0}
    cli.train(model=cli.out / "adapter", out=cli.folder / "on", lora_dropout=0.5, weight_decay=0, **job)
    after = load_file(cli.folder / "on/adapter/adapter_model.safetensors")
    # A dropped feature of the one token leaves its column of A as it was.
    gate, up = (
        (after[name] == before[name]).all(0)
        for name in (f"base_model.model.model.layers.0.mlp.{layer}.lora_A.weight" for layer in ("gate_proj", "up_proj"))
    )
    assert 6 <= gate.sum() <= 26
    assert 6 <= up.sum() <= 26
    assert not torch.equal(gate, up)


def test_the_ratio_scales_the_steps_of_b_alone(cli, llama):
    def after_a_step(**options):
        cli.train(model=llama, lora=4, max_steps=1, warmup=0, overwrite=True, **options)
        return load_file(cli.out / "adapter/adapter_model.safetensors")

    plain, faster = after_a_step(), after_a_step(lora_b_ratio=8)
    for name, weight in plain.items():
        assert weight.any()
        torch.testing.assert_close(faster[name], weight * (8 if "lora_B" in name else 1), atol=0, rtol=1e-6)


def test_training_goes_on_from_an_adapter_whose_base_has_moved(cli):
    base = make_tiny_model(cli.folder / "base", "qwen3")
    cli.train(model=base, lora=4, lora_alpha=6, export="adapter", valid=cli.table, lr=1e-2)
    assert "model" not in names_in(cli.out)
    first = column(cli.predict(), "liked")

    moved = shutil.move(base, cli.folder / "moved")
    assert "--base-model" in cli.run("evaluate", status=2).stderr
    again = {"model": cli.out, "base_model": moved, "test": cli.table, "out": cli.folder / "again"}
    again["valid_fraction"] = 0
    assert "rank 4" in cli.train(status=2, lora=8, **again).stderr
    cli.train(lr=0, **again)
    assert column(read_table(cli.folder / "again/test_predictions.csv"), "liked") == pytest.approx(first, abs=1e-5)
    assert read_json(cli.folder / "again/adapter/adapter_config.json")["lora_alpha"] == 6


def peft_adapter(cli, family, **options):
    base = make_tiny_model(cli.folder / "base", family, head=True, num_labels=1, pad_token_id=0)
    config = peft.LoraConfig(task_type="SEQ_CLS", r=2, init_lora_weights=False, **options)
    adapted = peft.get_peft_model(load(base), config)
    adapted.save_pretrained(cli.folder / "adapter")
    return adapted, cli.folder / "adapter"


@pytest.mark.parametrize(
    ("family", "options"),
    [("llama", {"target_modules": ["q_proj", "v_proj"], "use_rslora": True}), ("bert", {"target_modules": ["dense"]})],
)
def test_pefts_own_adapters_are_read(cli, family, options):
    adapted, folder = peft_adapter(cli, family, **options)
    ours = column(cli.predict(model=folder, text="text", task="binary"), "LABEL_0")
    expected = [probabilities(adapted, cli.folder / "base", [text])[0] for text in TEXTS]
    assert ours == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target_modules": ["q_proj"], "use_dora": True}, "use_dora"),
        ({"target_modules": ["q_proj"], "rank_pattern": {"q_proj": 3}}, "rank_pattern"),
        ({"target_modules": ["embed_tokens"]}, "adapts no linear layer"),
    ],
)
def test_an_adapter_of_another_kind_is_refused_by_name(cli, options, message):
    assert message in cli.refusal(model=peft_adapter(cli, "llama", **options)[1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lora_alpha": 8}, "--lora-alpha"),
        ({"lora": 4, "lora_targets": ["query", "proj"]}, 'is called "proj"'),
        ({"export": "adapter"}, "--lora"),
        ({"export": ["none", "model"]}, "--export none"),
        ({"lora": 4, "random_init": True, "export": "adapter"}, "--random-init"),
        ({"base_model": "."}, "not an adapter"),
    ],
)
def test_options_that_contradict_each_other_are_refused(cli, options, message):
    assert message in cli.refusal(**options)


def test_an_adapters_saved_language_head_is_not_taken_for_tied_embeddings(cli):
    folder = peft_adapter(cli, "llama", target_modules=["q_proj"])[1]
    config = read_json(cli.folder / "base/config.json") | {"tie_word_embeddings": True}
    (cli.folder / "base/config.json").write_text(json.dumps(config))
    expected = cli.predict(model=folder, text="text")
    weights = load_file(folder / "adapter_model.safetensors")
    head = {"base_model.model.lm_head.weight": torch.ones(config["vocab_size"], config["hidden_size"])}
    save_file(weights | head, folder / "adapter_model.safetensors")
    assert cli.predict(model=folder, text="text") == expected


def test_half_an_adapter_is_refused(cli):
    file = peft_adapter(cli, "llama", target_modules=["q_proj"])[1] / "adapter_model.safetensors"
    save_file({name: weight for name, weight in load_file(file).items() if "lora_A" not in name}, file)
    assert "has no lora_A.weight" in cli.refusal(model=file.parent)


def test_an_adapter_follows_its_bases_config_and_refuses_another_family(cli, llama):
    cli.train(model=llama, lora=2, export="adapter")
    other = make_tiny_model(cli.folder / "other", "llama", rope_theta=5.0)
    assert cli.predict(base_model=other) != cli.predict()
    assert "of the family" in cli.run("evaluate", status=2, base_model=cli.model).stderr


def test_a_model_with_an_adapters_config_left_behind_is_a_whole_model(cli):
    model = make_tiny_model(cli.folder / "base", "llama")
    (model / "adapter_config.json").write_text("{}")
    cli.train(model=model)
    assert "adapter" not in names_in(cli.out)


def test_both_exports_of_a_run_on_unpadded_ids_read_them_as_it_did(cli):
    model = make_tiny_model(cli.folder / "base", "llama", pad_token_id=None)
    (model / "tokenizer.json").unlink()
    (model / "tokenizer_config.json").write_text("{}")
    cli.train(model=model, train=cli.write("a.csv", [{"text": [5, 6 + n], "liked": n % 2} for n in range(20)]), lora=2)
    pad_id = read_json(cli.out / "model/config.json")["pad_token_id"]
    table = cli.write("b.csv", [{"text": [5, 6]}, {"text": [5, 6, pad_id]}])
    merged, adapted = (column(cli.predict(model=cli.out / part, data=table), "liked") for part in ("model", "adapter"))
    assert merged == pytest.approx(adapted, abs=1e-5)
    assert merged[0] != merged[1]


def test_a_part_that_was_read_and_not_saved_again_is_removed(cli, llama):
    cli.train(model=llama, lora=2)
    cli.train(model=cli.out / "adapter", tokenizer=cli.out, export="adapter", overwrite=True)
    assert "model" not in names_in(cli.out)


def test_an_adapter_never_replaces_its_own_base(cli):
    cli.train()
    assert "--export model" in cli.train(status=2, model=cli.out, lora=2, overwrite=True).stderr


def test_the_export_has_the_type_and_the_parts_that_were_asked_for(cli, llama):
    cli.train(model=llama, lora=2, export="model", export_dtype="bf16")
    assert "adapter" not in names_in(cli.out)
    assert load(cli.out / "model").dtype == torch.bfloat16
    assert {weight.dtype for weight in load_file(cli.out / "model/model.safetensors").values()} == {torch.bfloat16}
    cli.train(model=llama, export="none", overwrite=True)
    assert {"model", "adapter"}.isdisjoint(names_in(cli.out))


@pytest.mark.release_only
@pytest.mark.parametrize("precision", ["f32", "bf16"])
def test_frozen_weights_that_stream_give_the_same_run(cli, precision):
    # Either way the weights take about 90 MiB, which is too much for the least budget.
    layers = 24 if precision == "f32" else 48
    sizes = {"hidden_size": 256, "intermediate_size": 1024, "num_hidden_layers": layers, "initializer_range": 0.02}
    model = make_tiny_model(cli.folder / "base", "llama", **sizes)
    options = {"model": model, "lora": 2, "batch_size": 1, "max_steps": 3, "precision": precision, "export": "none"}
    cli.train(**options)
    roomy = losses_of(cli.out)
    least = json.loads(cli.tightfit("plan", *cli.train_words(json=True, **options)[1:]).stdout)["minimum_host_bytes"]
    cli.train(**options, memory=least, overwrite=True)
    assert "reads the frozen weights" in read_json(cli.out / "plan.json")["schedule"]
    assert losses_of(cli.out) == pytest.approx(roomy, abs=1e-6)
