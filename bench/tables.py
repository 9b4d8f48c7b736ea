"""How the time to read a table grows with its rows, in each format."""

import sys
from pathlib import Path

from bench.generated_text import write_table
from bench.measure import measure
from bench.options import Options
from bench.workloads import TABLE_ROWS, TABLE_TOKENIZER, TEXT
from tools.shell import announce, call

MOST_TIME_RATIO = 11
MIB = 2**20


def read_at_two_sizes(extension: str, options: Options) -> tuple[str, bool]:
    rows = options.rows or TABLE_ROWS
    runs = []
    for size in (rows // 10, rows):
        announce(f"{extension}, {size:,} rows")
        plain, table = options.out / "plain.csv", options.out / f"table.{extension}"
        write_table(plain, size)
        # In another process, since this one must stay small.
        call(sys.executable, "-m", "bench.table_formats", plain, table)
        ids = options.out / "ids.npy"
        flags = ["--model", TABLE_TOKENIZER, "--data", table, "--text", TEXT, "--max-length", 8, "--out", ids]
        runs.append(measure("tightfit", "tokenize", *flags, "--json", "--quiet", cache=Path("off")))
        for path in (plain, table, ids):
            path.unlink()
    tenth, whole = runs
    ratio = whole.seconds / tenth.seconds
    text = f"{extension}: {rows // 10:,} and {rows:,} rows take {tenth.seconds:.1f} and {whole.seconds:.1f} s"
    peaks = f"{tenth.peak_bytes / MIB:.0f} and {whole.peak_bytes / MIB:.0f} MiB"
    return f"{text}, {ratio:.1f} times as long, of at most {MOST_TIME_RATIO}; {peaks}", ratio <= MOST_TIME_RATIO
