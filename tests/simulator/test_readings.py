"""Enumeration, sensors, groups and switches, beyond what the recording covers."""

from __future__ import annotations

import pytest
from simulator.client import New

from npusim import load_machine

INT, UNSIGNED = New("int *"), New("unsigned *")


def cards(client):
    code, count, ids = client("dcmi_get_card_list", INT, New("int[64]"), 64)
    assert code == 0
    return ids[:count]


@pytest.mark.parametrize(
    ("machine", "state", "expected"),
    [
        ("310p", "dead", [4]),
        ("910b4", "lost", [0, 2, 3, 4, 5, 6, 7]),
        ("a3", "dead", [-1, 1, 2, 3, 4, 5, 6, 7]),
    ],
)
def test_a_failed_chip_in_the_card_list(make, connect, machine, state, expected):
    node = make(machine)
    node.set_chip(1, state=state)
    client = connect(node)
    assert (cards(client), client.get("dcmi_get_all_device_count", INT)) == (expected, len(node.chips()))


def test_symbols_are_really_missing(make, connect):
    client = connect(make("910b4", without_symbols=["dcmi_get_device_health"]))
    assert (client("dcmiv2_init"), client("dcmi_get_device_health", 0, 0, UNSIGNED)) == (None, None)
    assert connect(make("910b4-1"))("dcmiv2_init") == (-8255,)


def test_loading_chatters_on_stdout(make, connect, capfd):
    connect(make("310p"))
    assert capfd.readouterr().out.startswith(("{", "DrvMng"))


def test_a_newer_library_may_know_a_new_board(make, connect):
    assert connect(make("910b3", board_id=0x7F, new_board=True)).create(0, 0, "vir10_3c_32g") == 0


@pytest.mark.parametrize("machine", ["310", "300i-duo", "910-32core", "910b2", "a3", "950"])
def test_readings_come_from_the_machines_data(make, connect, machine):
    api = "dcmiv2" if machine == "950" else "dcmi"
    client = connect(make(machine), f"{api}_init")
    chips = load_machine(machine)["chips"]
    assert len({chip["temperature"] for chip in chips}) == len(chips)
    for index, chip in enumerate(chips):
        device = [other["card_id"] for other in chips[:index]].count(chip["card_id"])
        ids = (chip["logic_id"],) if api == "dcmiv2" else (chip["card_id"], device)
        for key, function, *arguments in (
            ("temperature", "temperature", INT),
            ("power", "power_info", INT),
            ("voltage", "voltage", UNSIGNED),
            ("freq_hbm", "frequency", 6, UNSIGNED),
            ("freq_ai_core", "frequency", 7, UNSIGNED),
            ("util_ddr", "utilization_rate", 1, UNSIGNED),
            ("util_cube", "utilization_rate", 14, UNSIGNED),
            ("network_health", "network_health", INT),
        ):
            expected = (-8255, 0) if chip[key] is None else (0, chip[key])
            assert client(f"{api}_get_device_{function}", *ids, *arguments) == expected, key
        die = ("dcmiv2_get_device_die_id", *ids, 2) if api == "dcmiv2" else ("dcmi_get_device_die_v2", *ids, 1)
        assert client.get(*die, New("struct dcmi_die_id *"))["soc_die"] == chip["die_id"]


def test_a_sick_chip(make, connect):
    node = make("910b2", error_texts={"0x80E01801": "HBM multi-bit ECC error"})
    node.set_chip(3, health=0xFFFFFFFF, error_codes=[0x80E01801], temperature=0x7FFD, util_ai_core=200, serial=None)
    client = connect(node)
    assert client.get("dcmi_get_device_health", 3, 0, UNSIGNED) == 0xFFFFFFFF
    assert client.get("dcmi_get_device_temperature", 3, 0, INT) == 0x7FFD
    assert client.get("dcmi_get_device_utilization_rate", 3, 0, 2, UNSIGNED) == 0
    assert client.get("dcmi_get_card_elabel_v2", 3, New("struct dcmi_elabel_info *"))["serial_number"] == b"NA"
    assert client("dcmi_get_device_errorcode_v2", 3, 0, INT, New("unsigned[2]"), 2) == (0, 1, [0x80E01801, 0])
    text = client.get("dcmi_get_device_errorcode_string", 3, 0, 0x80E01801, New("unsigned char[256]"), 256)
    assert text == b"HBM multi-bit ECC error"


def test_the_network_of_an_a3(make, connect):
    client = connect(make("a3"))
    address = New("struct dcmi_ip_addr *")
    links = [client.get("dcmi_get_topo_info_by_device_id", 0, 0, *other, INT) for other in ((0, 0), (0, 1), (1, 0))]
    assert links == [0, 6, 7]
    assert client.get("dcmi_get_device_ip", 1, 1, 1, 0, address, address)["u_addr"] == bytes([192, 0, 2, 13])
    pod = client.get("dcmi_get_device_info", 1, 1, 12, 1, New("struct dcmi_spod_info *"), New("unsigned *", 48))
    assert (pod["sdid"] >> 22, pod["sdid"] >> 18 & 15, pod["sdid"] >> 16 & 3) == (pod["server_index"], 1, 1)


def test_capability_groups(make, connect):
    node = make("310p")
    client = connect(node)

    def create(id, cores, default=0):
        group = New("struct dcmi_capability_group_info *", [id, 0, default, cores, 255, 255, 255, 255])
        return client("dcmi_create_capability_group", 4, 0, 0, group)[0]

    assert [create(0, 2, default=1), create(0, 1), create(1, 7), create(3, 255)] == [0, -8005, -8005, 0]
    groups = client.get("dcmi_get_capability_group_info", 4, 0, 0, -1, New("struct dcmi_capability_group_info[4]"), 4)
    assert [(group["state"], group["aicore_number"]) for group in groups] == [(1, 2), (0, 0), (0, 0), (1, 6)]
    assert client.get("dcmi_get_capability_group_aicore_usage", 4, 0, 0, New("int *", 100)) == 60
    assert client("dcmi_delete_capability_group", 4, 0, 0, 0) == (0,)
    assert node.capability_groups(0) == [{"id": 3, "ai_cores": "remainder", "default": False}]
    node.reboot()
    assert node.capability_groups(0) == []


def test_device_share_cannot_change_under_a_container(make, connect):
    node = make("910b4")
    node.start_workload(1)
    client = connect(node)
    assert [client("dcmi_set_device_share_enable", card, 0, 1)[0] for card in (0, 1)] == [0, -8013]
    assert [node.device_share(0), node.device_share(1)] == [True, False]
