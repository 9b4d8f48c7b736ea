"""The tokenizer.json of each family of decoders gives AutoTokenizer's ids."""

import pytest

from awkward_text import awkward_texts
from small_tokenizers import QWEN_SPECIALS, byte_level_tokenizer, llama_tokenizer
from tokenizer_parity import added, assert_same_ids, auto_tokenizer, engine_ids, write_configs

EXTRA = ["<new>", " <new> ", *QWEN_SPECIALS]


@pytest.fixture
def ids(tightfit, tmp_path):
    """Gives our ids for a tokenizer, once they equal AutoTokenizer's."""

    def compare(tokenizer, model_type, config, *columns):
        tokenizer.save(str(tmp_path / "tokenizer.json"))
        reference = auto_tokenizer(write_configs(tmp_path, model_type, **config))
        columns = columns or [awkward_texts(400, seed=8, extra=EXTRA)]
        ours = engine_ids(tightfit, tmp_path, tmp_path, *columns)
        assert_same_ids(list(zip(*columns, strict=True)), ours, reference(*columns)["input_ids"])
        return ours

    return compare


@pytest.mark.parametrize("model_type", ["llama", "mistral"])
@pytest.mark.parametrize(
    "config",
    [
        {},
        {"legacy": True},
        {"legacy": None, "add_prefix_space": None},
        {"add_prefix_space": False},
        {"add_bos_token": False, "add_eos_token": True},
        {"tokenizer_class": None},
        {"pad_token": "<new>", "split_special_tokens": True},
    ],
)
def test_llama_and_mistral(ids, model_type, config):
    ids(llama_tokenizer(), model_type, {"tokenizer_class": "LlamaTokenizerFast", **config})


@pytest.mark.parametrize(
    ("model_type", "config"),
    [
        ("gemma2", {}),
        (
            "gemma3",
            {
                "tokenizer_class": "GemmaTokenizer",
                "add_bos_token": True,
                "extra_special_tokens": {"boi_token": "<new>"},
            },
        ),
        ("gemma3_text", {"tokenizer_class": "GemmaTokenizerFast", "bos_token": "<s>", "eos_token": "</s>"}),
        ("phi3", {"tokenizer_class": "LlamaTokenizer", "added_tokens_decoder": {"900": added("<new>", rstrip=True)}}),
    ],
)
def test_gemma_builds_its_own_pipeline_and_phi_takes_the_files(ids, model_type, config):
    ids(llama_tokenizer(), model_type, config)


def test_each_text_of_a_pair_starts_with_bos(ids):
    rows = ids(llama_tokenizer(), "llama", {"tokenizer_class": "LlamaTokenizer"}, ["the", ""], ["Hello", "the"])
    assert [row.count(1) for row in rows] == [2, 2]


@pytest.mark.parametrize(("legacy", "after"), [(True, "▁the"), (False, "the")])
def test_a_space_follows_a_special_token_only_in_legacy_mode(ids, legacy, after):
    tokenizer = llama_tokenizer()
    [row] = ids(tokenizer, "llama", {"tokenizer_class": "LlamaTokenizer", "legacy": legacy}, ["</s>the"])
    assert "".join(map(tokenizer.id_to_token, row)) == "<s></s>" + after


@pytest.mark.parametrize(("model_type", "legacy"), [("llama", True), ("llama", False), ("mistral", False)])
@pytest.mark.parametrize("flag", ["lstrip", "rstrip", "normalized"])
def test_added_token_flags_under_llama(ids, model_type, legacy, flag):
    tokens = {"2": added("</s>", special=True, **{flag: True}), "900": added("<new>", **{flag: True})}
    config = {"tokenizer_class": "LlamaTokenizer", "legacy": legacy, "added_tokens_decoder": tokens}
    ids(llama_tokenizer(), model_type, config)


@pytest.mark.parametrize(("byte_fallback", "middle"), [(True, ["<0x0A>", "<0x0A>"]), (False, ["<unk>"])])
def test_byte_fallback_is_obeyed(ids, byte_fallback, middle):
    tokenizer = llama_tokenizer(byte_fallback=byte_fallback)
    [row] = ids(tokenizer, "llama", {}, ["a\n\nb"])
    assert [tokenizer.id_to_token(number) for number in row[-1 - len(middle) : -1]] == middle


@pytest.mark.parametrize(
    ("model_type", "config"),
    [
        ("qwen2", {}),
        ("qwen2", {"tokenizer_class": "LlamaTokenizerFast"}),
        ("qwen2", {"tokenizer_class": "PreTrainedTokenizerFast"}),
        ("qwen3", {}),
        ("qwen3", {"tokenizer_class": "PreTrainedTokenizerFast"}),
        ("qwen3", {"add_prefix_space": True, "bos_token": "<new>", "unk_token": None}),
        ("qwen3", {"eos_token": "<new>", "added_tokens_decoder": {"903": added("<new>", lstrip=True, rstrip=True)}}),
        ("qwen3", {"added_tokens_decoder": {"903": added("<new>", lstrip=True, rstrip=True)}}),
        ("llama", {"tokenizer_class": "Qwen2Tokenizer"}),
        ("llama", {"tokenizer_class": "PreTrainedTokenizerFast"}),
        ("gpt2", {}),
        ("phi3", {"tokenizer_class": "GPT2Tokenizer"}),
    ],
)
def test_the_class_of_a_byte_level_tokenizer(ids, model_type, config):
    ids(byte_level_tokenizer(), model_type, config)


def test_a_byte_level_tokenizer_that_claims_to_be_llamas_keeps_its_spaces(tightfit, tmp_path):
    tokenizer = byte_level_tokenizer()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    write_configs(tmp_path, "llama", tokenizer_class="LlamaTokenizerFast")
    assert tokenizer.decode(engine_ids(tightfit, tmp_path, tmp_path, ["a b\nc"])[0]) == "a b\nc"
