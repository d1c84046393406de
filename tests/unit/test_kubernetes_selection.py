"""Which pods go for a plan. The plans are the real module's, on a node of three 910B4."""

import hashlib
from dataclasses import replace

import pytest

from ansible_collections.npufleet.ascend.plugins.plugin_utils._kubernetes.deferral import defer_for_pods
from ansible_collections.npufleet.ascend.plugins.plugin_utils._kubernetes.objects import ClusterNode, Pod
from ansible_collections.npufleet.ascend.plugins.plugin_utils._kubernetes.resources import vanishing_resources
from ansible_collections.npufleet.ascend.plugins.plugin_utils._kubernetes.selection import Selection
from ansible_collections.npufleet.ascend.plugins.plugin_utils._kubernetes.settings import ClusterSettings, Evict
from support import modules
from support.cluster import HALF, HALVES, QUARTER, QUARTERS, WHOLE

# Chip 0 keeps the half 100 and loses the quarters 101 and 102. Chip 1 keeps its quarters, 116 to 119. Chip 2 is whole.
MERGE = [{"chips": 0, "split": 2}]
SPLIT = [{"chips": 2, "split": 2}]
RENAMED = "huawei.com/ascend-310"
EMPTY_DIR = [{"name": "scratch", "emptyDir": {}}]


@pytest.fixture
def node(make_node):
    node = make_node("910b4", chips=3)
    for phy_id, templates in enumerate([[HALVES[0], *QUARTERS[:2]], QUARTERS]):
        for template in templates:
            node.create_vnpu(phy_id, template)
    return node


def on(node, device, kind="container"):
    """Starts a workload, and gives the status of its container."""
    return {
        "containerID": f"containerd://{hashlib.sha256(str(node.start_workload(device, kind)).encode()).hexdigest()}"
    }


def container(asks=None, status=None, kind="container", under="limits", count="1"):
    return kind, {"resources": {under: {asks: count, "cpu": "500m"}} if asks else {}}, status


def pod(name, *containers, owner="ReplicaSet", phase="Running", volumes=(), **metadata):
    owners = [{"kind": "ConfigMap"}, *([{"kind": owner, "controller": True}] if owner else [])]
    spec, statuses = {"volumes": volumes}, {"phase": phase}
    for number, (kind, fields, status) in enumerate(containers):
        spec.setdefault(f"{kind}s", []).append({"name": f"c{number}", **fields})
        if status:
            statuses.setdefault(f"{kind}Statuses", []).insert(0, {"name": f"c{number}", **status})
    metadata.update(name=name, namespace="ml", uid=name, ownerReferences=owners)
    return Pod.from_json({"metadata": metadata, "spec": spec, "status": statuses})


def select(node, layout, pods, whole=WHOLE, override=(), **options):
    """The names of the pods that go, and the refusal."""
    planned = modules.apply(node, layout, check=True, override=list(override))
    assert planned.get("reason", "in_use") == "in_use", planned
    selection = Selection(ClusterSettings.from_options({"name": "npu1", **options}), pods, planned)
    offered = {whole: 1, HALF: 1, QUARTER: 6, "rdma/hca": 8}
    return {each.name for each in selection.pods()}, selection.refusal(ClusterNode("", None, True, offered, offered))


def test_exactly_the_pods_that_hold_or_may_own_a_device_that_goes(node):
    def earlier(status):
        return {"containerID": "containerd://" + "f" * 64, "lastState": {"terminated": status}}

    go = [
        pod("holds", container(QUARTER, on(node, 101))),
        pod("holds-unasked", container(None, on(node, 102))),
        pod("holds-in-init", container(None, on(node, 101), "initContainer"), container()),
        pod("holds-in-debugger", container(), container(None, on(node, 101), "ephemeralContainer")),
        pod("held-before-its-restart", container(None, earlier(on(node, 101, "claimed")))),
        pod("holds-only-the-node", container(QUARTER, on(node, 102, "mapped"))),
        pod("starting", container(QUARTER), phase="Pending"),
        pod("crashing", container(QUARTER, {"containerID": "cri-o://" + "a" * 64})),
        pod("asks-in-requests", container(QUARTER, under="requests")),
        pod("asks-in-init", container(QUARTER, kind="initContainer"), container()),
        pod("one-of-two-unseen", container(QUARTER, on(node, 116)), container(QUARTER)),
        pod("one-of-two-loses", container(QUARTER, on(node, 116)), container(QUARTER, on(node, 101))),
        pod("terminating", container(QUARTER), deletionTimestamp="2026-01-01T00:00:00Z", owner=None),
    ]
    stay = [
        pod("kept-on-the-changed-chip", container(HALF, on(node, 100))),
        pod("same-resource-elsewhere", container(QUARTER, on(node, 117)), container()),
        pod("elsewhere-before-its-restart", container(QUARTER, earlier(on(node, 118)))),
        pod("whole", container(WHOLE, on(node, 2))),
        pod("crashing-on-a-half", container(HALF)),
        pod("crashing-on-a-chip", container(WHOLE)),
        pod("asks-for-none", container(QUARTER, count="0")),
        pod("succeeded", container(QUARTER), phase="Succeeded"),
        pod("failed", container(QUARTER), phase="Failed"),
        pod("bare", container(), owner=None, volumes=EMPTY_DIR),
        pod("daemon", container(), owner="DaemonSet"),
    ]
    assert select(node, MERGE, go + stay) == ({each.name for each in go}, None)
    assert select(node, MERGE, go + stay, override=["in_use"]) == ({each.name for each in go}, None)
    assert select(node, [{"chips": 1, "split": 4}], go + stay) == (set(), None)


def test_a_holder_of_no_known_vnpu_goes_with_any_vnpu_of_its_chip(node):
    status = on(node, 100)
    planned = modules.apply(node, MERGE, check=True)
    planned["workloads"][0]["vnpu_id"] = None
    settings, pods = ClusterSettings("npu1"), [pod("untied", container(HALF, status))]
    assert Selection(settings, pods, planned).pods() == pods
    planned["workloads"][0]["phy_id"] = 1
    assert Selection(settings, pods, planned).pods() == []


@pytest.mark.parametrize(("whole", "option"), [(WHOLE, ""), (RENAMED, RENAMED), (RENAMED, ["a.b/c", RENAMED])])
def test_a_split_takes_all_that_share_the_chip_under_any_name(node, whole, option):
    go = [pod(f"shares-{number}", container(whole, on(node, 2))) for number in range(2)] + [
        pod("new", container(whole))
    ]
    stay = [pod("half", container(HALF)), pod("network", container("rdma/hca"))]
    assert select(node, SPLIT, go + stay, whole, whole_resource=option) == ({each.name for each in go}, None)


def test_a_split_under_an_unknown_name_is_refused_only_if_a_pod_may_own_the_chip_unseen(node):
    pods = [pod("seen", container(RENAMED, on(node, 2)))]
    assert select(node, SPLIT, pods, RENAMED) == ({"seen"}, None)
    refusal = select(node, SPLIT, [*pods, pod("new", container(RENAMED))], RENAMED)[1]
    assert all(word in str(refusal) for word in ("ml/new", RENAMED, "rollout_whole_resource"))


@pytest.mark.parametrize("evict", ["affected", "node"])
def test_what_a_drain_refuses_needs_its_option(node, evict):
    pods = [
        pod("bare", container(QUARTER), owner=None),
        pod("scratch", container(QUARTER), volumes=EMPTY_DIR),
        pod("done", container(QUARTER), owner=None, volumes=EMPTY_DIR, phase="Succeeded"),
    ]

    def refusal(*arguments):
        return select(node, MERGE, pods, evict=evict, drain_args=arguments)[1]

    both = refusal("--force=false")
    assert both.reason == "kubernetes" and "ml/done" not in str(both)
    assert "ml/bare; to accept that, add --force" in str(both) and "ml/scratch" in str(both)
    assert "ml/bare" not in str(refusal("--force")) and "--delete-emptydir-data" in str(refusal("--force"))
    assert refusal("--force", "--delete-emptydir-data") is None


def test_a_pod_that_no_drain_would_move_blocks_only_when_it_is_in_the_way(node):
    mirror = {"annotations": {"kubernetes.io/config.mirror": "x"}, "owner": "Node"}

    def fixed(*holding):
        left_out = pod("left-out", container(*holding))._replace(selected=False)
        return [
            pod("static", container(*holding), **mirror),
            pod("ds", container(*holding), owner="DaemonSet"),
            left_out,
        ]

    aside = [*fixed(QUARTER, on(node, 116)), pod("web", container()), pod("done", container(), phase="Failed")]
    assert select(node, MERGE, aside) == (set(), None)
    assert select(node, MERGE, aside, evict="node") == ({"web", "done"}, None)
    for each in fixed(QUARTER):
        assert f"{each} is in the way" in str(select(node, MERGE, [each])[1])
    for each in fixed(QUARTER, on(node, 101)):
        assert select(node, MERGE, [each], evict="node")[1].reason == "in_use"


@pytest.mark.parametrize("evict", ["affected", "node"])
@pytest.mark.parametrize("kind", ["host", "container", "untied"])
def test_nobody_is_evicted_while_a_holder_is_no_pod(node, kind, evict):
    pods = [pod("holds", container(QUARTER, on(node, 101))), pod("other", container(HALF))]
    on(node, 116, kind)
    assert select(node, MERGE, pods, evict=evict)[1] is None
    pid = node.start_workload(102, kind)
    refusal = select(node, MERGE, pods, evict=evict)[1]
    assert (refusal.reason, [holder["pid"] for holder in refusal.details["holders"]]) == ("in_use", [pid])


def test_a_holder_that_the_user_overrides_stops_no_eviction(node):
    on(node, 102, "mapped")
    pods = [pod("holds", container(QUARTER, on(node, 101)))]
    assert select(node, MERGE, pods, override=["in_use"]) == ({"holds"}, None)


def test_a_container_that_the_api_has_not_heard_of_may_be_a_starting_pod_but_a_process_may_not(node):
    pods = [pod("starting", container(QUARTER))]
    on(node, 101)
    assert select(node, MERGE, pods) == ({"starting"}, None)
    on(node, 102, "host")
    assert select(node, MERGE, pods)[1].reason == "in_use"


def test_a_pod_that_finished_after_the_reading_keeps_its_logs(node):
    assert select(node, MERGE, [pod("job", container(QUARTER, on(node, 101)), phase="Succeeded")]) == (set(), None)


def test_with_defer_only_the_pods_that_the_module_cannot_see_are_in_the_way(node):
    pods = [
        pod("holds", container(QUARTER, on(node, 101))),
        pod("quarter", container(QUARTER)),
        pod("new", container(WHOLE)),
    ]
    planned = modules.apply(node, MERGE + SPLIT, check=True, on_busy="defer")
    assert Selection(replace(ClusterSettings("npu1"), evict=Evict.NONE), pods, planned).pods() == pods[2:]


def test_vanishing_resources_are_those_of_which_no_device_is_left(node):
    def vanishing(layout, *whole):
        return vanishing_resources(modules.apply(node, layout, check=True), whole)

    assert vanishing(MERGE) == []
    assert vanishing([{"split": 4}]) == [WHOLE, HALF]
    assert vanishing(SPLIT, RENAMED) == [RENAMED]


def test_deferring_for_a_crashing_pod_leaves_no_card_half_split(make_node):
    node = make_node("300i-duo", chips=2)
    node.create_vnpu(0, "vir04")
    node.create_vnpu(1, "vir02")
    pods = [pod("crashing", container("huawei.com/Ascend310P-4c"))]

    def deferred(layout):
        planned = modules.apply(node, layout, check=True, on_busy="defer")
        spared = defer_for_pods(planned, Selection(ClusterSettings("npu1"), pods, planned))
        return [each["phy_id"] for each in spared["deferred"]], spared["impact"]

    assert deferred([{"split": 1}]) == ([0, 1], "none")
    assert deferred([{"split": 4}]) == ([0], "additive")
