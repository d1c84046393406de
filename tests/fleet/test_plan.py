"""The plan playbook, and the runs that follow or undo its file."""

import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from ansible_collections.npufleet.ascend.plugins.module_utils._errors import AscendError
from ansible_collections.npufleet.ascend.plugins.plugin_utils._plans.plan_file import SavedPlan
from support import modules
from support.modules import content
from support.promises import boot_bytes, identities
from support.table import failed_hosts, messages, outcomes, rows

# Written by release 0.2.0 for a 310P that goes from MIXED to quarters. It is never to be regenerated.
STORED = Path(__file__).with_name("data") / "plan-v1.json"
MIXED = [{"vnpus": {"vir04": 1, "vir02": 1, "vir01": 1}}]
MARKUP = "<img src=x> | *a* [b](c) `d` _e_ @all"


def mixed_node(fleet, name, **variables):
    node = fleet.add(name, "310p", 1, **variables)
    modules.apply(node, MIXED)
    return node


def state(node):
    return identities(node.vnpus()), boot_bytes(node)


def test_a_plan_is_reviewed_applied_and_undone(fleet):
    fleet.vars.update(vnpu_layouts={MARKUP: [{"split": 4}], "mixed": MIXED}, vnpu_layout=MARKUP)
    changing = [mixed_node(fleet, name) for name in ("npu1", "npu2", "busy", "edited")]
    same = mixed_node(fleet, "same", vnpu_layout="mixed")
    mixed_node(fleet, "greedy", vnpu_layout=[{"vnpus": {"vir04": 2}}])
    pid = fleet.nodes["busy"].start_workload(100, command="python3 <b>serve.py")
    before = [state(node) for node in changing]

    output = fleet.run("plan", fails=True, vnpu_on_busy="defer")

    assert failed_hosts(output) == {"greedy"} and "chip 0 busy" in rows(output)["busy"].detail
    assert [state(node) for node in changing] == before
    saved = (fleet.folder / "plan/plan.json").read_text()
    assert list(json.loads(saved)["hosts"]) == ["busy", "edited", "npu1", "npu2"]
    page = MarkdownIt("commonmark").enable("table").render((fleet.folder / "plan/plan.md").read_text())
    assert "<h3>edited, npu1, npu2</h3>" in page and "<h3>busy</h3>" in page
    assert f"100: pid {pid} (python3 &lt;b&gt;serve.py)" in page and "100 vir04 (vGroup 0)" in page
    assert "&lt;img src=x&gt; | *a* [b](c) `d` _e_ @all" in page
    assert "310P3 vir04 5 1 -4" in " ".join(re.sub("<.*?>", " ", page).split())

    fleet.run("report")
    for node in fleet.nodes.values():
        node.clear_calls()
    offline = fleet.run("plan", fails=True, plan_facts="report/fleet.json", plan_dir="offline")
    assert (rows(offline), (fleet.folder / "offline/plan.json").read_text()) == (rows(output), saved)
    assert all(node.calls() == [] for node in fleet.nodes.values())

    fleet.nodes["edited"].destroy_vnpu(102)
    fleet.nodes["edited"].create_vnpu(0, "vir01", id=105)
    edited = state(fleet.nodes["edited"])
    output = fleet.run("apply", fails=True, vnpu_plan="plan/plan.json")
    assert outcomes(output) == {
        **dict.fromkeys(["npu1", "npu2"], "changed"),
        **dict.fromkeys(["same", "greedy"], "left alone"),
        "busy": "failed: in_use",
        "edited": "failed: stale_plan",
    }
    assert state(fleet.nodes["edited"]) == edited and same.calls() == []
    assert "Inventory now differs" not in output and "could not be planned" in rows(output)["greedy"].detail

    fleet.run("plan", fails=True, plan_facts="report/fleet.json", vnpu_layout="typo")
    assert "changes nothing, since" in fleet.run("apply", fails=True, vnpu_undo="plan/plan.json")

    output = fleet.run("rollout", "--limit", "!edited", vnpu_undo="plan/previous.json")
    assert [outcomes(output)[name] for name in ("npu1", "busy", "same")] == ["changed", "ok", "left alone"]
    assert [state(node) for node in changing[:3]] == before[:3] and same.calls() == []
    assert messages(output)[-1][-1].startswith("Inventory now differs from busy, npu1, npu2.")


@pytest.mark.slow
def test_saved_facts_have_an_age_and_a_host_without_them_fails_the_plan(fleet):
    fleet.vars["vnpu_layout"] = [{"split": 2}]
    fleet.add("npu1", "310p", 1)
    fleet.run("report")
    saved = json.loads((fleet.folder / "report/fleet.json").read_text())
    saved["hosts"]["npu1"]["gathered_at"] = f"{datetime.now(UTC) - timedelta(days=9):%Y-%m-%dT%H:%M:%SZ}"
    fleet.write("report/fleet.json", saved)
    fleet.add_unreachable("new")

    output = fleet.run("plan", fails=True, plan_facts="report/fleet.json")

    assert outcomes(output) == {"npu1": "would change", "new": "no saved facts"}
    assert "9 days old" in (fleet.folder / "plan/plan.md").read_text()


@pytest.mark.slow
def test_the_undo_of_a_plan_that_an_empty_one_has_replaced_names_the_earlier_file(fleet):
    fleet.add("npu1", "310p", 1, vnpu_layout=[{"split": 1}])
    fleet.write("plan/plan.json", STORED.read_text())
    fleet.run("plan")
    assert "plan/previous.json" in fleet.run("apply", fails=True, vnpu_undo="plan/plan.json")
    assert outcomes(fleet.run("apply", vnpu_plan="plan/plan.json")) == {"npu1": "left alone"}


def test_a_stored_plan_runs_from_a_role_in_your_own_play(fleet):
    node, other = mixed_node(fleet, "npu1"), mixed_node(fleet, "npu2", vnpu_layout=[{"split": 1}])
    other.clear_calls()
    fleet.write("site.yml", [{"hosts": "ascend", "gather_facts": False, "roles": ["npufleet.ascend.vnpu"]}])

    fleet.run("site.yml", vnpu_plan=str(STORED))

    assert sorted(content(node).values()) == ["vir02", "vir02", "vir02", "vir02_1c"]
    assert other.calls() == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"vnpu_plan": ""}, "vnpu_plan must be the path of a plan.json"),
        ({"vnpu_plan": str(STORED), "vnpu_undo": str(STORED)}, "not both"),
        ({"vnpu_plan_file": str(STORED)}, "did you mean vnpu_plan?"),
        ({"vnpu_undo": str(STORED)}, "changes npu1, which this run does not target"),
    ],
)
def test_a_run_that_cannot_follow_its_plan_does_not_fall_back_on_inventory(fleet, variables, message):
    node = fleet.add("other", "310p", 1, vnpu_layout=[{"split": 2}])
    assert message in fleet.run("apply", fails=True, **variables)
    assert node.calls() == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"schema_version": 1', '"schema_version": 2', "has schema_version 2, and this release reads 1"),
        ('"playbook": "plan", ', "", "was not written by the plan playbook"),
        ("]}\n}}", "", "is not JSON"),
        ('"chips"', '"cards"', "cannot be used for 'npu1'"),
        ('"after"', '"later"', "cannot be used for 'npu1'"),
        ('"vir02_1c"', '"vir99"', "there is no template 'vir99'"),
        ('"id": 100', '"id": "x"', "cannot be used for 'npu1'"),
    ],
)
def test_a_damaged_foreign_or_newer_plan_is_refused(tmp_path, old, new, message):
    (tmp_path / "plan.json").write_text(STORED.read_text().replace(old, new))
    with pytest.raises(AscendError, match=message) as caught:
        SavedPlan.load(tmp_path / "plan.json")
    assert caught.value.reason == "invalid_file"


def test_a_plan_saved_on_windows_is_the_same(tmp_path):
    (tmp_path / "plan.json").write_text(STORED.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert SavedPlan.load(tmp_path / "plan.json").hosts == SavedPlan.load(STORED).hosts
