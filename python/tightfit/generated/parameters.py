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
            text: the column of texts, or two columns for pairs of texts; a column may hold lists of token ids
            template: build each text from several columns, such as "{title}: {body}"
            valid_fraction: hold out this share of the rows [0; 0.1 if a parameter needs validation rows]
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
            label_words: the word with which a language model answers for each class, such as No Yes, or CLASS=WORD
            no_standardize: do not standardise a regression's labels before computing the loss
            loss: the loss function [chosen for the task]
            class_weight: "balanced", or by class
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
            folds: cross-validate over K stratified folds
            metric: the metric that the run is judged by, and that `keep` and `patience` use [auc; accuracy for
                multiclass and choices; mse for regression; f1 for tokens; ndcg for ranking]
            eval_every: evaluate every so many steps, and after the last one [at the end of each epoch]
            keep: whether to keep the weights with the best validation score, or the last ones [best; last with
                folds, or with few validation rows and no `lr`]
            patience: stop early after this many evaluations in a row without improvement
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
            export_dtype: the data type of the saved model [f32; above 1B parameters, that of the starting model,
                unless rounding to it would undo the training]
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
            text: the column of texts, or two columns for pairs of texts; a column may hold lists of token ids
            template: build each text from several columns, such as "{title}: {body}"
            valid_fraction: hold out this share of the rows [0; 0.1 if a parameter needs validation rows]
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
            label_transform: train a regression on log(1 + label); predictions are converted back to the labels'
                unit
            no_standardize: do not standardise a regression's labels before computing the loss
            loss: the loss function [chosen for the task]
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
            folds: cross-validate over K stratified folds
            metric: the metric that the run is judged by, and that `keep` and `patience` use [auc; accuracy for
                multiclass and choices; mse for regression; f1 for tokens; ndcg for ranking]
            eval_every: evaluate every so many steps, and after the last one [at the end of each epoch]
            keep: whether to keep the weights with the best validation score, or the last ones [best; last with
                folds, or with few validation rows and no `lr`]
            patience: stop early after this many evaluations in a row without improvement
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
            export_dtype: the data type of the saved model [f32; above 1B parameters, that of the starting model,
                unless rounding to it would undo the training]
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
