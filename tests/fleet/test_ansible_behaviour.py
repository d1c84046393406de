"""What rests on Ansible's own behaviour, on the oldest ansible-core, the newest, and one between."""

import json

import pytest

from support.hooks import add_hooks, hooks_run, unreachable_variables
from support.modules import content
from support.table import failed_hosts, outcomes, rows

pytestmark = pytest.mark.system
END_HOST = {"meta": "end_host", "when": "inventory_hostname == ends"}


@pytest.fixture(autouse=True, params=["2.16", "2.19", "newest"])
def core(request, fleet):
    fleet.use_core(request.param)
    fleet.vars["vnpu_layout"] = [{"split": 2}]
    return request.param


def own_play(fleet, *later, **keywords):
    role = {"import_role": {"name": "npufleet.ascend.rollout"}, "notify": "changed"}
    handler = {"name": "changed", "debug": {"msg": "hook handler {{ inventory_hostname }}"}}
    play = {"hosts": "ascend", "gather_facts": False, "tasks": [role, *later], "handlers": [handler], **keywords}
    fleet.write("site.yml", [play])
    return "site.yml"


def test_a_play_in_any_order_changes_every_host_and_notifies_only_those(fleet):
    for name in ("n3", "n1", "n4", "n2"):
        fleet.add(name, "310p", 1)
    fleet.host_vars["n4"]["vnpu_layout"] = [{"split": 1}]
    fleet.write("verify.yml", [{"import_tasks": "smoke.yml"}])
    fleet.write("smoke.yml", [{"debug": {"msg": "hook verify {{ inventory_hostname }}"}}])
    fleet.host_vars["n2"]["rollout_verify_tasks"] = fleet.host_vars["n3"]["rollout_verify_tasks"] = "verify.yml"
    left = {"assert": {"that": "vnpu_result.vnpus | length == (2 if vnpu_result is changed else 0)"}}

    output = fleet.run(own_play(fleet, left, order="sorted"))

    assert outcomes(output) == {"n1": "changed", "n2": "changed", "n3": "changed", "n4": "ok"}
    assert hooks_run(output) == ["verify n2", "verify n3", "handler n1 n2 n3"]


def test_a_failed_hook_fails_no_other_host_of_your_play(fleet):
    fleet.add("done", "310p", 1, vnpu_layout=[{"split": 1}])
    for name in "ab":
        fleet.add(name, "310p", 1)
    add_hooks(fleet, verify={"fail": {}})
    rescue = {"debug": {"msg": "hook rescue {{ inventory_hostname }}_{{ vnpu_result.reason }}"}}
    block = {"block": [{"include_role": {"name": "npufleet.ascend.rollout"}}], "rescue": [rescue]}
    fleet.write("site.yml", [{"hosts": "ascend", "gather_facts": False, "tasks": [block]}])

    assert hooks_run(fleet.run("site.yml"))[-1] == "rescue a_task b_unfinished"


def test_the_roles_work_where_a_condition_skips_the_first_host(fleet):
    for name in "abc":
        fleet.add(name, "310p", 1)
    tasks = [
        {how: {"name": f"npufleet.ascend.{role}"}, "when": "inventory_hostname != 'a'"}
        for how, role in (("import_role", "rollout"), ("import_role", "export"), ("include_role", "report"))
    ]
    fleet.write("site.yml", [{"hosts": "ascend", "gather_facts": False, "tasks": tasks}])

    assert outcomes(fleet.run("site.yml")) == {"a": "left out", "b": "ok", "c": "ok"}
    assert sorted(path.stem for path in (fleet.folder / "export/host_vars").iterdir()) == ["b", "c"]
    assert fleet.nodes["a"].calls() == []


def test_a_rescue_undoes_only_the_hosts_that_enter_it(fleet):
    for name in "ab":
        fleet.add(name, "310p", 1)
    fleet.run("plan")
    fleet.write("verify.yml", [{"fail": {}, "when": "inventory_hostname == 'b'"}])
    role = {"name": "npufleet.ascend.rollout"}
    forward = {"include_role": role, "vars": {"rollout_verify_tasks": "verify.yml"}}
    back = {"include_role": role, "vars": {"vnpu_undo": "plan/plan.json"}}
    task = {"block": [forward], "rescue": [back]}
    fleet.write("site.yml", [{"hosts": "ascend", "gather_facts": False, "tasks": [task]}])

    assert outcomes(fleet.run("site.yml")) == {"a": "left alone", "b": "changed"}
    assert [len(content(node)) for node in fleet.nodes.values()] == [2, 0]


def test_a_later_call_of_a_role_takes_no_record_from_an_earlier_one(fleet):
    for name in "ab":
        fleet.add(name, "310p", 1)
    calls = [("plan", {}), ("plan", None), ("rollout", {"check_mode": True}), ("rollout", None)]
    tasks = [
        {"include_role": {"name": f"npufleet.ascend.{role}", "apply": keywords or {}}}
        | ({"when": "inventory_hostname != 'a'"} if keywords is None else {})
        for role, keywords in calls
    ]
    tasks.insert(3, {"import_role": {"name": "npufleet.ascend.vnpu"}, "check_mode": True})
    fleet.write("site.yml", [{"hosts": "ascend", "gather_facts": False, "tasks": tasks}])

    assert outcomes(fleet.run("site.yml")) == {"a": "left alone", "b": "changed"}
    assert list(json.loads((fleet.folder / "plan/plan.json").read_text())["hosts"]) == ["b"]


@pytest.mark.parametrize("keyword", ["ignore_errors", "any_errors_fatal"])
def test_a_keyword_of_the_play_neither_hides_a_failed_hook_nor_spreads_it(fleet, keyword):
    for name in "abcd":
        fleet.add(name, "310p", 1)
    add_hooks(fleet, before={"fail": {}, "when": "inventory_hostname == 'b'"})

    output = fleet.run(own_play(fleet, **{keyword: True}), fails=keyword != "ignore_errors", rollout_batch=2)

    assert outcomes(output) == {"a": "changed", "b": "failed: task", "c": "changed", "d": "not started"}
    assert content(fleet.nodes["b"]) == {}


def test_a_host_whose_play_a_hook_ends_is_unfinished_and_fails_the_run(fleet):
    for name in "ab":
        fleet.add(name, "310p", 1)
    add_hooks(fleet, verify=END_HOST)

    assert outcomes(fleet.run(own_play(fleet), fails=True, ends="b")) == {"a": "changed", "b": "unfinished"}
    assert outcomes(fleet.run("rollout", "--limit", "b", fails=True, ends="b")) == {"b": "unfinished"}
    assert "could end this play as a success" in fleet.run(own_play(fleet), "--limit", "b", fails=True, ends="b")


def test_a_host_that_is_lost_in_a_hook_is_never_taken_for_verified(fleet, core):
    for name in "ab":
        fleet.add(name, "310p", 1)
    add_hooks(fleet, verify={"ping": {}, "vars": unreachable_variables(fleet)})

    assert outcomes(fleet.run("rollout", fails=True)) == {"a": "unreachable", "b": "not started"}

    output = fleet.run("rollout", "--limit", "a", fails=True)
    assert (fleet.nodes["a"].root / "var/lib/npufleet/unfinished-rollout").exists()
    # ansible-core 2.16 runs no task once a play's only host is lost.
    assert core == "2.16" or outcomes(output) == {"a": "unreachable"}


def test_a_hook_with_an_unknown_module_is_refused_before_any_change(fleet):
    node = fleet.add("a", "310p", 1)
    fleet.write("hooks/inner.yml", [{"ansible.builtin.comand": "true"}])
    add_hooks(fleet, after={"include_tasks": "inner.yml"})

    for options in (["--check"], []):
        output = fleet.run("rollout", *options, fails=True)
        assert "ansible.builtin.comand" in output and hooks_run(output) == []
    assert node.changing_calls() == []


def test_the_playbooks_work_under_any_strategy_and_the_rollout_role_refuses(fleet):
    nodes = [fleet.add(name, "310p", 1) for name in "abc"]
    fleet.env["ANSIBLE_STRATEGY"] = "host_pinned"
    assert "strategy: linear" in fleet.run(own_play(fleet), fails=True)
    assert [node.changing_calls() for node in nodes] == [[]] * 3

    assert set(outcomes(fleet.run("apply")).values()) == {"changed"}
    fleet.env["ANSIBLE_STRATEGY"] = "free"
    fleet.vars["vnpu_layout"] = [{"split": 1}]
    fleet.run("plan")
    assert set(outcomes(fleet.run("rollout", "--limit", "a,b", vnpu_plan="plan/plan.json")).values()) == {"changed"}
    assert outcomes(fleet.run("audit", fails=True)) == {"a": "ok", "b": "ok", "c": "drifted"}


def test_a_node_with_an_old_python_fails_alone(fleet):
    python = fleet.write(
        "python3.6", '#!/bin/sh\n[ "$1" = -V ] && echo Python 3.6.9 && exit\necho SyntaxError >&2\nexit 1\n'
    )
    python.chmod(0o755)
    fleet.add("old", "310p", 1, ansible_python_interpreter=str(python))
    good = fleet.add("good", "310p", 1)
    fleet.add_unreachable("away")

    output = fleet.run("rollout", fails=True)

    assert outcomes(output) == {"old": "failed: unsupported", "good": "changed", "away": "unreachable"}
    assert "Python 3.6" in rows(output)["old"].detail and len(content(good)) == 2
    assert failed_hosts(output) == {"old", "away"}
