import pytest

from support.modules import refused, run, snapshot

MODULE = "vnpu_selftest"


def state(node):
    """The driver leaves a backup of the boot file whenever it writes."""
    return node.vnpus(), node.boot_file.read_bytes(), sorted(path.name for path in (node.root / "dev").iterdir())


@pytest.mark.parametrize(
    ("machine", "count"),
    [("310p", 7), ("300i-duo", 7), ("910-30core", 4), ("910b2", 2), ("910b4", 4), ("910b4-1-old", 4), ("a3", 2)],
)
def test_a_driver_that_agrees_with_the_catalog_is_clean(make_node, machine, count):
    node = make_node(machine, chips=2)
    before = state(node)
    result = run(MODULE, node, chip=1)
    assert (result["failed"], result["changed"], result.get("differences")) == (False, False, []), result
    made = [each for each in result["templates"] if each["created"]]
    assert len(made) == count
    assert all(each["resources"]["AI cores"] == int(each["template"][3:5]) for each in made)
    assert all(each["saved"] == (machine != "a3") for each in made)
    assert state(node) == before


def test_other_chips_and_old_boot_lines_are_left_as_they_were(make_node):
    node = make_node("310p")
    node.start_workload(node.create_vnpu(0, "vir04"))
    node.create_vnpu(1, "vir02")
    saved = node.boot_file.read_bytes()
    node.destroy_vnpu(116)
    node.boot_file.write_bytes(saved)
    before = state(node)
    assert run(MODULE, node, chip=1)["differences"] == []
    assert state(node) == before


def test_an_unexpected_template_and_unexpected_resources_are_reported(make_node):
    result = run(MODULE, make_node("910b2", chips=1, accepts_vir03=True), chip=0)
    assert result["differences"] == [
        "vir03_1c_8g is accepted, which the catalog does not expect of this driver",
        "vir03_1c_8g has 1 VPC units, and the catalog says 0",
        "vir03_1c_8g has 3 JPEGD units, and the catalog says 0",
    ]


def test_every_refused_template_is_reported(make_node):
    node = make_node("910b4-1", chips=1, old_template_names=True)
    before = state(node)
    differences = run(MODULE, node, chip=0)["differences"]
    assert [each.split()[0] for each in differences] == ["vir05_1c_16g", "vir10_3c_32g"]
    assert all("-8001" in each for each in differences)
    assert state(node) == before


def test_check_mode_makes_no_change(make_node):
    node = make_node("310p")
    before = snapshot(node)
    result = run(MODULE, node, chip=0, check=True)
    assert (result["failed"], result["model"], result["templates"]) == (False, "310P3", [])
    assert (node.changing_calls(), snapshot(node)) == ([], before)


@pytest.mark.parametrize("kind", ["container", "mapped", "host"])
def test_a_busy_chip_is_refused(make_node, kind):
    node = make_node("910b4", chips=1)
    pid = node.start_workload(0, kind)
    assert [holder["pid"] for holder in refused("in_use", MODULE, node, chip=0)["holders"]] == [pid]


def test_a_split_absent_or_unsplittable_chip_is_refused(make_node):
    node = make_node("310p")
    node.create_vnpu(0, "vir01")
    assert "whole, idle chip" in refused("invalid_layout", MODULE, node, chip=0)["msg"]
    refused("invalid_layout", MODULE, node, chip=5)
    refused("unsupported", MODULE, make_node("950", chips=1), chip=0)


def test_a_vnpu_that_cannot_be_removed_is_named(make_node):
    node = make_node("310p")
    node.set_fault("dcmi_set_destroy_vdevice", "error")
    result = run(MODULE, node, chip=0)
    assert (result["failed"], result["changed"], result["rolled_back"]) == (True, True, False)
    assert [vnpu["id"] for vnpu in node.vnpus()] == [100] and "100 (vir01)" in result["msg"]


def test_the_playbook_fails_only_the_host_that_differs(fleet):
    nodes = [fleet.add(name, "910b2", chips=1) for name in ("usual", "odd")]
    nodes[1].configure(accepts_vir03=True)
    fleet.add("unnamed", "910b2", chips=1)
    for name in ("usual", "odd"):
        fleet.host_vars[name]["selftest_chip"] = 0
    output = fleet.run("selftest", fails=True)
    assert "tried on a 910B2, with no difference" in output
    assert "vir03_1c_8g is accepted" in output and "-e selftest_chip=0" in output
    recap = {line.split()[0]: "failed=1" in line for line in output.splitlines() if "failed=" in line}
    assert recap == {"usual": False, "odd": True, "unnamed": True}
    assert [node.vnpus() for node in nodes] == [[], []] and fleet.nodes["unnamed"].calls() == []


def test_it_makes_the_checks_that_a_layout_does(make_node):
    refused("invalid_layout", MODULE, make_node("no-npu"), chip=0)
    refused("unsupported", MODULE, make_node("310p", driver_version="22.0.4"), chip=0)
    node = make_node("310p")
    node.start_process(["device-plugin", "-presetVirtualDevice=false"], "privileged")
    refused("other_manager", MODULE, node, chip=0)
    node.boot_file.write_text("notes of mine\n")
    refused("boot_file", MODULE, node, chip=0)


def test_a_crash_is_a_failure_and_no_difference_from_the_catalog(make_node):
    node = make_node("310p")
    node.set_fault("dcmi_create_vdevice", "crash")
    assert (run(MODULE, node, chip=0).get("reason"), len(node.changing_calls())) == ("driver_error", 1)
