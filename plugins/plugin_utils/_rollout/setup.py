"""How a rollout is to take one host, as the host's own step has resolved it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, TypedDict

from ...module_utils._errors import AscendError, Reason
from ...module_utils._planning.policy import OnBusy, Policy
from ...module_utils._planning.values import shown
from .._fleet.files import user_path
from .._fleet.records import Record
from .._fleet.variables import Variables, structured
from .._kubernetes.settings import ClusterSettings, Evict

HOOKS = ("before", "verify", "after")
DRAIN = "kubernetes"
CLUSTER_VARIABLES = {
    "name": "rollout_node_name",
    "timeout": "rollout_wait_seconds",
    **{name: f"rollout_{name}" for name in ("kubectl", "drain_args", "evict", "whole_resource")},
    **{name: f"rollout_{name}" for name in ("plugin_namespace", "plugin_selector")},
}


class SavedSetup(TypedDict):
    hooks: dict[str, str]
    cluster_options: dict[str, Any] | None
    defers: bool


@dataclass(frozen=True)
class Setup:
    hooks: dict[str, str] = field(default_factory=dict)  # the path of each that is set
    cluster_options: dict[str, Any] | None = None  # None outside Kubernetes
    defers: bool = False

    @classmethod
    def read(cls, variables: Variables, policy: Policy) -> Setup:
        drain = variables.get("rollout_drain")
        if drain not in ("none", "kubernetes"):
            raise AscendError(Reason.INVALID_OPTION, f"rollout_drain must be none or kubernetes, not {shown(drain)}")
        paths = {hook: variables.get(f"rollout_{hook}_tasks") for hook in HOOKS}
        options = None
        if drain == "kubernetes":
            options = {key: structured(variables.get(name), name) for key, name in CLUSTER_VARIABLES.items()}
        hooks = {hook: str(user_path(str(path))) for hook, path in paths.items() if path}
        return cls(hooks, options, policy.on_busy is OnBusy.DEFER)

    @classmethod
    def of(cls, record: Record) -> Setup:
        return cls(**record.result["rollout"]) if "rollout" in record.result else cls()

    def save(self) -> SavedSetup:
        return {"hooks": self.hooks, "cluster_options": self.cluster_options, "defers": self.defers}

    @property
    def cluster(self) -> ClusterSettings | None:
        if self.cluster_options is None:
            return None
        settings = ClusterSettings.from_options(self.cluster_options)
        return replace(settings, evict=Evict.NONE) if self.defers else settings

    @property
    def steps(self) -> set[str]:
        """What there is to do besides the change itself."""
        return {*self.hooks, *([] if self.cluster_options is None else [DRAIN])}

    def wants_change(self, record: Record) -> bool:
        """A plan that is refused for its holders is valid, and a drain or the before-tasks may free the node."""
        may_free = self.cluster_options is not None or "before" in self.hooks
        return record.reason is Reason.IN_USE and may_free if record.reason else bool(record.result.get("differs"))
