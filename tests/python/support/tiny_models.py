"""Tiny random models with small tokenizers, saved by Transformers."""

import json
import re
import string
from functools import partial
from pathlib import Path

import torch
import transformers

FAMILIES = ("bert", "roberta", "xlm-roberta")
OTHER_ENCODERS = ("camembert", "electra", "distilbert", "deberta-v2", "modernbert", "esm", "mpnet")
DECODERS = ("llama", "mistral", "qwen2", "qwen3", "gemma2", "gemma3_text", "phi3", "gpt2")
# Each is one token for every family's tokenizer. Other ASCII text is spelled letter by letter.
WORDS = ("the", "film", "food", "day", "was", "very", "not", "good", "great", "fine", "bad", "awful", "red", "blue")
LETTERS = string.ascii_lowercase + string.digits + string.punctuation
ROBERTA_SPECIALS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
GEMMA = {"sliding_window": 6, "query_pre_attn_scalar": 5, "eos_token_id": 1, "bos_token_id": 2}
# As the family's published models have them, with distances and windows that a test's rows exceed.
OWN_SETTINGS = {
    "electra": {"embedding_size": 24, "type_vocab_size": 2},
    "distilbert": {"hidden_dim": 56, "intermediate_size": None, "type_vocab_size": None},
    "deberta-v2": {
        "relative_attention": True,
        "position_buckets": 12,
        "max_relative_positions": 40,
        "norm_rel_ebd": "layer_norm",
        "share_att_key": True,
        "pos_att_type": "p2c|c2p",
        "position_biased_input": False,
        "type_vocab_size": 0,
    },
    "modernbert": {
        **dict.fromkeys(["bos_token_id", "cls_token_id"], 2),
        **dict.fromkeys(["eos_token_id", "sep_token_id"], 3),
        "local_attention": 10,
        "global_attn_every_n_layers": 2,
        "classifier_pooling": "mean",
        "type_vocab_size": None,
    },
    "esm": {"mask_token_id": 4, "token_dropout": True, "type_vocab_size": None},
    "mpnet": {"type_vocab_size": None},
    # The cap is about as large as the scores.
    "gemma2": {**GEMMA, "attn_logit_softcapping": 0.5},
    "gemma3_text": {**GEMMA, "layer_types": ["sliding_attention", "full_attention"]},
    "phi3": {"head_dim": None},
    "gpt2": {"n_inner": 56, **dict.fromkeys(["intermediate_size", "num_key_value_heads", "head_dim"])},
}


def _numbered(tokens):
    return {token: number for number, token in enumerate(dict.fromkeys(tokens))}


def _wordpiece(specials=("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"), kind=transformers.BertTokenizer):
    return kind(vocab=_numbered([*specials, *WORDS, *LETTERS, *("##" + c for c in LETTERS)]))


def _merges_of_words(space):
    spellings = [space + word for word in WORDS] + list(WORDS)
    return list(dict.fromkeys((word[:end], word[end]) for word in spellings for end in range(1, len(word))))


def _byte_level_bpe(specials=ROBERTA_SPECIALS, kind=transformers.RobertaTokenizer, **options):
    from tokenizers.pre_tokenizers import ByteLevel

    merges = _merges_of_words("\u0120")
    vocab = _numbered([*specials, *sorted(ByteLevel.alphabet()), *(left + right for left, right in merges)])
    return kind(vocab=vocab, merges=merges, **options)


def _decoders_bpe():
    """It adds no token to a text, and pads with its end token."""
    names = {"unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>"}
    return _byte_level_bpe(list(names.values()), transformers.GPT2Tokenizer, pad_token="</s>", **names)


def _gemmas_bpe():
    merges = _merges_of_words("\u2581")
    tokens = ["<pad>", "<eos>", "<bos>", "<unk>", "<mask>", "\u2581", *LETTERS, *map("".join, merges)]
    return transformers.GemmaTokenizer(vocab=_numbered(tokens), merges=merges, add_bos_token=True)


def _unigram(specials=ROBERTA_SPECIALS, kind=transformers.XLMRobertaTokenizer):
    vocab = [(token, 0.0) for token in specials]
    vocab += [("\u2581" + word, -2.0) for word in WORDS]
    vocab += [(letter, -5.0) for letter in "\u2581" + LETTERS]
    return kind(vocab=vocab)


def _esm(folder):
    Path(folder).mkdir(parents=True, exist_ok=True)
    vocabulary = Path(folder, "vocab.txt")
    vocabulary.write_text("\n".join(["<cls>", "<pad>", "<eos>", "<unk>", "<mask>", *WORDS, *LETTERS]))
    return transformers.EsmTokenizer(vocabulary)


def _tokenizer_of(family, folder):
    makers = {
        **dict.fromkeys(["bert", "electra", "distilbert", "modernbert"], _wordpiece),
        "roberta": _byte_level_bpe,
        "xlm-roberta": _unigram,
        "camembert": partial(_unigram, kind=transformers.CamembertTokenizer),
        "deberta-v2": partial(
            _unigram, ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]"], transformers.DebertaV2Tokenizer
        ),
        "esm": partial(_esm, folder),
        "mpnet": partial(_wordpiece, ["<s>", "<pad>", "</s>", "[UNK]", "<mask>"], transformers.MPNetTokenizer),
        **dict.fromkeys(["gemma2", "gemma3_text"], _gemmas_bpe),
    }
    return makers.get(family, _decoders_bpe)()


def no_dropout(family):
    keys = {"distilbert": ["dropout", "attention_dropout", "seq_classif_dropout"], "modernbert": []}
    keys["gpt2"] = ["embd_pdrop", "attn_pdrop", "resid_pdrop"]
    return dict.fromkeys(keys.get(family, ["hidden_dropout_prob", "attention_probs_dropout_prob"]), 0.0)


def make_tiny_model(folder, family, head=False, seed=0, auto_class=transformers.AutoModel, **config):
    """Writes a model and its tokenizer to `folder`, and returns that path.

    With `head` it is a sequence classifier. `config` overrides entries of the Transformers config.
    """
    tokenizer = _tokenizer_of(family, folder)
    settings = {
        "vocab_size": len(tokenizer),
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "intermediate_size": 56,
        "max_position_embeddings": 64 if family == "bert" else 66,
        "type_vocab_size": 2 if family == "bert" else 1,
        "pad_token_id": tokenizer.pad_token_id,
        "initializer_range": 0.1,
    }
    if family in DECODERS:
        del settings["type_vocab_size"]
        settings |= {"num_key_value_heads": 2, "head_dim": 8, "bos_token_id": 1, "eos_token_id": 2}
    settings = {key: value for key, value in (settings | OWN_SETTINGS.get(family, {})).items() if value is not None}
    torch.manual_seed(seed)
    auto_class = transformers.AutoModelForSequenceClassification if head else auto_class
    model = auto_class.from_config(transformers.AutoConfig.for_model(family, **(settings | config)))
    with torch.no_grad():
        # Norms start at 1 and biases at 0, which would hide a tensor that was never read.
        for parameter in model.parameters():
            if parameter.ndim == 1:
                parameter.add_(0.1 * torch.randn_like(parameter))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    # Transformers' default attention leaves the soft cap out.
    return with_config(folder, _attn_implementation="eager") if family == "gemma2" else Path(folder)


def with_config(folder, without=(), **changes):
    """Edits a model's config.json, and returns its folder."""
    file = Path(folder, "config.json")
    kept = {key: value for key, value in json.loads(file.read_text()).items() if key not in without}
    file.write_text(json.dumps(kept | changes))
    return Path(folder)


def in_double(model):
    """Gemma 2 takes its softmax in f32, where f64's mask would give NaN to padding that sees no token in its window."""

    def narrow_mask(_module, args, kwargs):
        return args, kwargs | {"attention_mask": kwargs["attention_mask"].clamp(min=-1e30)}

    for module in model.modules():
        if type(module).__name__ == "Gemma2Attention":
            module.register_forward_pre_hook(narrow_mask, with_kwargs=True)
    return model.double()


def assert_all_loaded(info):
    """But for ESM's head for contacts, which no loss reaches, and its rotary frequencies, which are worked out."""
    missing = [name for name in info["missing_keys"] if not name.startswith(("esm.contact_head", "esm.rotary_"))]
    assert not any((info | {"missing_keys": missing}).values()), info


def load_masked_lm(folder):
    """With every tensor of the files used, and none newly made."""
    model, info = transformers.AutoModelForMaskedLM.from_pretrained(folder, output_loading_info=True)
    assert_all_loaded(info)
    return model


def positive_logit(logits):
    """Our one logit, from the two of a binary export or from a stock model's one."""
    return logits[..., 0] if logits.shape[-1] == 1 else logits[..., 1] - logits[..., 0]


def with_one_logit(weights):
    """A binary export's weights as they were trained."""
    is_output = re.compile(r"(classifier|score)(\.modules_to_save\.default)?(\.out_proj)?\.(weight|bias)$").search
    return {name: weight[1:] - weight[:1] if is_output(name) else weight for name, weight in weights.items()}
