"""The entry point of /opt/npufleet/restore.pyz. What it prints goes to the journal."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from functools import lru_cache
from typing import Any

from .._apply.lock import node_lock
from .._apply.switch_restore import has_saved_switches
from .._errors import AscendError
from .limits import CALL_SECONDS, RUN_LIMIT, START_WAIT
from .restore import Restore
from .saved_lines import SavedLines

_MAX_TIMEOUT = 3600


class _OutOfTime(BaseException):
    """Not an Exception, so that nothing on the way takes it for the failure of one call."""


def _out_of_time(_signal: int, _frame: Any) -> None:
    raise _OutOfTime


@lru_cache(maxsize=None)
def _say(text: str) -> None:
    """Each text once, however often a step is tried."""
    sys.stdout.buffer.write(f"{text}\n".encode(errors="replace"))
    sys.stdout.flush()


def _run_within(seconds: float, restore: Restore) -> str | None:
    """Gives what stopped the run, if anything did."""
    signal.signal(signal.SIGALRM, _out_of_time)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        restore.run()
    except AscendError as error:
        return str(error)
    except _OutOfTime:
        return f"the time limit of {seconds:g} s was reached"
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        restore.finish()
    return None


def _restore(root: str, timeout: float) -> bool:
    saved = SavedLines(root)
    if not saved.lines and not has_saved_switches(root):
        _say(saved.problem or "No vNPU is saved in /etc/vnpu.cfg")
        return not saved.problem
    with node_lock(root, START_WAIT * timeout):
        restore = Restore(root, timeout, saved, _say)
        stopped = _run_within(RUN_LIMIT * timeout, restore)
    problems = [*restore.problems, *([f"Stopped early: {stopped}"] if stopped else [])]
    for problem in problems:
        _say(problem)
    for line, error in restore.missing.items():
        _say(f"vNPU {line.id} ({line.template}) on chip {line.phy_id} was not restored: {error or stopped}")
    count = len(saved.lines)
    _say(f"{count - len(restore.missing)} of {count} saved vNPUs are in place")
    return not restore.missing and not problems


def main() -> int:
    parser = argparse.ArgumentParser(description="Create the vNPUs that /etc/vnpu.cfg lists and the chips lack.")
    parser.add_argument("--root", default="/", help="where the node's files are found (default: /)")
    parser.add_argument(
        "--timeout",
        type=float,
        default=CALL_SECONDS,
        help=f"seconds for one call to the driver; the whole run ends after {RUN_LIMIT} times this "
        f"(default: {CALL_SECONDS})",
    )
    options = parser.parse_args()
    if not 0 < options.timeout <= _MAX_TIMEOUT:
        parser.error(f"--timeout must be above 0 and at most {_MAX_TIMEOUT}")
    if not os.path.isdir(options.root):
        parser.error(f"--root {options.root} is not a folder")
    try:
        return 0 if _restore(os.path.realpath(options.root), options.timeout) else 1
    except AscendError as error:
        _say(str(error))
        return 1
