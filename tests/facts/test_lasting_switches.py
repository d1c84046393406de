"""Chip sharing and the die policy: across reboots, on an A3's two dies, and where the driver would refuse."""

import pytest
from integration.test_full_disk import disk  # noqa: F401 - a fixture

from ansible_collections.npufleet.ascend.plugins.module_utils._apply.switch_restore import (
    has_saved_switches,
    restore_switches,
)
from ansible_collections.npufleet.ascend.plugins.module_utils._node.opening import open_driver
from ansible_collections.npufleet.ascend.plugins.module_utils._node.processes import find_agents
from ansible_collections.npufleet.ascend.plugins.module_utils._node.survey import Survey
from support.modules import facts, four_ways, refused, run

MODULE = "npu_settings"
LONG_CARD_ID = {"family": "310P", "board_id": "0xb1", "chips": [{"card_id": 32896}, {"card_id": 32896}]}
NO_RECOVERY = {"without_symbols": ["dcmi_?et_device_share_config_recover_mode"]}


def shares(node):
    return [node.device_share(chip["phy_id"]) for chip in node.chips()]


def at_boot(node):
    return [chip["device_share_at_boot"] for chip in facts(node)["chips"]]


def share_file(node):
    return node.root / "etc/device_share.cfg"


def restore(node):
    root = str(node.root)
    with open_driver(root, 60) as driver:
        return list(restore_switches(Survey(root, driver, find_agents(root)))) if has_saved_switches(root) else []


def test_sharing_lasts_by_default_and_recovery_goes_first(make_node):
    node = make_node("910b4", chips=2)
    assert run(MODULE, node, device_share=True, chips=1)["warnings"] == []
    assert [(call["function"], call["args"]) for call in node.changing_calls()] == [
        ("dcmi_set_device_share_config_recover_mode", [1]),
        ("dcmi_set_device_share_enable", [1, 0, 1]),
    ]
    assert (facts(node)["device_share_recover"], at_boot(node)) == (True, [False, True])
    node.reboot()
    assert shares(node) == [False, True]
    assert not run(MODULE, node, device_share=True, chips=1)["changed"]


def test_sharing_that_is_on_and_unsaved_is_saved_even_on_a_busy_chip(make_node):
    node = make_node("910b4", chips=1)
    four_ways(MODULE, node, device_share=True, persist=False)
    node.start_workload(0)
    assert at_boot(node) == [False]
    assert [run(MODULE, node, device_share=True, check=check)["changed"] for check in (True, False, False)] == [1, 1, 0]
    assert at_boot(node) == [True]


def test_sharing_stays_off_although_replays_have_doubled_its_line(make_node):
    node = make_node("910b4", chips=2)
    run(MODULE, node, device_share=True)
    share_file(node).write_bytes(b"# \xb9\xb2\xcf\xed\n" + share_file(node).read_bytes())
    node.reboot()
    assert share_file(node).read_bytes().count(b"-i 0 -c 0 -d 1") == 2
    four_ways(MODULE, node, device_share=False, chips=0)
    node.reboot()
    assert (shares(node), share_file(node).read_bytes()[:7]) == ([False, True], b"# \xb9\xb2\xcf\xed\n")


@pytest.mark.parametrize(
    ("machine", "options"),
    [("910b4", {"boot_script": "open"}), ("a3", {"boot_script": "replays"}), ("950", {}), (LONG_CARD_ID, {})],
)
def test_what_the_vendor_does_not_replay_is_said_and_is_restored_by_us(make_node, machine, options):
    node = make_node(machine, chips=2, **options)
    assert "npufleet.ascend.prepare" in four_ways(MODULE, node, device_share=True)["warnings"][0]
    assert at_boot(node) == [False, False]
    saved = share_file(node).read_text()
    for _boot in range(2):
        node.reboot()
        assert shares(node) == [False, False]
        assert {ok for ok, _line in restore(node)} == {True}
        assert (shares(node), share_file(node).read_text()) == ([True, True], saved)
    assert restore(node) == []


def test_one_chip_that_cannot_be_restored_does_not_stop_the_next(make_node):
    node = make_node("910b4", chips=2, boot_script="open")
    run(MODULE, node, device_share=True)
    node.reboot()
    node.set_fault("dcmi_set_device_share_enable", "error", chip=0)
    assert ([ok for ok, _line in restore(node)], shares(node)) == ([False, True], [False, True])


@pytest.mark.parametrize(("machine", "options"), [("910b4", NO_RECOVERY), ("910-32core", {})])
def test_a_driver_that_cannot_save_sharing_still_sets_it(make_node, machine, options):
    node = make_node(machine, chips=1, **options)
    assert "after each reboot" in four_ways(MODULE, node, device_share=True)["warnings"][0]
    assert (at_boot(node), shares(node)) == ([None], [True])


def test_both_dies_of_an_a3_card_are_checked_and_reported(make_node):
    node = make_node("a3", chips=4)
    pid = node.start_workload(1, "host")
    assert refused("in_use", MODULE, node, device_share=True, chips=0)["holders"][0]["pid"] == pid
    result = four_ways(MODULE, node, device_share=True, chips=3)
    assert ([chip["phy_id"] for chip in result["chips"]], shares(node)) == ([2, 3], [False, False, True, True])
    four_ways(MODULE, node, device_share=False, chips=2)
    assert "-d 1" not in share_file(node).read_text()


def test_a_card_with_a_dead_die_is_refused_since_the_call_would_reach_chip_0(make_node):
    node = make_node("a3", chips=4, multi_die_policy=1)
    node.set_chip(3, state="dead")
    refused("chip_unavailable", MODULE, node, device_share=True, chips=2)


def test_dies_that_differed_and_cannot_be_put_back_apart_are_named(make_node):
    node = make_node("a3", chips=2)
    node.set_chip(0, device_share=True)
    node.set_fault("dcmi_set_multi_die_policy", "error")
    result = run(MODULE, node, device_share=True, multi_die_policy="independent", persist=False)
    assert (result["rolled_back"], result["changed"]) == (False, True) and "may no longer be" in result["msg"]


@pytest.mark.parametrize("mode", ["error", "lie", "crash"])
def test_a_failure_leaves_nothing_saved(make_node, mode):
    node = make_node("a3", chips=2)
    node.set_fault("dcmi_set_multi_die_policy", mode)
    result = run(MODULE, node, device_share=True, multi_die_policy="independent")
    found = facts(node)
    assert (result["rolled_back"], shares(node), restore(node)) == (True, [False, False], [])
    assert (found["device_share_recover"], found["multi_die_policy_recover"]) == (False, False)


@pytest.mark.parametrize("caller", ["vm", "container"])
@pytest.mark.parametrize(
    ("machine", "options"),
    [("310p", {}), ("910b4", {}), ("a3", {}), ("950", {}), ("310", {}), ("310p", NO_RECOVERY), ("910b4", NO_RECOVERY)],
)
def test_a_guest_is_refused_in_check_mode_too(make_node, machine, options, caller):
    node = make_node(machine, chips=2, caller=caller, **options)
    refused("permission", MODULE, node, device_share=True, persist=caller == "vm")
    assert not run(MODULE, node, device_share=False)["failed"]


def test_a_privileged_container_may_share(make_node):
    four_ways(MODULE, make_node("a3", chips=2, caller="privileged_container"), device_share=True)


@pytest.mark.parametrize(
    ("reason", "machine", "options"),
    [
        ("permission", "a3", {"caller": "vm"}),
        ("unsupported", "910b4", {}),
        ("unsupported", "a3-old", {}),
        ("unsupported", "a3", {"without_symbols": ["dcmi_set_multi_die_policy"]}),
    ],
)
def test_a_die_policy_that_the_driver_would_refuse(make_node, reason, machine, options):
    refused(reason, MODULE, make_node(machine, chips=2, **options), multi_die_policy="independent")


@pytest.mark.parametrize("text", ["notes\n", "device-share-recover:enable\n", "device-share-recover:enable\r\n"])
def test_a_file_that_the_driver_cannot_save_to_is_refused(make_node, text):
    node = make_node("910b4", chips=1)
    share_file(node).write_text(text)
    assert "device_share.cfg" in refused("boot_file", MODULE, node, device_share=True)["msg"]


def test_the_die_policy_is_set_saved_and_restored(make_node):
    node = make_node("a3", chips=2)
    runs = [run(MODULE, node, multi_die_policy="independent", check=check) for check in (True, False, False)]
    assert [(each["changed"], each["multi_die_policy"]) for each in runs] == [
        (True, "union"),
        (True, "independent"),
        (False, "independent"),
    ]
    node.reboot()
    assert (node.multi_die_policy(), len(restore(node)), node.multi_die_policy()) == (0, 1, 1)
    assert run(MODULE, node, multi_die_policy="union")["warnings"] == []
    node.reboot()
    assert (restore(node), facts(node)["multi_die_policy"]) == ([], "union")


@pytest.mark.parametrize(
    ("flags", "policy", "warned"),
    [([], "independent", True), ([], "union", False), (["-useSingleDieMode"], "union", True)],
)
def test_a_device_plugin_that_will_overwrite_the_policy_is_named(make_node, flags, policy, warned):
    node = make_node("a3", chips=2)
    node.start_process(["device-plugin", *flags], "privileged")
    assert any("-useSingleDieMode" in each for each in run(MODULE, node, multi_die_policy=policy)["warnings"]) == warned


@pytest.mark.parametrize("how", ["blocks", "read-only"])
@pytest.mark.parametrize("persist", [True, False])
def test_a_disk_on_which_the_driver_would_lose_the_saved_lines_is_refused(make_node, disk, how, persist):  # noqa: F811
    node = make_node("910b4", chips=2)
    run(MODULE, node, device_share=True, chips=0)
    disk(node.root / "etc").spoil(how)
    refused("boot_file", MODULE, node, device_share=True, persist=persist)
    assert at_boot(node) == [True, False]


@pytest.mark.parametrize("shared", [0, 1])
def test_the_chip_that_a_duo_has_left_never_gets_the_sharing_of_the_dead_one(make_node, shared):
    node = make_node("300i-duo", chips=2, boot_script="open", driver_version="25.5.1")
    assert run(MODULE, node, device_share=True, chips=shared)["changed"]
    node.set_chip(0, state="dead")
    node.reboot()
    assert ([ok for ok, _line in restore(node)], node.device_share(1), at_boot(node)) == ([False], False, [None])
    refused("chip_unavailable", MODULE, node, device_share=True, chips=1)


@pytest.mark.parametrize("machine", ["910b4", "310p"])
def test_the_sharing_of_an_unplugged_chip_fails_the_restore_until_the_chip_is_retired(make_node, machine):
    node = make_node(machine, chips=2, boot_script="open", driver_version="25.5.1")
    run(MODULE, node, device_share=True)
    node.unplug(1)
    node.reboot()
    assert [ok for ok, _line in restore(node)] == [True, False]
    retired = [run("vnpu", node, chip=1, state="retired", check=check)["changed"] for check in (True, False, False)]
    assert (retired, share_file(node).read_text().count("-d 1"), restore(node)) == ([True, True, False], 1, [])
