"""A temporary folder that goes with its object. One whose process was killed goes when the next is made."""

import fcntl
import os
import shutil
import tempfile
import time
import weakref
from contextlib import suppress
from pathlib import Path

PREFIX = "tightfit-estimator-"
# A new folder is not yet locked.
SECONDS_OF_GRACE = 60


class ScratchFolder:
    def __init__(self) -> None:
        for folder in Path(tempfile.gettempdir()).glob(PREFIX + "*"):
            with suppress(OSError):
                _remove_if_abandoned(folder)
        self.path = Path(tempfile.mkdtemp(prefix=PREFIX))
        descriptor = os.open(self.path, os.O_RDONLY)
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        self.remove = weakref.finalize(self, _remove, self.path, descriptor, os.getpid())


def _remove(folder: Path, descriptor: int, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
    os.close(descriptor)


def _remove_if_abandoned(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        status = os.fstat(descriptor)
        if status.st_uid == os.getuid() and time.time() - status.st_mtime > SECONDS_OF_GRACE:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder)
    finally:
        os.close(descriptor)
