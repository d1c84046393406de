"""Simulated nodes as members of a cluster, with a stand-in for their kubelets and device plugins.

Like the vendor's plugin, the stand-in reads a node's vNPUs only when its pod starts, and takes a moment to offer them.
"""

import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

NODES = "/api/v1/nodes"
PODS = "/api/v1/namespaces/{}/pods"
DAEMON_SETS = "/apis/apps/v1/namespaces/kube-system/daemonsets"
BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
PLUGIN_LABELS = {"name": "ascend-device-plugin-ds"}
CONTAINER = {"name": "main", "image": "none"}
READY = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
# A 910B4 in the vendor's documents.
WHOLE, HALF, QUARTER = (f"huawei.com/Ascend910{suffix}" for suffix in ("", "-10c.3cpu.16g", "-5c.1cpu.8g"))
RESOURCES = {"vir10_3c_16g": HALF, "vir05_1c_8g": QUARTER}
HALVES, QUARTERS = ["vir10_3c_16g"] * 2, ["vir05_1c_8g"] * 4
PLUGIN_START_SECONDS = 0.7


@dataclass
class Plugin:
    whole: str = WHOLE
    share: int = 1  # devices for each whole chip
    sick: tuple = ()  # chips
    broken: bool = False  # its new pod never gets ready


class Cluster:
    def __init__(self, api, fleet):
        self.api, self.fleet = api, fleet
        self.members, self.plugins = {}, {}
        self.evicted = []  # names of pods
        self.grace_periods = {}
        self.restarted = []
        self.stuck = set()  # pods that do not stop
        self.stateful = set()  # pods that a namesake replaces at once
        self._workloads, self._starting = {}, {}
        self._stop, self._pool = threading.Event(), ThreadPoolExecutor(1)
        cache = api.kubeconfig.with_name("cache")
        self.kubectl = [api.kubectl, f"--kubeconfig={api.kubeconfig}", f"--cache-dir={cache}"]
        fleet.env.update(KUBECONFIG=str(api.kubeconfig), KUBECACHEDIR=str(cache))

    def __enter__(self):
        template = {"metadata": {"labels": PLUGIN_LABELS}, "spec": {"containers": [CONTAINER]}}
        spec = {"selector": {"matchLabels": PLUGIN_LABELS}, "template": template}
        self.api("POST", DAEMON_SETS, {"metadata": {"name": "plugin"}, "spec": spec})
        self._loop = self._pool.submit(self._serve)
        return self

    def __exit__(self, *_error):
        self._stop.set()
        self._pool.shutdown()
        for path in (NODES, DAEMON_SETS, BUDGETS, PODS.format("default"), PODS.format("kube-system")):
            self.api("DELETE", path, {"gracePeriodSeconds": 0})
        self._loop.result()

    def add(self, name, *templates, chips=None, plugin=None, cordoned=False, host=None, **variables):
        """A node of one 910B4 with these vNPUs, or of several with a list for each in `chips`.

        `host` is its name in inventory, if that is another.
        """
        chips = chips or [templates]
        node = self.members[name] = self.fleet.add(host or name, "910b4", len(chips), **variables)
        for phy_id, on_chip in enumerate(chips):
            for template in on_chip:
                node.create_vnpu(phy_id, template)
        self.plugins[name] = plugin or Plugin()
        self.api("POST", NODES, {"metadata": {"name": name}, "spec": {"unschedulable": cordoned}})
        self._add_plugin_pod(name)
        self._offer(name)
        return node

    def run_pod(self, node, device=None, name=None, asks=None, protected=False, owner="ReplicaSet", **spec):
        """A pod that holds a device until it is evicted. One that only `asks` for a resource is crashing."""
        name, container, state = name or node, dict(CONTAINER), {"running": {}}
        identifier = name.encode().hex().ljust(64, "0")
        if device is not None:
            templates = {vnpu["id"]: vnpu["template"] for vnpu in self.members[node].vnpus()}
            asks = RESOURCES[templates[device]] if device in templates else self.plugins[node].whole
            pid = self._workloads[name] = self.members[node].start_workload(device)
            identifier = re.search("[0-9a-f]{64}", (self.members[node].root / f"proc/{pid}/cgroup").read_text())[0]
        elif asks:
            state = {"waiting": {"reason": "CrashLoopBackOff"}}
        if asks:
            container["resources"] = {"limits": {asks: "1"}}
        self._add_pod("default", name, {"app": name}, owner, {"nodeName": node, "containers": [container], **spec})
        status = {**CONTAINER, "imageID": "", "containerID": f"containerd://{identifier}", "state": state}
        self.api(
            "PATCH", f"{PODS.format('default')}/{name}/status", {"status": {**READY, "containerStatuses": [status]}}
        )
        if protected:
            budget = {"minAvailable": 1, "selector": {"matchLabels": {"app": name}}}
            self.api("POST", BUDGETS, {"metadata": {"name": name}, "spec": budget})
            self.allow_disruptions(name, 0)

    def allow_disruptions(self, name, count):
        status = {"observedGeneration": 1, "disruptionsAllowed": count, "expectedPods": 1 + count}
        status.update(currentHealthy=1 + count, desiredHealthy=1)
        self.api("PATCH", f"{BUDGETS}/{name}/status", {"status": status})

    def nodes(self):
        return {node["metadata"]["name"]: node for node in self.api("GET", NODES)["items"]}

    def pods(self):
        """Those that nobody has asked to stop."""
        pods = (pod["metadata"] for pod in self.api("GET", PODS.format("default"))["items"])
        return {pod["name"] for pod in pods if "deletionTimestamp" not in pod}

    def cordoned(self):
        return {name for name, node in self.nodes().items() if node["spec"].get("unschedulable")}

    def marks(self):
        notes = {name: node["metadata"].get("annotations", {}) for name, node in self.nodes().items()}
        return {name: each["npufleet.ascend/rollout"] for name, each in notes.items() if each}

    def offered(self, name):
        allocatable = self.nodes()[name]["status"].get("allocatable", {})
        return {resource: int(count.replace("k", "000")) for resource, count in allocatable.items() if count != "0"}

    def _add_pod(self, namespace, name, labels, owner, spec):
        owners = [{"apiVersion": "apps/v1", "kind": owner, "name": "plugin", "uid": "owner", "controller": True}]
        metadata = {"name": name, "labels": labels, "ownerReferences": owners if owner else []}
        self.api("POST", PODS.format(namespace), {"metadata": metadata, "spec": spec})

    def _add_plugin_pod(self, name):
        self._add_pod("kube-system", name, PLUGIN_LABELS, "DaemonSet", {"nodeName": name, "containers": [CONTAINER]})

    def _offer(self, name):
        """A kubelet keeps a resource that is gone in the capacity for minutes, with none of it allocatable."""
        node, plugin = self.members[name], self.plugins[name]
        listed, healthy = Counter(), Counter()
        for phy_id in (chip["phy_id"] for chip in node.chips()):
            devices = [RESOURCES[vnpu["template"]] for vnpu in node.vnpus() if (vnpu["id"] - 100) // 16 == phy_id]
            listed.update(devices or [plugin.whole] * plugin.share)
            healthy.update([] if phy_id in plugin.sick else devices or [plugin.whole] * plugin.share)
        capacity = {resource: str(count) for resource, count in listed.items()}
        allocatable = {resource: str(healthy[resource]) for resource in (plugin.whole, HALF, QUARTER)}
        self.api("PATCH", f"{PODS.format('kube-system')}/{name}/status", {"status": READY})
        self.api("PATCH", f"{NODES}/{name}/status", {"status": {"capacity": capacity, "allocatable": allocatable}})

    def _serve(self):
        while not self._stop.wait(0.2):
            for pod in self.api("GET", "/api/v1/pods")["items"]:
                metadata = pod["metadata"]
                if metadata.get("deletionGracePeriodSeconds") and metadata["name"] not in self.stuck:
                    end = self._end_pod if metadata["namespace"] == "default" else self._restart_plugin
                    end(metadata, pod["spec"]["nodeName"])
            for name, due in list(self._starting.items()):
                if time.monotonic() > due and not self.plugins[name].broken:
                    del self._starting[name]
                    self._offer(name)

    def _end_pod(self, metadata, node):
        name = metadata["name"]
        if name in self._workloads:
            self.members[node].stop_workload(self._workloads.pop(name))
        self.evicted.append(name)
        self.grace_periods[name] = metadata["deletionGracePeriodSeconds"]
        self.api("DELETE", f"{PODS.format('default')}/{name}", {"gracePeriodSeconds": 0})
        if name in self.stateful:
            self.run_pod(node, name=name)

    def _restart_plugin(self, _metadata, node):
        self.api("DELETE", f"{PODS.format('kube-system')}/{node}", {"gracePeriodSeconds": 0})
        self.restarted.append((node, "cordoned" if node in self.cordoned() else "schedulable"))
        self._add_plugin_pod(node)
        self._starting[node] = time.monotonic() + PLUGIN_START_SECONDS
