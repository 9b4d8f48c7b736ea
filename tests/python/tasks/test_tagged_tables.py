"""The forms in which tags and spans come, and what is refused."""

import json

import pytest

from cli_support import losses_of, read_json, read_table
from tagged_rows import TAGS, as_conll, sentences, with_spans, write_lines

ROWS = sentences(12)
QUICK = {"max_steps": 2, "batch_size": 6, "valid_fraction": 0, "overwrite": True, "dropout": 0}
WORDS = {"text": "words", "label": "tags"}
SPANS = {"text": "text", "label": "spans"}
NO_COLUMNS = {"text": None, "label": None}


def written(cli, name, text):
    (cli.folder / name).write_text(text, encoding="utf-8", newline="")
    return cli.folder / name


def outcome(cli, table, **options):
    cli.train(**QUICK | {"train": table} | options)
    return losses_of(cli.out), read_json(cli.out / "model/config.json")["id2label"]


def conll_2003(rows):
    wide = [
        {"words": row["words"], "pos": ["NN"] * len(row["tags"]), "chunk": ["B-NP"] * len(row["tags"])} | row
        for row in rows
    ]
    return "-DOCSTART- -X- -X- O\n\n" + as_conll(wide, " ")


def numbered(rows, width):
    def lines(row):
        pairs = enumerate(zip(row["words"], row["tags"], strict=True), 1)
        fields = (
            (lambda word, tag: [word, "_", tag, *"______"]) if width == 10 else (lambda word, tag: [word, tag, "O"])
        )
        return "".join("\t".join([str(number), *fields(*pair)]) + "\n" for number, pair in pairs)

    contraction = "1-2" + "\t_" * 9 + "\n" if width == 10 else ""
    return "".join(f"# sent_id = 7\n#\tsource\n{contraction}{lines(row)}\n" for row in rows)


def test_every_form_of_words_and_tags_trains_alike(cli):
    expected = outcome(cli, write_lines(cli.folder / "rows.jsonl", ROWS), **WORDS)
    assert list(expected[1].values()) == TAGS
    files = {
        "a.conll": as_conll(ROWS),
        "b.txt": as_conll(ROWS, " ").rstrip(),
        "c.tsv": "\ufeff" + as_conll(ROWS).replace("\n\n", "\n\t\n\n").replace("\n", "\r\n"),
        "eng.train": conll_2003(ROWS),
        "d.conllu": numbered(ROWS, 10),
        "e.tsv": numbered(ROWS, 4),
        "tag first.bio": as_conll([{"tags": row["tags"], "words": row["words"]} for row in ROWS]),
        "f.txt": numbered(ROWS, 4)
        .replace("\tO\n", "\n")
        .replace("\tO\n", "\tNN\tO\n")
        .replace("\tB-", "\tNN\tB-")
        .replace("\tI-", "\tNN\tI-"),
    }
    for name, text in files.items():
        assert outcome(cli, written(cli, name, text), **NO_COLUMNS) == expected, name
    spellings = {
        "python": str,
        "numpy": lambda items: str(items).replace("', '", "'\n '"),
        "repr": lambda items: f"array({items}, dtype=object)",
        "spaces": " ".join,
    }
    for name, spell in spellings.items():
        table = cli.write(f"{name}.csv", [{key: spell(items) for key, items in row.items()} for row in ROWS])
        assert outcome(cli, table, **WORDS) == expected, name
    numbers = write_lines(
        cli.folder / "numbers.jsonl", [row | {"tags": list(map(TAGS.index, row["tags"]))} for row in ROWS]
    )
    assert outcome(cli, numbers, **WORDS, label_names=TAGS) == expected
    cli.train(**QUICK, train=numbers, **WORDS)
    assert any("--label-names" in warning for warning in read_json(cli.out / "summary.json")["warnings"])


def test_every_form_of_spans_trains_alike(cli):
    rows = [with_spans(row) for row in ROWS]
    expected = outcome(cli, write_lines(cli.folder / "rows.jsonl", rows), **SPANS)
    forms = {
        "objects": lambda row: [
            {"start": a, "end": b, "label": kind, "text": row["text"][a:b]} for a, b, kind in row["spans"]
        ],
        "label studio": lambda row: [{"start": a, "end": b, "labels": [kind]} for a, b, kind in row["spans"]],
        "spacy": lambda row: {"entities": [tuple(span) for span in reversed(row["spans"])]},
        "datasets": lambda row: {
            key: [span[place] for span in row["spans"]] for place, key in enumerate(["start", "end", "type"])
        },
    }
    for name, form in forms.items():
        table = cli.write("rows.csv", [row | {"spans": str(form(row))} for row in rows])
        assert outcome(cli, table, **SPANS) == expected, name


def test_words_keep_their_quotes_and_escapes(cli):
    words = ["it's", 'say "x"', "a\\b", "\u00e9\u200b", "\U0001f600", "#", "[", "None", "1.50", "..."]
    cli.train(**QUICK, train=written(cli, "a.conll", as_conll(ROWS)), **NO_COLUMNS)
    for cell in (str(words), ascii(words), json.dumps(words)):
        rows = cli.predict(data=cli.write("new.csv", [{"words": cell}]), output="class")
        assert [row["text"] for row in rows] == words


def test_a_span_inside_a_token_is_widened_and_counted(cli):
    rows = [{"text": "\u00e9\u00e9 the film was good", "spans": [[8, 10, "THING"], [16, 20, "MOOD"]]}] * 2
    stderr = cli.train(**QUICK, train=write_lines(cli.folder / "rows.jsonl", rows), **SPANS).stderr
    assert "2 of 4 spans started or ended inside a token" in stderr


@pytest.mark.parametrize(
    ("columns", "bad", "words"),
    [
        (WORDS, {"words": ["the", "film"], "tags": ["O"]}, "has 1 tag for 2 words"),
        (WORDS, {"words": ["the", "film"], "tags": ["0", "B-THING"]}, 'the tag "0" has no prefix'),
        (WORDS, {"words": "['the' ... 'film']", "tags": ["O", "O"]}, "not a whole list of words"),
        (WORDS, {"words": ["the"], "tags": ""}, "the label is empty"),
        (SPANS, {"text": "caf\u00e9", "spans": [[0, 5, "THING"]]}, "lies outside its text, which has 4 characters"),
        (SPANS, {"text": "the film", "spans": [[0, 5, "THING"], [4, 8, "MOOD"]]}, "overlap"),
        (SPANS, {"text": "the film", "spans": [[4, 4, "THING"]]}, "does not end after its start"),
        (SPANS, {"text": "the film", "spans": [{"start": 4, "end": 7, "text": "film"}]}, 'holds "fil"'),
        (SPANS, {"text": "the film", "spans": [{"start": 4, "end": 8, "kind": "X"}]}, "not a whole list of tags or of"),
        (SPANS, {"text": "the film", "spans": [{"from": 4}]}, "not a whole list of tags or of spans"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(cli, columns, bad, words):
    rows = ROWS if columns is WORDS else list(map(with_spans, ROWS))
    table = write_lines(cli.folder / "bad.jsonl", [*rows, bad])
    message = cli.refusal(train=table, **columns)
    assert "bad.jsonl, line 13" in message
    assert words in message
    cli.train(**QUICK, train=write_lines(cli.folder / "good.jsonl", rows), **columns)
    if "prefix" not in words:
        assert words in cli.run("evaluate", status=2, data=table).stderr


def test_a_word_without_its_tag_is_refused_with_its_own_line(cli):
    message = cli.refusal(train=written(cli, "a.conll", "the\tO\nfilm\tB-THING\n\nthe\tO\nday\n"), **NO_COLUMNS)
    assert "a.conll, line 5: has 1 field" in message


@pytest.mark.parametrize("flag", [{"pooling": "mean"}, {"head": "linear"}, {"truncate": "both"}, {"positive": "O"}])
def test_flags_that_do_not_suit_tagging_are_refused(cli, flag):
    message = cli.refusal(train=written(cli, "a.conll", as_conll(ROWS)), **NO_COLUMNS, **flag)
    assert f"--{next(iter(flag))}" in message


def test_lists_of_one_length_stay_a_label_for_each_item(cli):
    rows = [{"text": text, "liked": [1, 0, number % 2]} for number, text in enumerate(["abc", "abd", "bcd", "cde"])]
    table = write_lines(cli.folder / "rows.jsonl", rows)
    for task, expected in ((None, "multilabel"), ("tokens", "tokens")):
        cli.train(**QUICK, train=table, task=task)
        assert read_json(cli.out / "config.json")["task"] == expected


def test_a_type_of_entity_that_starts_like_a_formula_stays_text(cli):
    rows = [{"words": ["=cmd|x", "<b>"], "tags": ["B-=1+cmd", "B-<i>"]}, {"words": ["the"], "tags": ["O"]}]
    table = write_lines(cli.folder / "rows.jsonl", rows)
    cli.train(train=table, valid=table, **WORDS, epochs=40, lr=1e-2)
    assert [row["text"] for row in read_table(cli.out / "valid_predictions.csv")] == ["'=cmd|x", "<b>"]
    page = (cli.out / "report.html").read_text()
    assert "<mark>&#60;b&#62; <small>&#60;i&#62;</small></mark>" in page
    assert "<i>" not in page.split("<body")[1].replace("<i></i>", "")


@pytest.mark.parametrize(("outside", "inside"), [("o", "B-X"), ("Other", "I-X"), (False, True), (0, 1)])
def test_the_outside_tag_is_no_type(cli, outside, inside):
    rows = [{"words": row["words"], "tags": [outside if tag == "O" else inside for tag in row["tags"]]} for row in ROWS]
    table = write_lines(cli.folder / "rows.jsonl", rows)
    cli.train(train=table, valid=table, **WORDS)
    assert len(read_json(cli.out / "summary.json")["metrics_by_target"]) == 1


def test_answers_that_overlap_count_once_and_the_others_all_count(cli):
    answers = {"text": ["film", "the film", "good"], "answer_start": [4, 0, 13]}
    table = write_lines(cli.folder / "rows.jsonl", [{"text": "the film was good", "spans": answers}])
    cli.train(train=table, valid=table, **SPANS)
    assert read_json(cli.out / "summary.json")["metrics_by_target"]["answer"]["support"] == 2


def test_rare_spans_and_strings_of_letters_are_inferred(cli):
    rare = [{"text": f"the {number}", "spans": []} for number in range(120)] + [with_spans(row) for row in ROWS]
    letters = [{"text": "acgt" * count, "spans": "HHEC" * count} for count in (3, 4, 5)]
    for rows, tags in ((rare, TAGS), (letters, ["C", "E", "H"])):
        assert list(outcome(cli, write_lines(cli.folder / "rows.jsonl", rows), **SPANS)[1].values()) == tags


def test_looking_for_tags_takes_no_memory_for_an_unused_column(cli):
    rows = [{"text": f"the {liked}", "liked": liked, "blob": "x" * 4_500_000 * liked} for liked in (1, 0)]
    cli.train(train=cli.write("rows.csv", rows), memory="200MiB", valid_fraction=0)
    assert read_json(cli.out / "config.json")["task"] == "binary"


def test_a_second_stage_reads_conll_under_any_name(cli):
    cli.train(out=cli.folder / "first")
    assert (
        list(
            outcome(cli, written(cli, "train.txt", as_conll(ROWS)), model=cli.folder / "first", **NO_COLUMNS)[
                1
            ].values()
        )
        == TAGS
    )


def test_a_type_in_another_letter_case_is_refused(cli):
    table = write_lines(
        cli.folder / "bad.jsonl", [*map(with_spans, ROWS), {"text": "film", "spans": [[0, 4, "Thing"]]}]
    )
    message = cli.refusal(train=table, **SPANS)
    assert "line 13" in message
    assert "letter case" in message
