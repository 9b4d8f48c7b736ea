"""Bad input stops `train` with status 2, before anything is written."""

import json
import shutil

import pytest

from cli_support import read_json, reviews
from tiny_models import make_tiny_model

TABLE_FLAGS = ["train", "valid", "test"]


@pytest.mark.parametrize("flag", [*TABLE_FLAGS, "model", "tokenizer"])
def test_a_missing_path_is_named(cli, flag):
    assert str(cli.folder / "absent") in cli.refusal(**{flag: cli.folder / "absent"})


@pytest.mark.parametrize("flag", TABLE_FLAGS)
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "bad.csv: the file is empty"),
        (b"text,liked\n", "bad.csv: the table has a header and no rows"),
        (b"text,liked\ngood,1\nbad,0,0\n", "bad.csv, line 3: the row has 3 fields"),
        (b'text,liked\n"go\nod",1\nbad,0\nfine,yes\n', 'bad.csv, line 5, column "liked": "yes" is not a number'),
        (b"text,liked\ngood,1\nbad,\n", 'bad.csv, line 3, column "liked": the label is empty'),
        (b"text,liked\ng\xc3\xb6od,1\ncaf\xe9,0\n", "bad.csv, line 3: the text is not valid UTF-8"),
        (b"text^liked\ngood^1\nbad^0\n", "there is no column"),
        (b"text,text,liked\na,b,1\n", 'several columns are named "text"'),
    ],
)
def test_a_bad_table_is_named_with_its_line(cli, flag, content, message):
    (cli.folder / "bad.csv").write_bytes(content)
    assert message in cli.refusal(**{flag: cli.folder / "bad.csv"})


@pytest.mark.parametrize("flag", ["valid", "test"])
def test_a_renamed_text_column_is_suggested_and_never_guessed(cli, flag):
    table = cli.write("other.csv", [{"id": 1, "content": "the film was good", "liked": 1}])
    assert f'Did you mean --{flag}-text "content"?' in cli.refusal(**{flag: table})


def test_unknown_labels_in_the_test_table_get_their_own_remedy(cli):
    assert "remove its labels" in cli.refusal(test=cli.write("test.csv", [{"text": "good", "liked": 7}]))


def test_validation_needs_the_labels_and_their_classes(cli):
    assert 'no column "liked"' in cli.refusal(valid=cli.write("valid.csv", [{"text": "good"}]))
    unseen = cli.write("valid.csv", [{"text": "good", "mood": "calm"}])
    assert 'line 2, column "mood": "calm" is not one of' in cli.refusal(valid=unseen, label="mood")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "txet"}, 'Did you mean --text "text"?'),
        ({"label": "likde"}, 'Did you mean --label "liked"?'),
        ({"id": "ids"}, 'Did you mean --id "id"?'),
        ({"text": 2}, "pass --no-header"),
        ({"label": "text"}, "named twice"),
        ({"label": "liked,strong"}, "Put spaces between several names"),
        ({"id": "identifier"}, "leave --id out"),
        ({"max_length": 0}, "needs a limit"),
        ({"learning_rate": 1}, "Did you mean --lr?"),
        ({"epoch": 1}, "Did you mean --epochs?"),
        ({"bacth_size": 1}, "Did you mean --batch-size?"),
        ({"schedule": "cosin"}, "Did you mean cosine?"),
        ({"task": "multi-class"}, "Did you mean multiclass?"),
        ({"label": None}, "--label is missing"),
        ({"valid": True}, "--valid"),
        ({"valid": ""}, "--valid: the value is empty"),
        ({"valid": True, "quiet": True}, "--valid: the value is missing"),
        ({"lr": ["1e-3", "extra"]}, '"extra" belongs to no flag'),
        ({"text": ["text", "mood", "subject"]}, "at most 2"),
        ({"lr": "fast"}, '--lr: "fast" is not a number'),
        ({"lr": "nan"}, '--lr: "nan" is not a number'),
        ({"lr": -1}, "--lr: -1 is too low"),
        ({"batch_size": 0}, "--batch-size: 0 is too low"),
        ({"batch_size": 1.5}, "not a whole number"),
        ({"betas": [0.9]}, "takes two numbers"),
        ({"betas": [0.9, 1]}, "--betas: 1 is too high"),
        ({"valid_fraction": 1}, "below 1"),
        ({"warmup": 0.1, "warmup_steps": 1}, "Pass one of them"),
        ({"test_text": "text"}, "there is no --test table"),
        ({"max_length": 65}, "--max-length 64 or less"),
        ({"max_length": 2}, "--max-length 3 or more"),
        ({"max_length": 4, "text": ["text", "mood"]}, "--max-length 5 or more"),
        ({"label": "length", "task": "binary"}, "outside 0 to 1"),
        ({"label": "subject", "positive": "film"}, "only a binary task"),
    ],
)
def test_a_bad_flag_gets_its_remedy(cli, options, message):
    assert message in cli.refusal(**options)


def test_a_misspelled_command_gets_a_suggestion(tightfit):
    done = tightfit("trian", status=2)
    assert done.stderr == 'error: "trian" is not a command.\n       Did you mean train?\n'
    assert done.stdout == ""


def test_fractions_are_asked_about(cli):
    table = cli.write("soft.csv", [row | {"liked": 0.1 + 0.8 * row["liked"]} for row in reviews(40)])
    assert "--task binary for soft targets, or --task regression" in cli.refusal(train=table)
    assert "auc" in json.loads(cli.train(train=table, task="binary", json=True).stdout)["metrics"]


def test_cut_weights_are_named(cli):
    weights = shutil.copytree(cli.model, cli.folder / "model") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    assert str(weights) in cli.refusal(model=weights.parent)


@pytest.mark.parametrize(
    ("change", "message"), [({"intermediate_size": 64}, "intermediate.dense"), ({"model_type": "mamba"}, "mamba")]
)
def test_a_config_that_does_not_fit_is_refused(cli, change, message):
    config = shutil.copytree(cli.model, cli.folder / "model") / "config.json"
    config.write_text(json.dumps(read_json(config) | change))
    assert message in cli.refusal(model=config.parent)


def test_an_id_past_the_table_is_caught_before_training(cli):
    larger = make_tiny_model(cli.folder / "roberta", "roberta")
    assert "train.csv, line 2: the tokenizer gives id" in cli.refusal(tokenizer=larger)


def test_a_value_in_square_brackets_is_taken_as_it_is(cli):
    table = cli.write("odd.csv", [{"[a,b]": row["text"], "[[y]]": row["liked"]} for row in reviews(8)])
    cli.train(train=table, text="[a,b]", label="[[y]]")
    assert [read_json(cli.out / "config.json")[key] for key in ("text", "label")] == [["[a,b]"], ["[[y]]"]]
