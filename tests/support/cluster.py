"""Simulated nodes as members of a cluster, with a stand-in for their kubelets and device plugins.

Like the vendor's plugin, the stand-in reads a node's vNPUs only when its pod starts, and takes a moment to offer them.
"""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

NODES = "/api/v1/nodes"
PODS = "/api/v1/namespaces/{}/pods"
DAEMON_SETS = "/apis/apps/v1/namespaces/kube-system/daemonsets"
BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
PLUGIN_LABELS = {"name": "ascend-device-plugin-ds"}
CONTAINERS = [{"name": "main", "image": "none"}]
READY = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}
# A 910B4 in the vendor's documents.
WHOLE, HALF, QUARTER = (f"huawei.com/Ascend910{suffix}" for suffix in ("", "-10c.3cpu.16g", "-5c.1cpu.8g"))
RESOURCES = {"vir10_3c_16g": HALF, "vir05_1c_8g": QUARTER}
PLUGIN_START_SECONDS = 1.5


class Cluster:
    def __init__(self, api, fleet):
        self.api, self.fleet = api, fleet
        self.members = {}
        self.evicted = []
        self.restarted = []
        self.broken_plugins = set()
        self._workloads, self._starting = {}, {}
        self._stop, self._pool = threading.Event(), ThreadPoolExecutor(1)
        fleet.env.update(KUBECONFIG=str(api.kubeconfig), KUBECACHEDIR=str(api.kubeconfig.with_name("cache")))

    def __enter__(self):
        template = {"metadata": {"labels": PLUGIN_LABELS}, "spec": {"containers": CONTAINERS}}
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

    def add(self, name, *templates, cordoned=False, host=None, **variables):
        """A node of one 910B4 with these vNPUs. `host` is its name in inventory, if that is another."""
        node = self.members[name] = self.fleet.add(host or name, "910b4", 1, **variables)
        for template in templates:
            node.create_vnpu(0, template)
        self.api("POST", NODES, {"metadata": {"name": name}, "spec": {"unschedulable": cordoned}})
        self._add_plugin_pod(name)
        self._offer(name)
        return node

    def run_pod(self, name, device, protected=False):
        """A pod that holds a device of the node until it is evicted."""
        self._workloads[name] = self.members[name].start_workload(device)
        self._add_pod("default", name, {"app": name}, "ReplicaSet", "app")
        self.api("PATCH", f"{PODS.format('default')}/{name}/status", READY)
        if protected:
            spec = {"minAvailable": 1, "selector": {"matchLabels": {"app": name}}}
            self.api("POST", BUDGETS, {"metadata": {"name": name}, "spec": spec})
            self.allow_disruptions(name, 0)

    def allow_disruptions(self, name, count):
        status = {"observedGeneration": 1, "disruptionsAllowed": count, "expectedPods": 1 + count}
        status.update(currentHealthy=1 + count, desiredHealthy=1)
        self.api("PATCH", f"{BUDGETS}/{name}/status", {"status": status})

    def nodes(self):
        return {node["metadata"]["name"]: node for node in self.api("GET", NODES)["items"]}

    def cordoned(self):
        return {name for name, node in self.nodes().items() if node["spec"].get("unschedulable")}

    def marks(self):
        notes = {name: node["metadata"].get("annotations", {}) for name, node in self.nodes().items()}
        return {name: each["npufleet.ascend/rollout"] for name, each in notes.items() if each}

    def offered(self, name):
        allocatable = self.nodes()[name]["status"].get("allocatable", {})
        return {resource: int(count) for resource, count in allocatable.items() if int(count)}

    def _add_pod(self, namespace, name, labels, kind, owner):
        owners = [{"apiVersion": "apps/v1", "kind": kind, "name": owner, "uid": owner, "controller": True}]
        metadata = {"name": name, "labels": labels, "ownerReferences": owners}
        spec = {"nodeName": name, "containers": CONTAINERS}
        self.api("POST", PODS.format(namespace), {"metadata": metadata, "spec": spec})

    def _add_plugin_pod(self, name):
        self._add_pod("kube-system", name, PLUGIN_LABELS, "DaemonSet", "plugin")

    def _offer(self, name):
        """A kubelet keeps the names of resources that are gone, with a count of 0."""
        counts = Counter(RESOURCES[vnpu["template"]] for vnpu in self.members[name].vnpus()) or Counter([WHOLE])
        offered = {resource: str(counts[resource]) for resource in (WHOLE, HALF, QUARTER)}
        self.api("PATCH", f"{PODS.format('kube-system')}/{name}/status", READY)
        self.api("PATCH", f"{NODES}/{name}/status", {"status": {"capacity": offered, "allocatable": offered}})

    def _serve(self):
        while not self._stop.wait(0.3):
            for pod in (each["metadata"] for each in self.api("GET", "/api/v1/pods")["items"]):
                if "deletionTimestamp" in pod:
                    self._end_pod(pod["namespace"], pod["name"])
            for name, due in list(self._starting.items()):
                if time.monotonic() > due and name not in self.broken_plugins:
                    del self._starting[name]
                    self._offer(name)

    def _end_pod(self, namespace, name):
        if namespace == "default":
            self.members[name].stop_workload(self._workloads.pop(name))
            self.evicted.append(name)
        self.api("DELETE", f"{PODS.format(namespace)}/{name}", {"gracePeriodSeconds": 0})
        if namespace == "kube-system":
            self.restarted.append((name, "cordoned" if name in self.cordoned() else "schedulable"))
            self._add_plugin_pod(name)
            self._starting[name] = time.monotonic() + PLUGIN_START_SECONDS
