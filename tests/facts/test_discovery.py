"""Which chips a host has, and what they are."""

import sys

import pytest

from support.modules import facts

IDS = ("card_id", "device_id", "logic_id", "phy_id")


def add_pci_function(root, address, vendor, device):
    folder = root / "sys/bus/pci/devices" / address
    folder.mkdir(parents=True)
    (folder / "vendor").write_text(f"{vendor:#06x}\n")
    (folder / "device").write_text(f"{device:#06x}\n")
    return folder


@pytest.fixture
def without_cffi(monkeypatch):
    monkeypatch.setitem(sys.modules, "_cffi_backend", None)


def test_card_ids_are_sparse_and_depend_on_who_asks(make_node):
    addresses = ["0000:01:00.0", "0000:02:00.0", "0000:04:00.0", "0000:81:00.0"]
    chips = [
        {"card_id": card, "pci_address": address} for card, address in zip((0, 32, 96, 32768), addresses, strict=False)
    ]
    node = make_node({"family": "310P", "chips": chips})
    on_host = facts(node)["chips"]
    node.configure(caller="privileged_container")
    in_container = facts(node)["chips"]
    assert [chip["card_id"] for chip in on_host] == [0, 32, 96, 32768]
    assert [chip["card_id"] for chip in in_container] == [0x100, 0x200, 0x400, 0x8100]
    for found in (on_host, in_container):
        assert [(chip["phy_id"], chip["pci_address"]) for chip in found] == list(enumerate(addresses))


def test_the_four_ids_are_kept_apart(make_node):
    chips = [{"card_id": 7, "phy_id": 4, "temperature": 60}, {"card_id": 7, "phy_id": 5, "temperature": 70}]
    found = facts(make_node({"family": "A3", "chips": chips}), gather_subset="sensors")["chips"]
    assert [[chip[key] for key in IDS] for chip in found] == [[7, 0, 0, 4], [7, 1, 1, 5]]
    assert [chip["sensors"]["temperature_celsius"] for chip in found] == [60, 70]


def test_a_950_is_found_through_the_second_api(make_node):
    node = make_node({"family": "950", "chips": [{"phy_id": 8}, {"phy_id": 9}]})
    found = facts(node)
    assert (found["state"], found["api"], found["errors"]) == ("ready", "v2", [])
    assert [[chip[key] for key in IDS] for chip in found["chips"]] == [[None, None, 0, 8], [None, None, 1, 9]]
    assert [call["function"] for call in node.calls() if "init" in call["function"]] == ["dcmiv2_init"]


@pytest.mark.parametrize(
    ("machine", "bus", "inits"),
    [
        ("950", {"pci_address": None}, ["dcmi_init", "dcmiv2_init"]),
        ("910b4", {"pci_device": 0xD806, "driver_version": "26.0.0"}, ["dcmiv2_init", "dcmi_init"]),
        ("910b4", {"pci_device": 0xD806}, ["dcmi_init"]),
    ],
)
def test_the_other_api_is_tried_when_the_bus_is_silent_or_misleads(make_node, machine, bus, inits):
    node = make_node(machine, chips=1, **bus)
    assert facts(node)["state"] == "ready"
    assert [call["function"] for call in node.calls() if "init" in call["function"]] == inits


def test_a_huawei_bmc_is_no_npu(make_node, without_cffi):
    node = make_node("no-npu")
    add_pci_function(node.root, "0000:7d:00.0", 0x19E5, 0xA222)  # a NIC
    add_pci_function(node.root, "0000:3b:00.0", 0x10DE, 0xD802)  # an NPU's device id, from another vendor
    found = facts(node, gather_subset="all")
    assert (found["state"], found["chips"], found["errors"], found["cann"]) == ("no_hardware", [], [], [])


@pytest.mark.parametrize("device", [0xD100, 0xD105, 0xD500, 0xD801, 0xD802, 0xD803, 0xD806])
def test_an_npu_without_a_driver_is_told_from_no_npu(tmp_path, without_cffi, device):
    add_pci_function(tmp_path, "0000:01:00.0", 0x19E5, device)
    found = facts(tmp_path, gather_subset="all")
    assert (found["state"], found["chips"]) == ("no_driver", [])
    assert "libdcmi.so" in found["errors"][0]


def test_a_virtual_function_is_no_lost_chip(make_node):
    node = make_node("910b4", chips=1)
    (add_pci_function(node.root, "0000:c1:00.1", 0x19E5, 0xD802) / "physfn").symlink_to("../0000:c1:00.0")
    assert facts(node)["lost_chips"]["count"] == 0


def test_a_library_without_kernel_modules_is_no_driver(make_node):
    node = make_node("310p")
    (node.root / "dev/davinci_manager").unlink()
    found = facts(node)
    assert found["state"] == "no_driver" and "kernel modules" in found["errors"][0]


def test_a_driver_without_cffi_says_how_to_get_it(make_node, without_cffi):
    found = facts(make_node("310p"))
    assert found["state"] == "error" and "npufleet.ascend.prepare" in found["errors"][0]


@pytest.mark.parametrize(
    ("machine", "names", "family", "model"),
    [
        ("910b3", {}, "910B", "910B3"),
        ("a3", {}, "A3", "910_9382"),
        ("910-30core", {}, "910", "910B"),
        ("910-32core", {"chip_name": "910PremiumA"}, "910", "910PremiumA"),
        ("950", {}, "950", "950PR_9579"),
        ("910b3", {"chip_type": "Alan", "chip_name": "A2G3", "npu_name": "A2G3"}, "910B", "910B3"),
        ("310p", {"chip_type": "Alan", "chip_name": "I2", "npu_name": "I2"}, "310P", "310P"),
        ("310p", {"chip_name": "310P3vir04"}, "310P", "310P3"),
    ],
)
@pytest.mark.parametrize("bus", [{}, {"pci_address": None}], ids=["on PCI", "by name alone"])
def test_the_family_is_never_a_substring_of_the_name(make_node, machine, names, family, model, bus):
    chip = facts(make_node(machine, chips=1, **names, **bus))["chips"][0]
    assert (chip["family"], chip["model"], chip["errors"]) == (family, model, [])


def test_the_pci_id_outranks_an_unknown_name(make_node):
    chip = facts(make_node("910b3", chips=1, chip_name="X9"))["chips"][0]
    assert (chip["family"], chip["model"], chip["partitionable"]) == ("910B", "X9", True)
