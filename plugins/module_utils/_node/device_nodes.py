"""Who may open a device node."""

from __future__ import annotations

import grp
import os
import pwd
import stat
from functools import lru_cache
from typing import Any, Callable, NamedTuple


class Access(NamedTuple):
    owner: str | None = None
    group: str | None = None
    mode: str | None = None


@lru_cache(maxsize=None)
def _name(look_up: Callable[[int], Any], number: int) -> str:
    try:
        return str(look_up(number)[0])
    except KeyError:
        return str(number)


def device_access(root: str, device: str) -> Access:
    try:
        status = os.stat(os.path.join(root, device.lstrip("/")))
    except OSError:
        return Access()
    owner, group = _name(pwd.getpwuid, status.st_uid), _name(grp.getgrgid, status.st_gid)
    return Access(owner, group, f"{stat.S_IMODE(status.st_mode):04o}")
