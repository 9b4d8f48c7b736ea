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
    equal_weights: bool | None = None,
    merge: bool | None = None,
    out: Place | None = None,
    sample_submission: Data | None = None,
    submit: Literal["probability", "class"] | None = None,
    escape_formulas: bool | None = None,
    overwrite: bool | None = None,
    quiet: bool | None = None,
) -> Run:
    """Weighs the stored predictions of finished runs, or with `merge` averages their weights into one model.

    Defaults are in [brackets], and None leaves a keyword at its default.

    Args:
        runs: the folders of finished runs that held out the same rows
        metric: the metric that the runs' weights are fitted for [the first run's]
        equal_weights: take the runs' plain mean, and fit only its thresholds or cut points
        merge: average the weights of the runs' models into one model, and not their predictions
        out: the folder for the blend, which predict takes as `model`
        sample_submission: write submission.csv with the columns and the row order of this sample [as the first
            run's submission]; or the same in memory
        submit: whether the submission holds probabilities or classes [inferred from the sample]
        escape_formulas: in CSV and TSV output, escape every cell that a spreadsheet could run as a formula,
            even ids such as -dQw4 and a submission's ids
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

    Defaults are in [brackets], and None leaves a keyword at its default.

    Args:
        model: the model or LoRA adapter to start from, as a Hub name or a folder
        revision: the branch, tag or commit of `model` on the Hub [its latest]
        base_model: the base model, if `model` is a LoRA adapter [the one that the adapter names]
        pooling: how the tokens' hidden states are pooled into one vector [as in Transformers' classifier for
            this model]
        head: the layers after the pooling: stock is Transformers' head for this model, and mlp:N has one hidden
            layer of N units [stock, or the head that the model was trained with]
        dropout: the dropout probability throughout the model [from the model's config; 0 for a regression,
            unless `lr` is given]
        head_dropout: the dropout probability in the head [the same as `dropout`]
        add_tokens: new tokens for the tokenizer and the embeddings, such as a field marker, or \n for a newline
        random_init: read only the config and the tokenizer, and start from random weights
        freeze: train neither the embeddings nor the first N layers
        lora: train LoRA adapters of this rank and the head, and freeze the rest of the model
        lora_alpha: LoRA's alpha; each adapter's output is scaled by alpha / rank [twice the rank]
        lora_dropout: the dropout probability of the adapters' inputs [0]
        lora_targets: the layers that get adapters, such as q_proj [all linear layers of the blocks]
        lora_b_ratio: the learning rate of LoRA's B matrices, as a multiple of that of its A matrices [1]
        quantize: quantise the frozen linear layers to 4 bits; with `lora`, this is QLoRA
        train: the training table (CSV, TSV, JSON, Parquet, Arrow or .xlsx), or a .npy file of token ids;
            several tables are joined; or a frame, an Arrow table, a data set, a list of texts or an array of
            ids
        valid: a labelled table to score after each epoch, in place of a share of `train`; or the same in memory
        test: a table, FASTA or .txt file to predict at the end; or the same in memory
        text: the column of texts, or two columns for pairs of texts; a column may hold lists of token ids
        template: build each text from several columns, such as "{title}: {body}"
        label: the column to predict, or several; one column may hold lists of labels, tags or spans
        choices: for multiple choice, the column of each choice; `label` has the answer
        label_names: names for the items of a label column of lists, or for tags that are numbers [COL_0, COL_1,
            ...]
        missing_label: values which mean that a row has no label, such as -1 or NA
        valid_text: the text columns of `valid` [the same as `text`]
        test_text: the text columns of `test` [the same as `text`]
        id: the column that identifies a row [id if there is one, else the row number]
        weight: the column of each training row's weight in the loss
        keep_columns: columns to copy to the predictions
        by: also give the metrics for each value of this column
        valid_fraction: hold out this share of each class for validation; 0 trains on everything [0.1 without
            `valid` or folds]
        rows: use only the first N rows of `train`
        no_header: the table has no header line, so its columns are called 1, 2 and so on
        labels: a .npy file of labels, if `train` is a .npy file of token ids; or the same in memory
        mask: a .npy file with the attention mask of `train`; or the same in memory
        valid_labels: a .npy file of labels, if `valid` is a .npy file of token ids; or the same in memory
        valid_mask: a .npy file with the attention mask of `valid`; or the same in memory
        test_labels: a .npy file of labels, if `test` is a .npy file of token ids; or the same in memory
        test_mask: a .npy file with the attention mask of `test`; or the same in memory
        delimiter: what separates the columns: comma, semicolon, tab, bar or one character [detected]
        encoding: the file's character encoding, such as utf-8, utf-16 or cp1251 [detected]
        quotes: whether double quotes enclose fields, as in CSV, or are ordinary characters [csv; detected in
            TSV]
        decimal: the decimal mark in labels and weights [detected if semicolons separate the columns, else
            point]
        skip_lines: skip this many lines at the top of the file [detected]
        sheet: the sheet to read from an Excel workbook [its only sheet]
        max_length: truncate each text to this many tokens [the model's limit, at most 512]
        truncate: which part of a long text to keep; windows reads all of it in overlapping pieces [head;
            windows for tagging]
        chat: put each text in the model's chat template, as a user's message [on if the model was trained with
            it]
        pad_id: the padding id, for input that is already token ids [the tokenizer's, else the config's]
        uppercase: convert a to z to capitals before tokenising, as a soft-masked genome needs
        kmer: split DNA into overlapping k-mers of this length, as DNABERT needs; 0 turns that off [as the model
            was trained]
        tokenizer: a Hub name or folder to take the tokenizer from [the model]
        task: the kind of task to train for [inferred from the labels]
        positive: the positive class of a binary task [inferred from a name such as yes, or from the column's
            name]
        label_words: the word with which a language model answers for each class, such as No Yes, or CLASS=WORD
        label_transform: train a regression on log(1 + label); predictions are converted back to the labels'
            unit
        no_standardize: do not standardise a regression's labels before computing the loss
        loss: the loss function [chosen for the task]
        class_weight: give each class the same weight in the loss
        label_smoothing: mix this share of the uniform distribution into each target [0]
        epochs: passes over the training rows [3; more for a small table, unless `lr` is given]
        max_steps: train for this many steps in place of `epochs`; the learning rate schedule spans them
        batch_size: the number of rows in each optimizer step; it counts windows for tagging, and groups for
            ranking [16]
        lr: the peak learning rate; if you give it, tightfit stops choosing the other hyperparameters and uses
            fixed defaults [chosen from the model's size]
        head_lr: the peak learning rate of the head [higher for a new head; the same as `lr` if you give that]
        head_start: how a new output layer is initialised; prior sets its bias to predict the class frequencies
            or the labels' mean, and constant also sets its weights to zero [chosen for the task; random with
            `lr`]
        layer_decay: multiply the learning rate by this for each layer, from the last layer down [1]
        optimizer: the optimizer; LAMB scales each tensor's update by the tensor's norm [adamw]
        weight_decay: the weight decay, which does not apply to biases or normalisation layers [0.01]
        betas: the decay rates of the optimizer's first and second moments [0.9 0.999]
        eps: the optimizer's epsilon [1e-08]
        warmup: the share of the steps over which the learning rate rises to its peak [0.1; 0.2 for a deep
            encoder, unless `lr` is given]
        warmup_steps: the length of the warm-up in steps, in place of `warmup`
        schedule: how the learning rate changes after the warm-up [linear]
        clip: clip the gradients to this global norm; 0 turns clipping off [1]
        ema: evaluate and save a moving average of the weights, with a decay such as 0.99
        seed: the random seed for the validation split, the rows' order, new weights and dropout [0]
        split_seed: a separate seed for the split and a new head's initial weights, so that runs with different
            `seed` can be blended or merged [the same as `seed`]
        no_shuffle: train on the rows in the table's order
        teacher: distil this run or blend: learn from its predictions as well as from the labels, and on rows
            that have no label
        teacher_weight: the teacher's share of the loss on rows that have a label [0.5]
        temperature: the distillation temperature, which divides both models' logits [1]
        augment: train on both strands of DNA, or both orders of two texts, and average them to predict
        swap_classes: with `augment` swap, the pairs of classes that trade places when the texts do, such as A
            B, or none
        folds: cross-validate over K stratified folds
        fold: train only this fold, counted from 0, and add it to those in `out`
        fold_column: the column that gives each row's fold; rows with -1 are never held out
        group: keep rows with the same value in this column on one side of every split; for ranking, the column
            that identifies the query
        metric: the metric that the run is judged by, and that `keep` and `patience` use [auc; accuracy for
            multiclass and choices; mse for regression; f1 for tokens; ndcg for ranking]
        eval_every: evaluate every so many steps, and after the last one [at the end of each epoch]
        keep: whether to keep the weights with the best validation score, or the last ones [best; last with
            folds, or with few validation rows and no `lr`]
        patience: stop early after this many evaluations in a row without improvement
        save_every: save a checkpoint every so many steps [about every five minutes]
        checkpoint_dir: the folder for checkpoints, and for the best weights so far [checkpoint/ in `out`]
        no_checkpoint: save no checkpoints
        resume: continue the run in `out`, or start it if there is none
        resume_from: continue the run in this folder, leaving it unchanged and writing to `out`
        max_time: stop in time to save a checkpoint, the model and its predictions within this limit, such as
            8h30m
        device: where to compute: auto, cpu, tpu, cuda[:N] or xla-cpu[:N], where N is how many devices [auto]
        memory: the most host memory to use, such as 6GiB [what is available, less a margin]
        state: the data type of the weights, the gradients and the optimizer's moments; bf16 halves their memory
            [f32]
        spill_dir: keep the weights, the gradients and the optimizer's moments in a file in this folder, to save
            memory
        layout: how several devices hold the weights and the optimizer's state; auto is chosen by the memory
            [auto]
        device_memory: the most to use on each device, such as 15GiB [what the device reports]
        precision: the data type of matrix products; auto takes bf16 if the device has it, else f16 on a GPU, or
            int16 on a CPU where that is faster than f32; int8 is only for prediction [auto]
        threads: the number of CPU threads [OMP_NUM_THREADS, else all the cores allowed]
        rank_timeout: under mpiexec or srun, end the job if a process does not respond for this long [20s]
        dump_stablehlo: write each program that XLA compiles to this folder, as a .mlir file
        out: the folder for the model, the predictions and the log
        export: what to save: the whole model, the LoRA adapter, or nothing [the model, and the adapter too with
            `lora`]
        export_dtype: the data type of the saved model [f32; above 1B parameters, that of the starting model,
            unless rounding to it would undo the training]
        sample_submission: write the predictions for `test` to submission.csv, with the columns and the row
            order of this sample; or the same in memory
        submit: whether the submission holds probabilities or classes [inferred from the sample]
        escape_formulas: in CSV and TSV output, escape every cell that a spreadsheet could run as a formula,
            even ids such as -dQw4 and a submission's ids
        profile: show where the training time goes, by layer and by operation, and write a trace
        overwrite: replace the run that is already in `out`, once the new one has finished
        quiet: print no header and no progress
        config: take options from a JSON file, such as a run's config.json; keywords override them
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

    Defaults are in [brackets], and None leaves a keyword at its default.

    Args:
        model: the encoder to start from, as a Hub name or a folder
        revision: the branch, tag or commit of `model` on the Hub [its latest]
        dropout: the dropout probability throughout the model [from the model's config]
        random_init: read only the config and the tokenizer, and start from random weights
        freeze: train neither the embeddings nor the first N layers
        lora: train LoRA adapters of this rank and the head, and freeze the rest of the model
        lora_alpha: LoRA's alpha; each adapter's output is scaled by alpha / rank [twice the rank]
        lora_dropout: the dropout probability of the adapters' inputs [0]
        lora_targets: the layers that get adapters, such as q_proj [all linear layers of the blocks]
        lora_b_ratio: the learning rate of LoRA's B matrices, as a multiple of that of its A matrices [1]
        train: the texts to learn from: a table, a FASTA file, a .txt file with one text on each line, or a .npy
            file of token ids; or a frame, an Arrow table, a data set, a list of texts or an array of ids
        valid: texts to score after each epoch; or the same in memory
        text: a table's column of texts, or of lists of token ids
        template: build each text from several columns, such as "{title}: {body}"
        valid_text: the text column of `valid` [the same as `text`]
        valid_fraction: hold out this share of the rows for validation; 0 trains on everything [0.1 without
            `valid`]
        rows: use only the first N texts of `train`
        no_header: the table has no header line, so its columns are called 1, 2 and so on
        mask: a .npy file with the attention mask of `train`; or the same in memory
        valid_mask: a .npy file with the attention mask of `valid`; or the same in memory
        delimiter: what separates the columns: comma, semicolon, tab, bar or one character [detected]
        encoding: the file's character encoding, such as utf-8, utf-16 or cp1251 [detected]
        quotes: whether double quotes enclose fields, as in CSV, or are ordinary characters [csv; detected in
            TSV]
        skip_lines: skip this many lines at the top of the file [detected]
        sheet: the sheet to read from an Excel workbook [its only sheet]
        max_length: the most tokens in a row; a longer text is split into several rows [the model's limit, at
            most 512]
        pad_id: the padding id, for input that is already token ids [the tokenizer's, else the config's]
        uppercase: convert a to z to capitals before tokenising, as a soft-masked genome needs
        kmer: split DNA into overlapping k-mers of this length, as DNABERT needs; 0 turns that off [as the model
            was trained]
        tokenizer: a Hub name or folder to take the tokenizer from [the model]
        mask_rate: the share of each row's tokens to mask and predict [0.15]
        train_tokenizer: with `random_init`, first learn a byte-level BPE tokenizer with this many tokens from
            `train`
        epochs: passes over the training rows [3]
        max_steps: train for this many steps in place of `epochs`; the learning rate schedule spans them
        batch_size: the number of rows in each optimizer step; it counts windows for tagging, and groups for
            ranking [16]
        lr: the peak learning rate; if you give it, tightfit stops choosing the other hyperparameters and uses
            fixed defaults [chosen from the model's size]
        head_lr: the peak learning rate of the head [the same as `lr`]
        layer_decay: multiply the learning rate by this for each layer, from the last layer down [1]
        optimizer: the optimizer; LAMB scales each tensor's update by the tensor's norm [adamw]
        weight_decay: the weight decay, which does not apply to biases or normalisation layers [0.01]
        betas: the decay rates of the optimizer's first and second moments [0.9 0.999]
        eps: the optimizer's epsilon [1e-08]
        warmup: the share of the steps over which the learning rate rises to its peak [0.1; 0.2 for a deep
            encoder, unless `lr` is given]
        warmup_steps: the length of the warm-up in steps, in place of `warmup`
        schedule: how the learning rate changes after the warm-up [linear]
        clip: clip the gradients to this global norm; 0 turns clipping off [1]
        ema: evaluate and save a moving average of the weights, with a decay such as 0.99
        seed: the random seed for the validation split, the rows' order, new weights and dropout [0]
        split_seed: a separate seed for the split and a new head's initial weights, so that runs with different
            `seed` can be blended or merged [the same as `seed`]
        no_shuffle: train on the rows in the table's order
        metric: the metric that `keep` and `patience` use: loss or masked_accuracy [loss]
        eval_every: evaluate every so many steps, and after the last one [at the end of each epoch]
        keep: whether to keep the weights with the best validation score, or the last ones [best]
        patience: stop early after this many evaluations in a row without improvement
        save_every: save a checkpoint every so many steps [about every five minutes]
        checkpoint_dir: the folder for checkpoints, and for the best weights so far [checkpoint/ in `out`]
        no_checkpoint: save no checkpoints
        resume: continue the run in `out`, or start it if there is none
        resume_from: continue the run in this folder, leaving it unchanged and writing to `out`
        max_time: stop in time to save a checkpoint, the model and its predictions within this limit, such as
            8h30m
        device: where to compute: auto, cpu, tpu, cuda[:N] or xla-cpu[:N], where N is how many devices [auto]
        memory: the most host memory to use, such as 6GiB [what is available, less a margin]
        state: the data type of the weights, the gradients and the optimizer's moments; bf16 halves their memory
            [f32]
        spill_dir: keep the weights, the gradients and the optimizer's moments in a file in this folder, to save
            memory
        layout: how several devices hold the weights and the optimizer's state; auto is chosen by the memory
            [auto]
        device_memory: the most to use on each device, such as 15GiB [what the device reports]
        precision: the data type of matrix products; auto takes bf16 if the device has it, else f16 on a GPU, or
            int16 on a CPU where that is faster than f32; int8 is only for prediction [auto]
        threads: the number of CPU threads [OMP_NUM_THREADS, else all the cores allowed]
        rank_timeout: under mpiexec or srun, end the job if a process does not respond for this long [20s]
        dump_stablehlo: write each program that XLA compiles to this folder, as a .mlir file
        out: the folder for the model and the log
        export: what to save; LoRA adapters are merged into the model [model]
        export_dtype: the data type of the saved model [f32; above 1B parameters, that of the starting model,
            unless rounding to it would undo the training]
        profile: show where the training time goes, by layer and by operation, and write a trace
        overwrite: replace the run that is already in `out`, once the new one has finished
        quiet: print no header and no progress
        config: take options from a JSON file, such as a run's config.json; keywords override them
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

    Defaults are in [brackets], and None leaves a keyword at its default.

    Args:
        model: the model or LoRA adapter to start from, as a Hub name or a folder
        revision: the branch, tag or commit of `model` on the Hub [its latest]
        base_model: the base model, if `model` is a LoRA adapter [the one that the adapter names]
        pooling: how the tokens' hidden states are pooled into one vector [as in Transformers' classifier for
            this model]
        head: the layers after the pooling: stock is Transformers' head for this model, and mlp:N has one hidden
            layer of N units [stock, or the head that the model was trained with]
        dropout: the dropout probability throughout the model [from the model's config; 0 for a regression,
            unless `lr` is given]
        head_dropout: the dropout probability in the head [the same as `dropout`]
        add_tokens: new tokens for the tokenizer and the embeddings, such as a field marker, or \n for a newline
        random_init: read only the config and the tokenizer, and start from random weights
        freeze: train neither the embeddings nor the first N layers
        lora: train LoRA adapters of this rank and the head, and freeze the rest of the model
        lora_alpha: LoRA's alpha; each adapter's output is scaled by alpha / rank [twice the rank]
        lora_dropout: the dropout probability of the adapters' inputs [0]
        lora_targets: the layers that get adapters, such as q_proj [all linear layers of the blocks]
        lora_b_ratio: the learning rate of LoRA's B matrices, as a multiple of that of its A matrices [1]
        quantize: quantise the frozen linear layers to 4 bits; with `lora`, this is QLoRA
        pretrain: plan a pretrain run, and take that command's flags
        train: the training table (CSV, TSV, JSON, Parquet, Arrow or .xlsx), or a .npy file of token ids;
            several tables are joined; or a frame, an Arrow table, a data set, a list of texts or an array of
            ids
        valid: a labelled table to score after each epoch, in place of a share of `train`; or the same in memory
        test: a table, FASTA or .txt file to predict at the end; or the same in memory
        text: the column of texts, or two columns for pairs of texts; a column may hold lists of token ids
        template: build each text from several columns, such as "{title}: {body}"
        label: the column to predict, or several; one column may hold lists of labels, tags or spans
        choices: for multiple choice, the column of each choice; `label` has the answer
        label_names: names for the items of a label column of lists, or for tags that are numbers [COL_0, COL_1,
            ...]
        missing_label: values which mean that a row has no label, such as -1 or NA
        valid_text: the text columns of `valid` [the same as `text`]
        test_text: the text columns of `test` [the same as `text`]
        id: the column that identifies a row [id if there is one, else the row number]
        weight: the column of each training row's weight in the loss
        keep_columns: columns to copy to the predictions
        by: also give the metrics for each value of this column
        valid_fraction: hold out this share of each class for validation; 0 trains on everything [0.1 without
            `valid` or folds]
        rows: use only the first N rows of `train`
        no_header: the table has no header line, so its columns are called 1, 2 and so on
        labels: a .npy file of labels, if `train` is a .npy file of token ids; or the same in memory
        mask: a .npy file with the attention mask of `train`; or the same in memory
        valid_labels: a .npy file of labels, if `valid` is a .npy file of token ids; or the same in memory
        valid_mask: a .npy file with the attention mask of `valid`; or the same in memory
        test_labels: a .npy file of labels, if `test` is a .npy file of token ids; or the same in memory
        test_mask: a .npy file with the attention mask of `test`; or the same in memory
        delimiter: what separates the columns: comma, semicolon, tab, bar or one character [detected]
        encoding: the file's character encoding, such as utf-8, utf-16 or cp1251 [detected]
        quotes: whether double quotes enclose fields, as in CSV, or are ordinary characters [csv; detected in
            TSV]
        decimal: the decimal mark in labels and weights [detected if semicolons separate the columns, else
            point]
        skip_lines: skip this many lines at the top of the file [detected]
        sheet: the sheet to read from an Excel workbook [its only sheet]
        max_length: truncate each text to this many tokens [the model's limit, at most 512]
        truncate: which part of a long text to keep; windows reads all of it in overlapping pieces [head;
            windows for tagging]
        chat: put each text in the model's chat template, as a user's message [on if the model was trained with
            it]
        pad_id: the padding id, for input that is already token ids [the tokenizer's, else the config's]
        uppercase: convert a to z to capitals before tokenising, as a soft-masked genome needs
        kmer: split DNA into overlapping k-mers of this length, as DNABERT needs; 0 turns that off [as the model
            was trained]
        tokenizer: a Hub name or folder to take the tokenizer from [the model]
        task: the kind of task to train for [inferred from the labels]
        positive: the positive class of a binary task [inferred from a name such as yes, or from the column's
            name]
        label_words: the word with which a language model answers for each class, such as No Yes, or CLASS=WORD
        label_transform: train a regression on log(1 + label); predictions are converted back to the labels'
            unit
        no_standardize: do not standardise a regression's labels before computing the loss
        loss: the loss function [chosen for the task]
        class_weight: give each class the same weight in the loss
        label_smoothing: mix this share of the uniform distribution into each target [0]
        epochs: passes over the training rows [3; more for a small table, unless `lr` is given]
        max_steps: train for this many steps in place of `epochs`; the learning rate schedule spans them
        batch_size: the number of rows in each optimizer step; it counts windows for tagging, and groups for
            ranking [16]
        lr: the peak learning rate; if you give it, tightfit stops choosing the other hyperparameters and uses
            fixed defaults [chosen from the model's size]
        head_lr: the peak learning rate of the head [higher for a new head; the same as `lr` if you give that]
        head_start: how a new output layer is initialised; prior sets its bias to predict the class frequencies
            or the labels' mean, and constant also sets its weights to zero [chosen for the task; random with
            `lr`]
        layer_decay: multiply the learning rate by this for each layer, from the last layer down [1]
        optimizer: the optimizer; LAMB scales each tensor's update by the tensor's norm [adamw]
        weight_decay: the weight decay, which does not apply to biases or normalisation layers [0.01]
        betas: the decay rates of the optimizer's first and second moments [0.9 0.999]
        eps: the optimizer's epsilon [1e-08]
        warmup: the share of the steps over which the learning rate rises to its peak [0.1; 0.2 for a deep
            encoder, unless `lr` is given]
        warmup_steps: the length of the warm-up in steps, in place of `warmup`
        schedule: how the learning rate changes after the warm-up [linear]
        clip: clip the gradients to this global norm; 0 turns clipping off [1]
        ema: evaluate and save a moving average of the weights, with a decay such as 0.99
        seed: the random seed for the validation split, the rows' order, new weights and dropout [0]
        split_seed: a separate seed for the split and a new head's initial weights, so that runs with different
            `seed` can be blended or merged [the same as `seed`]
        no_shuffle: train on the rows in the table's order
        teacher: distil this run or blend: learn from its predictions as well as from the labels, and on rows
            that have no label
        teacher_weight: the teacher's share of the loss on rows that have a label [0.5]
        temperature: the distillation temperature, which divides both models' logits [1]
        augment: train on both strands of DNA, or both orders of two texts, and average them to predict
        swap_classes: with `augment` swap, the pairs of classes that trade places when the texts do, such as A
            B, or none
        folds: cross-validate over K stratified folds
        fold: train only this fold, counted from 0, and add it to those in `out`
        fold_column: the column that gives each row's fold; rows with -1 are never held out
        group: keep rows with the same value in this column on one side of every split; for ranking, the column
            that identifies the query
        metric: the metric that the run is judged by, and that `keep` and `patience` use [auc; accuracy for
            multiclass and choices; mse for regression; f1 for tokens; ndcg for ranking]
        eval_every: evaluate every so many steps, and after the last one [at the end of each epoch]
        keep: whether to keep the weights with the best validation score, or the last ones [best; last with
            folds, or with few validation rows and no `lr`]
        patience: stop early after this many evaluations in a row without improvement
        save_every: save a checkpoint every so many steps [about every five minutes]
        checkpoint_dir: the folder for checkpoints, and for the best weights so far [checkpoint/ in `out`]
        no_checkpoint: save no checkpoints
        resume: continue the run in `out`, or start it if there is none
        resume_from: continue the run in this folder, leaving it unchanged and writing to `out`
        max_time: stop in time to save a checkpoint, the model and its predictions within this limit, such as
            8h30m
        device: where to compute: auto, cpu, tpu, cuda[:N] or xla-cpu[:N], where N is how many devices; or one
            that is not attached, such as cuda:t4, cuda:t4x2, cuda:a100 or tpu:v5e-8 [auto]
        memory: the most host memory to use, such as 6GiB [what is available, less a margin]
        state: the data type of the weights, the gradients and the optimizer's moments; bf16 halves their memory
            [f32]
        spill_dir: keep the weights, the gradients and the optimizer's moments in a file in this folder, to save
            memory
        layout: how several devices hold the weights and the optimizer's state; auto is chosen by the memory
            [auto]
        device_memory: the most to use on each device, such as 15GiB [what the device reports]
        precision: the data type of matrix products; auto takes bf16 if the device has it, else f16 on a GPU, or
            int16 on a CPU where that is faster than f32; int8 is only for prediction [auto]
        threads: the number of CPU threads [OMP_NUM_THREADS, else all the cores allowed]
        rank_timeout: under mpiexec or srun, end the job if a process does not respond for this long [20s]
        dump_stablehlo: write each program that XLA compiles to this folder, as a .mlir file
        out: accepted so that train's flags can be passed unchanged; nothing is written
        export: what to save: the whole model, the LoRA adapter, or nothing [the model, and the adapter too with
            `lora`]
        export_dtype: the data type of the saved model [f32; above 1B parameters, that of the starting model,
            unless rounding to it would undo the training]
        sample_submission: write the predictions for `test` to submission.csv, with the columns and the row
            order of this sample; or the same in memory
        submit: whether the submission holds probabilities or classes [inferred from the sample]
        escape_formulas: in CSV and TSV output, escape every cell that a spreadsheet could run as a formula,
            even ids such as -dQw4 and a submission's ids
        profile: show where the training time goes, by layer and by operation, and write a trace
        overwrite: replace the run that is already in `out`, once the new one has finished
        quiet: print no header and no progress
        mask_rate: the share of each row's tokens to mask and predict [0.15]
        train_tokenizer: with `random_init`, first learn a byte-level BPE tokenizer with this many tokens from
            `train`
        config: take options from a JSON file, such as a run's config.json; keywords override them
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
    """Opens a run's folder, several to average, or a Transformers classifier.

    Defaults are in [brackets], and None leaves a keyword at its default.

    Args:
        model: a run's folder, or the Hub name or folder of a classifier or tagger; several are averaged
        revision: the branch, tag or commit of `model` on the Hub [its latest]
        base_model: the base model, if `model` is a LoRA adapter [the one that the adapter names]
        task: what the outputs of a classifier that Transformers saved mean [from its config]
        label_words: the word with which a language model answers for each class, such as No Yes, or CLASS=WORD
        choices: for multiple choice, the column of each choice [as in training]
        pooling: with `output` embedding, how the tokens' hidden states are pooled [as the model does it]
        quantize: quantise the frozen linear layers to 4 bits; with `lora`, this is QLoRA
        max_length: truncate each text to this many tokens [as in training, else the model's limit, at most 512]
        truncate: which part of a long text to keep; windows reads all of it in overlapping pieces [as in
            training, else head; windows for a tagger]
        chat: put each text in the model's chat template, as a user's message [on if the model was trained with
            it]
        pad_id: the padding id, for input that is already token ids [the tokenizer's, else the config's]
        uppercase: convert a to z to capitals before tokenising, as a soft-masked genome needs
        kmer: split DNA into overlapping k-mers of this length, as DNABERT needs; 0 turns that off [as the model
            was trained]
        tokenizer: a Hub name or folder to take the tokenizer from [the model]
        device: where to compute: auto, cpu, tpu, cuda[:N] or xla-cpu[:N], where N is how many devices [auto]
        memory: the most host memory to use, such as 6GiB [what is available, less a margin]
        device_memory: the most to use on each device, such as 15GiB [what the device reports]
        precision: the data type of matrix products; auto takes bf16 if the device has it, else f16 on a GPU, or
            int16 on a CPU where that is faster than f32; int8 is only for prediction [auto]
        threads: the number of CPU threads [OMP_NUM_THREADS, else all the cores allowed]
        rank_timeout: under mpiexec or srun, end the job if a process does not respond for this long [20s]
        dump_stablehlo: write each program that XLA compiles to this folder, as a .mlir file
    """
    return jobs.load(given(locals()))
