"""rollout without Kubernetes: the schedule, the batches and the hooks."""

import re
import sys

import pytest

from support.fleet import REPOSITORY
from support.modules import content
from support.table import failed_hosts, messages, outcomes, rows

HALVES = {100: "vir04", 101: "vir04_3c"}


@pytest.fixture(autouse=True)
def halves(fleet):
    fleet.vars["vnpu_layout"] = [{"split": 2}]


def add_hooks(fleet, **more):
    """Each hook prints its name and host, then runs any further task. The paths are relative."""
    for hook in ("before", "verify", "after"):
        tasks = [{"debug": {"msg": f"hook {hook} {{{{ inventory_hostname }}}}"}}, *filter(None, [more.get(hook)])]
        fleet.write(f"hooks/{hook}.yml", tasks)
        fleet.vars[f"rollout_{hook}_tasks"] = f"hooks/{hook}.yml"


def hooks_run(output):
    """Such as ["before a b", "verify a"]: one entry for each task that ran."""
    tasks = (re.findall(r'"msg": "hook (\w+) (\w+)"', task) for task in output.split("\nTASK ["))
    return [" ".join([found[0][0], *sorted(host for _hook, host in found)]) for found in tasks if found]


def test_check_shows_the_schedule_that_the_run_follows(fleet):
    for name in "fbeadc":
        fleet.add(name, "310p", 1)
    fleet.host_vars["e"]["vnpu_layout"] = [{"split": 1}]
    fleet.vars["rollout_batch"] = "40%"
    add_hooks(fleet)

    output = fleet.run("rollout", "--check")
    assert messages(output)[0][-3:] == ["Batch 1 (canary): f", "Batch 2: a, b", "Batch 3: c, d"]
    assert outcomes(output) == {**dict.fromkeys("abcdf", "would change"), "e": "ok"}
    assert hooks_run(output) == []
    assert all(node.changing_calls() == [] for node in fleet.nodes.values())

    output = fleet.run("rollout")
    batches = ["f", "a b", "c d"]
    assert hooks_run(output) == [f"{hook} {hosts}" for hosts in batches for hook in ("before", "verify", "after")]
    assert re.findall(r"Batch (\d) of 3, 0 failed so far", output) == ["1", "2", "3"]
    assert outcomes(output) == {**dict.fromkeys("abcdf", "changed"), "e": "ok"}
    assert [content(fleet.nodes[name]) for name in "abcdef"] == [HALVES] * 4 + [{}, HALVES]


def test_it_stops_past_max_failures_and_a_rerun_continues(fleet):
    for name in "abcde":
        fleet.add(name, "310p", 1)
    fleet.nodes["a"].set_fault("dcmi_create_vdevice", "error")
    fleet.write("answer", "{{ 6 * 7 }} {% if %}")
    smoke_test = {"fail": {"msg": "{{ lookup('file', answer) }}"}, "when": "inventory_hostname == 'c'"}
    add_hooks(fleet, verify=smoke_test)

    output = fleet.run("rollout", fails=True, rollout_max_failures=1, answer=str(fleet.folder / "answer"))

    expected = ["failed: driver_error", "changed", "failed: task", "not started", "not started"]
    assert outcomes(output) == dict(zip("abcde", expected))
    assert "{{ 6 * 7 }} {% if %}" in rows(output)["c"].detail
    assert hooks_run(output)[:2] == ["before a", "after a"] and hooks_run(output)[-2:] == ["verify c", "after c"]
    assert "Stopped past rollout_max_failures" in messages(output)[-1][-1]
    assert failed_hosts(output) == {"a", "c"}
    assert [content(fleet.nodes[name]) for name in "ade"] == [{}] * 3

    fleet.nodes["a"].clear_faults()
    output = fleet.run("rollout", rollout_batch=5, rollout_before_tasks="", rollout_verify_tasks="")
    assert outcomes(output) == dict(zip("abcde", ["changed", "ok", "ok", "changed", "changed"]))


def test_one_invalid_layout_changes_no_host(fleet):
    good = fleet.add("good", "310p", 1)
    fleet.add("greedy", "310p", 1, vnpu_layout=[{"vnpus": {"vir04": 2}}])
    fleet.add("undefined", "310p", 1, vnpu_layout="{{ nowhere }}")

    for bad, outcome in (("greedy", "failed: does_not_fit"), ("undefined", "failed: invalid_layout")):
        output = fleet.run("rollout", "--limit", f"good,{bad}", fails=True)
        assert outcomes(output) == {"good": "not started", bad: outcome}
        assert f"No host is changed, since the layout is not valid for {bad}" in output
    assert good.changing_calls() == []


def test_before_tasks_may_free_a_busy_node_and_without_them_it_is_refused_at_once(fleet):
    fleet.add_unreachable("away")
    fleet.add("busy", "310p", 1).start_workload(0)
    pid = fleet.add("freed", "310p", 1, rollout_before_tasks="stop.yml").start_workload(0)
    stop = [sys.executable, str(REPOSITORY / "native/simulator/npu-sim"), "workload", "stop", "{{ ascend_root }}"]
    fleet.write("stop.yml", [{"command": {"argv": [*stop, str(pid)]}}])

    output = fleet.run("rollout", fails=True)

    assert outcomes(output) == {"away": "unreachable", "busy": "failed: in_use", "freed": "changed"}
    assert messages(output)[0][-1] == "Batch 1 (canary): freed"
    assert (content(fleet.nodes["busy"]), content(fleet.nodes["freed"])) == ({}, HALVES)


def test_a_host_that_is_lost_in_its_batch_counts_as_failed(fleet):
    fleet.add_unreachable("template")
    ssh = fleet.host_vars.pop("template")
    for name in "abc":
        fleet.add(name, "310p", 1)
    fleet.write("cut.yml", [{"set_fact": ssh}])
    fleet.write("cut-and-ping.yml", [{"set_fact": ssh}, {"ping": {}}])
    fleet.host_vars["a"]["rollout_before_tasks"] = "cut.yml"
    fleet.host_vars["b"]["rollout_verify_tasks"] = "cut-and-ping.yml"

    output = fleet.run("rollout", fails=True, rollout_max_failures=1)

    assert outcomes(output) == {"a": "unreachable", "b": "unreachable", "c": "not started"}
    assert failed_hosts(output) == {"a", "b"}


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"rollout_batch": "some"}, "rollout_batch must be a number of hosts or a percentage"),
        ({"rollout_drain": "k8s"}, "rollout_drain must be none or kubernetes"),
        ({"rollout_drain": "kubernetes", "rollout_kubectl": "./absent"}, "check rollout_kubectl"),
        ({"rollout_after_tasks": "absent.yml"}, "absent.yml does not exist"),
        ({"rollout_verify_tasks": "inventory/hosts.yml"}, "hosts.yml is not a list of tasks"),
    ],
)
def test_a_bad_setting_is_named_before_any_change(fleet, variables, message):
    node = fleet.add("npu1", "310p", 1)
    assert message in fleet.run("rollout", fails=True, **variables)
    assert node.changing_calls() == []
