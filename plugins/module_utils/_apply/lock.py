"""Getting a node to ourselves: our own lock first, then the end of the driver's boot replay."""

from __future__ import annotations

import contextlib
import fcntl
import os
import time
from typing import Any, Callable, Iterator

from .._arguments import Request
from .._dcmi.library import driver_folder
from .._errors import AscendError, Reason
from .._node.opening import has_hardware, open_driver
from .._node.processes import Agents, find_agents
from .._node.survey import Survey

# Not the vendor's lock file: libdcmi would release our hold on that one.
_NODE_LOCK = "run/npufleet-ascend.lock"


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


def _after_boot_replay(request: Request) -> Agents:
    deadline = time.monotonic() + request.timeout
    while True:
        agents = find_agents(request.root)
        if not agents.replay_pids:
            return agents
        if time.monotonic() > deadline:
            raise AscendError(
                Reason.TIMEOUT,
                f"The driver is still restoring vNPUs after boot (pid {agents.replay_pids[0]}). "
                "See /var/log/device_boot_init.log, and run again when it has finished",
            )
        time.sleep(0.2)


@contextlib.contextmanager
def locked_survey(request: Request) -> Iterator[Survey | None]:
    """A reading that no other run of ours can outdate, or None on a host without Ascend hardware."""
    with contextlib.ExitStack() as stack:
        path = os.path.join(request.root, _NODE_LOCK)
        try:
            if has_hardware(request.root) or os.path.isdir(driver_folder(request.root)):
                stack.enter_context(locked(path, fcntl.flock, request.timeout))
        except BlockingIOError:
            raise AscendError(
                Reason.TIMEOUT,
                f"Another run has held {path} for {request.timeout:g} s. If none is under way, "
                "an earlier call is stuck in the driver: see dmesg",
            ) from None
        except OSError as error:
            raise AscendError(
                Reason.PERMISSION, f"{path}: {error.strerror}. This needs root: use become: true"
            ) from None
        agents = _after_boot_replay(request)
        driver = stack.enter_context(open_driver(request.root, request.timeout))
        yield Survey(request.root, driver, agents) if driver else None
