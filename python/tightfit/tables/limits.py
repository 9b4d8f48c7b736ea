"""The limits of src/data/cells/limits.h, for the tables that are converted here."""

from pathlib import Path

from tightfit.errors import InputError

MOST_COLUMNS = 100_000
MOST_UNPACKING_RATIO = 500
# More than for gzip, since these formats keep a repeated text only once.
HARMLESS_UNPACKED_BYTES = 64 * 2**20


def check_columns(path: Path, count: int) -> None:
    if count > MOST_COLUMNS:
        raise InputError(
            f"{path}: has more than {MOST_COLUMNS:,} columns, which is the limit.\nWrite many labels as one list."
        )


def check_unpacking(path: Path, size: int) -> None:
    if size > HARMLESS_UNPACKED_BYTES and size > MOST_UNPACKING_RATIO * _size_of(path):
        raise InputError(
            f"{path}: unpacks to more than {MOST_UNPACKING_RATIO} times its size, which is the limit.\n"
            "If that is right, save it as CSV."
        )


def _size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in (path.rglob("*.arrow") if path.is_dir() else [path]))
