"""Reboots, chips that leave the bus, and a full disk."""

from __future__ import annotations

import pytest
from simulator.client import New

TWO = [{"phy_id": 0, "template": "vir02"}, {"phy_id": 1, "template": "vir04"}]


def ids(node):
    return [vnpu["id"] for vnpu in node.vnpus()]


def scripts(node):
    return [path for path in node.root.glob("proc/*/cmdline") if b"vnpu_config_recover.sh" in path.read_bytes()]


@pytest.mark.parametrize(("script", "back"), [("replays", [100, 116]), ("open", []), ("absent", [])])
def test_the_boot_script_decides_whether_vnpus_return(make, script, back):
    node = make("310p", vnpus=TWO, boot_script=script)
    node.reboot()
    assert (ids(node), scripts(node)) == (back, [])


def test_a_replay_that_is_still_running(make):
    node = make("310p", vnpus=TWO, replay_duplicates=True)
    node.reboot("running")
    assert (ids(node), len(scripts(node))) == ([], 2)
    node.continue_replay(1)
    assert (ids(node), len(scripts(node))) == ([100], 2)
    node.continue_replay()
    assert (ids(node), scripts(node), node.boot_file.read_text().count("create-vnpu")) == ([100, 116], [], 4)


def test_a_chip_that_left_the_bus_leaves_only_its_boot_lines(make, connect):
    node = make("310p", vnpus=TWO)
    saved = node.boot_file.read_text()
    node.unplug(1)
    code, count, cards = connect(node)("dcmi_get_card_list", New("int *"), New("int[64]"), 64)
    assert (code, cards[:count], ids(node), node.boot_file.read_text()) == (0, [4], [100], saved)
    assert [
        *node.root.glob("sys/bus/pci/devices/*:85:*"),
        *node.root.glob("dev/*davinci1"),
        *node.root.glob("dev/*116"),
    ] == []
    assert connect(node)("dcmi_get_all_device_count", New("int *")) == (0, 1)
    node.unplug()
    assert (list(node.root.glob("dev/*")), connect(node, None)("dcmi_init")) == ([], (-8005,))
    node.set_chip(1, state="ok")
    node.reboot()
    assert ids(node) == [116]


def test_on_a_full_disk_the_library_empties_the_boot_file_and_reports_success(make, connect):
    node = make("310p", vnpus=TWO)
    node.configure(full_etc=True)
    client = connect(node)
    assert client.destroy(4, 0, 100) == 0
    assert [(path.name, path.stat().st_size) for path in node.root.glob("etc/vnpu*")] == [("vnpu.cfg", 0)]
    assert (client.create(4, 0, "vir02"), client.destroy(5, 0, 116), ids(node)) == (-8005, -8005, [116])


def test_an_a3_writes_no_boot_file(make):
    node = make("a3", chips=2, a3_destroy_edits_file=False)
    node.boot_file.unlink()
    node.destroy_vnpu(node.create_vnpu(0, "vir12_3c_32g"))
    assert not node.boot_file.exists()


def test_the_context_of_a_process_that_is_gone_goes_with_its_vnpu(make, connect):
    node = make("310p", vnpus=TWO[:1])
    pid = node.start_workload(100, "orphaned")
    node.start_workload(1, "orphaned")
    client, context = connect(node), node.root / f"proc/trs_core/proc/{pid}-0-dev-100"
    assert (context.exists(), (node.root / f"proc/{pid}").exists()) == (True, False)
    assert (client.destroy(4, 0, 100), context.exists(), client.create(5, 0, "vir02")) == (0, False, -8013)
