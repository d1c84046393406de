"""The vnpu module: some vNPUs of one chip, with everything else left as it is."""

import pytest

from support.modules import content, four_ways, refused, run


@pytest.fixture
def node(make_node):
    node = make_node("310p")
    node.create_vnpu(0, "vir02")
    return node


def test_without_an_id_it_means_at_least_count(node):
    assert four_ways("vnpu", node, chip=0, template="VIR02 ", count=3)["impact"] == "additive"
    assert content(node) == {100: "vir02", 101: "vir02", 102: "vir02"}
    assert not run("vnpu", node, chip=0, template="vir02")["changed"]


def test_absent_removes_all_of_the_template_or_the_one_id(node):
    four_ways("vnpu", node, chip=0, template="vir01", count=2)
    four_ways("vnpu", node, chip=0, template="vir02_1c", id=105, vgroup=3)
    assert node.vnpus()[-1]["vgroup"] == 3
    four_ways("vnpu", node, chip=0, template="vir01", state="absent")
    four_ways("vnpu", node, chip=0, id=105, state="absent")
    assert content(node) == {100: "vir02"}


def test_other_boot_lines_stay_even_if_stale_and_other_vnpus_stay_unsaved(node):
    stale = "0:101:npu-smi set -t create-vnpu -i 4 -c 0 -f vir04 -v 101 -g 2\n"
    node.boot_file.write_text(f"vnpu_config_recover:enable\n[vnpu-config start]\n{stale}[vnpu-config end]\n")
    result = four_ways("vnpu", node, chip=0, template="vir01")
    assert [(vnpu["id"], vnpu["saved"]) for vnpu in result["vnpus"]] == [(100, False), (102, True)]
    assert stale in node.boot_file.read_text()
    assert four_ways("vnpu", node, chip=0, template="vir04", state="absent")["impact"] == "none"
    assert stale not in node.boot_file.read_text()


@pytest.mark.parametrize(
    "reason, arguments, message",
    [
        ("invalid_layout", {"template": "vir04", "id": 100}, "another vNPU with id 100"),
        ("invalid_layout", {"template": "vir04", "id": 100, "state": "absent"}, "another vNPU with id 100"),
        ("invalid_layout", {"template": "vir04", "id": 116}, "outside the range"),
        ("invalid_layout", {"id": 65535, "state": "absent"}, "outside the range"),
        ("invalid_layout", {"template": "vir04", "chip": 5}, "no chip 5"),
        ("invalid_layout", {"template": "vir04", "id": 101, "count": 2}, "count goes with neither"),
        ("invalid_layout", {"template": "vir02", "count": 1, "state": "absent"}, "count goes with neither"),
        ("invalid_layout", {"template": "vir04", "count": 0}, "count must be"),
        ("invalid_layout", {"state": "absent"}, "Give the id or the template"),
        ("invalid_layout", {"template": "vir16"}, "has no template vir16"),
        ("does_not_fit", {"template": "vir04", "count": 2}, "beside vNPU 100 (vir02)"),
    ],
)
def test_refusals(node, reason, arguments, message):
    assert message in refused(reason, "vnpu", node, **{"chip": 0, **arguments})["msg"]


def test_a_busy_vnpu_is_not_removed(node):
    node.start_workload(100, "host")
    refused("in_use", "vnpu", node, chip=0, id=100, state="absent")


def test_half_splitting_a_duo_is_only_a_warning(make_node):
    assert "half split" in four_ways("vnpu", make_node("300i-duo"), chip=0, template="vir04")["warnings"][0]


@pytest.mark.parametrize("module, arguments", [("vnpu", {"template": "vir02"}), ("vnpu_selftest", {})])
def test_a_module_that_takes_no_layout_does_not_advise_editing_one(make_node, module, arguments):
    unreadable, managed = make_node("310p"), make_node("310p")
    unreadable.set_fault("dcmi_get_device_info", "error")
    managed.start_process(["device-plugin", "-presetVirtualDevice=false"], "privileged")
    nodes = [unreadable, managed, make_node("310"), make_node("910b4", board_id=0x7F, new_board=True)]
    for node in nodes:
        message = run(module, node, chip=0, **arguments)["msg"].replace(str(node.root), "")
        assert "layout" not in message and "split: 1" not in message


def test_a_new_vnpu_must_fit_beside_the_saved_ones_that_are_not_live(make_node):
    node = make_node("910b4", chips=1)
    run("vnpu_layout", node, layout=[{"split": 2}])
    node.reboot("none")
    assert "vNPU 101 (vir10" in refused("does_not_fit", "vnpu", node, chip=0, template="vir05_1c_8g")["msg"]
    four_ways("vnpu", node, chip=0, id=101, state="absent")
    four_ways("vnpu", node, chip=0, template="vir05_1c_8g")
    node.reboot()
    assert len(content(node)) == 2


def test_a_new_vnpu_leaves_the_vgroup_of_a_saved_one_free(node):
    node.reboot("none")
    four_ways("vnpu", node, chip=0, template="vir04")
    node.reboot()
    assert content(node) == {100: "vir02", 101: "vir04"}
