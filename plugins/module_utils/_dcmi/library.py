"""Finding libdcmi under a node's root, and checking it before any of its code runs."""

from __future__ import annotations

import os
import stat
from typing import NamedTuple

from .._errors import AscendError, Reason
from .._files import check_trusted, list_folder, read_pairs

# Where edge boards keep the library. The system's folders hold much else, which is not ours to check.
_EDGE_FOLDER = "home/data/miniD/driver/lib64"
_SYSTEM_FOLDERS = ("usr/lib64", "usr/local/lib")
# In link order. libdcmi has no rpath, so these are loaded first where the loader's cache lacks them.
_BASE = ("libc_sec", "libmmpa", "libascend_hal", "libdrvdsmi", "libdrvdsmi_host")
_TLS = ("libmbedcrypto", "libmbedx509", "libmbedtls", "libcmscbb")  # needed on a 950, and installed everywhere
_NETWORK = ("libdsmi_network",)


class Library(NamedTuple):
    path: str
    dependencies: list[str]
    left_out: AscendError | None  # why some dependencies may not be loaded by us


def driver_folder(root: str) -> str:
    installed = read_pairs(os.path.join(root, "etc/ascend_install.info")).get("Driver_Install_Path_Param")
    return os.path.normpath(os.path.join(root, (installed or "/usr/local/Ascend").lstrip("/"), "driver"))


def installed_version(root: str) -> str | None:
    return read_pairs(os.path.join(driver_folder(root), "version.info")).get("Version") or None


def _pick(files: list[str], names: tuple[str, ...]) -> list[str]:
    """The first file of each library, with any version after its `.so`."""
    first = {os.path.basename(path).partition(".so")[0]: path for path in reversed(files)}
    return [first[name] for name in names if name in first]


def _checked(root: str, path: str, lib64: str) -> Library:
    folder = os.path.dirname(path)
    folders = dict.fromkeys((os.path.join(lib64, "common"), os.path.join(lib64, "driver"), lib64, folder))
    files = [os.path.join(each, name) for each in folders for name in sorted(list_folder(each)) if ".so" in name]
    base, tls, network = (list(filter(os.path.exists, _pick(files, names))) for names in (_BASE, _TLS, _NETWORK))
    shared = os.path.relpath(folder, root) in _SYSTEM_FOLDERS
    beside = [] if shared else [os.path.join(folder, name) for name in list_folder(folder)]
    check_trusted(root, [path, *base, *network, *beside])
    try:
        check_trusted(root, tls)
    except AscendError as error:
        if any(os.stat(each).st_mode & (stat.S_IWGRP | stat.S_IWOTH) for each in tls):
            raise
        # The installer gives these to the driver's user. That matters only if the loader cannot do without us.
        return Library(path, base + network, error)
    return Library(path, base + tls + network, None)


def find_library(root: str) -> Library:
    lib64 = os.path.join(driver_folder(root), "lib64")
    others = (os.path.join(root, name) for name in ("usr/local/dcmi", *_SYSTEM_FOLDERS, _EDGE_FOLDER))
    folders = [os.path.join(lib64, "driver"), lib64, *others]
    for path in filter(os.path.exists, (os.path.join(folder, "libdcmi.so") for folder in folders)):
        return _checked(root, path, lib64)
    raise AscendError(Reason.NO_DRIVER, f"There is no libdcmi.so in {', '.join(folders)}. Install the Ascend driver")
