"""What a run prints at its end: the metrics, the score beside its baseline, the files and the next command."""

import re
import shlex
import subprocess

import pytest

from cli_support import LEARNS, distinct_reviews, read_json, reviews
from tagged_rows import as_conll, sentences
from terminal import on_a_terminal


def ending_of(stdout: str) -> dict[str, str]:
    return dict(line.split(maxsplit=1) for line in stdout.split("\n\n")[-1].strip().splitlines())


def table_of(stdout: str) -> dict[str, list[str]]:
    return {name: cells for name, *cells in map(str.split, stdout.strip().split("\n\n")[0].splitlines())}


@pytest.fixture
def follow(engine):
    """Gives a function that runs the suggested command in a shell, and returns its standard output."""

    def run(command: str) -> str:
        script = f'tightfit() {{ {shlex.quote(str(engine))} "$@"; }}\n{command}'
        done = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
        assert done.returncode == 0, command + done.stderr
        return done.stdout

    return run


def test_a_run_ends_with_its_score_and_baseline_then_its_files_and_the_next_command(cli, follow):
    out = cli.folder / "it's a run"
    ending = ending_of(cli.train(out=out, metric="accuracy", **LEARNS).stdout)
    summary = read_json(out / "summary.json")
    own, linear, constant = (summary[f"{part}metrics"]["accuracy"] for part in ("", "baseline_", "constant_"))
    assert list(ending) == ["score", "baseline", "files", "next"]
    assert ending["score"].startswith(f"accuracy {own:.4f} on 4 validation rows")
    assert ending["baseline"].startswith(f"accuracy {linear:.4f} for a linear model of n-grams, and {constant:.4f} for")
    assert ending["files"] == f"{out} has model/, report.html and valid_predictions.csv"
    assert follow(ending["next"]).startswith('"some text"\n  liked: ')


def test_the_metrics_appear_once_with_a_column_for_each_table(cli):
    done = cli.train(folds=2, valid=cli.write("valid.csv", reviews(12, seed=1)), test=cli.table)
    summary = read_json(cli.out / "summary.json")
    table = table_of(done.stdout)
    assert table["metric"] == ["out-of-fold", "valid", "test"]
    assert table["loss"] == [f"{summary[f'{part}metrics']['loss']:.4f}" for part in ("", "valid_", "test_")]
    assert (done.stderr + done.stdout).count("average_precision") == 1
    assert "predictions average all 2 folds" in done.stderr


def test_the_last_evaluation_is_left_to_the_table(cli):
    lines = re.findall(r"^validation after .*", cli.train(epochs=2, keep="last").stderr, re.M)
    assert len(lines) == 1
    assert re.fullmatch(r"validation after step 3  loss \S+  auc \S+", lines[0])


@pytest.mark.parametrize(
    ("options", "hidden"),
    [
        ({"label": "liked"}, {"qwk"}),
        ({"label": "subject"}, {"qwk", "f1_micro"}),
        ({"label": "subject", "metric": "qwk"}, {"f1_micro"}),
        ({"label": "subject", "metric": "f1_micro"}, {"qwk", "accuracy"}),
        ({"label": "stars", "task": "multiclass"}, {"f1_micro"}),
        ({"label": ["liked", "strong"]}, set()),
        ({"label": "score"}, {"loss", "mcrmse"}),
        ({"label": ["score", "length"]}, {"loss"}),
        ({"label": "length", "label_transform": "log1p"}, {"loss", "mcrmse", "transformed_spearman"}),
    ],
)
def test_only_metrics_that_mean_something_are_shown_and_json_has_them_all(cli, options, hidden):
    table = cli.write("stars.csv", [row | {"stars": int(row["length"])} for row in reviews(40)])
    printed = table_of(cli.train(train=table, valid_fraction=0.5, **options).stdout).keys()
    metrics = read_json(cli.out / "summary.json")["metrics"].keys()
    assert metrics - printed == hidden
    assert metrics - table_of(cli.run("evaluate", data=table).stdout).keys() == hidden
    page = (cli.out / "report.html").read_text().partition('<section id="memory"')[0]
    assert {name for name in metrics if not re.search(rf">(Validation )?{name}</(b|td)>", page)} == hidden


def test_a_tuned_score_stands_beside_the_untuned_one(cli):
    score = ending_of(cli.train(metric="f1", valid_fraction=0.5, train=cli.write("more.csv", reviews(200))).stdout)[
        "score"
    ]
    tuned = read_json(cli.out / "summary.json")["decisions"]
    assert re.match(rf"f1 {tuned['plain']:.4f} on \d+ validation rows, and {tuned['tuned']:.4f} when tuned", score)


def test_under_json_the_score_goes_to_standard_error(cli):
    assert re.search(r"^score +auc .*\nbaseline +auc .*\n\Z", cli.train(json=True).stderr, re.M)
    assert "score " not in cli.train(json=True, resume=True, quiet=True).stderr


def test_a_finished_run_that_is_resumed_ends_as_it_did(cli):
    assert cli.train().stdout == cli.train(resume=True).stdout


def test_after_one_fold_comes_the_next(cli, follow):
    first = ending_of(cli.train(folds=2, fold=1, text=None, template="{text}\n'{subject}'").stdout)
    assert first["next"].endswith(" --fold 0 --resume")
    second = ending_of(follow(first["next"]))
    assert "on 40 out-of-fold rows" in second["score"]
    assert second["files"].endswith(" has fold-*/model/, report.html and oof.csv")
    assert follow(second["next"]).startswith('"first text"\n"second text"\n  liked: ')


def test_a_stopped_run_is_resumed_and_an_unfinished_replacement_is_found(cli, follow):
    cli.train()
    ending = ending_of(cli.train(max_steps=10**8, eval_every=10**8, max_time="2s", overwrite=True).stdout)
    assert ending["score"].endswith("the run has not finished")
    assert ending["files"].startswith(f"{cli.out}/")
    assert ending["next"].endswith(" --resume")
    assert ending_of(follow(ending["next"]))["next"] == ending["next"]


def test_without_checkpoints_the_time_limit_is_not_suggested_again(cli):
    ending = ending_of(cli.train(max_steps=10**8, eval_every=10**8, max_time="1s", no_checkpoint=True).stdout)
    assert ending["next"].endswith(" --resume")
    assert "--max-time" not in ending["next"]


def test_the_score_counts_only_the_rows_that_are_in_it(cli):
    rows = distinct_reviews(60)
    done = cli.train(train=cli.write("first.csv", rows[:40]), valid=cli.write("second.csv", rows[30:]))
    assert " on 20 validation rows" in ending_of(done.stdout)["score"]


@pytest.mark.parametrize("merge", [[], ["--merge"]])
def test_a_blend_ends_with_a_command_that_can_be_pasted(cli, follow, merge):
    runs = [cli.folder / name for name in "ab"]
    for seed, run in enumerate(runs):
        cli.train(out=run, seed=seed, split_seed=0)
    shown = cli.tightfit("blend", *runs, *merge, "--out", cli.folder / "a blend; $(exit 1)").stdout
    follow(f"cd {cli.folder}; " + ending_of(shown)["next"].replace("FILE", str(cli.table)))


def test_a_run_without_a_model_says_how_to_get_one(cli, follow):
    ending = ending_of(cli.train(export="none", valid_fraction=0).stdout)
    assert ending["score"] == "none, since no labelled rows were held out"
    assert ending["files"] == f"{cli.out} has report.html"
    follow(ending["next"])
    assert (cli.out / "model").is_dir()


def test_pretraining_is_followed_by_training(cli):
    ending = ending_of(cli.tightfit("pretrain", *cli.train_words(label=None)[1:]).stdout)
    assert list(ending) == ["score", "files", "next"]
    assert ending["score"].startswith("loss ")
    assert ending["next"].startswith(f"tightfit train --model {cli.out} --train FILE")


def test_a_tagger_has_no_baseline_and_takes_a_text(cli, follow):
    (cli.folder / "words.conll").write_text(as_conll(sentences(20)))
    ending = ending_of(cli.train(train=cli.folder / "words.conll", text=None, label=None).stdout)
    assert list(ending) == ["score", "files", "next"]
    assert ending["score"].startswith("f1 ")
    assert follow(ending["next"]).startswith('"some text"\n  ')
    assert "<h2>Metrics by entity type</h2>" in (cli.out / "report.html").read_text()


def test_a_command_that_is_wrapped_can_be_pasted(cli, engine, follow):
    template = "What's the feeling of this review?\nIt's one word, and it's not long. {text}"
    words = cli.train_words(folds=2, fold=0, out=cli.folder / "it's my own run", text=None, template=template)
    shown = on_a_terminal([engine, *words], 50)
    command = shown.rpartition("\nnext ")[2]
    assert " \\\n" in command
    assert "on 40 out-of-fold rows" in follow(command)
