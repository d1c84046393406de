"""Every subset against the machine's own data, converted from the library's units."""

import pytest

from npusim import load_machine
from npusim.machine import machine_names
from support.modules import facts, run

T310P = ["vir01", "vir02", "vir02_1c", "vir04", "vir04_3c", "vir04_3c_ndvpp", "vir04_4c_dvpp"]
T910 = ["vir02", "vir04", "vir08", "vir16"]
T24 = ["vir06_1c_16g", "vir12_3c_32g"]
T20 = ["vir05_1c_16g", "vir10_3c_32g"]
T20_SMALL = ["vir05_1c_8g", "vir10_3c_16g", "vir10_3c_16g_nm", "vir10_4c_16g_m"]
MODELS = {
    "300i-duo": ("310P3", T310P),
    "310": ("310", []),
    "310p": ("310P3", T310P),
    "310p-sparse": ("310P3", T310P),
    "910-30core": ("910B", T910),
    "910-32core": ("910A", T910),
    "910b2": ("910B2", T24),
    "910b3": ("910B3", T20),
    "910b4": ("910B4", T20_SMALL),
    "910b4-1": ("910B4-1", T20),
    "910b4-1-old": ("910B4-1", T20_SMALL),
    "950": ("950PR_9579", []),
    "a3": ("910_9382", T24),
    "a3-old": ("910_9382", []),
}
SAVE_SHARING = ("310P", "910B", "A3", "950")
OPTIONAL = {"platform", "sensors", "processes", "network", "firmware"}


def scaled(value, unit):
    return None if value is None else pytest.approx(value * unit)


def expected_sensors(family, data):
    memory = "ddr" if family.startswith("310") else "hbm"
    ecc = {
        "enabled": True,
        "single_bit_errors": data["ecc_single_bit"],
        "double_bit_errors": data["ecc_double_bit"],
        "lifetime_single_bit_errors": data["ecc_total_single_bit"],
        "lifetime_double_bit_errors": data["ecc_total_double_bit"],
        "single_bit_isolated_pages": data["ecc_single_bit_pages"],
        "double_bit_isolated_pages": data["ecc_double_bit_pages"],
    }
    return {
        "temperature_celsius": data["temperature"],
        "power_watts": scaled(data["power"], 0.1),
        "card_power_watts": scaled(data["card_power"], 0.1) if family == "310P" else None,
        "voltage_volts": scaled(data["voltage"], 0.01),
        **{f"{unit}_mhz": data[f"freq_{unit}"] for unit in ("ai_core", "ai_core_rated", "control_cpu")},
        **{f"{unit}_percent": data[f"util_{unit}"] for unit in ("ai_core", "cube", "vector", "ai_cpu", "control_cpu")},
        "memory_mhz": data[f"freq_{memory}"],
        "memory_percent": data[f"util_{memory}"],
        "memory_used_mb": data["memory_used_mb"],
        "ecc": ecc if data["ecc_enabled"] else None,
    }


def expected_network(family, data, chips):
    link = {"910B": "hccs", "A3": "hccs_switch", "950": "ub"}.get(family)
    links = [
        {"phy_id": other["phy_id"], "link": "sio" if other["card_id"] == data["card_id"] else link}
        for other in chips
        if other is not data
    ]
    pod = {"sdid": "sdid", "server_id": "server_index", "pod_id": "super_pod_id", "pod_size": "super_pod_size"}
    return {
        "ip_address": data["ip"],
        "roce_health": None if data["network_health"] is None else "ok",
        "super_pod": None if data["sdid"] is None else {key: data[name] for key, name in pod.items()},
        "topology": links if link else None,
    }


def sharing_at_boot(machine):
    return False if machine["family"] in SAVE_SHARING and machine["driver_version"] >= "25.5" else None


def expected_chip(name, machine, data):
    family, (model, templates) = machine["family"], MODELS[name]
    card = [chip["phy_id"] for chip in machine["chips"] if chip["card_id"] == data["card_id"]]
    same = ("phy_id", "logic_id", "board_id", "pci_address", "chip_type", "chip_version", "memory_mb")
    return {
        **{key: data[key] for key in same},
        "card_id": None if family == "950" else data["card_id"],
        "device_id": None if family == "950" else card.index(data["phy_id"]),
        "family": family,
        "model": model,
        "die_id": "{:08X}-{:08X}-{:08X}-{:08X}-{:08X}".format(*data["die_id"]),
        "numa_node": None if data["numa_node"] == -1 else data["numa_node"],
        "cpu_affinity": data["cpu_list"],
        "ai_cores": None if family == "310" else data["ai_cores"],  # the library leaves a 310's count unset
        "free_ai_cores": None if family == "310" else data["ai_cores"],
        "memory_type": "ddr" if family.startswith("310") else "hbm",
        "health": "ok",
        "health_codes": [],
        "errors": [],
        "partitionable": bool(templates),
        "templates": templates,
        "templates_that_fit": templates,
        "vnpus": None if family == "310" else [],
        "holders": [],
        "device_share": False,
        "device_share_at_boot": sharing_at_boot(machine),
        "capability_groups": [] if name in ("310p", "310p-sparse") else None,
        "platform": None,
        "processes": [],
        "sensors": expected_sensors(family, data),
        "network": expected_network(family, data, machine["chips"]),
        "firmware": {
            "version": data["firmware_version"],
            "mcu_version": data["mcu_version"],
            "compatible": True,
            "product_type": data["product_type"],
            "product_name": data["product_name"],
            "serial_number": data["serial"],
        },
    }


@pytest.mark.parametrize("name", [name for name in machine_names() if name != "no-npu"])
def test_all_subsets_match_the_machine(make_node, name):
    machine, node = load_machine(name), make_node(name)
    found = facts(node, gather_subset="all")
    family = machine["family"]
    assert found.pop("chips") == [expected_chip(name, machine, data) for data in machine["chips"]]
    assert found == {
        "state": "ready",
        "api": "v2" if family == "950" else "v1",
        "driver_version": machine["driver_version"],
        "errors": [],
        "vnpu_mode": None if family == "950" else "container",
        "vnpu_recover": True if family in ("310P", "910", "910B") else None,
        "multi_die_policy": "union" if name == "a3" else None,
        "multi_die_policy_recover": False if name == "a3" else None,
        "multi_die_policy_at_boot": "union" if name == "a3" else None,
        "device_share_recover": sharing_at_boot(machine),
        "faults": [],
        "has_recovery_calls": family != "950",
        "boot_file": {
            **{"problem": None, "write_problem": None, "well_formed": True, "lines": [], "doubled_ids": []},
            "restored_by": "driver" if family in ("310P", "910", "910B") else None,
        },
        "cdi": {"present": False, "current": False, "library_path": False, "devices": [], "write_problem": None},
        "unfinished_rollout": False,
        "changing": False,
        "other_managers": [],
        "device_plugin_running": False,
        "lost_chips": {"count": 0, "phy_ids": [], "pci_addresses": [], "families": []},
        "cann": [],
    }
    assert node.changing_calls() == []
    assert len([call for call in node.calls() if call["function"].endswith("_init")]) == 1


@pytest.mark.parametrize(
    ("subset", "added"),
    [
        ([], {"platform"}),
        ("min", set()),
        ("!all", set()),
        ("!cann", set()),
        ("!firmware", {"platform"}),
        (" Sensors,network", {"sensors", "network"}),
        (["!all", "processes"], {"processes"}),
        (["all", "!firmware", "!min"], OPTIONAL - {"firmware"}),
    ],
)
def test_subsets_are_chosen_by_name(make_node, subset, added):
    chip = facts(make_node("310p", chips=1), gather_subset=subset)["chips"][0]
    assert (OPTIONAL & set(chip), chip["health"]) == (added, "ok")


def test_the_default_is_min_and_cann(make_node):
    assert OPTIONAL & set(facts(make_node("310p"))["chips"][0]) == {"platform"}


def test_an_unknown_subset_is_named_with_the_valid_ones(make_node):
    result = run("npu_facts", make_node("310p"), gather_subset=["sensor"])
    assert result["failed"] and "sensor;" in result["msg"] and "sensors, processes" in result["msg"]


@pytest.mark.parametrize("name", ["310p", "910b4"])
def test_the_default_makes_few_calls_and_no_slow_one(make_node, name):
    node = make_node(name)
    facts(node, check=True)
    called = [call["function"] for call in node.calls()]
    slow = ("elabel", "mcu", "component", "compatibility", "product_type", "vnpu_config_recover_mode")
    assert not [function for function in called if any(word in function for word in slow)]
    assert len(called) <= 6 + 13 * len(node.chips())
    assert len({call["pid"] for call in node.calls()}) == 1


@pytest.mark.parametrize("sentinel", [0x7FFD, 0x7FFF, 0xFFFFFFFF])
def test_a_controllers_sentinel_is_null(make_node, sentinel):
    node = make_node("310p", chips=1, **dict.fromkeys(("temperature", "power", "card_power", "voltage"), sentinel))
    chip = facts(node, gather_subset="sensors")["chips"][0]
    keys = ("temperature_celsius", "power_watts", "card_power_watts", "voltage_volts")
    assert ([chip["sensors"][key] for key in keys], chip["errors"]) == ([None] * 4, [])


def test_all_ones_and_na_are_null(make_node):
    unset = ("freq_ai_core", "memory_used_mb", "ecc_single_bit", "device_share", "network_health", "compatibility")
    pod = ("sdid", "server_index", "super_pod_id", "super_pod_size")
    texts = {"serial": None, "firmware_version": "NA", "ip": "255.255.255.255"}
    node = make_node("a3", chips=1, die_id=[0xFFFFFFFF] * 5, **texts, **dict.fromkeys(unset + pod, 0xFFFFFFFF))
    chip = facts(node, gather_subset="all")["chips"][0]
    sensors, firmware = chip["sensors"], chip["firmware"]
    assert [chip["die_id"], chip["device_share"], chip["errors"]] == [None, None, []]
    assert [sensors["ai_core_mhz"], sensors["memory_used_mb"], sensors["ecc"]["single_bit_errors"]] == [None] * 3
    assert [firmware["serial_number"], firmware["version"], firmware["compatible"]] == [None] * 3
    assert chip["network"] == {"ip_address": None, "roce_health": None, "super_pod": None, "topology": []}


def test_unusual_readings_are_kept(make_node):
    node = make_node("910b4", chips=1, temperature=-5, compatibility=2, network_health=3, device_share=True)
    chip = facts(node, gather_subset="all")["chips"][0]
    assert (chip["sensors"]["temperature_celsius"], chip["network"]["roce_health"]) == (-5, "unreachable")
    assert (chip["firmware"]["compatible"], chip["device_share"]) == (False, True)


@pytest.mark.parametrize("name", ["910b4", "950"])
def test_health_comes_with_codes_and_their_whole_text(make_node, name):
    text = "A multi-bit ECC error was found in the on-chip memory, which needs a reset"
    node = make_node(name, chips=2, error_texts={0x80E18402: text})
    node.set_chip(0, health=2, error_codes=[0x80E18402])
    node.set_chip(1, health=0xFFFFFFFF)
    sick, absent = facts(node)["chips"]
    assert (sick["health"], sick["health_codes"]) == ("major", [{"code": "0x80E18402", "text": text}])
    assert absent["health"] == "absent"


def test_a_split_chip_shows_what_is_left(make_node):
    node = make_node("310p-sparse")
    node.create_vnpu(2, "vir04")
    node.create_vnpu(2, "vir02")
    chip = facts(node)["chips"][0]
    # Two cores and one of the seven AI CPUs remain.
    assert (chip["free_ai_cores"], chip["templates_that_fit"]) == (2, ["vir01", "vir02_1c"])
    keys = ("id", "template", "ai_cores", "device", "saved", "in_use", "kubernetes_resource")
    assert [[vnpu[key] for key in keys] for vnpu in chip["vnpus"]] == [
        [132, "vir04", 4, "/dev/vdavinci132", True, False, "huawei.com/Ascend310P-4c"],
        [133, "vir02", 2, "/dev/vdavinci133", True, False, "huawei.com/Ascend310P-2c"],
    ]


def test_processes_name_their_vnpu_where_it_is_known(make_node):
    node = make_node("910b4", chips=2)
    node.create_vnpu(0, "vir05_1c_8g")
    vnpu = node.create_vnpu(0, "vir05_1c_8g")
    tied, untied, whole = node.start_workload(vnpu), node.start_workload(vnpu, "untied"), node.start_workload(1)

    def entry(pid, vnpu_id):
        return {"pid": pid, "memory_bytes": (512 + pid % 512) * 2**20, "vnpu_id": vnpu_id}

    found = [chip["processes"] for chip in facts(node, gather_subset="processes")["chips"]]
    assert found == [[entry(tied, vnpu), entry(untied, None)], [entry(whole, None)]]


def test_each_cards_controller_is_asked_once(make_node):
    node = make_node("a3")
    serials = [chip["firmware"]["serial_number"] for chip in facts(node, gather_subset="firmware")["chips"]]
    assert serials == [f"SIMA3{1 + die // 2:08d}" for die in range(16)]
    assert [call["args"] for call in node.calls() if "elabel" in call["function"]] == [[card] for card in range(8)]


def test_facts_leave_the_drivers_empty_files_empty(make_node):
    node = make_node("a3", chips=2)
    files = [node.root / f"etc/{name}.cfg" for name in ("device_share", "multi_die_policy")]
    for path in files:
        path.touch()
    found = facts(node)
    assert (found["device_share_recover"], found["multi_die_policy_at_boot"], found["errors"]) == (False, "union", [])
    assert [path.read_text() for path in files] == ["", ""]
