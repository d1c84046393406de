"""validate and the plan filter. Every host is unreachable, and the facts are those that the first release saved."""

import json

import pytest

from ansible_collections.npufleet.ascend.plugins.filter.plan import plan
from support import modules
from support.samples import SAVED
from support.table import outcomes, rows

LAYOUTS = {"quarters": [{"split": 4}], "greedy": [{"vnpus": {"vir04": 2}}]}


def test_saved_facts_give_the_impact_on_each_host(fleet):
    fleet.vars.update(vnpu_layouts=LAYOUTS, vnpu_layout="quarters")
    for name in ("infer1", "infer2", "edge1", "edge2", "new"):
        fleet.add_unreachable(name)
    fleet.add_unreachable("train1", vnpu_layout=None)

    found = rows(fleet.run("validate", validate_facts=str(SAVED)))

    assert found["infer1"] == ("quarters", "ok", "")
    assert found["infer2"] == ("quarters", "would change", "disruptive: +4 vir05_1c_8g, -2 vir10_3c_16g")
    assert [found[name].outcome for name in ("edge2", "new", "train1")] == [*["no saved facts"] * 2, "left alone"]

    fleet.host_vars["edge1"]["vnpu_layout"] = "greedy"
    fleet.host_vars["infer2"]["vnpu_max_impact"] = "additive"
    found = rows(fleet.run("validate", fails=True, validate_facts=str(SAVED)))
    assert (found["edge1"].outcome, found["infer2"].outcome) == ("failed: does_not_fit", "failed: impact")
    assert "AI CPUs" in found["edge1"].detail and "vir04_3c" in found["edge1"].detail


def test_without_facts_every_named_layout_is_parsed(fleet):
    fleet.vars.update(vnpu_layouts=LAYOUTS, vnpu_layout="quarters")
    fleet.add_unreachable("good")
    fleet.add_unreachable("unused", vnpu_layouts={**LAYOUTS, "spare": [{"splitt": 2}]})
    fleet.add_unreachable("unknown", vnpu_layout="eighths")
    fleet.add_unreachable("undefined", vnpu_layout="{{ nowhere }}")

    assert outcomes(fleet.run("validate", "--limit", "good")) == {"good": "parsed"}

    found = rows(fleet.run("validate", fails=True))
    assert [row.outcome for host, row in found.items() if host != "good"] == ["failed: invalid_layout"] * 3
    assert "Layout spare" in found["unused"].detail and "splitt" in found["unused"].detail
    assert "greedy, quarters" in found["unknown"].detail
    assert "nowhere" in found["undefined"].detail


@pytest.mark.parametrize(
    ("options", "variables", "message"),
    [
        ([], {}, "no targeted host has vnpu_layout"),
        ([], {"vnpu_layout": [{"split": 2}], "validate_facts": str(SAVED)}, "both a layout and usable facts"),
        ([], {"validate_facts": "absent.json"}, "absent.json"),
        ([], {"ascend_hosts": "typo"}, "No targeted host matches typo"),
        (["--limit", "web"], {"ascend_hosts": "new"}, "No targeted host matches new"),
    ],
)
def test_checking_nothing_is_a_failure(fleet, options, variables, message):
    fleet.add_unreachable("new")
    fleet.add_unreachable("web")
    assert message in fleet.run("validate", *options, fails=True, **variables)


def test_the_filter_plans_in_a_playbook(fleet):
    fleet.add("npu1", "310p", 1)
    checks = [
        "(ansible_facts.ascend | npufleet.ascend.plan('quarters', layouts)).chips[0].created | length == 4",
        "(ansible_facts.ascend | npufleet.ascend.plan(layouts.greedy)).reason == 'does_not_fit'",
        "(ansible_facts.ascend | npufleet.ascend.plan('typo', layouts)).reason == 'invalid_layout'",
    ]
    tasks = [
        {"npufleet.ascend.npu_facts": {"root": "{{ ascend_root }}"}},
        {"assert": {"that": checks}},
        {"debug": {"msg": "{{ ansible_facts | npufleet.ascend.plan([]) }}"}},
    ]
    fleet.write("site.yml", [{"hosts": "ascend", "gather_facts": False, "tasks": tasks}])
    output = fleet.run("site.yml", fails=True, layouts=LAYOUTS)
    assert "All assertions passed" in output and "takes ansible_facts.ascend as its input" in output


@pytest.mark.parametrize("machine", ["310p", "300i-duo", "910b4-1-old", "a3-old", "950", "no-npu"])
def test_the_filter_agrees_with_a_check_run(make_node, machine):
    node = make_node(machine)
    modules.apply(node, [{"split": 2}])
    facts = json.loads(json.dumps(modules.facts(node)))
    for layout in ([{"split": 1}], [{"split": 2}], [{"chips": 0, "split": 4}], LAYOUTS["greedy"], []):
        planned, checked = plan(facts, layout), modules.apply(node, layout, check=True)
        keys = ("failed", "reason", "changed", "impact", "chips")
        assert [planned.get(key) for key in keys] == [checked.get(key) for key in keys], layout


@pytest.mark.slow
def test_validate_and_apply_agree_on_every_variable(fleet):
    fleet.vars["vnpu_layout"] = [{"split": 2}]
    cases = {
        "plain": ({}, "would change"),
        "own_names": ({"vnpu_layout_day": [], "my_vnpu_persist": 1, "vnpu_layout2": []}, "would change"),
        "both_set": ({"vnpu_max_impcat": "none", "vnpu_max_impact": "disruptive"}, "would change"),
        "as_text": ({"vnpu_layout": "[{split: 2}]", "vnpu_override": "[in_use]", "vnpu_persist": "no"}, "would change"),
        "managed": ({}, "failed: other_manager"),
        "overridden": ({"vnpu_override": ["other_manager"], "vnpu_max_impact": "none"}, "failed: impact"),
        "override": ({"vnpu_override": "inuse"}, "failed: invalid_option"),
        "blank": ({"vnpu_persist": None}, "failed: invalid_option"),
        "empty": ({"vnpu_max_impact": ""}, "failed: invalid_option"),
        "impcat": ({"vnpu_max_impcat": "none"}, "failed: invalid_option"),
        "prefix": ({"rollout_on_busy": "defer"}, "failed: invalid_option"),
        "short": ({"vnpu_impact": "none"}, "failed: invalid_option"),
        "bare": ({"max_impact": "none"}, "failed: invalid_option"),
        "plural": ({"vnpu_layout": None, "vnpu_layouts": [{"split": 2}]}, "failed: invalid_layout"),
        "endless": ({"vnpu_layout": "[&a [*a]]"}, "failed: invalid_layout"),
        "deep": ({"vnpu_layout": "[" * 5000 + "]" * 5000}, "failed: invalid_layout"),
    }
    for name, (variables, _outcome) in cases.items():
        fleet.add(name, "310p", 1, **variables)
    for name in ("managed", "overridden"):
        fleet.nodes[name].start_process("ascend-device-plugin --config_file /device-config.yaml")
    fleet.run("report")

    validated = rows(fleet.run("validate", fails=True, validate_facts="report/fleet.json"))

    assert {name: row.outcome for name, row in validated.items()} == {name: case[1] for name, case in cases.items()}
    assert validated == rows(fleet.run("apply", "--check", fails=True))
    assert "did you mean vnpu_max_impact?" in validated["impcat"].detail
    assert "vnpu_override" in validated["override"].detail and "limit" in validated["endless"].detail


def test_a_misspelt_layout_is_not_taken_for_no_layout(fleet):
    node = fleet.add("npu1", "310p", 1, vnpu_layuot=[{"split": 2}])
    assert "did you mean vnpu_layout?" in rows(fleet.run("apply", fails=True))["npu1"].detail
    assert node.calls() == []
