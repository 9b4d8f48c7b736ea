"""Under several ranks, the moving average, a teacher and two forms of a row give what one process does."""

import pytest

from cli_support import LEARNS, column, distinct_reviews, read_table
from weight_changes import LARGE_STEPS, assert_same_changes


@pytest.mark.parametrize("layout", ["replicated", "fully-sharded"])
def test_two_ranks_learn_the_same(cli, mpi, layout):
    cli.table = cli.write("train.csv", distinct_reviews(40))
    job = {"text": ["text", "subject"], "folds": 2}
    cli.train(**job | LEARNS, out=cli.folder / "teacher")
    job |= LARGE_STEPS | {
        "teacher": cli.folder / "teacher",
        "ema": 0.9,
        "augment": "swap",
        "eval_every": 2,
        "epochs": 2,
    }
    cli.train(**job, out=cli.folder / "alone")
    mpi.run(2, cli.train_words(**job, layout=layout))
    assert_same_changes(cli.out, cli.folder / "alone", cli.still(**job), weights=1e-3, losses=1e-3)
    ours, theirs = (column(read_table(run / "oof.csv"), "liked") for run in (cli.out, cli.folder / "alone"))
    assert ours == pytest.approx(theirs, abs=1e-4)
