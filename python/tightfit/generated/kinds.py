"""Written by `./run keywords` from the tables in src/options. Do not edit it."""

SWITCHES = frozenset(
    [
        "escape_formulas",
        "no_checkpoint",
        "no_header",
        "no_shuffle",
        "no_standardize",
        "overwrite",
        "per_fold",
        "pretrain",
        "profile",
        "quiet",
        "random_init",
        "resume",
        "uppercase",
    ]
)
LISTS = frozenset(
    [
        "add_tokens",
        "betas",
        "choices",
        "export",
        "keep_columns",
        "label",
        "label_names",
        "missing_label",
        "test_text",
        "text",
        "train",
        "valid_text",
    ]
)
OF_THE_MODEL = frozenset(
    [
        "base_model",
        "choices",
        "device",
        "device_memory",
        "dump_stablehlo",
        "kmer",
        "max_length",
        "memory",
        "model",
        "pad_id",
        "pooling",
        "precision",
        "rank_timeout",
        "revision",
        "task",
        "threads",
        "tokenizer",
        "truncate",
        "uppercase",
    ]
)
