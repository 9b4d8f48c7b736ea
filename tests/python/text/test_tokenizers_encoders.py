"""The tokenizers of DeBERTa, ModernBERT, CamemBERT, MPNet and ESM against Transformers, and --kmer."""

import itertools

import pytest
import transformers

from awkward_text import awkward_texts
from cli_support import column, losses_of, read_lines
from dna_text import sequences
from small_tokenizers import sentencepiece_model
from tiny_models import make_tiny_model
from tokenizer_parity import assert_same_ids, auto_tokenizer, engine_ids, write_configs

SPECIAL = ["[CLS]", "[SEP]", "[MASK]", "[UNK]", "<mask>", "<s>", "<s>NOTUSED", "<cls>"]


def check(tightfit, tmp_path, folder, texts, pairs=True):
    oracle = auto_tokenizer(folder)
    assert_same_ids(texts, engine_ids(tightfit, tmp_path, folder, texts), oracle(texts)["input_ids"])
    if pairs:
        first, second = ([text for text in part if text.strip()][:40] for part in (texts, texts[::-1]))
        assert_same_ids(
            first, engine_ids(tightfit, tmp_path, folder, first, second), oracle(first, second)["input_ids"]
        )


def kmers(size):
    return list(map("".join, itertools.product("ACGT", repeat=size)))


def cased_tokenizer(folder, words):
    vocab = {token: number for number, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    transformers.BertTokenizer(vocab=vocab, do_lower_case=False).save_pretrained(folder)
    return folder / "tokenizer.json"


@pytest.mark.parametrize(
    "name",
    ["answerdotai/ModernBERT-base", "distilbert/distilbert-base-uncased", "sentence-transformers/all-mpnet-base-v2"],
)
def test_a_hub_tokenizer_matches(tightfit, hub_model, tmp_path, name):
    check(tightfit, tmp_path, hub_model(name, weights=False), awkward_texts(1500, 0, SPECIAL))


@pytest.mark.parametrize("family", ["camembert", "deberta-v2", "esm", "mpnet"])
def test_a_saved_tokenizer_matches(tightfit, tmp_path, family):
    check(tightfit, tmp_path, make_tiny_model(tmp_path / "model", family), awkward_texts(1500, 1, SPECIAL))


@pytest.mark.parametrize("config", [{}, {"do_lower_case": True, "split_by_punct": True}])
def test_debertas_spm_model_matches(tightfit, tmp_path, config):
    names = {"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"}
    ids = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3}
    folder = tmp_path / "model"
    folder.mkdir()
    model = sentencepiece_model(model_type="unigram", normalization_rule_name="nmt_nfkc", **names, **ids)
    (folder / "spm.model").write_bytes(model)
    check(
        tightfit,
        tmp_path,
        write_configs(folder, "deberta-v2", vocab_type="spm", **config),
        awkward_texts(1500, 2, SPECIAL),
    )


def test_the_nucleotide_transformers_k_mers_match(tightfit, tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    (folder / "vocab.txt").write_text("\n".join(["<unk>", "<pad>", "<mask>", "<cls>", *kmers(6), *"ATCGN"]))
    write_configs(folder, "esm", tokenizer_class="EsmTokenizer", eos_token=None)
    check(tightfit, tmp_path, folder, [*sequences(300, 1, 200), "ACGTAC<mask>GT", "ACG TACGTAC"], pairs=False)
    cased_tokenizer(tmp_path / "other", [*kmers(6), *"ATCGN"]).rename(folder / "tokenizer.json")
    check(tightfit, tmp_path, folder, sequences(5, 2, 200), pairs=False)


def test_the_class_that_a_modernbert_names_is_overruled(tightfit, tmp_path):
    folder = cased_tokenizer(tmp_path / "model", ["Film", "film"]).parent
    write_configs(folder, "modernbert", tokenizer_class="BertTokenizerFast")
    check(tightfit, tmp_path, folder, ["Film film"], pairs=False)


def test_kmer_is_the_same_as_text_that_is_cut_beforehand_and_the_model_remembers_it(cli):
    model = make_tiny_model(cli.folder / "model", "bert")
    cased_tokenizer(model, kmers(3))
    raw = [{"text": bases.upper(), "liked": len(bases) % 2} for bases in [*sequences(30, 3, 50), "ACGT" * 900]]
    cut = [row | {"text": " ".join(row["text"][i : i + 3] for i in range(len(row["text"]) - 2))} for row in raw]
    raw, cut = cli.write("raw.csv", raw), cli.write("cut.csv", cut)
    cli.train(model=model, train=cut, truncate="tail")
    losses, predictions = losses_of(cli.out), column(cli.predict(data=cut), "liked")

    cli.train(model=model, train=raw, truncate="tail", kmer=3, overwrite=True)
    assert losses_of(cli.out) == losses
    for table in (raw, cut):
        assert column(cli.predict(data=table), "liked") == predictions
    assert "--kmer 3" in (cli.out / "model/README.md").read_text()
    ids = cli.folder / "ids.jsonl"
    cli.tightfit("tokenize", "--model", cli.out, "--data", raw, "--text", "text", "--max-length", 0, "--out", ids)
    assert len(read_lines(ids)[-1]["input_ids"]) == 3600

    cli.tightfit("pretrain", "--model", cli.out, "--train", raw, "--text", "text", "--out", cli.folder / "further")
    assert '"tightfit_kmer": 3' in (cli.folder / "further/model/config.json").read_text()
