"""The tables that the DNA benchmarks make."""

import ast
import statistics

import pytest

from bench.dna import table_of_lists
from bench.options import parse_options
from bench.pretraining import unscored_sequences
from bench.quality import score
from bench.workloads import PROMOTER_TABLES
from cli_support import read_table, write_table
from tools.shell import TaskError

pytestmark = pytest.mark.release_only


def test_generated_dna_has_lists_of_skewed_targets_and_its_tenth_is_its_start(tmp_path):
    rows = read_table(table_of_lists(tmp_path, 200), delimiter="\t")
    assert read_table(table_of_lists(tmp_path, 20), delimiter="\t") == rows[:20]
    assert all(len(row["sequence"]) == 1000 and set(row["sequence"]) == set("ACGT") for row in rows)
    targets = [value for row in rows for value in ast.literal_eval(row["labels"])]
    assert len(targets) == 8 * 200
    assert min(targets) > 0
    assert statistics.mean(targets) > 2 * statistics.median(targets)


def test_pretraining_sees_no_sequence_that_is_scored_and_none_twice(tmp_path):
    (tmp_path / "promoters").mkdir()
    for name, sequences, delimiter in zip(PROMOTER_TABLES, ["abcdefg", "ahb", "fih"], "\t,,", strict=True):
        write_table(tmp_path / name, [{"gene": 1, "sequence": letter} for letter in sequences], delimiter=delimiter)
    options = parse_options(["--pretraining", "--data", str(tmp_path), "--out", str(tmp_path / "out")])
    assert unscored_sequences(options) == list("bcdeghi")


def test_missing_data_is_named(tmp_path):
    with pytest.raises(TaskError, match=r"has promoters/strength_leaf\.tsv"):
        score("promoter", parse_options(["--quality", "--data", str(tmp_path)]))
