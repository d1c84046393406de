"""Saved plans and their undo, through vnpu_layout's `plan`.

For a long run, set STATEFUL_EXAMPLES; each example has up to 15 steps.
"""

import contextlib
import os
import shutil
import tempfile

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from npusim import Node, SimulatorError
from support.modules import apply, content, four_ways, refused, run
from support.planning import MACHINES, MODELS, PICK, devices, layout_for, pick
from support.promises import Before, boot_bytes, identities


def make_plan(node, layout):
    """A host's chips as plan.json has them, or None if the layout is refused."""
    result = apply(node, layout, check=True)
    if result.get("reason") not in (None, "in_use"):
        return None
    return [
        {
            "phy_id": chip["phy_id"],
            "model": chip["model"],
            "before": chip["kept"] + chip["destroyed"],
            "after": chip["kept"] + chip["created"],
        }
        for chip in result["chips"]
        if chip["created"] or chip["destroyed"]
    ]


def reverse(plan):
    return [{**chip, "before": chip["after"], "after": chip["before"]} for chip in plan]


def follow(node, plan, **options):
    return run("vnpu_layout", node, plan=plan, **options)


def state(node):
    lines = [line for line in (boot_bytes(node) or b"").splitlines() if b"create-vnpu" in line]
    return identities(node.vnpus()), lines


def test_a_plan_is_followed_and_undone_and_says_whether_the_layout_agrees(make_node):
    node, layout = make_node("910b4", chips=3), [{"chips": "0-1", "split": 4}]
    for template, vnpu_id in (("vir05_1c_8g", 103), ("vir10_3c_16g", 101)):
        node.create_vnpu(0, template, id=vnpu_id)
    before, plan = state(node), make_plan(node, layout)
    assert four_ways("vnpu_layout", node, plan=plan, layout=layout)["differs_from_layout"] is False
    assert four_ways("vnpu_layout", node, plan=reverse(plan), layout=layout)["differs_from_layout"] is True
    assert state(node) == before


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda node: node.create_vnpu(0, "vir01"), "has vNPU 102 (vir01), which the plan does not list"),
        (lambda node: (node.destroy_vnpu(101), node.create_vnpu(0, "vir02", vgroup=3)), "has vNPU 101 (vir02)"),
        (lambda node: (node.destroy_vnpu(100), node.destroy_vnpu(101)), "is whole now"),
        (lambda node: node.set_chip(0, chip_name="310P1"), "was a 310P3"),
    ],
)
def test_a_plan_is_stale_once_it_would_take_more_than_it_lists(make_node, change, message):
    node = make_node("310p", chips=1)
    apply(node, [{"vnpus": {"vir02": 2}}])
    plan = make_plan(node, [{"vnpus": ["vir02"]}])
    change(node)
    assert message in refused("stale_plan", "vnpu_layout", node, plan=plan)["msg"]


@pytest.mark.parametrize(
    "version, old, template", [("25.5.1", False, "vir10_3c_32g"), ("26.0.rc1", True, "vir10_3c_16g")]
)
def test_a_plan_for_a_910b4_1_holds_and_is_undone_where_the_driver_takes_the_other_name(
    make_node, version, old, template
):
    node = make_node("910b4-1", chips=1, driver_version=version, old_template_names=old)
    plan = make_plan(node, [{"split": 2}])
    assert plan[0]["after"][0]["template"] != template
    assert [follow(node, plan)["changed"] for _ in range(2)] == [True, False]
    assert content(node) == {100: template, 101: template}
    four_ways("vnpu_layout", node, plan=reverse(plan))
    assert state(node) == ([], [])


def test_an_undo_brings_back_a_duo_that_was_half_split(make_node):
    node = make_node("300i-duo", chips=2)
    node.create_vnpu(0, "vir04")
    before, plan = state(node), make_plan(node, [{"split": 2}])
    assert follow(node, plan)["warnings"] == []
    assert "half split" in follow(node, reverse(plan))["warnings"][0]
    assert state(node) == before


def test_a_plan_counts_a_missing_chip_as_present_only_if_the_layout_ignores_it(make_node):
    node, layout = make_node("310p"), [{"chips": 1, "ignore": True}, {"split": 2}]
    node.unplug(1)
    plan = make_plan(node, layout)
    assert follow(node, plan, expect_chips=2)["reason"] == "chip_unavailable"
    assert follow(node, plan, expect_chips=2, layout=layout)["changed"]


def test_a_chip_that_is_lost_after_the_plan_fails_it_unless_the_layout_ignores_that_chip(make_node):
    node, layout = make_node("910b4", chips=2), [{"chips": 0, "split": 4}, {"split": 2}]
    apply(node, [{"split": 2}])
    plan = make_plan(node, layout)
    node.unplug(1)
    assert "chip 1" in refused("chip_unavailable", "vnpu_layout", node, plan=plan, layout=layout)["msg"]
    result = follow(node, plan, layout=[{"chips": 1, "ignore": True}, *layout])
    assert (result["changed"], result["lost_chips"], result["differs_from_layout"]) == (True, 0, False)
    assert follow(node, plan)["lost_chips"] == 1


def test_a_plan_for_a_chip_that_has_left_the_bus_fails(make_node):
    node = make_node("310p")
    plan = make_plan(node, [{"split": 2}])
    node.unplug(1)
    assert "no chip 1" in refused("chip_unavailable", "vnpu_layout", node, plan=plan)["msg"]


VNPU = {"id": 100, "template": "vir04", "vgroup": 0}
CHIP = {"phy_id": 0, "model": "310P3", "before": [], "after": [VNPU]}


@pytest.mark.parametrize(
    "plan, message",
    [
        ([CHIP, CHIP], "a chip is listed twice"),
        ([{"phy_id": 0}], "lacks the key model"),
        ([{**CHIP, "before": None}], "before must be a list"),
        ([{**CHIP, "after": [VNPU, VNPU]}], "after lists an id twice"),
        ([{**CHIP, "after": [{**VNPU, "id": None}]}], "id must be a whole number"),
        ([{**CHIP, "after": [{**VNPU, "template": ["vir04"]}]}], "a template is not a name"),
    ],
)
def test_a_damaged_plan_is_refused_before_the_node_is_read(make_node, plan, message):
    node = make_node("310p", chips=1)
    result = follow(node, plan)
    assert (result["reason"], node.calls()) == ("invalid_file", []) and message in result["msg"]


class Reviewer(RuleBasedStateMachine):
    """Plans are made, and then run or undone at any later time, whatever has happened in between."""

    @initialize(machine=st.sampled_from(list(MACHINES)), first=st.tuples(PICK, PICK), second=st.tuples(PICK, PICK))
    def start(self, machine, first, second):
        self.node = Node.create(tempfile.mkdtemp(), machine, chips=2)
        self.model, self.plans = MACHINES[machine], []
        self.chips = [chip["phy_id"] for chip in self.node.chips()]
        apply(self.node, layout_for(self.model, self.chips, first))
        self.plan(second)

    def teardown(self):
        if hasattr(self, "node"):
            shutil.rmtree(self.node.root)

    def names(self, vnpus):
        """Only on a 310P does a plan choose the vGroups."""
        return {each[: 3 if "310P" in self.model else 2] for each in identities(vnpus)}

    def live(self, chip):
        return self.names(vnpu for vnpu in self.node.vnpus() if vnpu["phy_id"] == chip["phy_id"])

    def follow(self, plan):
        """Runs a plan, and checks that it took only what it lists."""
        before = Before(self.node)
        result = follow(self.node, plan)
        if result.get("killed"):
            self.node.clear_faults()
            apply(self.node, [])  # waits for the lock, and so for the killed run's last call
        before.check(result)
        old, new = before.vnpus, self.node.vnpus()
        may_go = set().union(*(self.names(chip["before"]) - self.names(chip["after"]) for chip in plan))
        assert self.names(vnpu for vnpu in old if vnpu not in new) <= may_go, result
        may_come = set().union(*(self.names(chip["after"]) for chip in plan))
        assert self.names(vnpu for vnpu in new if vnpu not in old) <= may_come, result
        split = {vnpu["phy_id"] for vnpu in new} - {vnpu["phy_id"] for vnpu in old}
        assert split <= {chip["phy_id"] for chip in plan if not self.names(chip["before"]) & self.names(chip["after"])}
        if result.get("failed") is False:
            assert all(self.live(chip) == self.names(chip["after"]) for chip in plan), result
        return result

    @rule(numbers=st.tuples(PICK, PICK))
    def plan(self, numbers):
        plan = make_plan(self.node, layout_for(self.model, self.chips, numbers))
        self.plans += [plan, reverse(plan)] if plan else []

    @precondition(lambda self: self.plans)
    @rule(number=PICK)
    def run_any_plan_or_undo(self, number):
        plan = pick(self.plans, number)
        stale = any(
            self.live(chip) - self.names(chip["before"] + chip["after"])
            or (not self.live(chip) and self.names(chip["before"]) & self.names(chip["after"]))
            for chip in plan
        )
        result = self.follow(plan)
        expected = ["stale_plan"] if stale else [None, "in_use"] if self.node.workloads() else [None]
        assert result.get("reason") in expected, result

    @precondition(lambda self: not self.node.workloads())
    @rule(numbers=st.tuples(PICK, PICK), kills=st.tuples(st.integers(0, 5), st.integers(0, 5)), reboot=st.booleans())
    def there_and_back(self, numbers, kills, reboot):
        before, plan = state(self.node), make_plan(self.node, layout_for(self.model, self.chips, numbers))
        for way, nth in zip((plan, reverse(plan)), kills, strict=False) if plan else ():
            if nth:
                function = "dcmi_create_vdevice" if nth % 2 else "dcmi_set_destroy_vdevice"
                self.node.set_fault(function, "kill_parent", nth=(nth + 1) // 2)
                self.follow(way)
                self.node.clear_faults()
                if reboot:
                    self.node.reboot()
            result = self.follow(way)
            assert not result["failed"], result
        fields = 3 if "310P" in self.model else 2
        assert [each[:fields] for each in state(self.node)[0]] == [each[:fields] for each in before[0]]
        assert sorted(set(state(self.node)[1])) == sorted(set(before[1]))

    @rule(chip=PICK, template=PICK, vgroup=st.none() | st.integers(0, 3))
    def create_by_hand(self, chip, template, vgroup):
        name, chip = pick(sorted(MODELS[self.model]["templates"]), template), pick(self.chips, chip)
        if chip not in Before(self.node).held:
            with contextlib.suppress(SimulatorError):
                self.node.create_vnpu(chip, name, vgroup=vgroup if "310P" in self.model else None)

    @precondition(lambda self: self.node.vnpus())
    @rule(number=PICK)
    def destroy_by_hand(self, number):
        vnpu_id = pick(self.node.vnpus(), number)["id"]
        if vnpu_id not in Before(self.node).held:
            self.node.destroy_vnpu(vnpu_id)

    @rule(number=PICK, kind=st.sampled_from(["container", "mapped", "host"]))
    def start_or_stop_a_workload(self, number, kind):
        if self.node.workloads():
            self.node.stop_workload(self.node.workloads()[0]["pid"])
        else:
            self.node.start_workload(pick(devices(self.node), number), kind)


TestReviewer = Reviewer.TestCase
TestReviewer.settings = settings(max_examples=int(os.environ.get("STATEFUL_EXAMPLES", "10")), stateful_step_count=15)
