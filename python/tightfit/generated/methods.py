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

        None leaves a keyword at the default that its brackets give.

        Args:
            data: a table, or a .npy file of token ids; for predict also FASTA or .txt; or a frame, an Arrow table,
                a data set, a list of texts or an array of ids
            base_model: if `model` is an adapter, the model under it [the one that it names]
            task: what a stock classifier's outputs mean [as its config says]
            label_words: the word with which a language model answers for each class, such as No Yes, or CLASS=WORD
            choices: for multiple choice, the column of each choice [the run's]
            pooling: how a row's tokens become its embedding [as the model does it]
            quantize: keep the blocks' frozen matrices in 4 bits
            text: the text column, or the two of a pair [the run's]
            template: one text from several columns, such as "{title}: {body}"
            label: names for the predicted columns [the run's labels]
            no_header: the first line is a row; columns are 1, 2, ...
            labels: a .npy file of labels, when `data` is one of token ids; or the same in memory
            mask: a .npy file with the attention mask of `data`; or the same in memory
            id: the column that identifies a row [id if there is one, else the row number]
            keep_columns: columns to copy to the predictions
            group: the column that joins a ranking's candidates, if the sample has a row for each group [the run's]
            delimiter: comma, semicolon, tab, bar or a character [detected]
            encoding: such as utf-8, utf-16 or cp1251 [detected]
            quotes: whether quotes enclose fields [csv; detected in TSV]
            decimal: the mark in labels and weights [detected beside semicolons, else point]
            skip_lines: lines above the table [detected]
            sheet: of a workbook [its only one]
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
            out: the file to write: .csv, .tsv or .jsonl, with or without .gz, or .parquet
            output: what to write; a regression gives its values, and a tagger entities or, with class, each word's
                tag [probability]
            threshold: for classes, the least probability of a positive [the one that the run tuned, else 0.5]
            positive: of two classes, the one whose probability is written [the run's]
            per_fold: write each model's own columns after those of the mean
            sample_submission: write `out` in this table's columns and order; or the same in memory
            submit: what a submission holds [as the sample suggests]
            escape_formulas: in CSV and TSV, also escape plain ids such as -dQw4, and a submission's ids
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

        None leaves a keyword at the default that its brackets give.

        Args:
            data: a table, or a .npy file of token ids; for predict also FASTA or .txt; or a frame, an Arrow table,
                a data set, a list of texts or an array of ids
            base_model: if `model` is an adapter, the model under it [the one that it names]
            task: what a stock classifier's outputs mean [as its config says]
            label_words: the word with which a language model answers for each class, such as No Yes, or CLASS=WORD
            choices: for multiple choice, the column of each choice [the run's]
            pooling: how a row's tokens become its embedding [as the model does it]
            quantize: keep the blocks' frozen matrices in 4 bits
            text: the text column, or the two of a pair [the run's]
            template: one text from several columns, such as "{title}: {body}"
            label: the label columns [the run's]
            no_header: the first line is a row; columns are 1, 2, ...
            labels: a .npy file of labels, when `data` is one of token ids; or the same in memory
            mask: a .npy file with the attention mask of `data`; or the same in memory
            missing_label: labels that stand for no label, such as -1 or NA
            by: also give the metrics for each value of this column
            group: the column that joins a ranking's candidates [the run's]
            delimiter: comma, semicolon, tab, bar or a character [detected]
            encoding: such as utf-8, utf-16 or cp1251 [detected]
            quotes: whether quotes enclose fields [csv; detected in TSV]
            decimal: the mark in labels and weights [detected beside semicolons, else point]
            skip_lines: lines above the table [detected]
            sheet: of a workbook [its only one]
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
            quiet: print no header and no progress
        """
        return self._evaluate(given(locals()) | {"data": data})

    def _evaluate(self, options: Options) -> dict[str, Any]:
        raise NotImplementedError
