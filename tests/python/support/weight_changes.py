"""Compares what two runs have learnt. Their weights and losses would be close even if one had learnt nothing."""

import torch
from safetensors.torch import load_file

from cli_support import losses_of

# Each step is several times bf16's last bit. At the usual epsilon, Adam would take a whole step on a gradient that is
# only rounding.
LARGE_STEPS = {"lr": 5e-3, "eps": 1e-4, "warmup": 0}


def weights_of(run):
    """Gives the matrices of each model and adapter that the run has saved."""
    return {
        (file.relative_to(run), name): values.double()
        for file in sorted(run.rglob("*.safetensors"))
        for name, values in load_file(file).items()
        if values.ndim > 1
    }


def errors_of_changes(run, expected, still):
    """Gives the largest relative error among the matrices' changes, and the relative error of the losses' changes.

    `still` is the same job at a learning rate of 0. It has the first weights, and each step's loss under them.
    So a run that has made no update has errors of 1.
    """

    def error(got, wanted, start):
        return 0.0 if torch.equal(got, wanted) else ((got - wanted).norm() / (wanted - start).norm()).item()

    got, wanted, start = map(weights_of, (run, expected, still))
    assert got.keys() == wanted.keys()
    assert any(not torch.equal(wanted[key], start[key]) for key in wanted), "the expected run has learnt nothing"
    of_weights = torch.tensor([error(got[key], wanted[key], start[key]) for key in wanted]).max().item()
    return of_weights, error(*(torch.tensor(losses_of(one), dtype=torch.double) for one in (run, expected, still)))


def assert_same_changes(run, expected, still, *, weights, losses):
    of_weights, of_losses = errors_of_changes(run, expected, still)
    assert of_weights < weights
    assert of_losses < losses
    # Each bound by itself refuses a run without updates.
    assert min(errors_of_changes(still, expected, still)) > max(weights, losses)


def assert_sixteen_bits_learn_as_f32(cli, device, precision):
    """The test for GPUs shares this with one on `xla-cpu`, which keeps the bounds measured where there is no GPU."""
    options = {"max_steps": 10, "batch_size": 8, "keep": "last", "overwrite": True, "eps": 1e-4, "device": "cpu"}
    cli.train(**options, out=cli.folder / "exact")
    cli.train(**options | {"device": device, "precision": precision})
    bound = {"f16": 0.02, "bf16": 0.1}[precision]  # On xla-cpu the errors are 0.002 and 0.014.
    assert_same_changes(cli.out, cli.folder / "exact", cli.still(**options), weights=bound, losses=bound)
