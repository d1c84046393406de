"""Reading a node's small files, and deciding whether root may run code from one."""

from __future__ import annotations

import contextlib
import fcntl
import os
import stat
import sys

from ._errors import AscendError, Reason

_GET_FLAGS, _APPEND_OR_IMMUTABLE = 0x80086601, 0x30  # FS_IOC_GETFLAGS, and chattr's a and i


def require_root(root: str) -> None:
    if not os.path.isdir(root):
        raise AscendError(Reason.NO_DRIVER, f"The root {root} is not a folder on this host")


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


def rename_problem(path: str) -> str | None:
    """What keeps even root from renaming a file, or another onto it."""
    mounts = set()
    for target in (os.path.dirname(path), *([] if os.path.islink(path) else [path])):
        with contextlib.suppress(OSError):  # absent, or on a file system without attributes
            opened = os.open(target, os.O_RDONLY | os.O_NONBLOCK)
            try:
                mounts.add(read_pairs(f"/proc/self/fdinfo/{opened}", ":").get("mnt_id"))
                if int.from_bytes(fcntl.ioctl(opened, _GET_FLAGS, bytes(8))[:4], sys.byteorder) & _APPEND_OR_IMMUTABLE:
                    return f"{target} is append-only or immutable, so {path} cannot be replaced. Run `chattr -ai` on it"
            finally:
                os.close(opened)
    return f"{path} is a mount point, so it cannot be replaced. Mount its folder instead" if len(mounts) > 1 else None


def write_problem(path: str, copies: int = 2) -> str | None:
    """Why the file cannot be replaced, as far as that shows without trying. That takes room for `copies` of it."""
    folder, name = os.path.split(path)
    while not os.path.exists(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    for target in filter(os.path.exists, (folder, path)):
        if not os.access(target, os.W_OK):
            return f"{target} is read-only, so {name} cannot follow the change. Make it writable"
    try:
        disk, size = os.statvfs(folder), os.path.getsize(path) if os.path.exists(path) else 0
    except OSError as error:
        return f"{folder} cannot be examined: {error.strerror}"
    blocks, inodes = (disk.f_bavail, disk.f_favail) if os.geteuid() else (disk.f_bfree, disk.f_ffree)
    # A file system that counts no blocks, or no inodes, has no such limit.
    if disk.f_blocks and blocks < copies * (size // disk.f_frsize + 1):
        return f"The file system of {folder} is full, so {name} cannot follow the change. Free some space"
    if disk.f_files and inodes < copies:
        return f"The file system of {folder} is out of inodes, so {name} cannot follow the change. Remove some files"
    return rename_problem(path)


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
