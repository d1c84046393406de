"""Nodes that must not be changed, and the words for it."""

import os
import shutil

import pytest

from support.modules import apply, content, facts, four_ways, refused

HALVES = [{"split": 2}]
DRIVER = "usr/local/Ascend/driver/lib64/driver"


def refuse(reason, node, layout=HALVES, **options):
    return refused(reason, "vnpu_layout", node, layout=layout, **options)


@pytest.mark.parametrize(
    "machine, settings, reason, message",
    [
        ("910b4", {"caller": "user"}, "permission", "become: true"),
        ("310p", {"caller": "user"}, "permission", "become: true"),
        ("910b4", {"caller": "container"}, "permission", "bare metal"),
        ("910-32core", {"caller": "vm"}, "permission", "VM"),
        ("910b4", {"caller": "vm"}, "permission", "VM"),
        ("910b4", {"vdevice_mode": 1}, "unsupported", "VM mode"),
        ("910b4", {"vdevice_mode": 1, "vm_split": True}, "unsupported", "VM mode"),
        ("910-32core", {"smp": True}, "unsupported", "SMP mode"),
        ("310p", {"driver_version": "22.0.4"}, "unsupported", "driver 22.0.4 is too old"),
        ("310p", {"without_symbols": ["dcmi_get_vnpu_config_recover_mode"]}, "unsupported", "too old"),
        ("910b4", {"init_code": -8005}, "driver_error", "dcmi_init returned -8005 (DCMI_ERR_CODE_INNER_ERR)"),
    ],
)
def test_refusals_explain(make_node, machine, settings, reason, message):
    assert message in refuse(reason, make_node(machine, chips=2, **settings))["msg"]


def test_unreadable_vnpus_are_null_and_never_taken_for_none(make_node):
    assert refuse("permission", make_node("910b4", caller="user"), [{"split": 1}])["vnpus"] is None


@pytest.mark.parametrize("caller", ["vm", "privileged_container"])
def test_a_310p_is_split_wherever_the_driver_allows_it(make_node, caller):
    assert len(four_ways("vnpu_layout", make_node("310p", caller=caller), layout=HALVES)["vnpus"]) == 4


@pytest.mark.parametrize("version", ["24.1.rc3", "25.5.1"])
def test_an_a3_on_a_driver_before_26_is_refused_when_planning_and_may_stay_whole(make_node, version):
    node = make_node("a3-old", driver_version=version)
    assert f"driver {version} is too old for that. Upgrade to 26.0" in refuse("unsupported", node)["msg"]
    refused("unsupported", "vnpu", node, chip=0, template="vir06_1c_16g")
    refused("unsupported", "vnpu_selftest", node, chip=0)
    assert not apply(node, [{"split": 1}])["failed"]
    offered = {
        (chip["partitionable"], *chip["templates"], *chip["templates_that_fit"]) for chip in facts(node)["chips"]
    }
    assert offered == {(False,)}


def test_an_a3_that_has_vnpus_is_split_whatever_its_driver_version(make_node):
    node = make_node("a3-old", a3_vnpus=True)
    node.create_vnpu(0, facts(make_node("a3"))["chips"][0]["templates"][0])
    four_ways("vnpu_layout", node, layout=HALVES)


def test_a_new_driver_that_cannot_split_an_a3_is_not_called_too_old(make_node):
    node = make_node("a3", a3_vnpus=False)
    result = apply(node, HALVES)
    assert (result["reason"], result["changed"], content(node)) == ("unsupported", False, {})
    assert "too old" not in result["msg"]


@pytest.mark.parametrize("path", [f"{DRIVER}/libdcmi.so", f"{DRIVER}/libascend_hal.so", DRIVER, "usr/local", "."])
@pytest.mark.parametrize("bit", [0o020, 0o002])
def test_a_library_that_others_can_write_is_never_loaded(make_node, path, bit):
    node = make_node("310p")
    target = node.root / path
    if not target.exists():
        target.touch()
    target.chmod(target.stat().st_mode | bit)
    assert f"{target} can be written by others" in refuse("permission", node)["msg"]
    assert node.calls() == []


def test_a_link_to_a_library_that_others_can_replace_is_never_followed(make_node):
    node = make_node("310p")
    (node.root / "shared").mkdir()
    (node.root / "shared").chmod(0o1777)
    (node.root / "shared/libfoo.so").touch()
    (node.root / DRIVER / "libfoo.so").symlink_to(node.root / "shared/libfoo.so")
    assert "shared can be written by others" in refuse("permission", node)["msg"]


@pytest.mark.system
def test_a_library_of_another_user_is_never_loaded(make_node):
    node = make_node("310p")
    os.chown(node.root / DRIVER / "libdcmi.so", 65534, 0)
    assert "belongs to user 65534" in refuse("permission", node)["msg"]


def test_hardware_without_a_driver_or_with_a_broken_one(make_node):
    node = make_node("310p")
    library = node.root / DRIVER / "libdcmi.so"
    library.rename(node.root / "libdcmi.so")
    assert "Install the Ascend driver" in refuse("no_driver", node)["msg"]
    library.write_text("not a library")
    assert "cannot be loaded" in refuse("no_driver", node)["msg"]
    shutil.move(node.root / "libdcmi.so", library)
    (node.root / "dev/davinci_manager").unlink()
    assert "kernel modules" in refuse("no_driver", node)["msg"]


def test_a_mistyped_root_is_not_taken_for_a_host_without_hardware(tmp_path):
    result = apply(tmp_path / "typo", HALVES)
    assert (result["reason"], (tmp_path / "typo").exists()) == ("no_driver", False)


@pytest.mark.parametrize(
    "function", ["dcmi_get_device_info", "dcmi_get_device_chip_info_v2", "dcmi_get_device_board_info"]
)
@pytest.mark.parametrize("mode", ["error", "lie"])
def test_an_unreadable_chip_stops_the_run_unless_it_is_ignored(make_node, function, mode):
    node = make_node("910b4", chips=2)
    node.set_fault(function, mode, code=-8010, chip=1)
    assert refuse("chip_unavailable", node, [{"model": "910B4", "split": 2}])["msg"].startswith("Rule 1: chip 1")
    four_ways("vnpu_layout", node, layout=[{"chips": 1, "ignore": True}, *HALVES])
    assert sorted(content(node)) == [100, 101]


def test_a_card_that_lists_no_chip_is_not_passed_over_on_a_node_without_pci(make_node):
    node = make_node("310p", pci_address=None)
    node.set_fault("dcmi_get_device_num_in_card", "lie", chip=1)
    assert "lists no chip" in refuse("chip_unavailable", node)["msg"]


@pytest.mark.parametrize("mode", ["error", "lie"])
def test_a_chip_is_not_changed_on_the_strength_of_a_selector_that_could_not_be_read(make_node, mode):
    node = make_node("910b4", chips=2)
    node.set_fault("dcmi_get_device_pcie_info_v2", mode, chip=1)
    refuse("chip_unavailable", node, [{"pci": "0000:c1:00.0", "split": 2}])


@pytest.mark.parametrize("machine, state", [("910b4", "dead"), ("310p", "lost")])
def test_a_lost_chip_stops_the_run_unless_it_is_ignored_or_every_rule_names_its_chips(make_node, machine, state):
    node = make_node(machine, chips=2)
    node.set_chip(1, state=state)
    for layout in (HALVES, [{"chips": "0-1", "split": 2}], [{"chips": 0, "split": 2}, {"split": 1}]):
        assert "lost" in refuse("chip_unavailable", node, layout)["msg"]
    refused("chip_unavailable", "vnpu", node, chip=1, id=116, state="absent")
    four_ways("vnpu_layout", node, layout=[{"chips": 0, "split": 2}, {"family": "950", "split": 1}])
    four_ways("vnpu_layout", node, layout=[{"chips": 1, "ignore": True}, {"chips": "0-1", "split": 4}, {"split": 1}])


@pytest.mark.slow
@pytest.mark.parametrize("function", ["dcmi_init", "dcmi_get_device_info", "dcmi_get_driver_version"])
def test_a_driver_that_hangs_while_the_node_is_read_is_not_asked_to_change_it(make_node, function):
    node = make_node("310p", chips=1)
    node.set_fault(function, "hang")
    assert f"{function} gave no answer in 1 s" in refuse("timeout", node, timeout=1)["msg"]


def test_a_node_whose_lock_cannot_be_made_is_not_changed_without_it(make_node):
    node = make_node("310p")
    (node.root / "run/npufleet-ascend.lock").symlink_to("elsewhere")
    assert "npufleet-ascend.lock" in refuse("permission", node)["msg"]


def test_a_driver_that_lists_nothing_is_not_taken_for_a_node_with_nothing_to_do(make_node):
    node = make_node("310p", pci_address=None)
    for function in ("dcmi_get_card_list", "dcmi_get_all_device_count"):
        node.set_fault(function, "lie")
    assert "lists no chip" in refuse("driver_error", node)["msg"]


def test_a_caller_that_cannot_open_the_device_is_told_to_become(fleet):
    node = fleet.add("npu", "310p", vnpu_layout=HALVES)
    node.configure(init_code=-8005)
    (node.root / "dev/davinci_manager").chmod(0)
    output = fleet.execute(["unshare", "--user", *fleet.command("apply")], fails=True)  # without root's capabilities
    assert "failed: permission" in output and "cannot be opened; use become: true" in output
