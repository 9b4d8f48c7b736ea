"""Written by `./run keywords` from the tables in src/options. Do not edit it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from tightfit import jobs
from tightfit.keywords import Data, Place, given, suggesting
from tightfit.listener import Callback
from tightfit.plans import Plan
from tightfit.runs import Run


@suggesting
def blend(
    runs: Place | Sequence[Place],
    *,
    metric: str | None = None,
    merge: bool | None = None,
    out: Place | None = None,
    sample_submission: Data | None = None,
    submit: Literal["probability", "class"] | None = None,
    escape_formulas: bool | None = None,
    overwrite: bool | None = None,
    quiet: bool | None = None,
) -> Run:
    """Weighs the stored predictions of finished runs, or with `merge` averages their weights into one model.

    None leaves a keyword at the default that its brackets give.

    Args:
        runs: the folders of finished runs that held out the same rows
        metric: the metric that the runs' weights are fitted for [the first run's]
        merge: average the weights of the runs' models into one model, and not their predictions
        out: the folder for the blend, which predict takes as `model`
        sample_submission: write submission.csv in this table's columns and order [as the first run's
            submission]; or the same in memory
        submit: what a submission holds [as the sample suggests]
        escape_formulas: in CSV and TSV, also escape plain ids such as -dQw4, and a submission's ids
        overwrite: replace a blend that is already there
        quiet: print no header and no progress
    """
    return jobs.blend(given(locals()))


@suggesting
def train(
    *,
    model: Place | None = None,
    revision: str | None = None,
    base_model: Place | None = None,
    pooling: Literal["first", "mean", "last", "attention"] | None = None,
    head: str | None = None,
    dropout: float | None = None,
    head_dropout: float | None = None,
    add_tokens: str | Sequence[str] | None = None,
    random_init: bool | None = None,
    freeze: int | None = None,
    lora: int | None = None,
    lora_alpha: float | None = None,
    lora_dropout: float | None = None,
    lora_targets: str | Sequence[str] | None = None,
    lora_b_ratio: float | None = None,
    quantize: Literal["nf4"] | None = None,
    train: Data | None = None,
    valid: Data | None = None,
    test: Data | None = None,
    text: str | Sequence[str] | None = None,
    template: str | None = None,
    label: str | Sequence[str] | None = None,
    choices: str | Sequence[str] | None = None,
    label_names: str | Sequence[str] | None = None,
    missing_label: str | Sequence[str] | None = None,
    valid_text: str | Sequence[str] | None = None,
    test_text: str | Sequence[str] | None = None,
    id: str | None = None,
    weight: str | None = None,
    keep_columns: str | Sequence[str] | None = None,
    by: str | None = None,
    valid_fraction: float | None = None,
    rows: int | None = None,
    no_header: bool | None = None,
    labels: Data | None = None,
    mask: Data | None = None,
    valid_labels: Data | None = None,
    valid_mask: Data | None = None,
    test_labels: Data | None = None,
    test_mask: Data | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    quotes: Literal["csv", "literal"] | None = None,
    decimal: Literal["point", "comma"] | None = None,
    skip_lines: int | None = None,
    sheet: str | None = None,
    max_length: int | None = None,
    truncate: Literal["head", "tail", "both", "windows"] | None = None,
    chat: bool | None = None,
    pad_id: int | None = None,
    uppercase: bool | None = None,
    kmer: int | None = None,
    tokenizer: Place | None = None,
    task: Literal["binary", "multiclass", "multilabel", "regression", "tokens", "choice", "ranking"] | None = None,
    positive: str | None = None,
    label_words: str | Sequence[str] | None = None,
    label_transform: Literal["log1p", "log10p", "none"] | None = None,
    no_standardize: bool | None = None,
    loss: Literal["bce", "cross-entropy", "focal", "mse", "mae", "huber"] | None = None,
    class_weight: Literal["balanced"] | None = None,
    label_smoothing: float | None = None,
    epochs: float | None = None,
    max_steps: int | None = None,
    batch_size: int | None = None,
    lr: float | None = None,
    head_lr: float | None = None,
    head_start: Literal["random", "prior", "constant"] | None = None,
    layer_decay: float | None = None,
    optimizer: Literal["adamw", "lamb"] | None = None,
    weight_decay: float | None = None,
    betas: tuple[float, float] | None = None,
    eps: float | None = None,
    warmup: float | None = None,
    warmup_steps: int | None = None,
    schedule: Literal["linear", "cosine", "constant"] | None = None,
    clip: float | None = None,
    ema: float | None = None,
    seed: int | None = None,
    split_seed: int | None = None,
    no_shuffle: bool | None = None,
    teacher: Place | None = None,
    teacher_weight: float | None = None,
    temperature: float | None = None,
    augment: Literal["reverse-complement", "swap"] | None = None,
    swap_classes: str | Sequence[str] | None = None,
    folds: int | None = None,
    fold: int | None = None,
    fold_column: str | None = None,
    group: str | None = None,
    metric: str | None = None,
    eval_every: int | None = None,
    keep: Literal["best", "last"] | None = None,
    patience: int | None = None,
    save_every: int | None = None,
    checkpoint_dir: Place | None = None,
    no_checkpoint: bool | None = None,
    resume: bool | None = None,
    resume_from: Place | None = None,
    max_time: str | None = None,
    device: str | None = None,
    memory: str | int | None = None,
    state: Literal["f32", "bf16"] | None = None,
    spill_dir: Place | None = None,
    layout: Literal["auto", "replicated", "sharded-optimizer", "fully-sharded"] | None = None,
    device_memory: str | int | None = None,
    precision: Literal["auto", "f32", "bf16", "f16", "int16", "int8"] | None = None,
    threads: int | None = None,
    rank_timeout: str | None = None,
    dump_stablehlo: Place | None = None,
    out: Place | None = None,
    export: Literal["model", "adapter", "none"] | Sequence[Literal["model", "adapter", "none"]] | None = None,
    export_dtype: Literal["f32", "bf16", "f16"] | None = None,
    sample_submission: Data | None = None,
    submit: Literal["probability", "class"] | None = None,
    escape_formulas: bool | None = None,
    profile: bool | None = None,
    overwrite: bool | None = None,
    quiet: bool | None = None,
    config: Place | None = None,
    callback: Callback | None = None,
) -> Run:
    """Fine-tunes a model on a labelled table.

    None leaves a keyword at the default that its brackets give.

    Args:
        model: a Hub name or a folder, of a model or a LoRA adapter
        revision: the branch, tag or commit of `model` on the Hub [its latest]
        base_model: if `model` is an adapter, the model under it [the one that it names]
        pooling: how a row's tokens become one vector [as the model's own classifier]
        head: the layers after the pooling [as the model's own classifier]
        dropout: the rate at every site [the config's; 0 for a regression, unless `lr` is given]
        head_dropout: the rate in the head [as `dropout`]
        add_tokens: new tokens for the tokenizer and the embeddings, such as a field marker, or \n for a newline
        random_init: read only the config and the tokenizer, and start from random weights
        freeze: train neither the embeddings nor the first N layers
        lora: train only the head, and adapters of this rank on every linear layer
        lora_alpha: an adapter is scaled by this over the rank [twice the rank]
        lora_dropout: the dropout probability of the adapters' inputs [0]
        lora_targets: the layers that get adapters, such as q_proj [all linear layers of the blocks]
        lora_b_ratio: the B matrices' learning rate, as a multiple of the A matrices' [1]
        quantize: keep the blocks' frozen matrices in 4 bits
        train: tables (CSV, TSV, JSON, Parquet, Arrow or .xlsx), or a .npy file of token ids; or a frame, an
            Arrow table, a data set, a list of texts or an array of ids
        valid: a labelled table to score after each epoch; or the same in memory
        test: a table, FASTA or .txt file to predict at the end; or the same in memory
        text: the column of texts or of lists of token ids, or the two of a pair
        template: one text from several columns, such as "{title}: {body}"
        label: the label columns, or one column of lists, tags or spans
        choices: for multiple choice, the column of each choice; `label` has the answer
        label_names: names for the numbers in a list [COL_0, COL_1, ...]
        missing_label: labels that stand for no label, such as -1 or NA
        valid_text: the text columns of `valid` [as `text`]
        test_text: the text columns of `test` [as `text`]
        id: the column that identifies a row [id if there is one, else the row number]
        weight: the column of each training row's weight in the loss
        keep_columns: columns to copy to the predictions
        by: also give the metrics for each value of this column
        valid_fraction: hold out this share of each class; 0 trains on everything [0.1 without `valid` or folds]
        rows: use only the first N rows of `train`
        no_header: the first line is a row; columns are 1, 2, ...
        labels: a .npy file of labels, when `train` is one of token ids; or the same in memory
        mask: a .npy file with the attention mask of `train`; or the same in memory
        valid_labels: a .npy file of labels, when `valid` is one of token ids; or the same in memory
        valid_mask: a .npy file with the attention mask of `valid`; or the same in memory
        test_labels: a .npy file of labels, when `test` is one of token ids; or the same in memory
        test_mask: a .npy file with the attention mask of `test`; or the same in memory
        delimiter: comma, semicolon, tab, bar or a character [detected]
        encoding: such as utf-8, utf-16 or cp1251 [detected]
        quotes: whether quotes enclose fields [csv; detected in TSV]
        decimal: the mark in labels and weights [detected beside semicolons, else point]
        skip_lines: lines above the table [detected]
        sheet: of a workbook [its only one]
        max_length: the most tokens in a row [the model's limit, at most 512]
        truncate: the part of a long text that is kept; windows reads all of it [head; windows for tagging]
        chat: put each text in the model's chat template, as a user's message [as the run did]
        pad_id: the id that pads rows of token ids [the tokenizer's, else the config's]
        uppercase: turn a to z into capitals first, as a soft-masked genome needs
        kmer: cut sequence into overlapping K-mers, as DNABERT needs; 0 does not [the model's]
        tokenizer: a Hub name or folder to take the tokenizer from [the model]
        task: what the labels mean [inferred from their values]
        positive: a binary task's positive class [a word such as yes, or as the column's name says]
        label_words: the word with which a language model answers for each class, such as No Yes, or CLASS=WORD
        label_transform: regress on the logarithm of one plus each label; predictions are turned back
        no_standardize: take a regression's loss in the labels' own unit
        loss: what training lowers [by the task]
        class_weight: give each class the same weight in the loss
        label_smoothing: move this share of each target toward even odds [0]
        epochs: passes over the training rows [3; more for a small table, unless `lr` is given]
        max_steps: replaces the epochs, for the schedule too
        batch_size: rows in an optimizer step; a tagger's windows, or a ranking's groups [16]
        lr: the peak learning rate; giving it turns off the other chosen defaults [by the model's size]
        head_lr: the peak rate of the head [higher for a new head; as `lr` if that is given]
        head_start: how a new output layer starts: prior gives it the bias of the best constant, and constant
            zero weights too [by the task; random with `lr`]
        layer_decay: each layer's rate is this times that of the layer after it [1]
        optimizer: lamb scales each tensor's step by its norm [adamw]
        weight_decay: never on biases or norms [0.01]
        betas: the moments' decay rates [0.9 0.999]
        eps: the optimizer's epsilon [1e-08]
        warmup: the warm-up, as a share of the steps [0.1; 0.2 for a deep encoder, unless `lr` is given]
        warmup_steps: the warm-up, in steps
        schedule: the rate after the warm-up [linear]
        clip: the largest global gradient norm; 0 is off [1]
        ema: evaluate and save a moving average of the weights, with a decay such as 0.99
        seed: decides the split, the order, new weights and dropout [0]
        split_seed: decides the split and a new head's first weights in place of `seed`, so that runs of several
            seeds can be blended or merged [as `seed`]
        no_shuffle: take the rows in the table's order
        teacher: a run or blend whose predictions are learnt beside the labels, and in place of missing ones
        teacher_weight: the teacher's share of the loss on rows that have a label [0.5]
        temperature: divides both models' logits in the teacher's part of the loss [2]
        augment: train on both strands of DNA, or both orders of two texts, and average them to predict
        swap_classes: pairs of classes that trade places when the texts do, such as A B, or none
        folds: cross-validate over K stratified folds
        fold: train only this fold, from 0, and add it to those in `out`
        fold_column: the column that gives each row's fold; -1 is always trained on
        group: rows with the same value here are never split; a ranking orders them
        metric: what `keep` and `patience` go by [auc; accuracy for multiclass and choices; mse for regression;
            f1 for tokens; ndcg for ranking]
        eval_every: how often to evaluate [at each epoch's end; always after the last step]
        keep: which weights to keep [best; last with folds, or with few validation rows and no `lr`]
        patience: stop after this many evaluations in a row that are no better
        save_every: how often to save one [about every five minutes]
        checkpoint_dir: where they and the best weights wait [checkpoint/ in `out`]
        no_checkpoint: save none
        resume: go on with the run in `out`, or start it if there is none
        resume_from: go on with the run in this folder, which is only read
        max_time: save, export and predict before so long has passed, such as 8h30m
        device: auto, cpu, tpu, cuda[:N] or xla-cpu[:N], where N is how many devices [auto]
        memory: the most host memory to use, such as 6GiB [what is available, less a margin]
        state: the type in which weights, gradients and moments are kept [f32]
        spill_dir: keep those in a file there, and stream them through memory
        layout: how several devices hold the weights and the optimizer's state; auto is chosen by the memory
            [auto]
        device_memory: the most to use on each device, such as 15GiB [what the device reports]
        precision: auto is bf16 where the device has it, else f16 on a GPU, and int16 on a CPU where that beats
            f32; int8 only predicts [auto]
        threads: threads to use [OMP_NUM_THREADS, else all the cores allowed]
        rank_timeout: under mpiexec or srun, how long a rank may be silent [20s]
        dump_stablehlo: write each program that XLA gets as a .mlir file
        out: the folder for the model, the predictions and the log
        export: what to save [all that apply]
        export_dtype: the saved model's type [f32; above 1B parameters the source's, unless that would round the
            training away]
        sample_submission: write submission.csv from `test`, in this table's columns and order; or the same in
            memory
        submit: what a submission holds [as the sample suggests]
        escape_formulas: in CSV and TSV, also escape plain ids such as -dQw4, and a submission's ids
        profile: show the steps' time by stage and by op, and write a trace
        overwrite: replace a run that is already there, once the new one has finished
        quiet: print no header and no progress
        config: take options from a JSON file, such as a run's config.json; keywords win
        callback: is given each line of log.jsonl as a dict; an exception stops the run
    """
    return jobs.train("train", given(locals()))


@suggesting
def pretrain(
    *,
    model: Place | None = None,
    revision: str | None = None,
    dropout: float | None = None,
    random_init: bool | None = None,
    freeze: int | None = None,
    lora: int | None = None,
    lora_alpha: float | None = None,
    lora_dropout: float | None = None,
    lora_targets: str | Sequence[str] | None = None,
    lora_b_ratio: float | None = None,
    train: Data | None = None,
    valid: Data | None = None,
    text: str | Sequence[str] | None = None,
    template: str | None = None,
    valid_text: str | Sequence[str] | None = None,
    valid_fraction: float | None = None,
    rows: int | None = None,
    no_header: bool | None = None,
    mask: Data | None = None,
    valid_mask: Data | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    quotes: Literal["csv", "literal"] | None = None,
    skip_lines: int | None = None,
    sheet: str | None = None,
    max_length: int | None = None,
    pad_id: int | None = None,
    uppercase: bool | None = None,
    kmer: int | None = None,
    tokenizer: Place | None = None,
    mask_rate: float | None = None,
    train_tokenizer: int | None = None,
    epochs: float | None = None,
    max_steps: int | None = None,
    batch_size: int | None = None,
    lr: float | None = None,
    head_lr: float | None = None,
    layer_decay: float | None = None,
    optimizer: Literal["adamw", "lamb"] | None = None,
    weight_decay: float | None = None,
    betas: tuple[float, float] | None = None,
    eps: float | None = None,
    warmup: float | None = None,
    warmup_steps: int | None = None,
    schedule: Literal["linear", "cosine", "constant"] | None = None,
    clip: float | None = None,
    ema: float | None = None,
    seed: int | None = None,
    split_seed: int | None = None,
    no_shuffle: bool | None = None,
    metric: str | None = None,
    eval_every: int | None = None,
    keep: Literal["best", "last"] | None = None,
    patience: int | None = None,
    save_every: int | None = None,
    checkpoint_dir: Place | None = None,
    no_checkpoint: bool | None = None,
    resume: bool | None = None,
    resume_from: Place | None = None,
    max_time: str | None = None,
    device: str | None = None,
    memory: str | int | None = None,
    state: Literal["f32", "bf16"] | None = None,
    spill_dir: Place | None = None,
    layout: Literal["auto", "replicated", "sharded-optimizer", "fully-sharded"] | None = None,
    device_memory: str | int | None = None,
    precision: Literal["auto", "f32", "bf16", "f16", "int16", "int8"] | None = None,
    threads: int | None = None,
    rank_timeout: str | None = None,
    dump_stablehlo: Place | None = None,
    out: Place | None = None,
    export: Literal["model", "none"] | Sequence[Literal["model", "none"]] | None = None,
    export_dtype: Literal["f32", "bf16", "f16"] | None = None,
    profile: bool | None = None,
    overwrite: bool | None = None,
    quiet: bool | None = None,
    config: Place | None = None,
    callback: Callback | None = None,
) -> Run:
    """Trains a masked language model on unlabelled text.

    None leaves a keyword at the default that its brackets give.

    Args:
        model: a Hub name or a folder, of an encoder
        revision: the branch, tag or commit of `model` on the Hub [its latest]
        dropout: the rate at every site [the config's]
        random_init: read only the config and the tokenizer, and start from random weights
        freeze: train neither the embeddings nor the first N layers
        lora: train only the head, and adapters of this rank on every linear layer
        lora_alpha: an adapter is scaled by this over the rank [twice the rank]
        lora_dropout: the dropout probability of the adapters' inputs [0]
        lora_targets: the layers that get adapters, such as q_proj [all linear layers of the blocks]
        lora_b_ratio: the B matrices' learning rate, as a multiple of the A matrices' [1]
        train: the texts to learn from: a table, FASTA or .txt with a text a line, or a .npy file of token ids;
            or a frame, an Arrow table, a data set, a list of texts or an array of ids
        valid: texts to score after each epoch; or the same in memory
        text: a table's column of texts, or of lists of token ids
        template: one text from several columns, such as "{title}: {body}"
        valid_text: the text column of `valid` [as `text`]
        valid_fraction: hold out this share of the rows; 0 trains on everything [0.1 without `valid`]
        rows: use only the first N texts of `train`
        no_header: the first line is a row; columns are 1, 2, ...
        mask: a .npy file with the attention mask of `train`; or the same in memory
        valid_mask: a .npy file with the attention mask of `valid`; or the same in memory
        delimiter: comma, semicolon, tab, bar or a character [detected]
        encoding: such as utf-8, utf-16 or cp1251 [detected]
        quotes: whether quotes enclose fields [csv; detected in TSV]
        skip_lines: lines above the table [detected]
        sheet: of a workbook [its only one]
        max_length: the most tokens in a row; a longer text becomes several [the model's limit, at most 512]
        pad_id: the id that pads rows of token ids [the tokenizer's, else the config's]
        uppercase: turn a to z into capitals first, as a soft-masked genome needs
        kmer: cut sequence into overlapping K-mers, as DNABERT needs; 0 does not [the model's]
        tokenizer: a Hub name or folder to take the tokenizer from [the model]
        mask_rate: the share of each row's tokens to predict [0.15]
        train_tokenizer: with `random_init`, first learn a byte-level BPE of so many tokens from `train`
        epochs: passes over the training rows [3]
        max_steps: replaces the epochs, for the schedule too
        batch_size: rows in an optimizer step; a tagger's windows, or a ranking's groups [16]
        lr: the peak learning rate; giving it turns off the other chosen defaults [by the model's size]
        head_lr: the peak rate of the head [as `lr`]
        layer_decay: each layer's rate is this times that of the layer after it [1]
        optimizer: lamb scales each tensor's step by its norm [adamw]
        weight_decay: never on biases or norms [0.01]
        betas: the moments' decay rates [0.9 0.999]
        eps: the optimizer's epsilon [1e-08]
        warmup: the warm-up, as a share of the steps [0.1; 0.2 for a deep encoder, unless `lr` is given]
        warmup_steps: the warm-up, in steps
        schedule: the rate after the warm-up [linear]
        clip: the largest global gradient norm; 0 is off [1]
        ema: evaluate and save a moving average of the weights, with a decay such as 0.99
        seed: decides the split, the order, new weights and dropout [0]
        split_seed: decides the split and a new head's first weights in place of `seed`, so that runs of several
            seeds can be blended or merged [as `seed`]
        no_shuffle: take the rows in the table's order
        metric: what `keep` and `patience` go by: loss or masked_accuracy [loss]
        eval_every: how often to evaluate [at each epoch's end; always after the last step]
        keep: which weights to keep [best]
        patience: stop after this many evaluations in a row that are no better
        save_every: how often to save one [about every five minutes]
        checkpoint_dir: where they and the best weights wait [checkpoint/ in `out`]
        no_checkpoint: save none
        resume: go on with the run in `out`, or start it if there is none
        resume_from: go on with the run in this folder, which is only read
        max_time: save, export and predict before so long has passed, such as 8h30m
        device: auto, cpu, tpu, cuda[:N] or xla-cpu[:N], where N is how many devices [auto]
        memory: the most host memory to use, such as 6GiB [what is available, less a margin]
        state: the type in which weights, gradients and moments are kept [f32]
        spill_dir: keep those in a file there, and stream them through memory
        layout: how several devices hold the weights and the optimizer's state; auto is chosen by the memory
            [auto]
        device_memory: the most to use on each device, such as 15GiB [what the device reports]
        precision: auto is bf16 where the device has it, else f16 on a GPU, and int16 on a CPU where that beats
            f32; int8 only predicts [auto]
        threads: threads to use [OMP_NUM_THREADS, else all the cores allowed]
        rank_timeout: under mpiexec or srun, how long a rank may be silent [20s]
        dump_stablehlo: write each program that XLA gets as a .mlir file
        out: the folder for the model and the log
        export: what to save; LoRA is merged [model]
        export_dtype: the saved model's type [f32; above 1B parameters the source's, unless that would round the
            training away]
        profile: show the steps' time by stage and by op, and write a trace
        overwrite: replace a run that is already there, once the new one has finished
        quiet: print no header and no progress
        config: take options from a JSON file, such as a run's config.json; keywords win
        callback: is given each line of log.jsonl as a dict; an exception stops the run
    """
    return jobs.train("pretrain", given(locals()))


@suggesting
def plan(
    *,
    model: Place | None = None,
    revision: str | None = None,
    base_model: Place | None = None,
    pooling: Literal["first", "mean", "last", "attention"] | None = None,
    head: str | None = None,
    dropout: float | None = None,
    head_dropout: float | None = None,
    add_tokens: str | Sequence[str] | None = None,
    random_init: bool | None = None,
    freeze: int | None = None,
    lora: int | None = None,
    lora_alpha: float | None = None,
    lora_dropout: float | None = None,
    lora_targets: str | Sequence[str] | None = None,
    lora_b_ratio: float | None = None,
    quantize: Literal["nf4"] | None = None,
    pretrain: bool | None = None,
    train: Data | None = None,
    valid: Data | None = None,
    test: Data | None = None,
    text: str | Sequence[str] | None = None,
    template: str | None = None,
    label: str | Sequence[str] | None = None,
    choices: str | Sequence[str] | None = None,
    label_names: str | Sequence[str] | None = None,
    missing_label: str | Sequence[str] | None = None,
    valid_text: str | Sequence[str] | None = None,
    test_text: str | Sequence[str] | None = None,
    id: str | None = None,
    weight: str | None = None,
    keep_columns: str | Sequence[str] | None = None,
    by: str | None = None,
    valid_fraction: float | None = None,
    rows: int | None = None,
    no_header: bool | None = None,
    labels: Data | None = None,
    mask: Data | None = None,
    valid_labels: Data | None = None,
    valid_mask: Data | None = None,
    test_labels: Data | None = None,
    test_mask: Data | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    quotes: Literal["csv", "literal"] | None = None,
    decimal: Literal["point", "comma"] | None = None,
    skip_lines: int | None = None,
    sheet: str | None = None,
    max_length: int | None = None,
    truncate: Literal["head", "tail", "both", "windows"] | None = None,
    chat: bool | None = None,
    pad_id: int | None = None,
    uppercase: bool | None = None,
    kmer: int | None = None,
    tokenizer: Place | None = None,
    task: Literal["binary", "multiclass", "multilabel", "regression", "tokens", "choice", "ranking"] | None = None,
    positive: str | None = None,
    label_words: str | Sequence[str] | None = None,
    label_transform: Literal["log1p", "log10p", "none"] | None = None,
    no_standardize: bool | None = None,
    loss: Literal["bce", "cross-entropy", "focal", "mse", "mae", "huber"] | None = None,
    class_weight: Literal["balanced"] | None = None,
    label_smoothing: float | None = None,
    epochs: float | None = None,
    max_steps: int | None = None,
    batch_size: int | None = None,
    lr: float | None = None,
    head_lr: float | None = None,
    head_start: Literal["random", "prior", "constant"] | None = None,
    layer_decay: float | None = None,
    optimizer: Literal["adamw", "lamb"] | None = None,
    weight_decay: float | None = None,
    betas: tuple[float, float] | None = None,
    eps: float | None = None,
    warmup: float | None = None,
    warmup_steps: int | None = None,
    schedule: Literal["linear", "cosine", "constant"] | None = None,
    clip: float | None = None,
    ema: float | None = None,
    seed: int | None = None,
    split_seed: int | None = None,
    no_shuffle: bool | None = None,
    teacher: Place | None = None,
    teacher_weight: float | None = None,
    temperature: float | None = None,
    augment: Literal["reverse-complement", "swap"] | None = None,
    swap_classes: str | Sequence[str] | None = None,
    folds: int | None = None,
    fold: int | None = None,
    fold_column: str | None = None,
    group: str | None = None,
    metric: str | None = None,
    eval_every: int | None = None,
    keep: Literal["best", "last"] | None = None,
    patience: int | None = None,
    save_every: int | None = None,
    checkpoint_dir: Place | None = None,
    no_checkpoint: bool | None = None,
    resume: bool | None = None,
    resume_from: Place | None = None,
    max_time: str | None = None,
    device: str | None = None,
    memory: str | int | None = None,
    state: Literal["f32", "bf16"] | None = None,
    spill_dir: Place | None = None,
    layout: Literal["auto", "replicated", "sharded-optimizer", "fully-sharded"] | None = None,
    device_memory: str | int | None = None,
    precision: Literal["auto", "f32", "bf16", "f16", "int16", "int8"] | None = None,
    threads: int | None = None,
    rank_timeout: str | None = None,
    dump_stablehlo: Place | None = None,
    out: Place | None = None,
    export: Literal["model", "adapter", "none"] | Sequence[Literal["model", "adapter", "none"]] | None = None,
    export_dtype: Literal["f32", "bf16", "f16"] | None = None,
    sample_submission: Data | None = None,
    submit: Literal["probability", "class"] | None = None,
    escape_formulas: bool | None = None,
    profile: bool | None = None,
    overwrite: bool | None = None,
    quiet: bool | None = None,
    mask_rate: float | None = None,
    train_tokenizer: int | None = None,
    config: Place | None = None,
) -> Plan:
    """Says what `train` or `pretrain` would need, and trains nothing. A run that would not fit is no error.

    None leaves a keyword at the default that its brackets give.

    Args:
        model: a Hub name or a folder, of a model or a LoRA adapter
        revision: the branch, tag or commit of `model` on the Hub [its latest]
        base_model: if `model` is an adapter, the model under it [the one that it names]
        pooling: how a row's tokens become one vector [as the model's own classifier]
        head: the layers after the pooling [as the model's own classifier]
        dropout: the rate at every site [the config's; 0 for a regression, unless `lr` is given]
        head_dropout: the rate in the head [as `dropout`]
        add_tokens: new tokens for the tokenizer and the embeddings, such as a field marker, or \n for a newline
        random_init: read only the config and the tokenizer, and start from random weights
        freeze: train neither the embeddings nor the first N layers
        lora: train only the head, and adapters of this rank on every linear layer
        lora_alpha: an adapter is scaled by this over the rank [twice the rank]
        lora_dropout: the dropout probability of the adapters' inputs [0]
        lora_targets: the layers that get adapters, such as q_proj [all linear layers of the blocks]
        lora_b_ratio: the B matrices' learning rate, as a multiple of the A matrices' [1]
        quantize: keep the blocks' frozen matrices in 4 bits
        pretrain: take pretrain's flags, and plan that
        train: tables (CSV, TSV, JSON, Parquet, Arrow or .xlsx), or a .npy file of token ids; or a frame, an
            Arrow table, a data set, a list of texts or an array of ids
        valid: a labelled table to score after each epoch; or the same in memory
        test: a table, FASTA or .txt file to predict at the end; or the same in memory
        text: the column of texts or of lists of token ids, or the two of a pair
        template: one text from several columns, such as "{title}: {body}"
        label: the label columns, or one column of lists, tags or spans
        choices: for multiple choice, the column of each choice; `label` has the answer
        label_names: names for the numbers in a list [COL_0, COL_1, ...]
        missing_label: labels that stand for no label, such as -1 or NA
        valid_text: the text columns of `valid` [as `text`]
        test_text: the text columns of `test` [as `text`]
        id: the column that identifies a row [id if there is one, else the row number]
        weight: the column of each training row's weight in the loss
        keep_columns: columns to copy to the predictions
        by: also give the metrics for each value of this column
        valid_fraction: hold out this share of each class; 0 trains on everything [0.1 without `valid` or folds]
        rows: use only the first N rows of `train`
        no_header: the first line is a row; columns are 1, 2, ...
        labels: a .npy file of labels, when `train` is one of token ids; or the same in memory
        mask: a .npy file with the attention mask of `train`; or the same in memory
        valid_labels: a .npy file of labels, when `valid` is one of token ids; or the same in memory
        valid_mask: a .npy file with the attention mask of `valid`; or the same in memory
        test_labels: a .npy file of labels, when `test` is one of token ids; or the same in memory
        test_mask: a .npy file with the attention mask of `test`; or the same in memory
        delimiter: comma, semicolon, tab, bar or a character [detected]
        encoding: such as utf-8, utf-16 or cp1251 [detected]
        quotes: whether quotes enclose fields [csv; detected in TSV]
        decimal: the mark in labels and weights [detected beside semicolons, else point]
        skip_lines: lines above the table [detected]
        sheet: of a workbook [its only one]
        max_length: the most tokens in a row [the model's limit, at most 512]
        truncate: the part of a long text that is kept; windows reads all of it [head; windows for tagging]
        chat: put each text in the model's chat template, as a user's message [as the run did]
        pad_id: the id that pads rows of token ids [the tokenizer's, else the config's]
        uppercase: turn a to z into capitals first, as a soft-masked genome needs
        kmer: cut sequence into overlapping K-mers, as DNABERT needs; 0 does not [the model's]
        tokenizer: a Hub name or folder to take the tokenizer from [the model]
        task: what the labels mean [inferred from their values]
        positive: a binary task's positive class [a word such as yes, or as the column's name says]
        label_words: the word with which a language model answers for each class, such as No Yes, or CLASS=WORD
        label_transform: regress on the logarithm of one plus each label; predictions are turned back
        no_standardize: take a regression's loss in the labels' own unit
        loss: what training lowers [by the task]
        class_weight: give each class the same weight in the loss
        label_smoothing: move this share of each target toward even odds [0]
        epochs: passes over the training rows [3; more for a small table, unless `lr` is given]
        max_steps: replaces the epochs, for the schedule too
        batch_size: rows in an optimizer step; a tagger's windows, or a ranking's groups [16]
        lr: the peak learning rate; giving it turns off the other chosen defaults [by the model's size]
        head_lr: the peak rate of the head [higher for a new head; as `lr` if that is given]
        head_start: how a new output layer starts: prior gives it the bias of the best constant, and constant
            zero weights too [by the task; random with `lr`]
        layer_decay: each layer's rate is this times that of the layer after it [1]
        optimizer: lamb scales each tensor's step by its norm [adamw]
        weight_decay: never on biases or norms [0.01]
        betas: the moments' decay rates [0.9 0.999]
        eps: the optimizer's epsilon [1e-08]
        warmup: the warm-up, as a share of the steps [0.1; 0.2 for a deep encoder, unless `lr` is given]
        warmup_steps: the warm-up, in steps
        schedule: the rate after the warm-up [linear]
        clip: the largest global gradient norm; 0 is off [1]
        ema: evaluate and save a moving average of the weights, with a decay such as 0.99
        seed: decides the split, the order, new weights and dropout [0]
        split_seed: decides the split and a new head's first weights in place of `seed`, so that runs of several
            seeds can be blended or merged [as `seed`]
        no_shuffle: take the rows in the table's order
        teacher: a run or blend whose predictions are learnt beside the labels, and in place of missing ones
        teacher_weight: the teacher's share of the loss on rows that have a label [0.5]
        temperature: divides both models' logits in the teacher's part of the loss [2]
        augment: train on both strands of DNA, or both orders of two texts, and average them to predict
        swap_classes: pairs of classes that trade places when the texts do, such as A B, or none
        folds: cross-validate over K stratified folds
        fold: train only this fold, from 0, and add it to those in `out`
        fold_column: the column that gives each row's fold; -1 is always trained on
        group: rows with the same value here are never split; a ranking orders them
        metric: what `keep` and `patience` go by [auc; accuracy for multiclass and choices; mse for regression;
            f1 for tokens; ndcg for ranking]
        eval_every: how often to evaluate [at each epoch's end; always after the last step]
        keep: which weights to keep [best; last with folds, or with few validation rows and no `lr`]
        patience: stop after this many evaluations in a row that are no better
        save_every: how often to save one [about every five minutes]
        checkpoint_dir: where they and the best weights wait [checkpoint/ in `out`]
        no_checkpoint: save none
        resume: go on with the run in `out`, or start it if there is none
        resume_from: go on with the run in this folder, which is only read
        max_time: save, export and predict before so long has passed, such as 8h30m
        device: auto, cpu, tpu, cuda[:N] or xla-cpu[:N], where N is how many devices; or one that is not
            attached, such as cuda:t4, cuda:t4x2, cuda:a100 or tpu:v5e-8 [auto]
        memory: the most host memory to use, such as 6GiB [what is available, less a margin]
        state: the type in which weights, gradients and moments are kept [f32]
        spill_dir: keep those in a file there, and stream them through memory
        layout: how several devices hold the weights and the optimizer's state; auto is chosen by the memory
            [auto]
        device_memory: the most to use on each device, such as 15GiB [what the device reports]
        precision: auto is bf16 where the device has it, else f16 on a GPU, and int16 on a CPU where that beats
            f32; int8 only predicts [auto]
        threads: threads to use [OMP_NUM_THREADS, else all the cores allowed]
        rank_timeout: under mpiexec or srun, how long a rank may be silent [20s]
        dump_stablehlo: write each program that XLA gets as a .mlir file
        out: taken so that train's flags can be passed unchanged; nothing is written
        export: what to save [all that apply]
        export_dtype: the saved model's type [f32; above 1B parameters the source's, unless that would round the
            training away]
        sample_submission: write submission.csv from `test`, in this table's columns and order; or the same in
            memory
        submit: what a submission holds [as the sample suggests]
        escape_formulas: in CSV and TSV, also escape plain ids such as -dQw4, and a submission's ids
        profile: show the steps' time by stage and by op, and write a trace
        overwrite: replace a run that is already there, once the new one has finished
        quiet: print no header and no progress
        mask_rate: the share of each row's tokens to predict [0.15]
        train_tokenizer: with `random_init`, first learn a byte-level BPE of so many tokens from `train`
        config: take options from a JSON file, such as a run's config.json; keywords win
    """
    return jobs.plan(given(locals()))


@suggesting
def load(
    model: Place | Sequence[Place],
    *,
    revision: str | None = None,
    base_model: Place | None = None,
    task: Literal["binary", "multiclass", "multilabel", "regression", "tokens", "choice", "ranking"] | None = None,
    label_words: str | Sequence[str] | None = None,
    choices: str | Sequence[str] | None = None,
    pooling: Literal["first", "mean", "last"] | None = None,
    quantize: Literal["nf4"] | None = None,
    max_length: int | None = None,
    truncate: Literal["head", "tail", "both", "windows"] | None = None,
    chat: bool | None = None,
    pad_id: int | None = None,
    uppercase: bool | None = None,
    kmer: int | None = None,
    tokenizer: Place | None = None,
    device: str | None = None,
    memory: str | int | None = None,
    device_memory: str | int | None = None,
    precision: Literal["auto", "f32", "bf16", "f16", "int16", "int8"] | None = None,
    threads: int | None = None,
    rank_timeout: str | None = None,
    dump_stablehlo: Place | None = None,
) -> Run:
    """Opens a run's folder, several to average, or a stock classifier.

    None leaves a keyword at the default that its brackets give.

    Args:
        model: a run's folder, or the Hub name or folder of a classifier or tagger; several are averaged
        revision: the branch, tag or commit of `model` on the Hub [its latest]
        base_model: if `model` is an adapter, the model under it [the one that it names]
        task: what a stock classifier's outputs mean [as its config says]
        label_words: the word with which a language model answers for each class, such as No Yes, or CLASS=WORD
        choices: for multiple choice, the column of each choice [the run's]
        pooling: how a row's tokens become its embedding [as the model does it]
        quantize: keep the blocks' frozen matrices in 4 bits
        max_length: the most tokens in a row [the run's, else the model's limit, at most 512]
        truncate: the part of a long text that is kept; windows reads all of it [the run's, else head; windows
            for a tagger]
        chat: put each text in the model's chat template, as a user's message [as the run did]
        pad_id: the id that pads rows of token ids [the tokenizer's, else the config's]
        uppercase: turn a to z into capitals first, as a soft-masked genome needs
        kmer: cut sequence into overlapping K-mers, as DNABERT needs; 0 does not [the model's]
        tokenizer: a Hub name or folder to take the tokenizer from [the model]
        device: auto, cpu, tpu, cuda[:N] or xla-cpu[:N], where N is how many devices [auto]
        memory: the most host memory to use, such as 6GiB [what is available, less a margin]
        device_memory: the most to use on each device, such as 15GiB [what the device reports]
        precision: auto is bf16 where the device has it, else f16 on a GPU, and int16 on a CPU where that beats
            f32; int8 only predicts [auto]
        threads: threads to use [OMP_NUM_THREADS, else all the cores allowed]
        rank_timeout: under mpiexec or srun, how long a rank may be silent [20s]
        dump_stablehlo: write each program that XLA gets as a .mlir file
    """
    return jobs.load(given(locals()))
