"""Holds the command to --memory while it converts tables."""

import mmap
import resource
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MIB = 2**20
# Under a smaller budget the libraries could not even start. No plan fits in one, and the engine itemises why.
LEAST_LIMIT_BYTES = 192 * MIB
# For the pages of libraries and of mapped files that are yet to be touched, which the limit does not count.
MAPPED_BYTES = 32 * MIB


def status_bytes(key: str) -> int:
    """A line of /proc/self/status. Unlike getrusage, its peak does not start from the size of the parent."""
    return int(Path("/proc/self/status").read_text().partition(f"{key}:")[2].split()[0]) * 1024


def require_room(size: int) -> None:
    """Raises MemoryError unless so much more could be allocated. It is for a mapped file, which is not counted."""
    if size > MAPPED_BYTES // 4:
        try:
            mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE).close()
        except OSError as error:
            raise MemoryError from error


@contextmanager
def held_to(budget: int | None) -> Iterator[None]:
    """Makes an allocation past the budget raise MemoryError, inside pyarrow too, whose needs cannot be foreseen."""
    before = resource.getrlimit(resource.RLIMIT_DATA)
    if budget is not None:
        room = max(budget, LEAST_LIMIT_BYTES) - status_bytes("VmRSS") - MAPPED_BYTES
        limit = min(status_bytes("VmData") + max(room, 0), 2**62)
        if before[0] == resource.RLIM_INFINITY or limit < before[0]:
            resource.setrlimit(resource.RLIMIT_DATA, (limit, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)
