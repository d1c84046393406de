"""How one host is taken through Kubernetes. The defaults here are those of the role and the action."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ...module_utils._errors import AscendError, Reason, Word
from ...module_utils._planning.values import shown
from .drain_options import DrainOptions
from .kubectl import KubernetesError

_DOMAIN = r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?"
_LONGEST_WAIT = 7 * 24 * 3600


class Evict(Word):
    AFFECTED = "affected"
    NODE = "node"
    NONE = "none"  # follows from `on_busy: defer`; users cannot choose it


@dataclass(frozen=True)
class ClusterSettings:
    name: str
    kubectl: tuple[str, ...] = ("kubectl",)
    drain_args: tuple[str, ...] = ()
    evict: Evict = Evict.AFFECTED
    timeout: int = 600
    plugin_namespace: str = "kube-system"
    plugin_selector: str = "name=ascend-device-plugin-ds"
    whole_resource: tuple[str, ...] = ()  # empty for the vendor's names

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> ClusterSettings:
        """From what users typed, under the names of the fields. One that is absent or null has its default."""
        fields = {}
        for field, (variable, read) in _READERS.items():
            if options.get(field) is not None:
                try:
                    fields[field] = read(options[field])
                except ValueError as wanted:
                    message = f"{variable} must be {wanted}, not {shown(options[field])}"
                    raise AscendError(Reason.INVALID_OPTION, message) from None
        name = "" if options.get("name") is None else str(options["name"]).strip()
        if not re.fullmatch(_DOMAIN, name):
            raise KubernetesError(
                f"{shown(name)} cannot be the name of a Kubernetes node; set rollout_node_name for this host"
            )
        return cls(name, **fields)

    @property
    def drain(self) -> DrainOptions:
        return DrainOptions.parse(self.drain_args)

    @property
    def eviction_seconds(self) -> float:
        return min(self.drain.timeout, _LONGEST_WAIT) or self.timeout


def _words(value: Any) -> tuple[str, ...]:
    if isinstance(value, (list, tuple)) and all(isinstance(word, (str, int)) for word in value):
        return tuple(map(str, value))
    if not isinstance(value, str):
        raise ValueError("a line of text or a list of words")
    try:
        return tuple(shlex.split(value))
    except ValueError:
        raise ValueError("a line whose quotes are closed") from None


def _command(value: Any) -> tuple[str, ...]:
    if not any(_words(value)):
        raise ValueError("a command")
    return _words(value)


def _drain_args(value: Any) -> tuple[str, ...]:
    DrainOptions.parse(_words(value))
    return _words(value)


def _matching(pattern: str, wanted: str) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if not isinstance(value, (str, int)) or not re.fullmatch(pattern, str(value).strip()):
            raise ValueError(wanted)
        return str(value).strip()

    return read


def _evict(value: Any) -> Evict:
    return value if isinstance(value, Evict) else Evict(_matching("affected|node", "affected or node")(value))


def _seconds(value: Any) -> int:
    digits = re.fullmatch(r"([0-9]{1,9})(\.0)?", str(value).strip())
    if not digits or int(digits[1]) > _LONGEST_WAIT:
        raise ValueError(f"a whole number of seconds, up to {_LONGEST_WAIT}")
    return max(1, int(digits[1]))


def _resources(value: Any) -> tuple[str, ...]:
    read = _matching(rf"{_DOMAIN}/[A-Za-z0-9][-\w.]*", "a resource name such as huawei.com/ascend-310, or a list")
    return tuple(dict.fromkeys(read(name) for word in _words(value) for name in word.split(",") if name.strip()))


_READERS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "kubectl": ("rollout_kubectl", _command),
    "drain_args": ("rollout_drain_args", _drain_args),
    "evict": ("rollout_evict", _evict),
    "timeout": ("rollout_wait_seconds", _seconds),
    "plugin_namespace": ("rollout_plugin_namespace", _matching(_DOMAIN, "the name of a namespace")),
    "plugin_selector": ("rollout_plugin_selector", _matching(r".*\w.*", "the labels of the device plugin's pods")),
    "whole_resource": ("rollout_whole_resource", _resources),
}
