"""`tokenizers` and AutoTokenizer load a tokenizer that was learnt here, and give our ids."""

import json
import random
import string
import subprocess

import pytest
from tokenizers import ByteLevelBPETokenizer, Tokenizer

from awkward_text import awkward_texts
from cli_support import read_json, write_table
from dna_text import sequences
from tokenizer_parity import assert_same_ids, auto_tokenizer, engine_ids

MIB = 1 << 20


@pytest.fixture
def learn(engine, tmp_path):
    """Leaves the folders `learnt` and `export`, and gives the probe's report."""

    def run(texts, size, **config):
        table = write_table(tmp_path / "table.csv", [{"id": i, "text": text} for i, text in enumerate(texts)])
        (tmp_path / "config.json").write_text(json.dumps({"model_type": "roberta"} | config))
        words = [engine.with_name("tightfit-tokenizer-probe"), table, tmp_path, str(size), tmp_path]
        return json.loads(subprocess.check_output(words))

    return run


@pytest.mark.parametrize(
    "config",
    [
        {"model_type": "bert", "tokenizer_class": "BertTokenizer"},
        {"model_type": "roberta", "pad_token_id": 2, "bos_token_id": 0, "eos_token_id": 1},
        {"model_type": "xlm-roberta", "pad_token_id": 1, "bos_token_id": 70, "eos_token_id": 999},
    ],
)
def test_three_readers_give_the_same_ids(learn, tightfit, tmp_path, config):
    learn([*awkward_texts(300, seed=0), *sequences(20, 100, 3000)], 1000, **config)
    texts = [*awkward_texts(200, seed=1, extra=["<mask>", " <mask>", "</s>", "<pad>"]), *sequences(20, 1, 1000, seed=1)]
    for folder in (tmp_path / "learnt", tmp_path / "export"):
        plain, auto = Tokenizer.from_file(str(folder / "tokenizer.json")), auto_tokenizer(folder)
        ours = engine_ids(tightfit, tmp_path, folder, texts)
        assert_same_ids(texts, ours, [encoding.ids for encoding in plain.encode_batch(texts)])
        assert_same_ids(texts, ours, auto(texts)["input_ids"])
        assert engine_ids(tightfit, tmp_path, folder, texts, texts) == auto(texts, texts)["input_ids"]

        written = read_json(folder / "config.json")
        assert sorted(auto.get_vocab().values()) == list(range(1000)) == list(range(written["vocab_size"]))
        for key in ("pad_token_id", "bos_token_id", "eos_token_id"):
            assert getattr(auto, key) == written[key] == config.get(key, written[key])
        assert auto.mask_token == "<mask>"
        assert plain.decode(plain.encode("Ünseen 語\x00 text").ids) == "Ünseen 語\x00 text"


def test_it_compresses_as_well_as_one_that_tokenizers_learns(learn, tmp_path):
    texts, unseen = sequences(200, 1000, 1000), sequences(100, 1000, 1000, seed=1)
    learn(texts, 800)
    peer = ByteLevelBPETokenizer()
    peer.train_from_iterator(texts, vocab_size=795, show_progress=False)
    ours = Tokenizer.from_file(str(tmp_path / "learnt/tokenizer.json"))
    counts = [sum(map(len, one.encode_batch(unseen, add_special_tokens=False))) for one in (ours, peer)]
    assert counts[0] == pytest.approx(counts[1], rel=0.005)


@pytest.mark.release_only
@pytest.mark.parametrize(
    ("letters", "length", "rows", "size", "most"),
    [
        ("ACGT", 100, 100, 500, 32 * MIB),
        ("ACGT", 1000, 6000, 5000, 200 * MIB),
        (string.ascii_letters + " " * 10, 20, 100_000, 50_000, 200 * MIB),
        pytest.param(string.ascii_letters, 1000, 40_000, 500_000, 300 * MIB, marks=pytest.mark.slow),
    ],
)
def test_its_memory_is_bounded(learn, letters, length, rows, size, most):
    draw = random.Random(0)
    report = learn(["".join(draw.choices(letters, k=length)) for _ in range(rows)], size)
    assert report["taken"] <= report["bound"] <= most
