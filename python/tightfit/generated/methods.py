"""Written by `./run keywords` from the tables in src/options. Do not edit it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from tightfit.keywords import Data, Options, Place, given, suggesting


class RunMethods:
    @suggesting
    def predict(
        self,
        data: Data,
        *,
        base_model: Place | None = None,
        task: Literal["binary", "multiclass", "multilabel", "regression", "tokens", "choice", "ranking"] | None = None,
        label_words: str | Sequence[str] | None = None,
        choices: str | Sequence[str] | None = None,
        pooling: Literal["first", "mean", "last"] | None = None,
        quantize: Literal["nf4"] | None = None,
        text: str | Sequence[str] | None = None,
        template: str | None = None,
        label: str | Sequence[str] | None = None,
        no_header: bool | None = None,
        labels: Data | None = None,
        mask: Data | None = None,
        id: str | None = None,
        keep_columns: str | Sequence[str] | None = None,
        group: str | None = None,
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
        device: str | None = None,
        memory: str | int | None = None,
        device_memory: str | int | None = None,
        precision: Literal["auto", "f32", "bf16", "f16", "int16", "int8"] | None = None,
        threads: int | None = None,
        rank_timeout: str | None = None,
        dump_stablehlo: Place | None = None,
        out: Place | None = None,
        output: Literal["probability", "class", "logit", "embedding"] | None = None,
        threshold: float | None = None,
        positive: str | None = None,
        per_fold: bool | None = None,
        sample_submission: Data | None = None,
        submit: Literal["probability", "class"] | None = None,
        escape_formulas: bool | None = None,
        overwrite: bool | None = None,
        quiet: bool | None = None,
    ) -> Any:
        """Gives a row for each row of `data`, in its order: the id, then the predictions.

        Defaults are in [brackets], and None leaves a keyword at its default.

        Args:
            data: the table to read, or a .npy file of token ids; predict also reads FASTA and .txt files; or a
                frame, an Arrow table, a data set, a list of texts or an array of ids
            base_model: the base model, if `model` is a LoRA adapter [the one that the adapter names]
            task: what the outputs of a classifier that Transformers saved mean [from its config]
            label_words: the word with which a language model answers for each class, such as No Yes, or CLASS=WORD
            choices: for multiple choice, the column of each choice [as in training]
            pooling: with `output` embedding, how the tokens' hidden states are pooled [as the model does it]
            quantize: quantise the frozen linear layers to 4 bits; with `lora`, this is QLoRA
            text: the column of texts, or two columns for pairs of texts [as in training]
            template: build each text from several columns, such as "{title}: {body}"
            label: names for the predicted columns [the label columns of training]
            no_header: the table has no header line, so its columns are called 1, 2 and so on
            labels: a .npy file of labels, if `data` is a .npy file of token ids; or the same in memory
            mask: a .npy file with the attention mask of `data`; or the same in memory
            id: the column that identifies a row [id if there is one, else the row number]
            keep_columns: columns to copy to the predictions
            group: for ranking, the column that identifies the query, if the sample submission has a row for each
                query [as in training]
            delimiter: what separates the columns: comma, semicolon, tab, bar or one character [detected]
            encoding: the file's character encoding, such as utf-8, utf-16 or cp1251 [detected]
            quotes: whether double quotes enclose fields, as in CSV, or are ordinary characters [csv; detected in
                TSV]
            decimal: the decimal mark in labels and weights [detected if semicolons separate the columns, else
                point]
            skip_lines: skip this many lines at the top of the file [detected]
            sheet: the sheet to read from an Excel workbook [its only sheet]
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
            out: the file to write: .csv, .tsv or .jsonl, with or without .gz, or .parquet
            output: what to write; by default a regression gives its values and a tagger its entities, and with
                class a tagger gives each word's tag [probability]
            threshold: the probability from which a class or a label counts as positive [the one that the run tuned,
                else 0.5]
            positive: which of two classes to write the probability of [as in training]
            per_fold: write each fold's or model's own predictions after their average
            sample_submission: write `out` with the columns and the row order of this sample; or the same in memory
            submit: whether the submission holds probabilities or classes [inferred from the sample]
            escape_formulas: in CSV and TSV output, escape every cell that a spreadsheet could run as a formula,
                even ids such as -dQw4 and a submission's ids
            overwrite: replace `out`, whatever it holds
            quiet: print no header and no progress
        """
        return self._predict(given(locals()) | {"data": data})

    def _predict(self, options: Options) -> Any:
        raise NotImplementedError

    @suggesting
    def evaluate(
        self,
        data: Data,
        *,
        base_model: Place | None = None,
        task: Literal["binary", "multiclass", "multilabel", "regression", "tokens", "choice", "ranking"] | None = None,
        label_words: str | Sequence[str] | None = None,
        choices: str | Sequence[str] | None = None,
        pooling: Literal["first", "mean", "last"] | None = None,
        quantize: Literal["nf4"] | None = None,
        text: str | Sequence[str] | None = None,
        template: str | None = None,
        label: str | Sequence[str] | None = None,
        no_header: bool | None = None,
        labels: Data | None = None,
        mask: Data | None = None,
        missing_label: str | Sequence[str] | None = None,
        by: str | None = None,
        group: str | None = None,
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
        device: str | None = None,
        memory: str | int | None = None,
        device_memory: str | int | None = None,
        precision: Literal["auto", "f32", "bf16", "f16", "int16", "int8"] | None = None,
        threads: int | None = None,
        rank_timeout: str | None = None,
        dump_stablehlo: Place | None = None,
        quiet: bool | None = None,
    ) -> dict[str, Any]:
        """Gives the metrics by name, with `by` and `by_target` where they apply.

        Defaults are in [brackets], and None leaves a keyword at its default.

        Args:
            data: the table to read, or a .npy file of token ids; predict also reads FASTA and .txt files; or a
                frame, an Arrow table, a data set, a list of texts or an array of ids
            base_model: the base model, if `model` is a LoRA adapter [the one that the adapter names]
            task: what the outputs of a classifier that Transformers saved mean [from its config]
            label_words: the word with which a language model answers for each class, such as No Yes, or CLASS=WORD
            choices: for multiple choice, the column of each choice [as in training]
            pooling: with `output` embedding, how the tokens' hidden states are pooled [as the model does it]
            quantize: quantise the frozen linear layers to 4 bits; with `lora`, this is QLoRA
            text: the column of texts, or two columns for pairs of texts [as in training]
            template: build each text from several columns, such as "{title}: {body}"
            label: the label columns [as in training]
            no_header: the table has no header line, so its columns are called 1, 2 and so on
            labels: a .npy file of labels, if `data` is a .npy file of token ids; or the same in memory
            mask: a .npy file with the attention mask of `data`; or the same in memory
            missing_label: values which mean that a row has no label, such as -1 or NA
            by: also give the metrics for each value of this column
            group: for ranking, the column that identifies the query [as in training]
            delimiter: what separates the columns: comma, semicolon, tab, bar or one character [detected]
            encoding: the file's character encoding, such as utf-8, utf-16 or cp1251 [detected]
            quotes: whether double quotes enclose fields, as in CSV, or are ordinary characters [csv; detected in
                TSV]
            decimal: the decimal mark in labels and weights [detected if semicolons separate the columns, else
                point]
            skip_lines: skip this many lines at the top of the file [detected]
            sheet: the sheet to read from an Excel workbook [its only sheet]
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
            quiet: print no header and no progress
        """
        return self._evaluate(given(locals()) | {"data": data})

    def _evaluate(self, options: Options) -> dict[str, Any]:
        raise NotImplementedError
