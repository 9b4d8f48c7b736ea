"""Help, the header and progress."""

import contextlib
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from cli_support import distinct_reviews, reviews

COMMANDS = ["train", "pretrain", "predict", "evaluate", "tokenize"]
PROGRESS = r"training  step 1/3  loss \d\.\d{4}  [\d,]+ tokens/s  [\d.]+ [MG]iB  \d+s left"


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def test_help_lists_the_commands_and_version_gives_a_number(tightfit):
    assert all(f"  {command} " in tightfit("--help").stdout for command in COMMANDS)
    assert re.fullmatch(r"tightfit \d+\.\d+\.\d+\n", tightfit("--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_the_manual_has_every_flag(tightfit, command):
    listed, examples = tightfit(command, "--help").stdout.split("Examples:")
    manual = "".join(page.read_text(encoding="utf-8") for page in (Path(__file__).parents[3] / "docs").glob("*.md"))
    assert f"tightfit {command} --model" in examples
    own = re.findall(rf"tightfit {command} (?:.*\\\n)*.*", examples)
    assert flags_in(" ".join(own)) <= flags_in(listed) <= flags_in(manual)


def test_without_a_terminal_the_lines_are_plain(cli):
    done = cli.train()
    header = dict(line.split(maxsplit=1) for line in done.stderr.splitlines())
    assert {"model", "task", "rows", "tokens", "device", "precision"} <= set(header)
    assert header["rows"] == "36 training, 4 validation"
    assert re.search(PROGRESS, done.stderr)
    assert "\x1b" not in done.stderr
    assert re.search(r"^auc +\d\.\d{4}$", done.stdout, re.MULTILINE)


def test_on_a_terminal_progress_is_redrawn(cli, engine):
    ours, theirs = pty.openpty()
    command = [str(word) for word in (engine, *cli.train_words())]
    shown = b""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm"}):
        os.close(theirs)
        # Reading fails once the other end has closed.
        with contextlib.suppress(OSError):
            while block := os.read(ours, 4096):
                shown += block
    os.close(ours)
    assert re.search(rf"\r{PROGRESS}\x1b\[K\r", shown.decode())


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
