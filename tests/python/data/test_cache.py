"""The cache of tokenised tables: never stale, never damaged, bounded, and no obstacle when it cannot be written."""

import json
import os
import random
import resource
import shutil
import subprocess
import time

import pytest

from cli_support import flags, read_json, read_lines, read_table, results_in, reviews, started
from tiny_models import WORDS, make_tiny_model

HIT = "\ncache "


@pytest.fixture
def entries(tmp_path, monkeypatch):
    monkeypatch.setenv("TIGHTFIT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "tokens"


def words(cli, **options):
    defaults = {"model": cli.model, "data": cli.table, "text": "text", "out": cli.folder / "ids.jsonl"}
    return ["tokenize", *flags(**(defaults | options))]


def tokenized(cli, **options):
    """The ids, and whether they came from the cache."""
    stderr = cli.tightfit(*words(cli, **options)).stderr
    return read_lines(cli.folder / "ids.jsonl"), HIT in stderr


def uncached(cli, **options):
    cli.tightfit(*words(cli, **options), env=os.environ | {"TIGHTFIT_CACHE": "off"})
    return read_lines(cli.folder / "ids.jsonl")


def long_table(cli, rows):
    """A row has 62 tokens."""
    draw = random.Random(0)
    return cli.write("long.csv", [{"text": " ".join(draw.choices(WORDS, k=60)), "liked": n % 2} for n in range(rows)])


def edit_json(path, **changes):
    path.write_text(json.dumps(read_json(path) | changes))


def test_a_cached_run_says_so_and_is_the_same_run(cli, entries):
    rows = reviews(40)
    for row, text in zip(rows, ["", *["\u4e2d" * 30] * 9], strict=False):
        row["text"] = text
    options = {"train": cli.write("odd.csv", rows), "text": ["text", "subject"], "max_length": 8, "overwrite": True}
    options["valid"] = cli.write("valid.csv", rows[20:])
    runs = []
    for _ in range(2):
        stderr = cli.train(**options).stderr
        lines = [line for line in stderr.splitlines() if line.startswith(("note", "warning", "tokens", "  "))]
        runs.append((HIT in stderr, lines, results_in(cli.out), read_json(cli.out / "plan.json")["host_bytes"]))
    assert [run[0] for run in runs] == [False, True]
    assert runs[0][1:] == runs[1][1:]
    assert all(sign in "".join(runs[1][1]) for sign in ("truncated", "unknown to the tokenizer", "also occur"))
    assert f"odd.csv are read from {entries}" in stderr
    assert entries.stat().st_mode & 0o077 == 0


def test_a_stale_cache_is_never_reused(cli, entries):
    model = shutil.copytree(cli.model, cli.folder / "model")
    cli.table.write_text(cli.table.read_text().replace("good", "Good"))
    seen = [tokenized(cli, model=model)[0]]

    def check(**options):
        ids, hit = tokenized(cli, model=model, **options)
        assert not hit
        assert ids == uncached(cli, model=model, **options)
        assert ids not in seen
        assert tokenized(cli, model=model, **options) == (ids, True)
        seen.append(ids)

    before = cli.table.stat()
    cli.table.write_text(cli.table.read_text().replace("the", "tha", 1))
    os.utime(cli.table, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cli.table.stat().st_size == before.st_size
    check()
    check(max_length=5)
    check(max_length=5, truncate="tail")
    check(rows=7)
    check(text="subject")
    check(text=["text", "subject"])
    check(text=None, template="{subject}: {text}")
    edit_json(model / "tokenizer_config.json", do_lower_case=False)
    check()
    check(uppercase=True)
    stored = read_json(model / "tokenizer.json")
    vocabulary = stored["model"]["vocab"]
    vocabulary["film"], vocabulary["food"] = vocabulary["food"], vocabulary["film"]
    (model / "tokenizer.json").write_text(json.dumps(stored))
    check()
    # This type overrules the tokenizer's class, and so takes the file's own normaliser.
    edit_json(model / "config.json", model_type="mistral")
    check()


def test_the_same_texts_hit_under_another_name_and_with_other_labels(cli, entries):
    cli.train()
    moved = cli.write("moved.tsv", [row | {"liked": 1 - row["liked"]} for row in reviews(40)], delimiter="\t")
    assert HIT in cli.train(train=moved, overwrite=True).stderr
    cached = results_in(cli.out)
    shutil.rmtree(entries)
    assert HIT not in cli.train(train=moved, overwrite=True).stderr
    assert results_in(cli.out) == cached


def test_a_smaller_vocabulary_is_refused_whatever_is_cached(cli, entries):
    cli.train(out=cli.folder / "other")
    assert "the model has embeddings for only 8 ids" in cli.refusal(
        model=make_tiny_model(cli.folder / "small", "bert", vocab_size=8)
    )


@pytest.mark.parametrize("damage", ["token", "index", "checksum", "cut", "empty", "longer"])
def test_a_damaged_entry_is_made_again(cli, entries, damage):
    expected, _ = tokenized(cli)
    (entry,) = entries.iterdir()
    whole = entry.read_bytes()
    damaged = bytearray({"cut": whole[: len(whole) // 2], "empty": b"", "longer": whole + b"\0"}.get(damage, whole))
    if place := {"token": 2, "index": -96, "checksum": -1}.get(damage):
        damaged[place] ^= 1
    entry.write_bytes(damaged)
    assert tokenized(cli) == (expected, False)
    assert entry.read_bytes() == whole


def test_what_a_killed_run_leaves_is_not_read_and_is_removed(cli, engine, entries):
    table = long_table(cli, 2000)
    header, rows = table.read_text().split("\n", 1)
    table.write_text(header + "\n" + rows * 25)
    with started(engine, *words(cli, data=table, threads=1)) as process:
        while process.poll() is None and not any(path.stat().st_size for path in entries.glob("*.partial")):
            time.sleep(0.001)
    assert [path.suffix for path in entries.iterdir()] == [".partial"]
    assert HIT not in cli.tightfit(*words(cli, data=table, out=cli.folder / "ids.npy")).stderr
    (entry,) = entries.iterdir()
    assert entry.stat().st_size == pytest.approx(50_000 * (62 * 2 + 8), abs=100)


def test_runs_may_share_it(cli, engine, entries):
    table = long_table(cli, 3000)
    outs = [cli.folder / f"{threads}.jsonl" for threads in (1, 2, 7, 96)]
    commands = [[engine, *words(cli, data=table, out=out, threads=out.stem, quiet=True)] for out in outs]
    for process in [subprocess.Popen(map(str, command), stderr=subprocess.PIPE) for command in commands]:
        assert (process.communicate()[1], process.returncode) == (b"", 0)
    expected = uncached(cli, data=table)
    assert all(read_lines(out) == expected for out in outs)
    assert len(list(entries.iterdir())) == 1


def test_the_least_recently_used_go_when_it_is_too_large(cli, entries, monkeypatch):
    tokenized(cli, max_length=30)
    size = next(entries.iterdir()).stat().st_size
    monkeypatch.setenv("TIGHTFIT_CACHE_SIZE", str(2 * size))
    hits = []
    for length in (31, 30, 32, 30, 31):
        # The clock of files' dates ticks in milliseconds.
        time.sleep(0.02)
        hits.append(tokenized(cli, max_length=length)[1])
        assert sum(path.stat().st_size for path in entries.iterdir()) <= 2 * size
    assert hits == [False, True, False, True, False]

    kept = set(entries.iterdir())
    assert "Raise TIGHTFIT_CACHE_SIZE" in cli.tightfit(*words(cli, data=long_table(cli, 50))).stderr
    assert set(entries.iterdir()) == kept
    monkeypatch.setenv("TIGHTFIT_CACHE_SIZE", "lots")
    assert 'TIGHTFIT_CACHE_SIZE: "lots" is not a size' in cli.refusal()


def test_a_pipe_works_uncached(cli, entries):
    table = long_table(cli, 3000)
    cli.tightfit(*words(cli, data="/dev/stdin"), input=table.read_text())
    assert read_lines(cli.folder / "ids.jsonl") == uncached(cli, data=table)
    assert not entries.exists()


def test_a_folder_that_cannot_be_written_gets_one_warning(cli, monkeypatch):
    # Not even root can make a folder under a file.
    monkeypatch.setenv("TIGHTFIT_CACHE", str(cli.table / "cache"))
    stderr = cli.train(valid=cli.write("valid.csv", reviews(10, seed=1)), quiet=True).stderr
    assert stderr.count(f"warning: the cache folder {cli.table}/cache/tokens cannot be written (Not a directory)") == 1
    assert "set TIGHTFIT_CACHE to another folder" in stderr


@pytest.mark.parametrize(("mounted", "reason"), [("size=300k", "No space left"), ("ro", "Read-only")])
def test_a_full_or_read_only_disk_costs_only_the_cache(cli, engine, entries, mounted, reason):
    mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o "$1" none "$2" && shift 2 && exec "$@"', "sh", mounted]
    entries.parent.mkdir()
    if not shutil.which("unshare") or subprocess.run([*mount, entries.parent, "true"], check=False).returncode != 0:
        pytest.skip("no disk can be mounted here")
    table = long_table(cli, 6000)
    command = [*mount, *map(str, [entries.parent, engine, *words(cli, data=table)])]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert f"the cache folder {entries} cannot be written ({reason}" in done.stderr
    assert read_lines(cli.folder / "ids.jsonl") == uncached(cli, data=table)


def test_no_room_anywhere_is_refused_with_the_remedy(cli, entries):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    stderr = cli.tightfit(*cli.train_words(train=long_table(cli, 6000)), status=2, preexec_fn=limit).stderr
    assert f"{entries} (File too large)" in stderr
    assert "set TIGHTFIT_CACHE or TMPDIR" in stderr
    assert not list(entries.iterdir())
    assert not cli.out.exists()


@pytest.mark.release_only
def test_tokens_do_not_count_as_memory(cli, entries):
    def peak(rows):
        table = cli.folder / "many.txt"
        table.write_text(("a " * 500 + "\n") * rows)
        options = {"data": table, "out": cli.folder / "ids.npy", "max_length": 0, "threads": 2, "json": True}
        return json.loads(cli.tightfit(*words(cli, **options)).stdout)["peak_host_bytes"]

    # The further rows have 20 MB of tokens.
    assert peak(25_000) - peak(5_000) < 5 * 2**20


def test_an_empty_texts_stand_in_may_lie_beyond_the_tokenizer(cli):
    model = make_tiny_model(cli.folder / "llama", "llama", vocab_size=70_000, eos_token_id=69_999, hidden_size=16)
    tokenizer = read_json(model / "tokenizer.json")
    (model / "tokenizer.json").write_text(json.dumps(tokenizer | {"post_processor": None}))
    (model / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "PreTrainedTokenizerFast"}))
    rows = [row | {"text": "" if number else "a"} for number, row in enumerate(reviews(4))]
    cli.train(model=model, train=cli.write("empty.csv", rows), valid_fraction=0, export="none")
    assert read_json(cli.out / "summary.json")["tokens"] == 4


def test_the_second_reading_knows_the_id_column(cli):
    rows = [["key", "id", "text", "id", "liked"], *([n, 0, f"good {n}", 0, n % 2] for n in range(20))]
    cli.train(train=cli.write("ids.csv", rows), id="key")
    assert "key" in read_table(cli.out / "valid_predictions.csv")[0]
