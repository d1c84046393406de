"""The options of `kubectl drain`, read as kubectl reads them, so that they also hold when only some pods go."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...module_utils._errors import AscendError, Reason

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_SPAN = r"([0-9]+(?:\.[0-9]+)?)(ms|s|m|h)"


def _switch(text: str) -> bool:
    if text not in ("1", "t", "T", "true", "True", "TRUE", "0", "f", "F", "false", "False", "FALSE"):
        raise ValueError("true or false")
    return text[0] in "1tT"


def _always_on(text: str) -> bool:
    if not _switch(text):
        raise ValueError("true, since the device plugin is a DaemonSet")
    return True


def _number(text: str) -> int:
    if not re.fullmatch(r"-?(0|[1-9][0-9]{0,8})", text):
        raise ValueError("a whole number")
    return int(text)


def _duration(text: str) -> float:
    if not re.fullmatch(f"0|({_SPAN})+", text):
        raise ValueError("a time such as 90s or 10m")
    return sum(float(count) * _UNITS[unit] for count, unit in re.findall(_SPAN, text))


_READERS: dict[str, Callable[[str], Any]] = {
    "--chunk-size": _number,
    "--delete-emptydir-data": _switch,
    "--disable-eviction": _switch,
    "--force": _switch,
    "--grace-period": _number,
    "--ignore-daemonsets": _always_on,
    "--pod-selector": str,
    "--skip-wait-for-delete-timeout": _number,
    "--timeout": _duration,
}


class DrainOptions(NamedTuple):
    chunk_size: int = 500
    delete_emptydir_data: bool = False
    disable_eviction: bool = False
    force: bool = False
    grace_period: int = -1  # the pod's own
    ignore_daemonsets: bool = True
    pod_selector: str = ""
    skip_wait_for_delete_timeout: int = 0
    timeout: float = 0

    @classmethod
    def parse(cls, arguments: Sequence[str]) -> DrainOptions:
        found, rest = {}, iter(arguments)
        for argument in rest:
            option, equals, value = argument.partition("=")
            read = _READERS.get(option)
            if not read:
                raise AscendError(
                    Reason.INVALID_OPTION,
                    f"rollout_drain_args cannot have {option!r}. It takes {', '.join(_READERS)}, each as an item of "
                    "its own. Options for every command, such as --context, belong in rollout_kubectl",
                )
            try:
                text = value if equals else "true" if read in (_switch, _always_on) else next(rest)
                found[option[2:].replace("-", "_")] = read(text)
            except StopIteration:
                raise AscendError(Reason.INVALID_OPTION, f"{option} in rollout_drain_args needs a value") from None
            except ValueError as wanted:
                message = f"{option} in rollout_drain_args must be {wanted}, not {text!r}"
                raise AscendError(Reason.INVALID_OPTION, message) from None
        return cls(**found)
