"""Small tokenizers of the decoders' kinds, trained on awkward text."""

import functools
import io

import sentencepiece
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

from awkward_text import awkward_texts
from tokenizer_parity import write_configs

CORPUS = awkward_texts(300, seed=7) + [" " * count + "the  Hello" for count in range(9)] * 30
LLAMA_TRAINING = {
    "model_type": "bpe",
    "byte_fallback": True,
    "normalization_rule_name": "identity",
    "remove_extra_whitespaces": False,
    "allow_whitespace_only_pieces": True,
    "split_digits": True,
}
QWEN_SPECIALS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]


@functools.cache
def sentencepiece_model(**changes):
    """The bytes of a model that was trained as Llama's was, but for `changes`."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter("\n".join(CORPUS).split("\n")),
        model_writer=model,
        vocab_size=900,
        hard_vocab_limit=False,
        character_coverage=0.98,
        num_threads=1,
        minloglevel=2,
        **(LLAMA_TRAINING | changes),
    )
    return model.getvalue()


def with_tied_spaces(model):
    """As in Llama's own file, runs of up to 16 spaces are pieces that share the lowest score."""
    proto = ModelProto.FromString(model)
    runs = ["▁" * count for count in range(2, 17)]
    kept = [piece for piece in proto.pieces if piece.piece not in runs]
    result = ModelProto(pieces=kept, trainer_spec=proto.trainer_spec, normalizer_spec=proto.normalizer_spec)
    for run in runs:
        result.pieces.add(piece=run, score=-1e9)
    return result.SerializeToString()


def write_sentencepiece(folder, model=None, model_type="llama", **config):
    """A folder like OpenLLaMA's, which has no tokenizer.json."""
    folder.mkdir(exist_ok=True)
    (folder / "tokenizer.model").write_bytes(model or sentencepiece_model())
    return write_configs(folder, model_type, **({"tokenizer_class": "LlamaTokenizer", "add_bos_token": True} | config))


def llama_tokenizer(**changes):
    """The pipeline of Llama 2's and Mistral's tokenizer.json, with `changes` made to its model."""
    pieces = ModelProto.FromString(sentencepiece_model()).pieces
    vocab = {piece.piece: number for number, piece in enumerate(pieces)}
    cuts = [(token[:end], token[end:]) for token in vocab for end in range(1, len(token))]
    merges = [(left, right) for left, right in cuts if left in vocab and right in vocab]
    options = {"unk_token": "<unk>", "fuse_unk": True, "byte_fallback": True} | changes
    tokenizer = Tokenizer(models.BPE(vocab, merges, **options))
    tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    tokenizer.add_special_tokens(["<unk>", "<s>", "</s>"])
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", "<s> $A <s>:1 $B:1", [("<s>", 1)])
    return tokenizer


def byte_level_tokenizer():
    """It has Qwen's special tokens. Its words are not cut, so a class that cuts them gives other ids."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.post_processor = processors.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train_from_iterator(
        CORPUS, trainers.BpeTrainer(vocab_size=900, initial_alphabet=alphabet, show_progress=False)
    )
    tokenizer.add_special_tokens(QWEN_SPECIALS)
    return tokenizer
