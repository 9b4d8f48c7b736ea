"""The header's line on how long a run will take. Its arithmetic is tested in C++, with given timings."""

import json
import math
import re

import pytest

from cli_support import read_json

LINE = r"^time +expected to be (\d+)s in all, with \d+s spent so far(.*)$"


def only_line(done):
    (found,) = re.findall(LINE, done.stderr, re.MULTILINE)
    return found


@pytest.mark.parametrize("options", [{"max_steps": 1}, {"max_steps": 40}, {"folds": 3}, {"valid_fraction": 0}])
def test_it_is_printed_once_and_is_in_the_summary(cli, options):
    done = cli.train(json=True, **options)
    assert only_line(done) == (str(math.ceil(json.loads(done.stdout)["expected_seconds"])), "")


def test_it_comes_before_training_ends(cli):
    stderr = cli.train(max_steps=300).stderr
    assert stderr.index("step 1/300") < stderr.index("expected to be") < stderr.index("step 300/300")


def test_it_names_what_may_end_the_run_sooner(cli):
    done = cli.train(max_steps=5000, lr=0, eval_every=1, patience=1, max_time="2h")
    assert only_line(done)[1] == "; --max-time would stop it within 2h00m; --patience may end it sooner"


def test_each_command_that_trains_has_its_own(cli):
    assert only_line(cli.train(max_time="0.001s"))[1] == "; --max-time will stop it within 1s"
    only_line(cli.train(resume=True))
    expected = read_json(cli.out / "summary.json")["expected_seconds"]
    finished = cli.train(resume=True, json=True)
    assert "expected" not in finished.stderr
    assert json.loads(finished.stdout)["expected_seconds"] == expected
