"""No workload loses its NPU, and no bystander blocks a change."""

import os
import subprocess

import pytest

from support.modules import SIMULATOR, apply, content, facts, four_ways, refused, run, snapshot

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
