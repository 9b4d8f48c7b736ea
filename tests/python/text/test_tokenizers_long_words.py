"""BPE on rows that are one long word gives the ids of `tokenizers`, whatever the order of the merges."""

import random
import resource

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

from dna_text import sequences
from tokenizer_parity import assert_same_ids, engine_ids

RUNS = [letter * length for letter in "AN" for length in (*range(1, 20), 127, 128, 129, 1000)]


def random_bpe(seed, order):
    """Its merges may spell one token in several ways."""
    draw = random.Random(seed)
    tokens, merges = list("ACGTNa"), [("A", "A"), ("N", "N")]
    tokens += ["AA", "NN"]
    while len(merges) < 400:
        left, right = (tokens[int(len(tokens) * draw.random() ** 3)] for _ in range(2))
        if len(left + right) <= 8 and (order == "repeated" or (left, right) not in merges):
            merges.append((left, right))
            tokens += [] if left + right in tokens else [left + right]
    if order == "reversed":
        merges.reverse()
    elif order != "learnt":
        draw.shuffle(merges)
    tokenizer = Tokenizer(models.BPE({token: i for i, token in enumerate([*tokens, "c", "g", "t"])}, merges))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    return tokenizer


@pytest.mark.parametrize("order", ["learnt", "reversed", "shuffled", "repeated"])
@pytest.mark.parametrize("seed", range(4))
def test_merges_in_any_order(tightfit, tmp_path, seed, order):
    tokenizer = random_bpe(seed, order)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    texts = [*RUNS, *sequences(200, 1, 70, seed), *sequences(40, 900, 1100, seed), *sequences(1, 40_000, 40_000, seed)]
    expected = [encoding.ids for encoding in tokenizer.encode_batch(texts)]
    assert_same_ids(texts, engine_ids(tightfit, tmp_path, tmp_path, texts), expected)


def test_a_published_dna_tokenizer(tightfit, tmp_path, shared_data):
    from transformers import RobertaTokenizer

    folder = shared_data / "florabert-tokenizer"
    texts = [*RUNS, *sequences(300, 1000, 1000)]
    expected = RobertaTokenizer.from_pretrained(folder)(texts)["input_ids"]
    assert_same_ids(texts, engine_ids(tightfit, tmp_path, folder, texts), expected)


@pytest.mark.release_only
def test_one_long_word_takes_little_longer_than_its_parts(tightfit, tmp_path):
    random_bpe(0, "learnt").save(str(tmp_path / "tokenizer.json"))

    def seconds(texts):
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        engine_ids(tightfit, tmp_path, tmp_path, texts)
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before

    parts = sequences(1000, 1000, 1000)
    # Quadratic time would make it a thousand times.
    assert seconds(["".join(parts)]) < 30 * seconds(parts)
