"""`Tokenizer::locate` gives the offsets and the words of the `tokenizers` library."""

import csv
import itertools

import pytest
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

from awkward_text import awkward_texts, code_point_sweep
from tokenizer_components import BYTES, NORMALIZERS, PRE_TOKENIZERS, trained
from tokenizer_kinds import KINDS
from tokenizer_parity import assert_same_ids, auto_tokenizer, text_probe

TEXTS = awkward_texts(300, seed=17)
MOST_BYTES_PER_BYTE = 96  # as in docs/reference/tokenizers.md
PUBLISHED = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "answerdotai/ModernBERT-base",
]
MORE_NORMALIZERS = {
    "Replace nothing": normalizers.Replace(Regex(r"\A|(?<=l)(?=o)"), "<>"),
    "Remove": normalizers.Replace(Regex(r"\s"), ""),
    "Chain": normalizers.Sequence([NORMALIZERS[name] for name in ["NFKD", "Lowercase", "NFC", "Strip", "Sequence"]]),
}
TRIMMERS = {
    "ByteLevel": processors.ByteLevel(trim_offsets=True),
    "ByteLevel untrimmed": processors.ByteLevel(trim_offsets=False),
    "Roberta": processors.RobertaProcessing(("sep", 7), ("cls", 8), trim_offsets=True, add_prefix_space=False),
    "twice": processors.Sequence([processors.ByteLevel(), processors.RobertaProcessing(("sep", 7), ("cls", 8))]),
}


def our_tokens(text, located):
    """Each token's id, its range in code points, and whether it starts a word."""
    assert located["ids"] == located["plain_ids"]
    starts = itertools.accumulate((len(character.encode()) for character in text), initial=0)
    index_of = {byte: index for index, byte in enumerate(starts)}
    ranges = [(index_of[start], index_of[end]) for start, end in located["ranges"]]
    return list(zip(located["ids"], ranges, located["starts_word"], strict=True))


def their_tokens(encoding):
    starts_word = [word != before for before, word in itertools.pairwise([None, *encoding.word_ids])]
    return list(zip(encoding.ids, encoding.offsets, starts_word, strict=True))


def assert_same_tokens(engine, folder, texts, encodings):
    ours = map(our_tokens, texts, text_probe(engine, "locate", folder, texts=texts))
    assert_same_ids(texts, ours, map(their_tokens, encodings))


def assert_as_auto_tokenizer(engine, folder, texts, reference_folder=None):
    reference = auto_tokenizer(reference_folder or folder)
    assert_same_tokens(engine, folder, texts, reference(texts, add_special_tokens=False).encodings)


def bytewise(**components):
    """A tokenizer with a token for each byte."""
    tokenizer = Tokenizer(models.BPE({token: index for index, token in enumerate(BYTES)}, [], byte_fallback=True))
    tokenizer.add_special_tokens(["<s>"])
    for name, component in components.items():
        setattr(tokenizer, name, component)
    return tokenizer


@pytest.fixture
def check(engine, tmp_path):
    def compare(tokenizer, texts=TEXTS):
        tokenizer.save(str(tmp_path / "tokenizer.json"))
        saved = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
        assert_same_tokens(engine, tmp_path, texts, saved.encode_batch(texts, add_special_tokens=False))

    return compare


@pytest.mark.parametrize("name", NORMALIZERS | MORE_NORMALIZERS)
def test_normalizer(check, name):
    check(bytewise(normalizer=(NORMALIZERS | MORE_NORMALIZERS)[name]), TEXTS[:150])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["NFC", "NFKC", "Bert"])
def test_normalizer_on_every_code_point(check, name):
    check(bytewise(normalizer=NORMALIZERS[name]), code_point_sweep(["_\u0323\u0307a_"], every=4096))


@pytest.mark.parametrize("name", PRE_TOKENIZERS)
def test_pre_tokenizer(check, name):
    check(bytewise(pre_tokenizer=PRE_TOKENIZERS[name]), TEXTS[:50])


@pytest.mark.parametrize("processor", ["ByteLevel untrimmed", "ByteLevel"])
@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize("flags", [["lstrip"], ["rstrip"], ["lstrip", "rstrip"], ["single_word"]])
def test_added_token_flags(check, flags, normalized, processor):
    tokenizer = bytewise(normalizer=NORMALIZERS["Bert"], post_processor=TRIMMERS[processor])
    contents = ["<mask>", "Hello", " the", "中文"]
    tokenizer.add_tokens([AddedToken(one, normalized=normalized, **dict.fromkeys(flags, True)) for one in contents])
    check(tokenizer, awkward_texts(60, seed=18, extra=[*contents, "HELLO", "Hello  the"]))


@pytest.mark.parametrize(
    ("affixes", "changes"),
    [
        *(({}, changes) for changes in [{}, {"fuse_unk": True}, {"unk_token": None}, {"ignore_merges": True}]),
        ({}, {"byte_fallback": True, "fuse_unk": True}),
        ({"continuing_subword_prefix": "##", "end_of_word_suffix": "</w>"}, {}),
    ],
)
def test_bpe(check, affixes, changes):
    trainer = trainers.BpeTrainer(vocab_size=900, special_tokens=["<unk>", "WORLD", *BYTES[:0xF0]], **affixes)
    check(trained(models.BPE(unk_token="<unk>"), trainer, **changes))


@pytest.mark.parametrize("byte_fallback", [False, True])
def test_unigram_with_trimming(check, byte_fallback):
    trainer = trainers.UnigramTrainer(vocab_size=900, special_tokens=["<unk>", *BYTES[:0xF0]], unk_token="<unk>")
    tokenizer = trained(models.Unigram(), trainer, byte_fallback=byte_fallback)
    tokenizer.pre_tokenizer, tokenizer.post_processor = pre_tokenizers.Digits(), TRIMMERS["Roberta"]
    check(tokenizer)


@pytest.mark.parametrize("prefix", [False, True])
@pytest.mark.parametrize("name", TRIMMERS)
def test_trimming(check, name, prefix):
    # It lacks some bytes, and drops them.
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=prefix, use_regex=False)
    tokenizer.train_from_iterator([*TEXTS[:20], *["a   b  "] * 20], trainers.BpeTrainer(vocab_size=400))
    tokenizer.normalizer, tokenizer.post_processor = NORMALIZERS["NFKC"], TRIMMERS[name]
    check(tokenizer, [*TEXTS[:100], " ", "  ", " a", "a   b  ", "\u00a8"])


@pytest.mark.parametrize("kind", KINDS)
def test_each_class_and_format(engine, tmp_path, kind):
    KINDS[kind](tmp_path)
    reference = tmp_path
    if (tmp_path / "tokenizer.model").exists():
        # Transformers' own conversion gives other ids.
        reference = tmp_path / "export"
        text_probe(engine, "export", tmp_path, reference)
    # Metaspace's `first` mode gives other ids after a normalizer has removed the start of the text.
    texts = [f"a{text}" for text in TEXTS] if "Unigram" in kind else TEXTS
    assert_as_auto_tokenizer(engine, tmp_path, texts, reference)


@pytest.mark.parametrize(
    "name", [*PUBLISHED[:2], *(pytest.param(name, marks=pytest.mark.slow) for name in PUBLISHED[2:])]
)
def test_published_tokenizer(engine, hub_model, name):
    assert_as_auto_tokenizer(engine, hub_model(name, weights=False), awkward_texts(1000, seed=19))


@pytest.mark.release_only
@pytest.mark.parametrize(
    ("kind", "unit"),
    [("Qwen", " "), ("GPT-2", "中"), ("a Unigram model", "a "), ("DeBERTa's model", "\u0301\u0323")],
)
def test_a_huge_row_is_not_quadratic_and_its_memory_is_bounded(engine, tmp_path, kind, unit):
    KINDS[kind](tmp_path)
    # Lists have just doubled at this size.
    text = unit * ((2**20 + 5000) // len(unit.encode()))
    [taken] = text_probe(engine, "memory", tmp_path, texts=[text])
    assert taken < MOST_BYTES_PER_BYTE * len(text.encode())


@pytest.mark.slow
@pytest.mark.parametrize("name", PUBLISHED)
def test_jigsaw(engine, hub_model, shared_data, name):
    with (shared_data / "jigsaw/validation.csv").open(newline="", encoding="utf-8") as file:
        texts = [row["comment_text"] for row in csv.DictReader(file)]
    assert_as_auto_tokenizer(engine, hub_model(name, weights=False), texts)
