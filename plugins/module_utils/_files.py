"""Reading a node's small files, and deciding whether root may run code from one."""

from __future__ import annotations

import os
import stat

from ._errors import AscendError, Reason


def read_text(path: str) -> str:
    """The file's text; empty if it is absent or unreadable, as kernel files are once their process has gone."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read().decode(errors="replace")
    except OSError:
        return ""


def read_pairs(path: str, separator: str = "=") -> dict[str, str]:
    pairs = (line.partition(separator) for line in read_text(path).splitlines())
    return {key.strip(): value.strip() for key, found, value in pairs if found}


def list_folder(path: str) -> list[str]:
    try:
        return os.listdir(path)
    except OSError:
        return []


def write_problem(path: str) -> str | None:
    """Why the file cannot be replaced, as far as that shows without trying."""
    for target in filter(os.path.exists, (os.path.dirname(path), path)):
        if not os.access(target, os.W_OK):
            return f"{target} is read-only, so {os.path.basename(path)} cannot follow the change. Make it writable"
    return None


def check_trusted(root: str, paths: list[str]) -> None:
    """Refuse unless each path, what it links to, and each folder up to `root` is ours alone to write."""
    inside = os.path.join(root, "")
    seen = set()
    for path in (form for given in paths for form in (given, os.path.realpath(given))):
        while path not in seen and os.path.exists(path):
            seen.add(path)
            status = os.stat(path)
            # Outside root, where only a link can lead, a sticky folder keeps others off what is in it.
            sticky = status.st_mode & stat.S_ISVTX and not os.path.join(path, "").startswith(inside)
            if status.st_uid not in (0, os.geteuid()):
                raise _untrusted(path, f"belongs to user {status.st_uid}", "chown root")
            if status.st_mode & (stat.S_IWGRP | stat.S_IWOTH) and not sticky:
                raise _untrusted(
                    path, f"can be written by others (mode {stat.S_IMODE(status.st_mode):o})", "chmod go-w"
                )
            if path != root:
                path = os.path.dirname(path)


def _untrusted(path: str, problem: str, remedy: str) -> AscendError:
    return AscendError(
        Reason.PERMISSION, f"{path} {problem}, so no library is loaded from it. Check its content, then `{remedy}` it"
    )
