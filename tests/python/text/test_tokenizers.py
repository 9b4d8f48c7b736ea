"""`tightfit tokenize` gives AutoTokenizer's ids for published tokenizers."""

import csv
import functools
import json
import shutil

import pytest

from awkward_text import awkward_texts, code_point_sweep
from tokenizer_parity import added, assert_same_ids, auto_tokenizer, engine_ids

BERT = "sentence-transformers/all-MiniLM-L6-v2"
ROBERTA = "FacebookAI/roberta-base"
XLM_ROBERTA = "FacebookAI/xlm-roberta-base"
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODELS = [
    BERT,
    ROBERTA,
    XLM_ROBERTA,
    SMOLLM,
    "google-bert/bert-base-multilingual-cased",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
]


@pytest.fixture(scope="module", params=MODELS)
def folder(request, hub_model):
    return hub_model(request.param, weights=False)


@pytest.fixture(scope="module")
def reference(folder):
    return auto_tokenizer(folder)


@pytest.fixture
def ours(tightfit, tmp_path, folder):
    return functools.partial(engine_ids, tightfit, tmp_path, folder)


def test_awkward_text(ours, reference):
    texts = awkward_texts(3000, seed=1)
    assert_same_ids(texts, ours(texts), reference(texts)["input_ids"])


@pytest.mark.release_only
@pytest.mark.parametrize(("keep", "side"), [("head", "right"), ("tail", "left")])
@pytest.mark.parametrize("max_length", [15, 64])
@pytest.mark.parametrize("columns", [1, 2])
def test_truncation(ours, reference, monkeypatch, columns, max_length, keep, side):
    texts = [awkward_texts(300, seed) for seed in range(columns)]
    monkeypatch.setattr(reference, "truncation_side", side)
    expected = reference(*texts, truncation=True, max_length=max_length)["input_ids"]
    assert_same_ids(list(zip(*texts, strict=True)), ours(*texts, max_length=max_length, keep=keep), expected)


def test_one_long_word(ours, reference):
    texts = ["".join(awkward_texts(200, seed=2)).replace(" ", ""), "ACGTTGCA" * 4000, "a" + "\u0301\u0323" * 2000]
    assert_same_ids(texts, ours(texts), reference(texts)["input_ids"])


@pytest.mark.release_only
@pytest.mark.parametrize("table", ["validation.csv", pytest.param("train_10k.csv", marks=pytest.mark.slow)])
def test_jigsaw(ours, reference, shared_data, table):
    with (shared_data / "jigsaw" / table).open(newline="", encoding="utf-8") as file:
        texts = [row["comment_text"] for row in csv.DictReader(file)]
    assert_same_ids(texts, ours(texts), reference(texts)["input_ids"])


@pytest.mark.slow
def test_every_code_point(ours, reference):
    texts = code_point_sweep(["a_b", "_", "1_!", "ª_", "_\u0301"], every=64)
    assert_same_ids(texts, ours(texts), reference(texts)["input_ids"])


@pytest.mark.parametrize(
    ("model", "config"),
    [
        (BERT, {"do_lower_case": False}),
        (BERT, {"do_lower_case": True, "strip_accents": False, "tokenize_chinese_chars": False}),
        (BERT, {"do_lower_case": False, "strip_accents": True, "tokenizer_class": "BertTokenizerFast"}),
        (BERT, {"do_lower_case": False, "tokenizer_class": "PreTrainedTokenizerFast"}),
        (BERT, {"cls_token": "[unused1]", "unk_token": "[MASK]", "additional_special_tokens": ["<new>", "<mask>"]}),
        (BERT, {"split_special_tokens": True, "image_token": "<new>"}),
        (BERT, {"added_tokens_decoder": {"40000": added("<new>"), "30522": added("WORLD", normalized=True)}}),
        (ROBERTA, {"add_prefix_space": True}),
        (ROBERTA, {"added_tokens_decoder": {"50264": added("<mask>", rstrip=True, special=True)}}),
        (ROBERTA, {"sep_token": {"__type": "AddedToken", **added("<new>", lstrip=True)}}),
        (XLM_ROBERTA, {"add_prefix_space": False, "eos_token": "<new>"}),
        (SMOLLM, {"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": True, "add_bos_token": True}),
        (SMOLLM, {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "<new>"}),
    ],
)
def test_the_class_rebuilds_the_pipeline_from_its_config(tightfit, hub_model, tmp_path, model, config):
    for name in ["config.json", "tokenizer.json"]:
        shutil.copyfile(hub_model(model, weights=False) / name, tmp_path / name)
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    texts = awkward_texts(500, seed=3, extra=["<new>", "world"])
    assert_same_ids(
        texts, engine_ids(tightfit, tmp_path, tmp_path, texts), auto_tokenizer(tmp_path)(texts)["input_ids"]
    )
