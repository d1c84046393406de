"""libdcmi in a process of its own, because it can print, crash, and block beyond the reach of signals.

The child holds no logic. It takes a function's name and arguments, makes that one call, and sends back the return
code and the buffers. So the parent always knows which call did not return, and can start another child.
"""

from __future__ import annotations

import contextlib
import marshal
import os
import select
import signal
import time
from typing import Any

from .._errors import Reason
from .codes import DriverCrash, DriverError
from .library import Library

_MESSAGE_SIZE = 4096  # a pipe delivers up to this much in one piece, and no call needs more
_PIPE_SIZE = 65536
_PRINTED_BYTES = 200
_GRACE_SECONDS = 2


class Child:
    def __init__(self, ffi: Any, library: Library, timeout: float) -> None:
        self._timeout = timeout
        self._printed = b""
        ends: list[int] = []
        try:
            for _pipe in range(3):
                ends += os.pipe()
            self._pid = os.fork()
        except OSError as error:
            for end in ends:
                os.close(end)
            raise DriverError(f"no process could be started for the driver: {error.strerror}") from None
        # Pipes alone, since no folder may be writable. We keep both ends of the output's, so that it never ends.
        requests, self._requests, self._replies, replies, self._output, self._printer = ends
        if self._pid == 0:
            try:
                os.close(self._requests)
                os.close(self._replies)
                os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
                os.set_blocking(self._printer, False)
                os.dup2(self._printer, 1)
                os.dup2(self._printer, 2)
                _serve(ffi, library, timeout, requests, replies)
            finally:
                os._exit(0)
        os.close(requests)
        os.close(replies)
        self.alive = True
        problem = self._exchange("loading libdcmi.so", b"")
        if problem:
            self.close()
            message = f"{library.path} cannot be loaded: {problem}"
            if library.left_out:
                raise DriverError(f"{message}. {library.left_out}", reason=library.left_out.reason)
            raise DriverError(f"{message}. Reinstall the driver", reason=Reason.NO_DRIVER)

    def call(self, function: str, arguments: list[int | bytearray] | None) -> int | None:
        """The return code, or None if the library lacks the function. Without arguments, only look it up."""
        code, buffers = self._exchange(function, marshal.dumps((function, arguments)))
        for mine, filled in zip((each for each in arguments or () if isinstance(each, bytearray)), buffers):
            mine[:] = filled
        return code

    def _exchange(self, doing: str, request: bytes) -> Any:
        try:
            with contextlib.suppress(BrokenPipeError):
                os.write(self._requests, request)
            return self._receive(doing)
        except BaseException:
            if self.alive:
                self.close()  # or the next call would get this one's reply
            raise

    def _wait_for_reply(self) -> bool:
        deadline = time.monotonic() + self._timeout
        while time.monotonic() < deadline:
            ready = select.select([self._replies, self._output], [], [], max(0, deadline - time.monotonic()))[0]
            if self._output in ready:
                self._printed = (self._printed + os.read(self._output, _PIPE_SIZE))[-_PRINTED_BYTES:]
            if self._replies in ready:
                return True
        return False

    def _receive(self, doing: str) -> Any:
        if not self._wait_for_reply():
            os.kill(self._pid, signal.SIGKILL)
            raise DriverError(
                f"{doing} gave no answer in {self._timeout:g} s. Look for a stuck driver in dmesg, or raise timeout",
                reason=Reason.TIMEOUT,
            )
        reply = os.read(self._replies, _MESSAGE_SIZE)
        if reply:
            return marshal.loads(reply)
        printed = self._printed.decode(errors="replace").strip()
        status = self.close()
        end = signal.Signals(os.WTERMSIG(status)).name if os.WIFSIGNALED(status) else f"exit {os.WEXITSTATUS(status)}"
        raise DriverCrash(
            f"the driver crashed in {doing} ({end})" + (f" after printing {printed!r}" if printed else "")
        )

    def close(self) -> int:
        """End the child and give its wait status. One stuck in the kernel outlives SIGKILL and is left behind."""
        self.alive = False
        os.close(self._requests)
        deadline = time.monotonic() + _GRACE_SECONDS
        select.select([self._replies], [], [], _GRACE_SECONDS)
        for end in (self._replies, self._output, self._printer):
            os.close(end)
        while True:
            pid, status = os.waitpid(self._pid, os.WNOHANG)
            if pid or time.monotonic() > deadline:
                return status
            time.sleep(0.0005)


def _serve(ffi: Any, library: Library, timeout: float, requests: int, replies: int) -> None:
    # If the parent is killed, the call under way still ends; the alarm frees the node's lock if it never does.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    patience = int(timeout) + _GRACE_SECONDS + 1
    signal.alarm(patience)
    try:
        loaded = _load(ffi, library)
    except OSError as error:
        os.write(replies, marshal.dumps(str(error)[:1000]))
        return
    reply: Any = None
    while True:
        signal.alarm(0)
        os.write(replies, marshal.dumps(reply))
        request = os.read(requests, _MESSAGE_SIZE)
        if not request:
            os._exit(0)  # with the library still loaded: unloading it runs more of its code
        signal.alarm(patience)
        reply = _call(ffi, loaded[-1], *marshal.loads(request))


def _load(ffi: Any, library: Library) -> list[Any]:
    try:
        return [ffi.dlopen(library.path)]
    except OSError:
        loaded = []
        for path in library.dependencies:
            with contextlib.suppress(OSError):  # this build may not need it; if it does, the last line says so
                loaded.append(ffi.dlopen(path, ffi.RTLD_GLOBAL))
        return [*loaded, ffi.dlopen(library.path)]


def _call(ffi: Any, loaded: Any, name: str, arguments: list[int | bytes] | None) -> tuple[int | None, list[bytearray]]:
    try:
        function = getattr(loaded, name)
    except ffi.error:
        return None, []
    if arguments is None:
        return 0, []
    values = [bytearray(each) if isinstance(each, bytes) else each for each in arguments]
    code = function(*(each if isinstance(each, int) else ffi.cast("void *", ffi.from_buffer(each)) for each in values))
    return code, [each for each in values if isinstance(each, bytearray)]
