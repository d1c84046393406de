"""vnpu_layout on healthy nodes."""

from collections import Counter

import pytest

from npusim import machine_names
from support.modules import apply, content, facts, four_ways, refused
from support.planning import MODELS

SPLITTABLE = [name for name in machine_names() if name not in ("310", "950", "a3-old", "no-npu")]


def converge(node, *rules, **options):
    return four_ways("vnpu_layout", node, layout=list(rules), **options)


def refuse(reason, node, *rules, **options):
    return refused(reason, "vnpu_layout", node, layout=list(rules), **options)["msg"]


@pytest.mark.parametrize("machine", SPLITTABLE)
def test_every_machine_goes_from_whole_to_halves_to_quarters_and_back(make_node, machine):
    node = make_node(machine)
    for split in (2, 4, 1):
        result = converge(node, {"split": split})
        assert result["impact"] == "disruptive"
        assert len(node.vnpus()) == (split > 1) * split * len(node.chips())
        assert {vnpu["id"]: vnpu["template"] for vnpu in result["vnpus"]} == content(node)
        assert result["vnpus"] == [vnpu for chip in facts(node)["chips"] for vnpu in chip["vnpus"]]


def test_all_15_documented_310p_layouts_apply_one_over_the_other(make_node):
    node = make_node("310p", chips=1)
    layouts = MODELS["310P-24G"]["documented_full_layouts"]
    assert len(layouts) == 15
    for layout in layouts:
        converge(node, {"vnpus": layout})
        assert Counter(content(node).values()) == Counter(layout)


@pytest.mark.parametrize(
    "action", [{"vnpus": {"vir04": 2}}, {"vnpus": {"vir02": 4}}, {"vnpus": {"vir01": 8}}, {"split": 8}]
)
def test_layouts_that_need_eight_ai_cpus_are_refused(make_node, action):
    assert "8 AI CPUs and the chip has 7" in refuse("does_not_fit", make_node("310p"), action)


def test_a_misfit_suggests_a_layout_one_template_away(make_node):
    assert "vir04 + vir04_3c would fit" in refuse("does_not_fit", make_node("310p"), {"vnpus": {"vir04": 2}})


def test_physical_logic_and_card_ids_are_kept_apart(make_node):
    node = make_node("310p-sparse")
    result = converge(node, {"chips": 12, "vnpus": ["vir04"]})
    assert content(node) == {292: "vir04"}
    assert "12:292:npu-smi set -t create-vnpu -i 32896 -c 0 -f vir04 -v 292 -g 0\n" in node.boot_file.read_text()
    assert [(chip["phy_id"], chip["managed"]) for chip in result["chips"]] == [(2, False), (12, True)]


def test_each_chip_takes_the_first_rule_that_matches_and_others_are_left_alone(make_node):
    node = make_node("910b4", chips=5)
    node.create_vnpu(3, "vir05_1c_8g")
    node.create_vnpu(4, "vir05_1c_8g")
    address = facts(node)["chips"][1]["pci_address"]
    converge(
        node,
        {"family": "310P", "chips": 9, "split": 2},
        {"driver": "24.*", "split": 2},
        {"model": "910B", "split": 2},
        {"chips": [3, 40], "ignore": True},
        {"chips": 0, "split": 1},
        {"pci": address, "model": "ascend910b?", "driver": "25.*", "vnpus": ["vir10_4c_16g_m"]},
        {"chips": "2-3,40", "vnpus": ["vir10_3c_16g"]},
    )
    assert content(node) == {116: "vir10_4c_16g_m", 132: "vir10_3c_16g", 148: "vir05_1c_8g", 164: "vir05_1c_8g"}


@pytest.mark.parametrize(
    "rules, slip",
    [
        ([{"model": "901B4", "split": 4}, {"split": 2}], "no known chip is of the model 901B4"),
        ([{"model": ["310P3", "91OB4"], "ignore": True}, {"split": 2}], "no known chip is of the model 91OB4"),
        ([{"model": "910B", "split": 4}, {"split": 2}], "910B is the family"),
        ([{"split": 2}, {"family": "910B", "split": 4}], "Rule 2 is never used"),
    ],
)
def test_a_rule_that_misses_its_chip_by_a_slip_costs_no_vnpu(make_node, rules, slip):
    node = make_node("910b4", chips=2)
    assert [slip in warning for warning in apply(node, rules)["warnings"]] == [True]
    converge(node, {"split": 4})
    assert slip in refuse("invalid_layout", node, *rules)


def test_rules_for_other_hardware_are_no_slips(make_node):
    node = make_node("910b4", chips=1)
    converge(node, {"split": 4})
    others = [{"model": name, "split": 4} for name in ("910B3", "910ProB", "Ascend910_9382", "310P3", "960*")]
    result = apply(node, [*others, {"family": "910", "model": "910B", "split": 4}, {"split": 2}, {"ignore": True}])
    assert (result["changed"], result["warnings"]) == (True, [])


@pytest.mark.parametrize(
    "rules, message",
    [
        ([{"split": 2}, {"chips": 1, "split": 1}], "Rule 2: it names chip 1 (910B4), which rule 1 has taken"),
        ([{"split": 2}, {"chips": 1, "ignore": True}], "Rule 2: it names chip 1"),
        ([{"family": "310P", "split": 2}], "No rule matches any chip"),
        ([{"chips": 1, "vnpus": [{"template": "vir05_1c_8g", "id": 100}]}], "outside the range of chip 1"),
        ([{"vnpus": [{"template": "vir05_1c_8g", "vgroup": 1}]}], "only a 310P"),
        ([{"vnpus": ["vir10_3c_32g"]}], "it has vir05_1c_8g, vir10_3c_16g, vir10_3c_16g_nm, vir10_4c_16g_m"),
    ],
)
def test_rules_that_do_not_suit_the_node_are_refused(make_node, rules, message):
    assert message in refuse("invalid_layout", make_node("910b4", chips=2), *rules)


def test_pinned_ids_and_vgroups_are_honoured(make_node):
    node = make_node("310p", chips=1)
    converge(node, {"vnpus": [{"template": "vir01", "vgroup": 3, "count": 2}, {"template": "vir04", "id": 107}]})
    assert [(each["id"], each["vgroup"]) for each in node.vnpus()] == [(100, 3), (101, 3), (107, 0)]
    assert "collide" in refuse("does_not_fit", node, {"vnpus": [{"template": "vir02", "vgroup": 1, "count": 2}]})


def test_a_duo_is_never_left_half_split(make_node):
    node = make_node("300i-duo")
    assert "chips 0 and 1 share a card" in refuse("invalid_layout", node, {"chips": 0, "split": 2})
    converge(node, {"pci": facts(node)["chips"][2]["pci_address"], "split": 2})
    assert sorted(content(node)) == [132, 133, 148, 149]
    refuse("invalid_layout", node, {"chips": 3, "split": 1})


def test_a_duo_that_is_already_half_split_passes_while_it_is_not_changed(make_node):
    node = make_node("300i-duo")
    node.create_vnpu(0, "vir04")
    result = apply(node, [{"chips": 0, "vnpus": ["vir04"]}, {"split": 1}])
    assert (result["failed"], result["changed"]) == (False, False)


@pytest.mark.parametrize("machine", ["950", "310"])
def test_hardware_that_cannot_be_split_takes_split_1_and_nothing_else(make_node, machine):
    node = make_node(machine)
    assert facts(node)["state"] == "ready"
    result = apply(node, [{"split": 1}])
    assert (result["failed"], result["changed"], result["vnpus"]) == (False, False, [])
    assert "cannot be split" in refuse("unsupported", node, {"split": 2})


def test_a_board_that_the_catalog_lacks_gets_facts_and_a_clear_refusal(make_node):
    node = make_node("910b4", chips=1, board_id=0x7F, new_board=True)
    assert [(chip["model"], chip["templates"]) for chip in facts(node)["chips"]] == [("910B4", [])]
    assert "board 0x7f is not in" in refuse("unsupported", node, {"split": 2})
    assert not apply(node, [{"split": 1}])["failed"]


@pytest.mark.parametrize("machine, layout", [("no-npu", [{"split": 4}]), ("310p", [])])
def test_no_hardware_and_an_empty_layout_succeed_with_nothing_done(make_node, machine, layout):
    node = make_node(machine)
    result = apply(node, layout)
    assert (result["failed"], result["changed"], result["impact"]) == (False, False, "none")
    assert node.changing_calls() == []


@pytest.mark.parametrize(
    "machine, version, template",
    [("910b4-1-old", "24.1.rc3", "vir05_1c_8g"), ("910b4-1", "26.0.rc1", "vir05_1c_16g")],
)
def test_one_split_rule_serves_both_driver_generations_of_the_910b4_1(make_node, machine, version, template):
    node = make_node(machine, chips=1, driver_version=version)
    result = converge(node, {"split": 4})
    assert set(content(node).values()) == {template}
    assert all(vnpu["memory_mb"] > 14000 for vnpu in result["vnpus"])  # whatever the name says
    other = {"vir05_1c_8g": "vir05_1c_16g", "vir05_1c_16g": "vir05_1c_8g"}[template]
    assert "depend on the driver" in refuse("invalid_layout", node, {"vnpus": [other]})


@pytest.mark.parametrize(
    "version, old, template", [("25.5.1", False, "vir10_3c_32g"), ("26.0.rc1", True, "vir10_3c_16g")]
)
def test_split_tries_the_other_name_once_where_the_version_misleads(make_node, version, old, template):
    node = make_node("910b4-1", chips=2, driver_version=version, old_template_names=old)
    result = apply(node, [{"split": 2}])
    assert [vnpu["template"] for chip in result["chips"] for vnpu in chip["created"]] == [template] * 4
    assert len(node.changing_calls()) == 5
    assert all(vnpu["saved"] for vnpu in result["vnpus"])
    converge(node, {"vnpus": [template]})  # live vNPUs now outrank the version


def test_a_template_that_drivers_differ_on_is_tried_and_undone(make_node):
    node = make_node("910b2", chips=1)
    apply(node, [{"split": 2}])
    before = content(node)
    result = apply(node, [{"vnpus": {"vir03_1c_8g": 4}}])
    assert (result["reason"], result["rolled_back"], content(node)) == ("driver_error", True, before)
    assert "Only some drivers know vir03_1c_8g" in result["warnings"][0]


def test_unused_cores_get_a_warning(make_node):
    assert "leaves 2 of 8 AI cores unused on chip 0, 1" in converge(make_node("310p"), {"split": 3})["warnings"][0]


def test_the_diff_has_one_line_for_each_chip(make_node):
    node = make_node("310p")
    node.create_vnpu(0, "vir04")
    assert apply(node, [{"chips": 0, "split": 2}, {"split": 1}], check=True, diff=True)["diff"] == {
        "before": "chip 0 (310P3): vir04 #100\nchip 1 (310P3): whole\n",
        "after": "chip 0 (310P3): vir04 #100, vir04_3c #101\nchip 1 (310P3): whole\n",
    }


def test_max_impact_refuses_a_higher_one(make_node):
    node = make_node("310p", chips=1)
    assert "disruptive on chip 0" in refuse("impact", node, {"vnpus": ["vir04"]}, max_impact="additive")
    converge(node, {"vnpus": ["vir04"]})
    refuse("impact", node, {"split": 2}, max_impact="none")
    assert converge(node, {"split": 2}, max_impact="additive")["impact"] == "additive"
    refuse("impact", node, {"vnpus": ["vir04"]}, max_impact="additive")


@pytest.mark.parametrize("machine, template", [("910b4", "vir05_1c_8g"), ("910-32core", "vir02")])
def test_driver_calls_are_linear_in_chips_and_vnpus_with_one_init(make_node, machine, template):
    for chips, count in [(1, 1), (2, 4), (8, 4 if machine == "910b4" else 16)]:
        node = make_node(machine, chips=chips)
        for layout, most in [({template: count}, 17 + 2 * count), ({template: count}, 9 + count), ({}, 13 + 6 * count)]:
            node.clear_calls()
            assert not apply(node, [{"vnpus": layout}])["failed"]
            calls = [call["function"] for call in node.calls()]
            assert calls.count("dcmi_init") == 1
            assert len(calls) <= 6 + chips * most


def test_a_new_device_node_that_is_missing_gets_a_warning(make_node):
    node = make_node("310p", chips=1)
    node.set_fault("dcmi_create_vdevice", "run", nth=2, then=f"rm {node.root}/dev/vdavinci100")
    result = apply(node, [{"split": 2}])
    assert [vnpu["device"] for vnpu in result["vnpus"]] == ["/dev/vdavinci100", "/dev/vdavinci101"]
    assert ["/dev/vdavinci100 has not appeared" in warning for warning in result["warnings"]] == [True]


def test_ids_come_back_with_their_layout(make_node):
    node, mixed = make_node("310p", chips=1), [{"vnpus": {"vir04": 1, "vir02": 1, "vir02_1c": 1}}]
    results = [apply(node, layout) for layout in (mixed, [{"split": 4}], mixed)]
    assert content(node) == {100: "vir04", 101: "vir02", 102: "vir02_1c"}
    assert results[2]["warnings"] == []


@pytest.mark.parametrize(
    "machine, values, message",
    [
        ("310p", [{"memory_mb": 21527}, {"memory_mb": 44213}], "memory sizes: chip 0 has 21 GB and chip 1 has 43 GB"),
        ("910-32core", [{}, {"ai_cores": 30}], "numbers of AI cores: chip 1 has 30 and chip 0 has 32"),
        ("310p", [{"memory_mb": 44280}, {"memory_mb": 44213}], None),
    ],
)
def test_cards_of_different_sizes_get_a_warning_once_one_is_to_be_split(make_node, machine, values, message):
    node = make_node(machine, chips=2)
    for phy_id, each in enumerate(values):
        node.set_chip(phy_id, **each)
    assert apply(node, [{"split": 1}])["warnings"] == []
    for check in (True, False, False):
        warnings = [each for each in apply(node, [{"split": 2}], check=check)["warnings"] if "vendor" in each]
        assert [message in each for each in warnings] == [True] * bool(message)
