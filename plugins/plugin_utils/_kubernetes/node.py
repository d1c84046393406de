"""A Kubernetes node during a rollout, through kubectl on the controller.

An annotation on the node says that a rollout is under way, and whether we cordoned it. It is the only state that a
rollout keeps, and it is what lets a rerun finish an interrupted node.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import subprocess
import time
from collections import Counter
from typing import Any, Mapping, Sequence

from ...module_utils._errors import AscendError, Reason

ANNOTATION = "npufleet.ascend/rollout"
CORDONED, STARTED = "cordoned", "started"
_VNPU_RESOURCE = re.compile(r"huawei\.com/Ascend(310P|910)-[0-9]+c.*")
_WHOLE_RESOURCES = ("huawei.com/Ascend310P", "huawei.com/Ascend910")
_REQUEST_SECONDS = 120


def _error(message: str) -> AscendError:
    return AscendError(Reason.KUBERNETES, message)


def words(command: Any) -> list[str]:
    """A command or its arguments, given as a list or as one line. No shell ever sees them."""
    try:
        return shlex.split(command) if isinstance(command, str) else [str(word) for word in command]
    except (TypeError, ValueError) as error:
        raise _error(f"{command!r} is not a command line: {error}") from None


def checked_name(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?", name):
        raise _error(f"{name!r} cannot be the name of a Kubernetes node; set rollout_node_name for this host")
    return name


def plugin_pods(namespace: str, selector: str) -> list[str]:
    """The arguments of kubectl that name the device plugin's pods."""
    if not selector.strip():
        raise _error("The labels of the device plugin's pods cannot be empty; check rollout_plugin_selector")
    return ["pods", f"--namespace={namespace}", f"--selector={selector}"]


def mark(node: Mapping[str, Any]) -> str | None:
    return node["metadata"].get("annotations", {}).get(ANNOTATION)


class Kubectl:
    def __init__(self, command: Any) -> None:
        self._command = [os.path.expanduser(word) for word in words(command)]
        if not self._command:
            raise _error("rollout_kubectl is empty")

    def run(self, *arguments: str, seconds: float = 0) -> str:
        try:
            done = subprocess.run(
                [*self._command, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                check=False,
                timeout=seconds + _REQUEST_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise _error(f"kubectl {arguments[0]} could not run; check rollout_kubectl: {error}") from None
        if done.returncode:
            lines = list(dict.fromkeys(done.stderr.splitlines()))
            raise _error(f"kubectl {arguments[0]} failed: {' '.join(lines)[:700]}")
        return done.stdout

    def get(self, *arguments: str) -> Any:
        return json.loads(self.run("get", *arguments, "--output=json"))


class KubernetesNode:
    def __init__(self, kubectl: Kubectl, name: str, seconds: int) -> None:
        self._kubectl, self._name, self._seconds = kubectl, checked_name(name), seconds

    def _patch(self, annotation: str | None, **spec: Any) -> None:
        """The mark and the cordon change in one request, so that no interruption can part them."""
        patch = {"metadata": {"annotations": {ANNOTATION: annotation}}, "spec": spec}
        self._kubectl.run("patch", "node", self._name, "--type=merge", f"--patch={json.dumps(patch)}")

    def claim(self, drain: bool, drain_arguments: Sequence[str]) -> None:
        node = self._kubectl.get("node", self._name)
        if drain and not node.get("spec", {}).get("unschedulable"):
            self._patch(CORDONED, unschedulable=True)
        elif not mark(node):
            self._patch(STARTED)
        if drain:
            options = ["--ignore-daemonsets", f"--timeout={self._seconds}s", *drain_arguments]
            self._kubectl.run("drain", self._name, *options, seconds=self._seconds)

    def refresh(self, namespace: str, selector: str, applied: Mapping[str, Any]) -> None:
        """Restart the device plugin, and wait until the node offers what vnpu_layout has left on it."""
        pods = [*plugin_pods(namespace, selector), f"--field-selector=spec.nodeName={self._name}"]
        self._kubectl.run("delete", *pods, f"--timeout={self._seconds}s", seconds=self._seconds)
        deadline = time.monotonic() + self._seconds
        while True:
            problem = _mismatch(self._kubectl.get("node", self._name).get("status", {}).get("allocatable", {}), applied)
            if not problem:
                if any(map(_is_up, self._kubectl.get(*pods)["items"])):
                    return
                problem = f"it has no ready pod with the labels {selector} in {namespace}"
            if time.monotonic() > deadline:
                raise _error(f"{self._seconds} s after the restart of the device plugin on {self._name}, {problem}")
            time.sleep(1)

    def release(self) -> None:
        """Uncordon only what we cordoned, in this run or an earlier one."""
        ours = mark(self._kubectl.get("node", self._name)) == CORDONED
        self._patch(None, **({"unschedulable": None} if ours else {}))


def _mismatch(allocatable: Mapping[str, str], applied: Mapping[str, Any]) -> str | None:
    wanted = Counter(vnpu["kubernetes_resource"] for vnpu in applied["vnpus"] if vnpu["kubernetes_resource"])
    offered = {name: int(count) for name, count in allocatable.items() if _VNPU_RESOURCE.fullmatch(name) and int(count)}
    if offered != wanted:
        return f"it offers {offered or 'no vNPU'}, not {dict(wanted) or 'none'}"
    # The plugin withholds a sick chip, so only those that were just made whole have to appear.
    whole = [chip for chip in applied["chips"] if not chip["kept"] and not chip["created"]]
    freed = sum(bool(chip["destroyed"]) for chip in whole)
    count = sum(int(allocatable.get(name, 0)) for name in _WHOLE_RESOURCES)
    return None if freed <= count <= len(whole) else f"it offers {count} whole chips, not {len(whole)}"


def _is_up(pod: Mapping[str, Any]) -> bool:
    conditions = {each["type"]: each["status"] for each in pod.get("status", {}).get("conditions", ())}
    return conditions.get("Ready") == "True" and "deletionTimestamp" not in pod["metadata"]
