"""Finding libdcmi under a node's root, and checking it before any of its code runs."""

from __future__ import annotations

import os
from typing import NamedTuple

from .._errors import AscendError, Reason
from .._files import check_trusted, list_folder, read_pairs

# In link order. libdcmi has no rpath, so these are loaded first where the loader's cache lacks them.
_DEPENDENCIES = (
    "common/libc_sec.so",
    "common/libmmpa.so",
    "driver/libascend_hal.so",
    "driver/libdrvdsmi_host.so",
    "driver/libdsmi_network.so",
)


class Library(NamedTuple):
    path: str
    dependencies: list[str]


def driver_folder(root: str) -> str:
    installed = read_pairs(os.path.join(root, "etc/ascend_install.info")).get("Driver_Install_Path_Param")
    return os.path.normpath(os.path.join(root, (installed or "/usr/local/Ascend").lstrip("/"), "driver"))


def installed_version(root: str) -> str | None:
    return read_pairs(os.path.join(driver_folder(root), "version.info")).get("Version") or None


def find_library(root: str) -> Library:
    lib64 = os.path.join(driver_folder(root), "lib64")
    places = [os.path.join(lib64, "driver/libdcmi.so"), os.path.join(root, "usr/local/dcmi/libdcmi.so")]
    for path in filter(os.path.exists, places):
        dependencies = list(filter(os.path.exists, (os.path.join(lib64, name) for name in _DEPENDENCIES)))
        folder = os.path.dirname(path)
        check_trusted(root, [path, *dependencies, *(os.path.join(folder, name) for name in list_folder(folder))])
        return Library(path, dependencies)
    raise AscendError(Reason.NO_DRIVER, f"There is no libdcmi.so at {' or '.join(places)}. Install the Ascend driver")
