"""Help, and the advice on commands and flags that tightfit does not have."""

import json
import re
import subprocess

import pytest

from terminal import on_a_terminal
from tools.flags_page import PAGE as FLAGS_PAGE
from tools.shell import ROOT

COMMANDS = ["train", "pretrain", "plan", "predict", "evaluate", "blend", "tokenize", "devices"]


def flags_in(text: str) -> set[str]:
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def entries_in(text: str) -> set[str]:
    return set(re.findall(r"^  (--[a-z][a-z-]*)", text, re.M))


def test_help_lists_the_commands_and_version_gives_a_number(tightfit):
    assert re.findall(r"^  (\w+) {2,}\w", tightfit("--help").stdout, re.M) == COMMANDS
    assert re.fullmatch(r"tightfit \d+\.\d+\.\d+\n", tightfit("--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_opens_with_examples_and_help_all_has_every_flag(tightfit, command):
    short, whole = (tightfit(command, flag).stdout for flag in ("--help", "--help-all"))
    assert short.splitlines()[2] == "Examples:"
    assert f"tightfit {command} --help-all lists the rest" in short.splitlines()[-1]
    assert 2 <= len(entries_in(short)) <= 14
    assert entries_in(short) < entries_in(whole) <= flags_in(FLAGS_PAGE.read_text()) | {"--config", "--json"}
    examples = re.findall(rf"tightfit {command} (?:.*\\\n)*.*", short.partition("Usage:")[0])
    assert examples
    assert flags_in(" ".join(examples)) <= entries_in(whole)


def test_help_fills_the_terminal_or_else_100_columns(tightfit, engine):
    assert 90 < max(map(len, tightfit("train", "--help-all").stdout.splitlines())) <= 100
    for columns in (80, 130):
        lines = on_a_terminal([engine, "train", "--help-all"], columns).splitlines()
        assert columns - 10 < max(map(len, lines)) <= columns


def test_serve_points_elsewhere_and_waits_for_nothing(engine, tiny_bert):
    with subprocess.Popen(
        [engine, "serve", "--model", tiny_bert], stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.wait(30) == 2
        assert re.search(r"has no server.*tightfit predict.*pipeline", process.stderr.read(), re.S)


@pytest.mark.parametrize("word", ["options", "option", "server", "requests"])
def test_the_packages_own_commands_are_never_suggested(tightfit, word):
    assert "See tightfit --help." in tightfit(word, status=2).stderr


@pytest.mark.parametrize(
    ("flag", "advice"),
    [
        ("--num_train_epochs=3", "Did you mean --epochs?"),
        ("--num-train-epochs", "Did you mean --epochs?"),
        ("--max_steps", "Did you mean --max-steps?"),
        ("--load-in-4bit", "Did you mean --quantize? Give it the value nf4."),
        ("--logging_steps", "every step is logged"),
    ],
)
def test_a_trainer_argument_is_answered_with_our_flag(cli, flag, advice):
    assert advice in cli.tightfit(*cli.train_words(), flag, "3", status=2).stderr


def test_a_trainer_argument_in_a_config_is_answered_with_our_key(cli):
    (cli.folder / "options.json").write_text(json.dumps({"per_device_train_batch_size": 8}))
    assert "Did you mean batch_size? It counts all the rows" in cli.refusal(config=cli.folder / "options.json")


def test_every_argument_on_the_trainer_page_gets_an_option_from_its_row(tightfit):
    arguments = json.loads(tightfit("--trainer-arguments").stdout)
    ours = {flag[2:] for flag in entries_in(tightfit("train", "--help-all").stdout)}
    assert {option for option, remark in arguments.values()} <= ours | {"", "callback"}
    page = (ROOT / "docs/reference/trainer.md").read_text()
    rows = [line.split("|") for line in page.splitlines() if line.startswith("| ")]
    named = {name: row[2] for row in rows for name in re.findall(r"[`(]([a-z][a-z0-9_]*)[`=]", row[1])}
    assert len(named) > 40
    for name in named.keys() - {"map"}:
        option = name if name.replace("_", "-") in ours else arguments[name][0].replace("-", "_")
        assert f"`{option}=" in named[name], name
