"""Runs a command on a pseudo-terminal, to see what a person would."""

import contextlib
import fcntl
import os
import pty
import struct
import subprocess
import termios
from collections.abc import Iterable


def on_a_terminal(words: Iterable[object], columns: int = 80) -> str:
    """Gives standard output and standard error together, with plain newlines."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    shown = b""
    with subprocess.Popen(list(map(str, words)), stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"}):
        os.close(theirs)
        # Reading fails once the other end has closed.
        with contextlib.suppress(OSError):
            while block := os.read(ours, 4096):
                shown += block
    os.close(ours)
    return shown.decode().replace("\r\n", "\n")
