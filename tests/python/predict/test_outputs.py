"""The files that `predict` and `tokenize` write: their formats, their cells, and what they may replace."""

import gzip
import json
import shutil
import stat

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as parquet
import pytest

from cli_support import EXACT, LEARNS, Commands, flags, read_lines, read_table, reviews

pytestmark = pytest.mark.filterwarnings("ignore::tightfit.RunWarning")

HARMFUL = ["=1+1", '=HYPERLINK("x","y")', "\t=A1", "@SUM(A1)", "-2+3", "+cmd|' /C calc'!A0", "'=escaped already"]
PLAIN_IDS = ["-dQw4", "-a_b-c", "@alice"]
HARMLESS = ["-1.5", "+7", "-", "a=b", "'quoted'", "007"]
IDS = HARMFUL + PLAIN_IDS + HARMLESS
ODD_ROWS = [row | {"id": name} for row, name in zip(reviews(len(IDS)), IDS, strict=True)]


@pytest.fixture(scope="module")
def run(tightfit, tiny_bert, tmp_path_factory):
    cli = Commands(tightfit, tiny_bert, tmp_path_factory.mktemp("outputs"))
    cli.train(**LEARNS)
    return cli.out


def ids_in(path):
    return [row["id"] for row in read_table(path)]


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_predictions_replace_earlier_ones_and_an_empty_file(cli, run):
    out = cli.folder / "p.csv"
    out.touch()
    cli.run("predict", model=run, out=out)
    cli.run("predict", model=run, out=out, output="class")
    assert {row["liked"] for row in read_table(out)} <= {"0", "1"}


def test_a_file_that_only_looks_like_predictions_needs_overwrite(cli, run):
    out = cli.folder / "p.csv"
    cli.run("predict", model=run, out=out, output="class")
    labels = shutil.copyfile(out, cli.folder / "labels.csv")
    with out.open("a") as corrected:
        corrected.write("r40,1\n")
    for file in (labels, out):
        before = file.read_bytes()
        assert "--overwrite" in cli.run("predict", model=run, out=file, status=2).stderr
        assert file.read_bytes() == before
    cli.run("predict", model=run, out=out, overwrite=True)
    assert len(read_table(out)) == 40
    assert "the table being read" in cli.run("predict", model=run, out=cli.table, overwrite=True, status=2).stderr


def test_tokenize_replaces_only_its_own_kind(cli, run):
    def tokenize(status=0, **options):
        return cli.tightfit("tokenize", *flags(model=run, data=cli.table, text="text", **options), status=status)

    ids, mask, lines = (cli.folder / name for name in ("ids.npy", "mask.npy", "p.jsonl"))
    for _ in range(2):
        tokenize(out=ids, mask_out=mask)
    assert "--mask-out: " in tokenize(out=cli.folder / "new.npy", mask_out=ids, status=2).stderr
    cli.run("predict", model=run, out=lines)
    assert "--overwrite" in tokenize(out=lines, status=2).stderr
    tokenize(out=lines, overwrite=True)
    tokenize(out=cli.folder / "p.jsonl.gz")
    assert gzip.decompress((cli.folder / "p.jsonl.gz").read_bytes()) == lines.read_bytes()


@pytest.mark.parametrize("name", ["p.csv.gz", "p.TSV.gz", "p.jsonl", "p.jsonl.gz", "p.parquet"])
def test_the_names_ending_gives_the_format(cli, run, command, name):
    table = cli.write("t.csv", [row | {"id": number, "code": f"0{number}"} for number, row in enumerate(reviews(9))])
    options = {"model": run, "data": table, "keep_columns": ["code"]}
    expected = cli.predict(**options)
    out = cli.folder / name
    command("predict", *EXACT, *flags(out=out, **options))
    if name == "p.parquet":
        assert parquet.read_schema(out).types == [pa.int64(), pa.float32(), pa.string()]
        frame = pd.read_parquet(out)
    elif "jsonl" in name:
        frame = pd.read_json(out, lines=True, dtype=False)
    else:
        frame = pd.read_csv(out, sep="\t" if "TSV" in name else ",", dtype={"code": str})
    assert frame["id"].tolist() == list(range(9))
    assert frame["code"].tolist() == [row["code"] for row in expected]
    assert frame["liked"].tolist() == pytest.approx([float(row["liked"]) for row in expected], abs=1e-7)


@pytest.mark.parametrize("name", ["p", "p.xlsx", "p.json", "p.csv.zip", "p.parquet.gz", "p.parquet"])
def test_the_engine_refuses_a_format_that_it_cannot_write(cli, run, name):
    assert ".jsonl" in cli.run("predict", model=run, out=cli.folder / name, status=2).stderr
    assert not (cli.folder / name).exists()


@pytest.mark.release_only
def test_the_plan_counts_the_writer_of_parquet(cli, run, command):
    def predict(name, status=0, **options):
        words = flags(model=run, data=cli.table, out=cli.folder / name, json=True, **options)
        return command("predict", *EXACT, *words, status=status)

    enough_for_csv = json.loads(predict("p.csv").stdout)["planned_host_bytes"]
    predict("p.parquet", memory=enough_for_csv, status=3)
    assert not (cli.folder / "p.parquet").exists()


@pytest.mark.release_only
def test_parquet_of_very_many_columns_stops_below_the_budget(cli, run, command):
    names = [f"c{number}" for number in range(12000)]
    table = cli.write("wide.csv", [["text", *names], ["good", *names]])
    words = flags(model=run, data=table, keep_columns=names, out=cli.folder / "p.parquet", memory="240MiB")
    assert "as Parquet needs" in command("predict", *EXACT, *words, status=3).stderr


def test_cells_that_a_spreadsheet_would_run_are_escaped(cli, run):
    table = cli.write("odd.csv", ODD_ROWS)

    def ids(**options):
        return [row["id"] for row in cli.predict(model=run, data=table, **options)]

    assert ids() == ["'" + name for name in HARMFUL] + PLAIN_IDS + HARMLESS
    assert ids(escape_formulas=True) == ["'" + name for name in HARMFUL + PLAIN_IDS] + HARMLESS
    cli.run("predict", model=run, data=table, out=cli.folder / "p.jsonl", escape_formulas=True)
    assert [row["id"] for row in read_lines(cli.folder / "p.jsonl")] == IDS


def test_a_submission_copies_the_samples_ids(cli, run):
    sample = cli.write("sample.csv", [{"id": name, "liked": 0.5} for name in IDS])
    options = {"model": run, "data": cli.write("odd.csv", ODD_ROWS), "sample_submission": sample}
    out = cli.folder / "submission.csv"
    assert "a spreadsheet would run 6 cells" in cli.run("predict", out=out, **options).stderr
    assert ids_in(out) == IDS
    cli.run("predict", out=out, escape_formulas=True, **options)
    assert ids_in(out) == ["'" + name for name in HARMFUL + PLAIN_IDS] + HARMLESS


def test_pythons_frames_are_never_escaped(api, cli):
    run = api.train(test=ODD_ROWS, sample_submission=[{"id": name, "liked": 0.5} for name in IDS], **LEARNS)
    assert ids_in(api.out / "test_predictions.csv") != IDS
    expected = run.predict(ODD_ROWS, escape_formulas=True)
    assert run.test_predictions["id"].tolist() == run.submission["id"].tolist() == expected["id"].tolist() == IDS
    for name in ("p.csv", "p.tsv.gz", "p.jsonl", "p.parquet"):
        pd.testing.assert_frame_equal(run.predict(ODD_ROWS, out=cli.folder / name), expected, atol=1e-7)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644], ids=oct)
def test_a_file_that_quotes_rows_is_no_more_readable_than_their_table(cli, mode):
    cli.table.chmod(mode)
    sample = cli.write("sample.csv", [{"id": row["id"], "liked": 0.5} for row in reviews(40)])
    sample.chmod(0o644)
    commands = [
        cli.train_words(test=cli.table, sample_submission=sample, **LEARNS),
        ["predict", *flags(model=cli.out, data=cli.table, out=cli.out / "p.csv")],
        ["tokenize", *flags(model=cli.out, data=cli.table, text="text", out=cli.out / "ids.npy")],
    ]
    for words in commands:
        cli.tightfit(*words, umask=0o022)
    for name in ("report.html", "valid_predictions.csv", "test_predictions.csv", "submission.csv", "p.csv", "ids.npy"):
        assert mode_of(cli.out / name) == mode, name
    assert mode_of(cli.out / "model/config.json") == 0o644


def test_a_closed_folder_counts_unless_the_output_is_in_it(cli, run):
    closed = cli.folder / "closed"
    closed.mkdir(mode=0o700)
    table = cli.write("closed/t.csv", reviews(4))
    table.chmod(0o644)
    for out, mode in ((cli.folder / "p.csv", 0o600), (closed / "p.csv", 0o644)):
        cli.tightfit("predict", *flags(model=run, data=table, out=out), umask=0o022)
        assert mode_of(out) == mode
