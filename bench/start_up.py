"""How long the package takes to import, and the command to answer `--help`."""

import statistics
import subprocess
import sys
import time

STARTS = {
    "import": ("import tightfit", ["-c", "import tightfit"]),
    "functions": ("from tightfit import train", ["-c", "from tightfit import train"]),
    "help": ("tightfit --help", ["-m", "tightfit", "--help"]),
}
RUNS = 11
MOST_SECONDS = 0.3


def time_start(name: str) -> tuple[str, bool]:
    """Python's own start is included."""
    title, arguments = STARTS[name]
    times = []
    for _ in range(RUNS):
        started = time.monotonic()
        subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True)
        times.append(time.monotonic() - started)
    median = statistics.median(times)
    spread = f"the median of {RUNS} from {min(times):.3f} to {max(times):.3f}"
    return f"{title}: {median:.3f} s, {spread}, of at most {MOST_SECONDS}", median <= MOST_SECONDS
