import pytest

from support.modules import facts, four_ways, refused, run

MODULE = "npu_settings"
SHARE, RECOVER = "dcmi_set_device_share_enable", "dcmi_set_vnpu_config_recover_mode"


@pytest.fixture
def node(make_node):
    return make_node("910b4", chips=3)


def shares(node):
    return [node.device_share(chip["phy_id"]) for chip in node.chips()]


@pytest.mark.parametrize("machine", ["310p", "910b4"])
def test_recovery_goes_off_and_on(make_node, machine):
    node = make_node(machine, chips=2)
    for wanted, word in ((False, "disable"), (True, "enable")):
        assert four_ways(MODULE, node, vnpu_recover=wanted)["vnpu_recover"] is wanted
        assert node.boot_file.read_text().startswith(f"vnpu_config_recover:{word}\n")
        assert facts(node)["vnpu_recover"] is wanted


@pytest.mark.parametrize("machine", ["300i-duo", "910b4", "950"])
def test_sharing_is_set_on_the_named_chips_or_on_all(make_node, machine):
    node = make_node(machine, chips=4)
    result = four_ways(MODULE, node, device_share=True, chips="1-2")
    assert result["chips"] == [{"phy_id": 1, "device_share": True}, {"phy_id": 2, "device_share": True}]
    assert shares(node) == [False, True, True, False]
    four_ways(MODULE, node, device_share=True)
    four_ways(MODULE, node, device_share=False, chips=0)
    assert shares(node) == [False, True, True, True]


def test_recovery_stays_on_while_a_boot_line_exists(node):
    node.create_vnpu(1, "vir05_1c_8g")
    result = refused("boot_file", MODULE, node, vnpu_recover=False, device_share=True, override=["in_use"])
    assert "vNPU 116" in result["msg"]


def test_turning_recovery_on_warns_of_unsaved_vnpus(node):
    run(MODULE, node, vnpu_recover=False)
    node.create_vnpu(1, "vir05_1c_8g")
    assert "saves no existing vNPU" in four_ways(MODULE, node, vnpu_recover=True)["warnings"][0]


def test_recovery_stays_off_under_a_dynamic_manager(node):
    run(MODULE, node, vnpu_recover=False)
    node.start_process(["device-plugin", "-presetVirtualDevice=false"], "privileged")
    refused("other_manager", MODULE, node, vnpu_recover=True)
    four_ways(MODULE, node, vnpu_recover=True, override=["other_manager"])


def test_a_boot_file_that_is_not_understood_is_left_alone(node):
    node.boot_file.write_text("notes of mine\n")
    assert "line 1" in refused("boot_file", MODULE, node, vnpu_recover=False)["msg"]


@pytest.mark.parametrize("machine", ["310", "a3", "950"])
def test_a_driver_without_recovery_is_unsupported(make_node, machine):
    refused("unsupported", MODULE, make_node(machine, chips=2), vnpu_recover=True)


def test_a_chip_without_sharing_is_named_before_any_change(node):
    node.set_chip(2, device_share=None)
    assert "chip 2" in refused("unsupported", MODULE, node, device_share=True)["msg"]


@pytest.mark.parametrize("switch", ["vnpu_recover", "device_share"])
def test_a_caller_that_is_not_root_is_refused(node, switch):
    node.configure(caller="user")
    refused("permission", MODULE, node, **{switch: switch == "device_share"})


def test_a_chip_in_use_is_refused_and_the_drivers_refusal_stands(node):
    pid = node.start_workload(2)
    assert [holder["pid"] for holder in refused("in_use", MODULE, node, device_share=True)["holders"]] == [pid]
    refused("in_use", MODULE, node, device_share=True, override=["in_use"])
    node.start_workload(1, "host")
    four_ways(MODULE, node, device_share=True, chips=[0, 1], override=["in_use"])


def test_a_server_in_smp_mode_has_no_recovery_to_set(make_node):
    refused("unsupported", MODULE, make_node("910-32core", chips=1, smp=True), vnpu_recover=False)


def test_a_lost_chip_is_not_passed_over(node):
    node.set_chip(1, state="lost")
    refused("chip_unavailable", MODULE, node, device_share=True)
    four_ways(MODULE, node, device_share=True, chips="0,2")


@pytest.mark.parametrize("chips", [7, "first", [], ""])
def test_bad_chips_are_refused(node, chips):
    assert "chip" in refused("invalid_layout", MODULE, node, device_share=True, chips=chips)["msg"]


@pytest.mark.parametrize("options", [{}, {"chips": 0, "vnpu_recover": False}])
def test_options_that_set_nothing_are_refused(node, options):
    result = run(MODULE, node, **options)
    assert result["failed"] and "device_share" in result["msg"] and node.calls() == []


@pytest.mark.parametrize(("function", "nth"), [(SHARE, 3), (RECOVER, 1)])
@pytest.mark.parametrize("mode", ["error", "lie", "crash"])
def test_a_failure_puts_every_switch_back(node, function, nth, mode):
    node.set_fault(function, mode, nth=nth)
    result = run(MODULE, node, device_share=True, vnpu_recover=False)
    assert (result["reason"], result["changed"], result["rolled_back"]) == ("driver_error", False, True)
    assert shares(node) == [False] * 3 and ":enable" in node.boot_file.read_text()


def test_the_diff_lists_only_what_changes(node):
    node.set_chip(0, device_share=True)
    assert run(MODULE, node, device_share=True, chips="0-1", vnpu_recover=False, diff=True)["diff"] == {
        "before": "device_share_recover: false\ndevice_share of chip 0: true (saved: false)\n"
        "device_share of chip 1: false\nvnpu_recover: true\n",
        "after": "device_share_recover: true\ndevice_share of chip 0: true\n"
        "device_share of chip 1: true\nvnpu_recover: false\n",
    }


def test_a_host_without_npus_has_nothing_to_set(make_node):
    result = run(MODULE, make_node("no-npu"), device_share=True, vnpu_recover=True)
    assert (result["failed"], result["changed"], result["chips"]) == (False, False, [])
