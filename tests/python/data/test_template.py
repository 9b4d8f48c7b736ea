"""`--template`, which makes one text from several columns."""

import pytest

from cli_support import flags, losses_of, read_json, read_lines, read_table, reviews

TEMPLATE = "{{{subject}}}: {text}"


@pytest.fixture
def joined(cli):
    return cli.write("joined.csv", [row | {"whole": TEMPLATE.format(**row)} for row in reviews(40)])


def test_a_template_trains_as_its_text_and_is_remembered(cli, joined):
    plain = cli.folder / "plain"
    cli.train(train=joined, valid=joined, test=joined, text="whole", out=plain)
    cli.train(valid=cli.table, test=joined, test_text="whole", text=None, template=TEMPLATE)
    assert losses_of(cli.out) == losses_of(plain)
    for name in ("valid_predictions.csv", "test_predictions.csv"):
        assert read_table(cli.out / name) == read_table(plain / name)
    assert read_json(cli.out / "config.json")["template"] == TEMPLATE
    assert cli.predict() == cli.predict(model=plain, data=joined) == cli.predict(model=plain, template=TEMPLATE)
    assert cli.predict() == cli.predict(data=joined, text="whole")
    assert cli.evaluate()["metrics"] == cli.evaluate(model=plain, data=joined)["metrics"]


def test_tokenize_takes_a_template(cli, joined):
    def ids_of(**options):
        cli.tightfit("tokenize", *flags(model=cli.model, data=joined, out=cli.folder / "ids.jsonl", **options))
        return read_lines(cli.folder / "ids.jsonl")

    assert ids_of(template=TEMPLATE) == ids_of(text="whole") != ids_of(text="text")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"template": "{subjct}: {text}"}, "Did you mean {subject} in --template?"),
        ({"template": "{zzz}"}, 'train.csv: there is no column "zzz"'),
        ({"template": "{subject}: {text"}, 'the { at "{text" is never closed'),
        ({"template": "{text} {liked}"}, '"liked" is named twice'),
        ({"template": "{text}", "text": "text"}, "--text and --template both"),
        ({}, "--text is missing"),
    ],
)
def test_a_bad_template_is_named(cli, options, expected):
    assert expected in cli.refusal(**({"text": None} | options))
