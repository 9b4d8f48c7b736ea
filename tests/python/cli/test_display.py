"""The header, the notes and the progress, and how their lines are wrapped."""

import re

import pytest

from cli_support import LEARNS, distinct_reviews, reviews
from terminal import on_a_terminal

PROGRESS = r"training  step 1/3  loss \d\.\d{4}  [\d,]+ tokens/s  [\d.]+ [MG]iB  \d+s left"


def test_without_a_terminal_the_lines_are_plain(cli):
    done = cli.train()
    header = dict(line.split(maxsplit=1) for line in done.stderr.splitlines())
    assert {"model", "task", "rows", "tokens", "device", "precision"} <= set(header)
    assert header["rows"] == "36 training, 4 validation"
    assert re.search(PROGRESS, done.stderr)
    assert "\x1b" not in done.stderr
    assert re.search(r"^auc +\d\.\d{4}$", done.stdout, re.MULTILINE)


def test_on_a_terminal_progress_is_redrawn(cli, engine):
    assert re.search(rf"\r{PROGRESS}\x1b\[K\r", on_a_terminal([engine, *cli.train_words()]))


def test_on_a_terminal_the_header_notes_and_warnings_wrap_between_words(cli, engine):
    words = cli.train_words(epochs=None, overwrite=True, max_length=4)
    plain = cli.tightfit(*words).stderr
    shown = re.sub(r"\r[^\r\n]*\x1b\[K", "", on_a_terminal([engine, *words], 50))
    assert not [line for line in shown.splitlines() if len(line) > 50 and "/" not in line]
    for start, indent in (("note ", 11), ("schedule ", 11), ("warning: ", 9)):
        whole = next(line for line in plain.splitlines() if line.startswith(start))
        assert len(whole) > 50
        assert whole in shown.replace("\n" + " " * indent, " ")


@pytest.mark.parametrize("columns", [20, 37, 60])
def test_an_error_is_never_broken_inside_a_path_or_a_quoted_value(cli, engine, columns):
    (cli.folder / "my own tables").mkdir()
    table = cli.write("my own tables/all the rows.csv", reviews(10))
    shown = on_a_terminal([engine, *cli.train_words(train=table, label="a label of many words", quiet=True)], columns)
    assert f"error: {table}:\n       there is no" in shown
    assert '"a label of many words"' in shown


def test_the_header_gives_loras_rank(cli):
    assert re.search(r"^lora +rank 2 and alpha 4, on every linear layer", cli.train(lora=2).stderr, re.M)


def test_a_backslash_and_an_n_in_a_template_are_pointed_out(cli):
    note = r"The \n in --template is read as a backslash"
    assert note not in cli.train(text=None, template="{text}\n{subject}").stderr
    assert note in cli.train(text=None, template=r"{text}\n{subject}", overwrite=True).stderr
    assert note in cli.run("evaluate", template=r"{text}\n{subject}").stderr


def test_plan_gives_its_steps_and_chosen_flags_once(cli):
    done = cli.tightfit("plan", *cli.train_words(lr=None)[1:])
    assert re.findall(r"^(chosen|steps) ", done.stderr + done.stdout, re.M) == ["chosen", "steps"]


def test_removing_an_outdated_submission_is_pointed_out(cli):
    sample = cli.write("sample.csv", [{"id": row["id"], "liked": 0.5} for row in reviews(40)])
    options = LEARNS | {"folds": 2, "test": cli.table}
    assert "was removed" not in cli.train(fold=0, sample_submission=sample, **options).stderr
    assert f"{cli.out / 'submission.csv'} was removed" in cli.train(fold=1, **options).stderr
    cli.train(fold=1, resume=True, sample_submission=sample, **options)
    assert (cli.out / "submission.csv").exists()


def test_an_option_with_one_value_names_it(cli):
    assert '"int4" is not supported, and the only value is nf4' in cli.refusal(quantize="int4", lora=2)


def test_empty_texts_are_pointed_out(cli):
    rows = reviews(40)
    table = cli.write("summed.csv", [*rows, rows[0] | {"id": "Total", "text": ""}])
    note = "summed.csv: the text is empty in 1 of 41 rows, first on line 42"
    assert note in cli.train(train=table).stderr
    assert note in cli.run("evaluate", data=table).stderr


def test_quiet_prints_no_progress(cli):
    assert cli.train(train=cli.write("distinct.csv", distinct_reviews(40)), epochs=5, quiet=True).stderr == ""


def test_control_characters_never_reach_the_terminal(cli):
    nasty = "\x1b[2J\x9b\x07"
    table = cli.write("nasty.csv", [{"text": row["text"], nasty: row["mood"] + nasty} for row in reviews(20)])
    for stderr in (cli.refusal(train=table), cli.train(train=table, label=nasty).stderr):
        assert r"\x1b[2J" in stderr
        assert not set(stderr) & set("\x1b\x9b\x07")
