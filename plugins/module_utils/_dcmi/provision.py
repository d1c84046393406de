"""Unpacking a cffi wheel where backend.py looks for it. A folder under its final name is always whole."""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import subprocess
import sys
import zipfile
from typing import Any

from .._errors import AscendError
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
        if error.reason != "cffi_missing":
            raise
        return None


def install(root: str, wheel: str) -> None:
    folder = prepared_folder(root)
    draft = f"{folder}.partial"
    os.umask(0o022)
    check_trusted(root, [next(filter(os.path.exists, (os.path.normpath(folder + "/.." * up) for up in range(1, 5))))])
    os.makedirs(os.path.dirname(folder), exist_ok=True)
    lock = os.open(os.path.dirname(folder), os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(draft, ignore_errors=True)
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(draft)  # all of it: some wheels carry their own libffi
        trial = [sys.executable, "-B", "-c", "import sys; sys.path.insert(0, sys.argv[1]); import _cffi_backend", draft]
        tried = subprocess.run(trial, capture_output=True, text=True, check=False)
        if tried.returncode:
            raise zipfile.BadZipFile(tried.stderr.strip().rpartition("\n")[2])
        shutil.rmtree(folder, ignore_errors=True)
        os.rename(draft, folder)
    except zipfile.BadZipFile as error:
        raise AscendError("cffi_missing", f"The wheel is damaged, or is not for this node: {error}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        os.close(lock)


def remove(root: str, check_mode: bool) -> bool:
    """Gives whether there was anything to remove."""
    folder = os.path.join(root, PREPARED)
    found = os.path.isdir(folder)
    if found and not check_mode:
        shutil.rmtree(folder)
        with contextlib.suppress(OSError):
            os.rmdir(os.path.dirname(folder))
    return found
