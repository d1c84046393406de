"""rollout against a real kube-apiserver."""

import subprocess
import time

import pytest

from support.cluster import HALF, QUARTER, WHOLE
from support.fleet import kill_tree
from support.modules import content, snapshot
from support.table import failed_hosts, messages, outcomes, rows

pytestmark = pytest.mark.system
HALVES, QUARTERS = ["vir10_3c_16g"] * 2, ["vir05_1c_8g"] * 4


@pytest.fixture(autouse=True)
def quarters(fleet):
    fleet.vars.update(vnpu_layout=[{"split": 4}], rollout_drain="kubernetes", rollout_wait_seconds=60)


def test_of_twelve_nodes_only_the_three_that_differ_are_touched(fleet, cluster):
    differing = ["npu03", "npu07", "npu11"]
    for name in (f"npu{number:02}" for number in range(1, 13)):
        cluster.add(name, *(HALVES if name in differing else QUARTERS))
        cluster.run_pod(name, 100)
    others = [name for name in fleet.nodes if name not in differing]
    before = cluster.nodes(), [snapshot(fleet.nodes[name]) for name in others]

    output = fleet.run("rollout", rollout_batch=2)

    assert outcomes(output) == {**dict.fromkeys(others, "ok"), **dict.fromkeys(differing, "changed")}
    assert f"no longer offers {HALF}" in rows(output)["npu03"].detail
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
    cluster.add("npu2", *HALVES)
    cluster.run_pod("npu1", 100, protected=True)
    before = snapshot(node)

    output = fleet.run("rollout", fails=True, rollout_wait_seconds=3)
    assert outcomes(output) == {"npu1": "failed: kubernetes", "npu2": "not started"}
    assert "disruption budget" in rows(output)["npu1"].detail
    assert "Still cordoned: npu1" in messages(output)[-1]
    assert (snapshot(node), cluster.evicted, cluster.marks()) == (before, [], {"npu1": "cordoned"})

    cluster.allow_disruptions("npu1", 1)
    assert outcomes(fleet.run("rollout", "--limit", "npu1")) == {"npu1": "changed"}
    assert (cluster.evicted, cluster.cordoned(), cluster.marks()) == (["npu1"], set(), {})


def test_nodes_that_fail_in_mid_batch_stay_cordoned_and_are_named(fleet, cluster):
    for number in range(1, 6):
        cluster.add(f"npu{number}", *HALVES)
    fleet.nodes["npu2"].set_fault("dcmi_create_vdevice", "error", nth=2)
    cluster.broken_plugins.add("npu4")
    fleet.host_vars["npu4"]["rollout_wait_seconds"] = 5

    output = fleet.run("rollout", fails=True, rollout_batch=3)

    assert outcomes(output) == {
        "npu1": "changed",
        "npu2": "failed: driver_error",
        "npu3": "changed",
        "npu4": "failed: kubernetes",
        "npu5": "not started",
    }
    assert f"it offers {{'{HALF}': 2}}" in rows(output)["npu4"].detail
    assert "Still cordoned: npu2, npu4" in messages(output)[-1]
    assert cluster.cordoned() == failed_hosts(output) == {"npu2", "npu4"}
    assert list(content(fleet.nodes["npu2"]).values()) == list(content(fleet.nodes["npu5"]).values()) == HALVES


def test_a_rerun_finishes_a_run_that_was_killed_between_the_change_and_the_uncordon(fleet, cluster):
    node = cluster.add("npu1", *HALVES)
    cluster.add("npu2", *HALVES)
    cluster.broken_plugins.add("npu1")  # holds the run at that point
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

    cluster.broken_plugins.clear()
    output = fleet.run("rollout")

    assert outcomes(output) == {"npu1": "changed", "npu2": "changed"}
    assert rows(output)["npu1"].detail == "finishing an earlier rollout"
    assert (snapshot(node), cluster.offered("npu1")) == (before, {QUARTER: 4})
    assert (cluster.cordoned(), cluster.marks()) == (set(), {})


def test_names_and_labels_that_match_nothing_change_nothing_and_stay_text(fleet, cluster):
    cluster.add("option", *HALVES, rollout_node_name="--all")
    cluster.add("shell", *HALVES, rollout_node_name="shell; touch ran")
    cluster.add("unknown", *HALVES, rollout_node_name="elsewhere")
    cluster.add("labels", *HALVES, rollout_plugin_selector="name=another-plugin")
    before = cluster.nodes()

    output = fleet.run("rollout", fails=True)
    assert set(outcomes(output).values()) == {"failed: kubernetes"}
    details = {host: row.detail for host, row in rows(output).items()}
    assert "'--all' cannot be the name" in details["option"] and "cannot be the name" in details["shell"]
    assert "no node elsewhere" in details["unknown"] and "set rollout_plugin_selector" in details["labels"]

    output = fleet.run("rollout", "--limit", "labels", fails=True, rollout_plugin_selector="a=b --all; touch ran")
    assert "kubectl get failed" in output
    assert (cluster.nodes(), cluster.restarted) == (before, [])
    assert not (fleet.folder / "ran").exists()
    assert all(node.changing_calls() == [] for node in fleet.nodes.values())
