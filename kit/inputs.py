"""The configs, the tokenizer and the tables, which are all made here."""

import csv
import itertools
import json
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

Config = dict[str, Any]
Lengths = Callable[[random.Random], int]

# Every family is given RoBERTa's padding id.
SPECIAL_TOKENS = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]"]
SPECIAL_IDS = {"pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2, "cls_token_id": 0, "sep_token_id": 2}

DISENTANGLED = {
    "model_type": "deberta-v2",
    "relative_attention": True,
    "position_buckets": 256,
    "pos_att_type": ["p2c", "c2p"],
    "position_biased_input": False,
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "type_vocab_size": 0,
}


def sizes(hidden: int, heads: int, intermediate: int, layers: int, words: int) -> Config:
    return {
        "hidden_size": hidden,
        "num_attention_heads": heads,
        "intermediate_size": intermediate,
        "num_hidden_layers": layers,
        "vocab_size": words,
    }


def comment_lengths(draw: random.Random) -> int:
    """Cut at 192 tokens, these average about 67, as Jigsaw's comments do."""
    return 1 + int(draw.lognormvariate(3.85, 1.0))


def write_model(folder: Path, config: Config) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(SPECIAL_IDS | config))
    return folder


def write_tokenizer(folder: Path, words: int) -> Path:
    """Each word of the tables is one token."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "vocab.txt").write_text("\n".join([*SPECIAL_TOKENS, *_words(words), ""]))
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "BertTokenizer"}))
    return folder


def write_table(path: Path, rows: int, words: int, lengths: Lengths, seed: int = 0) -> Path:
    """Its words are as unevenly common as a language's. It has a yes or no in `y`, and a number in `score`."""
    draw, vocabulary = random.Random(seed), _words(words)
    shares = list(itertools.accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "y", "score"])
        for row in range(rows):
            text = draw.choices(vocabulary, cum_weights=shares, k=lengths(draw))
            writer.writerow([" ".join(text), row % 2, f"{text.count('w0') / len(text) + draw.random():.4f}"])
    return path


def _words(count: int) -> list[str]:
    return [f"w{number}" for number in range(count - len(SPECIAL_TOKENS))]
