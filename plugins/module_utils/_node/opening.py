"""Opening a node's driver, and telling a host without NPUs from one whose driver cannot be used."""

from __future__ import annotations

import contextlib
import os
from typing import Iterator

from .._dcmi.codes import DriverError
from .._dcmi.driver import Driver
from .._errors import AscendError, Reason
from .hardware import pci_chips


def has_hardware(root: str) -> bool:
    if not os.path.isdir(root):
        raise AscendError(Reason.NO_DRIVER, f"root is {root}, which is not a folder on this host")
    # SoC boards, and 950s attached by UB, have no PCI function.
    return os.path.exists(f"{root}/dev/davinci_manager") or bool(pci_chips(root))


@contextlib.contextmanager
def open_driver(root: str, timeout: float) -> Iterator[Driver | None]:
    """The node's driver, or None on a host without Ascend hardware."""
    manager = f"{root}/dev/davinci_manager"
    try:
        driver = Driver(root, timeout)
    except AscendError as error:
        refused = isinstance(error, DriverError) and error.code is not None
        if (refused or error.reason in (Reason.NO_DRIVER, Reason.CFFI_MISSING)) and not has_hardware(root):
            driver = None
        elif refused and not os.path.exists(manager):
            raise AscendError(Reason.NO_DRIVER, f"The driver's kernel modules are not loaded: {error}") from None
        elif refused and not os.access(manager, os.R_OK | os.W_OK):
            raise AscendError(Reason.PERMISSION, f"{manager} cannot be opened; use become: true. {error}") from None
        else:
            raise
    try:
        yield driver
    finally:
        if driver:
            driver.close()
