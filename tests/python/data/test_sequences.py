"""FASTA, .txt and gzipped files, and the letter case of DNA."""

import gzip
import json
import random
import re
import struct
import subprocess
import zlib

import pytest
import transformers

from cli_support import LEARNS, Commands, column, flags, read_lines, read_table, results_in, reviews
from tiny_models import make_tiny_model

CASE_WARNING = "Pass --uppercase"


def sequences(count, letters="ACGT", seed=0):
    draw = random.Random(seed)
    return ["".join(draw.choices(letters, k=draw.randint(20, 50))) for _ in range(count)]


def fasta(texts, width=17, end="\n"):
    lines = []
    for number, text in enumerate(texts):
        lines += [f">gene{number} chr1:{number}, reversed", *re.findall(f".{{1,{width}}}", text)]
    return end.join(lines) + end


def bgzip(data, block=100):
    """As the SAM specification describes it: members that give their size, and then an empty one."""
    members = []
    for part in [*(data[start : start + block] for start in range(0, len(data), block)), b""]:
        packer = zlib.compressobj(wbits=-15)
        packed = packer.compress(part) + packer.flush()
        header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(packed) + 25)
        members.append(header + packed + struct.pack("<II", zlib.crc32(part), len(part)))
    return members


@pytest.fixture(scope="module")
def roberta(tmp_path_factory):
    """Its byte-level BPE loses nothing, so equal ids mean equal text."""
    return make_tiny_model(tmp_path_factory.mktemp("roberta"), "roberta")


@pytest.fixture(scope="module")
def expected_ids(roberta):
    tokenizer = transformers.AutoTokenizer.from_pretrained(roberta)
    return lambda texts: tokenizer(texts)["input_ids"]


@pytest.fixture
def cli(tightfit, roberta, tmp_path):
    commands = Commands(tightfit, roberta, tmp_path)
    commands.table = commands.write("train.csv", labelled(sequences(20)))
    return commands


def labelled(texts):
    return [{"text": text, "liked": number % 2} for number, text in enumerate(texts)]


def saved(cli, name, content):
    (cli.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return cli.folder / name


def tokenize(cli, data, status=0, **options):
    defaults = {"model": cli.model, "data": data, "max_length": 0, "out": cli.folder / "ids.jsonl"}
    return cli.tightfit("tokenize", *flags(**(defaults | options)), status=status).stderr


def ids_of(cli, data, **options):
    tokenize(cli, data, **options)
    return [line["input_ids"] for line in read_lines(cli.folder / "ids.jsonl")]


@pytest.mark.parametrize("name", ["a.fa", "a.FASTA", "a.fna.gz", "a.ffn", "a.faa.bgz", "a.fas"])
def test_fasta_is_read_whatever_its_wrapping_and_line_ends(cli, expected_ids, name):
    texts = ["ACGTNacgt", "", "MKV*-" * 30_000, *sequences(30)]
    content = "\ufeff\n; made by hand\r\n" + fasta(texts[:2], 4, "\r") + fasta(texts[2:3], 10**6)
    content = (content + "\n;>no record\n \n" + fasta(texts[3:], end=" \r\n")).rstrip().encode()
    data = saved(cli, name, gzip.compress(content) if name.endswith("gz") else content)
    assert ids_of(cli, data) == expected_ids(texts)
    assert ids_of(cli, data, rows=3, text="ignored") == expected_ids(texts[:3])


def test_fasta_is_known_by_its_start_in_a_txt_file_and_a_pipe(cli, engine, expected_ids):
    texts = sequences(5)
    assert ids_of(cli, saved(cli, "sequence.txt", fasta(texts, 60))) == expected_ids(texts)
    command = [engine, "tokenize", *flags(model=cli.model, data="/dev/stdin", out=cli.folder / "piped.jsonl")]
    subprocess.run(command, input=gzip.compress(fasta(texts, 60).encode()), capture_output=True, check=True)
    assert [line["input_ids"] for line in read_lines(cli.folder / "piped.jsonl")] == expected_ids(texts)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_each_line_of_a_txt_file_is_a_row(cli, expected_ids, end):
    texts = ["> he said", '"good, not', "", "a\tb,c", " \u00e9\0 " * 20_000, "last"]
    for ending in ("", end):
        assert ids_of(cli, saved(cli, "a.txt", end.join(texts) + ending)) == expected_ids(texts)
    assert "the text is empty in 1 of 6 rows, first on line 3" in tokenize(cli, cli.folder / "a.txt")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.fa", "\nACGT\n>a\nAC\n", "a.fa, line 2: a FASTA record starts with"),
        ("a.fa", ">a\nAC\nGT>b\nAC\n", 'a.fa, line 3: ">b" cannot be part of a sequence'),
        ("a.fa", b">a\nAC\n>b\nA\xffC\n", "a.fa, line 4:"),
        ("a.fa", "; nothing\n", "has no records"),
        ("a.txt", "", "has no records"),
        ("a.txt", b"g\xc3\xb6od\n\xe9t\xe9\n", "a.txt, line 2: the text is not valid UTF-8"),
        ("a.txt", "good\n".encode("utf-16")[:-1], "is not valid UTF-16"),
    ],
)
def test_bad_files_are_refused_with_the_place(cli, name, content, message):
    assert message in tokenize(cli, saved(cli, name, content), status=2)


def test_gzip_may_have_many_members_and_must_be_whole(cli, expected_ids):
    texts = sequences(40)
    data = fasta(texts).encode()
    whole, members = gzip.compress(data), bgzip(data)
    for content in (b"".join(members), gzip.compress(data[:99]) + gzip.compress(data[99:]) + bytes(50)):
        assert gzip.decompress(content) == data
        assert ids_of(cli, saved(cli, "a.fa.gz", content)) == expected_ids(texts)
    for content, problem in [
        (whole[: len(whole) // 2], "cut short"),
        (whole[:-1], "cut short"),
        (b"".join(members[:5]), "cut short"),
        (whole[:-8] + bytes([whole[-8] ^ 1]) + whole[-7:], "damaged"),
        (whole + b"stray", "damaged"),
    ]:
        assert f"a.fa.gz: the gzip data is {problem}" in tokenize(cli, saved(cli, "a.fa.gz", content), status=2)


def test_a_table_trains_the_same_gzipped_or_named_txt(cli):
    rows = reviews(40)
    rows[5]["text"] = 'a "good"\nday'
    plain = cli.write("t.tsv", rows, delimiter="\t")
    cli.train(train=plain)
    expected = results_in(cli.out)
    commas = cli.write("t.csv", rows).read_bytes()
    for name, content in [("t.tsv.gz", plain.read_bytes()), ("t.csv.gz", commas), ("t.txt", commas)]:
        table = saved(cli, name, gzip.compress(content) if name.endswith("gz") else content)
        cli.train(train=table, overwrite=True)
        assert results_in(cli.out) == expected
        assert "text is not shown" not in (cli.out / "report.html").read_text()
        assert [row["id"] for row in cli.predict(data=table)] == [row["id"] for row in rows]


def test_a_txt_table_is_not_silently_read_by_lines(cli, expected_ids):
    table = cli.write("t.txt", labelled(["good", "bad"]), delimiter="\t")
    assert 'Did you mean --text "text"?' in tokenize(cli, table, text="txet", status=2)
    assert "looks like a table" in tokenize(cli, table)
    assert ids_of(cli, table, no_header=True, text=1) == expected_ids(["text", "good", "bad"])


def test_predictions_are_those_of_the_same_texts_in_a_table(cli):
    texts = sequences(6, seed=1)
    names = [f"gene{number}" for number in range(6)]
    records = saved(cli, "test.fa.gz", gzip.compress(fasta(texts).encode()))
    sample = cli.write("sample.csv", [{"gene": name, "liked": 0.5} for name in reversed(names)])
    cli.train(text=None, template="DNA: {text}", test=records, sample_submission=sample, **LEARNS)
    expected = column(cli.predict(data=cli.write("test.csv", labelled(texts))), "liked")
    for rows, ids in [
        (read_table(cli.out / "test_predictions.csv"), names),
        ([{"id": row["gene"]} | row for row in reversed(read_table(cli.out / "submission.csv"))], names),
        (cli.predict(data=records), names),
        (cli.predict(data=saved(cli, "test.txt", "\n".join(texts))), list("012345")),
    ]:
        assert [row["id"] for row in rows] == ids
        assert column(rows, "liked") == pytest.approx(expected, abs=1e-5)


def test_what_needs_labels_or_columns_says_why_it_is_refused(cli):
    records, lines = saved(cli, "a.fa", fasta(sequences(4))), saved(cli, "a.txt", "good\nbad\n")
    for options in ({"train": records}, {"train": lines}, {"valid": records}, {"valid": lines}):
        assert "which have no labels, and labels are needed here" in cli.refusal(**options)
    assert "must be pairs" in cli.refusal(train=cli.write("pairs.csv", reviews(9)), text=["text", "mood"], test=lines)
    cli.train()
    assert "have no labels" in cli.run("evaluate", data=records, status=2).stderr
    assert (
        "has no columns"
        in cli.run("predict", data=records, keep_columns="x", out=cli.folder / "p.csv", status=2).stderr
    )


def test_uppercase_is_as_if_the_file_were_and_the_model_remembers_it(cli, expected_ids):
    texts = sequences(20, "ACGTacgtn")
    mixed, capitals = (
        cli.write("mixed.csv", labelled(texts)),
        cli.write("capitals.csv", labelled(map(str.upper, texts))),
    )
    cli.train(train=capitals, test=capitals)
    expected, predictions, metrics = results_in(cli.out), cli.predict(data=capitals), cli.evaluate(data=capitals)
    assert cli.predict(data=mixed) != predictions
    assert cli.predict(data=mixed, uppercase=True) == predictions

    stderr = cli.train(train=mixed, test=mixed, uppercase=True, overwrite=True).stderr
    assert CASE_WARNING not in stderr
    assert results_in(cli.out) == expected
    assert cli.predict(data=mixed) == predictions
    done = cli.run("evaluate", data=mixed, json=True)
    assert json.loads(done.stdout)["metrics"] == metrics["metrics"]
    assert CASE_WARNING not in done.stderr
    assert '["some text".encode().upper().decode()]' in (cli.out / "model/README.md").read_text()
    assert "--uppercase was true" in cli.train(train=mixed, test=mixed, resume=True, status=2).stderr
    lines = saved(cli, "a.txt", "caf\u00e9 `az{" * 9)
    assert ids_of(cli, lines, uppercase=True) == expected_ids(["CAF\u00e9 `AZ{" * 9])


def test_soft_masked_dna_gets_a_warning_and_nothing_else_does(cli, tiny_bert):
    texts = [*sequences(19), "ACGT" * 100 + "acgt"]
    mixed = cli.write("mixed.csv", labelled(texts))
    for _ in ("uncached", "cached"):
        assert CASE_WARNING in cli.train(train=mixed, overwrite=True, quiet=True).stderr
    records = saved(cli, "a.fa", fasta(texts))
    assert CASE_WARNING in cli.run("predict", data=records, out=cli.folder / "p.csv").stderr
    assert CASE_WARNING in tokenize(cli, records)

    assert CASE_WARNING not in tokenize(cli, records, model=tiny_bert)
    assert CASE_WARNING not in tokenize(cli, records, rows=19)
    prose = ["a cat can act at a tan tag", "Attack at dawn", "understanding", "aaaaaaaaaaaaaaaaaaaaaaaa"]
    assert CASE_WARNING not in tokenize(cli, saved(cli, "prose.txt", "\n".join(prose)))


def test_a_txt_file_of_primers_or_of_ids_is_not_silently_read_by_lines(cli):
    def tokenize(content, status=0):
        (cli.folder / "a.txt").write_text(content)
        words = flags(model=cli.model, data=cli.folder / "a.txt", out=cli.folder / "ids.jsonl", json=True)
        return cli.tightfit("tokenize", *words, status=status)

    assert json.loads(tokenize("\n>one\nGATTACA\n>two\nTTAGGC\n").stdout)["rows"] == 2
    assert "starts with > in 2 of 4 rows" in tokenize(">one\nMKV\n>two\nMLL\n").stderr
    assert "line 1: looks like a list of token ids" in tokenize("[0, 812, 1]\n[0, 7, 7, 1]\n", status=2).stderr
