"""Getting a node to ourselves: our own lock first, which the restore program takes too, then the vendor's replay."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import os
import time
from typing import TYPE_CHECKING, Any, Callable, Iterator

from .._dcmi.library import driver_folder
from .._errors import AscendError, Reason
from .._node.boot_file import read_boot_file
from .._node.changes import NODE_LOCK, replay_is_done
from .._node.opening import has_hardware, open_driver
from .._node.processes import Agents, find_agents
from .._node.survey import Survey

if TYPE_CHECKING:
    from .._arguments import Request

_REPLAY_ENDS_SECONDS = 2  # after its last vNPU, unless it is retrying copies of lines


@contextlib.contextmanager
def locked(path: str, lock: Callable[[int, int], Any], seconds: float) -> Iterator[None]:
    """Hold `path` with fcntl.flock or fcntl.lockf; BlockingIOError if another still does after `seconds`."""
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    deadline = time.monotonic() + seconds
    try:
        while True:
            try:
                lock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.02)
        yield
    finally:
        os.close(descriptor)  # never an unlock: a child that is still stuck in a call keeps the node


@contextlib.contextmanager
def node_lock(root: str, timeout: float) -> Iterator[None]:
    path = os.path.join(root, NODE_LOCK)
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(locked(path, fcntl.flock, timeout))
        except BlockingIOError:
            raise AscendError(
                Reason.TIMEOUT,
                f"Another run, or the restore program at boot, has held {path} for {timeout:g} s. "
                "If neither is under way, an earlier call is stuck in the driver: see dmesg",
            ) from None
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):
                advice = "The driver locks its boot file in that folder too. Make room there, or make it writable"
                raise AscendError(Reason.BOOT_FILE, f"{path}: {error.strerror}. {advice}") from None
            raise AscendError(
                Reason.PERMISSION, f"{path}: {error.strerror}. This needs root: use become: true"
            ) from None
        yield


def _only_retries(root: str, waited: float) -> bool:
    text = read_boot_file(root).text
    if text is None or not replay_is_done(root, text):
        return False
    return bool(text.doubled) or waited > _REPLAY_ENDS_SECONDS


def after_boot_replay(root: str, timeout: float, to_its_end: bool = True) -> Agents:
    """The replay spends 50 s on each copy of a line. Unless `to_its_end`, wait only until every vNPU is back."""
    started = time.monotonic()
    while True:
        agents, waited = find_agents(root), time.monotonic() - started
        if not agents.replay_pids or (not to_its_end and _only_retries(root, waited)):
            return agents
        if waited > timeout:
            raise AscendError(
                Reason.TIMEOUT,
                f"The driver is still restoring vNPUs after boot (pid {agents.replay_pids[0]}). "
                "See /var/log/device_boot_init.log, and run again when it has finished",
            )
        time.sleep(0.2)


@contextlib.contextmanager
def locked_survey(request: Request, to_its_end: bool = True) -> Iterator[Survey | None]:
    """A reading that no other run of ours can outdate, or None on a host without Ascend hardware."""
    with contextlib.ExitStack() as stack:
        if has_hardware(request.root) or os.path.isdir(driver_folder(request.root)):
            stack.enter_context(node_lock(request.root, request.timeout))
        agents = after_boot_replay(request.root, request.timeout, to_its_end)
        driver = stack.enter_context(open_driver(request.root, request.timeout, request.warnings))
        yield Survey(request.root, driver, agents) if driver else None
