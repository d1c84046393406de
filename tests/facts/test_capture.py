import json
import subprocess
import sys

import pytest

from ansible_collections.npufleet.ascend.plugins.plugin_utils._export.capture import capture
from npusim import Node, load_machine
from npusim.errors import SimulatorError
from npusim.machine import machine_names
from support.fleet import REPOSITORY
from support.modules import apply, facts, run


def comparable(node):
    found = facts(node, gather_subset="min")
    for chip in found["chips"]:
        del chip["die_id"]
    return found


def copy_of(node, make_node):
    return make_node(json.loads(capture(facts(node, gather_subset="all")).text))


@pytest.mark.parametrize("name", [name for name in machine_names() if name != "no-npu"])
def test_a_copy_gives_the_same_facts(make_node, name):
    node = make_node(name)
    if name not in ("310", "950", "a3-old"):
        assert apply(node, [{"chips": node.chips()[-1]["phy_id"], "split": 2}, {"split": 4}])["changed"]
    assert comparable(copy_of(node, make_node)) == comparable(node)


@pytest.mark.parametrize(
    ("name", "states"),
    [
        ("910b3", {0: "dead", 2: "dead"}),
        ("910b3", {1: "lost"}),
        ("910b3", dict.fromkeys(range(4), "lost")),
        ("a3", {1: "dead"}),
        ("a3", {3: "lost"}),
        ("300i-duo", {0: "dead"}),
        ("300i-duo", {2: "lost", 3: "lost"}),
        ("950", {1: "lost"}),
    ],
)
def test_dead_and_lost_chips_carry_over(make_node, name, states):
    node = make_node(name, chips=4)
    for phy_id, state in states.items():
        node.set_chip(phy_id, state=state)
    assert comparable(copy_of(node, make_node)) == comparable(node)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("910b4", {"health": 3, "error_codes": [0x80E18402, 7], "error_texts": {0x80E18402: "Memory fault"}}),
        ("910b4", {"health": 0xFFFFFFFF, "device_share": None}),
        ("910b4", {"vdevice_mode": 1, "device_share": True}),
        ("910b4", {"board_id": 0x7F, "new_board": True}),
        ("910b2", {"accepts_vir03": True, "vnpus": [{"phy_id": 0, "template": "vir03_1c_8g"}]}),
        ("910b4-1", {"old_template_names": True, "vnpus": [{"phy_id": 0, "template": "vir05_1c_8g"}]}),
        ("910b3", {"chip_type": "Alan", "chip_name": "A2G3"}),
        ("910-32core", {"smp": True}),
        ("a3", {"multi_die_policy": 1, "npu_name": ""}),
        ("950", {"pci_address": None}),
        ("310p", {"vnpus": [{"phy_id": 1, "template": "vir02", "id": 121, "vgroup": 3}]}),
    ],
)
def test_unusual_nodes_carry_over(make_node, name, options):
    node = make_node(name, chips=2, **options)
    assert comparable(copy_of(node, make_node)) == comparable(node)


def test_unsaved_vnpus_and_stale_boot_lines_carry_over(make_node):
    node = make_node("310p")
    node.create_vnpu(0, "vir04")
    stale = node.boot_file.read_text().replace("[vnpu-config end]", "# ask ops@example.org\n[vnpu-config end]")
    node.destroy_vnpu(100)
    node.create_vnpu(1, "vir02")
    node.boot_file.write_text(stale)
    copy = copy_of(node, make_node)
    assert comparable(copy) == comparable(node)
    assert "example.org" not in copy.boot_file.read_text()
    copy.reboot()
    assert [(vnpu["id"], vnpu["template"]) for vnpu in copy.vnpus()] == [(100, "vir04")]


@pytest.mark.parametrize("as_255", [False, True])
def test_switches_and_capability_groups_carry_over(make_node, as_255):
    node = make_node("310p", remainder_reads_255=as_255)
    assert run("npu_settings", node, vnpu_recover=False, device_share=True, chips=1)["changed"]
    assert run("capability_group", node, chip=0, id=1, ai_cores=3)["changed"]
    assert run("capability_group", node, chip=0, id=2, ai_cores="remainder", default=True)["changed"]
    assert comparable(copy_of(node, make_node)) == comparable(node)


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        ({"boot_file": "text"}, "list of lines"),
        ({"capability_groups": [{"phy_id": 0, "id": 4, "ai_cores": 1}]}, "an id to 3"),
        ({"capability_groups": [{"phy_id": 0, "id": 0, "cores": 1}]}, "cores"),
    ],
)
def test_a_capture_that_was_edited_badly_is_refused(contents, words):
    with pytest.raises(SimulatorError, match=words):
        load_machine("310p", **contents)


@pytest.mark.parametrize("name", ["a3", "950"])
def test_saved_sharing_and_die_policy_carry_over(make_node, name):
    node = make_node(name, chips=4)
    policy = {"multi_die_policy": "independent"} if name == "a3" else {}
    assert run("npu_settings", node, device_share=True, chips=0, **policy)["changed"]
    copy = copy_of(node, make_node)
    assert comparable(copy) == comparable(node)
    assert not run("npu_settings", copy, device_share=True, chips=0, **policy)["changed"]


def test_a_dead_independent_die_carries_over(make_node):
    node = make_node("a3", chips=4, multi_die_policy=1)
    node.set_chip(3, state="dead")
    assert comparable(copy_of(node, make_node)) == comparable(node)


def test_doubled_lines_a_missing_card_and_a_script_that_replays_nothing_carry_over(make_node):
    node = make_node("310p", replay_duplicates=True, vnpus=[{"phy_id": each, "template": "vir02"} for each in (0, 1)])
    node.reboot()
    node.unplug(1)
    node.configure(boot_script="open")
    assert comparable(copy_of(node, make_node)) == comparable(node)


def test_a_capture_of_release_0_1_0_still_loads(make_node):
    found = facts(make_node(REPOSITORY / "tests/data/capture-0.1.0.json"))
    vnpus = [(vnpu["id"], vnpu["template"], vnpu["saved"]) for chip in found["chips"] for vnpu in chip["vnpus"]]
    assert vnpus == [(100, "vir04", True), (116, "vir02", True)]
    assert ([chip["device_share"] for chip in found["chips"]], found["lost_chips"]["phy_ids"]) == ([0, 0, 1], [3])


def test_readings_carry_over(make_node):
    node = make_node("910b4", chips=1, temperature=77, power=3011, voltage=None, util_cube=93, memory_used_mb=9000)
    original, copy = (facts(each, gather_subset="sensors")["chips"][0] for each in (node, copy_of(node, make_node)))
    assert copy["sensors"] == {**original["sensors"], "memory_percent": copy["sensors"]["memory_percent"]}
    assert copy["sensors"]["power_watts"] == 301.1


def test_an_unreadable_chip_is_shown_whole_and_said_to_be(make_node):
    node = make_node("910b3", chips=2)
    node.create_vnpu(1, "vir05_1c_16g")
    for function in ("chip_info_v2", "board_info", "pcie_info_v2", "info", "hbm_info", "health"):
        node.set_fault(f"dcmi_get_device_{function}", "error", code=-8010, chip=0)
    machine = json.loads(capture(facts(node, gather_subset="all")).text)
    assert "chip 0 could not be read" in machine["description"]
    chips = facts(make_node(machine))["chips"]
    assert [(chip["model"], len(chip["vnpus"])) for chip in chips] == [("910B3", 0), ("910B3", 1)]


def test_a_second_family_is_left_out_and_said_to_be(make_node):
    node = make_node("910b3", chips=3)
    node.set_chip(0, pci_device=0xD500, chip_name="310P3")
    found = capture(facts(node))
    assert found.gaps == ["chip 0 is left out, since a machine has one family"]
    assert [chip["phy_id"] for chip in make_node(json.loads(found.text)).chips()] == [1, 2]


def test_nothing_that_identifies_the_node_is_in_the_file(make_node):
    secrets = {"sdid": 98765431, "super_pod_id": 87654321, "server_index": 7654321, "serial": "2102313ABC"}
    node = make_node("a3", chips=2, ip="198.51.100.7", die_id=[0x5EC12E75] * 5, **secrets)
    pid = node.start_workload(0, command="python3 customer-model.py")
    found = facts(node, gather_subset="all")
    words = [*map(str, secrets.values()), "198.51.100", "5EC12E75", "customer-model", f": {pid},"]
    assert [word for word in words if word in json.dumps(found)] == words
    text = capture(found).text
    assert [word for word in (*words, str(0x5EC12E75), str(node.root)) if word in text] == []
    assert "0000:9d:00.0" in text


@pytest.mark.slow
def test_the_playbook_writes_a_file_for_each_kind_of_node(fleet, tmp_path):
    first = fleet.add("secret1", "310p")
    fleet.add("secret2", "310p").set_chip(0, temperature=88, serial="OTHER")
    third = fleet.add("secret3", "950", chips=2)
    fleet.add("plain", "no-npu")
    fleet.add("bare", "310p").remove_driver()
    fleet.add_unreachable("away")
    output = fleet.run("capture", fails=True)
    files = sorted(path.name for path in tmp_path.glob("capture*"))
    assert files == ["capture-2.json", "capture.json"]
    rows = [" ".join(line.split()) for line in output.splitlines()]
    for words in (
        ("secret1, secret2 ", "written", "/capture.json"),
        ("secret3 ", "written", "/capture-2.json"),
        ("plain ", "no Ascend hardware"),
        ("bare ", "failed: unreadable"),
        ("away ", "unreachable"),
        ("has PCI addresses",),
    ):
        assert any(all(word in row for word in words) for row in rows), (words, output)
    for name, node in zip(files, (third, first), strict=True):
        assert "secret" not in (tmp_path / name).read_text() and node.changing_calls() == []
        simulator = [sys.executable, REPOSITORY / "native/simulator/npu-sim", "create", tmp_path / name[:-5], name]
        subprocess.run(simulator, cwd=tmp_path, check=True)
        assert comparable(Node(tmp_path / name[:-5])) == comparable(node)


@pytest.mark.slow
def test_the_playbook_overwrites_captures_and_nothing_else(fleet, tmp_path):
    fleet.add("one", "310p")
    fleet.add("two", "910b4", chips=1)
    earlier, mine = tmp_path / "site.json", tmp_path / "site-2.json"
    old = capture(facts(fleet.nodes["two"])).text
    earlier.write_text(old)
    mine.write_text('{"family": "310P", "chips": [{}]}')
    assert "site-2.json exists and is not a capture" in fleet.run("capture", fails=True, capture_file="site.json")
    assert (earlier.read_text(), mine.read_text()) == (old, '{"family": "310P", "chips": [{}]}')

    mine.unlink()
    assert "would write" in fleet.run("capture", "--check", capture_file="site.json")
    assert earlier.read_text() == old and not mine.exists()
    fleet.run("capture", capture_file="site.json")
    assert [load_machine(path)["family"] for path in (earlier, mine)] == ["310P", "910B"]
