"""A table gives the clean file's results however it was saved, or a message that names the cause."""

import csv
import gzip
import json
import random
import re
import subprocess
import zipfile

import pyarrow as pa
import pyarrow.parquet
import pytest

from cli_support import Commands, flags, losses_of, read_json, read_lines, read_table, reviews
from table_files import FORMATS, delimited, json_lines, lines_of, saved, workbook, zipped
from tiny_models import make_tiny_model

IDS = ["007", "1e5", " a b", 'x,"y";\n', *(f"r{number}" for number in range(20))]
ENDINGS = ["", ", caf\u00e9", ' "so"; a|b', "\nagain \u20ac"]
ROWS = [
    {"id": name, "text": row["text"] + ENDINGS[number % 4], "score": row["score"] / 2 + 2, "liked": row["liked"]}
    for number, (name, row) in enumerate(zip(IDS, reviews(len(IDS)), strict=True))
]
PLAIN = delimited(ROWS)
OPTIONS = {"label": "score", "folds": 2, "batch_size": 6, "export": "none"}


TOTALS = {"id": "", "text": "TOTAL:"} | {name: sum(row[name] for row in ROWS) for name in ("score", "liked")}


def changed(column, change, rows=ROWS):
    return [row | {column: change(row[column])} for row in rows]


def with_commas(rows=ROWS):
    return changed("score", lambda score: str(score).replace(".", ","), rows)


VARIANTS = {name: write(ROWS) for name, write in FORMATS.items()} | {
    "semicolons.csv": delimited(ROWS, delimiter=";"),
    "bars.txt": delimited(ROWS, delimiter="|"),
    "commas.tsv": PLAIN,
    "declared.csv": "sep=;\r\n" + delimited(with_commas(), delimiter=";"),
    "mac.csv": delimited(ROWS, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "marked.csv": PLAIN.encode("utf-8-sig"),
    "unicode.txt": delimited(ROWS, delimiter="\t").encode("utf-16"),
    "unmarked.csv": PLAIN.encode("utf-16-be"),
    "western.csv": PLAIN.encode("cp1252"),
    "title.csv": "Text\r\nExported,2020\r\n,,,\r\n\r\n" + PLAIN,
    "comments.tsv": "# a\tb\tc\td\n" + delimited(ROWS, delimiter="\t"),
    "gaps.csv": PLAIN.replace("\r\nr3,", "\r\n,,,\r\n\r\n,\r\nr3,") + ",,,\r\n",
    "trailing.csv": PLAIN.replace("\r\n", ",\r\n"),
    "trailing-rows.tsv": delimited([row | {"": ""} for row in ROWS], list(ROWS[0]), delimiter="\t"),
    "trailing-header.csv": delimited(ROWS, [*ROWS[0], ""]),
    "typed.csv": delimited(ROWS, delimiter="^", quoting=csv.QUOTE_ALL).replace("^", ", "),
    "index.csv": delimited([{"": number} | row for number, row in enumerate(ROWS)]),
    "names.csv": delimited(ROWS, ["id", " TEXT", "Score\u00a0", "liked"]),
    "spaces.csv": delimited(changed("score", lambda score: f" {score}\u00a0")),
    "packed.json.gz": gzip.compress(json.dumps(ROWS).encode()),
    "stored.zip": zipped({"a/": "", "a/t.jsonl": json_lines(ROWS), "__MACOSX/t.csv": "", "README": ""}, 0),
    "keys.ndjson": json_lines(
        [dict(sorted(row.items(), reverse=row["liked"])) | {"x": [{}, None], "z": "\ud83d"} for row in ROWS]
    ),
    "totals.csv": delimited(
        [*ROWS, TOTALS, TOTALS | {"text": "Average", "score": round(TOTALS["score"] / 24, 2), "liked": ""}]
    ),
    "unnamed-totals.csv": delimited(with_commas([*ROWS, TOTALS | {"text": ""}]), delimiter=";"),
    "totals.xlsx": workbook(data=[*lines_of(ROWS), [], ["Grand Total", None, "=SUM(C2:C25)"]]),
    "unused-formulas.xlsx": workbook(data=lines_of([row | {"length": "=LEN(B2)"} for row in ROWS])),
    "title.xlsx": workbook(empty=[], data=[["Reviews"], [], *lines_of(ROWS), [], [None, None]]),
}


@pytest.fixture(scope="module")
def roberta(tmp_path_factory):
    """Its byte-level BPE loses nothing, so equal ids mean equal text."""
    return make_tiny_model(tmp_path_factory.mktemp("roberta"), "roberta")


@pytest.fixture
def cli(command, roberta, tmp_path):
    return Commands(command, roberta, tmp_path)


def outcome(cli, table, **options):
    cli.train(train=table, overwrite=True, **OPTIONS | options)
    return losses_of(cli.out), read_table(cli.out / "oof.csv")


@pytest.fixture(scope="module")
def clean(command, roberta, tmp_path_factory):
    cli = Commands(command, roberta, tmp_path_factory.mktemp("clean"))
    return outcome(cli, cli.write("clean.csv", ROWS))


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_gives_the_clean_files_losses_and_ids(cli, clean, name):
    assert outcome(cli, saved(cli.folder / name, VARIANTS[name])) == clean
    assert [row["id"] for row in clean[1]] == IDS


@pytest.mark.parametrize(
    ("content", "message", "remedy"),
    [
        (delimited(with_commas()), "--decimal comma", {"decimal": "comma"}),
        (delimited(ROWS, delimiter="^", quoting=csv.QUOTE_ALL), "not by a comma", {"delimiter": "^"}),
        ('"a title, cut\n' + PLAIN, "line 1", {"skip_lines": 1}),
        (workbook(old=[["a"]], new=lines_of(ROWS)), '"old", "new"', {"sheet": "new"}),
    ],
    ids=["decimal", "delimiter", "skip-lines", "sheet"],
)
def test_what_is_not_detected_is_refused_and_a_flag_settles_it(cli, clean, content, message, remedy):
    table = saved(cli.folder / "table", content)
    assert message in cli.refusal(train=table, **OPTIONS)
    assert outcome(cli, table, **remedy) == clean


def test_a_given_task_names_the_flag_for_decimal_commas_too(cli):
    table = saved(cli.folder / "t.tsv", "text\tscore\na\t1,5\nb\t2,5\n")
    assert "--decimal comma" in cli.refusal(train=table, **(OPTIONS | {"task": "regression"}))


def test_what_was_detected_is_printed(cli):
    content = "Export\n" + delimited(with_commas(), delimiter=";") + ";;;\n"
    stderr = cli.train(train=saved(cli.folder / "t.csv", content.encode("cp1252")), **OPTIONS).stderr
    assert "t.csv: semicolon between columns, Windows-1252, decimal commas" in stderr
    assert 'starts on line 2. What is above it is skipped: "Export"' in stderr
    assert "skipped 1 line with nothing in any column" in stderr


def test_several_files_are_matched_by_name(cli, clean):
    first = cli.write("a.csv", ROWS[:5])
    second = saved(cli.folder / "b.parquet", FORMATS["t.parquet"]([dict(sorted(row.items())) for row in ROWS[5:9]]))
    third = saved(cli.folder / "c.csv", delimited(with_commas(ROWS[9:] + ROWS), delimiter=";"))
    assert outcome(cli, [first, second, third], rows=len(ROWS)) == clean
    cli.tightfit("train", "--config", cli.out / "config.json", "--out", cli.folder / "again")
    assert losses_of(cli.folder / "again") == clean[0]

    unnamed = cli.write("unnamed.csv", [{"text": row["text"], "score": row["score"]} for row in ROWS])
    assert [row["id"] for row in outcome(cli, [unnamed, unnamed])[1]] == [str(n) for n in range(2 * len(ROWS))]
    cli.out = cli.folder / "refused"
    assert "a.csv has a column of ids, and" in cli.refusal(train=[first, unnamed], **OPTIONS)
    bad = cli.write("bad.csv", [ROWS[0] | {"score": "high"}])
    assert 'bad.csv, line 2, column "score"' in cli.refusal(train=[first, bad, first], **OPTIONS)


def test_true_and_false_are_one_and_zero_however_they_are_spelled(cli):
    draw = random.Random(0)
    expected = outcome(cli, cli.write("plain.csv", ROWS), label="liked")
    for spellings in ((["FALSE", "false", "0", "0.0"], ["TRUE", "true", "1", "1.0"]), (["false"], ["TRUE"])):
        rows = changed("liked", lambda liked, spellings=spellings: draw.choice(spellings[liked]))
        assert outcome(cli, cli.write("t.csv", rows), label="liked", valid=cli.folder / "plain.csv") == expected


@pytest.mark.parametrize("name", ["t.parquet", "t.arrow", "t.jsonl"])
def test_lists_are_labels_and_token_ids_in_every_command(cli, name):
    rows = [{"text": [0, 5 + number, 2], "y": [number + 0.5, None if number == 3 else 2.0]} for number in range(12)]
    plain, table = cli.write("plain.csv", rows), saved(cli.folder / name, FORMATS[name](rows))
    assert outcome(cli, table, label="y") == outcome(cli, plain, label="y", export="model")
    assert cli.predict(data=table) == cli.predict(data=plain)
    assert cli.evaluate(data=table)["metrics"] == cli.evaluate(data=plain)["metrics"]


def damaged(content):
    middle = len(content) // 3
    return content[:middle] + bytes(byte ^ 0x55 for byte in content[middle : middle + 8]) + content[middle + 8 :]


REFUSED = {
    "thousands.csv": ("text;score\na;1,234\nb;12,500\n", 'line 2: the comma in "1,234" may mark decimals or'),
    "points.csv": ("text;score\na;1.234\nb;17\n", "Pass --decimal point"),
    "marks.csv": ("text;score\na;1,5\nb;1.234\n", 'line 3: "1.234" has a point, and "1,5" on line 2 has a comma'),
    "cyrillic.csv": ("text,score\n\u043f\u0440\u0438\u0432\u0435\u0442,1\n".encode("cp1251"), "pass its --encoding"),
    "mixed.csv": (
        b"text,score\n"
        + "d\u00e9j\u00e0 tr\u00e8s,1\n".encode("cp1252") * 6000
        + b"a,2\n" * 20_000
        + "\u00e9,3\n".encode(),
        "UTF-8 follows here",
    ),
    "polish.csv": (
        "text,score\nza\u017c\u00f3\u0142\u0107 g\u0119\u015bl\u0105,1\n".encode("cp1250"),
        "cannot be told for sure",
    ),
    "late-polish.csv": (
        ("text,score\ncaf\u00e9,1\n" + "a,2\n" * 20_000 + "mi\u0142o\u015b\u0107 \u017cycia,3\n").encode("cp1250"),
        "--encoding",
    ),
    "empty.csv": (delimited(changed("text", lambda _: " ")), 'column "text": every text is empty'),
    "formulas.xlsx": (
        workbook(a=lines_of(changed("text", lambda _: "=A2"))),
        'line 2, column "text": the formula "=A2" has no',
    ),
    "formula.xlsx": (
        workbook(a=lines_of([ROWS[0], ROWS[1] | {"score": "=1+1"}])),
        'line 3, column "score": the formula',
    ),
    "headless.csv": (PLAIN.partition("\n")[2], "The first line looks like a row. Pass --no-header"),
    "misspelt.parquet": (
        FORMATS["t.parquet"]([{"id": 1, "txet": "a", "score": 1, "z": 2}]),
        '"id", "txet", "score" and "z"',
    ),
    "cases.csv": ("Text,TEXT,score\na,b,1\n", 'several columns are named "text", apart from letter case'),
    "misspelt.csv": ("txet,scoer\ntext,score\na,1\n", 'there is no column "text"'),
    "period.csv": ("text,score\na,sad\nb,glad\nc,sad.\n", 'line 4, column "score": "sad." differs from "sad" only'),
    "forms.csv": ("text,score\na,caf\u00e9\nb,tea\nc,cafe\u0301\n", "or its Unicode form"),
    "spaced.tsv": ("text\tscore\na\t1\u00a0050,5\nb\t\u22122,5\nc\t3,5\n", "is not a plain number"),
    "joined.csv": (PLAIN + PLAIN, "repeats the header"),
    "marked.csv": (2 * PLAIN.encode("utf-8-sig"), "repeats the header"),
    "row-names.tsv": ("text\tscore\n1\ta\t\n2\tb\t0.5\n", 'line 3: "0.5" is under no column'),
    "error.xlsx": (workbook(a=[["text", "score"], ["a", "good"], ["b", "#N/A"]]), "the label is empty"),
    "sheets.xlsx": (workbook(full=[[], *lines_of(ROWS)], old=lines_of(ROWS[:4])), "Name one with --sheet"),
    "ragged.csv": ("text,score,note\na,1,\nb, c,2,\n", "line 3: the row has 4 fields"),
    "two.zip": (zipped({"train.csv": PLAIN, "test.csv": PLAIN}), 'holds "train.csv" and "test.csv"'),
    "bzip.zip": (zipped({"t.csv": PLAIN}, zipfile.ZIP_BZIP2), "another method than deflate"),
    "damaged.zip": (zipped({"t.csv": PLAIN}, 0).replace(b"good", b"gold", 1), "checksum or size does not match"),
    "columns.json": ('{"text": {"0": "a"}, "score": {"0": 1}}', 'orient="records"'),
    "cut.json": (json.dumps(ROWS)[:-1], "the JSON array is never closed"),
    "cut.jsonl": (json_lines(ROWS)[:-9], "line 24: the JSON object is never closed"),
    "twice.jsonl": ('{"text": "a", "score": 1, "text": "b"}', 'line 1: the key "text" is there twice'),
    "python.jsonl": ('{"text": "a", "score": 1}\n{"text": None}', 'line 2: "None" is not a JSON value'),
    "comma.jsonl": ('{"text": "a", "score": 1}\n{"text": "a" "score": 1}', "line 2: is not valid JSON"),
    "cut.parquet": (VARIANTS["t.parquet"][:-9], "cannot be read as Parquet"),
    "cut.arrow": (VARIANTS["t.arrow"][:-99], "cannot be read as Arrow"),
    "damaged.xlsx": (damaged(VARIANTS["t.xlsx"]), "cannot be read as Excel"),
    "label.parquet": (FORMATS["t.parquet"]([*ROWS[:2], ROWS[2] | {"score": None}]), 'line 3, column "score"'),
    "label.xlsx": (workbook(a=[["T"], *lines_of([*ROWS[:4], ROWS[4] | {"score": None}])]), 'line 7, column "score"'),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_is_ambiguous_or_damaged_is_refused_with_the_cause(cli, name):
    content, message = REFUSED[name]
    refusal = cli.refusal(train=saved(cli.folder / name, content), **OPTIONS)
    assert name in refusal
    assert message in refusal


def tokens_of(cli, table, **options):
    cli.tightfit("tokenize", *flags(model=cli.model, data=table, max_length=0, out=cli.folder / "t.jsonl", **options))
    return read_lines(cli.folder / "t.jsonl")


def test_flags_override_the_encoding_and_the_quotes(cli):
    texts = ['"\u043f\u0440\u0438\u0432\u0435\u0442"', '"a', 'b"']
    table = saved(cli.folder / "t.tsv", "".join(f"{text}\t1\n" for text in ["text", *texts]).encode("cp1251"))
    expected = tokens_of(cli, cli.write("plain.csv", [{"text": text} for text in texts]), text="text")
    assert tokens_of(cli, table, text="text", encoding="cp1251", quotes="literal") == expected
    assert "is not known here" in cli.refusal(encoding="runes")


def test_a_code_page_is_read_where_many_words_show_it(cli):
    stems = [
        "mi\u0142o\u015b",
        "ksi\u0105\u017c",
        "cz\u0119\u015b",
        "\u017c\u00f3\u0142t",
        "pi\u0119kn",
        "\u015bwie\u017c",
        "g\u0142\u00f3wn",
        "b\u0142\u0119dn",
    ]
    rows = [{"text": stem + end} for stem in stems for end in ("a", "e", "y", "ego", "ych", "ymi")]
    expected = tokens_of(cli, cli.write("plain.csv", rows), text="text")
    assert tokens_of(cli, saved(cli.folder / "t.csv", delimited(rows).encode("cp1250")), text="text") == expected


def test_a_pipe_that_turns_out_not_to_be_western_is_refused(cli):
    words = flags(model=cli.model, data="/dev/stdin", text="text", out=cli.folder / "t.jsonl")
    table = saved(cli.folder / "t.csv", REFUSED["late-polish.csv"][0])
    with subprocess.Popen(["cat", table], stdout=subprocess.PIPE) as pipe:
        assert "cannot be told for sure" in cli.tightfit("tokenize", *words, status=2, stdin=pipe.stdout).stderr


def test_a_row_of_totals_is_left_out_by_every_command(cli):
    table = saved(cli.folder / "t.csv", delimited([*ROWS, TOTALS]))
    note = "t.csv: left out the last row of totals, on line 33."
    assert note in cli.train(train=table, label="score").stderr
    assert [row["id"] for row in cli.predict(data=table)] == IDS
    assert len(tokens_of(cli, table, text="text")) == len(IDS)
    assert cli.evaluate(data=table)["rows"] == len(IDS)


def test_one_of_a_pair_that_is_always_empty_is_refused(cli):
    table = cli.write("t.csv", [row | {"other": ""} for row in ROWS])
    assert 'column "other": every text is empty' in cli.refusal(train=table, text=["text", "other"])


def test_a_template_of_several_columns_is_not_dropped_for_a_text_file(cli):
    lines = saved(cli.folder / "t.txt", "good\nbad\n")
    assert "needs several columns" in cli.refusal(text=None, template="{subject}: {text}", test=lines)


def test_the_zeros_that_xlsxwriter_saves_for_formulas_are_no_values(cli):
    with zipfile.ZipFile(saved(cli.folder / "t.xlsx", workbook(a=lines_of(changed("text", lambda _: "=A2"))))) as book:
        files = {name: book.read(name).decode() for name in book.namelist()}
    sheet = "xl/worksheets/sheet1.xml"

    def with_values(value, **others):
        cells = re.sub(r"</f><v( ?/>|></v>)", f"</f><v>{value}</v>", files[sheet])
        return saved(cli.folder / "t.xlsx", zipped(files | {sheet: cells} | others))

    assert "has no saved value" in cli.refusal(train=with_values(0))
    assert len(tokens_of(cli, with_values(7), text="text")) == len(ROWS)
    calculated = {"xl/workbook.xml": files["xl/workbook.xml"].replace('fullCalcOnLoad="1"', "")}
    assert len(tokens_of(cli, with_values(0, **calculated), text="text")) == len(ROWS)


def test_without_a_header_two_possible_separators_are_refused(cli):
    table = saved(cli.folder / "t.csv", "good;1,5\nbad;2,5\n")
    assert "by a comma or by a semicolon" in cli.refusal(train=table, no_header=True, text=1, label=2)


@pytest.fixture(scope="module")
def trained(tightfit, roberta, tmp_path_factory):
    cli = Commands(tightfit, roberta, tmp_path_factory.mktemp("trained"))
    cli.train()
    return cli


def cells_of(cli, table, names):
    """As they come back beside the predictions."""
    rows = cli.predict(data=table, text=names[0], keep_columns=names, max_length=4, label="predicted")
    return [{name: row[name] for name in names} for row in rows]


@pytest.mark.parametrize("seed", range(40))
def test_random_tables_are_read_and_written_as_by_pythons_csv(trained, seed):
    draw = random.Random(seed)
    pieces = ["a", "7", " ", ",", ";", "|", "\t", '"', '""', "\n", "\r", "\r\n", "\u00e9", "\U0001f600", "\\", "'", "#"]
    names = [f"c{number}" for number in range(draw.randint(2, 5))]
    rows = [{name: "".join(draw.choices(pieces, k=draw.randint(0, 6))) for name in names} for _ in range(30)]
    dialect = {"delimiter": draw.choice(",;|"), "quoting": draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])}
    content = delimited([row for row in rows if any(row.values())], **dialect)
    table = saved(trained.folder / "random.csv", content.encode(draw.choice(["utf-8", "utf-16"])))
    expected = read_table(saved(trained.folder / "utf8.csv", content), delimiter=dialect["delimiter"])
    assert cells_of(trained, table, names) == expected


def test_what_pandas_and_excel_leave_in_their_files(trained, command, monkeypatch):
    monkeypatch.setattr(trained, "tightfit", command)
    index = {"index_columns": [{"kind": "range", "name": "id", "start": 1, "stop": 3, "step": 1}]}
    columns = {"text": ["a", "b"], "at": pa.array([1, 2], pa.timestamp("ns", "UTC"))}
    columns |= {"for": pa.array([1, 2], pa.duration("ns")), "image": [{"bytes": b"\xff"}] * 2}
    pyarrow.parquet.write_table(pa.table(columns, metadata={"pandas": json.dumps(index)}), trained.folder / "t.parquet")
    assert [row["id"] for row in trained.predict(data=trained.folder / "t.parquet")] == ["1", "2"]

    sheet = saved(trained.folder / "t.xlsx", workbook(a=[["text"], ["a"], [], ["b"], [None], [None]]))
    assert len(trained.predict(data=sheet)) == 3
    text = "\u201egro\u00df\u201c, " + "f\u00fcr " * 9
    german = saved(trained.folder / "t.csv", delimited([{"text": text}]).encode("cp1252"))
    assert cells_of(trained, german, ["text"]) == [{"text": text}]


def test_csv_spectrum_gives_its_json(trained, shared_data):
    tables = [path for path in (shared_data / "csv-spectrum/csvs").iterdir() if path.stem != "location_coordinates"]
    assert len(tables) >= 10
    for table in tables:
        expected = read_json(shared_data / f"csv-spectrum/json/{table.stem}.json")
        assert cells_of(trained, table, list(expected[0])) == expected, table.name


def test_control_characters_never_reach_the_terminal(cli):
    evil = "\x1b]0;x\x07\x9b\x7f"
    rows = [row | {"mood": evil + row["mood"], evil: 1, "id": "=" + evil} for row in reviews(20)]
    table = saved(cli.folder / "t.csv", evil + "\n" + delimited(rows))
    runs = [
        cli.train(train=table, label="mood", task="binary", by="mood", overwrite=True, json=json)
        for json in (None, True)
    ]
    runs += [cli.train(train=table, text="absent", status=2), cli.run("evaluate", data=table, by="mood")]
    runs.append(cli.train(train=saved(cli.folder / "t.xlsx", workbook(**{"a\x9b": [[1]], "b": [[1]]})), status=2))
    for done in runs:
        assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", done.stdout + done.stderr)
