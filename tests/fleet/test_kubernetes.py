"""rollout against a real kube-apiserver."""

import contextlib
import re
import shlex
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.cluster import HALF, HALVES, NODES, QUARTER, QUARTERS, WHOLE, Plugin
from support.fleet import kill_tree
from support.hooks import add_hooks, hooks_run
from support.modules import content, snapshot
from support.table import failed_hosts, messages, outcomes, rows

pytestmark = pytest.mark.system


@pytest.fixture(autouse=True)
def quarters(fleet):
    fleet.vars.update(vnpu_layout=[{"split": 4}], rollout_drain="kubernetes", rollout_wait_seconds=60)


@contextlib.contextmanager
def paused_after_the_plan(fleet):
    """Holds a rollout in its before-tasks for the length of the block. Gives the future of its output."""
    gate = fleet.folder / "gate"
    wait = {"ansible.builtin.shell": f"touch '{gate}'; while [ -e '{gate}' ]; do sleep 0.2; done"}
    hook = fleet.write("pause.yml", [wait])
    with ThreadPoolExecutor(1) as pool:
        output = pool.submit(fleet.run, "rollout", rollout_before_tasks=str(hook))
        while not gate.exists():
            assert not output.done(), output.result()
            time.sleep(0.1)
        try:
            yield output
        finally:
            gate.unlink()


def test_exactly_the_pods_in_the_way_are_listed_and_evicted(fleet, cluster):
    """Chip 0 keeps a half and loses two quarters, chip 1 stays as it is, and chip 2 is split."""
    layout = [{"chips": [0, 2], "split": 2}, {"chips": 1, "split": 4}]
    node = cluster.add("npu1", chips=[[HALVES[0], *QUARTERS[:2]], QUARTERS, []], vnpu_layout=layout)
    for name, device in {"kept": 100, "destroyed": 101, "other-chip": 116, "split": 2, "web": None}.items():
        cluster.run_pod("npu1", device, name)
    cluster.run_pod("npu1", 117, "bare", owner=None, protected=True, volumes=[{"name": "data", "emptyDir": {}}])
    cluster.run_pod("npu1", name="crashing", asks=QUARTER)
    cluster.run_pod("npu1", name="crashing-on-a-half", asks=HALF)
    go, stay = {"destroyed", "split", "crashing"}, {"kept", "other-chip", "web", "bare", "crashing-on-a-half"}

    listed = re.findall(r"default/([-\w]+)", rows(fleet.run("rollout", "--check"))["npu1"].detail)
    assert (set(listed), cluster.pods(), cluster.cordoned()) == (go, go | stay, set())

    with paused_after_the_plan(fleet) as output:
        cluster.run_pod("npu1", 102, "late")
        cluster.run_pod("npu1", 118, "late-elsewhere")

    assert outcomes(output.result()) == {"npu1": "changed"}
    assert (set(cluster.evicted), cluster.pods()) == ({*go, "late"}, {*stay, "late-elsewhere"})
    assert (cluster.offered("npu1"), cluster.cordoned(), cluster.marks()) == ({HALF: 4, QUARTER: 4}, set(), {})
    assert len(content(node)) == 8


def test_each_host_evicts_what_its_variables_allow_and_nobody_in_vain(fleet, cluster):
    hosts = {
        "drained": {"rollout_evict": "node"},
        "forced": {"rollout_drain_args": "--force --grace-period=5"},
        "bare": {},
        "process": {},
        "dry": {"rollout_drain_args": ["--dry-run=client"]},
    }
    for name, variables in hosts.items():
        cluster.add(name, *HALVES, **variables)
        cluster.run_pod(name, 100)
        cluster.run_pod(name, name=f"{name}-web")
    for name in ("forced", "bare"):
        cluster.run_pod(name, 101, f"{name}-by-hand", owner=None)
    fleet.nodes["process"].start_workload(101, "host")
    refused = {"bare": "failed: kubernetes", "process": "failed: in_use"}

    checked = outcomes(fleet.run("rollout", "--check", fails=True))
    assert {name: checked[name] for name in (*refused, "dry")} == {**refused, "dry": "failed: invalid_option"}
    output = fleet.run("rollout", "--limit", "!dry", fails=True)

    assert outcomes(output) == {**refused, "drained": "changed", "forced": "changed"}
    assert "--force" in rows(output)["bare"].detail
    assert cluster.grace_periods == {"drained": 30, "drained-web": 30, "forced": 5, "forced-by-hand": 5}
    assert (cluster.cordoned(), cluster.marks()) == (set(), {})


def test_a_pod_that_ends_while_the_fleet_is_planned_does_not_fail_its_node(fleet, cluster):
    cluster.add("npu1", *HALVES)
    cluster.run_pod("npu1", 100, "job")
    cluster.add("docker", *HALVES).start_workload(100)
    kubectl = shlex.join(map(str, cluster.kubectl))
    # Only the schedule lists the nodes.
    ending = f"case $* in */v1/nodes\\?*) {kubectl} delete pod job --ignore-not-found >&2;; esac"
    wrapper = fleet.write("kubectl.sh", f'{ending}\nexec {kubectl} "$@"\n')

    output = fleet.run("rollout", rollout_kubectl=["sh", str(wrapper)], fails=True)

    assert outcomes(output) == {"npu1": "changed", "docker": "failed: in_use"}
    assert (cluster.evicted, cluster.cordoned(), cluster.marks()) == (["job"], set(), {})


def test_the_wait_ends_on_nodes_with_sick_shared_or_renamed_chips(fleet, cluster):
    renamed, whole = "huawei.com/ascend-310", [{"split": 1}]
    ignoring = [{"chips": 1, "ignore": True}, {"split": 4}]
    cluster.add("ignored", chips=[HALVES, QUARTERS], plugin=Plugin(sick=[1]), vnpu_layout=ignoring)
    for share in (4, 500):
        cluster.add(f"shared{share}", chips=[HALVES, []], plugin=Plugin(share=share), vnpu_layout=whole)
    cluster.add("told", *HALVES, plugin=Plugin(renamed), vnpu_layout=whole, rollout_whole_resource=renamed)
    cluster.add("untold", *HALVES, plugin=Plugin(renamed), vnpu_layout=whole, rollout_wait_seconds=5)

    output = fleet.run("rollout", fails=True, rollout_batch="100%")

    assert outcomes(output) == {**dict.fromkeys(fleet.nodes, "changed"), "untold": "failed: kubernetes"}
    assert "rollout_whole_resource" in rows(output)["untold"].detail
    assert cluster.nodes()["shared500"]["status"]["allocatable"][WHOLE] == "1k"
    assert cluster.cordoned() == {"untold"}

    assert outcomes(fleet.run("rollout", "--limit", "untold", rollout_whole_resource=renamed)) == {"untold": "changed"}
    assert (cluster.cordoned(), cluster.marks()) == (set(), {})


def test_defer_evicts_nobody(fleet, cluster):
    for name in ("busy", "partly"):
        cluster.add(name, chips=[HALVES] * (1 + (name == "partly")))
        cluster.run_pod(name, 100)
    cluster.add("crashing", *HALVES)
    cluster.run_pod("crashing", asks=HALF)
    cluster.add("idle", *HALVES, rollout_evict="node")
    cluster.run_pod("idle")

    output = fleet.run("rollout", vnpu_on_busy="defer", rollout_batch="100%")

    assert outcomes(output) == {**dict.fromkeys(fleet.nodes, "deferred"), "idle": "changed"}
    offered = {name: cluster.offered(name) for name in fleet.nodes}
    assert offered == {"busy": {HALF: 2}, "partly": {HALF: 2, QUARTER: 4}, "crashing": {HALF: 2}, "idle": {QUARTER: 4}}
    assert list(content(fleet.nodes["crashing"]).values()) == HALVES
    assert (cluster.pods(), cluster.cordoned(), cluster.marks()) == (set(fleet.nodes), set(), {})


def test_with_defer_a_crashing_pod_holds_only_the_chips_that_it_may_own(fleet, cluster):
    node = cluster.add("npu1", chips=[HALVES, QUARTERS[:2], []])
    cluster.run_pod("npu1", asks=HALF)
    going = "{{ rollout_host_plan.chips | map(attribute='destroyed') | flatten | length }}"
    add_hooks(fleet, before={"debug": {"msg": f"hook destroyed {going}"}})

    assert rows(fleet.run("rollout", "--check", vnpu_on_busy="defer"))["npu1"].detail.startswith("disruptive: +6 vir05")
    output = fleet.run("rollout", vnpu_on_busy="defer")

    assert rows(output)["npu1"].detail.startswith("chip 0 busy; changed on the others")
    assert "default/npu1 may own" in rows(output)["npu1"].detail and "destroyed 0" in hooks_run(output)
    assert list(content(node).values()) == HALVES + QUARTERS * 2
    assert (cluster.pods(), cluster.cordoned(), cluster.marks()) == ({"npu1"}, set(), {})


def test_a_saved_plan_evicts_for_its_own_chips_and_a_stale_one_evicts_nobody(fleet, cluster):
    fleet.vars["vnpu_layout"] = [{"chips": 0, "split": 4}]
    for name in ("fresh", "stale"):
        cluster.add(name, chips=[HALVES[:1], HALVES])
        cluster.run_pod(name, 100)
        cluster.run_pod(name, 116, f"{name}-kept")
    fleet.run("plan")
    fleet.nodes["stale"].create_vnpu(0, HALVES[0])
    fleet.vars["vnpu_layout"] = [{"split": 1}]

    output = fleet.run("rollout", fails=True, vnpu_plan="plan/plan.json")

    assert outcomes(output) == {"fresh": "changed", "stale": "failed: stale_plan"}
    assert (cluster.evicted, cluster.offered("fresh"), cluster.cordoned()) == (["fresh"], {QUARTER: 4, HALF: 2}, set())


def test_a_node_that_another_rollout_has_finished_is_not_drained_again(fleet, cluster):
    cluster.add("npu1", *HALVES, rollout_evict="node")
    cluster.run_pod("npu1", 100, "old")

    with paused_after_the_plan(fleet) as output:
        assert outcomes(fleet.run("rollout")) == {"npu1": "changed"}
        cluster.run_pod("npu1", 100, "new")

    assert outcomes(output.result()) == {"npu1": "ok"}
    assert (cluster.evicted, len(cluster.restarted), cluster.cordoned(), cluster.marks()) == (["old"], 1, set(), {})


def test_a_hook_that_ends_its_host_fails_the_run_and_a_rerun_gives_the_node_back(fleet, cluster):
    cluster.add("npu1", *HALVES)
    fleet.write("end.yml", [{"ansible.builtin.meta": "end_host"}])

    output = fleet.run("rollout", fails=True, rollout_verify_tasks="end.yml")
    assert outcomes(output) == {"npu1": "unfinished"}
    assert "Still cordoned: npu1" in messages(output)[-1] and cluster.cordoned() == {"npu1"}

    assert outcomes(fleet.run("rollout")) == {"npu1": "changed"}
    assert (cluster.cordoned(), cluster.marks()) == (set(), {})


def test_of_six_nodes_only_the_three_that_differ_are_touched(fleet, cluster):
    differing = ["npu03", "npu04", "npu06"]
    for name in (f"npu{number:02}" for number in range(1, 7)):
        cluster.add(name, *(HALVES if name in differing else QUARTERS))
        cluster.run_pod(name, 100)
    others = [name for name in fleet.nodes if name not in differing]
    before = cluster.nodes(), [snapshot(fleet.nodes[name]) for name in others]

    output = fleet.run("rollout", rollout_batch=2)

    assert outcomes(output) == {**dict.fromkeys(others, "ok"), **dict.fromkeys(differing, "changed")}
    assert all(text in rows(output)["npu03"].detail for text in ("evicted default/npu03", f"no longer offers {HALF}"))
    assert cluster.evicted[0] == "npu03" and sorted(cluster.evicted) == differing
    assert sorted(cluster.restarted) == [(name, "cordoned") for name in differing]
    assert [cluster.offered(name) for name in differing] == [{QUARTER: 4}] * 3
    assert (cluster.cordoned(), cluster.marks()) == (set(), {})
    assert [name for name, node in cluster.nodes().items() if node == before[0][name]] == others
    assert [snapshot(fleet.nodes[name]) for name in others] == before[1]


def test_an_additive_change_evicts_nothing_and_the_cordon_of_another_stays(fleet, cluster):
    cluster.add("grows", *QUARTERS[:2])
    cluster.run_pod("grows", 100)
    cluster.add("parked.example", *HALVES, cordoned=True, host="parked", rollout_node_name="parked.example")
    cluster.add("lent", *HALVES, vnpu_layout=[{"split": 1}])
    cluster.add("unsaved", *QUARTERS).boot_file.unlink()
    before = cluster.nodes()

    assert set(outcomes(fleet.run("rollout", "--check")).values()) == {"would change"}
    assert cluster.nodes() == before

    assert set(outcomes(fleet.run("rollout", rollout_batch="100%")).values()) == {"changed"}
    assert cluster.evicted == []
    assert dict(cluster.restarted) == {"grows": "schedulable", "parked.example": "cordoned", "lent": "cordoned"}
    assert (cluster.offered("grows"), cluster.offered("lent")) == ({QUARTER: 4}, {WHOLE: 1})
    assert (cluster.cordoned(), cluster.marks()) == ({"parked.example"}, {})


def test_a_disruption_budget_blocks_the_change_until_it_has_room(fleet, cluster):
    node = cluster.add("npu1", *HALVES)
    cluster.run_pod("npu1", 100, protected=True)
    before = snapshot(node)

    output = fleet.run("rollout", fails=True, rollout_wait_seconds=3)
    assert outcomes(output) == {"npu1": "failed: kubernetes"}
    assert "disruption budget" in rows(output)["npu1"].detail
    assert "Still cordoned: npu1" in messages(output)[-1]
    assert (snapshot(node), cluster.evicted, cluster.marks()) == (before, [], {"npu1": "cordoned"})

    cluster.allow_disruptions("npu1", 1)
    assert outcomes(fleet.run("rollout", fails=True, vnpu_layout=None)) == {"npu1": "unfinished"}
    output = fleet.run("rollout", fails=True, rollout_drain="none", vnpu_layout=[])
    assert "may still be cordoned" in rows(output)["npu1"].detail
    assert outcomes(fleet.run("rollout")) == {"npu1": "changed"}
    assert (cluster.evicted, cluster.cordoned(), cluster.marks()) == (["npu1"], set(), {})


def test_nodes_that_fail_in_mid_batch_stay_cordoned_and_are_named(fleet, cluster):
    for number in range(1, 6):
        cluster.add(f"npu{number}", *HALVES)
    fleet.nodes["npu2"].set_fault("dcmi_create_vdevice", "error", nth=2)
    cluster.plugins["npu4"].broken = True
    fleet.host_vars["npu4"]["rollout_wait_seconds"] = 5

    output = fleet.run("rollout", fails=True, rollout_batch=3)

    assert outcomes(output) == {
        "npu1": "changed",
        "npu2": "failed: driver_error",
        "npu3": "changed",
        "npu4": "failed: kubernetes",
        "npu5": "not started",
    }
    assert "no ready pod" in rows(output)["npu4"].detail
    assert "Still cordoned: npu2, npu4" in messages(output)[-1]
    assert (cluster.cordoned(), failed_hosts(output)) == ({"npu2", "npu4"}, {"npu2", "npu4", "npu5"})
    assert list(content(fleet.nodes["npu2"]).values()) == list(content(fleet.nodes["npu5"]).values()) == HALVES


def test_a_rerun_finishes_a_run_that_was_killed_between_the_change_and_the_uncordon(fleet, cluster):
    node = cluster.add("npu1", *HALVES)
    cluster.add("npu2", *HALVES)
    cluster.plugins["npu1"].broken = True  # holds the run at that point
    command = fleet.command("rollout", rollout_wait_seconds=20)
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(command, cwd=fleet.folder, env=fleet.env, **quiet) as run:
        while not cluster.restarted and run.poll() is None:
            time.sleep(0.1)
        assert run.poll() is None
        kill_tree(run.pid)
    assert (list(content(node).values()), cluster.offered("npu1")) == (QUARTERS, {HALF: 2})
    assert (cluster.cordoned(), cluster.marks()) == ({"npu1"}, {"npu1": "cordoned"})
    before = snapshot(node)

    cluster.plugins["npu1"].broken = False
    output = fleet.run("rollout")

    assert outcomes(output) == {"npu1": "changed", "npu2": "changed"}
    assert rows(output)["npu1"].detail == "finishing an earlier rollout"
    assert (snapshot(node), cluster.offered("npu1")) == (before, {QUARTER: 4})
    assert (cluster.cordoned(), cluster.marks()) == (set(), {})


def test_names_and_labels_that_are_wrong_or_shared_change_nothing_and_stay_text(fleet, cluster):
    cluster.add("option", *HALVES, rollout_node_name="--all")
    cluster.add("shell", *HALVES, rollout_node_name="shell; touch ran")
    cluster.add("unknown", *HALVES, rollout_node_name="elsewhere")
    cluster.add("labels", *HALVES, rollout_plugin_selector="name=another-plugin")
    cluster.add("words", *HALVES, rollout_plugin_selector="a=b --all; touch ran")
    cluster.add("npu1", *HALVES)
    cluster.add("npu2", *HALVES, rollout_node_name="npu1")
    cluster.add("npu3", *HALVES, rollout_node_name="npu1", rollout_kubectl="kubectl --context=test")
    boot_id = cluster.add("swapped", *HALVES).root / "proc/sys/kernel/random/boot_id"
    boot_id.parent.mkdir(parents=True)
    boot_id.write_text("this-machine\n")
    cluster.api("PATCH", f"{NODES}/swapped/status", {"status": {"nodeInfo": {"bootID": "another-machine"}}})
    before = cluster.nodes()

    assert "npu1, npu2 have the same" in rows(fleet.run("rollout", "--limit", "npu2", fails=True))["npu2"].detail
    output = fleet.run("rollout", fails=True)
    assert set(outcomes(output).values()) == {"failed: kubernetes"}
    assert "another boot id" in rows(output)["swapped"].detail
    details = {host: row.detail for host, row in rows(output).items()}
    assert "'--all' cannot be the name" in details["option"] and "cannot be the name" in details["shell"]
    assert "no node elsewhere" in details["unknown"] and "set rollout_plugin_selector" in details["labels"]
    assert "kubectl get failed" in details["words"] and "same rollout_node_name" in details["npu3"]
    assert (cluster.nodes(), cluster.restarted) == (before, [])
    assert not (fleet.folder / "ran").exists()
    assert all(node.changing_calls() == [] for node in fleet.nodes.values())


def test_kubernetes(fleet, cluster, guide):
    names = ["npu01", "npu02", "npu03"]
    for variable in ("vnpu_layout", "rollout_drain"):
        del fleet.vars[variable]
    for name in names:
        cluster.add(name, chips=[HALVES, []])
        cluster.run_pod(name, 100)
        cluster.run_pod(name, 1, f"{name}-kept")

    detail = rows(guide.step())["npu01"].detail
    assert f"no longer offers {HALF}" in detail and "default/npu01" in detail
    assert cluster.evicted == []

    output = guide.step()
    assert outcomes(output) == dict.fromkeys(names, "changed")
    assert output.count("(item=103)") == 3 and "SchedulingDisabled" not in output
    assert sorted(cluster.evicted) == names
    assert [cluster.offered(name) for name in names] == [{QUARTER: 4, WHOLE: 1}] * 3
