"""rollout without Kubernetes: the schedule, the batches and the hooks."""

import json
import random
import re
import sys

import pytest

from ansible_collections.npufleet.ascend.plugins.plugin_utils._rollout.batches import queues
from ansible_collections.npufleet.ascend.plugins.plugin_utils._rollout.mark import resumed_plan
from support.fleet import REPOSITORY
from support.hooks import add_hooks, hooks_run, unreachable_variables
from support.modules import content
from support.table import failed_hosts, messages, outcomes, rows

HALVES = {100: "vir04", 101: "vir04_3c"}
NPU_SIM = REPOSITORY / "native/simulator/npu-sim"
PARTS = ("kept", "created", "destroyed")


@pytest.fixture(autouse=True)
def halves(fleet):
    fleet.vars["vnpu_layout"] = [{"split": 2}]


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


@pytest.mark.slow
def test_it_stops_past_max_failures_and_a_rerun_goes_back_to_the_unfinished(fleet):
    for name in "abcde":
        fleet.add(name, "310p", 1)
    fleet.nodes["b"].set_fault("dcmi_create_vdevice", "error")
    fleet.write("answer", "{{ 6 * 7 }} {% if %}")
    smoke_test = {"fail": {"msg": "{{ lookup('file', answer) }}"}, "when": "inventory_hostname == 'c'"}
    add_hooks(fleet, verify=smoke_test)

    output = fleet.run("rollout", fails=True, rollout_max_failures=1, answer=str(fleet.folder / "answer"))

    expected = ["changed", "failed: driver_error", "failed: task", "not started", "not started"]
    assert outcomes(output) == dict(zip("abcde", expected, strict=True))
    assert "{{ 6 * 7 }} {% if %}" in rows(output)["c"].detail
    assert hooks_run(output)[3:] == ["before b", "after b", "before c", "verify c", "after c"]
    assert "Stopped past rollout_max_failures" in messages(output)[-1][-1]
    assert failed_hosts(output) == set("bcde")
    assert [content(fleet.nodes[name]) for name in "bde"] == [{}] * 3

    fleet.nodes["b"].clear_faults()
    output = fleet.run("rollout", rollout_batch=5, rollout_before_tasks="", rollout_verify_tasks="")
    assert hooks_run(output) == ["after b", "after c", "after d e"]
    assert outcomes(output) == {"a": "ok", **dict.fromkeys("bcde", "changed")}
    assert rows(output)["c"].detail == (
        "finishing an earlier rollout; ran without the before-tasks and verify-tasks of the first attempt"
    )


@pytest.mark.slow
def test_a_canary_that_fails_its_verification_stops_every_run_until_it_passes(fleet):
    fleet.add("working", "310p", 2, vnpu_layout=[{"chips": 0, "split": 2}]).start_workload(1)
    fleet.add("idle", "310p", 1)
    new_vnpus = "{{ rollout_host_plan.chips | map(attribute='created') | flatten }}"
    add_hooks(fleet, verify={"assert": {"that": "works"}, "loop": new_vnpus})

    for _run in range(2):
        output = fleet.run("rollout", fails=True, works=False, rollout_max_failures=1)
        assert outcomes(output) == {"idle": "failed: task", "working": "not started"}
        assert "Stopped, since the canary failed" in output
    assert (content(fleet.nodes["idle"]), content(fleet.nodes["working"])) == (HALVES, {})
    for playbook in ("audit", "apply"):
        assert outcomes(fleet.run(playbook, "--limit", "idle", fails=True)) == {"idle": "unfinished"}

    assert outcomes(fleet.run("plan")) == {"idle": "unfinished", "working": "would change"}

    assert set(outcomes(fleet.run("rollout", works=True, vnpu_plan="plan/plan.json")).values()) == {"changed"}
    assert set(outcomes(fleet.run("audit")).values()) == {"ok"}


def test_a_rerun_shows_its_hooks_all_that_the_attempts_touch():
    def plan(impact, **parts):
        slices = {part: [{"id": n, "template": "vir01", "vgroup": 0} for n in parts.get(part, ())] for part in PARTS}
        return {"impact": impact, "chips": [{"phy_id": 0, "managed": True, **slices}], "deferred": []}

    first = plan("disruptive", kept=[100], created=[102, 103], destroyed=[101])
    saved = json.dumps(first).encode()

    assert resumed_plan(saved, first) == first
    assert resumed_plan(saved, plan("additive", kept=[100, 102], created=[103])) == first
    reverted = resumed_plan(saved, plan("none", kept=[100, 101]))
    assert reverted == plan("disruptive", kept=[100], created=[101], destroyed=[101])
    deferred = {**reverted, "chips": [{**plan("none", kept=[100, 101])["chips"][0], "managed": False}]}
    assert resumed_plan(saved, deferred) == deferred
    assert resumed_plan(b"", plan("none", kept=[100])) == plan("none", created=[100])


@pytest.mark.slow
def test_a_host_that_another_run_has_finished_since_the_schedule_is_not_disturbed(fleet):
    for name in "abc":
        fleet.add(name, "310p", 1)
    others = {
        "npufleet.ascend.vnpu_layout": {"layout": [{"split": 2}], "root": "{{ hostvars[item].ascend_root }}"},
        "loop": ["b", "c"],
    }
    add_hooks(fleet, after=others)
    fleet.host_vars["c"].update({f"rollout_{hook}_tasks": "" for hook in ("before", "verify", "after")})

    output = fleet.run("rollout")

    assert outcomes(output) == {"a": "changed", "b": "ok", "c": "ok"}
    assert hooks_run(output) == ["before a", "verify a", "after a"]


def test_busy_chips_are_deferred_and_their_hosts_hooks_are_not_run_in_vain(fleet):
    fleet.add("busy", "310p", 1).start_workload(0)
    fleet.add("partly", "310p", 2).start_workload(1)
    add_hooks(fleet)

    output = fleet.run("rollout", vnpu_on_busy="defer")

    assert outcomes(output) == {"busy": "deferred", "partly": "deferred"}
    assert rows(output)["partly"].detail.startswith("chip 1 busy; changed on the others")
    assert hooks_run(output) == ["before partly", "verify partly", "after partly"]
    assert (content(fleet.nodes["busy"]), content(fleet.nodes["partly"])) == ({}, HALVES)


@pytest.mark.slow
def test_a_deferred_chip_is_neither_changed_behind_the_hooks_nor_shown_to_them(fleet):
    node = fleet.add("a", "310p", 2)
    going = "{{ rollout_host_plan.chips | map(attribute='created') | flatten | map(attribute='id') | join('_') }}"
    add_hooks(fleet, before={"fail": {}})
    fleet.run("rollout", fails=True)
    pid = node.start_workload(1)
    job_ends = {"command": {"argv": [sys.executable, str(NPU_SIM), "workload", "stop", str(node.root), str(pid)]}}
    add_hooks(fleet, before=job_ends, after={"debug": {"msg": f"hook plan {going}"}})
    del fleet.vars["rollout_verify_tasks"]

    output = fleet.run("rollout", vnpu_on_busy="defer")

    assert (outcomes(output), content(node), node.workloads()) == ({"a": "deferred"}, HALVES, [])
    assert hooks_run(output)[-1] == "plan 100_101"
    assert "ran without the verify-tasks" in rows(output)["a"].detail


@pytest.mark.parametrize("count", [1, 2, 3, 4, 5, 11, 100, 1000])
def test_the_loops_give_the_batches_in_order_whichever_host_asks_first(count):
    asked = list(queues(count))
    random.Random(count).shuffle(asked)
    waves = dict.fromkeys(wave for each in asked for wave in each.waves)
    batches = dict.fromkeys(
        batch for wave in waves for each in asked if each.waves[-1] == wave for batch in each.batches
    )
    assert list(batches) == list(range(1, count + 1))
    assert max(len(each.waves) + len(each.batches) for each in asked) <= 2 * count**0.5 + 2


def test_one_invalid_layout_changes_no_host(fleet):
    good = fleet.add("good", "310p", 1)
    fleet.add("greedy", "310p", 1, vnpu_layout=[{"vnpus": {"vir04": 2}}])
    fleet.add("undefined", "310p", 1, vnpu_layout="{{ nowhere }}")

    for bad, outcome in (("greedy", "failed: does_not_fit"), ("undefined", "failed: invalid_layout")):
        output = fleet.run("rollout", "--limit", f"good,{bad}", fails=True)
        assert outcomes(output) == {"good": "not started", bad: outcome}
        assert f"No host is changed, since the layout or a variable is not valid for {bad}" in output
    assert good.changing_calls() == []


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_host_that_is_lost_in_its_batch_counts_as_failed(fleet):
    ssh = unreachable_variables(fleet)
    for name in "zabc":
        fleet.add(name, "310p", 1)
    fleet.write("cut.yml", [{"set_fact": ssh}])
    fleet.write("cut-and-ping.yml", [{"set_fact": ssh}, {"ping": {}}])
    fleet.host_vars["a"]["rollout_before_tasks"] = "cut.yml"
    fleet.host_vars["b"]["rollout_verify_tasks"] = "cut-and-ping.yml"

    output = fleet.run("rollout", fails=True, rollout_max_failures=1)

    assert outcomes(output) == {"z": "changed", "a": "unreachable", "b": "unreachable", "c": "not started"}
    assert failed_hosts(output) == {"a", "b", "c"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"rollout_batch": "some"}, "rollout_batch must be a number of hosts or a percentage"),
        ({"rollout_drain": "k8s"}, "rollout_drain must be none or kubernetes"),
        ({"rollout_drian": "kubernetes"}, "did you mean rollout_drain?"),
        ({"rollout_drain": "kubernetes", "rollout_kubectl": "./absent"}, "check rollout_kubectl"),
        ({"rollout_after_tasks": "absent.yml"}, "absent.yml does not exist"),
        ({"rollout_verify_tasks": "inventory/hosts.yml"}, "hosts.yml is not a list of tasks"),
    ],
)
def test_a_bad_setting_is_named_before_any_change(fleet, variables, message):
    node = fleet.add("npu1", "310p", 1)
    assert message in fleet.run("rollout", fails=True, **variables)
    assert node.changing_calls() == []
