"""Written by `./run keywords` from the tables in src/options. Do not edit it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from tightfit.keywords import Place, suggesting


class ClassifierParameters:
    @suggesting
    def __init__(
        self,
        model: Place = "sentence-transformers/all-MiniLM-L6-v2",
        *,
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
        text: str | Sequence[str] | None = None,
        template: str | None = None,
        valid_fraction: float | None = None,
        max_length: int | None = None,
        truncate: Literal["head", "tail", "both", "windows"] | None = None,
        chat: bool | None = None,
        pad_id: int | None = None,
        uppercase: bool | None = None,
        kmer: int | None = None,
        tokenizer: Place | None = None,
        label_words: str | Sequence[str] | None = None,
        no_standardize: bool | None = None,
        loss: Literal["bce", "cross-entropy", "focal", "mse", "mae", "huber"] | None = None,
        class_weight: Literal["balanced"] | dict[Any, float] | None = None,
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
        folds: int | None = None,
        metric: str | None = None,
        eval_every: int | None = None,
        keep: Literal["best", "last"] | None = None,
        patience: int | None = None,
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
        export_dtype: Literal["f32", "bf16", "f16"] | None = None,
        quiet: bool = True,
    ) -> None:
        """Takes the keywords of `train`.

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
            text: the column of texts or of lists of token ids, or the two of a pair
            template: one text from several columns, such as "{title}: {body}"
            valid_fraction: hold out this share of the rows [0; 0.1 if a parameter needs validation rows]
            max_length: the most tokens in a row [the model's limit, at most 512]
            truncate: the part of a long text that is kept; windows reads all of it [head; windows for tagging]
            chat: put each text in the model's chat template, as a user's message [as the run did]
            pad_id: the id that pads rows of token ids [the tokenizer's, else the config's]
            uppercase: turn a to z into capitals first, as a soft-masked genome needs
            kmer: cut sequence into overlapping K-mers, as DNABERT needs; 0 does not [the model's]
            tokenizer: a Hub name or folder to take the tokenizer from [the model]
            label_words: the word with which a language model answers for each class, such as No Yes, or CLASS=WORD
            no_standardize: take a regression's loss in the labels' own unit
            loss: what training lowers [by the task]
            class_weight: "balanced", or by class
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
            folds: cross-validate over K stratified folds
            metric: what `keep` and `patience` go by [auc; accuracy for multiclass and choices; mse for regression;
                f1 for tokens; ndcg for ranking]
            eval_every: how often to evaluate [at each epoch's end; always after the last step]
            keep: which weights to keep [best; last with folds, or with few validation rows and no `lr`]
            patience: stop after this many evaluations in a row that are no better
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
            export_dtype: the saved model's type [f32; above 1B parameters the source's, unless that would round the
                training away]
            quiet: print no header and no progress
        """
        self.model = model
        self.revision = revision
        self.base_model = base_model
        self.pooling = pooling
        self.head = head
        self.dropout = dropout
        self.head_dropout = head_dropout
        self.add_tokens = add_tokens
        self.random_init = random_init
        self.freeze = freeze
        self.lora = lora
        self.lora_alpha = lora_alpha
        self.lora_dropout = lora_dropout
        self.lora_targets = lora_targets
        self.lora_b_ratio = lora_b_ratio
        self.quantize = quantize
        self.text = text
        self.template = template
        self.valid_fraction = valid_fraction
        self.max_length = max_length
        self.truncate = truncate
        self.chat = chat
        self.pad_id = pad_id
        self.uppercase = uppercase
        self.kmer = kmer
        self.tokenizer = tokenizer
        self.label_words = label_words
        self.no_standardize = no_standardize
        self.loss = loss
        self.class_weight = class_weight
        self.label_smoothing = label_smoothing
        self.epochs = epochs
        self.max_steps = max_steps
        self.batch_size = batch_size
        self.lr = lr
        self.head_lr = head_lr
        self.head_start = head_start
        self.layer_decay = layer_decay
        self.optimizer = optimizer
        self.weight_decay = weight_decay
        self.betas = betas
        self.eps = eps
        self.warmup = warmup
        self.warmup_steps = warmup_steps
        self.schedule = schedule
        self.clip = clip
        self.ema = ema
        self.seed = seed
        self.split_seed = split_seed
        self.no_shuffle = no_shuffle
        self.folds = folds
        self.metric = metric
        self.eval_every = eval_every
        self.keep = keep
        self.patience = patience
        self.device = device
        self.memory = memory
        self.state = state
        self.spill_dir = spill_dir
        self.layout = layout
        self.device_memory = device_memory
        self.precision = precision
        self.threads = threads
        self.rank_timeout = rank_timeout
        self.dump_stablehlo = dump_stablehlo
        self.export_dtype = export_dtype
        self.quiet = quiet


class RegressorParameters:
    @suggesting
    def __init__(
        self,
        model: Place = "sentence-transformers/all-MiniLM-L6-v2",
        *,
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
        text: str | Sequence[str] | None = None,
        template: str | None = None,
        valid_fraction: float | None = None,
        max_length: int | None = None,
        truncate: Literal["head", "tail", "both", "windows"] | None = None,
        chat: bool | None = None,
        pad_id: int | None = None,
        uppercase: bool | None = None,
        kmer: int | None = None,
        tokenizer: Place | None = None,
        label_transform: Literal["log1p", "log10p", "none"] | None = None,
        no_standardize: bool | None = None,
        loss: Literal["bce", "cross-entropy", "focal", "mse", "mae", "huber"] | None = None,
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
        folds: int | None = None,
        metric: str | None = None,
        eval_every: int | None = None,
        keep: Literal["best", "last"] | None = None,
        patience: int | None = None,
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
        export_dtype: Literal["f32", "bf16", "f16"] | None = None,
        quiet: bool = True,
    ) -> None:
        """Takes the keywords of `train`.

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
            text: the column of texts or of lists of token ids, or the two of a pair
            template: one text from several columns, such as "{title}: {body}"
            valid_fraction: hold out this share of the rows [0; 0.1 if a parameter needs validation rows]
            max_length: the most tokens in a row [the model's limit, at most 512]
            truncate: the part of a long text that is kept; windows reads all of it [head; windows for tagging]
            chat: put each text in the model's chat template, as a user's message [as the run did]
            pad_id: the id that pads rows of token ids [the tokenizer's, else the config's]
            uppercase: turn a to z into capitals first, as a soft-masked genome needs
            kmer: cut sequence into overlapping K-mers, as DNABERT needs; 0 does not [the model's]
            tokenizer: a Hub name or folder to take the tokenizer from [the model]
            label_transform: regress on the logarithm of one plus each label; predictions are turned back
            no_standardize: take a regression's loss in the labels' own unit
            loss: what training lowers [by the task]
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
            folds: cross-validate over K stratified folds
            metric: what `keep` and `patience` go by [auc; accuracy for multiclass and choices; mse for regression;
                f1 for tokens; ndcg for ranking]
            eval_every: how often to evaluate [at each epoch's end; always after the last step]
            keep: which weights to keep [best; last with folds, or with few validation rows and no `lr`]
            patience: stop after this many evaluations in a row that are no better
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
            export_dtype: the saved model's type [f32; above 1B parameters the source's, unless that would round the
                training away]
            quiet: print no header and no progress
        """
        self.model = model
        self.revision = revision
        self.base_model = base_model
        self.pooling = pooling
        self.head = head
        self.dropout = dropout
        self.head_dropout = head_dropout
        self.add_tokens = add_tokens
        self.random_init = random_init
        self.freeze = freeze
        self.lora = lora
        self.lora_alpha = lora_alpha
        self.lora_dropout = lora_dropout
        self.lora_targets = lora_targets
        self.lora_b_ratio = lora_b_ratio
        self.quantize = quantize
        self.text = text
        self.template = template
        self.valid_fraction = valid_fraction
        self.max_length = max_length
        self.truncate = truncate
        self.chat = chat
        self.pad_id = pad_id
        self.uppercase = uppercase
        self.kmer = kmer
        self.tokenizer = tokenizer
        self.label_transform = label_transform
        self.no_standardize = no_standardize
        self.loss = loss
        self.epochs = epochs
        self.max_steps = max_steps
        self.batch_size = batch_size
        self.lr = lr
        self.head_lr = head_lr
        self.head_start = head_start
        self.layer_decay = layer_decay
        self.optimizer = optimizer
        self.weight_decay = weight_decay
        self.betas = betas
        self.eps = eps
        self.warmup = warmup
        self.warmup_steps = warmup_steps
        self.schedule = schedule
        self.clip = clip
        self.ema = ema
        self.seed = seed
        self.split_seed = split_seed
        self.no_shuffle = no_shuffle
        self.folds = folds
        self.metric = metric
        self.eval_every = eval_every
        self.keep = keep
        self.patience = patience
        self.device = device
        self.memory = memory
        self.state = state
        self.spill_dir = spill_dir
        self.layout = layout
        self.device_memory = device_memory
        self.precision = precision
        self.threads = threads
        self.rank_timeout = rank_timeout
        self.dump_stablehlo = dump_stablehlo
        self.export_dtype = export_dtype
        self.quiet = quiet
