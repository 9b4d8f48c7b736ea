"""The components of tokenizer.json in the `tokenizers` library, and small models to put them around."""

import json

from tokenizers import Regex, Tokenizer, normalizers, pre_tokenizers

from awkward_text import awkward_texts

BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
BEHAVIOURS = ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
LLAMA_3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
NORMALIZERS = {
    "NFC": normalizers.NFC(),
    "NFD": normalizers.NFD(),
    "NFKC": normalizers.NFKC(),
    "NFKD": normalizers.NFKD(),
    "Lowercase": normalizers.Lowercase(),
    "StripAccents": normalizers.StripAccents(),
    "Bert": normalizers.BertNormalizer(),
    "Bert cased": normalizers.BertNormalizer(lowercase=False),
    "Strip": normalizers.Strip(),
    "Strip right": normalizers.Strip(left=False),
    "Replace": normalizers.Replace(Regex(r"\s{2,}|[.]"), "-"),
    "Sequence": normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]),
}
PRE_TOKENIZERS = {
    "Bert": pre_tokenizers.BertPreTokenizer(),
    "Whitespace": pre_tokenizers.Whitespace(),
    "WhitespaceSplit": pre_tokenizers.WhitespaceSplit(),
    "Digits": pre_tokenizers.Digits(),
    "Digits apart": pre_tokenizers.Digits(individual_digits=True),
    "ByteLevel": pre_tokenizers.ByteLevel(),
    "ByteLevel whole": pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
    "Llama 3": pre_tokenizers.Split(Regex(LLAMA_3_WORDS), "isolated"),
    "Metaspace whole": pre_tokenizers.Metaspace(prepend_scheme="first", split=False),
    "Sequence": pre_tokenizers.Sequence([pre_tokenizers.Digits(), pre_tokenizers.Metaspace(prepend_scheme="first")]),
    **{f"Metaspace {mode}": pre_tokenizers.Metaspace(prepend_scheme=mode) for mode in ["always", "first", "never"]},
    **{f"Punctuation {rule}": pre_tokenizers.Punctuation(rule) for rule in BEHAVIOURS},
    **{f"Split {rule}": pre_tokenizers.Split(".", rule) for rule in BEHAVIOURS},
    **{f"Split inverted {rule}": pre_tokenizers.Split(Regex(r"\p{L}"), rule, invert=True) for rule in BEHAVIOURS},
}


def trained(model, trainer, **changes):
    """A small tokenizer that has many unknown characters, with `changes` made to its model."""
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.train_from_iterator(awkward_texts(60, seed=4), trainer)
    stored = json.loads(tokenizer.to_str())
    stored["model"].update(changes)
    stored["added_tokens"] = []
    return Tokenizer.from_str(json.dumps(stored))
