"""What `train`, `plan` and `load` give, and what they show."""

import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

import tightfit
from cli_support import LEARNS, distinct_reviews, losses_of, read_lines, read_table
from tiny_models import make_tiny_model

pytestmark = pytest.mark.filterwarnings("ignore::tightfit.RunWarning")


def test_a_run_has_its_folders_tables(api):
    frame = pd.DataFrame(api.rows)
    sample = frame[["id"]].assign(liked=0.5)[::-1]
    run = api.train(train=frame, test=frame, folds=2, sample_submission=sample, **LEARNS)
    assert run.finished
    assert run.oof["liked"].tolist() == [float(row["liked"]) for row in read_table(api.out / "oof.csv")]
    assert set(run.oof["fold"]) == {0, 1}
    assert run.history["loss"].tolist() == losses_of(api.out)
    assert run.history["valid_auc"].notna().sum() == 2 * LEARNS["epochs"]
    assert run.valid_predictions is None
    assert run.submission["id"].tolist() == sample["id"].tolist()
    assert run.submission["liked"].tolist() == run.test_predictions["liked"].tolist()[::-1]

    for again in (api.load(api.out), pickle.loads(pickle.dumps(run))):
        assert again.metrics == run.metrics
        assert again.oof.equals(run.oof)
        pd.testing.assert_frame_equal(again.predict(frame, sample_submission=sample), run.submission, atol=1e-6)
        again.close()


def test_predict_gives_logits_classes_and_each_folds_own(api):
    run = api.train(folds=2, label="mood")
    each = run.predict(api.rows, per_fold=True)
    assert each["mood"].tolist() == pytest.approx(each[["mood_fold0", "mood_fold1"]].mean(axis=1).tolist(), abs=1e-6)
    assert not np.allclose(each["mood_fold0"], each["mood_fold1"])
    logits = run.predict(api.rows, output="logit")["mood"]
    assert (1 / (1 + np.exp(-logits))).tolist() == pytest.approx(each["mood"].tolist(), abs=1e-6)
    threshold = each["mood"].mean()
    classes = run.predict(api.rows, output="class", threshold=threshold)["mood"]
    assert classes.tolist() == np.where(each["mood"] >= threshold, "sad", "happy").tolist()


@pytest.mark.parametrize(
    ("family", "pooling", "device"),
    [("bert", None, "cpu"), ("roberta", "mean", "cpu"), ("llama", None, "cpu"), ("bert", "mean", "xla-cpu:2")],
)
def test_embeddings_are_transformers_pooled_hidden_states(api, tmp_path, family, pooling, device):
    texts = ["the film was very good", "bad", "red food"]
    stock = make_tiny_model(tmp_path / "stock", family)
    run = api.train(model=stock, pooling=pooling, device=device)
    models = {api.out / "model": run} | ({} if pooling else {stock: api.load(stock)})
    for folder, loaded in models.items():
        tokenizer = transformers.AutoTokenizer.from_pretrained(stock)
        body = transformers.AutoModel.from_pretrained(folder, config=transformers.AutoConfig.from_pretrained(stock))
        with torch.no_grad():
            states = [body(**tokenizer(text, return_tensors="pt")).last_hidden_state[0] for text in texts]
        expected = [row.mean(0) if pooling else row[-1 if family == "llama" else 0] for row in states]
        embeddings = loaded.predict(texts, output="embedding")
        np.testing.assert_allclose(embeddings.iloc[:, 1:].to_numpy(), torch.stack(expected).numpy(), atol=1e-4)
    assert list(run.predict(texts)) == ["id", "liked"]


def test_evaluate_gives_the_metrics_by_name(api):
    run = api.train(valid=api.rows)
    metrics = run.evaluate(pd.DataFrame(api.rows), by="subject")
    assert metrics["auc"] == pytest.approx(run.metrics["auc"])
    assert set(metrics["by"]) == {"day", "film", "food"}
    texts, labels = [row["text"] for row in api.rows], [row["liked"] for row in api.rows]
    assert run.evaluate(texts, labels=labels)["auc"] == metrics["auc"]


def test_a_loaded_model_follows_its_folder_and_not_the_working_one(api, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = api.train(out="relative")
    before = run.predict(["good"])
    other = api.train(model=run, out="relative", seed=1, overwrite=True)
    monkeypatch.chdir("/")
    assert not run.predict(["good"]).equals(before)
    assert run.metrics == other.metrics


def test_a_plan_that_does_not_fit_is_an_answer_and_such_a_run_an_error(api):
    plan = api.plan(memory="1GiB")
    assert plan.fits
    assert plan.host_bytes == plan["host_bytes"] <= 2**30
    assert plan.steps == api.train(memory=2**30).summary["steps"]

    tight = api.plan(memory="20MiB")
    assert not tight.fits
    assert "does not fit" in repr(tight)
    with pytest.raises(tightfit.DoesNotFit) as refusal:
        api.train(memory="20MiB", overwrite=True)
    assert str(refusal.value) == tight.refusal


def test_plans_and_runs_display_as_tables_and_curves_with_the_users_text_as_text(api, tmp_path):
    run = api.train(folds=2, out=tmp_path / "<script>&")
    page = ElementTree.fromstring(run._repr_html_())
    assert "<script>&" in "".join(page.itertext())
    assert page.find(".//script") is None
    assert [len(chart.findall("polyline")) for chart in page.iter("svg")] == [2, 2, 2]
    assert f"{run.metrics['auc']:.4f}" in repr(run)
    assert "Host memory" in "".join(ElementTree.fromstring(api.plan()._repr_html_()).itertext())


def test_the_callback_gets_each_line_of_the_log(api):
    lines = []
    api.train(callback=lines.append)
    assert lines == read_lines(api.out / "log.jsonl")


def test_a_bar_shows_the_steps_unless_it_is_quiet(api, capfd):
    api.train(train=distinct_reviews(40))
    assert capfd.readouterr() == ("", "")
    api.train(quiet=False, overwrite=True)
    out, err = capfd.readouterr()
    assert "3/3" in err
    assert "\x1e" not in err
    assert out == ""


def test_the_engines_warnings_are_pythons_and_point_at_the_caller(api):
    with pytest.warns(tightfit.RunWarning, match="truncated|cut") as caught:
        tightfit.train(**api.defaults, max_length=4)
    assert caught[0].filename == __file__


def test_a_run_that_max_time_stopped_goes_on_to_the_same_weights(api, tmp_path):
    whole = api.train(train=pd.DataFrame(api.rows), out=tmp_path / "whole")
    assert not api.train(max_time="0.001s").finished
    assert api.train(train=pd.DataFrame(api.rows), resume=True).oof.equals(whole.oof)


def test_a_config_that_names_a_frame_asks_for_it_again(api, tmp_path):
    run = api.train()
    with pytest.raises(tightfit.InputError, match="<train>: stands for data"):
        tightfit.train(config=api.out / "config.json", out=tmp_path / "again")
    again = tightfit.train(config=api.out / "config.json", train=api.rows, out=tmp_path / "again")
    assert again.oof.equals(run.oof)
