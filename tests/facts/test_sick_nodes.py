"""A fault costs only the facts concerned."""

import pytest

from support.modules import facts

UTILISATIONS = {f"sensors.{unit}_percent" for unit in ("ai_core", "cube", "vector", "ai_cpu", "control_cpu", "memory")}
MEMORY = {"memory_type", "memory_mb", "sensors.memory_used_mb"}
VNPUS = {"vnpus", "partitionable", "templates_that_fit", "free_ai_cores"}


def flat(chip):
    values = {key: value for key, value in chip.items() if key not in ("errors", "sensors", "network", "firmware")}
    for subset in ("sensors", "network", "firmware"):
        values.update({f"{subset}.{key}": value for key, value in chip[subset].items()})
    return values


def lost_facts(healthy, sick):
    """For each chip, the facts that have become null. No other may differ."""
    lost = []
    for before, after in zip(map(flat, healthy["chips"]), map(flat, sick["chips"]), strict=True):
        differing = {key: after[key] for key in before if before[key] != after[key]}
        assert differing == dict.fromkeys(differing)
        lost.append(set(differing))
    return lost


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "mode", "lost"),
    [
        ("dcmi_get_device_temperature", "hang", {"sensors.temperature_celsius"}),
        ("dcmi_get_device_utilization_rate", "hang", UTILISATIONS),
        ("dcmi_get_device_hbm_info", "hang", MEMORY),
        ("dcmi_get_device_resource_info", "hang", {"processes"}),
        ("dcmi_get_device_compatibility", "hang", {"firmware.compatible"}),
        ("dcmi_get_device_die_v2", "crash", {"die_id"}),
        ("dcmi_get_device_ecc_info", "crash", {"sensors.ecc"}),
        ("dcmi_get_device_component_list", "crash", {"firmware.version"}),
        ("dcmi_get_device_ip", "error", {"network.ip_address"}),
    ],
)
def test_one_bad_call_costs_only_its_facts(make_node, function, mode, lost):
    node = make_node("910b4", chips=2)
    healthy = facts(node, gather_subset="all")
    node.set_fault(function, mode, chip=1)
    sick = facts(node, gather_subset="all", timeout=1.5)
    assert (sick["state"], lost_facts(healthy, sick)) == ("ready", [set(), lost])
    assert sick["chips"][0]["errors"] == []
    assert [function in error for error in sick["chips"][1]["errors"]] == [True]


@pytest.mark.slow
def test_a_call_that_hangs_on_every_chip_is_given_up(make_node):
    node = make_node("910b4", chips=4)
    healthy = facts(node, gather_subset="all")
    node.set_fault("dcmi_get_device_utilization_rate", "hang")
    node.clear_calls()
    sick = facts(node, gather_subset="all", timeout=1.5)
    assert lost_facts(healthy, sick) == [UTILISATIONS] * 4
    assert all(chip["errors"] for chip in sick["chips"])
    assert [call["function"] for call in node.calls()].count("dcmi_get_device_utilization_rate") == 2


def test_a_missing_symbol_costs_only_its_facts(make_node):
    healthy = facts(make_node("910b4", chips=1), gather_subset="all")
    missing = ["dcmi_get_device_voltage", "dcmi_get_device_die_v2", "dcmi_get_card_elabel_v2"]
    sick = facts(make_node("910b4", chips=1, without_symbols=missing), gather_subset="all")
    lost = {"sensors.voltage_volts", "die_id", "firmware.product_name", "firmware.serial_number"}
    assert (lost_facts(healthy, sick), sick["chips"][0]["errors"]) == ([lost], [])


def test_older_calls_stand_in_for_missing_ones(make_node):
    node = make_node("310p", without_symbols=["dcmi_get_device_chip_info_v2", "dcmi_get_device_memory_info_v3"])
    chip = facts(node, gather_subset="sensors")["chips"][0]
    assert (chip["model"], chip["memory_mb"], chip["sensors"]["memory_used_mb"]) == ("310P3", 21525, None)


def test_a_chip_that_stops_answering_is_unreadable_and_not_empty(make_node):
    node = make_node("910b4", chips=2)
    node.create_vnpu(1, "vir05_1c_8g")
    healthy = facts(node)
    for function in ("health", "info", "hbm_info", "errorcode_v2"):
        node.set_fault(f"dcmi_get_device_{function}", "error", code=-8010, chip=1)
    well, sick = facts(node)["chips"]
    assert well == healthy["chips"][0]
    assert [sick[key] for key in ("health", "health_codes", "memory_mb", *VNPUS)] == [None] * 7
    assert "dcmi_get_device_health returned -8010 (DCMI_ERR_CODE_SEND_MSG_FAIL)" in sick["errors"]


def test_memory_is_found_on_a_chip_of_unknown_family(make_node):
    chip = facts(make_node("310p", chips=1, chip_name="X9", pci_address=None))["chips"][0]
    assert (chip["family"], chip["memory_type"], chip["memory_mb"]) == (None, "ddr", 21525)


@pytest.mark.parametrize(
    ("machine", "state", "gone", "card_is_listed"),
    [
        ("910b4", "dead", [1], True),
        ("a3", "dead", [0, 1], True),
        ("300i-duo", "dead", [1], False),
        ("910b4", "lost", [1], False),
        ("950", "lost", [1], False),
    ],
)
def test_a_dead_or_lost_chip_is_reported_and_the_rest_are_read(make_node, machine, state, gone, card_is_listed):
    node = make_node(machine, chips=4)
    healthy = facts(node)["chips"]
    node.set_chip(1, state=state)
    found = facts(node)
    assert (found["state"], found["chips"]) == ("ready", [chip for chip in healthy if chip["phy_id"] not in gone])
    assert found["lost_chips"]["phy_ids"] == gone
    assert found["lost_chips"]["pci_addresses"] == [healthy[phy_id]["pci_address"] for phy_id in gone]
    assert f"lists {4 - len(gone)} of 4 chips" in found["errors"][-1]
    assert any("card as -1" in error for error in found["errors"]) == card_is_listed


def test_a_node_whose_only_chip_is_dead_is_an_error(make_node):
    found = facts(make_node("910b4", chips=1, state="dead"), gather_subset="all")
    assert (found["state"], found["chips"], found["lost_chips"]["count"]) == ("error", [], 1)


def test_a_caller_that_is_not_root_loses_only_what_needs_root(make_node):
    node = make_node("910b4", chips=1)
    healthy = facts(node, gather_subset="all")
    node.configure(caller="user")
    sick = facts(node, gather_subset="all")
    assert lost_facts(healthy, sick) == [VNPUS | {"device_share_at_boot", "firmware.version", "firmware.compatible"}]
    assert (sick["state"], sick["vnpu_mode"]) == ("ready", None)
    assert all("become: true" in errors[0] for errors in (sick["errors"], sick["chips"][0]["errors"]))


@pytest.mark.parametrize(
    ("code", "words"),
    [(-8005, ["DCMI_ERR_CODE_INNER_ERR", "container"]), (-8020, ["DCMI_ERR_CODE_RESOURCE_OCCUPIED", "container"])],
)
def test_a_failed_init_gives_code_name_and_likely_cause_without_chatter(make_node, code, words):
    found = facts(make_node("910b4", init_code=code, chatter=True))
    assert (found["state"], found["chips"]) == ("error", [])
    assert [word for word in (f"dcmi_init returned {code}", *words) if word not in found["errors"][0]] == []
    assert "DrvMng" not in str(found)


@pytest.mark.parametrize(("mode", "words"), [("hang", "no answer in 1.5 s"), ("crash", "SIGSEGV")])
def test_an_init_that_never_returns_is_an_error(make_node, mode, words):
    node = make_node("310p")
    node.set_fault("dcmi_init", mode)
    found = facts(node, timeout=1.5)
    assert found["state"] == "error" and words in found["errors"][0]


@pytest.mark.parametrize("dead", [[1], [2], [3], [0], [1, 4], [2, 3]])
def test_an_a3_with_independent_dies_loses_only_the_dead_ones(make_node, dead):
    node = make_node("a3", chips=6, multi_die_policy=1)
    healthy = facts(node)["chips"]
    for phy_id in dead:
        node.set_chip(phy_id, state="dead")
    found = facts(node)
    assert found["chips"] == [chip for chip in healthy if chip["phy_id"] not in dead]
    assert found["lost_chips"]["phy_ids"] == dead


def test_a_card_that_left_the_bus_is_lost_while_it_has_boot_lines(make_node):
    node = make_node("310p", vnpus=[{"phy_id": 1, "template": "vir02"}])
    node.unplug()
    found = facts(node)
    assert (found["state"], found["lost_chips"]["phy_ids"]) == ("error", [1])
