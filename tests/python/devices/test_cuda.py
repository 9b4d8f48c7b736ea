"""On real GPUs. These run wherever there is one with its plugin, in this Python or in TIGHTFIT_PACKAGE_PATH."""

import json
import os
import sys

import pytest

from cli_support import column, losses_of, read_json
from weight_changes import assert_sixteen_bits_learn_as_f32

pytestmark = [pytest.mark.release_only, pytest.mark.usefixtures("optimizing_xla")]

STEPS = {"max_steps": 10, "batch_size": 8, "overwrite": True}


@pytest.fixture(scope="module", autouse=True)
def gpus(tightfit):
    """What `devices` says of this machine's own GPUs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("TIGHTFIT_SYSTEM_ROOT")
        patch.setenv("TIGHTFIT_PACKAGE_PATH", os.pathsep.join([os.environ.get("TIGHTFIT_PACKAGE_PATH", ""), *sys.path]))
        (report,) = json.loads(tightfit("devices", "--device", "cuda", "--json").stdout)["devices"]
        if not (report["plugin"] and "driver for CUDA" in (report["hardware"] or "")):
            pytest.skip(report["problem"].partition("\n")[0])
        assert report["usable"], report["problem"]
        yield report


def trained(cli, **options):
    """The losses of a short run, and its model's logits from the same device."""
    cli.train(**STEPS, **options)
    resources = {name: options.get(name) for name in ("device", "precision")}
    return losses_of(cli.out) + column(cli.predict(output="logit", **resources), "liked")


def test_the_check_passes(tightfit):
    assert "The check passed." in tightfit("devices", "--check", "--device", "cuda").stdout


def test_auto_takes_every_gpu(cli, gpus):
    cli.train(precision="auto")
    recorded = read_json(cli.out / "config.json")
    assert (recorded["device"], recorded["precision"]) == (f"cuda:{gpus['count']}", gpus["precision"])


def test_one_gpu_equals_the_cpu(cli):
    assert trained(cli, device="cuda:1") == pytest.approx(trained(cli, device="cpu"), abs=1e-4)


@pytest.mark.parametrize("layout", ["replicated", "sharded-optimizer", "fully-sharded"])
def test_all_the_gpus_equal_the_cpu(cli, gpus, layout):
    if gpus["count"] < 2:
        pytest.skip("there is only one GPU")
    assert trained(cli, device="cuda", layout=layout) == pytest.approx(trained(cli, device="cpu"), abs=1e-4)


@pytest.mark.parametrize("precision", ["f16", "bf16"])
def test_sixteen_bits_stay_near_the_cpu(cli, precision):
    assert trained(cli, device="cuda", precision=precision) == pytest.approx(trained(cli, device="cpu"), abs=0.1)
    assert_sixteen_bits_learn_as_f32(cli, "cuda", precision)


def test_more_memory_than_the_gpu_has_is_refused(cli, gpus):
    assert "is more than" in cli.refusal(device="cuda", device_memory=2 * gpus["memory"])
