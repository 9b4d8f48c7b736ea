"""`TextClassifier` and `TextRegressor` in scikit-learn's own tools."""

import gc
import os
import pickle
import tempfile

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator, parametrize_with_checks

import tightfit
from api_support import EXACT
from cli_support import losses_of, reviews
from numbers_as_text import NOT_FOR_TEXT, NumberClassifier, NumberRegressor
from tightfit import TextClassifier, TextRegressor
from tightfit.scratch_folder import PREFIX, ScratchFolder
from tiny_models import make_tiny_model

pytestmark = [
    pytest.mark.filterwarnings("ignore::tightfit.RunWarning"),
    pytest.mark.usefixtures("api"),
    pytest.mark.release_only,
]

ROWS = pd.DataFrame(reviews(160))


@pytest.fixture
def learning(tiny_bert):
    return {"model": tiny_bert, "epochs": 20, "lr": 3e-3, "dropout": 0, **EXACT}


@pytest.mark.parametrize("kind", [TextClassifier, TextRegressor])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_checks_that_scikit_learn_picks_for_text_pass(kind, learning):
    assert {result["status"] for result in check_estimator(kind(**learning))} == {"passed"}


@pytest.mark.slow
@parametrize_with_checks([NumberClassifier(), NumberRegressor()], expected_failed_checks=lambda _: NOT_FOR_TEXT)
def test_its_other_checks_pass_with_their_numbers_written_as_text(estimator, check, tiny_bert):
    """scikit-learn makes only numeric data, and so skips nearly all its checks for an estimator of texts."""
    check(clone(estimator).set_params(model=str(tiny_bert), epochs=40, lr=3e-3, dropout=0, batch_size=64, **EXACT))


@pytest.mark.parametrize(("kind", "method"), [(TextClassifier, "decision_function"), (TextRegressor, "predict")])
def test_the_order_of_the_rows_changes_only_rounding(learning, kind, method):
    """This stands in for scikit-learn's check of the order, which allows less than one rounding in f32."""
    predict = getattr(kind(**learning | {"epochs": 2}).fit(ROWS["text"], ROWS["liked"]), method)
    texts = ROWS["text"].drop_duplicates()[:20].to_numpy()
    order = np.random.default_rng(0).permutation(len(texts))
    expected = predict(texts)
    # Any two rows differ by more than the tolerance, so a prediction in the wrong place would show.
    assert np.diff(np.sort(expected)).min() > 2e-6
    np.testing.assert_allclose(predict(texts[order]), expected[order], rtol=0, atol=2e-6)


@pytest.mark.parametrize("y", [ROWS["mood"], ROWS["subject"], ROWS["liked"] == 1, ROWS["subject"].map(len) * -5])
def test_a_classifier_learns_and_keeps_the_callers_classes(learning, y):
    classifier = TextClassifier(**learning).fit(ROWS["text"], y)
    assert classifier.classes_.tolist() == sorted(set(y))
    assert classifier.predict(ROWS["text"]).tolist() == y.tolist()
    probabilities = classifier.predict_proba(ROWS["text"].tolist())
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_allclose(classifier.predict_proba(ROWS["text"][5:6]), probabilities[5:6], atol=1e-5)
    assert classifier.classes_[probabilities.argmax(axis=1)].tolist() == y.tolist()


def test_more_than_ten_classes_stay_in_order(learning):
    letters = list("abcdefghijkl") * 4
    classifier = TextClassifier(**learning | {"epochs": 80}).fit(letters, letters)
    assert classifier.predict(letters).tolist() == letters


def test_several_outputs_keep_their_shape(learning):
    labels, targets = ROWS[["liked", "strong"]].to_numpy(), ROWS[["score", "length"]]
    assert (TextClassifier(**learning).fit(ROWS["text"], labels).predict(ROWS["text"]) == labels).all()
    regressor = TextRegressor(**learning).fit(ROWS[["text"]], targets)
    assert regressor.predict(ROWS[["text"]]).shape == targets.shape
    assert regressor.score(ROWS[["text"]], targets) > 0.8


def test_fitting_is_the_commands_training_with_its_weights(cli):
    cli.train(valid_fraction=0, weight="length", text=["subject", "text"])
    rows = pd.DataFrame(reviews(40))
    for X, names in ((rows[["subject", "text"]].to_numpy(), None), (rows, ["subject", "text"])):
        classifier = TextClassifier(cli.model, text=names, epochs=1, lr=1e-3, **EXACT)
        assert losses_of(classifier.fit(X, rows["liked"], sample_weight=rows["length"]).run_.path) == losses_of(cli.out)


def test_columns_go_by_their_names_and_a_text_is_never_ids(learning):
    quick = learning | {"epochs": 1}
    pairs = TextClassifier(**quick).fit(ROWS[["subject", "text"]], ROWS["liked"])
    assert (
        pairs.decision_function(ROWS[["text", "subject"]]) == pairs.decision_function(ROWS[["subject", "text"]])
    ).all()
    with pytest.raises(tightfit.InputError, match="X: has no column 'subject'"):
        pairs.predict(ROWS[["mood", "text"]])
    single = TextRegressor(**quick).fit(
        ROWS["text"], ROWS[["score", "length"]].convert_dtypes().mask(ROWS["liked"] == 1)
    )
    np.testing.assert_allclose(single.predict(["[2019]"]), single.predict(["[2019]", "a", "b"])[:1], atol=1e-5)
    with pytest.raises(tightfit.InputError, match=r"^sample_weight, row 1"):
        single.fit(["a", "b"], [0, 1], sample_weight=[1, -1])


def test_a_pipeline_is_searched_and_cross_validated(learning):
    pipeline = make_pipeline(FunctionTransformer(np.char.lower), TextClassifier(**learning))
    X = ROWS["text"].str.upper().to_numpy(dtype=str)
    search = GridSearchCV(pipeline, {"textclassifier__lr": [0, 3e-3]}, cv=2, scoring="roc_auc", error_score="raise")
    assert search.fit(X, ROWS["mood"]).best_params_ == {"textclassifier__lr": 3e-3}
    assert search.score(X, ROWS["mood"]) == 1
    assert min(cross_val_score(TextRegressor(**learning), ROWS["text"], ROWS["liked"], cv=2, n_jobs=2)) > 0.5


def test_a_pickle_carries_the_model_and_its_folder_goes_with_it(learning):
    regressor = TextRegressor(**learning | {"epochs": 1}).fit(ROWS["text"], ROWS["score"])
    expected, folder, pickled = regressor.predict(ROWS["text"]), regressor.run_.path, pickle.dumps(regressor)
    assert not hasattr(clone(regressor), "run_")
    del regressor
    gc.collect()
    assert not folder.exists()
    assert pickle.loads(pickled).predict(ROWS["text"]).tolist() == expected.tolist()


def test_the_folder_of_a_killed_process_goes_when_the_next_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    in_use, abandoned = ScratchFolder(), tmp_path / f"{PREFIX}old"
    abandoned.mkdir()
    for folder in (in_use.path, abandoned):
        os.utime(folder, (0, 0))
    ScratchFolder().remove()
    assert list(tmp_path.glob(PREFIX + "*")) == [in_use.path]


@pytest.mark.parametrize(
    ("X", "y", "expected"),
    [
        (np.ones(4), [0, 1, 0, 1], "X: has no text"),
        (ROWS[["liked", "text"]], ROWS["liked"], "X: has no text in a column"),
        (["a", "b"], [[1, -1], [-1, 1]], "not all 0 and 1"),
        (ROWS, ROWS["liked"], "X: has 8 columns"),
        (["a", "b"], [1, 1], "y: has only one class"),
    ],
)
def test_what_is_no_text_or_no_task_is_refused(learning, X, y, expected):
    with pytest.raises(tightfit.InputError, match=expected):
        TextClassifier(**learning).fit(X, y)


@pytest.mark.parametrize(
    "names", [["POSITIVE", "NEGATIVE"], ["none", "3 stars", "1 star"], ["3", "1", "2"]], ids=["two", "three", "numbers"]
)
def test_a_trained_model_keeps_its_classes(tmp_path, names):
    model = make_tiny_model(tmp_path / "stock", "bert", head=True, id2label=dict(enumerate(names)))
    texts = list(ROWS["text"][:12])
    y = [int(name) if name.isdigit() else name for name in names] * (12 // len(names))
    classifier = TextClassifier(model, lr=0, max_steps=1, **EXACT).fit(texts, y)
    with tightfit.load(model) as stock:
        expected = stock.predict(pd.DataFrame({"text": texts}), text="text", **EXACT)
    wanted = expected[[f"p_{name}" for name in classifier.classes_]]
    np.testing.assert_allclose(classifier.predict_proba(texts), wanted, atol=1e-5)
