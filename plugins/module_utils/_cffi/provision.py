"""Unpacking a cffi wheel where backend.py looks for it. A folder under its final name is always whole."""

from __future__ import annotations

import contextlib
import fcntl
import importlib
import os
import shutil
import subprocess
import sys
import zipfile
import zlib
from typing import Any, Iterator

from .._errors import AscendError, Reason
from .._files import check_trusted
from .backend import PREPARED, import_backend, prepared_folder


def describe_python() -> dict[str, Any]:
    glibc = os.confstr("CS_GNU_LIBC_VERSION") or ""
    return {
        "version": f"{sys.version_info[0]}.{sys.version_info[1]}",
        "machine": os.uname().machine,
        "glibc": [int(part) for part in glibc.rpartition(" ")[2].split(".")[:2]],
    }


def find_backend(root: str) -> str | None:
    try:
        return import_backend(root).__file__
    except AscendError as error:
        if error.reason is not Reason.CFFI_MISSING:
            raise
        return None


@contextlib.contextmanager
def changing(root: str, name: str) -> Iterator[str]:
    """Gives the path, and names it if the change fails."""
    path = os.path.join(root, name)
    try:
        yield path
    except OSError as error:
        advice = ". This needs root: use become: true" if isinstance(error, PermissionError) else ""
        raise AscendError(Reason.PERMISSION, f"Cannot change {path}: {error.strerror}{advice}") from None


def check_destination(root: str, folder: str = PREPARED) -> None:
    """Refuse a place from which root must not run code."""
    path = os.path.join(root, folder)
    while not os.path.exists(path):
        path = os.path.dirname(path)
    check_trusted(root, [path])


def _unpack(wheel: str, folder: str) -> None:
    """All of it, since some wheels carry their own libffi; tried out, and safe from a power cut."""
    try:
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(folder)
        trial = [sys.executable, "-B", "-c", "import sys; sys.path[0] = sys.argv[1]; import _cffi_backend", folder]
        tried = subprocess.run(trial, capture_output=True, text=True, check=False)
        if tried.returncode:
            raise zipfile.BadZipFile(tried.stderr.strip().rpartition("\n")[2] or "loading it crashes Python")
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, FileNotFoundError) as error:
        raise AscendError(
            Reason.CFFI_MISSING, f"The wheel is damaged, or is not for this node: {error}. Fetch it again"
        ) from None
    for top, _folders, names in os.walk(folder):
        for name in names:
            with open(os.path.join(top, name), "rb") as file:
                os.fsync(file.fileno())


def install(root: str, wheel: str) -> None:
    folder = prepared_folder(root)
    draft = f"{folder}.partial"
    os.umask(0o022)
    with changing(root, PREPARED):
        os.makedirs(os.path.dirname(folder), exist_ok=True)
        lock = os.open(os.path.dirname(folder), os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            shutil.rmtree(draft, ignore_errors=True)
            _unpack(wheel, draft)
            shutil.rmtree(folder, ignore_errors=True)
            os.rename(draft, folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            os.close(lock)
    importlib.invalidate_caches()


def remove(root: str, check_mode: bool) -> bool:
    """Gives whether there was anything to remove."""
    folder = os.path.join(root, PREPARED)
    found = os.path.isdir(folder)
    if found and not check_mode:
        with changing(root, PREPARED):
            shutil.rmtree(folder)
        with contextlib.suppress(OSError):
            os.rmdir(os.path.dirname(folder))
    return found
