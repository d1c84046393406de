"""libdcmi's return codes, and the ways in which a call can fail."""

from __future__ import annotations

from .._errors import AscendError, Reason

INVALID_PARAMETER = -8001
NOT_PERMITTED = -8002
CHIP_BUSY = -8013
NOT_SUPPORTED = -8255

# The vendor's names, spelling included, without the prefix DCMI_ERR_CODE_.
NAMES = {
    -8001: "INVALID_PARAMETER",
    -8002: "OPER_NOT_PERMITTED",
    -8003: "MEM_OPERATE_FAIL",
    -8004: "SECURE_FUN_FAIL",
    -8005: "INNER_ERR",
    -8006: "TIME_OUT",
    -8007: "INVALID_DEVICE_ID",
    -8008: "DEVICE_NOT_EXIST",
    -8009: "IOCTL_FAIL",
    -8010: "SEND_MSG_FAIL",
    -8011: "RECV_MSG_FAIL",
    -8012: "NOT_REDAY",
    -8013: "NOT_SUPPORT_IN_CONTAINER",
    -8014: "FILE_OPERATE_FAIL",
    -8015: "RESET_FAIL",
    -8016: "ABORT_OPERATE",
    -8017: "IS_UPGRADING",
    -8020: "RESOURCE_OCCUPIED",
    -8022: "PARTITION_NOT_RIGHT",
    -8023: "CONFIG_INFO_NOT_EXIST",
    -8255: "NOT_SUPPORT",
}
_REASONS = {NOT_PERMITTED: Reason.PERMISSION, NOT_SUPPORTED: Reason.UNSUPPORTED}
_HINTS = {
    NOT_PERMITTED: "this needs root (become: true) on bare metal. The driver also takes a host for a VM if "
    "dmidecode prints a word such as OpenStack",
    -8012: "the chip may still be booting",
    CHIP_BUSY: "despite its name, this is also how the driver says that a chip is busy",
    -8020: "another process or container holds the device or the driver's lock",
}


class DriverError(AscendError):
    """A call that gave no usable answer. `code` is None unless it returned one."""

    def __init__(self, message: str, code: int | None = None, reason: Reason = Reason.DRIVER_ERROR) -> None:
        super().__init__(reason, message)
        self.code = code

    @classmethod
    def returned(cls, function: str, code: int) -> DriverError:
        name = f"DCMI_ERR_CODE_{NAMES[code]}" if code in NAMES else "an unnamed code"
        hint = f": {_HINTS[code]}" if code in _HINTS else ""
        return cls(f"{function} returned {code} ({name}){hint}", code, _REASONS.get(code, Reason.DRIVER_ERROR))

    @property
    def unsupported(self) -> bool:
        return self.reason is Reason.UNSUPPORTED

    @property
    def timed_out(self) -> bool:
        return self.reason is Reason.TIMEOUT


class DriverCrash(DriverError):
    pass
