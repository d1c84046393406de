"""Cards that have left the PCI bus."""

import json

import pytest

from ansible_collections.npufleet.ascend.plugins.module_utils._planning.absent import absent_chips
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.layout import parse_layout
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.model import Node
from support.modules import apply, facts, four_ways, refused, run

HALVES = [{"split": 2}]


def refuse(node, layout, **options):
    return refused("chip_unavailable", "vnpu_layout", node, layout=layout, **options)["msg"]


def passes(node, layout, **options):
    result = apply(node, layout, **options)
    return (result["failed"], result["changed"], result["warnings"]) == (False, False, [])


@pytest.fixture(params=[("910b4", [1]), ("310p", [0, 1]), ("300i-duo", [2, 3])], ids=["one", "all", "a duo"])
def split_then_lost(make_node, request):
    machine, gone = request.param
    node = make_node(machine, chips=gone[-1] + 1)
    assert apply(node, HALVES)["changed"]
    node.unplug(*gone)
    return node, gone


def test_boot_lines_show_a_lost_card_until_it_is_ignored(split_then_lost):
    node, gone = split_then_lost
    found = facts(node)
    assert (found["lost_chips"]["count"], found["lost_chips"]["phy_ids"]) == (len(gone), gone)
    for layout in (HALVES, [], [{"family": "950", "ignore": True}, {"family": "310", "split": 1}]):
        assert f"chip={gone[0]} state=retired" in refuse(node, layout)
    assert run("vnpu_selftest", node, chip=gone[0])["reason"] == "chip_unavailable"
    saved, ignoring = node.boot_file.read_bytes(), [{"chips": gone, "ignore": True}, *HALVES]
    assert passes(node, ignoring) and passes(node, ignoring, expect_chips=gone[-1] + 1)
    assert node.boot_file.read_bytes() == saved
    on_controller = Node.from_facts(json.loads(json.dumps(found)))
    assert [absent_chips(on_controller, parse_layout(each)).lost for each in ([], ignoring)] == [len(gone), 0]


def test_a_retired_chip_loses_its_boot_lines_and_no_other_does(split_then_lost):
    node, gone = split_then_lost
    others = [line for line in node.boot_file.read_text().splitlines() if line[0] not in map(str, gone)]
    for phy_id in gone:
        four_ways("vnpu", node, chip=phy_id, state="retired")
    assert node.boot_file.read_text().splitlines() == others
    assert facts(node)["lost_chips"]["count"] == 0 and passes(node, HALVES)


def test_only_a_chip_that_is_gone_is_retired(make_node):
    node = make_node("310p")
    assert "still lists chip 1" in refused("invalid_layout", "vnpu", node, chip=1, state="retired")["msg"]
    assert "takes only chip" in run("vnpu", node, chip=5, id=180, state="retired")["msg"]


@pytest.mark.parametrize("gone", [[1], [0, 1]])
def test_a_whole_chip_that_is_gone_is_missed_by_a_layout_that_names_it_and_by_expect_chips(make_node, gone):
    node = make_node("910b4", chips=2)
    address = facts(node)["chips"][1]["pci_address"]
    node.unplug(*gone)
    assert passes(node, [{"split": 1}])
    assert "Rule 1: this node has no chip 1" in refuse(node, [{"family": "910B", "chips": 1, "split": 1}])
    assert f"no chip {address}" in refuse(node, [{"pci": address, "split": 1}])
    assert passes(node, [{"chips": gone, "ignore": True}, {"chips": "0-1", "split": 1}], expect_chips=2)
    for layout in ([], [{"chips": 0, "ignore": True}, {"split": 1}], [{"ignore": True}]):
        assert "should have 2 chips" in refuse(node, layout, expect_chips=2)


def test_a_dead_chip_that_no_rule_matches_gets_a_warning(make_node):
    node = make_node("910b4", chips=2)
    node.set_chip(1, state="dead")
    assert "has lost a chip" in apply(node, [{"chips": 0, "split": 1}])["warnings"][0]


def test_an_empty_layout_passes_on_an_unreadable_node_unless_more_was_asked(make_node):
    node = make_node("310p")
    node.remove_driver()
    assert "cannot be read" in apply(node, [])["warnings"][0]
    for option in ({"cdi": True}, {"expect_chips": 2}):
        assert apply(node, [], **option)["reason"] == "no_driver"
    assert apply(make_node("310p"), [], expect_chips=-1)["reason"] == "invalid_option"


def test_a_rule_for_a_card_that_never_was_does_not_excuse_a_lost_one(make_node):
    node = make_node("910b4", chips=4)
    address = apply(node, HALVES) and facts(node)["chips"][2]["pci_address"]
    node.unplug(2)
    for ghost in ({"pci": "0000:99:00.0"}, {"chips": 7}):
        assert "{chips: 2, ignore: true}" in refuse(node, [{**ghost, "ignore": True}, *HALVES])
    result = apply(node, [{"pci": address, "ignore": True}, *HALVES], expect_chips=4)
    assert not result["failed"] and f"lost chip 2. Rule 1 ignores {address}" in result["warnings"][0]


def test_nor_does_it_make_up_expect_chips_unseen(make_node):
    layout = [{"chips": 7, "ignore": True}, {"split": 1}]
    gap, no_trace = make_node("910b4", chips=2), make_node("910b4", chips=2)
    gap.unplug(0)
    no_trace.unplug(1)
    assert "ignores chip 7, but not chip 0" in refuse(gap, layout, expect_chips=2)
    assert "Chip 7, which the layout ignores, is taken" in apply(no_trace, layout, expect_chips=2)["warnings"][0]
