"""A small tokenizer of each class and each format. A function of KINDS writes one into an empty folder."""

from functools import partial

from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer

from small_tokenizers import CORPUS, byte_level_tokenizer, llama_tokenizer, sentencepiece_model, write_sentencepiece
from tokenizer_parity import added, write_configs

UNIGRAM = {"model_type": "unigram", "normalization_rule_name": "nmt_nfkc", "remove_extra_whitespaces": True}
MASK_WITH_SPACE = {"4": added("<mask>", lstrip=True, special=True)}


def _saved(make, model_type, folder, **config):
    make().save(str(folder / "tokenizer.json"))
    write_configs(folder, model_type, **config)


def _merges(model_type, folder, **config):
    tokenizer = ByteLevelBPETokenizer()
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    tokenizer.train_from_iterator(CORPUS, vocab_size=500, special_tokens=specials, show_progress=False)
    tokenizer.save_model(str(folder))
    write_configs(folder, model_type, **config)


def _word_pieces(folder, model_type="bert", **config):
    tokenizer = BertWordPieceTokenizer(lowercase=False)
    tokenizer.train_from_iterator(CORPUS, vocab_size=900, limit_alphabet=200, show_progress=False)
    tokenizer.save_model(str(folder))
    write_configs(folder, model_type, **config)


def _fairseq(folder):
    (folder / "sentencepiece.bpe.model").write_bytes(sentencepiece_model(**UNIGRAM, byte_fallback=False))
    write_configs(folder, "xlm-roberta")


def _deberta(folder, **config):
    names = {"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"}
    ids = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3}
    (folder / "spm.model").write_bytes(sentencepiece_model(**UNIGRAM, **names, **ids))
    write_configs(folder, "deberta-v2", vocab_type="spm", **config)


def _sentencepiece(folder, **training):
    write_sentencepiece(folder, sentencepiece_model(**training))


def write_esm(folder):
    """Transformers has no offsets for this class, so it is not among the kinds."""
    (folder / "vocab.txt").write_text("\n".join(["<cls>", "<pad>", "<eos>", "<unk>", "<mask>", "the", *"abcdefgHlo"]))
    write_configs(folder, "esm", tokenizer_class="EsmTokenizer")


KINDS = {
    "BERT's vocab.txt": _word_pieces,
    "cased BERT's vocab.txt": partial(_word_pieces, do_lower_case=False),
    "MPNet's vocab.txt": partial(_word_pieces, model_type="mpnet"),
    "RoBERTa's merges.txt": partial(_merges, "roberta", added_tokens_decoder=MASK_WITH_SPACE),
    "RoBERTa with a prefix": partial(_merges, "roberta", add_prefix_space=True),
    "RoBERTa untrimmed": partial(_merges, "roberta", trim_offsets=False),
    "GPT-2's merges.txt": partial(_merges, "gpt2"),
    "GPT-2": partial(_saved, byte_level_tokenizer, "gpt2"),
    "Qwen": partial(_saved, byte_level_tokenizer, "qwen2"),
    "Llama": partial(_saved, llama_tokenizer, "llama", tokenizer_class="LlamaTokenizer"),
    "Mistral": partial(_saved, llama_tokenizer, "mistral"),
    "Gemma": partial(_saved, llama_tokenizer, "gemma2"),
    "XLM-R's model": _fairseq,
    "DeBERTa's model": _deberta,
    "uncased DeBERTa's model": partial(_deberta, do_lower_case=True, split_by_punct=True),
    "Llama's model": _sentencepiece,
    "OpenLLaMA's model": partial(_sentencepiece, remove_extra_whitespaces=True),
    "a Unigram model": partial(_sentencepiece, **UNIGRAM),
}
