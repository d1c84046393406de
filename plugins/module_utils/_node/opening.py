"""Opening a node's driver, and telling a host without NPUs from one whose driver cannot be used."""

from __future__ import annotations

import contextlib
import os
from typing import Iterator

from .._dcmi.codes import DriverError
from .._dcmi.driver import Driver
from .._errors import AscendError, Reason
from .._files import require_root
from .._planning.families import traits
from .hardware import pci_chips

_MANAGER = "dev/davinci_manager"
_SLOW_START_SECONDS = 4  # a healthy start takes well under one; each silent controller adds two


def has_hardware(root: str) -> bool:
    require_root(root)
    # SoC boards, and 950s attached by UB, have no PCI function.
    return os.path.exists(os.path.join(root, _MANAGER)) or bool(pci_chips(root))


@contextlib.contextmanager
def open_driver(root: str, timeout: float, warnings: list[str] | None = None) -> Iterator[Driver | None]:
    """The node's driver, or None on a host without Ascend hardware."""
    manager = os.path.join(root, _MANAGER)
    try:
        driver = Driver(root, timeout, "v2" if any(traits(chip[1]).v2 for chip in pci_chips(root)) else "v1")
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
    if driver and warnings is not None and driver.start_seconds > _SLOW_START_SECONDS:
        warnings.append(
            f"The driver's library took {driver.start_seconds:.0f} s to start. Unless the node has just booted, "
            "a card's controller (MCU) is probably not answering: see /var/log/nputools_LOG_ERR.log"
        )
    try:
        yield driver
    finally:
        if driver:
            driver.close()
