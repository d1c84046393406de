"""When the wait for the device plugin ends."""

import pytest

from ansible_collections.npufleet.ascend.plugins.plugin_utils._kubernetes.objects import ClusterNode, quantity
from ansible_collections.npufleet.ascend.plugins.plugin_utils._kubernetes.offer import Offer
from support import modules
from support.cluster import HALF, HALVES, QUARTER, QUARTERS, WHOLE

RENAMED = "huawei.com/ascend-310"


@pytest.fixture
def change(make_node):
    """Gives the results of a change and of its rerun. Chips that the layout does not name are left alone."""

    def apply(chips, layout):
        node = make_node("910b4", chips=len(chips))
        for phy_id, templates in enumerate(chips):
            for template in templates:
                node.create_vnpu(phy_id, template)
        return modules.apply(node, layout), modules.apply(node, layout)

    return apply


def cluster_node(allocatable, capacity=None):
    status = {"allocatable": allocatable, "capacity": {**allocatable, **(capacity or {})}}
    status = {
        kind: {"memory": "1Ti", **{name: str(count) for name, count in each.items()}} for kind, each in status.items()
    }
    return ClusterNode.from_json({"metadata": {"uid": ""}, "status": status})


def problem(applied, allocatable, capacity=None, before=None, whole=()):
    return Offer(applied, whole).problem(cluster_node(allocatable, capacity), cluster_node(before or {}))


def test_counts_are_kubernetes_quantities():
    counts = {"0": 0, "8": 8, "1k": 1000, "1500": 1500, "1.5k": 1500, "1Ki": 1024, "1e3": 1000, "2E2": 200, "2000m": 2}
    assert {text: quantity(text) for text in counts} == counts
    assert (quantity("1M"), quantity("1E")) == (10**6, 10**18)


@pytest.mark.parametrize("other", [{"chips": 1, "ignore": True}, {"chips": 1, "split": 4}])
def test_a_sick_chip_that_did_not_change_need_not_be_allocatable(change, other):
    for applied in change([HALVES, QUARTERS], [{"chips": 0, "split": 4}, other]):
        assert problem(applied, {QUARTER: 8}) is None
        assert problem(applied, {QUARTER: 4}, {QUARTER: 8}) is None
        assert problem(applied, {QUARTER: 8, HALF: 0}, {HALF: 2}) is None
        assert f"offers 2 {HALF}, 4 {QUARTER}, but has 8 {QUARTER}" in problem(applied, {QUARTER: 4, HALF: 2})
        assert problem(applied, {QUARTER: 8, HALF: 2})
        assert problem(applied, {QUARTER: 9})
        assert problem(applied, {QUARTER: 8, WHOLE: 1})
        assert problem(applied, {}, {QUARTER: 8})


def test_new_vnpus_must_be_allocatable_and_managed_ones_listed(change):
    applied, rerun = change([QUARTERS[:2], HALVES], [{"chips": 0, "split": 4}, {"chips": 1, "split": 2}])
    assert problem(applied, {QUARTER: 3, HALF: 2}, {QUARTER: 4})
    assert problem(rerun, {QUARTER: 2, HALF: 2})


@pytest.mark.parametrize(("share", "count"), [(1, 2), (4, 8), (100, 200), (500, "1k")])
def test_a_plugin_may_share_whole_chips(change, share, count):
    for applied in change([HALVES, []], [{"split": 1}]):
        assert problem(applied, {WHOLE: count}) is None
        assert problem(applied, {WHOLE: share}, {WHOLE: count}) is None
        assert problem(applied, {WHOLE: share, HALF: 2})
        assert problem(applied, {}, {WHOLE: count})
        assert "but has 2 whole chips" in problem(applied, {WHOLE: 2 * share + 1})


@pytest.mark.parametrize("share", [1, 4])
def test_the_count_from_before_a_split_is_not_taken_for_sharing(change, share):
    applied = change([[], []], [{"chips": 0, "split": 4}])[0]
    old, new = {WHOLE: 2 * share}, {WHOLE: share, QUARTER: 4}
    assert problem(applied, {**old, QUARTER: 4}, before=old)
    assert problem(applied, new, before=old) is None
    assert problem(applied, new, before=new) is None


def test_a_renamed_resource_needs_the_variable(change):
    for applied in change([HALVES, []], [{"split": 1}]):
        assert "rollout_whole_resource" in problem(applied, {RENAMED: 2})
        assert problem(applied, {RENAMED: 2}, whole=[RENAMED]) is None
        assert problem(applied, {RENAMED: 1, "a.b/c": 1}, whole=[RENAMED, "a.b/c"]) is None
        assert "rollout_whole_resource" in problem(applied, {WHOLE: 2}, whole=[RENAMED])
