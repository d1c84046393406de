"""The CDI spec, through the real modules."""

import json
import os
import shlex
import shutil
from pathlib import Path

import pytest

import npusim
from support.cdi import KIND, offered, spec_file, valid_spec
from support.modules import apply, content, facts, refused, run

MACHINES = sorted(path.stem for path in (Path(npusim.__file__).parents[1] / "machines").glob("*.json"))
WHOLE = [{"split": 1}]
SECOND_WHOLE = {"chips": 1, "split": 1}


def pinned(template):
    return [{"chips": 0, "vnpus": [{"template": template, "id": 100}]}, SECOND_WHOLE]


def nodes_of(edits):
    return {each["path"]: each["hostPath"] for each in edits["deviceNodes"]}


def shared_names(node):
    return {path[len("/dev/") :] for path in nodes_of(valid_spec(node)["containerEdits"])}


@pytest.fixture
def node(make_node):
    node = make_node("310p", chips=2)
    assert apply(node, pinned("vir04"), cdi=True)["changed"]
    assert offered(node) == ["100", "100-vir04", "1"]
    return node


@pytest.mark.parametrize("machine", [name for name in MACHINES if name != "no-npu"])
def test_each_machine_gets_a_valid_spec_of_its_own_paths(make_node, machine):
    node = make_node(machine)
    assert apply(node, WHOLE, cdi=True)["changed"]
    assert offered(node) == sorted((str(chip["phy_id"]) for chip in node.chips()), key=int)
    if not apply(node, [{"split": 2}])["failed"]:
        assert offered(node) == [name for id, kind in content(node).items() for name in (str(id), f"{id}-{kind}")]
    spec = valid_spec(node)
    assert spec["kind"] == KIND
    every = [spec["containerEdits"], *(device["containerEdits"] for device in spec["devices"])]
    for entry in (entry for edits in every for entry in edits["deviceNodes"] + edits.get("mounts", [])):
        assert os.path.exists(f"{node.root}{entry['hostPath']}") and not {"major", "minor"} & set(entry)
    assert facts(node)["cdi"]["current"]


def test_a_vnpu_has_a_chips_name_inside_and_not_its_parents_node(node):
    devices = [nodes_of(device["containerEdits"]) for device in valid_spec(node)["devices"]]
    assert devices == [{"/dev/davinci100": "/dev/vdavinci100"}] * 2 + [{"/dev/davinci1": "/dev/davinci1"}]
    assert shared_names(node) == {"davinci_manager", "devmm_svm", "hisi_hdc", "dvpp_cmdlist"}
    (node.root / "dev/vdavinci100").chmod(0o640)
    (vnpu,) = apply(node, pinned("vir04"))["vnpus"]
    assert (vnpu["cdi_name"], vnpu["device_mode"]) == (f"{KIND}=100-vir04", "0640")
    assert vnpu["device_owner"] == (node.root / "dev/vdavinci100").owner()


def test_a_950s_node_has_the_logic_id(make_node):
    node = make_node({"family": "950", "driver_version": "25.7.rc1", "chips": [{"phy_id": 4, "logic_id": 0}]})
    (node.root / "dev/devmm_svm").touch()
    apply(node, WHOLE, cdi=True)
    (device,) = valid_spec(node)["devices"]
    assert (device["name"], nodes_of(device["containerEdits"])) == ("4", {"/dev/davinci0": "/dev/davinci0"})
    assert {name.partition("/")[0] for name in shared_names(node)} == {"davinci_manager", "hisi_hdc", "uburma", "ummu"}


def test_a_310b_has_its_media_nodes_its_own_manager_and_the_runtimes_mounts(make_node):
    node = make_node({"family": "310B", "chips": [{}]})
    for name in ("dev/davinci_manager_docker", "etc/sys_version.conf"):
        (node.root / name).touch()
    (node.root / "etc/ascend-docker-runtime.d").mkdir()
    (node.root / "etc/ascend-docker-runtime.d/base.list").write_text("\ufeff/etc/sys_version.conf\r\n\n/absent\n/\n")
    apply(node, WHOLE, cdi=True)
    edits = valid_spec(node)["containerEdits"]
    assert len(shared_names(node)) == 16 and {"svm0", "hdmi", "dvpp_cmdlist"} < shared_names(node)
    assert nodes_of(edits)["/dev/davinci_manager"] == "/dev/davinci_manager_docker"
    outside_usr = [mount["hostPath"] for mount in edits["mounts"] if not mount["hostPath"].startswith("/usr/")]
    assert outside_usr == ["/etc/ascend_install.info", "/etc/sys_version.conf"]


def test_the_library_path_is_a_choice_that_lasts_and_follows_the_install_path(node):
    def variables():
        return valid_spec(node)["containerEdits"]["env"]

    assert variables() == ["ASCEND_VISIBLE_DEVICES=void"]
    shutil.copytree(node.root / "usr/local/Ascend", node.root / "opt/my npu")
    (node.root / "etc/ascend_install.info").write_text("Driver_Install_Path_Param=/opt/my npu/\n")
    shutil.rmtree(node.root / "opt/my npu/driver/lib64")
    (node.root / "opt/my npu/driver/lib64").symlink_to(node.root / "usr/local/Ascend/driver/lib64")
    assert apply(node, pinned("vir04"), cdi_library_path=True)["changed"]
    apply(node, pinned("vir02"))
    assert variables()[1] == "LD_LIBRARY_PATH=/opt/my npu/driver/lib64/common:/opt/my npu/driver/lib64/driver"
    assert "/opt/my npu/driver/lib64" in [
        each["containerPath"] for each in valid_spec(node)["containerEdits"]["mounts"]
    ]
    assert apply(node, pinned("vir02"), cdi_library_path=False)["changed"]
    assert len(variables()) == 1


def test_true_unset_and_false(make_node):
    node = make_node("310p", chips=2)
    apply(node, pinned("vir04"))
    assert apply(node, pinned("vir04"), cdi=True, check=True)["drift"] == ["/etc/cdi/npufleet-ascend.json: is missing"]
    assert not spec_file(node).parent.exists()
    assert [apply(node, pinned("vir04"), cdi=True)["changed"] for _run in range(2)] == [True, False]

    diff = apply(node, pinned("vir02"), diff=True)["diff"]
    assert "offers 100-vir04\n" in diff["before"] and "offers 100-vir02\n" in diff["after"]
    assert offered(node) == ["100", "100-vir02", "1"]
    assert run("vnpu", node, chip=1, template="vir01")["changed"]
    assert offered(node) == ["100", "100-vir02", "116", "116-vir01"]

    assert [apply(node, WHOLE, cdi=False)["changed"] for _run in range(2)] == [True, False]
    assert list(spec_file(node).parent.iterdir()) == []


def test_a_host_without_npus_gets_no_spec(make_node):
    node = make_node("no-npu")
    result = apply(node, WHOLE, cdi=True)
    assert (result["failed"], result["changed"], spec_file(node).parent.exists()) == (False, False, False)


def test_the_modes_do_not_follow_the_umask(make_node):
    node = make_node("310p", chips=1)
    usual = os.umask(0o077)
    apply(node, WHOLE, cdi=True)
    os.umask(usual)
    assert [path.stat().st_mode & 0o777 for path in (spec_file(node), spec_file(node).parent)] == [0o644, 0o755]


def _link_to(path, target):
    path.unlink()
    path.symlink_to(target)


DAMAGE = {
    "edited": lambda path: path.write_text(path.read_text().replace("vdavinci100", "davinci0")),
    "binary": lambda path: path.write_bytes(b"\xff\xfe\x00\r\n"),
    "empty": lambda path: path.write_bytes(b""),
    "another shape": lambda path: path.write_text('{"devices": [1]}'),
    "deeply nested": lambda path: path.write_text("[" * 100000),
    "writable by all": lambda path: path.chmod(0o666),
    "a link": lambda path: _link_to(path, "../ascend_install.info"),
    "a dead link": lambda path: _link_to(path, "nowhere"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_spec_is_drift_is_put_back_exactly_and_is_mended(node, damage):
    path = spec_file(node)

    def state():
        return path.lstat().st_mode, path.is_symlink() and os.readlink(path), path.exists() and path.read_bytes()

    good, other = state(), (node.root / "etc/ascend_install.info").read_bytes()
    DAMAGE[damage](path)
    damaged = state()
    assert "is stale or was edited" in apply(node, pinned("vir04"), check=True, diff=True)["diff"]["before"]

    node.set_fault("dcmi_create_vdevice", "error", nth=1)
    result = apply(node, pinned("vir02"))
    assert (result["rolled_back"], result["changed"], state()) == (True, False, damaged)

    assert apply(node, pinned("vir04"))["changed"]
    assert (state(), (node.root / "etc/ascend_install.info").read_bytes()) == (good, other)


@pytest.mark.parametrize("make", [Path.mkdir, os.mkfifo, lambda path: path.write_bytes(b" " * 2**21)])
def test_what_could_not_be_put_back_is_refused(node, make):
    spec_file(node).unlink()
    make(spec_file(node))
    assert "Remove it" in refused("cdi_file", "vnpu_layout", node, layout=pinned("vir02"))["msg"]


def test_a_file_in_place_of_the_folder_is_refused(make_node):
    node = make_node("310p", chips=1)
    spec_file(node).parent.touch()
    assert "is not a folder" in refused("cdi_file", "vnpu_layout", node, layout=[{"split": 2}], cdi=True)["msg"]
    assert not apply(node, [{"split": 2}])["failed"]


def watch_creates(node):
    """Gives a function for the names that the spec offered while the last vNPU was created."""
    copy = node.root / "seen.json"
    node.set_fault(
        "dcmi_create_vdevice", "run", then=f"cp {shlex.quote(str(spec_file(node)))} {shlex.quote(str(copy))}"
    )
    return lambda: [device["name"] for device in json.loads(copy.read_text())["devices"]]


def test_a_name_goes_before_its_id_is_used_again(node):
    seen = watch_creates(node)
    apply(node, pinned("vir02"))
    assert seen() == ["1"]


def test_a_name_that_was_stale_goes_too_also_for_the_selftest(node):
    node.destroy_vnpu(100)
    before, seen = spec_file(node).read_bytes(), watch_creates(node)
    assert not run("vnpu_selftest", node, chip=0)["failed"]
    assert (seen(), spec_file(node).read_bytes()) == (["1"], before)


def test_after_a_kill_with_no_device_left_the_next_run_still_knows_of_the_spec(make_node):
    node = make_node("310p", chips=1)
    apply(node, pinned("vir04")[:1], cdi=True, cdi_library_path=True)
    node.set_fault("dcmi_create_vdevice", "kill_parent", nth=1)
    assert apply(node, pinned("vir02")[:1]) == {"killed": True}
    assert offered(node) == []

    assert apply(node, pinned("vir02")[:1])["changed"]
    assert offered(node) == ["100", "100-vir02"] and facts(node)["cdi"]["library_path"]
    assert list(spec_file(node).parent.iterdir()) == [spec_file(node)]


def test_an_undo_that_fails_leaves_the_truth_and_not_the_old_bytes(node):
    node.set_fault("dcmi_create_vdevice", "error", chip=0)
    assert apply(node, pinned("vir02"))["rolled_back"] is False
    assert (content(node), offered(node)) == ({}, ["0", "1"])


def test_ignored_and_deferred_chips_are_offered_as_they_are(node):
    node.start_workload(100)
    node.create_vnpu(1, "vir01")
    result = apply(node, [pinned("vir02")[0], {"chips": 1, "ignore": True}], on_busy="defer")
    assert [each["phy_id"] for each in result["deferred"]] == [0]
    assert offered(node) == ["100", "100-vir04", "116", "116-vir01"]


def test_an_unreadable_chip_keeps_its_names_and_a_lost_one_does_not(node):
    layout = [{"chips": 0, "ignore": True}, SECOND_WHOLE]
    node.set_fault("dcmi_get_device_info", "error", chip=0)
    assert not apply(node, layout)["changed"]
    node.destroy_vnpu(100)
    assert apply(node, layout)["changed"] and offered(node) == ["1"]

    node.clear_faults()
    assert apply(node, layout)["changed"] and offered(node) == ["0", "1"]
    node.set_chip(0, state="lost")
    assert run("vnpu", node, chip=1, template="vir01")["changed"]
    assert offered(node) == ["116", "116-vir01"]


def test_a_vnpu_of_the_container_runtime_is_not_offered_and_nor_is_its_chip(make_node):
    node = make_node("310p", chips=1)
    node.start_workload(node.create_vnpu(0, "vir02"), env={"ASCEND_VNPU_SPECS": "vir02"})
    layout = [{"chips": 0, "ignore": True}]
    assert [apply(node, layout, cdi=True)["changed"] for _run in range(2)] == [True, False]
    assert offered(node) == []
    assert apply(node, layout, cdi=False)["changed"] and list(spec_file(node).parent.iterdir()) == []
