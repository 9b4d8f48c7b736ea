"""Embeddings of sentence-transformers folders, against the same steps in PyTorch."""

import json
import shutil
import threading

import pytest
import torch
import transformers
from safetensors.torch import save_file

from cli_support import read_table, write_table
from fake_hub import COMMIT, FakeHub
from tiny_models import make_tiny_model

TEXTS = ["the film was very good", "bad", "not a great day, the food was awful"]
OLD = "sentence_transformers.models."
NEW = {
    "Transformer": "sentence_transformers.base.modules.transformer.",
    "Pooling": "sentence_transformers.sentence_transformer.modules.pooling.",
    "Dense": "sentence_transformers.base.modules.dense.",
    "Normalize": "sentence_transformers.base.modules.normalize.",
}
MEAN = ("Pooling", {"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True})
NORMALIZE = ("Normalize", None)


def write_json(path, value):
    path.write_text(json.dumps(value))


def list_modules(folder, *modules, packages=None, transformer=""):
    """Each module is its class, its config and maybe its weights."""
    listed = [("Transformer", transformer)]
    for number, (kind, config, *weights) in enumerate(modules, 1):
        listed.append((kind, f"{number}_{kind}"))
        if config is not None:
            (folder / listed[-1][1]).mkdir(exist_ok=True)
            write_json(folder / listed[-1][1] / "config.json", config)
        for tensors in weights:
            save_file(tensors, folder / listed[-1][1] / "model.safetensors")
    entries = [{"path": path, "type": (packages or {}).get(kind, OLD) + kind} for kind, path in listed]
    write_json(folder / "modules.json", entries)


@torch.no_grad()
def pooled(folder, pool=lambda tokens: tokens.mean(0), texts=TEXTS, **options):
    model, tokenizer = (
        transformers.AutoModel.from_pretrained(folder),
        transformers.AutoTokenizer.from_pretrained(folder),
    )
    return torch.stack([pool(model(**tokenizer(text, return_tensors="pt", **options))[0][0]) for text in texts])


def vectors_in(path):
    rows = read_table(path)
    return torch.tensor([[float(cell) for name, cell in row.items() if name.startswith("embedding_")] for row in rows])


def assert_same(ours, right):
    torch.testing.assert_close(ours, right, atol=1e-5, rtol=0)


@pytest.fixture
def model(tiny_bert, tmp_path):
    return shutil.copytree(tiny_bert, tmp_path / "model")


@pytest.fixture
def embed(cli, model):
    """Gives the vectors, or with a status the message."""

    def run(texts=TEXTS, status=0, **options):
        data, out = cli.write("texts.csv", [{"text": text} for text in texts]), cli.folder / "vectors.csv"
        defaults = {"model": model, "data": data, "text": "text", "output": "embedding", "out": out}
        done = cli.run("predict", status=status, **defaults | options)
        return done.stderr if status else vectors_in(out)

    return run


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        (MEAN[1], lambda tokens: tokens.mean(0)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda tokens: tokens[0]),
        ({"pooling_mode": "lasttoken"}, lambda tokens: tokens[-1]),
        ({"pooling_mode": ["mean_sqrt_len_tokens"]}, lambda tokens: tokens.sum(0) / len(tokens) ** 0.5),
    ],
)
def test_the_pooling_is_the_folders_own(model, embed, config, pool):
    list_modules(model, ("Pooling", config), packages=NEW if "pooling_mode" in config else None)
    assert_same(embed(), pooled(model, pool))


def test_the_modules_after_the_pooling_run_in_their_order(model, embed):
    torch.manual_seed(0)
    first, second, skip = torch.nn.Linear(32, 12), torch.nn.Linear(12, 7, bias=False), torch.randn(7, 12)
    norm = {"norm.weight": torch.randn(12), "norm.bias": torch.randn(12)}
    residual = {"bias": False, "use_residual": True, "activation_function": "torch.nn.modules.activation.GELU"}
    list_modules(
        model,
        MEAN,
        ("Dense", {"in_features": 32, "out_features": 12}, first.state_dict(prefix="linear.")),
        ("Dropout", {"dropout": 0.5}),
        ("LayerNorm", {"dimension": 12}, norm),
        ("Dense", {"out_features": 7} | residual, {"linear.weight": second.weight, "residual.weight": skip}),
        NORMALIZE,
    )
    x = torch.nn.functional.layer_norm(first(pooled(model)).tanh(), [12], *norm.values())
    right = torch.nn.functional.normalize(torch.nn.functional.gelu(second(x)) + x @ skip.T)
    assert_same(embed(), right)
    write_json(model / "config_sentence_transformers.json", {"truncate_dim": 3})
    assert_same(embed(), right[:, :3])


def test_the_flag_replaces_the_pooling_alone_and_is_only_for_embeddings(model, embed):
    assert_same(embed(pooling="mean"), pooled(model))
    list_modules(model, ("Pooling", {"pooling_mode": "max"}), NORMALIZE)
    assert_same(embed(pooling="last"), torch.nn.functional.normalize(pooled(model, lambda tokens: tokens[-1])))
    assert "--pooling: applies only to --output embedding" in embed(pooling="mean", output="logit", status=2)


def test_the_length_is_the_folders_own_in_either_place(model, embed):
    list_modules(model, MEAN)
    settings = json.loads((model / "tokenizer_config.json").read_text())
    write_json(model / "tokenizer_config.json", settings | {"model_max_length": 6})
    assert_same(embed(), pooled(model, truncation=True, max_length=6))
    write_json(model / "sentence_bert_config.json", {"max_seq_length": 4})
    assert_same(embed(), pooled(model, truncation=True, max_length=4))
    assert_same(embed(max_length=30), pooled(model))


def test_a_text_is_lowercased_and_gets_the_default_prompt_where_the_folder_says_so(tmp_path, embed):
    model = make_tiny_model(tmp_path / "cased", "roberta")
    list_modules(model, MEAN)
    write_json(model / "sentence_bert_config.json", {"do_lower_case": True})
    prompts = {"prompts": {"query": "red: ", "document": "blue: "}, "default_prompt_name": "query"}
    write_json(model / "config_sentence_transformers.json", prompts)
    assert_same(embed(["The FILM"], model=model), pooled(model, texts=["red: the film"]))


def test_the_oldest_layout_keeps_its_transformer_in_a_folder(tiny_bert, tmp_path, embed):
    model = tmp_path / "oldest"
    shutil.copytree(tiny_bert, model / "0_Transformer")
    write_json(model / "config.json", {"__version__": "1.0.0"})
    list_modules(model, MEAN, transformer="0_Transformer")
    assert_same(embed(model=model), pooled(tiny_bert))


@pytest.mark.parametrize(
    ("modules", "named"),
    [
        ([("WeightedLayerPooling", {}), MEAN], "WeightedLayerPooling"),
        ([MEAN, ("Router", {})], "Router"),
        ([("Pooling", {"pooling_mode_max_tokens": True, "pooling_mode_mean_tokens": True})], '"max" and "mean"'),
        ([("Pooling", None)], "1_Pooling/config.json: is missing"),
        ([MEAN, ("Dense", {"out_features": 4, "activation_function": "torch.nn.Mish"})], "Mish"),
        ([MEAN, ("Dense", {"in_features": 64, "out_features": 4})], "in_features"),
        ([MEAN, ("Dense", {"out_features": 4}, {"linear.weight": torch.ones(5, 32)})], "[4, 32]"),
        ([MEAN, ("Normalize", {"module_input_name": "token_embeddings"})], "module_input_name"),
    ],
)
def test_what_cannot_be_followed_is_refused_by_name(model, embed, modules, named):
    list_modules(model, *modules)
    assert named in embed(status=2)


def test_a_classifier_trained_from_such_a_folder_embeds_by_its_own_pooling(cli, model, embed):
    list_modules(model, MEAN, NORMALIZE)
    cli.train(model=model, lora=2, max_steps=1)
    right = pooled(cli.out / "model", lambda tokens: tokens[0])
    assert_same(embed(model=cli.out / "adapter"), right)


@pytest.mark.release_only
def test_the_modules_of_a_hub_model_are_fetched_even_if_the_rest_is_in_the_cache(
    command, launcher_variables, model, tmp_path
):
    list_modules(model, MEAN, NORMALIZE)
    data = write_table(tmp_path / "texts.csv", [{"text": text} for text in TEXTS])
    out = tmp_path / "vectors.csv"
    with FakeHub() as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        hub.models["owner/model"] = {str(file.relative_to(model)): file.read_text() for file in model.rglob("*.json")}
        variables = {name: value for name, value in launcher_variables.items() if not name.startswith("HF_")}
        variables |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "hub"), "HF_HUB_DISABLE_TELEMETRY": "1"}

        def run(status=0, **more):
            flags = ["--data", data, "--text", "text", "--output", "embedding", "--precision", "f32", "--out", out]
            return command("predict", "--model", "owner/model", *flags, status=status, env=variables | more).stderr

        # The cache as a download of the transformer alone leaves it.
        repository = tmp_path / "hub/hub/models--owner--model"
        shutil.copytree(model, repository / "snapshots" / COMMIT, ignore=shutil.ignore_patterns("modules.json", "1_*"))
        (repository / "refs").mkdir()
        (repository / "refs/main").write_text(COMMIT)
        assert "pass --pooling" in run(status=2, HF_HUB_OFFLINE="1")
        run()
        hub.shutdown()
    assert sorted(hub.downloads) == ["1_Pooling/config.json", "modules.json"]
    out.unlink()
    run(HF_HUB_OFFLINE="1")
    assert_same(vectors_in(out), torch.nn.functional.normalize(pooled(model)))
