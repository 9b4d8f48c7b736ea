"""tightfit's own kernels beside PyTorch's, on ever more threads."""

from collections.abc import Iterator
from functools import partial

from kit.timing import BASE, Race
from kit.trial import Check, Trial


def _on_threads(trial: Trial, threads: int) -> str:
    race = Race(trial, BASE, batch_size=16, steps=min(20, 3 + 2 * threads))
    flags = ["--device", "cpu", "--threads", threads]
    ours = race.speed_of(race.run(*flags))
    return f"tightfit {ours}; PyTorch {race.beside(ours, flags)}"


def _checks(trial: Trial) -> Iterator[Check]:
    cores = trial.device.cores
    # The most threads first, since they take the least time.
    for threads in sorted({cores, *(2**power for power in range(cores.bit_length()))}, reverse=True):
        yield f"{'a small ' * trial.small}{BASE.name}, --threads {threads}", partial(_on_threads, trial, threads)


PARTS = {"processor": _checks}
