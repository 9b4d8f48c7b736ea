"""`pretrain`, from outside."""

import gzip
import json
import random
import shutil

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from cli_support import EXACT, evaluations_of, flags, losses_of, names_in, read_json, read_lines, results_in, steps_of
from tiny_models import load_masked_lm, make_tiny_model
from weight_changes import LARGE_STEPS, assert_same_changes


@pytest.fixture(scope="module")
def masked_lm(tmp_path_factory):
    return make_tiny_model(tmp_path_factory.mktemp("lm"), "roberta", auto_class=transformers.AutoModelForMaskedLM)


@pytest.fixture
def pretrain(cli, masked_lm):
    """Gives the summary, or the message of a refusal."""

    def run(command=("pretrain",), status=0, **options):
        defaults = {"model": masked_lm, "train": cli.table, "text": "text", "out": cli.out, "epochs": 2, "lr": 3e-3}
        done = cli.tightfit(*command, *EXACT, *flags(**defaults | options, json=True), status=status)
        return json.loads(done.stdout) if status == 0 else done.stderr

    return run


def bases(count, seed=0):
    """With words that come again and again, so that there is something to learn."""
    draw = random.Random(seed)
    return "".join(draw.choice(["TATAAT", "GGCC", "ACGTTG", "CAAT", "A"]) for _ in range(count))


def test_the_held_out_loss_falls_and_transformers_and_train_load_the_result(cli, pretrain):
    summary = pretrain(epochs=30, eval_every=10)
    evaluations = [line["metrics"] for line in evaluations_of(cli.out)]
    assert summary["metrics"] == min(evaluations, key=lambda metrics: metrics["loss"])
    assert summary["metrics"].keys() == {"loss", "masked_accuracy"}
    assert summary["metrics"]["loss"] < 0.6 * evaluations[0]["loss"]
    assert summary["finished"]
    expected = ["config.json", "log.jsonl", "model", "plan.json", "records", "report.html", "summary.json"]
    assert names_in(cli.out) == [*expected, "tensorboard"]
    page = (cli.out / "report.html").read_text()
    assert "tightfit pretrain --model" in page
    assert "masked_accuracy" in page

    model, tokenizer = load_masked_lm(cli.out / "model"), transformers.AutoTokenizer.from_pretrained(cli.out / "model")
    ids = tokenizer("the film was good", return_tensors="pt").input_ids
    hidden = ids[0, 3].item()
    ids[0, 3] = tokenizer.mask_token_id
    assert model(ids).logits[0, 3].argmax() == hidden

    cli.train(model=cli.out, out=cli.folder / "tuned", lr=0)
    before, after = (load_file(run / "model/model.safetensors") for run in (cli.out, cli.folder / "tuned"))
    body = [name for name in before if name.startswith("roberta.")]
    assert body
    assert all(torch.equal(before[name], after[name]) for name in body)
    assert "tightfit train" in cli.run("predict", status=2, text="text", out=cli.folder / "p.csv").stderr


def test_masks_are_new_in_each_epoch_and_the_same_in_each_evaluation(cli, pretrain):
    pretrain(lr=0, dropout=0, epochs=4, batch_size=100, no_shuffle=True)
    assert len(set(losses_of(cli.out))) == 4
    assert len({line["metrics"]["loss"] for line in evaluations_of(cli.out)}) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"device": "xla-cpu:3", "layout": "replicated"},
        {"device": "xla-cpu:2", "layout": "fully-sharded"},
        {"spill_dir": "disk"},
    ],
)
def test_the_result_does_not_depend_on_the_plan(cli, pretrain, request, options):
    if "spill_dir" in options:
        options = {"spill_dir": request.getfixturevalue("disk")}
    plain = pretrain(out=cli.folder / "plain", mask_rate=0.4)
    other = pretrain(mask_rate=0.4, **options)
    assert losses_of(cli.out) == pytest.approx(losses_of(cli.folder / "plain"), rel=1e-4)
    assert other["metrics"] == pytest.approx(plain["metrics"], rel=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {"precision": "bf16", "state": "bf16"},
        {"precision": "int16"},
        pytest.param({"device": "xla-cpu", "precision": "f16"}, marks=pytest.mark.slow),
    ],
)
def test_narrow_types_stay_close(cli, pretrain, options):
    exact, still = cli.folder / "exact", cli.folder / "still"
    pretrain(out=exact, **LARGE_STEPS)
    pretrain(out=still, lr=0)
    pretrain(**LARGE_STEPS, **options)
    assert losses_of(cli.out) == pytest.approx(losses_of(exact), rel=0.02)
    assert_same_changes(cli.out, exact, still, weights=0.2, losses=0.03)


def test_a_run_that_stops_after_every_step_ends_as_an_unbroken_one(cli, pretrain):
    whole = pretrain(out=cli.folder / "whole", optimizer="lamb")
    for _ in range(whole["steps"]):
        summary = pretrain(optimizer="lamb", resume=True, max_time="0.001s")
    assert summary["finished"]
    assert summary["metrics"] == whole["metrics"]
    assert results_in(cli.out) == results_in(cli.folder / "whole")
    assert "--mask-rate was 0.15" in pretrain(optimizer="lamb", resume=True, mask_rate=0.2, status=2)


@pytest.mark.parametrize("options", [{"freeze": 1}, {"lora": 2}])
def test_a_frozen_word_table_stays_frozen_in_the_head_too(cli, pretrain, masked_lm, options):
    pretrain(keep="last", **options)
    before, after = load_masked_lm(masked_lm), load_masked_lm(cli.out / "model")
    assert torch.equal(before.lm_head.decoder.weight, after.lm_head.decoder.weight)
    assert not torch.equal(before.lm_head.bias, after.lm_head.bias)
    last = [model.roberta.encoder.layer[1].output.dense.weight for model in (before, after)]
    assert not torch.equal(*last)
    assert not (cli.out / "adapter").exists()


def test_tied_tensors_are_found_under_either_name(cli, pretrain, masked_lm):
    renamed = shutil.copytree(masked_lm, cli.folder / "renamed")
    weights = load_file(renamed / "model.safetensors")
    weights["lm_head.decoder.weight"] = weights.pop("roberta.embeddings.word_embeddings.weight")
    weights["lm_head.decoder.bias"] = weights.pop("lm_head.bias")
    save_file(weights, renamed / "model.safetensors")
    assert pretrain(model=renamed)["metrics"] == pretrain(out=cli.folder / "plain")["metrics"]


def test_a_classifier_gets_a_new_head_and_loses_its_record(cli):
    cli.train(out=cli.folder / "classifier", pooling="mean")
    words = flags(model=cli.folder / "classifier", train=cli.table, text="text", out=cli.out, epochs=1)
    assert "has no masked-LM head" in cli.tightfit("pretrain", *EXACT, *words).stderr
    assert isinstance(load_masked_lm(cli.out / "model"), transformers.BertForMaskedLM)
    assert not {"tightfit", "id2label", "auto_map"} & read_json(cli.out / "model/config.json").keys()


def test_from_a_config_and_a_genome_to_a_regression(cli, pretrain, masked_lm):
    config = cli.folder / "config"
    config.mkdir()
    shutil.copy(masked_lm / "config.json", config)
    records = [bases(3000, 1), bases(5, 2), bases(400, 3).lower()]
    genome = cli.folder / "genome.fa.gz"
    genome.write_bytes(gzip.compress("".join(f">chr{i}\n{text}\n" for i, text in enumerate(records)).encode()))
    options = {"model": config, "random_init": True, "train": genome, "text": None, "train_tokenizer": 280}
    options |= {"uppercase": True, "valid_fraction": 0, "epochs": 1}
    planned = pretrain(("plan", "--pretrain"), **options)
    summary = pretrain(**options)

    model, tokenizer = load_masked_lm(cli.out / "model"), transformers.AutoTokenizer.from_pretrained(cli.out / "model")
    assert model.config.vocab_size == len(tokenizer) == 280
    lengths = [len(tokenizer(text.upper(), add_special_tokens=False).input_ids) for text in records]
    windows = sum(-(-length // 62) for length in lengths)
    assert sum(step["tokens"] for step in steps_of(cli.out)) == sum(lengths) + 2 * windows
    assert (planned["steps"], planned["tokens"]) == (summary["steps"], summary["tokens"])
    assert planned["host_bytes"] == summary["planned_host_bytes"]
    assert pretrain(resume=True, **options) == summary

    again = ["pretrain", "--config", cli.out / "config.json", "--out", cli.folder / "again"]
    cli.tightfit(*again)
    assert results_in(cli.folder / "again") == results_in(cli.out)
    assert "is an option of pretrain" in cli.tightfit("train", *again[1:], status=2).stderr

    table = cli.write("dna.csv", [{"text": bases(20, seed), "y": f"[{seed}.5, 2.5]"} for seed in range(20)])
    cli.train(model=cli.out, train=table, label="y", out=cli.folder / "tuned")
    assert read_json(cli.folder / "tuned/summary.json")["finished"]
    assert read_json(cli.folder / "tuned/config.json")["uppercase"]
    for run in (cli.out, cli.folder / "tuned"):
        cli.tightfit("tokenize", *flags(model=run, data=genome, max_length=0, out=cli.folder / "ids.jsonl"))
        assert read_lines(cli.folder / "ids.jsonl")[2]["input_ids"] == tokenizer(records[2].upper()).input_ids
        both_cases = cli.write("cases.csv", [{"text": records[2][:40]}, {"text": records[2][:40].upper()}])
        lower, upper = cli.predict(model=run, data=both_cases, text="text", output="embedding")
        assert float(lower["embedding_0"]) == pytest.approx(float(upper["embedding_0"]), abs=1e-6)


def test_token_ids_train_as_their_text_does(cli, pretrain, masked_lm):
    ids = cli.folder / "ids.npy"
    cli.tightfit("tokenize", *flags(model=masked_lm, data=cli.table, text="text", out=ids))
    assert pretrain(train=ids, text=None)["metrics"] == pretrain(out=cli.folder / "plain")["metrics"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "liked"}, "--label"),
        ({"folds": 2}, "--folds"),
        ({"mask_rate": 0}, "--mask-rate"),
        ({"metric": "auc"}, "Pass loss or masked_accuracy"),
        ({"train_tokenizer": 300}, "Pass --random-init too"),
        ({"train_tokenizer": 300, "random_init": True, "tokenizer": "."}, "both choose the tokenizer"),
        ({"train_tokenizer": 300, "random_init": True, "kmer": 3}, "learns another kind"),
        ({"rows": 1}, "too few rows"),
    ],
)
def test_bad_options_are_refused(cli, pretrain, options, message):
    assert message in pretrain(status=2, **options)
    assert not cli.out.exists()


def test_models_and_texts_that_cannot_be_masked_are_refused(cli, pretrain):
    decoder = make_tiny_model(cli.folder / "decoder", "llama")
    assert "is a decoder" in pretrain(status=2, model=decoder)
    assert "has no mask token" in pretrain(status=2, tokenizer=decoder)
    untied = make_tiny_model(cli.folder / "untied", "bert", tie_word_embeddings=False)
    assert "tie_word_embeddings" in pretrain(status=2, model=untied)
    empty = cli.write("empty.csv", [{"text": "", "other": 1}] * 3)
    assert "every text is empty" in pretrain(status=2, train=empty)
    assert "every text is empty" in pretrain(status=2, valid=empty)
    special = cli.write("special.csv", [{"text": "<unk><mask>"}] * 3)
    assert "nothing to mask" in pretrain(status=2, train=special, valid_fraction=0)


def test_random_weights_are_not_offered_for_freezing(cli, masked_lm):
    words = flags(model=masked_lm, random_init=True, train=cli.table, text="text")
    refusal = cli.tightfit("plan", "--pretrain", *words, "--memory", "60MiB", status=3).stderr
    assert "--lora" not in refusal
    assert "--freeze" not in refusal
    assert "those are random" in cli.tightfit("plan", "--pretrain", *words, "--lora", 2).stderr
