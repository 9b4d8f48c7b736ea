"""The decisions that `./run` makes: what to install again, what to tidy, what to test, and what a benchmark accepts."""

import csv
import json
import os
import statistics
import subprocess
import sys

import pytest

from bench.generated_text import write_table
from bench.rounds import ratios, with_spread
from bench.workloads import MAX_LENGTH, TEXT
from tools import checks, environments, tidy
from tools.environments import Environment
from tools.plugins import XLA_CPU, Plugin
from tools.shell import ROOT, TaskError
from tools.suites import PARTS, Part

pytestmark = pytest.mark.release_only


@pytest.fixture
def environment(tmp_path, monkeypatch):
    """One whose installation only makes its folder."""
    monkeypatch.setattr(environments, "_install", lambda environment: environment.prefix.mkdir())
    (tmp_path / "list.yml").write_text("dependencies:\n  - fmt\n")
    return Environment(tmp_path / "list.yml", tmp_path / "prefix")


def test_an_environment_is_installed_again_only_when_its_packages_change(environment):
    assert environment.provide()
    environment.package_list.write_text("# a remark\ndependencies:\n  - fmt  # another\n")
    assert not environment.provide()
    environment.package_list.write_text("dependencies:\n  - fmt\n  - ninja\n")
    assert environment.provide()


def test_an_unfinished_or_moved_environment_is_installed_again(environment, tmp_path):
    environment.prefix.mkdir()
    assert environment.provide()
    assert Environment(environment.package_list, environment.prefix.rename(tmp_path / "moved")).provide()


def test_a_python_that_can_install_nothing_is_told_what_to_get(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("importlib.util.find_spec", lambda _: None)
    with pytest.raises(TaskError, match="python3-pip"):
        Environment(ROOT / "environment.yml", tmp_path / "prefix").provide()


def test_a_plugin_that_cannot_be_had_is_reported_and_tried_again(tmp_path, monkeypatch, capsys):
    def refuse(_):
        raise TaskError("it is not served.")

    monkeypatch.setattr(Plugin, "_install", refuse)
    for _ in range(2):
        Plugin("absent", tmp_path / "absent").provide_if_possible()
        assert "no absent, so its tests will skip: it is not served." in capsys.readouterr().err


def test_a_wheel_is_built_with_the_same_pjrt_header_as_a_checkout():
    assert f'"{XLA_CPU.requirement}"' in (ROOT / "pyproject.toml").read_text().partition("[project]")[0]


def test_a_clean_result_of_tidy_holds_until_a_header_or_a_flag_changes(tmp_path):
    header = tmp_path / "a.h"

    def mark(content, command):
        header.write_text(content)
        tidy._digest.cache_clear()
        return tidy._clean_mark(tidy.Source(tmp_path / "a.cpp", command, frozenset({header})))

    assert mark("one", "-O2") == mark("one", "-O2")
    assert len({mark("one", "-O2"), mark("two", "-O2"), mark("one", "-O0")}) == 3


@pytest.mark.parametrize("name", [name for name, part in PARTS.items() if part.pytest])
def test_the_paths_that_a_part_names_exist(name):
    """pytest is silent about an --ignore that matches nothing, and those tests would then run in two parts."""
    for path in PARTS[name].pytest[2:]:
        assert (ROOT / path.removeprefix("--ignore=")).exists()


def test_the_guide_for_contributors_lists_every_part():
    assert [name for name in PARTS if f"| `{name}` |" not in (ROOT / "CONTRIBUTING.md").read_text()] == []


def test_a_layer_names_its_cpp_tests_or_else_its_python_tests():
    assert checks.layer_part("tests/base/").targets == ["tests/base/all"]
    assert checks.layer_part("text").pytest is None
    assert checks.layer_part("python/text").pytest[-1] == "tests/python/text"
    assert checks.layer_part("manual").pytest[-1] == "tests/python/manual"
    with pytest.raises(TaskError, match=r"Name some of .*base"):
        checks.layer_part("bas")


def test_a_failed_check_stops_no_other_and_fails_the_run_even_from_the_background(monkeypatch):
    def fail(*_):
        raise TaskError("it failed.")

    for name in ("provide_build_tools", "build"):
        monkeypatch.setattr(checks, name, lambda *_: None)
    for name in ("tidy", "run_ctest", "run_pytest"):
        monkeypatch.setattr(checks, name, fail)
    monkeypatch.setattr(Environment, "provide", lambda _: False)
    monkeypatch.setattr(checks, "linters", lambda: {"mypy": fail, "ruff": lambda: None})
    monkeypatch.setattr(checks, "PARTS", {"a": Part("", lints=True, ctest=[], pytest=[]), "b": Part("", ctest=[])})
    with pytest.raises(TaskError) as error:
        checks.test_parts([])
    failed = error.value.args[0].removeprefix("these checks failed: ").removesuffix(".").split(", ")
    assert sorted(failed) == ["CTest in a", "CTest in b", "clang-tidy in a", "mypy in a", "pytest in a"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("banking", "needs --quality"),
        ("--rows 16", "more than one batch"),
        ("--data absent", "no folder absent"),
        ("--rounds 0", "at least 1"),
        ("--predict --device tpu", "for the speed workloads"),
    ],
)
def test_bad_benchmark_options_are_refused_at_once(arguments, expected):
    done = subprocess.run([sys.executable, ROOT / "run", "bench", *arguments.split()], capture_output=True, text=True)
    assert done.returncode == 2
    assert expected in done.stderr


def test_generated_text_has_the_lengths_of_real_comments(tmp_path):
    write_table(tmp_path / "table.csv", 1600)
    with (tmp_path / "table.csv").open() as file:
        lengths = [min(len(row[TEXT].split()) + 2, MAX_LENGTH) for row in csv.DictReader(file)]
    assert statistics.mean(lengths) == pytest.approx(67, abs=4)


@pytest.mark.slow
def test_the_benchmark_compares_both_sides_without_the_real_data(engine, tmp_path):
    command = [
        sys.executable,
        "-m",
        "bench",
        "minilm",
        "--rows",
        "32",
        "--rounds",
        "1",
        "--data",
        tmp_path,
        "--out",
        tmp_path,
    ]
    variables = {"TIGHTFIT_ENGINE": str(engine), "PYTHONPATH": str(ROOT / "python")}
    report = subprocess.check_output(command, cwd=ROOT, env=os.environ | variables, text=True)
    tokens = json.loads((tmp_path / "minilm/summary.json").read_text())["tokens"]
    assert "32 rows of generated text" in report
    assert f"{tokens:,} tokens" in report
    assert "ratio" in report
    assert "The GEMM ceiling is" in report


def test_a_ratio_is_the_median_of_the_rounds_own():
    assert with_spread(ratios([2, 9, 40], [1, 3, 10]), ".1f") == "3.0 (2.0 to 4.0)"
    assert with_spread([2], ".1f") == "2.0"


@pytest.mark.parametrize(("weights", "products"), [("trained", 3), ("frozen", 2)])
def test_the_ceiling_times_each_product_of_each_weight(engine, weights, products):
    command = [engine.with_name("tightfit-gemm-ceiling"), "f32", weights, "8", "8", "8", "8", "8"]
    report = json.loads(subprocess.check_output(command))
    assert report["flops"] == 2 * products * 2 * 8**3
    assert report["seconds"] > 0
