"""A child that keeps a model loaded between calls, and the rules for when an idle one must go."""

import os
import threading
import time
import weakref
from collections.abc import Sequence

from tightfit.child import Answer, Child
from tightfit.listener import Listener

MOST_ON_THE_CPU = 4


class Server:
    """Starts its child when one is needed, so closing it loses only time."""

    def __init__(self) -> None:
        self._opening = Answer(0, "{}", "")  # what the child said as it opened the model
        self.last_pid = 0
        self._child: Child | None = None
        self._identity: object = None
        self._finalizer: weakref.finalize[[], Server] | None = None
        self._lock = threading.RLock()
        self._is_on_cpu = False
        self._used_at = 0.0
        _SERVERS.add(self)

    def ask(self, flags: list[str], stamp: object, request: Sequence[str], listener: Listener) -> Answer:
        """`flags` open the model. It is opened again if they or the `stamp` have changed. `request` may be empty."""
        with self._lock:
            if self._child is None or not self._child.is_running or self._identity != (flags, stamp):
                self._opening = self._start(flags, listener)
                self._identity = (flags, stamp)
                if self._opening.status != 0:
                    return self._opening
            assert self._child is not None
            self._used_at = time.monotonic()
            if not request:
                return self._opening
            if not self._is_on_cpu:
                free_idle_models(but=self, on_the_cpu=False)
            answer = self._child.answer(listener, b"".join(os.fsencode(word) + b"\0" for word in [*request, ""]))
            if answer.status == 0:
                self._is_on_cpu = answer.result()["device"] == "cpu"
            elif answer.status != 2:
                self.close()
            return answer

    def close(self) -> None:
        with self._lock:
            if self._finalizer:
                self._finalizer()
            self._child = self._finalizer = None

    def _start(self, flags: list[str], listener: Listener) -> Answer:
        self.close()
        running = sorted((server for server in list(_SERVERS) if server._child), key=lambda server: -server._used_at)
        for server in running[MOST_ON_THE_CPU - 1 :]:
            server._close_if_idle()
        self._child = Child(["--requests", *flags], {})
        self.last_pid = self._child.pid
        self._finalizer = weakref.finalize(self, self._child.close)
        self._is_on_cpu = "--device=cpu" in flags
        answer = self._child.answer(listener)
        if answer.status != 0:
            self.close()
        return answer

    def _close_if_idle(self) -> None:
        if self._lock.acquire(blocking=False):
            try:
                self.close()
            finally:
                self._lock.release()


def free_idle_models(but: Server | None = None, on_the_cpu: bool = True) -> None:
    """A TPU serves one process, and a GPU's memory is taken whole. Training wants the host's memory as well."""
    for server in list(_SERVERS):
        if server is not but and (on_the_cpu or not server._is_on_cpu):
            server._close_if_idle()


def _renew_locks() -> None:
    """A thread that held one is not in the fork."""
    for server in _SERVERS:
        server._lock = threading.RLock()


_SERVERS: weakref.WeakSet[Server] = weakref.WeakSet()
os.register_at_fork(after_in_child=_renew_locks)
