"""The roles from a user's own playbook, where play and role variables outrank inventory."""

import json

import pytest

from support.modules import content
from support.table import failed_hosts, messages, outcomes

LAYOUTS = {"whole": [{"split": 1}], "halves": [{"split": 2}]}


@pytest.mark.slow
def test_the_roles_take_variables_in_the_order_that_ansible_does(fleet):
    fleet.add("a", "310p", 1, vnpu_layout="halves")  # the same as the play's, on the host that runs for all
    fleet.add("b", "310p", 1, vnpu_layout="whole", vnpu_layouts={})
    roles = [
        {"role": "npufleet.ascend.rollout", "rollout_batch": 1},
        {"role": "npufleet.ascend.report", "vars": {"report_dir": "out"}},
        {"role": "npufleet.ascend.export"},
    ]
    validate = {"include_role": {"name": "npufleet.ascend.validate"}, "vars": {"validate_facts": "out/fleet.json"}}
    variables = {"vnpu_layouts": LAYOUTS, "vnpu_layout": "{{ wanted }}", "wanted": "halves"}
    fleet.write(
        "plays/site.yml",
        [{"hosts": "ascend", "gather_facts": False, "vars": variables, "roles": roles, "tasks": [validate]}],
    )

    output = fleet.run("plays/site.yml")

    assert content(fleet.nodes["a"]) == content(fleet.nodes["b"]) == {100: "vir04", 101: "vir04_3c"}
    saved = json.loads((fleet.folder / "out/fleet.json").read_text())["hosts"]
    assert [(entry["layout"], entry["status"]) for entry in saved.values()] == [("halves", "ok")] * 2
    assert outcomes(output) == {"a": "ok", "b": "ok"}
    assert all("whole" not in line for table in messages(output) for line in table)
    assert (fleet.folder / "export/host_vars/b.yml").is_file()


def test_rollout_refuses_a_play_with_serial(fleet):
    node = fleet.add("a", "310p", 1, vnpu_layout=LAYOUTS["halves"])
    play = {"hosts": "ascend", "gather_facts": False, "serial": 1, "roles": ["npufleet.ascend.rollout"]}
    fleet.write("site.yml", [play])
    assert "take `serial` off the play" in fleet.run("site.yml", fails=True)
    assert node.changing_calls() == []


@pytest.mark.slow
@pytest.mark.parametrize("role", ["rollout", "export", "validate"])
def test_run_once_never_gives_one_hosts_record_to_another(fleet, role):
    fleet.add("a", "310p", 1, vnpu_layout=LAYOUTS["halves"])
    fleet.add("b", "910b4", 1, vnpu_layout="unknown" if role == "validate" else LAYOUTS["halves"])
    task = {"import_role": {"name": f"npufleet.ascend.{role}"}, "run_once": True}
    fleet.write("site.yml", [{"hosts": "ascend", "gather_facts": False, "tasks": [task]}])

    output = fleet.run("site.yml", fails=True)

    assert ("Unknown layout" if role == "validate" else "take `run_once` off") in output
    assert (fleet.nodes["a"].changing_calls(), (fleet.folder / "export").exists()) == ([], False)


@pytest.mark.slow
@pytest.mark.parametrize(
    "playbook, variable, value, message",
    [
        ("report", "report_dir", "", "report_dir must be a path"),
        ("export", "export_dir", "", "export_dir must be a path"),
        ("plan", "plan_dir", "inventory/hosts.yml", "plan_dir must name a folder"),
        ("plan", "vnpu_undo", "plan/plan.json", "plan does not take vnpu_undo"),
        ("prepare", "prepare_stat", "absent", "did you mean prepare_state?"),
    ],
)
def test_a_variable_that_cannot_be_followed_is_refused(fleet, playbook, variable, value, message):
    fleet.add("a", "310p", 1, vnpu_layout=LAYOUTS["halves"])
    assert message in fleet.run(playbook, fails=True, **{variable: value})
    assert not {"host_vars", "plan", "report"} & {path.name for path in fleet.folder.iterdir()}


def test_a_role_is_not_delegated_and_a_plan_is_not_made_in_batches(fleet):
    for name in "ab":
        fleet.add(name, "310p", 1, vnpu_layout=LAYOUTS["halves"])
    play = {"hosts": "ascend", "gather_facts": False}
    fleet.write("site.yml", [{**play, "roles": [{"role": "npufleet.ascend.vnpu", "delegate_to": "localhost"}]}])
    assert "`delegate_to` would take localhost for b" in fleet.run("site.yml", fails=True)
    fleet.write("site.yml", [{**play, "serial": 1, "roles": ["npufleet.ascend.plan"]}])
    assert "take `serial` off the play" in fleet.run("site.yml", fails=True)
    assert not (fleet.folder / "plan").exists()


@pytest.mark.slow
def test_a_report_in_batches_is_whole_and_a_host_that_is_down_fails_no_other(fleet):
    fleet.vars["vnpu_layout"] = LAYOUTS["halves"]
    fleet.add_unreachable("away")
    for name in "ab":
        fleet.add(name, "310p", 1)
    play = {"hosts": "ascend", "gather_facts": False}
    rollout = {**play, "pre_tasks": [{"ping": None}], "roles": ["npufleet.ascend.rollout"]}
    fleet.write("site.yml", [rollout, {**play, "hosts": "a,b", "serial": 1, "roles": ["npufleet.ascend.report"]}])

    output = fleet.run("site.yml", fails=True)

    assert (outcomes(output), failed_hosts(output) - {"away"}) == ({"a": "ok", "b": "ok"}, set())
