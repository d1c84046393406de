"""The roles from a user's own playbook, where play and role variables outrank inventory."""

import json

from support.modules import content
from support.table import messages, outcomes

LAYOUTS = {"whole": [{"split": 1}], "halves": [{"split": 2}]}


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
