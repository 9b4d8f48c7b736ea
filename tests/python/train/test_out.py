"""What may and may not happen to the files in --out."""

import json
import shutil

import pytest

from cli_support import column, files_in, names_in, read_json, read_table, results_in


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
    other = cli.write("other.csv", [{"text": f"new {number}", "liked": number % 2} for number in range(20)])
    assert "which it would remove" in cli.train(model=cli.out, train=other, overwrite=True, status=2, **options).stderr
    assert files_in(cli.out) == before


def test_a_table_that_the_run_reads_is_never_removed(cli):
    cli.train(test=cli.table)
    table = cli.table.replace(cli.out / "test_predictions.csv")
    assert "which it would remove" in cli.train(train=table, overwrite=True, status=2).stderr
    assert table.exists()


def put(folder, *names):
    """Gives the user's files, as `files_in` does."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")
    return dict.fromkeys(names, b"mine")


def forget_manifests(folder):
    """As the runs of the first release are."""
    for manifest in list(folder.rglob("tightfit-manifest.json")):
        manifest.unlink()
    for predictions in list(folder.rglob("*-predictions.state")):
        predictions.unlink()


@pytest.mark.parametrize("has_manifest", [True, False])
def test_only_the_runs_own_files_are_removed(cli, has_manifest):
    cli.train(lora=2, export=["model", "adapter"], profile=True, test=cli.table, max_time="0.001s")
    if not has_manifest:
        forget_manifests(cli.out)
    mine = put(
        cli.out,
        *("oof.csv", "submission.csv", "report.html.old.partial", "model/NOTES.md", "model/onnx/model.onnx"),
        *("adapter/README.md", "records/patients.csv", "checkpoint/fold-0-step-1.checkpoint.bak"),
        "tensorboard/fold-0/events.out.tfevents.mine.tightfit",
    )
    assert "after step 1" in cli.train(lora=2, export=["model", "adapter"], test=cli.table, resume=True).stderr
    if not has_manifest:
        forget_manifests(cli.out)
    cli.train(lora=2, export="adapter", overwrite=True, valid_fraction=0)
    listed = read_json(cli.out / "records/tightfit-manifest.json")["files"]
    files = files_in(cli.out)
    assert files.items() >= mine.items()
    assert set(files) == {*listed, *mine, "records/tightfit-manifest.json"}
    assert not [name for name in listed if name.startswith(("model/", "profile")) or name.endswith(".csv")]
    assert len(cli.predict()) == 40


@pytest.mark.parametrize("has_manifest", [True, False])
def test_the_users_files_in_checkpoint_dir_stay(cli, has_manifest):
    scratch = cli.folder / "scratch"
    cli.train(checkpoint_dir=scratch, max_time="0.001s")
    if not has_manifest:
        forget_manifests(cli.folder)
    (folder,) = scratch.iterdir()
    mine = put(folder, "notes.txt", "fold-0-step-1.checkpoint.bak")
    assert "after step 1" in cli.train(checkpoint_dir=scratch, max_time="0.001s", resume=True).stderr
    cli.train(checkpoint_dir=scratch, overwrite=True, seed=1)
    assert names_in(scratch) == [folder.name]
    assert files_in(folder) == mine


def test_a_run_without_a_manifest_takes_another_fold(cli):
    cli.train(folds=2, fold=0)
    forget_manifests(cli.out)
    cli.train(folds=2, fold=1)
    cli.train(folds=2, out=cli.folder / "whole")
    assert results_in(cli.out) == results_in(cli.folder / "whole")


def test_a_file_where_the_run_must_write_is_refused_before_training(cli):
    cli.train()
    for name, options in [
        ("oof.csv", {"folds": 2}),
        ("test_predictions.csv", {"test": cli.table}),
        ("profile.json", {"profile": True}),
        ("model/added_tokens.json", {}),
        ("adapter/adapter_config.json", {"lora": 2}),
        ("fold-1", {"folds": 2}),
        ("replacement/notes.txt", {}),
    ]:
        put(cli.out, name)
        before = files_in(cli.out)
        stderr = cli.train(overwrite=True, status=2, **options).stderr
        assert f"{cli.out / name.removesuffix('/notes.txt')} is in the way" in stderr
        assert files_in(cli.out) == before
        (cli.out / name).unlink()


def test_a_copied_config_makes_no_run(cli):
    cli.train(folds=2)
    project = cli.folder / "project"
    put(project, "records/patients.csv", "report.html")
    shutil.copy(cli.out / "config.json", project)
    before = files_in(project)
    for options in ({"fold": 0}, {"overwrite": True}, {"resume": True}):
        assert "is in the way" in cli.train(folds=2, out=project, status=2, **options).stderr
    assert files_in(project) == before


def test_a_run_that_was_copied_without_its_records_still_predicts(cli):
    cli.train(folds=2)
    copy = shutil.copytree(cli.out, cli.folder / "copy", ignore=shutil.ignore_patterns("records"))
    assert cli.predict(model=copy) == cli.predict()


def test_nothing_outside_the_run_is_removed(cli):
    cli.train()
    manifest = cli.out / "records/tightfit-manifest.json"
    listed = read_json(manifest)
    manifest.write_text(json.dumps(listed | {"files": [*listed["files"], "../a.txt", str(cli.folder / "b.txt")]}))
    put(cli.folder, "a.txt", "b.txt")
    cli.train(overwrite=True)
    assert {"a.txt", "b.txt"} <= set(names_in(cli.folder))

    moved = (cli.out / "model").rename(cli.folder / "moved")
    (cli.out / "model").symlink_to(moved)
    before = files_in(moved)
    assert "is in the way" in cli.train(overwrite=True, seed=1, status=2).stderr
    assert files_in(moved) == before
