"""Workloads, bystanders, reboots and the files of a node."""

from __future__ import annotations

import os

import pytest
from simulator.client import LIBRARY, New

from npusim import Node, SimulatorError, load_machine, machine_names


def signs(node, client, pid):
    code, processes, count = client(
        "dcmi_get_device_resource_info", 4, 0, New("struct dcmi_proc_mem_info[64]"), New("int *")
    )
    assert code == 0
    blocks = [line.split() for line in (node.root / "proc/uda/namespace_node").read_text().splitlines()]
    mapped = node.root / f"proc/{pid}/root/dev/davinci100"
    found = {
        "process": (node.root / f"proc/{pid}").exists(),
        "claim": any(block[0] == "ns_id" and int(block[1]) < 128 and block[5] == str(pid) for block in blocks),
        "context": (node.root / f"proc/trs_core/proc/{pid}-0-dev-100").exists(),
        "listed": pid in [process["proc_id"] for process in processes[:count]],
        "mapped": mapped.exists() and mapped.samefile(node.root / "dev/vdavinci100"),
        "flag": client.query((4, 0), "vdev", 100)[1]["query_info"]["is_container_used"],
    }
    return {sign for sign, present in found.items() if present}


@pytest.mark.parametrize(
    ("kind", "expected", "destroy"),
    [
        ("container", "process claim context listed mapped flag", -8001),
        ("mapped", "process mapped", 0),
        ("claimed", "process claim mapped flag", -8001),
        ("flagged", "process flag", -8001),
        ("host", "process context listed", 0),
        ("privileged", "process context listed", 0),
        ("untied", "process listed", 0),
        ("stale", "claim flag", 0),
    ],
)
def test_the_signs_of_a_workload_and_whether_the_driver_protects_it(make, connect, kind, expected, destroy):
    node = make("310p", vnpus=[{"phy_id": 0, "template": "vir02"}])
    client = connect(node)
    pid = node.start_workload(100, kind)
    assert node.workloads() == [{"pid": pid, "device": 100, "kind": kind}]
    assert signs(node, client, pid) == set(expected.split())
    node.stop_workload(pid)
    assert signs(node, client, pid) == set()
    node.start_workload(100, kind)
    assert client.destroy(4, 0, 100) == destroy


def test_a_stale_flag_shows_once(make, connect):
    node = make("310p", vnpus=[{"phy_id": 0, "template": "vir02"}])
    pid = node.start_workload(100, "stale")
    client = connect(node)
    assert (signs(node, client, pid), signs(node, client, pid)) == ({"claim", "flag"}, set())


@pytest.mark.parametrize(("kind", "code"), [("container", -8013), ("host", -8013), ("mapped", 0), ("claimed", 0)])
def test_only_a_compute_context_stops_the_first_split(make, connect, kind, code):
    node = make("310p")
    node.start_workload(0, kind)
    assert connect(node).create(4, 0, "vir02") == code


@pytest.mark.parametrize(
    ("kind", "own_namespace", "own_dev", "sees_chips"),
    [
        ("host", False, False, True),
        ("sandboxed", True, False, True),
        ("privileged", True, True, True),
        ("container", True, True, False),
    ],
)
def test_bystanders(make, kind, own_namespace, own_dev, sees_chips):
    node = make("310p")
    process = node.root / f"proc/{node.start_process(['npu-exporter', '-port=8082'], kind)}"
    assert (process / "cmdline").read_bytes() == b"npu-exporter\0-port=8082\0"
    assert (process / "ns/mnt").samefile(node.root / "proc/1/ns/mnt") != own_namespace
    assert (process / "root/dev").samefile(node.root / "dev") != own_dev
    assert ((process / "root/dev/davinci1").exists(), node.workloads()) == (sees_chips, [])


def test_a_reboot_brings_back_what_was_saved(make):
    node = make("310p-sparse")
    node.create_vnpu(12, "vir02", id=295, vgroup=2)
    (before,), saved = node.vnpus(), node.boot_file.read_text()
    node.create_vnpu(2, "vir04")
    node.boot_file.write_text(saved)
    node.start_workload(295)
    node.reboot()
    assert node.vnpus() == [{**before, "serial": 3}]
    assert (node.boot_file.read_text(), node.workloads()) == (saved, [])
    assert [path.name for path in (*node.root.glob("proc/[0-9]*"), *node.root.glob("dev/v*"))] == ["1", "vdavinci295"]


@pytest.mark.parametrize(("old", "new", "back"), [(":enable", ":disable", 1), ("\n", "\r\n", 0), ("start", "begin", 0)])
def test_replay_needs_the_markers_but_not_the_mode(make, old, new, back):
    node = make("310p", vnpus=[{"phy_id": 0, "template": "vir02"}])
    node.boot_file.write_bytes(node.boot_file.read_text().replace(old, new).encode())
    node.reboot()
    assert len(node.vnpus()) == back


def test_replay_ignores_a_symlink(make):
    node = make("310p", vnpus=[{"phy_id": 0, "template": "vir02"}])
    node.boot_file.symlink_to(node.boot_file.rename(node.root / "etc/elsewhere"))
    node.reboot()
    assert node.vnpus() == []


def test_replay_on_the_newest_driver_doubles_each_line(make):
    node = make("310p", driver_version="26.1.0", vnpus=[{"phy_id": 0, "template": "vir02"}])
    node.reboot()
    assert (len(node.vnpus()), node.boot_file.read_text().count("0:100:")) == (1, 2)


def test_an_a3_loses_its_vnpus_in_a_reboot(make):
    node = make("a3", vnpus=[{"phy_id": 3, "template": "vir12_3c_32g"}])
    node.reboot()
    assert node.vnpus() == []


def test_no_umask_opens_the_library_to_others(tmp_path):
    before = os.umask(0)
    try:
        library = Node.create(tmp_path / "node", "310p").root / LIBRARY
    finally:
        os.umask(before)
    assert library.stat().st_mode & 0o777 == 0o444
    assert {folder.stat().st_mode & 0o777 for folder in list(library.parents)[:7]} == {0o755}


def test_hardware_without_a_driver(make):
    node = make("300i-duo")
    node.remove_driver()
    assert not any((node.root / name).exists() for name in (LIBRARY, "etc/ascend_install.info", "dev/davinci0"))
    devices = sorted(path.read_text() for path in node.root.glob("sys/bus/pci/devices/*/device"))
    assert devices == ["0x1711\n", "0xd500\n", "0xd500\n"]


@pytest.mark.parametrize("name", machine_names())
def test_a_machines_data_is_itself_a_machine(make, name):
    data = load_machine(name)
    assert load_machine(data) == data
    assert [chip["phy_id"] for chip in make(data).chips()] == [chip["phy_id"] for chip in data["chips"]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"family": "920", "chips": [{}]}, "unknown family"),
        ({"family": "310P", "chips": [{"cores": 8}]}, "unknown chip key 'cores'"),
        ({"family": "310P", "chips": [{"ai_cores": "many"}]}, "whole number"),
        ({"family": "310P", "chips": [{"pci_address": "../../x"}]}, "must look like"),
        ({"family": "310P", "chips": [{"phy_id": 1}, {}]}, "same phy_id"),
        ({"family": "310P", "chips": 2}, "list of objects"),
        ({"family": "310P", "chips": [{}], "vnpus": [{"template": "vir01"}]}, "needs a template and a phy_id"),
        ({"driver_version": 25.5}, "must be text"),
    ],
)
def test_a_bad_machine_is_explained(data, message):
    with pytest.raises(SimulatorError, match=message):
        load_machine(data)
