"""The one exception that modules turn into a failed task. Like all of module_utils, it is private."""

from __future__ import annotations

from typing import Any


class AscendError(Exception):
    """A failure with the `reason` that users match on; `details` go into the task's result."""

    def __init__(self, reason: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.reason = reason
        self.details = details

    def as_result(self) -> dict[str, Any]:
        return {"failed": True, "reason": self.reason, "msg": str(self), **self.details}
