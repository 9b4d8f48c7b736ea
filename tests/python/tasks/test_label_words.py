"""`--label-words`, which reads a class from the word that a language model would write next."""

import shutil

import pytest
import torch
import transformers
from sklearn.metrics import roc_auc_score

from cli_support import EXACT, Commands, column, read_json, read_table, results_in, reviews, write_table
from language_models import answers, chat_ids, make_language_model
from tightfit.estimators import TextClassifier
from tiny_models import make_tiny_model, with_config

QUESTION = "{text}. was the {subject} fine?"
ROWS = reviews(40)
PROMPTS = [QUESTION.format(**row) for row in ROWS]
ASK = {"text": None, "template": QUESTION, "label_words": ["bad", "good"]}


def near(values):
    return pytest.approx(list(values), abs=1e-4)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return make_language_model(tmp_path_factory.mktemp("language-model"))


@pytest.fixture(scope="module")
def good(model):
    """A question mark is followed by a space."""
    return answers(model, PROMPTS, [" bad", " good"])[:, 1]


@pytest.fixture(scope="module")
def good_in_chat(model):
    return answers(model, PROMPTS, ["bad", "good"], chat=True)[:, 1]


@pytest.fixture
def cli(tightfit, model, tmp_path):
    return Commands(tightfit, model, tmp_path)


def test_a_plain_language_model_predicts_and_is_scored(cli, model, good):
    assert good.std() > 0.05
    assert column(cli.predict(model=model, **ASK), "label") == near(good)
    scored = cli.evaluate(model=model, label="liked", **ASK)["metrics"]
    assert scored["auc"] == pytest.approx(roc_auc_score(column(ROWS, "liked"), good))
    named = ASK | {"label_words": ["happy=good", "sad=bad"]}
    assert cli.evaluate(model=model, label="mood", **named)["metrics"]["accuracy"] == scored["accuracy"]


def test_a_tied_head_is_the_embedding_table(cli, tmp_path):
    tied = make_language_model(tmp_path / "tied", "qwen3", tie_word_embeddings=True)
    words = ["day", "film", "food"]
    got = cli.predict(model=tied, **ASK | {"label_words": words})
    for word, wanted in zip(words, answers(tied, PROMPTS, [f" {word}" for word in words]).T, strict=True):
        assert column(got, f"p_{word}") == near(wanted)


@pytest.mark.parametrize("family", ["gpt2", "phi3", "gemma2", "gemma3_text"])
def test_each_family_answers_as_in_transformers(command, tmp_path, family):
    cap = {"final_logit_softcapping": 2.0} if family == "gemma2" else {}
    model = make_language_model(tmp_path / "model", family, words=["aye", "nay", "eh"], **cap)
    cli = Commands(command, model, tmp_path)
    for words, name in ((["nay", "aye"], "label"), (["eh", "nay", "aye"], "p_aye")):
        wanted = answers(model, PROMPTS, words, chat=True)[:, -1]
        assert column(cli.predict(model=model, chat=True, **ASK | {"label_words": words}), name) == near(wanted)


@pytest.mark.parametrize(
    ("family", "options"),
    [("llama", {"chat": True, **ASK}), ("gpt2", {"text": None, "template": QUESTION}), ("gpt2", {})],
)
def test_the_model_cards_code_gives_the_runs_score(command, tmp_path, family, options):
    cli = Commands(command, make_language_model(tmp_path / "model", family), tmp_path)
    cli.train(**options)
    code = (cli.out / "model/README.md").read_text().partition("```python\n")[2].partition("```")[0]
    names = {"FOLDER": cli.out / "model"}
    exec(code, names)
    table = cli.write("one.csv", [{"text": "some text", "subject": "some text"}])
    assert names["scores"].flatten().tolist()[-1:] == near(column(cli.predict(data=table), "liked"))


def test_a_question_of_several_columns_is_never_dropped(cli):
    cli.train(**ASK)
    for stderr in (
        cli.run("evaluate", status=2, text="text").stderr,
        cli.train(status=2, model=cli.out, text="text", out=cli.folder / "second").stderr,
        cli.train(status=2, **ASK, valid=cli.table, valid_text="text", out=cli.folder / "other").stderr,
    ):
        assert "has several columns" in stderr


def test_a_second_stage_with_other_classes_keeps_the_question_and_not_the_words(cli):
    cli.train(**ASK | {"template": "{text}. was it fine?"})
    second = cli.still(model=cli.out, text=None, label="subject", valid_fraction=0)
    assert "label_words" not in read_json(second / "model/config.json")["tightfit"]
    assert cli.predict(model=second, text="text") == cli.predict(model=second)


def test_another_tokenizer_brings_its_own_chat(command, model, tmp_path):
    cli = Commands(command, model, tmp_path)
    cli.train(**ASK, chat=True)
    other = make_language_model(tmp_path / "other", chat_template="well {{ messages[0].content }} then")
    second = cli.still(model=cli.out, text=None, tokenizer=other, valid_fraction=0)
    assert read_json(second / "model/config.json")["tightfit"]["chat"]["after"] == " then"


def test_training_starts_from_the_answer_and_exports_a_classifier(cli, good):
    run = cli.still(**ASK, lora=2)
    for part in ("model", "adapter"):
        assert column(cli.predict(model=run / part), "liked") == near(good)
    tokenizer = transformers.AutoTokenizer.from_pretrained(run / "model")
    classifier = transformers.AutoModelForSequenceClassification.from_pretrained(run / "model")
    with torch.no_grad():
        logits = classifier(**tokenizer(PROMPTS, padding=True, return_tensors="pt")).logits
    assert logits.softmax(-1)[:, 1].tolist() == near(good)


@pytest.mark.parametrize(
    ("options", "classes"),
    [
        ({"label_words": ["1=bad", "0=good"]}, {"liked": "bad"}),
        ({"label": "mood", "label_words": ["happy=good", "sad=bad"], "positive": "happy"}, {"mood": "good"}),
        (
            {"label": "kind", "label_words": ["food", "day", "film"]},
            {"p_food": "food", "p_day": "day", "p_film": "film"},
        ),
        ({"label": "stars", "label_words": ["bad", "fine", "good"]}, {"p_1": "bad", "p_2": "fine", "p_10": "good"}),
    ],
)
def test_each_word_goes_to_its_class(cli, model, options, classes):
    rows = [row | {"kind": row["subject"], "stars": (10, 1, 2)[number % 3]} for number, row in enumerate(ROWS)]
    task = "multiclass" if len(classes) > 1 else None
    got = cli.predict(model=cli.still(**ASK | options, train=cli.write("more.csv", rows), task=task))
    words = [word.rpartition("=")[2] for word in options["label_words"]]
    wanted = answers(model, PROMPTS, [f" {word}" for word in words])
    for name, word in classes.items():
        assert column(got, name) == near(wanted[:, words.index(word)])


def test_a_ranking_scores_by_the_second_word(cli, good):
    run = cli.still(**ASK, task="ranking", group="subject", valid_fraction=0)
    assert torch.tensor(column(cli.predict(model=run), "liked")).sigmoid().tolist() == near(good)


def test_a_chat_is_remembered(cli, command, model, good_in_chat):
    """Only the first command renders the template. The others are the engine alone."""
    done = command(*cli.train_words(**ASK, chat=True, lr=0))
    assert '"good" (token' in done.stderr
    assert column(cli.predict(), "liked") == near(good_in_chat)
    second = cli.still(model=cli.out, text=None, label=None, valid_fraction=0)
    assert column(cli.predict(model=second), "liked") == near(good_in_chat)
    tokenizers = [transformers.AutoTokenizer.from_pretrained(folder) for folder in (model, second / "model")]
    assert chat_ids(tokenizers[0], "day") == chat_ids(tokenizers[1], "day")


def test_a_run_resumes_with_the_prompt_that_it_began_with(cli, command, tmp_path):
    dated = make_language_model(tmp_path / "dated", chat_template="{{ strftime_now('%f') }} {{ messages[0].content }}:")
    command(*cli.train_words(**ASK, model=dated, chat=True, resume=True, max_time="0.001s"))
    began = read_json(cli.out / "model/config.json")["tightfit"]["chat"]
    copy = shutil.copytree(cli.out, tmp_path / "copy")
    command(*cli.train_words(**ASK, model=dated, chat=True, resume=True))
    cli.train(**ASK, model=dated, chat=True, resume=True, out=copy)
    assert read_json(cli.out / "model/config.json")["tightfit"]["chat"] == began
    assert results_in(copy) == results_in(cli.out)
    other = ASK | {"label_words": ["awful", "good"]}
    assert "--label-words was" in cli.train(**other, model=dated, chat=True, resume=True, status=2).stderr


def test_a_second_stage_keeps_what_the_first_has_learnt(cli, good):
    cli.train(**ASK, lr=1e-2, valid_fraction=0)
    learnt = column(cli.predict(), "liked")
    assert learnt != near(good)
    assert column(cli.predict(model=cli.still(**ASK, model=cli.out, valid_fraction=0)), "liked") == near(learnt)
    assert "has a trained classifier" in cli.run("evaluate", label_words=["red", "blue"], status=2).stderr
    assert "trained without it" in cli.run("evaluate", chat=True, status=2).stderr


def test_the_question_goes_with_a_column_of_another_name(cli):
    renamed = cli.write("renamed.csv", [{"content": row["text"]} for row in ROWS])
    cli.train(**ASK | {"template": "{text}. fine?"}, test=renamed, test_text="content")
    wanted = column(cli.predict(), "liked")
    assert column(read_table(cli.out / "test_predictions.csv"), "liked") == near(wanted)
    assert column(cli.predict(data=renamed, text="content"), "liked") == near(wanted)


def test_python_asks_a_list_of_texts(api, model):
    texts = [row["text"] for row in ROWS[:8]]
    loaded = api.load(model, label_words=["bad", "good"], chat=True)
    wanted = answers(model, [f"{text}. fine?" for text in texts], ["bad", "good"], chat=True)[:, 1]
    assert list(loaded.predict(texts, template="{review}. fine?")["label"]) == near(wanted)
    still = {"lr": 0, "epochs": 1, "precision": "f32", "threads": 1}
    estimator = TextClassifier(model, template="{review}. fine?", chat=True, label_words=["bad", "good"], **still)
    assert estimator.fit(texts, [0, 1] * 4).predict_proba(texts)[:, 1].tolist() == near(wanted)


def test_a_loaded_model_follows_the_end_of_each_prompt(api, model):
    loaded = api.load(model, label_words=["bad", "good"])
    for ending, space in (("?", " "), ("\n", "")):
        wanted = answers(model, ["day" + ending], [space + "bad", space + "good"])[:, 1]
        assert list(loaded.predict(["day"], template="{text}" + ending)["label"]) == near(wanted)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"label_words": ["bad", "splendid"]}, '"splendid" is 8 tokens for this model'),
        ({"label_words": ["bad,good"]}, "at least two"),
        ({"label_words": ["good", " good"]}, "are the same token"),
        ({"label_words": ["bad", "fine", "good"]}, "has 3 words, and there are 2 classes"),
        ({"label_words": ["y", "n"]}, 'If "y" does stand for the class "0", write --label-words 0=y 1=n.'),
        ({"label_words": ["0=bad", "good"]}, "only some of the words name their class"),
        ({"label_words": ["0=bad", "2=good"]}, '"2" is not a class'),
        ({"label_words": ["0=bad", "0=good"]}, '"0" is named twice'),
        ({"label": "mood"}, "in the form --label-words happy=WORD sad=WORD."),
        ({"label": "score"}, "a word stands for a class, and this task is regression"),
        ({"pooling": "mean"}, "--pooling: does not go with --label-words"),
        ({"head": "mlp:4"}, "--head: does not go with --label-words"),
        ({"head_start": "prior"}, "--head-start: does not go with --label-words"),
        ({"random_init": True}, "--random-init: does not go with --label-words"),
        ({"add_tokens": "superb", "label_words": ["bad", "superb"]}, 'does not know the word "superb"'),
    ],
)
def test_bad_words_are_refused(cli, options, expected):
    assert expected in cli.refusal(**ASK | options)


def test_a_model_without_a_language_head_is_refused(cli, tiny_bert, tmp_path):
    assert "is an encoder" in cli.refusal(**ASK, model=tiny_bert)
    body = with_config(make_tiny_model(tmp_path / "body", "llama"), without=["tie_word_embeddings"])
    assert '"lm_head.weight" is missing' in cli.refusal(**ASK, model=body)
    two_way = make_tiny_model(tmp_path / "two-way", "gemma3_text", use_bidirectional_attention=True)
    assert "is an encoder" in cli.refusal(**ASK, model=two_way)


@pytest.mark.slow
@pytest.mark.parametrize(("chat", "words"), [(True, ["No", "Yes"]), (False, [" No", " Yes"])])
def test_smollm2_gives_transformers_probabilities(command, hub_model, tmp_path, chat, words):
    model = hub_model("HuggingFaceTB/SmolLM2-135M-Instruct")
    texts = ["You are an idiot.", "Thanks, that helped!", " Ünïcode,\n\nand lines \n", "Go away. " * 40]
    question = "Comment: {text}\nIs this comment toxic? Answer:"
    table, out = write_table(tmp_path / "rows.csv", [{"text": text} for text in texts]), tmp_path / "out.csv"
    asked = ("--template", question, "--label-words", "No", "Yes", *["--chat"] * chat)
    command("predict", "--model", model, "--data", table, *asked, *EXACT, "--out", out)
    wanted = answers(model, [question.format(text=text) for text in texts], words, chat)[:, 1]
    assert column(read_table(out), "label") == near(wanted)
