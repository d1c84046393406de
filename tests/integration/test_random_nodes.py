"""What holds on random nodes: deferring busy chips, and the controller's agreement with the module.

For a long run, set RANDOM_NODES.
"""

import json
import os
import random
import re
from collections import Counter

import pytest

from ansible_collections.npufleet.ascend.plugins.module_utils._planning.layout import parse_layout
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.model import Node
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.planner import plan_layout
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.policy import Policy
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.review import plan_and_review
from support.modules import apply, facts
from support.planning import MACHINES, devices, layout_for
from support.promises import Before, boot_bytes

NODES = int(os.environ.get("RANDOM_NODES", "10"))
KINDS = ["container", "mapped", "claimed", "host"]


def random_layout(chance, model, chips, whole_cards=True):
    numbers = [chance.choice([0, chance.randrange(1, 1000), chance.randrange(1, 1000)]) for _ in chips]
    layout = layout_for(model, [chip["phy_id"] for chip in chips], numbers)
    whole = {
        chip["card_id"]
        for chip, rule in zip(chips, layout, strict=True)
        if rule.get("split") == 1 or rule.get("vnpus") == []
    }
    return [
        {"chips": chip["phy_id"], "split": 1} if whole_cards and chip["card_id"] in whole else rule
        for chip, rule in zip(chips, layout, strict=True)
    ]


def chip_state(node, phy_id):
    lines = re.findall(rb"(?m)^%d:.*" % phy_id, boot_bytes(node) or b"")
    return [vnpu for vnpu in node.vnpus() if vnpu["phy_id"] == phy_id], lines


def chips_that_must_wait(node, plan):
    """Those whose plan meets a workload, and the twins that would leave their card half split."""
    held, cards = Before(node).held, {chip["phy_id"]: chip["card_id"] for chip in node.chips()}
    changing = {chip["phy_id"]: chip for chip in plan if chip["created"] or chip["destroyed"]}
    busy = {phy_id for phy_id, chip in changing.items() if held & {phy_id, *(vnpu["id"] for vnpu in chip["destroyed"])}}
    return busy, {
        phy_id
        for phy_id, chip in changing.items()
        for twin in busy - {phy_id}
        if cards[twin] == cards[phy_id] and bool(chip["kept"] + chip["created"]) != bool(chip_state(node, twin)[0])
    }


@pytest.mark.parametrize("seed", range(NODES))
def test_defer_changes_every_chip_that_can_change_and_converges_as_workloads_end(make_node, seed):
    chance, machine = random.Random(seed), ["300i-duo", "910b4"][seed % 2]
    node = make_node(machine, chips=4)
    assert not apply(node, random_layout(chance, MACHINES[machine], node.chips()))["failed"]
    layout = random_layout(chance, MACHINES[machine], node.chips())
    for device in chance.sample(devices(node), 3):
        node.start_workload(device, chance.choice(KINDS))
    while True:
        plan, before = apply(node, layout, check=True)["chips"], Before(node)
        busy, twins = chips_that_must_wait(node, plan)
        waiting = {phy_id: chip_state(node, phy_id) for phy_id in busy | twins}
        result = apply(node, layout, on_busy="defer")
        before.check(result)
        assert not result["failed"], result
        assert {each["phy_id"]: bool(each["holders"]) for each in result["deferred"]} == {
            phy_id: phy_id in busy for phy_id in waiting
        }
        assert {phy_id: chip_state(node, phy_id) for phy_id in waiting} == waiting
        for chip in (chip for chip in plan if chip["phy_id"] not in waiting):
            vnpus, lines = chip_state(node, chip["phy_id"])
            wanted = Counter(vnpu["template"] for vnpu in chip["kept"] + chip["created"])
            assert (Counter(vnpu["template"] for vnpu in vnpus), len(lines)) == (wanted, len(vnpus))
        if not waiting:
            break
        node.stop_workload(chance.choice(node.workloads())["pid"])
    assert not apply(node, layout)["changed"]


def test_defer_leaves_the_boot_lines_of_a_busy_chip_even_where_they_are_wrong(make_node):
    node = make_node("310p")
    apply(node, [{"vnpus": {"vir02": 2}}])
    node.boot_file.write_text(node.boot_file.read_text().replace("-f vir02 -v 101", "-f vir04 -v 101"))
    node.start_workload(100)
    before = chip_state(node, 0)
    result = apply(node, [{"split": 2}], on_busy="defer")
    assert (result["changed"], [each["phy_id"] for each in result["deferred"]]) == (True, [0])
    assert chip_state(node, 0) == before and not apply(node, [{"split": 2}], on_busy="defer")["changed"]


TROUBLES = [
    lambda node: node.configure(caller="user"),
    lambda node: node.configure(caller="vm"),
    lambda node: node.configure(vdevice_mode=1),
    lambda node: node.configure(driver_version="22.0.4"),
    lambda node: node.configure(init_code=-8005),
    lambda node: node.remove_driver(),
    lambda node: node.unplug(),
    lambda node: node.unplug(node.chips()[-1]["phy_id"]),
    lambda node: node.set_chip(node.chips()[-1]["phy_id"], state="dead"),
    lambda node: node.set_fault("dcmi_get_device_info", "error", chip=node.chips()[-1]["phy_id"]),
    lambda node: node.boot_file.write_text("not a boot file\n"),
    lambda node: node.boot_file.write_text(""),
    lambda node: node.start_process(["device-plugin", "-presetVirtualDevice=false"], "privileged"),
    lambda node: node.start_process(["device-plugin"], "privileged"),
    lambda node: node.start_workload(devices(node)[0]),
    lambda node: node.start_workload(devices(node)[-1], "mapped"),
]
OPTIONS = {
    "persist": [False],
    "max_impact": ["none", "additive"],
    "override": [["in_use"], ["other_manager"]],
    "on_busy": ["defer"],
    "cdi": [True, False],
    "expect_chips": [2, 3],
}


@pytest.mark.parametrize("seed", range(NODES * 3))
def test_the_controller_a_check_run_and_a_real_run_agree(make_node, seed):
    chance = random.Random(seed)
    machine = chance.choice(list(MACHINES))
    node = make_node(machine, chips=2)
    chips = node.chips()
    apply(node, random_layout(chance, MACHINES[machine], chips))
    for trouble in TROUBLES[seed % 24 : seed % 24 + 1]:
        trouble(node)
    model = MACHINES[machine if chance.random() < 0.9 else chance.choice(list(MACHINES))]
    ignoring = [{"chips": chips[-1]["phy_id"], "ignore": True}] * (chance.random() < 0.25)
    layout = ignoring + random_layout(chance, model, chips, chance.random() < 0.8)
    options = {name: chance.choice(choices) for name, choices in OPTIONS.items() if chance.random() < 0.25}

    stored = Node.from_facts(json.loads(json.dumps(facts(node))))
    review = plan_and_review(stored, lambda each: plan_layout(each, parse_layout(layout)), Policy.from_options(options))
    expected = {**review.as_result(), "reason": review.refusal and review.refusal.reason.value}
    expected["changed"] = review.changes and not review.refusal
    keys = ("reason", "chips", "impact", "drift", "deferred", "changed")
    for check in (True, False):
        result = apply(node, layout, check=check, **options)
        assert {key: result.get(key) for key in keys} == {key: expected[key] for key in keys}, result.get("msg")
