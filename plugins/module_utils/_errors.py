"""The one exception that modules turn into a failed task. Like all of module_utils, it is private."""

from __future__ import annotations

from enum import Enum
from typing import Any


class Word(str, Enum):
    """An enumeration whose values users read and type. Ansible takes only `.value` in a result."""

    def __str__(self) -> str:
        return str(self.value)


class Reason(Word):
    """Why a task or a host failed. docs/troubleshooting.md has the way out of each."""

    INVALID_LAYOUT = "invalid_layout"
    INVALID_OPTION = "invalid_option"
    INVALID_FILE = "invalid_file"
    DOES_NOT_FIT = "does_not_fit"
    CHIP_UNAVAILABLE = "chip_unavailable"
    UNSUPPORTED = "unsupported"
    PERMISSION = "permission"
    NO_DRIVER = "no_driver"
    CFFI_MISSING = "cffi_missing"
    SOLVER_MISSING = "solver_missing"
    BOOT_FILE = "boot_file"
    CDI_FILE = "cdi_file"
    OTHER_MANAGER = "other_manager"
    IMPACT = "impact"
    IN_USE = "in_use"
    STALE_PLAN = "stale_plan"
    TIMEOUT = "timeout"
    DRIVER_ERROR = "driver_error"
    KUBERNETES = "kubernetes"
    TASK = "task"
    UNFINISHED = "unfinished"
    UNREADABLE = "unreadable"
    REFUSED = "refused"
    ERROR = "error"


class AscendError(Exception):
    """A failure with the `reason` that users match on; `details` go into the task's result."""

    def __init__(self, reason: Reason, message: str, **details: Any) -> None:
        super().__init__(message)
        self.reason = reason
        self.details = details

    def as_result(self) -> dict[str, Any]:
        return {"failed": True, "reason": self.reason.value, "msg": str(self), **self.details}
