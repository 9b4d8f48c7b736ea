"""A tokenizer that is only vocab.json and merges.txt, or vocab.txt, gives AutoTokenizer's ids."""

import json
import shutil

import pytest
import torch
import transformers
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer

from awkward_text import awkward_texts
from cli_support import column, read_json, read_table
from dna_text import sequences
from tokenizer_parity import added, assert_same_ids, auto_tokenizer, engine_ids

ROBERTA = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
TEXTS = awkward_texts(300, seed=5, extra=["<new>", "<NEW>", "<mask>", "[MASK]", "</s>", "<|endoftext|>"])


def write_bpe(folder, specials, texts=TEXTS):
    folder.mkdir(exist_ok=True)
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(texts, vocab_size=400, special_tokens=specials, show_progress=False)
    tokenizer.save_model(str(folder))
    return folder


def write_word_pieces(folder):
    folder.mkdir(exist_ok=True)
    tokenizer = BertWordPieceTokenizer(lowercase=False)
    tokenizer.train_from_iterator(TEXTS, vocab_size=900, limit_alphabet=200, show_progress=False)
    tokenizer.save_model(str(folder))
    return folder


def write_json(folder, **files):
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))


@pytest.fixture
def check(tightfit, tmp_path):
    """Compares single texts and pairs with a reference, by default AutoTokenizer."""

    def compare(folder, reference=None):
        reference = reference or auto_tokenizer(folder)
        for columns in ([TEXTS], [TEXTS, TEXTS[::-1]]):
            assert_same_ids(TEXTS, engine_ids(tightfit, tmp_path, folder, *columns), reference(*columns)["input_ids"])

    return compare


@pytest.mark.parametrize(
    ("model_type", "specials", "files"),
    [
        ("roberta", ROBERTA, {}),
        ("roberta", ["<s>", "</s>"], {"tokenizer_config": {"add_prefix_space": True}}),
        ("roberta", ROBERTA, {"special_tokens_map": {"mask_token": added("<mask>", lstrip=True)}}),
        ("bert", ROBERTA, {"tokenizer_config": {"tokenizer_class": "RobertaTokenizerFast"}}),
        ("gpt2", ["<|endoftext|>"], {}),
        ("gpt2", ["<|endoftext|>"], {"tokenizer_config": {"add_bos_token": True}, "added_tokens": {"<new>": 400}}),
        ("llama", ROBERTA, {"tokenizer_config": {"tokenizer_class": "GPT2Tokenizer", "eos_token": "</s>"}}),
        ("qwen2", [], {"tokenizer_config": {"added_tokens_decoder": {"400": added("<new>", special=True)}}}),
        ("qwen2", ["<|endoftext|>"], {"tokenizer_config": {"tokenizer_class": "GPT2Tokenizer"}}),
        ("qwen3", [], {"tokenizer_config": {"add_eos_token": True}}),
    ],
)
def test_vocabulary_and_merges(check, tmp_path, model_type, specials, files):
    folder = write_bpe(tmp_path / "tokenizer", specials)
    write_json(folder, config={"model_type": model_type}, **files)
    check(folder)


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"tokenizer_config": {"do_lower_case": False, "tokenizer_class": "DistilBertTokenizer"}},
        {"added_tokens": {"<new>": 900}},
        {"added_tokens": {"<new>": 900}, "special_tokens_map": {"mask_token": "<new>"}},
    ],
)
def test_word_pieces(check, tmp_path, files):
    folder = write_word_pieces(tmp_path / "tokenizer")
    write_json(folder, config={"model_type": "bert"}, **files)
    check(folder)


def test_repeated_and_blank_lines_and_windows_line_ends(check, tmp_path):
    words = write_word_pieces(tmp_path / "words")
    lines = (words / "vocab.txt").read_text().split("\n")
    (words / "vocab.txt").write_bytes(" \r\n".join([*lines[:50], "", "\u2028", *lines[30:]]).encode())
    write_json(words, config={"model_type": "bert"}, added_tokens={"<new>": 2000})
    check(words)
    bpe = write_bpe(tmp_path / "bpe", ROBERTA)
    (bpe / "merges.txt").write_bytes(b"\r\n".join((bpe / "merges.txt").read_bytes().splitlines()[1:]))
    write_json(bpe, config={"model_type": "roberta"})
    check(bpe)


@pytest.mark.parametrize(
    ("name", "specials"), [("RobertaTokenizer", ROBERTA), ("GPT2Tokenizer", ["<|endoftext|>"]), ("BertTokenizer", None)]
)
def test_without_a_config_the_special_tokens_show_the_class(check, tmp_path, name, specials):
    folder = write_bpe(tmp_path / "tokenizer", specials) if specials else write_word_pieces(tmp_path / "tokenizer")
    check(folder, getattr(transformers, name).from_pretrained(folder))


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("FacebookAI/roberta-base", ["vocab.json", "merges.txt"]),
        ("sentence-transformers/all-MiniLM-L6-v2", ["vocab.txt"]),
    ],
)
def test_published_vocabularies(check, hub_model, tmp_path, name, files):
    folder = tmp_path / "tokenizer"
    folder.mkdir()
    for file in ["config.json", *files]:
        shutil.copyfile(hub_model(name, weights=False) / file, folder / file)
    check(folder)


@pytest.mark.parametrize("family", ["bert", "llama"])
@pytest.mark.parametrize("name", ["RobertaTokenizer", "BertTokenizer"])
def test_the_export_of_a_bare_tokenizer_gives_the_same_ids(cli, check, tmp_path, family, name):
    folder = tmp_path / "tokenizer"
    write_bpe(folder, ROBERTA) if name == "RobertaTokenizer" else write_word_pieces(folder)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.AutoConfig.for_model(family, vocab_size=1000, **sizes).save_pretrained(tmp_path / "shape")
    cli.train(model=tmp_path / "shape", random_init=True, tokenizer=folder, max_steps=1)
    original = getattr(transformers, name).from_pretrained(folder)
    assert auto_tokenizer(cli.out / "model")(TEXTS)["input_ids"] == original(TEXTS)["input_ids"]
    check(cli.out / "model", original)


@pytest.mark.parametrize(
    ("specials", "pad_id", "pickled"),
    [
        (ROBERTA, 1, False),
        (ROBERTA, 1, True),
        (["<pad>", "<s>", "</s>", "<unk>", "<mask>"], 0, False),
        (["<s>", "</s>", "<pad>", "<unk>", "<mask>"], 2, False),
        (["<s>", "</s>", "<pad>", "<unk>", "<mask>"], 1, True),
    ],
)
def test_a_masked_lm_checkpoint_trains_and_transformers_reproduces_its_export(cli, tmp_path, specials, pad_id, pickled):
    texts = sequences(24, 200, 2000)
    folder = write_bpe(tmp_path / "checkpoint", specials, texts)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 24}
    config = transformers.RobertaConfig(
        vocab_size=400, max_position_embeddings=258, pad_token_id=pad_id, initializer_range=0.3, **sizes
    )
    torch.manual_seed(0)
    checkpoint = transformers.RobertaForMaskedLM(config)
    checkpoint.save_pretrained(folder)
    if pickled:
        (folder / "model.safetensors").unlink()
        torch.save(checkpoint.state_dict(), folder / "pytorch_model.bin")
    table = cli.write("dna.csv", [{"text": text, "y": text.count("A") / 100} for text in texts])
    cli.train(model=folder, train=table, valid=table, label="y", lr=1e-4)

    limit = 257 - pad_id
    assert read_json(cli.out / "config.json")["max_length"] == limit
    batch = auto_tokenizer(cli.out / "model")(
        texts, truncation=True, max_length=limit, padding=True, return_tensors="pt"
    )
    assert batch["input_ids"].shape[1] == limit
    if pad_id != specials.index("<pad>"):
        # Transformers would count positions on through the padding, and past the table.
        batch["input_ids"][batch["attention_mask"] == 0] = pad_id
    model = transformers.AutoModelForSequenceClassification.from_pretrained(cli.out / "model").eval()
    with torch.no_grad():
        expected = model(**batch).logits[:, 0].tolist()
    assert column(read_table(cli.out / "valid_predictions.csv"), "y") == pytest.approx(expected, abs=1e-4)
    trained, original = (one.roberta.embeddings.word_embeddings.weight for one in (model, checkpoint))
    assert 0 < (trained - original).abs().max() < 1e-3
