"""Tables, runs and their files, for the tests of the commands."""

import csv
import json
import random
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

GOOD = ("good", "great", "fine")
BAD = ("bad", "awful")
SUBJECTS = ("day", "film", "food")
# One thread, since a tiny model gains nothing from more.
EXACT = ("--precision", "f32", "--threads", 1)
# A tiny model that is trained less gives a constant, and such a run is in no mean and has no submission.
LEARNS = {"lr": 3e-3, "epochs": 12, "batch_size": 4}


# A child's peak starts from its parent's size, so a small process stands between pytest and the command.
MEASURE = (
    "import os, sys; _, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0);"
    "print(usage.ru_maxrss * 1024, usage.ru_utime + usage.ru_stime, file=sys.stderr);"
    "sys.exit(os.waitstatus_to_exitcode(status))"
)


class Usage(NamedTuple):
    peak_bytes: int
    processor_seconds: float


def run_measured(words, **options):
    command = [str(word) for word in (sys.executable, "-S", "-c", MEASURE, *words)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    peak, seconds = done.stderr.split()[-2:]
    return done, Usage(int(peak), float(seconds))


def write_table(path, rows, **dialect):
    """Writes dicts under a header, or lists without one."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, **dialect)
        if isinstance(rows[0], dict):
            rows = [list(rows[0]), *(row.values() for row in rows)]
        writer.writerows(rows)
    return path


def read_table(path, **dialect):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, **dialect))


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def steps_of(run):
    return [line for line in read_lines(run / "log.jsonl") if "loss" in line]


def evaluations_of(run):
    return [line for line in read_lines(run / "log.jsonl") if "metrics" in line]


def losses_of(run):
    return [line["loss"] for line in steps_of(run)]


def column(rows, name):
    return [float(row[name]) for row in rows]


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def results_in(run):
    """The weights and the predictions."""
    return {name: content for name, content in files_in(run).items() if name.endswith((".safetensors", ".csv"))}


@contextmanager
def started(*words, stderr=subprocess.PIPE):
    """A running process, which is killed on the way out."""

    def restore():
        # A shell's background job inherits an ignored SIGINT.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [str(word) for word in words]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=stderr, text=True, preexec_fn=restore) as process:
        try:
            yield process
        finally:
            process.kill()


def reviews(count, seed=0):
    """Short texts, many of them repeated, with a label of each kind that follows from their words."""
    draw = random.Random(seed)
    rows = []
    for number in range(count):
        subject, opinion, strength = draw.choice(SUBJECTS), draw.choice(GOOD + BAD), draw.randrange(3)
        liked = int(opinion in GOOD)
        rows.append(
            {
                "id": f"r{number}",
                "text": f"the {subject} was {'very ' * strength}{opinion}",
                "liked": liked,
                "strong": int(strength > 0),
                "mood": "happy" if liked else "sad",
                "subject": subject,
                "score": (2 * liked - 1) * (0.5 + strength),
                "length": strength + 1.5,
            }
        )
    return rows


def distinct_reviews(count, start=0):
    """The same with no text twice, so that a run has nothing to warn of."""
    return [row | {"text": f"{row['text']} {start + number}"} for number, row in enumerate(reviews(count))]


def flags(**options):
    """Keywords as flags: True is a switch, a list is several words, and None leaves the flag out."""
    words = []
    for name, value in options.items():
        if value is None:
            continue
        words.append("--" + name.replace("_", "-"))
        if value is not True:
            words += value if isinstance(value, list | tuple) else [value]
    return words


class Commands:
    """Runs the commands in one folder, with defaults that any keyword replaces."""

    def __init__(self, tightfit, model, folder):
        self.tightfit = tightfit
        self.model = model
        self.folder = folder
        self.table = write_table(folder / "train.csv", reviews(40))
        self.out = folder / "run"

    def write(self, name, rows, **dialect):
        return write_table(self.folder / name, rows, **dialect)

    def train_words(self, **options):
        defaults = {"model": self.model, "train": self.table, "text": "text", "label": "liked", "out": self.out}
        return ["train", *EXACT, *flags(**(defaults | {"epochs": 1, "lr": 1e-3} | options))]

    def train(self, status=0, **options):
        return self.tightfit(*self.train_words(**options), status=status)

    def still(self, **options):
        """Trains at a learning rate of 0, which changes no weight, and gives that run's folder."""
        self.train(**options | {"lr": 0, "out": self.folder / "still", "overwrite": True})
        return self.folder / "still"

    def refusal(self, **options):
        """The message of a `train` that must stop with status 2, having written nothing."""
        stderr = self.train(status=2, **options).stderr
        assert not self.out.exists()
        return stderr[stderr.index("error: ") :]

    def run(self, command, status=0, **options):
        return self.tightfit(
            command, *EXACT, *flags(**({"model": self.out, "data": self.table} | options)), status=status
        )

    def predict(self, **options):
        self.run("predict", out=self.folder / "predictions.csv", **options)
        return read_table(self.folder / "predictions.csv")

    def evaluate(self, **options):
        return json.loads(self.run("evaluate", json=True, **options).stdout)
