"""What may and may not happen to the files in --out."""

import pytest

from cli_support import column, files_in, read_table


def test_a_run_is_untouched_without_overwrite(cli):
    cli.train()
    before = files_in(cli.out)
    assert "--overwrite" in cli.train(seed=1, status=2).stderr
    assert files_in(cli.out) == before


def test_overwrite_waits_until_the_input_is_checked(cli):
    cli.train()
    before = files_in(cli.out)
    cli.train(overwrite=True, test=cli.write("ragged.csv", [["text"], ["a"], ["b", "c"]]), status=2)
    assert files_in(cli.out) == before


def test_saving_over_an_older_save_reloads_the_new_weights(cli):
    cli.train(pooling="mean")
    old = column(cli.predict(), "liked")
    for name in ("notes.txt", "submission.csv"):
        (cli.out / name).write_text("mine")
    cli.train(overwrite=True, seed=1, valid_fraction=0, test=cli.table)
    new = column(cli.predict(), "liked")
    assert new == pytest.approx(column(read_table(cli.out / "test_predictions.csv"), "liked"), abs=1e-6)
    assert new != pytest.approx(old, abs=1e-3)
    assert not list((cli.out / "model").glob("*.py"))
    assert not (cli.out / "valid_predictions.csv").exists()
    assert (cli.out / "notes.txt").read_text() == (cli.out / "submission.csv").read_text() == "mine"


@pytest.mark.parametrize("place", [".", "model"])
def test_the_model_may_lie_in_the_out_that_it_replaces(cli, place):
    # Words that training never sees are read from the source's weights, even after the save.
    unseen = cli.write("unseen.csv", [{"text": "red blue xyz"}])
    cli.train()
    cli.train(model=cli.out / place, test=unseen, out=cli.folder / "elsewhere")
    cli.train(model=cli.out / place, test=unseen, overwrite=True)
    assert files_in(cli.out / "model") == files_in(cli.folder / "elsewhere/model")
    assert read_table(cli.out / "test_predictions.csv") == read_table(cli.folder / "elsewhere/test_predictions.csv")
    assert not list(cli.out.glob(".*"))


def test_a_failed_run_keeps_the_model_that_it_started_from(cli):
    cli.train()
    before = files_in(cli.out / "model")
    cli.train(model=cli.out, overwrite=True, lr=1e30, status=1)
    assert files_in(cli.out / "model") == before


@pytest.mark.parametrize("name", ["config.json", "model/weights.bin"])
def test_other_peoples_files_are_never_replaced(cli, name):
    (cli.out / name).parent.mkdir(parents=True)
    (cli.out / name).write_text("{}")
    assert "is not from a tightfit run" in cli.train(overwrite=True, status=2).stderr
    assert files_in(cli.out) == {name: b"{}"}


def test_an_out_that_cannot_be_a_folder_is_refused(cli):
    assert "is a file" in cli.refusal(out=cli.table)
    assert "cannot be created" in cli.refusal(out=cli.table / "run")


@pytest.mark.parametrize("options", [{"export": "none"}, {"folds": 2}])
def test_a_model_is_never_removed_by_a_run_that_reads_it_and_would_not_replace_it(cli, options):
    cli.train()
    before = files_in(cli.out)
    assert "which it would remove" in cli.train(model=cli.out, overwrite=True, status=2, **options).stderr
    assert files_in(cli.out) == before


def test_a_table_that_the_run_reads_is_never_removed(cli):
    cli.train(test=cli.table)
    table = cli.table.replace(cli.out / "test_predictions.csv")
    assert "which it would remove" in cli.train(train=table, overwrite=True, status=2).stderr
    assert table.exists()
