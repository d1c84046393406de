"""No workload loses its NPU, and no bystander blocks a change."""

import os
import subprocess

import pytest

from support.modules import SIMULATOR, apply, content, facts, four_ways, refused, run, snapshot
from support.promises import Before, identities

WHOLE, HALVES, QUARTERS = ([{"split": count}] for count in (1, 2, 4))
CREATE, DESTROY = "dcmi_create_vdevice", "dcmi_set_destroy_vdevice"
HAMI = ["/usr/bin/ascend-device-plugin", "--config_file", "/device-config.yaml"]
SPECS = {"ASCEND_VNPU_SPECS": "vir04", "ASCEND_VISIBLE_DEVICES": "0"}


@pytest.fixture
def node(make_node):
    """vir04 and vir04_3c on both chips: 100, 101, 116 and 117."""
    node = make_node("310p")
    apply(node, HALVES)
    return node


@pytest.mark.parametrize(
    "kind, signs",
    [
        ("container", ["claim", "context", "device_node", "flag"]),
        ("claimed", ["claim", "device_node", "flag"]),
        ("mapped", ["device_node"]),
        ("host", ["context"]),
        ("privileged", ["context"]),
    ],
)
def test_a_held_vnpu_is_not_destroyed_and_its_holder_is_named(node, kind, signs):
    pid = node.start_workload(117, kind, command="python3 serve.py --api-key secret")
    result = refused("in_use", "vnpu_layout", node, layout=WHOLE)
    (holder,) = result["holders"]
    assert (holder["phy_id"], holder["vnpu_id"], holder["pid"], holder["signs"]) == (1, 117, pid, signs)
    assert (holder["container"] is None) == (kind == "host")
    assert f"vNPU 117 on chip 1 is in use by pid {pid} (python3 serve.py)" in result["msg"]
    assert [vnpu["id"] for vnpu in result["vnpus"] if vnpu["in_use"]] == [117]
    assert result["impact"] == "disruptive"


def test_the_drivers_flag_alone_holds(node):
    node.start_workload(100, "flagged")
    assert refused("in_use", "vnpu_layout", node, layout=WHOLE)["holders"][0]["signs"] == ["flag"]


@pytest.mark.parametrize("kind", ["container", "claimed", "mapped", "host", "privileged", "untied"])
def test_one_busy_whole_chip_stops_the_split_of_all(make_node, kind):
    node = make_node("910b4")
    node.start_workload(6, kind)
    assert refused("in_use", "vnpu_layout", node, layout=HALVES)["holders"][0]["phy_id"] == 6


def test_a_claim_alone_holds(make_node):
    node = make_node("910b4", chips=1)
    pid = node.start_workload(0, "claimed")
    (node.root / f"proc/{pid}/root/dev/davinci0").unlink()
    assert refused("in_use", "vnpu_layout", node, layout=HALVES)["holders"][0]["signs"] == ["claim"]


def test_a_process_that_cannot_be_tied_blocks_destroys_on_its_chip_but_never_additions(make_node):
    node = make_node("910b4", chips=2)
    apply(node, [{"vnpus": ["vir10_3c_16g"]}])
    node.start_workload(100, "untied")
    four_ways("vnpu_layout", node, layout=HALVES)
    four_ways("vnpu_layout", node, layout=[{"chips": 1, "split": 1}])
    assert refused("in_use", "vnpu_layout", node, layout=WHOLE)["holders"][0]["vnpu_id"] is None


@pytest.mark.parametrize("kind, kernel_files", [("container", True), ("container", False), ("host", True)])
def test_a_busy_vir02_survives_split_4_and_only_the_idle_vir04_goes(make_node, kind, kernel_files):
    node = make_node("310p", chips=1, kernel_files=kernel_files)
    node.create_vnpu(0, "vir04")
    node.start_workload(node.create_vnpu(0, "vir02"), kind)
    busy = node.vnpus()[1]
    (chip,) = four_ways("vnpu_layout", node, layout=QUARTERS)["chips"]
    assert [vnpu["template"] for vnpu in chip["destroyed"]] == ["vir04"]
    assert busy in node.vnpus()


def test_among_equals_the_busy_one_is_kept(make_node):
    node = make_node("910b4", chips=1)
    apply(node, QUARTERS)
    node.start_workload(103, "mapped")
    four_ways("vnpu_layout", node, layout=[{"vnpus": ["vir05_1c_8g"]}])
    assert list(content(node)) == [103]


def test_monitoring_agents_privileged_pods_and_sandboxed_services_block_nothing(node):
    node.start_process(["device-plugin", "-useAscendDocker=true", "-presetVirtualDevice=true"], "privileged")
    exporter = node.start_process(["npu-exporter", "-port=8082"], "privileged")
    status = node.root / f"proc/{exporter}/status"  # as a plain user, it has no effective capability
    status.write_text(status.read_text().replace("CapEff:\t000001ffffffffff", "CapEff:\t0000000000000000"))
    node.start_process(["systemd-resolved"], "sandboxed")
    node.start_process(["nginx"], "container")
    node.start_process(["vim", "vnpu_config_recover.sh"])
    node.start_process(["grep", "ascend-device-plugin", "--config_file", "-presetVirtualDevice=false"])
    for layout in (WHOLE, QUARTERS):
        assert "needs a restart" in four_ways("vnpu_layout", node, layout=layout)["warnings"][0]


def test_an_administrators_shell_in_a_container_does_not_hide_its_workload(node):
    earlier = node.start_process(["bash"])
    workload = node.start_workload(100, "mapped")
    for shell in (earlier, node.start_process(["bash"])):
        (node.root / f"proc/{shell}/root").unlink()
        (node.root / f"proc/{shell}/root").symlink_to(f"../{workload}/root")
    assert refused("in_use", "vnpu_layout", node, layout=WHOLE)["holders"][0]["pid"] == workload


def test_a_stale_flag_blocks_nothing(node):
    node.start_workload(100, "stale")
    assert not apply(node, WHOLE)["failed"]
    assert content(node) == {}


@pytest.mark.parametrize("with_node", [True, False])
def test_a_real_process_in_its_own_mount_namespace(node, tmp_path, with_node):
    """Its /dev is a tmpfs of its own, with the vNPU's node under another name. It has all capabilities, but only in
    its own user namespace, as a rootless container has."""
    mapping = f"touch /dev/davinci0 && mount --bind {node.root}/dev/vdavinci116 /dev/davinci0 &&" * with_node
    script = f"mount -t tmpfs none /dev && {mapping} echo ready && exec cat"
    command = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as container:
        assert container.stdout.readline() == b"ready\n"
        os.symlink(f"/proc/{container.pid}", node.root / f"proc/{container.pid}")
        result = apply(node, WHOLE)
    held = [(holder["vnpu_id"], holder["pid"]) for holder in result.get("holders", ())]
    assert (held, len(content(node))) == (([(116, container.pid)], 4) if with_node else ([], 0))


@pytest.mark.parametrize("victim", [101, 116])
def test_a_workload_that_starts_in_mid_run_is_seen_before_its_vnpu_is_destroyed(node, victim):
    before = content(node)
    then = f"{SIMULATOR} workload start {node.root} {victim} --kind mapped"
    node.set_fault("dcmi_set_destroy_vdevice", "run", nth=1, then=then)
    survivor = next(vnpu for vnpu in node.vnpus() if vnpu["id"] == victim)
    result = apply(node, WHOLE)
    assert (result["reason"], result["rolled_back"], result["changed"]) == ("in_use", True, False)
    assert content(node) == before
    assert survivor in node.vnpus()


@pytest.mark.parametrize("chip, kind", [(1, "mapped"), (0, "host")])
def test_a_workload_that_takes_a_whole_chip_in_mid_run_stops_its_split(make_node, chip, kind):
    node = make_node("910b4", chips=2)
    then = f"{SIMULATOR} workload start {node.root} {chip} --kind {kind}"
    node.set_fault("dcmi_create_vdevice", "run", nth=1, then=then)
    result = apply(node, HALVES)
    assert (result["reason"], result["rolled_back"], content(node)) == ("in_use", True, {})


def test_the_drivers_own_refusal_of_a_busy_vnpu_is_called_in_use(node):
    before = snapshot(node)
    node.set_fault(DESTROY, "run", nth=1, then=f"{SIMULATOR} workload start {node.root} 100")
    result = apply(node, WHOLE, override=["in_use"])
    assert (result["reason"], result["changed"], snapshot(node)) == ("in_use", False, before)
    assert "dcmi_set_destroy_vdevice returned -8001 (DCMI_ERR_CODE_INVALID_PARAMETER)" in result["msg"]


def test_override_skips_our_check_but_never_splits_a_chip_that_runs_a_process(node):
    pid = node.start_workload(100, "host")
    assert not apply(node, WHOLE, override=["in_use"])["failed"]
    node.stop_workload(pid)
    node.start_workload(0, "mapped")
    assert not apply(node, [{"chips": 0, "split": 2}], override=["in_use"])["failed"]
    node.start_workload(1, "untied")
    refused("in_use", "vnpu_layout", node, layout=HALVES, override=["in_use"])


def test_a_process_list_that_cannot_be_read_does_not_pass_for_idle(node):
    node.set_fault("dcmi_get_device_resource_info", "error", chip=1)
    assert "dcmi_get_device_resource_info" in refused("driver_error", "vnpu_layout", node, layout=WHOLE)["msg"]


@pytest.mark.parametrize(
    "argv",
    [
        HAMI,
        ["device-plugin", "-presetVirtualDevice=false"],
        ["/bin/sh", "/opt/device-plugin", "--presetVirtualDevice=0"],
    ],
)
def test_a_manager_that_sweeps_vnpus_is_refused_even_on_a_converged_node(node, argv):
    pid = node.start_process(argv, "privileged")
    for layout in (HALVES, QUARTERS):
        assert f"(pid {pid})" in refused("other_manager", "vnpu_layout", node, layout=layout)["msg"]
    four_ways("vnpu_layout", node, layout=QUARTERS, override=["other_manager"])
    four_ways("vnpu_layout", node, layout=WHOLE)


@pytest.mark.parametrize("override", [[], ["in_use", "other_manager"]])
def test_a_vnpu_of_the_container_runtime_is_never_destroyed_or_saved_as_ours(make_node, override):
    node = make_node("310p")
    run("npu_settings", node, vnpu_recover=False)
    node.start_workload(node.create_vnpu(0, "vir04"), "mapped", env=SPECS)
    assert facts(node)["chips"][0]["vnpus"][0]["dynamic"]
    for layout in (WHOLE, HALVES):
        assert (
            "ASCEND_VNPU_SPECS"
            in refused("other_manager", "vnpu_layout", node, layout=layout, override=override)["msg"]
        )
    refused("other_manager", "vnpu", node, chip=0, id=100, state="absent", override=override)
    assert not run("vnpu", node, chip=0, template="vir04", state="absent", override=override)["changed"]
    four_ways("vnpu", node, chip=0, template="vir02")
    four_ways("vnpu_layout", node, layout=[{"chips": 0, "ignore": True}, *HALVES])
    assert 100 in content(node)
    assert ":100:" not in node.boot_file.read_text()


def test_a_privileged_container_of_the_runtime_owns_the_vnpu_that_it_was_given(node):
    pid = node.start_process(["python3", "serve.py"], "privileged", env=SPECS)
    inside = node.root / f"proc/{pid}/root/dev"
    (inside / "vdavinci100").rename(inside / "davinci100")
    assert [vnpu["dynamic"] for vnpu in facts(node)["chips"][0]["vnpus"]] == [True, False]
    refused("other_manager", "vnpu_layout", node, layout=WHOLE)


def test_a_vnpu_that_the_runtime_takes_in_mid_run_is_spared_even_under_override(node):
    then = f"{SIMULATOR} workload start {node.root} 101 --kind mapped --env ASCEND_VNPU_SPECS=vir04_3c"
    node.set_fault("dcmi_set_destroy_vdevice", "run", nth=1, then=then)
    result = apply(node, WHOLE, override=["in_use"])
    assert (result["reason"], result["rolled_back"]) == ("other_manager", True)


def test_a_sandboxed_service_that_sees_the_hosts_dev_holds_nothing_even_as_the_first_process(node):
    (node.root / "proc/1/status").write_text("CapEff:\t0\nCapBnd:\t0\n")
    four_ways("vnpu_layout", node, layout=WHOLE)


@pytest.mark.parametrize(
    "function, device, kind, layout",
    [("dcmi_set_destroy_vdevice", 100, "container", WHOLE), ("dcmi_create_vdevice", 1, "host", HALVES)],
)
def test_a_workload_that_only_the_driver_catches_is_named(make_node, function, device, kind, layout):
    node = make_node("910b4", chips=2)
    apply(node, [{"chips": 0, "split": 2}])
    node.set_fault(function, "run", nth=1, then=f"{SIMULATOR} workload start {node.root} {device} --kind {kind}")
    result = apply(node, layout)
    assert (result["reason"], [each["pid"] for each in result["holders"]]) == ("in_use", [node.workloads()[0]["pid"]])


def test_override_is_refused_first_where_the_driver_flags_a_vnpu(node):
    node.start_workload(100, "mapped")
    node.start_workload(116, "flagged")
    result = refused("in_use", "vnpu_layout", node, layout=QUARTERS, override=["in_use"])
    assert [holder["vnpu_id"] for holder in result["holders"]] == [116]
    assert result["warnings"] == []


@pytest.mark.parametrize("device, kind, layout", [(100, "mapped", WHOLE), (100, "host", WHOLE), (1, "mapped", HALVES)])
def test_override_names_each_holder_that_loses_its_device(node, device, kind, layout):
    apply(node, [{"chips": 1, "split": 1}])
    pid = node.start_workload(device, kind)
    for check, verb in ((True, "would take"), (False, "took")):
        (warning,) = apply(node, layout, override=["in_use"], check=check)["warnings"]
        assert f"{verb} a device" in warning and warning.count(f"pid {pid} (python3 serve.py)") == 1


@pytest.mark.parametrize("nth, lost", [(1, False), (3, True)])
def test_an_undo_does_not_hide_that_a_workload_lost_its_device(node, nth, lost):
    pid = node.start_workload(100, "mapped")
    node.set_fault(DESTROY, "error", nth=nth)
    result = apply(node, WHOLE, override=["in_use"])
    assert result["rolled_back"]
    assert (f"pid {pid}" in result["msg"], "as it was" in result["msg"]) == (lost, not lost)
    assert len(result["warnings"]) == lost


@pytest.mark.parametrize(
    "host_name, inside, held", [("vdavinci100", "davinci100", 100), ("vdavinci116", "davinci7", 116)]
)
@pytest.mark.parametrize("effective", ["000001ffffffffff", "0000000000000000"])
def test_an_idle_privileged_container_holds_a_node_under_another_name(node, host_name, inside, held, effective):
    pid = node.start_process(["sleep", "inf"], "privileged")
    set_capabilities(node, pid, effective)
    os.link(node.root / "dev" / host_name, node.root / f"proc/{pid}/root/dev" / inside)
    (holder,) = refused("in_use", "vnpu_layout", node, layout=WHOLE)["holders"]
    assert (holder["vnpu_id"], holder["pid"], holder["signs"]) == (held, pid, ["device_node"])


def set_capabilities(node, pid, effective):
    status = node.root / f"proc/{pid}/status"
    lines = [line for line in status.read_text().splitlines() if not line.startswith("Cap")]
    status.write_text("\n".join([*lines, f"CapEff:\t{effective}", "CapBnd:\t000001ffffffffff"]))


@pytest.mark.parametrize("chips, late", [(8, [7]), (8, [3, 5, 6, 7]), (2, [1])])
def test_a_privileged_container_of_a_plain_user_that_missed_some_chips_is_a_bystander(make_node, chips, late):
    node = make_node("910b4", chips=chips)
    pid = node.start_process(["npu-exporter"], "privileged")
    set_capabilities(node, pid, "0")
    inside = node.root / f"proc/{pid}/root/dev"
    for chip in late:
        (inside / f"davinci{chip}").unlink()
    if chips == 2:
        (inside / "kmsg").touch()
    assert not apply(node, HALVES)["failed"]


def test_a_plain_user_with_a_full_bounding_set_still_holds_its_one_chip(make_node):
    node = make_node("910b4", chips=2)
    set_capabilities(node, node.start_workload(0, "mapped"), "0")
    refused("in_use", "vnpu_layout", node, layout=HALVES)


def test_the_context_of_a_process_that_has_gone_does_not_hold_a_vnpu(node):
    node.start_workload(100, "orphaned")
    (node.root / "proc/1/ns/pid").symlink_to("pid:[4026531836]")
    assert facts(node)["chips"][0]["holders"] == []
    four_ways("vnpu_layout", node, layout=WHOLE)


@pytest.mark.parametrize("hidden", ["in a container", "hidepid"])
def test_it_does_where_the_hosts_pids_cannot_be_seen(node, hidden):
    node.start_workload(100, "orphaned")
    if hidden == "hidepid":
        (node.root / "proc/1").rename(node.root / "proc/.1")
    else:
        (node.root / "proc/1/ns/pid").symlink_to("pid:[4026532444]")
    assert apply(node, WHOLE, check=True)["reason"] == "in_use"


def test_on_a_whole_chip_it_takes_a_reset(make_node):
    node = make_node("310p")
    node.start_workload(0, "orphaned")
    result = apply(node, HALVES)
    assert (result["reason"], node.changing_calls()) == ("in_use", [])
    assert "reset" in result["msg"]


def test_no_argument_or_control_character_of_a_holder_reaches_a_result(node):
    node.start_workload(100, "host", command="python3 '\x1b[2Jtrain.py' wandb.api_key=SECRET")
    node.start_workload(101, "host", command="redis://:SECRET@db")
    pid = node.start_workload(116, "host")
    (node.root / f"proc/{pid}/cmdline").write_text("")
    (node.root / f"proc/{pid}/comm").write_text("w\x1b SECRET\n")
    shown = {each["vnpu_id"]: each["command"] for chip in facts(node)["chips"] for each in chip["holders"]}
    assert shown == {100: "python3 ?[2Jtrain.py", 101: None, 116: "w?"}


@pytest.mark.parametrize(
    "command, flag",
    [
        ("device-plugin -shareDevCount=4", "-shareDevCount=4"),
        ("device-plugin -logLevel 0 --shareDevCount 0x10", "-shareDevCount=16"),
        ("device-plugin -use310PMixedInsert", "-use310PMixedInsert"),
        ("bash -c -- 'device-plugin -use310PMixedInsert=T -logLevel=0'", "-use310PMixedInsert"),
        ("/usr/bin/ascend-dra -presetVirtualDevice=false", "ascend-dra in dynamic mode (-presetVirtualDevice=false)"),
    ],
)
def test_a_flag_that_rules_vnpus_out_is_named(make_node, command, flag):
    node = make_node("310p")
    node.start_process(command, "privileged")
    assert flag in refused("other_manager", "vnpu_layout", node, layout=HALVES)["msg"]
    assert [each["dynamic"] for each in facts(node)["other_managers"]] == ["preset" in flag]
    assert not apply(node, WHOLE)["failed"]


def test_flags_that_do_not_apply_block_nothing(make_node):
    node = make_node("310p")
    for command in (
        "device-plugin -shareDevCount=4 -shareDevCount=1 -use310PMixedInsert=false",
        "device-plugin -presetVirtualDevice false",
        "device-plugin -- -presetVirtualDevice=false",
        "grep -r -e -presetVirtualDevice=false /etc",
        "sh -c 'ps ax | grep -e -shareDevCount=4; echo device-plugin -presetVirtualDevice=false'",
        "vim -presetVirtualDevice=false",
    ):
        node.start_process(command)
    assert facts(node)["other_managers"] == []
    other = make_node("910b4", chips=1)
    other.start_process("device-plugin -shareDevCount=100 -use310PMixedInsert")
    assert not apply(other, HALVES)["failed"]


@pytest.mark.parametrize("victim, remade", [(101, "100"), (116, "100, 101"), (117, "100, 101")])
def test_defer_leaves_the_chip_of_a_holder_that_arrives_in_mid_run(node, victim, remade):
    busy, lines = (victim - 100) // 16, node.boot_file.read_text().splitlines()
    node.set_fault(DESTROY, "run", nth=1, then=f"{SIMULATOR} workload start {node.root} {victim} --kind mapped")
    before = Before(node)
    result = apply(node, QUARTERS, on_busy="defer", diff=True)
    assert (result["failed"], result["changed"], "rolled_back" in result) == (False, True, False)
    assert [(each["phy_id"], each["holders"][0]["vnpu_id"]) for each in result["deferred"]] == [(busy, victim)]
    assert [len(chip["created"]) for chip in result["chips"]] == ([0, 4] if busy == 0 else [4, 0])
    assert identities(result["vnpus"]) == identities(node.vnpus()) and len(content(node)) == 6
    assert next(vnpu for vnpu in before.vnpus if vnpu["id"] == victim) in node.vnpus()
    assert all(line in node.boot_file.read_text() for line in lines if line.startswith(f"{busy}:"))
    assert result["warnings"] == [f"A holder arrived in mid-run, so vNPU {remade} was destroyed and put back"]
    assert f"chip {busy}" not in result["diff"]["after"]


def test_defer_leaves_a_chip_that_only_the_driver_knows_to_be_busy(make_node):
    node = make_node("910b4", chips=2)
    node.set_fault(CREATE, "error", code=-8013, chip=1)
    result = apply(node, HALVES, on_busy="defer")
    assert (result["failed"], [each["phy_id"] for each in result["deferred"]]) == (False, [1])
    assert sorted(content(node)) == [100, 101]


def test_defer_changes_nothing_if_the_late_holder_has_the_only_chip(make_node):
    node = make_node("910b4", chips=1)
    node.set_fault(CREATE, "run", nth=1, then=f"{SIMULATOR} workload start {node.root} 0 --kind host")
    result = apply(node, HALVES, on_busy="defer")
    assert (result["failed"], result["changed"], result["impact"], result["vnpus"]) == (False, False, "none", [])


def test_defer_fails_if_the_undo_does(node):
    node.set_fault(DESTROY, "run", nth=1, then=f"{SIMULATOR} workload start {node.root} 101 --kind mapped")
    node.set_fault(CREATE, "error")
    result = apply(node, WHOLE, on_busy="defer")
    assert (result["reason"], result["rolled_back"], result["changed"]) == ("in_use", False, True)


@pytest.mark.parametrize(
    "command, who",
    [
        ("dra serve -presetVirtualDevice=false", "dra"),
        ("dra --v=2 serve --presetVirtualDevice=false", "dra"),
        ("/sbin/tini -- dra -presetVirtualDevice=false", "dra"),
        ("dumb-init sh -c 'dra -presetVirtualDevice=false'", "dra"),
        ("sh -c 'dra -presetVirtualDevice=false>/var/log/x'", "dra"),
        ("sh -c 'dra 2>&1 </dev/null -presetVirtualDevice=0 &>>\"/a b\"'", "dra"),
        ("sh -c 'device-plugin 2>&1 -shareDevCount=4>/x'", "The vendor's device plugin"),
        ("device-plugin serve -presetVirtualDevice=false", None),
        ("tini -- device-plugin serve -presetVirtualDevice=false", None),
        ("dra -- -presetVirtualDevice=false", None),
        ("sudo -u root /bin/grep -e -presetVirtualDevice=false /etc", None),
        ("tini -- vim x -presetVirtualDevice=false", None),
        ("ssh other dra -presetVirtualDevice=false", None),
    ],
)
def test_a_manager_is_found_behind_subcommands_init_programs_and_redirections(make_node, command, who):
    node = make_node("310p", chips=1)
    node.start_process(command)
    names = [each["name"] for each in facts(node)["other_managers"]]
    assert [name.startswith(f"{who} ") for name in names] == ([True] if who else [])
