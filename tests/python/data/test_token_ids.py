"""Rows that are already tokenised: columns of lists, and .npy files."""

import json
import pickle
import shutil

import numpy as np
import pytest
import torch
import transformers

from cli_support import EXACT, column, flags, losses_of, names_in, read_json, read_table, reviews
from table_files import FORMATS, saved
from tiny_models import make_tiny_model, positive_logit

ROWS = [[2, 5, 6, 3], [2, 7, 8, 9, 10, 11, 12, 3], [2, 13, 3], [2, 14, 0, 15, 3], [2, 16, 17, 3], [2, 18, 9, 9, 3]]
LABELS = [0, 1, 1, 0, 1, 0]


def padded(rows, pad=0, side="right", width=9):
    """The ids and their mask."""
    ids, mask = np.full((len(rows), width), pad), np.zeros((len(rows), width), dtype=int)
    for number, row in enumerate(rows):
        start = {"right": 0, "left": width - len(row), "both": (width - len(row)) // 2}[side]
        ids[number, start : start + len(row)], mask[number, start : start + len(row)] = row, 1
    return ids, mask


IDS, MASK = padded(ROWS)


def save(cli, name, array, version=None):
    with (cli.folder / name).open("wb") as file:
        np.lib.format.write_array(file, np.asanyarray(array), version)
    return cli.folder / name


def arrays(cli, ids=IDS, labels=LABELS, mask=None):
    """The options of `train` for these arrays."""
    given = {"train": ids, "labels": labels, "mask": mask}
    files = {flag: save(cli, f"{flag}.npy", array) for flag, array in given.items() if array is not None}
    return files | {"text": None, "label": None, "valid_fraction": 0}


def lists(cli, cells):
    return cli.write("lists.csv", [{"text": cell, "liked": number % 2} for number, cell in enumerate(cells)])


def changed(array, index, value):
    array = np.array(array, dtype=type(value))
    array[index] = value
    return array


def logits(cli, **options):
    rows = cli.predict(output="logit", **options)
    return column(rows, list(rows[0])[-1])


def logits_in_transformers(folder, rows):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder, trust_remote_code=True).eval()
    with torch.no_grad():
        each = [model(input_ids=torch.tensor([row])).logits[0] for row in rows]
    return [(positive_logit(own) if len(own) == 2 else own[-1]).item() for own in each]


def without_tokenizer(cli, **config):
    folder = shutil.copytree(cli.model, cli.folder / "bare", ignore=shutil.ignore_patterns("tokenizer*", "vocab*"))
    (folder / "config.json").write_text(json.dumps(read_json(folder / "config.json") | config))
    return folder


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    return make_tiny_model(tmp_path_factory.mktemp("classifier"), "bert", head=True, num_labels=3)


@pytest.fixture(scope="module")
def expected(classifier):
    return pytest.approx(logits_in_transformers(classifier, ROWS), abs=1e-5)


@pytest.mark.parametrize("pooling", [None, "mean", "last", "attention"])
@pytest.mark.parametrize("family", ["bert", "roberta", "llama"])
def test_padding_does_not_change_the_prediction(cli, family, pooling):
    model = make_tiny_model(cli.folder / "model", family)
    pad = read_json(model / "config.json")["pad_token_id"]
    cli.train(model=model, pooling=pooling)
    short, long = [4, 14, pad, 15, 3], ROWS[1]
    [alone] = logits(cli, data=save(cli, "alone.npy", [short]))
    assert [alone] == pytest.approx(logits_in_transformers(cli.out / "model", [short]), abs=1e-5)
    same = pytest.approx(alone, rel=1e-5, abs=1e-7)
    assert logits(cli, data=lists(cli, [long, short]))[1] == same
    for side in ("left", "right", "both"):
        assert logits(cli, data=save(cli, "ids.npy", padded([long, short], pad, side)[0]))[1] == same
        ids, mask = padded([long, short], -100, side)
        assert logits(cli, data=save(cli, "ids.npy", ids), mask=save(cli, "mask.npy", mask))[1] == same


@pytest.mark.parametrize(
    ("family", "text", "cut"),
    [
        ("bert", "text", {}),
        ("bert", "text", {"max_length": 5, "truncate": "tail"}),
        ("roberta", "text", {"max_length": 5, "truncate": "both"}),
        ("roberta", ["text", "subject"], {}),
    ],
)
def test_what_tokenize_writes_trains_as_its_text(cli, family, text, cut):
    model, ids = make_tiny_model(cli.folder / "model", family), cli.folder / "ids.npy"
    cli.tightfit("tokenize", *flags(model=model, data=cli.table, text=text, out=ids))
    cli.train(model=model, text=text, out=cli.folder / "text", **cut)
    labels = save(cli, "y.npy", [row["liked"] for row in reviews(40)])
    cli.train(model=model, train=ids, labels=labels, text=None, **cut)
    for name in ("model.safetensors", "tokenizer.json"):
        assert (cli.out / "model" / name).read_bytes() == (cli.folder / "text/model" / name).read_bytes()
    assert logits(cli, text=text) == logits(cli, data=ids)


def test_tokenize_says_what_ids_alone_would_lose(cli):
    def tokenize(status=0, **options):
        defaults = {"model": cli.model, "data": cli.table, "text": "text", "out": cli.folder / "ids.npy"}
        return cli.tightfit("tokenize", *flags(**(defaults | options)), status=status).stderr

    assert "note" not in tokenize()
    assert "not their token types" in tokenize(text=["text", "subject"])
    assert "--mask-out" in tokenize(pad_id=3, status=2)
    assert "note" not in tokenize(pad_id=3, mask_out=cli.folder / "mask.npy")
    batch = transformers.AutoTokenizer.from_pretrained(cli.model)([row["text"] for row in reviews(40)], padding=True)
    assert np.load(cli.folder / "mask.npy").tolist() == batch["attention_mask"]


@pytest.mark.parametrize(
    ("ids_type", "mask_type", "order", "version"),
    [
        ("i1", "?", "C", (1, 0)),
        ("u1", "i8", "F", (2, 0)),
        (">i2", "f2", "C", (3, 0)),
        ("u2", ">f4", "F", (1, 0)),
        ("i4", "u1", "C", (1, 0)),
        (">u4", "i1", "C", (1, 0)),
        (">i8", ">i4", "F", (1, 0)),
        ("u8", "f8", "C", (1, 0)),
        (">f8", "?", "F", (1, 0)),
    ],
)
def test_any_type_and_layout_of_array_is_read(cli, classifier, expected, ids_type, mask_type, order, version):
    # Wide enough to take several blocks.
    ids, mask = padded(ROWS, 77, "both", width=30_000)
    data = save(cli, "ids.npy", ids.astype(ids_type, order=order), version)
    mask = save(cli, "mask.npy", mask[:, None].astype(mask_type, order=order), version)
    assert logits(cli, model=classifier, data=data, mask=mask) == expected


@pytest.mark.parametrize(
    "labels",
    [
        np.array(LABELS, dtype=bool),
        np.array(LABELS, dtype="f2")[:, None],
        np.array([0, 1, 2, 2, 1, 0], dtype=">u2"),
        np.array([0.1, -2.5, 3e-5, 7, 1, 0], dtype="f4"),
        np.array([LABELS, LABELS[::-1], [1] * 6], dtype="i1").T,
    ],
)
def test_labels_mean_what_they_would_in_a_table(cli, labels):
    values = labels.reshape(6, -1).astype(float if labels.dtype.kind == "f" else int).tolist()
    names = ["label"] if len(values[0]) == 1 else ["label_0", "label_1", "label_2"]
    table = cli.write("t.csv", [["ids", *names], *([row, *cells] for row, cells in zip(ROWS, values, strict=True))])
    other = cli.folder / "table"
    cli.train(train=table, valid=table, text="ids", label=names, out=other)
    options = arrays(cli, labels=labels)
    cli.train(**options, valid=options["train"], valid_labels=options["labels"])
    assert losses_of(cli.out) == losses_of(other)
    assert read_table(cli.out / "valid_predictions.csv") == read_table(other / "valid_predictions.csv")
    scored = cli.evaluate(data=options["train"], labels=options["labels"])["metrics"]
    assert scored == pytest.approx(read_json(other / "summary.json")["metrics"], rel=1e-5)


def test_a_stock_classifier_is_scored_on_class_numbers_or_one_hot_rows(cli, classifier):
    classes, options = [0, 1, 2, 2, 1, 0], {"model": classifier, "data": save(cli, "ids.npy", IDS)}
    numbered = cli.evaluate(**options, labels=save(cli, "y.npy", classes))
    assert numbered["metrics"] == cli.evaluate(**options, labels=save(cli, "y.npy", np.eye(3)[classes]))["metrics"]
    assert "--labels is missing" in cli.run("evaluate", status=2, **options).stderr


def test_no_tokenizer_is_needed_and_the_recorded_options_repeat_the_run(cli):
    options = arrays(cli, padded(ROWS, 4)[0]) | {"model": without_tokenizer(cli), "pad_id": 4, "rows": 5}
    ids, mask = padded(ROWS, 9, "left")
    held_out = {
        "test": save(cli, "t.npy", ids),
        "test_mask": save(cli, "m.npy", mask),
        "test_labels": options["labels"],
    }
    summary = json.loads(cli.train(**options, **held_out, json=True).stdout)
    assert summary["tokens"] == sum(map(len, ROWS[:5]))
    # The other five rows were trained on.
    unseen = {"data": save(cli, "u.npy", [ROWS[5]]), "labels": save(cli, "uy.npy", LABELS[5:])}
    assert names_in(cli.out / "model") == ["README.md", "config.json", "model.safetensors"]
    assert cli.evaluate(**unseen)["metrics"] == pytest.approx(summary["test_metrics"])
    assert logits(cli, data=options["train"]) == pytest.approx(
        logits_in_transformers(cli.out / "model", ROWS), abs=1e-5
    )
    assert "--tokenizer" in cli.run("predict", status=2, text="text", out=cli.folder / "p.csv").stderr

    recorded = {name: value for name, value in read_json(cli.out / "config.json").items() if value is not False}
    again = flags(**recorded | {"tightfit_format": None, "tightfit_defaults": None, "out": cli.folder / "again"})
    assert json.loads(cli.tightfit("plan", *again, "--json").stdout)["tokens"] == summary["tokens"]
    cli.tightfit("train", *again)
    assert read_table(cli.folder / "again/test_predictions.csv") == read_table(cli.out / "test_predictions.csv")


def test_a_tokenizer_that_cannot_be_read_is_still_exported(cli):
    model = without_tokenizer(cli)
    (model / "tokenizer.json").write_text("{}")
    assert "Token ids need no tokenizer" in cli.train(model=model, **arrays(cli)).stderr
    assert (cli.out / "model/tokenizer.json").read_text() == "{}"


def test_text_and_ids_mix_in_a_run(cli):
    options = arrays(cli) | {"label": "liked", "valid": cli.table, "valid_text": "text"}
    assert "train.npy: token ids of shape (6, 9); runs of 0" in cli.train(**options).stderr
    during = column(read_table(cli.out / "valid_predictions.csv"), "liked")
    assert column(cli.predict(text="text"), "liked") == pytest.approx(during, abs=1e-6)


def test_padding_that_may_be_mistaken_is_refused_until_a_flag_or_a_mask_settles_it(cli):
    model = without_tokenizer(cli, pad_token_id=3, eos_token_id=[4, 3])

    def tokens(**options):
        return json.loads(cli.train(model=model, overwrite=True, json=True, warmup=0, **options).stdout)["tokens"]

    ids, mask = padded(ROWS, 3)
    assert "row 0: id 3 is the model's padding, and also its eos" in cli.refusal(model=model, **arrays(cli, ids))
    assert "If it is padding, pass --pad-id 0 or --mask" in cli.refusal(model=model, **arrays(cli))
    assert tokens(**arrays(cli, ids, mask=mask)) == mask.sum()
    assert tokens(train=lists(cli, ROWS), pad_id=-1, valid_fraction=0) == mask.sum()
    assert tokens(**arrays(cli), pad_id=0) == mask.sum()
    assert tokens(**arrays(cli, ids), pad_id=3) == mask.sum() - len(ROWS)
    assert len(cli.predict(data=save(cli, "ids.npy", ids))) == len(ROWS)


def test_a_closing_token_that_is_also_the_padding_is_kept(cli, classifier, expected):
    assert logits(cli, model=classifier, data=save(cli, "ids.npy", padded(ROWS, 3)[0]), pad_id=3) == expected


def pairs_table(cli, classifier, name="pairs.csv", **options):
    rows = reviews(12)
    tokenizer = transformers.AutoTokenizer.from_pretrained(classifier)
    batch = tokenizer([row["text"] for row in rows], [row["text"] for row in reversed(rows)], padding=True, **options)
    rows = [{key: batch[key][number] for key in batch} | row for number, row in enumerate(rows)]
    texts = cli.write(
        "texts.csv", [row | {"other": other["text"]} for row, other in zip(rows, rows[::-1], strict=True)]
    )
    return saved(cli.folder / name, FORMATS["t" + name.removeprefix("pairs")](rows)), texts, rows


@pytest.mark.parametrize("cut", [{}, {"max_length": 8}, {"max_length": 9, "truncate": "tail"}])
@pytest.mark.parametrize("side", ["left", "right"])
def test_ids_with_their_types_and_mask_are_predicted_as_their_pairs(cli, classifier, side, cut):
    table, texts, _ = pairs_table(cli, classifier, padding_side=side)
    # The mask overrules a padding id that is wrong.
    from_ids = logits(cli, model=classifier, data=table, text="input_ids", pad_id=2, **cut)
    assert from_ids == logits(cli, model=classifier, data=texts, text=["text", "other"], **cut)


def test_ids_with_their_types_train_as_their_pairs(cli, command, classifier):
    cli.tightfit = command
    table, texts, rows = pairs_table(cli, classifier, "pairs.parquet")
    cli.train(train=texts, text=["text", "other"], valid_fraction=0, out=cli.folder / "texts")
    done = cli.train(train=table, text="input_ids", valid_fraction=0)
    assert 'with "attention_mask" and "token_type_ids"' in done.stderr
    assert losses_of(cli.out) == losses_of(cli.folder / "texts")

    def predicted(**columns):
        renamed = [{own: row[name] for own, name in columns.items()} for row in rows]
        return logits(cli, data=cli.write("renamed.csv", renamed), text=next(iter(columns)))

    expected = logits(cli, data=table)
    assert predicted(a_input_ids="input_ids", a_token_type_ids="token_type_ids") == expected
    assert predicted(other="input_ids", input_ids="input_ids", token_type_ids="token_type_ids") != expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"token_type_ids": [0, 1, 0, 1]}, 'line 3, column "text": token 3 of the row has the type 0'),
        ({"token_type_ids": [0, 0, 2, 2]}, "token 3 of the row has the type 2"),
        ({"token_type_ids": [0, 0]}, 'line 3, column "token_type_ids": the list has 2 items, and the row has 4'),
        ({"attention_mask": [1, 0, 1, 1]}, 'line 3, column "attention_mask": the mask has a hole at position 1'),
        ({"attention_mask": ""}, 'column "attention_mask": "" is not a list'),
    ],
)
def test_types_or_a_mask_that_cannot_be_followed_are_refused(cli, cells, message):
    row = {"text": [2, 5, 6, 3], "token_type_ids": [0] * 4, "attention_mask": [True] * 4, "liked": 1}
    assert message in cli.refusal(train=cli.write("t.csv", [row, row | cells]))


def test_bare_numbers_may_be_ids_or_text(cli):
    table = lists(cli, [" ".join(map(str, row)) for row in ROWS])
    assert 'pass --template "{text}" to read them as text' in cli.refusal(train=table)
    cli.train(train=table, text=None, template="{text}", valid_fraction=0)


@pytest.mark.parametrize(
    "spell", [json.dumps, np.array, lambda row: repr(np.array(row, "i2")), torch.tensor, lambda row: [*np.array(row)]]
)
def test_lists_are_read_as_they_were_printed(cli, classifier, expected, spell):
    table = lists(cli, [spell(row) for row in padded(ROWS, side="both", width=60)[0].tolist()])
    assert logits(cli, model=classifier, data=table, text="text") == expected


def test_lists_come_through_a_pipe(cli, classifier):
    options = flags(model=classifier, data="/dev/stdin", text="text", label="liked", json=True)
    done = cli.tightfit("evaluate", *EXACT, *options, input=lists(cli, ROWS * 50).read_text())
    assert json.loads(done.stdout)["tokens"] == 50 * MASK.sum()
    assert 'lists of token ids in "text"' in done.stderr


def test_text_that_looks_like_a_list_stays_text(cli):
    table = lists(cli, ["[5, 6]", "good", "bad", "fine"])
    done = cli.train(train=table, valid_fraction=0, json=True)
    assert "looks like a list of token ids in 1 of 4 rows, first on line 2" in done.stderr
    assert json.loads(done.stdout)["tokens"] == 7 + 3 * 3
    [as_text, *_] = logits(cli, data=table)
    assert logits(cli, data=lists(cli, ["[5, 6]"]), template="{text}") == pytest.approx([as_text], abs=1e-6)
    assert '--template "{text}"' in cli.run("predict", data=table, out=cli.folder / "p.csv").stderr
    assert "is only numbers" in cli.run("predict", data=lists(cli, ["2 5 3"]), out=cli.folder / "p.csv").stderr


@pytest.mark.parametrize("rows_before", [0, 200])
@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (np.arange(2000), 'the list was shortened with "..."'),
        ("good film", '"good film" is not a list'),
        ("", '"" is not a list'),
        ([], "the list of token ids is empty"),
        ([0, 0], "holds only padding"),
        ([2, 5000, 3], "id 5000 is outside the model's vocabulary"),
    ],
)
def test_a_bad_list_is_named_with_its_line_and_column(cli, cell, message, rows_before):
    table = lists(cli, [*[ROWS[0]] * rows_before, cell, *ROWS])
    assert f'lists.csv, line {rows_before + 2}, column "text": {message}' in cli.refusal(train=table)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"ids": changed(IDS, (4, 1), 2**32 + 5)}, "train.npy, row 4: id 4294967301 is outside the model's vocabulary"),
        ({"ids": padded(ROWS, -1)[0]}, "pass --pad-id -1 if that is padding"),
        ({"ids": changed(IDS, (2, 1), 1.5)}, "train.npy, row 2: 1.5 is not a token id"),
        ({"ids": changed(IDS, 3, 0)}, "train.npy, row 3: holds only padding"),
        ({"ids": IDS[:, 0]}, "train.npy: has the shape (6,)"),
        ({"ids": IDS.reshape(6, 3, 3)}, "train.npy: has the shape (6, 3, 3)"),
        ({"ids": IDS[:0]}, "train.npy: is empty"),
        ({"ids": MASK.astype(bool)}, "train.npy: holds bools"),
        ({"ids": np.array(ROWS, dtype=object)}, "Pad the rows to one length"),
        ({"mask": MASK[:, :8]}, "mask.npy: has the shape (6, 8)"),
        ({"mask": changed(MASK, (1, 2), 0)}, "mask.npy, row 1: the mask has a hole at position 2"),
        ({"mask": changed(MASK, 5, 0)}, "mask.npy, row 5: the mask is all 0"),
        ({"mask": IDS}, "mask.npy, row 0: the mask holds 2"),
        ({"labels": LABELS[:5]}, "labels.npy: has 5 rows"),
        ({"labels": changed(LABELS, 2, np.nan)}, "labels.npy, row 2: the label is nan"),
        ({"labels": list("abbaba")}, "Number the classes"),
        ({"labels": np.zeros(6, dtype="i4,f4")}, "labels.npy: holds records"),
        ({"labels": None}, "--labels is missing"),
    ],
)
def test_a_bad_array_is_named_with_its_row(cli, given, message):
    assert message in cli.refusal(**arrays(cli, **given))


def test_a_damaged_array_is_refused(cli):
    options = arrays(cli)
    whole = options["train"].read_bytes()
    for content, message in [(whole[:-1], "room for 5 of its 6 rows"), (whole * 2, "after its array"), (b"a", "not a")]:
        options["train"].write_bytes(content)
        assert message in cli.refusal(**options)


def test_files_and_flags_that_do_not_go_together_are_refused(cli, classifier):
    options = arrays(cli)
    ids, labels = options["train"], options["labels"]
    assert "--labels: goes with a .npy file" in cli.refusal(labels=labels)
    assert "--valid-labels is missing" in cli.refusal(valid=ids)
    assert "--test-mask: there is no --test" in cli.refusal(test_mask=ids)
    assert "has no columns" in cli.refusal(**options | {"text": "text"})
    assert "half of a pair" in cli.refusal(train=lists(cli, ROWS), text=["text", "text"])
    assert "y.npy: has the shape (6, 2)" in cli.refusal(valid=ids, valid_labels=save(cli, "y.npy", np.ones((6, 2))))
    assert "y.npy, row 1" in cli.refusal(valid=ids, valid_labels=save(cli, "y.npy", changed(LABELS, 1, 7)))
    stray = save(cli, "stray.npy", changed(IDS, (5, 1), 5000))
    assert "stray.npy, row 5: id 5000" in cli.refusal(test=stray)
    assert (
        "stray.npy, row 5: id 5000"
        in cli.run("predict", 2, model=classifier, data=stray, out=cli.folder / "p.csv").stderr
    )
    mask = shutil.copy(ids, cli.folder / "mask.csv")
    assert "being read" in cli.run("predict", 2, model=classifier, data=stray, mask=mask, out=mask).stderr


@pytest.mark.parametrize(
    ("name", "write", "result"),
    [
        ("it's.pkl", lambda path: path.write_bytes(pickle.dumps(IDS.tolist())), "it's.npy"),
        ("ids.pickle", lambda path: path.write_bytes(pickle.dumps(IDS, protocol=0)), "ids.npy"),
        ("ids.pt", lambda path: torch.save(torch.tensor(IDS), path), "ids.npy"),
        ("all.npz", lambda path: np.savez(path, ids=IDS), "all_ids.npy"),
    ],
)
def test_a_python_file_gets_two_lines_that_turn_it_into_an_array(cli, name, write, result):
    options = arrays(cli)
    write(cli.folder / name)
    message = cli.refusal(train=cli.folder / name, text=None, label=None)
    assert cli.refusal(**options | {"labels": cli.folder / name}) == message
    exec("\n".join(line.strip() for line in message.splitlines()[-2:]), {})
    assert np.load(cli.folder / result).tolist() == IDS.tolist()


@pytest.mark.release_only
def test_an_array_is_streamed_within_the_plan(cli):
    # 256 MB, nearly all of it padding, in a sparse file.
    path, rows = cli.folder / "wide.npy", 2000
    wide = np.lib.format.open_memmap(path, "w+", np.int64, (rows, 16_000))
    wide[:, :4] = ROWS[0]
    wide.flush()
    options = arrays(cli, labels=np.arange(rows) % 2) | {"train": path}
    summary = json.loads(cli.train(**options, max_steps=1, json=True).stdout)
    assert summary["peak_host_bytes"] <= summary["planned_host_bytes"] < path.stat().st_size
    scored = cli.evaluate(data=path, labels=options["labels"])
    assert scored["peak_host_bytes"] <= scored["planned_host_bytes"] < path.stat().st_size
