"""The `tightfit` command as a child process, whose events are those of src/console/python_events.h."""

import fcntl
import json
import os
import select
import signal
import subprocess
import sys
import weakref
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, cast

from tightfit.errors import DoesNotFit, Error, InputError, Killed, printable
from tightfit.listener import Listener
from tightfit.manifest import StandIn

EVENT_MARK = "\x1e"
SECONDS_TO_EXIT = 30


@dataclass(frozen=True)
class Answer:
    status: int
    output: str
    error: str

    def result(self) -> dict[str, Any]:
        if self.status != 0:
            raise {2: InputError, 3: DoesNotFit}.get(self.status, Error)(printable(self.error))
        return dict(json.loads(self.output))


class Child:
    def __init__(self, words: Sequence[str], frames: Mapping[str, StandIn]) -> None:
        # A notebook may have added to its path, and the plugins are looked for there too.
        own = {"PYTHONPATH": os.pathsep.join(filter(None, map(str, sys.path)))}
        self._trains = words[0] in ("train", "pretrain")
        # The job's `out` and `resources`, once the flags and any config have been merged.
        self.settings: dict[str, Any] = {}
        self._unread = bytearray()
        self._last_lines: deque[str] = deque(maxlen=5)
        childs_end, own_end = os.pipe()
        self._lifeline = os.fdopen(own_end, "wb", buffering=0)
        try:
            # In its own session, since an interrupt of the whole group would be a second signal, and lose the save.
            self._process = subprocess.Popen(
                [sys.executable, "-m", "tightfit.command", json.dumps(frames), *words],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                bufsize=0,
                env={**os.environ, **own, **_notebooks_token()},
                pass_fds=[childs_end],
                start_new_session=True,
            )
            _terminate_on_hangup(childs_end, self._process.pid)
        finally:
            os.close(childs_end)
        self.pid = self._process.pid
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)
        _CHILDREN.add(self)

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def answer(self, listener: Listener, request: bytes = b"") -> Answer:
        """Whatever interrupts the wait stops the child, which saves a checkpoint first."""
        try:
            with suppress(BrokenPipeError):
                while request:
                    request = request[self._input.write(request) :]
            answer = self._listen(listener)
        except BaseException:
            self._stop(listener)
            raise
        finally:
            listener.close()
        if answer is None:
            self.close()
            raise Killed(self._how_it_ended())
        return answer

    def close(self) -> None:
        """Returns once the process has ended, and so has given back its memory and its device."""
        self._input.close()
        self._output.close()
        try:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(SECONDS_TO_EXIT)
        finally:
            self._process.kill()
            self._process.wait()
            self._lifeline.close()

    def disown(self) -> None:
        """For a fork, whose copies of the pipes would keep the child alive."""
        for pipe in (self._input, self._output, self._lifeline):
            pipe.close()
        self._process.returncode = 0

    def _listen(self, listener: Listener) -> Answer | None:
        while (line := self._next_line()) is not None:
            text, mark, event = line.partition(EVENT_MARK)
            if text:
                self._last_lines.append(text)
                listener.text(text)
            if mark:
                ((kind, content),) = json.loads(event).items()
                if kind == "answer":
                    return Answer(**content)
                if kind == "settings":
                    self.settings = content
                else:
                    listener.event(kind, content)
        return None

    def _next_line(self) -> str | None:
        while b"\n" not in self._unread:
            # Polars has a handler of SIGINT that would restart a read, and nothing restarts a poll.
            waiting = select.poll()
            waiting.register(self._output, select.POLLIN)
            waiting.poll()
            if not (more := self._output.read(2**16)):
                return None
            self._unread += more
        end = self._unread.index(b"\n")
        line = self._unread[:end].decode(errors="replace")
        del self._unread[: end + 1]
        return line

    def _stop(self, listener: Listener) -> None:
        try:
            self._process.terminate()
            listener.close()
            if self._trains:
                print("stopping after the current step; interrupt again to stop without saving", file=sys.stderr)
                if (answer := self._listen(Listener(shown=()))) and answer.error:
                    print(printable(answer.error), file=sys.stderr)
            else:
                self._process.kill()
        except BaseException:
            self._process.kill()
            raise
        finally:
            self.close()

    def _how_it_ended(self) -> str:
        status = self._process.returncode
        again = "The same call with resume=True continues from the last checkpoint. " if self._trains else ""
        if status == -signal.SIGKILL:
            return (
                "the engine was killed (SIGKILL), as the system does when memory runs out.\n"
                f"{again}Pass a lower memory=, which does not count what this Python process holds."
            )
        how = f"by signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"with status {status}"
        return printable("\n".join([f"the engine ended {how}.", f"{again}Its last lines were:", *self._last_lines]))


def _notebooks_token() -> dict[str, str]:
    """Colab gives its secret HF_TOKEN only to the notebook's own process, and the child is the one that downloads."""
    if "google.colab" not in sys.modules or os.environ.get("HF_TOKEN"):
        return {}
    from huggingface_hub import get_token

    token = get_token()
    return {"HF_TOKEN": token} if token else {}


def _terminate_on_hangup(descriptor: int, child: int) -> None:
    """The system then sends one SIGTERM when the pipe's other end closes, however this process has ended."""
    fcntl.fcntl(descriptor, fcntl.F_SETOWN, child)
    fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGTERM)
    fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_ASYNC)


def _disown_children() -> None:
    for child in _CHILDREN:
        child.disown()


_CHILDREN: weakref.WeakSet[Child] = weakref.WeakSet()
os.register_at_fork(after_in_child=_disown_children)
