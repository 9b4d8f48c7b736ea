"""A SentencePiece model with no tokenizer.json: text as in `sentencepiece`, special tokens as in Transformers."""

import json
import random
import shutil

import pytest
from huggingface_hub import hf_hub_download
from sentencepiece import SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from awkward_text import awkward_texts
from cli_support import flags
from small_tokenizers import llama_tokenizer, sentencepiece_model, with_tied_spaces, write_sentencepiece
from tiny_models import make_tiny_model
from tokenizer_parity import added, assert_same_ids, auto_tokenizer, engine_ids, write_configs

XLM_ROBERTA = "FacebookAI/xlm-roberta-base"
FAIRSEQ_FILE = "sentencepiece.bpe.model"
PLANNED_BYTES_PER_BYTE = 16  # as in src/learner/host_bounds.cpp
TRAININGS = {
    "Llama": {},
    "OpenLLaMA": {"remove_extra_whitespaces": True},
    "no prefix": {"add_dummy_prefix": False},
    "no prefix, squeezed": {"add_dummy_prefix": False, "remove_extra_whitespaces": True},
    "no bytes": {"byte_fallback": False},
    "symbols with spaces": {"user_defined_symbols": "▁▁,▁▁▁▁▁,▁WOR"},
    "defaults": {"normalization_rule_name": "nmt_nfkc", "remove_extra_whitespaces": True, "model_type": "unigram"},
}


def spaced_texts(count):
    draw = random.Random(9)
    parts = ["the", "Hello", "WORLD", "中", "1", "\n", "\t", "▁", "\x01", "Ａ", " ", " ", "  ", " " * 7, " " * 33]
    return ["".join(draw.choices(parts, k=draw.randrange(8))) for _ in range(count)]


def plain_texts(count):
    """SentencePiece never finds a special token in a text."""
    return [text.replace("<", "(") for text in awkward_texts(count, seed=10)]


@pytest.fixture
def ours(tightfit, tmp_path):
    return lambda folder, *columns, **options: engine_ids(tightfit, tmp_path, folder, *columns, **options)


def assert_as_sentencepiece(ours, folder, model, texts):
    expected = SentencePieceProcessor(model_proto=model).encode(texts, add_bos=True, num_threads=1)
    assert_same_ids(texts, ours(write_sentencepiece(folder, model), texts), expected)


@pytest.mark.parametrize("name", TRAININGS)
def test_runs_of_spaces_and_leading_spaces_match_sentencepiece(ours, tmp_path, name):
    assert_as_sentencepiece(ours, tmp_path, sentencepiece_model(**TRAININGS[name]), spaced_texts(1500))


@pytest.mark.parametrize("name", [name for name in TRAININGS if name != "defaults"])
def test_awkward_text_matches_sentencepiece(ours, tmp_path, name):
    assert_as_sentencepiece(ours, tmp_path, sentencepiece_model(**TRAININGS[name]), plain_texts(1000))


def test_of_merges_that_tie_the_leftmost_goes_first(ours, tmp_path):
    texts = spaced_texts(500) + [" " * count + "the" for count in range(70)]
    assert_as_sentencepiece(ours, tmp_path, with_tied_spaces(sentencepiece_model()), texts)


@pytest.mark.parametrize("name", ["Llama", "OpenLLaMA"])
def test_a_huge_row_is_not_quadratic(ours, tmp_path, name):
    text = "the Hello " * 20_000 + " " * 200_000 + "a" + "▁" * 200_000 + "b"
    assert_as_sentencepiece(ours, tmp_path, sentencepiece_model(**TRAININGS[name]), [text])


CONFIGS = [
    {},
    {"legacy": True},
    {"add_prefix_space": False},
    {"add_bos_token": False, "add_eos_token": True, "eos_token": "<new>"},
    {"split_special_tokens": True},
    {"pad_token": None, "eos_token": {"__type": "AddedToken", **added("</s>", normalized=True)}},
    {"added_tokens_decoder": {"900": added("<new>", lstrip=True), "2": added("</s>", rstrip=True, special=True)}},
    {"legacy": True, "added_tokens_decoder": {"900": added("<new>", rstrip=True, normalized=True)}},
]


def with_tokens(count, seed):
    return awkward_texts(count, seed, extra=["<new>", " <new> ", "[INST]", "<user>"])


@pytest.mark.parametrize("config", CONFIGS)
def test_special_tokens_pairs_and_truncation_are_as_in_transformers(ours, tmp_path, config):
    model = sentencepiece_model(control_symbols="[INST]", user_defined_symbols="<user>")
    reference = auto_tokenizer(write_sentencepiece(tmp_path, model, **config))
    # Transformers' conversion loses a row's leading space.
    first, second = ([text.lstrip(" ▁") for text in with_tokens(400, seed)] for seed in (11, 12))
    assert_same_ids(first, ours(tmp_path, first), reference(first)["input_ids"])
    expected = reference(first, second, truncation=True, max_length=40)["input_ids"]
    assert_same_ids(list(zip(first, second, strict=True)), ours(tmp_path, first, second, max_length=40), expected)


def test_mistrals_model_is_read_like_llamas(ours, tmp_path):
    texts = spaced_texts(50)
    mistral = write_sentencepiece(tmp_path / "mistral", model_type="mistral")
    assert ours(mistral, texts) == ours(write_sentencepiece(tmp_path / "llama"), texts)


def test_tokenizer_json_wins_when_both_files_exist(ours, tmp_path):
    texts = [" the  Hello"]
    alone = ours(write_sentencepiece(tmp_path), texts)
    llama_tokenizer().save(str(tmp_path / "tokenizer.json"))
    assert alone != ours(tmp_path, texts) == auto_tokenizer(tmp_path)(texts)["input_ids"]


@pytest.fixture(scope="module")
def roomy_model(tmp_path_factory):
    return make_tiny_model(tmp_path_factory.mktemp("roomy"), "bert", vocab_size=901)


def test_an_added_token_past_the_table_is_caught_before_training(cli, roomy_model):
    tokenizer = write_sentencepiece(cli.folder / "tokenizer", sep_token="<fits>", pad_token="<new>")
    table = cli.write("new.csv", [{"text": "the", "liked": 0}, {"text": "the <new>", "liked": 1}])
    message = cli.refusal(model=roomy_model, tokenizer=tokenizer, train=table, valid_fraction=0)
    assert "line 3" in message
    assert "id 901" in message


@pytest.mark.parametrize(
    ("name", "config", "model_type"),
    [*((name, {}, "llama") for name in TRAININGS), *(("OpenLLaMA", config, "mistral") for config in CONFIGS[1:])],
)
def test_the_export_gives_our_ids_in_transformers(cli, ours, roomy_model, name, config, model_type):
    source = write_sentencepiece(cli.folder / "tokenizer", sentencepiece_model(**TRAININGS[name]), **config)
    cli.train(model=roomy_model, tokenizer=source, max_steps=1)
    export = cli.out / "model"
    (export / "config.json").write_text(json.dumps({"model_type": model_type}))
    texts = spaced_texts(300) + with_tokens(300, seed=13)
    expected = ours(source, texts)
    assert_same_ids(texts, auto_tokenizer(export)(texts)["input_ids"], expected)
    assert_same_ids(texts, ours(export, texts), expected)
    assert (export / "tokenizer.model").read_bytes() == (source / "tokenizer.model").read_bytes()


@pytest.fixture
def xlm_roberta_model(tmp_path):
    folder = tmp_path / "xlm-roberta"
    folder.mkdir()
    return shutil.copyfile(hf_hub_download(XLM_ROBERTA, FAIRSEQ_FILE), folder / FAIRSEQ_FILE)


def test_xlm_roberta_has_the_ids_of_its_tokenizer_json(ours, hub_model, xlm_roberta_model):
    folder = xlm_roberta_model.parent
    first, second = awkward_texts(2000, seed=14), awkward_texts(2000, seed=15)
    expected = ours(hub_model(XLM_ROBERTA, weights=False), first, second)
    assert_same_ids(first, ours(folder, first, second), expected)
    assert_same_ids(first, ours(write_configs(folder, "xlm-roberta"), first, second), expected)


@pytest.mark.release_only
@pytest.mark.parametrize("merges", [False, True])
def test_a_large_model_loads_within_its_bound(cli, xlm_roberta_model, merges):
    def peak(folder):
        words = flags(tokenizer=folder, data=cli.table, text="text", out=cli.folder / "ids.jsonl", json=True)
        return json.loads(cli.tightfit("tokenize", *words).stdout)["peak_host_bytes"]

    folder, model = xlm_roberta_model.parent, xlm_roberta_model.read_bytes()
    if merges:
        as_bpe = ModelProto(trainer_spec={"model_type": "BPE"}).SerializeToString()
        folder = write_sentencepiece(cli.folder / "bpe", model + as_bpe)
    assert peak(folder) - peak(cli.model) < PLANNED_BYTES_PER_BYTE * len(model)


def test_fairseqs_ids_are_shifted_and_survive_an_export(cli, ours, roomy_model):
    model = sentencepiece_model(**TRAININGS["defaults"], byte_fallback=False, user_defined_symbols="<user>")
    source = cli.folder / "tokenizer"
    source.mkdir()
    (write_configs(source, "xlm-roberta") / FAIRSEQ_FILE).write_bytes(model)
    pieces = SentencePieceProcessor(model_proto=model).encode("the Hello")
    assert ours(source, ["the Hello"]) == [[0, *(piece + 1 for piece in pieces), 2]]

    cli.train(model=roomy_model, tokenizer=source, max_steps=1)
    texts = with_tokens(500, seed=16)
    expected = ours(source, texts)
    assert_same_ids(texts, auto_tokenizer(cli.out / "model")(texts)["input_ids"], expected)
    assert_same_ids(texts, ours(cli.out / "model", texts), expected)
