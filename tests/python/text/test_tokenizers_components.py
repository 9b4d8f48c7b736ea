"""Each component of tokenizer.json does what it does in the `tokenizers` library."""

import pytest
from tokenizers import AddedToken, Tokenizer, models, normalizers, processors, trainers

from awkward_text import awkward_texts, code_point_sweep
from tokenizer_components import BYTES, NORMALIZERS, PRE_TOKENIZERS, trained
from tokenizer_parity import assert_same_ids, engine_ids


def transparent(**components):
    """A tokenizer whose ids show every byte and the end of every word."""
    vocabulary = {token: index for index, token in enumerate(BYTES)}
    tokenizer = Tokenizer(models.BPE(vocabulary, [], byte_fallback=True, end_of_word_suffix="\0"))
    tokenizer.add_special_tokens(["<s>"])
    for name, component in components.items():
        setattr(tokenizer, name, component)
    return tokenizer


@pytest.fixture
def check(tightfit, tmp_path):
    def compare(tokenizer, *columns):
        columns = columns or [awkward_texts(600, seed=5)]
        tokenizer.save(str(tmp_path / "tokenizer.json"))
        saved = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
        rows = columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
        expected = [encoding.ids for encoding in saved.encode_batch(rows)]
        assert_same_ids(rows, engine_ids(tightfit, tmp_path, tmp_path, *columns), expected)

    return compare


@pytest.mark.parametrize("name", NORMALIZERS)
def test_normalizer(check, name):
    check(transparent(normalizer=NORMALIZERS[name]))


@pytest.mark.parametrize("name", PRE_TOKENIZERS)
def test_pre_tokenizer(check, name):
    check(transparent(pre_tokenizer=PRE_TOKENIZERS[name]))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["NFC", "NFKD", "Lowercase", "StripAccents", "Bert"])
def test_normalizer_on_every_code_point(check, name):
    texts = code_point_sweep(["_", "\U0001d16d_\U0001d167", "_\u0307"], every=64)
    check(transparent(normalizer=NORMALIZERS[name]), texts)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Bert", "Whitespace", "Digits", "ByteLevel"])
def test_pre_tokenizer_on_every_code_point(check, name):
    check(transparent(pre_tokenizer=PRE_TOKENIZERS[name]), code_point_sweep(["a_1", "!_"], every=64))


@pytest.mark.parametrize("flag", ["lstrip", "rstrip", "single_word", "normalized"])
def test_added_token_flag(check, flag):
    tokenizer = transparent(normalizer=normalizers.Lowercase(), pre_tokenizer=PRE_TOKENIZERS["Metaspace first"])
    contents = ["<mask>", "<mask", "Hello", "the", "he", "中文"]
    tokenizer.add_tokens([AddedToken(content, **{"normalized": False, flag: True}) for content in contents])
    check(tokenizer, awkward_texts(600, seed=6, extra=[*contents, "HELLO"]))


@pytest.mark.parametrize("affixes", [{}, {"continuing_subword_prefix": "##", "end_of_word_suffix": "</w>"}])
@pytest.mark.parametrize(
    "changes", [{}, {"fuse_unk": True}, {"unk_token": None}, {"byte_fallback": True}, {"ignore_merges": True}]
)
def test_bpe(check, affixes, changes):
    # Some bytes are left out, so that unknowns and byte tokens meet. "WORLD" is a token that no merge need make.
    trainer = trainers.BpeTrainer(vocab_size=900, special_tokens=["<unk>", "WORLD", *BYTES[:0xF0]], **affixes)
    check(trained(models.BPE(unk_token="<unk>"), trainer, **changes))


@pytest.mark.parametrize("changes", [{}, {"max_input_chars_per_word": 5}])
def test_wordpiece(check, changes):
    trainer = trainers.WordPieceTrainer(vocab_size=900, special_tokens=["[UNK]"], continuing_subword_prefix="@")
    check(trained(models.WordPiece(), trainer, **changes))


@pytest.mark.parametrize("byte_fallback", [False, True])
def test_unigram(check, byte_fallback):
    trainer = trainers.UnigramTrainer(vocab_size=900, special_tokens=["<unk>", *BYTES[:0xF0]], unk_token="<unk>")
    check(trained(models.Unigram(), trainer, byte_fallback=byte_fallback))


@pytest.mark.parametrize(
    "processor",
    [
        processors.ByteLevel(),
        processors.BertProcessing(("sep", 7), ("cls", 8)),
        processors.RobertaProcessing(("sep", 7), ("cls", 8)),
        processors.Sequence(
            [processors.ByteLevel(), processors.TemplateProcessing("$A end", "$B end $A:1", [("end", 9)])]
        ),
    ],
)
@pytest.mark.parametrize("columns", [1, 2])
def test_post_processor(check, processor, columns):
    check(transparent(post_processor=processor), *[awkward_texts(50, seed) for seed in range(columns)])
