"""Small samples for each parser, in the form of tests/fuzz/entry.h. Usage: fuzz_seeds.py ENGINE FOLDER"""

import gzip
import io
import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import safetensors.torch
import sentencepiece
import torch
import transformers

from cli_support import flags, read_json, reviews, write_table
from tiny_models import DECODERS, FAMILIES, OTHER_ENCODERS, WORDS, make_tiny_model


def written(save, value, **options):
    buffer = io.BytesIO()
    save(value, buffer, **options)
    return buffer.getvalue()


def zipped(content, buffer, method):
    with zipfile.ZipFile(buffer, "w", method) as archive:
        archive.writestr("t.csv", content)


def tables():
    plain = 'id,text,y\r\n007,"caf\u00e9, ""good""\nfilm",1\r\n,,\r\n8,bad,0\r\n'
    records = [{"text": "caf\u00e9\n", "y": [1.5, None], "id": 7}, {"y": [2, 3], "text": "b", "x": {"a": True}}]
    for content in (plain, "sep=;\nTitle\n\nText;Y;\na;1,5;\nb;-2,25;\n", "a|TRUE|0\nb|false|1\n"):
        yield from ({"t.csv": content.encode(encoding)} for encoding in ("utf-8-sig", "utf-16", "cp1252"))
    yield {"t.csv.gz": gzip.compress(plain.encode())}
    yield from ({"t.zip": written(zipped, plain, method=method)} for method in (0, zipfile.ZIP_DEFLATED))
    yield {"t.tsv": b'text\ty\n"a\t[1. 2.]\n[5, 6]\t[3, nan]\n'}
    yield {"t.json": json.dumps(records, indent=1).encode()}
    yield {"t.jsonl": "\n".join(map(json.dumps, records)).encode()}
    yield {"t.fa": b";note\n>one two\nACGT\nacgn\n>b\n"}
    yield {"t.txt": b"one\n\ntwo, three\n"}
    yield {"t.conll": b"-DOCSTART- O\n\n# id = 1\nAda B-PER\n# O\n\t\nwrote\tO\n"}


def lists():
    values = np.array([101, 7, 102])
    for value in (values, values / 3, values[None], list(values), (1.5, None), torch.tensor(values), np.arange(2000)):
        yield from ({"cell": form(value).encode()} for form in (str, repr))
    for cell in (np.array(["it's", "\x01", "O"]), [(0, 4, "x")], [{"start": 5, "end": 7, "label": "x", "text": "au"}]):
        yield {"cell": repr(cell).encode()}


def npy():
    ones = np.ones((3, 4))
    for array in (ones, ones.astype(">i2"), np.asfortranarray(ones, "f2"), ones[:, None] > 0, ones[0].astype("u8")):
        yield {"a.npy": written(lambda value, file: np.save(file, value), array)}


def tensors():
    return {"a": torch.ones(2, 3), "b": torch.ones(4).half(), "c": torch.arange(2), "d": torch.ones(1).bfloat16()}


def four_bit_tensors(nested):
    record = {"quant_type": "fp4", "blocksize": 32, "dtype": "float16", "shape": [3, 15]}
    levels = torch.tensor([0, 0.0625, 8, 12, 4, 6, 2, 3]) / 12
    parts = {
        "": torch.arange(23, dtype=torch.uint8),
        ".absmax": torch.ones(2),
        ".quant_map": torch.cat([levels, -levels]),
    }
    if nested:
        record |= {"nested_blocksize": 256, "nested_dtype": "float32", "nested_offset": 0.5}
        parts |= {
            ".absmax": parts[".absmax"].byte(),
            ".nested_absmax": torch.ones(1),
            ".nested_quant_map": torch.ones(256).half(),
        }
    parts[".quant_state.bitsandbytes__fp4"] = torch.tensor(list(json.dumps(record).encode()), dtype=torch.uint8)
    return {"w" + ending: tensor for ending, tensor in parts.items()}


def safetensors_files():
    yield from ({"model.safetensors": safetensors.torch.save(four_bit_tensors(nested))} for nested in (False, True))
    content = safetensors.torch.save(tensors(), {"format": "pt"})
    yield {"model.safetensors": content}
    yield {"model.safetensors.index.json": b'{"weight_map": {"a": "s.safetensors"}}', "s.safetensors": content}


def pickles():
    state = torch.nn.Linear(2, 2).state_dict() | tensors()
    state |= {"view": state["a"].T[1:], "parameter": torch.nn.Parameter(torch.ones(2))}
    for as_zip in (True, False):
        for protocol in (2, 4):
            options = {"_use_new_zipfile_serialization": as_zip, "pickle_protocol": protocol}
            yield {"pytorch_model.bin": written(torch.save, state, **options)}


def compact(folder, *names):
    return {name: json.dumps(json.loads((folder / name).read_text())).encode() for name in names}


def as_files(values):
    return {name: json.dumps(value).encode() for name, value in values.items()}


def other_configs(scratch):
    def changed(family, **changes):
        return as_files({"config.json": read_json(scratch / family / "config.json") | changes})

    yarn = {"type": "yarn", "factor": 4.0, "beta_fast": 8, "mscale": 1, "mscale_all_dim": 2, "truncate": False}
    yield changed("qwen2", rope_scaling=yarn | {"original_max_position_embeddings": 32})
    yield changed("llama", rope_scaling={"type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4})
    longrope = {"type": "longrope", "short_factor": [1, 2.5], "long_factor": [2, 8], "partial_rotary_factor": 0.5}
    yield changed("phi3", rope_scaling=longrope, auto_map={"AutoConfig": "configuration_phi3.Phi3Config"})
    text = {
        "num_hidden_layers": 2,
        "use_bidirectional_attention": True,
        "rope_scaling": {"type": "linear", "factor": 8},
    }
    yield as_files({"config.json": {"model_type": "gemma3", "text_config": text, "eos_token_id": [1, 106]}})


def adapters(base, trained):
    """One is PEFT's own, and the other has a config of its classifier, as ours do."""
    lora = {
        "peft_type": "LORA",
        "task_type": "SEQ_CLS",
        "r": 2,
        "lora_alpha": 4,
        "use_rslora": True,
        "revision": "main",
    }
    shapes = {
        "score.weight": (3, 1),
        "model.embed_tokens.weight": (5, 1),
        "q.lora_A.weight": (2, 1),
        "q.lora_B.weight": (1, 2),
    }
    weights = {f"base_model.model.{name}": torch.ones(shape) for name, shape in shapes.items()}
    files = as_files({"adapter/adapter_config.json": lora}) | {
        "adapter/adapter_model.safetensors": safetensors.torch.save(weights)
    }
    yield compact(base, "config.json") | files
    own = compact(trained, "config.json")
    yield own | files | {"adapter/classifier_config.json": own["config.json"]}


def sentence_modules(model):
    paths = {"Transformer": "", "Pooling": "pool", "Dense": "dense", "Normalize": "last"}
    modules = [{"path": path, "type": f"sentence_transformers.models.{kind}"} for kind, path in paths.items()]
    dense = {"in_features": 32, "out_features": 2, "bias": False, "activation_function": "torch.nn.Identity"}
    files = compact(model, "config.json") | as_files({"modules.json": modules, "dense/config.json": dense})
    files["dense/model.safetensors"] = safetensors.torch.save({"linear.weight": torch.ones(2, 32)})
    older = {
        "pool/config.json": {"pooling_mode_cls_token": True},
        "sentence_bert_config.json": {"max_seq_length": 8, "do_lower_case": True},
    }
    whole = {"truncate_dim": 1, "default_prompt_name": "query", "prompts": {"query": "q: "}}
    yield files | as_files(older)
    yield files | as_files({"pool/config.json": {"pooling_mode": ["mean"]}, "config_sentence_transformers.json": whole})


def tokenizers(models, scratch):
    for model in models:
        yield compact(model, "tokenizer.json", "tokenizer_config.json")
    yield {"vocab.txt": b"[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nfilm\n##s\n", "config.json": b'{"model_type": "bert"}'}
    yield {"vocab.txt": b"<cls>\n<pad>\n<eos>\n<unk>\nA\nAC\n", "config.json": b'{"model_type": "esm"}'}
    mask = {"content": "<mask>", "lstrip": True, "normalized": False}
    older = {
        "special_tokens_map.json": {"mask_token": mask, "additional_special_tokens": ["<x>"]},
        "added_tokens.json": {"<x>": 4},
    }
    newer = {"added_tokens_decoder": {"4": mask}, "extra_special_tokens": {"boi_token": "<x>"}, "do_lower_case": False}
    for configs in (older, {"tokenizer_config.json": newer}):
        yield {"vocab.txt": b"<s>\n</s>\n[UNK]\nfilm\n"} | as_files(configs | {"config.json": {"model_type": "mpnet"}})
    vocabulary = {token: number for number, token in enumerate(["<s>", "</s>", "<pad>", "<unk>", "a", "s", "as"])}
    files = {"vocab.json": json.dumps(vocabulary).encode(), "merges.txt": b"#version: 0.2\na s\n"}
    yield files | {"config.json": b'{"model_type": "roberta"}'}
    for kind, name, family in (
        ("bpe", "tokenizer", "llama"),
        ("unigram", "sentencepiece.bpe", "xlm-roberta"),
        ("unigram", "spm", "deberta-v2"),
    ):
        options = {"model_type": kind, "vocab_size": 40, "hard_vocab_limit": False, "minloglevel": 2}
        options |= {"model_prefix": scratch / name, "normalization_rule_name": "identity"}
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(WORDS[:12]), **options)
        config = json.dumps({"model_type": family}).encode()
        yield {f"{name}.model": (scratch / f"{name}.model").read_bytes(), "config.json": config}


def checkpoints(engine, model, run):
    table = write_table(run.with_suffix(".csv"), reviews(40))
    words = flags(model=model, train=table, text="text", label="liked", out=run, device="cpu", max_time="0.001s")
    subprocess.run([engine, "train", *words], check=True, capture_output=True)
    for path in sorted(run.rglob("*")):
        if path.is_file() and (content := path.read_bytes()).startswith(b"TFSTATE"):
            yield {"state": content[:-8][:12_000]}


def write_seeds(engine, folder):
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        models = [
            make_tiny_model(scratch / family, family, head=True) for family in (*FAMILIES, *DECODERS, *OTHER_ENCODERS)
        ]
        seeds = {"tables": tables(), "lists": lists(), "npy": npy(), "safetensors": safetensors_files()}
        seeds |= {
            "pickle": pickles(),
            "tokenizers": list(
                tokenizers([*models[:4], scratch / "gemma2", scratch / "mpnet", scratch / "deberta-v2"], scratch)
            ),
        }
        seeds["tokenizer-exports"] = seeds["tokenizers"]
        seeds["checkpoints"] = list(checkpoints(engine, models[0], scratch / "run"))
        seeds["configs"] = [compact(model, "config.json") for model in (*models, scratch / "run/model")]
        seeds["configs"] += other_configs(scratch)
        seeds["adapters"] = adapters(scratch / "llama", scratch / "run/model")
        seeds["sentence-modules"] = sentence_modules(models[0])
        for parser, inputs in seeds.items():
            (folder / parser).mkdir(parents=True, exist_ok=True)
            for number, files in enumerate(inputs):
                parts = [f"==> {name}\n".encode() + content for name, content in files.items()]
                (folder / parser / str(number)).write_bytes(b"\n".join(parts))


if __name__ == "__main__":
    transformers.logging.disable_progress_bar()
    write_seeds(sys.argv[1], Path(sys.argv[2]))
